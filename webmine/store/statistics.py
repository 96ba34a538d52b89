"""Counts and scans for the report. None reads a page's text."""

from __future__ import annotations

from collections.abc import Iterator

from webmine.store.database import CrawlDb, Document

_OUTLINE = ("host", "language", "depth", "content_type", "fetched_at", "duplicate_of", "targets")


def scan_outlines(db: CrawlDb) -> Iterator[Document]:
    yield from db.pages.find({}, dict.fromkeys(_OUTLINE, True) | {"_id": False}, batch_size=2000)


def count_statuses(db: CrawlDb) -> dict[str, int]:
    """Count the URLs by their last HTTP status."""
    groups = db.urls.aggregate([{"$group": {"_id": "$status", "count": {"$sum": 1}}}])
    return dict(sorted((str(group["_id"]), group["count"]) for group in groups if group["_id"]))


def estimate_pages(db: CrawlDb) -> int:
    """Quick at any size, as it is read from the collection's metadata."""
    return db.pages.estimated_document_count()
