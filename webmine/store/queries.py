"""The ``queries`` collection: how often each query was asked on each day, and nothing else."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pymongo import UpdateOne, WriteConcern
from pymongo.errors import PyMongoError

from webmine.errors import UsageError
from webmine.store.database import CrawlDb, Document, create_index, is_crawl

DEFAULT_DAYS = 30
MAX_DAYS = 3650
MAX_CHARACTERS = 200
MAX_ENTRIES = 1_000_000

_NAME = "queries"


class QueryCount(NamedTuple):
    """How often a query was asked."""

    query: str
    searches: int
    results: int
    """How many pages it found the last time."""
    last_day: str


def log_days(db: CrawlDb) -> int:
    """Return for how many days queries are kept. 0: they are not logged."""
    return int(db.note(_NAME).get("days", DEFAULT_DAYS))


def set_log_days(db: CrawlDb, days: int) -> None:
    """Keep queries for so many days, and delete the older ones now."""
    if not 0 <= days <= MAX_DAYS:
        raise UsageError(f"Queries can be kept for 0 to {MAX_DAYS:,} days.")
    db.set_note(_NAME, days=days)
    log = db.database[_NAME]
    log.update_many({}, [{"$set": {"expires": {"$add": ["$day", days * 86_400_000]}}}])
    log.delete_many({"expires": {"$lte": datetime.now(UTC)}})


def log_queries(db: CrawlDb, searches: Iterable[tuple[str, int]]) -> None:
    """Count searches, each a query and its number of results. A refused write is ignored."""
    tidy = [(_tidied(query), found) for query, found in searches]
    counts, results = Counter(text for text, _ in tidy if text), dict(tidy)
    day = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    log = db.database.get_collection(_NAME, write_concern=WriteConcern(w=1, j=False))
    with suppress(PyMongoError):
        if not counts or not (days := log_days(db)) or not is_crawl(db):
            return
        if not (size := log.estimated_document_count()):
            create_index(log, "expires", expireAfterSeconds=0)
        dates = {"day": day, "expires": day + timedelta(days)}
        updates = [
            UpdateOne(
                {"_id": f"{day:%F} {text}"},
                {
                    "$inc": {"searches": count},
                    "$set": {"query": text, "results": results[text], **dates},
                },
                upsert=size < MAX_ENTRIES,
            )
            for text, count in counts.items()
        ]
        log.bulk_write(updates, ordered=False)


def _tidied(query: str) -> str:
    """Return it in lower case, except where case changes its meaning."""
    words = (e if e == "OR" or e.startswith("site:") else e.lower() for e in query.split())
    return " ".join(words)[:MAX_CHARACTERS]


def commonest_queries(db: CrawlDb, limit: int, *, unanswered: bool = False) -> list[QueryCount]:
    """With *unanswered*, return only those that found nothing the last time."""
    last = {name: {"$last": f"${name}"} for name in ("results", "day")}
    stages: list[Document] = [
        {"$match": {"expires": {"$gt": datetime.now(UTC)}}},
        {"$sort": {"_id": 1}},
        {"$group": {"_id": "$query", "searches": {"$sum": "$searches"}, **last}},
        {"$match": {"results": 0} if unanswered else {}},
        {"$sort": {"searches": -1, "_id": 1}},
        {"$limit": limit or MAX_ENTRIES},
    ]
    return [
        QueryCount(each["_id"], each["searches"], each["results"], f"{each['day']:%F}")
        for each in db.database[_NAME].aggregate(stages, allowDiskUse=True)
    ]
