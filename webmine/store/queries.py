"""The ``queries`` collection: how often each query was asked on each day, and nothing else."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pymongo import WriteConcern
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


def log_query(db: CrawlDb, query: str, results: int) -> None:
    """Count a search. A database that refuses the write does not fail the search."""
    text = " ".join(query.lower().split())[:MAX_CHARACTERS]
    day = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    # No visitor should wait for the journal.
    log = db.database.get_collection(_NAME, write_concern=WriteConcern(w=1, j=False))
    with suppress(PyMongoError):
        if not text or not (days := log_days(db)):
            return
        entry = {"_id": f"{day:%F} {text}"}
        values = {"query": text, "day": day, "expires": day + timedelta(days), "results": results}
        change = {"$inc": {"searches": 1}, "$set": values}
        if log.update_one(entry, change).matched_count or not is_crawl(db):
            return
        if not (size := log.estimated_document_count()):
            create_index(log, "expires", expireAfterSeconds=0)
        if size < MAX_ENTRIES:
            log.update_one(entry, change, upsert=True)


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
