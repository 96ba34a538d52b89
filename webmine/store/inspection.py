"""Reads the records of URLs and fetches, for the commands that look inside a crawl."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pymongo.collection import Collection

from webmine.models import Fetch, Page
from webmine.store.database import CrawlDb, Document
from webmine.store.fetches import as_fetch, fetch_id
from webmine.store.pages import pages_by_id
from webmine.urls.normalize import ID_BYTES, url_id


class FetchRecord(NamedTuple):
    fetch: Fetch
    is_first: bool
    pruned: bool
    record: Document
    """The URL's record as it is now."""
    page: Page | None
    """The current page, if it was parsed from this fetch."""


def scan(
    collection: Collection[Document],
    where: Document,
    fields: Document | None = None,
    size: int = 2000,
) -> Iterator[list[Document]]:
    """Yield lists of documents in id order. Each is its own query, so a reader may be slow."""
    after: Document = {}
    while found := list(collection.find({"$and": [where, after]}, fields).sort("_id").limit(size)):
        yield found
        after = {"_id": {"$gt": found[-1]["_id"]}}


def url_records(db: CrawlDb, where: Document | None = None) -> Iterator[Document]:
    """Yield ``urls`` documents, a duplicate's with its page's ``duplicate_of``."""
    for records in scan(db.urls, where or {}):
        stored = {each["_id"]: each for each in records if each.get("stored")}
        duplicates = {"_id": {"$in": list(stored)}, "duplicate_of": {"$ne": None}}
        for page in db.pages.find(duplicates, {"duplicate_of": True}):
            stored[page["_id"]]["duplicate_of"] = page["duplicate_of"]
        yield from records


def url_record(db: CrawlDb, url: str) -> Document | None:
    return next(url_records(db, {"_id": url_id(url)}), None)


def in_batches(batches: list[str]) -> Document:
    """Match the fetches of these batches; of all batches, if there are none."""
    return {"$or": [{"batch": {"$in": batches}}, {"merged": {"$in": batches}}]} if batches else {}


def visits(db: CrawlDb, batches: list[str], url: str | None = None) -> Iterator[FetchRecord]:
    """Yield the fetches of some batches, URL by URL and oldest first."""
    where = in_batches(batches)
    if url:
        where["_id"] = {"$gte": fetch_id(url_id(url), 0), "$lte": fetch_id(url_id(url), 2**32 - 1)}
    for documents in scan(db.fetches, where, size=50):
        ids = [each["_id"][:ID_BYTES] for each in documents]
        records = {each["_id"]: each for each in db.urls.find({"_id": {"$in": ids}})}
        current = current_fetches(db, documents)
        pages = pages_by_id(db, [each[:ID_BYTES] for each in current])
        for document, key in zip(documents, ids, strict=True):
            page = pages.get(key) if document["_id"] in current else None
            first, pruned = document["_id"] <= fetch_id(key, 1), "pruned" in document
            yield FetchRecord(as_fetch(db, document), first, pruned, records.get(key, {}), page)


def current_fetches(db: CrawlDb, fetches: list[Document]) -> set[bytes]:
    """Return the ids of those fetches that a current page was parsed from."""
    ids = {each["_id"] for each in fetches}
    pages = db.pages.find({"_id": {"$in": [each[:ID_BYTES] for each in ids]}}, {"fetch": True})
    return ids & {page["fetch"] for page in pages}


def unanswered(db: CrawlDb, batches: list[str], url: str | None = None) -> Iterator[Document]:
    """Yield the URLs that are in these batches but have no fetch there: waiting, or failed."""
    where: Document = {"batch": {"$in": batches} if batches else {"$ne": None}}
    for records in scan(db.urls, where | ({"_id": url_id(url)} if url else {}), size=200):
        ranges = [
            {"_id": {"$gte": fetch_id(each["_id"], 0), "$lte": fetch_id(each["_id"], 2**32 - 1)}}
            for each in records
        ]
        fetched = db.fetches.find({"$or": ranges}, {"batch": True})
        answered = {(each["_id"][:ID_BYTES], each["batch"]) for each in fetched}
        yield from (each for each in records if (each["_id"], each["batch"]) not in answered)
