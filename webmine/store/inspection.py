"""Reads the records of URLs and fetches, for the commands that look inside a crawl."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple

from webmine.models import Fetch, Page
from webmine.store.batches import in_batches
from webmine.store.bulk import scan
from webmine.store.curation import removed_urls
from webmine.store.database import CrawlDb, Document
from webmine.store.fetches import as_fetch, fetch_id
from webmine.store.pages import pages_by_id
from webmine.urls.normalize import ID_BYTES, url_id


@dataclass(slots=True)
class UrlSummary:
    """What is shown of a URL: its record, and for a duplicate the page that represents it."""

    url: str
    state: str = ""
    depth: int | None = None
    score: float = 0.0
    stored: bool = False
    status: int | None = None
    reason: str | None = None
    detail: str | None = None
    redirect_to: str | None = None
    duplicate_of: str | None = None
    visits: int = 0
    failures: int = 0
    interval: float | None = None
    due: datetime | None = None
    fetched_at: datetime | None = None
    changed_at: datetime | None = None
    signature: bytes | str | None = None
    metadata: dict[str, Any] | None = None


_SUMMARY_FIELDS = tuple(each.name for each in fields(UrlSummary))


class FetchRecord(NamedTuple):
    """A stored fetch, with its URL's record and its page."""

    fetch: Fetch
    is_first: bool
    pruned: bool
    record: UrlSummary
    """The URL's record as it is now."""
    page: Page | None
    """The current page, if it was parsed from this fetch."""


def url_summaries(db: CrawlDb) -> Iterator[UrlSummary]:
    removed = removed_urls(db)
    return (each for each in _summaries(db, {}) if each.url not in removed)


def url_summary(db: CrawlDb, url: str) -> UrlSummary | None:
    return next(_summaries(db, {"_id": url_id(url)}), None)


def _summary(record: Document) -> UrlSummary:
    return UrlSummary(**{name: record[name] for name in _SUMMARY_FIELDS if name in record})


def _summaries(db: CrawlDb, where: Document) -> Iterator[UrlSummary]:
    for records in scan(db.urls, where):
        stored = {each["_id"]: each for each in records if each.get("stored")}
        duplicates = {"_id": {"$in": list(stored)}, "duplicate_of": {"$ne": None}}
        for page in db.pages.find(duplicates, {"duplicate_of": True}):
            stored[page["_id"]]["duplicate_of"] = page["duplicate_of"]
        yield from map(_summary, records)


def visits(db: CrawlDb, batches: list[str], url: str | None = None) -> Iterator[FetchRecord]:
    """Yield the fetches of some batches, URL by URL and oldest first."""
    where, removed = in_batches(batches), removed_urls(db)
    if url:
        where["_id"] = {"$gte": fetch_id(url_id(url), 0), "$lte": fetch_id(url_id(url), 2**32 - 1)}
    for found in scan(db.fetches, where, size=50):
        documents = [each for each in found if each["url"] not in removed]
        ids = [each["_id"][:ID_BYTES] for each in documents]
        records = {each["_id"]: each for each in db.urls.find({"_id": {"$in": ids}})}
        current = current_fetches(db, documents)
        pages = pages_by_id(db, [each[:ID_BYTES] for each in current])
        for document, key in zip(documents, ids, strict=True):
            page = pages.get(key) if document["_id"] in current else None
            first, pruned = document["_id"] <= fetch_id(key, 1), "pruned" in document
            record = _summary(records.get(key, {}) | {"url": document["url"]})
            yield FetchRecord(as_fetch(db, document), first, pruned, record, page)


def current_fetches(db: CrawlDb, fetches: list[Document]) -> set[bytes]:
    """Return the ids of those fetches that a current page was parsed from."""
    ids = {each["_id"] for each in fetches}
    pages = db.pages.find({"_id": {"$in": [each[:ID_BYTES] for each in ids]}}, {"fetch": True})
    return ids & {page["fetch"] for page in pages}


def unanswered(db: CrawlDb, batches: list[str], url: str | None = None) -> Iterator[UrlSummary]:
    """Yield the URLs that are in these batches but have no fetch there: waiting, or failed."""
    where: Document = {"batch": {"$in": batches} if batches else {"$ne": None}}
    removed = removed_urls(db)
    for records in scan(db.urls, where | ({"_id": url_id(url)} if url else {}), size=200):
        ranges = [
            {"_id": {"$gte": fetch_id(each["_id"], 0), "$lte": fetch_id(each["_id"], 2**32 - 1)}}
            for each in records
        ]
        fetched = db.fetches.find({"$or": ranges}, {"batch": True})
        answered = {(each["_id"][:ID_BYTES], each["batch"]) for each in fetched}
        yield from (
            _summary(each)
            for each in records
            if (each["_id"], each["batch"]) not in answered and each["url"] not in removed
        )
