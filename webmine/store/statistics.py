"""Counts and scans for the report. None reads a page's text."""

from __future__ import annotations

from collections.abc import Iterator

from webmine.store.database import CrawlDb, Document

_OUTLINE = ("host", "language", "depth", "content_type", "fetched_at", "duplicate_of", "targets")


def scan_outlines(db: CrawlDb) -> Iterator[Document]:
    yield from db.pages.find({}, dict.fromkeys(_OUTLINE, True) | {"_id": False}, batch_size=2000)


def count_outcomes(db: CrawlDb) -> list[Document]:
    """Count the known URLs for each combination of state, reason and HTTP status."""
    group = {name: f"${name}" for name in ("state", "reason", "status")}
    rows = db.urls.aggregate([{"$group": {"_id": group, "count": {"$sum": 1}}}])
    return [row["_id"] | {"count": row["count"]} for row in rows]


def some_duplicates(db: CrawlDb, limit: int) -> list[tuple[str, str]]:
    """Return pairs of a kept page's URL and its duplicate's."""
    found = db.pages.find({"duplicate_of": {"$ne": None}}, ["url", "duplicate_of"])
    return [(each["duplicate_of"], each["url"]) for each in found.sort("_id").limit(limit)]


def count_pages(db: CrawlDb) -> int:
    """Quick at any size, as it is read from the collection's metadata."""
    return db.pages.estimated_document_count()
