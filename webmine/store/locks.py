"""A short lock, for the few decisions that the workers of a crawl must take one at a time."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from webmine.store.database import CrawlDb, Document

# A holder that died or froze keeps the others waiting this long, by MongoDB's clock.
_HOLD_MILLISECONDS = 5000
_RETRY_SECONDS = 0.005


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
