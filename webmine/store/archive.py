"""The fetches that belong in a web archive."""

from __future__ import annotations

from collections.abc import Iterator

from webmine.records import Fetch
from webmine.store.database import CrawlDb, Document
from webmine.store.fetches import iter_fetches


def archivable_fetches(db: CrawlDb, batch: str | None = None) -> Iterator[Fetch]:
    """Leave out "not modified", pruned bodies, and the statuses that stand in for file errors."""
    where: Document = {
        "status": {"$ne": 304},
        "$and": [
            {"$or": [{"size": 0}, {"body": {"$ne": None}}]},
            {"$or": [{"status": 200}, {"url": {"$regex": "^http"}}]},
        ],
    }
    return iter_fetches(db, where | ({"batch": batch} if batch else {}))
