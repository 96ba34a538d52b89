"""The ``batches`` collection: each round of steps, run of the crawl, and import."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from webmine.frontier.url_record import NEXT_STEP
from webmine.store.bulk import insert_new
from webmine.store.database import CrawlDb, Document
from webmine.store.urls import count_waiting

WATCH = "watch"
"""The batch of all of a watcher's runs. Of its fetches, only each URL's current ones are kept."""

_ID_FORMAT = "%Y%m%d%H%M%S"
_MARKERS = ("fetched", "parsed", "updated")


def new_batch(db: CrawlDb, kind: str, batch: str | None = None) -> str:
    """Register a batch. Its id is the time, moved on until it sorts after all the others."""
    now = moment = datetime.now(UTC)
    if batch:
        insert_new(db.batches, [{"_id": batch, "kind": kind, "generated": now}])
        return batch
    if last := db.batches.find_one({"_id": {"$regex": r"^\d{14}$"}}, sort=[("_id", -1)]):
        after_last = datetime.strptime(last["_id"], _ID_FORMAT).replace(tzinfo=UTC)
        moment = max(now, after_last + timedelta(seconds=1))
    while True:
        batch = moment.strftime(_ID_FORMAT)
        if not insert_new(db.batches, [{"_id": batch, "kind": kind, "generated": now}]):
            return batch
        moment += timedelta(seconds=1)


def in_batches(batches: list[str]) -> Document:
    """Match the fetches of these batches; of all batches, if there are none."""
    return {"$or": [{"batch": {"$in": batches}}, {"merged": {"$in": batches}}]} if batches else {}


def set_size(db: CrawlDb, batch: str, size: int) -> None:
    db.batches.update_one({"_id": batch}, {"$set": {"size": size}})


def mark_batch(db: CrawlDb, batch: str, *markers: str) -> None:
    """Note when steps were first done."""
    now = datetime.now(UTC)
    db.batches.update_one({"_id": batch}, {"$min": dict.fromkeys(markers, now)})


def close_batch(db: CrawlDb, batch: str, size: int) -> None:
    """End the batch of a crawl or an import, whose steps all happen at once."""
    mark_batch(db, batch, *_MARKERS)
    if size or batch == WATCH:
        set_size(db, batch, size)
    else:
        db.batches.delete_one({"_id": batch})


def unfinished_crawls(db: CrawlDb) -> set[str]:
    """Return the batches of the workers that are running, or were broken off."""
    return set(db.batches.distinct("_id", {"kind": "crawl", "updated": None}))


def all_rounds(db: CrawlDb) -> set[str]:
    return set(db.batches.distinct("_id", {"kind": "round"}))


def unfinished_rounds(db: CrawlDb, before: datetime | None = None) -> list[str]:
    where = {"kind": "round", "updated": None} | ({"generated": {"$lt": before}} if before else {})
    return [each["_id"] for each in db.batches.find(where).sort("_id")]


def finish_rounds(db: CrawlDb, batches: Iterable[str]) -> None:
    """Mark as finished those of these batches in which no URL waits any more."""
    for batch in batches:
        if not any(count_waiting(db, state, batch) for state in NEXT_STEP):
            mark_batch(db, batch, *_MARKERS)


def batch_exists(db: CrawlDb, batch: str) -> bool:
    return db.batches.find_one({"_id": batch}) is not None


def is_import(db: CrawlDb, batch: str) -> bool:
    return db.batches.find_one({"_id": batch, "kind": "import"}) is not None


def latest_round(db: CrawlDb) -> str | None:
    found = db.batches.find_one({"kind": "round"}, sort=[("generated", -1)])
    return found["_id"] if found else None
