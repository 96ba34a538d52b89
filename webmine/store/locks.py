"""Locks, for the few things that the processes of a crawl must do one at a time."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from pymongo.errors import PyMongoError

from webmine.store.database import CrawlDb, Document

# A holder that died or froze keeps the others waiting this long, by MongoDB's clock.
_HOLD_MILLISECONDS = 5000
_RETRY_SECONDS = 0.005
RENEW_SECONDS = 1.0


@contextmanager
def renewing(renew: Callable[[], object]) -> Iterator[None]:
    """Keep a longer lock from running out, in a thread."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(RENEW_SECONDS):
            with suppress(PyMongoError):
                renew()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@contextmanager
def exclusive(db: CrawlDb, name: str) -> Iterator[None]:
    lock, holder = {"_id": f"lock:{name}"}, uuid4().hex
    free = {"$lt": ["$until", "$$NOW"]}
    take: Document = {
        "holder": {"$cond": [free, holder, "$holder"]},
        "until": {"$cond": [free, {"$add": ["$$NOW", _HOLD_MILLISECONDS]}, "$until"]},
    }
    while True:
        now = db.meta.find_one_and_update(lock, [{"$set": take}], upsert=True, return_document=True)
        if now and now["holder"] == holder:
            break
        time.sleep(_RETRY_SECONDS)
    try:
        yield
    finally:
        db.meta.update_one(lock | {"holder": holder}, {"$set": {"until": None}})
