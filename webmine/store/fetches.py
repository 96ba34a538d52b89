"""The ``fetches`` collection: one record for each answer, with its compressed body."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from webmine.models import Fetch, decompress
from webmine.store.batches import in_batches
from webmine.store.bulk import put_fenced
from webmine.store.curation import removed_urls
from webmine.store.database import CrawlDb, Document
from webmine.urls.normalize import url_id

# A document holds 16 MiB at most, so a larger body continues in ``body_parts``.
_PART_BYTES = 12 * 1024**2


def fetch_id(url_id: bytes, visit: int) -> bytes:
    """A URL's fetches sort together, oldest first, and repeating a visit replaces its record."""
    return url_id + visit.to_bytes(4)


class FetchWrite(NamedTuple):
    """A fetch, with the number of its visit and its compressed body."""

    fetch: Fetch
    visit: int
    packed_body: bytes | None
    token: int = 0


def _document(write: FetchWrite) -> Document:
    fetch, visit, packed_body, token = write
    return {
        "_id": fetch_id(url_id(fetch.url), visit),
        "url": fetch.url,
        "batch": fetch.batch,
        "status": fetch.status,
        "fetched_at": fetch.fetched_at,
        "headers": fetch.headers,
        "size": len(fetch.body),
        "truncated": fetch.truncated,
        "rendered": fetch.rendered,
        "body": packed_body,
        "token": token,
    }


def save_fetches(db: CrawlDb, fetches: Sequence[FetchWrite]) -> None:
    put_fenced(db.fetches, [_split_body(db, _document(fetch)) for fetch in fetches])


def drop_superseded(db: CrawlDb, batch: str, kept: Mapping[bytes, Collection[int]]) -> None:
    """Delete a batch's fetches of these URLs, but for those of the *kept* visits."""
    ranges = [{"_id": {"$gte": fetch_id(url, 0), "$lte": fetch_id(url, 2**32 - 1)}} for url in kept]
    needed = {fetch_id(url, visit) for url, visits in kept.items() for visit in visits}
    found = (
        db.fetches.find({"$or": ranges, "batch": batch, "merged": None}, ["parts"]) if kept else ()
    )
    if old := [each for each in found if each["_id"] not in needed]:
        db.body_parts.delete_many(
            {"_id": {"$in": [p for each in old for p in each.get("parts", ())]}}
        )
        db.fetches.delete_many({"_id": {"$in": [each["_id"] for each in old]}})


def _split_body(db: CrawlDb, document: Document) -> Document:
    body = document["body"] or b""
    if len(body) <= _PART_BYTES:
        return document
    first, *rest = (body[at : at + _PART_BYTES] for at in range(0, len(body), _PART_BYTES))
    parts = [
        {"_id": document["_id"] + number.to_bytes(2), "body": part, "token": document["token"]}
        for number, part in enumerate(rest)
    ]
    put_fenced(db.body_parts, parts)
    return document | {"body": first, "parts": [part["_id"] for part in parts]}


def iter_fetches(db: CrawlDb, where: Document | None = None) -> Iterator[Fetch]:
    """Yield fetches URL by URL, oldest first. A pruned body is empty."""
    for document in db.fetches.find(where or {}, batch_size=50).sort("_id"):
        yield as_fetch(db, document)


def fetch_of_visit(db: CrawlDb, url_id: bytes, visit: int) -> Fetch | None:
    """Return None if there is no such record, or its body was pruned."""
    return next(iter_fetches(db, {"_id": fetch_id(url_id, visit), "body": {"$ne": None}}), None)


def fetch_of_page(db: CrawlDb, url: str) -> Fetch | None:
    """Return the fetch that the URL's current page was parsed from."""
    page = db.pages.find_one({"_id": url_id(url)}, {"fetch": True})
    return next(iter_fetches(db, {"_id": page["fetch"]}), None) if page else None


def as_fetch(db: CrawlDb, document: Document) -> Fetch:
    packed = document.get("body") or b""
    if packed and "parts" in document:
        parts = db.body_parts.find({"_id": {"$in": document["parts"]}}).sort("_id")
        packed += b"".join(part["body"] for part in parts)
    return Fetch(
        url=document["url"],
        status=document["status"],
        fetched_at=document["fetched_at"],
        headers=[(name, value) for name, value in document["headers"]],
        body=decompress(packed) if packed else b"",
        truncated=document["truncated"],
        rendered=document["rendered"],
        batch=document["batch"],
    )


def archivable_fetches(db: CrawlDb, batch: str | None = None) -> Iterator[Fetch]:
    """Leave out "not modified", pruned bodies, removed pages, and file errors other than 404."""
    where: Document = {
        "status": {"$ne": 304},
        "$and": [
            {"$or": [{"size": 0}, {"body": {"$ne": None}}]},
            {"$or": [{"status": {"$in": [200, 404]}}, {"url": {"$regex": "^http"}}]},
        ],
    }
    fetches = iter_fetches(db, where | in_batches([batch] if batch else []))
    removed = removed_urls(db)
    return (fetch for fetch in fetches if fetch.url not in removed)
