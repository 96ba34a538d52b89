"""Held losses: in their URLs' records, and in ``held_pages`` the pages that would replace ours."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from webmine.frontier.url_record import UrlRecord
from webmine.store.bulk import ids_of_host, put_fenced
from webmine.store.database import CrawlDb
from webmine.store.pages import PageWrite, encode_pages, page_write
from webmine.store.urls import find_records
from webmine.utils.iterables import batched


def hold_pages(db: CrawlDb, pages: Sequence[PageWrite]) -> dict[str, str]:
    """Return the URLs of the pages that cannot be stored, each with the cause."""
    documents, refused = encode_pages(pages)
    put_fenced(db.held_pages, documents)
    return refused


def held_pages(db: CrawlDb, ids: Collection[bytes]) -> Iterator[PageWrite]:
    for some in batched(ids, 100):
        yield from map(page_write, list(db.held_pages.find({"_id": {"$in": some}})))


def drop_held_pages(db: CrawlDb, ids: Collection[bytes]) -> None:
    for some in batched(ids):
        db.held_pages.delete_many({"_id": {"$in": some}})


def held_records(db: CrawlDb) -> Iterator[UrlRecord]:
    """Yield the URLs that have a held loss, host by host."""
    ids = sorted(each["_id"] for each in db.urls.find({"held.at": {"$exists": True}}, ["_id"]))
    for some in batched(ids):
        found = find_records(db, some)
        yield from (found[each] for each in some if each in found and found[each].held)


def count_unharmed(db: CrawlDb, host: bytes | None, since: datetime) -> int:
    """Count the stored pages, of one host or all, that were fetched since then with no loss."""
    where = {"stored": True, "held": None, "failures": 0, "fetched_at": {"$gte": since}}
    return db.urls.count_documents(({"_id": ids_of_host(host)} if host else {}) | where)


def was_asked(db: CrawlDb, host: bytes, batch: str) -> bool:
    return db.urls.find_one({"_id": ids_of_host(host), "batch": batch}, ["_id"]) is not None


def stored_urls(db: CrawlDb, host: bytes) -> Iterator[str]:
    where = {"_id": ids_of_host(host), "stored": True}
    return (each["url"] for each in db.urls.find(where, {"url": True, "_id": False}))


def make_failures_due(db: CrawlDb, host: bytes, since: datetime) -> None:
    """Have the next run ask again for the host's URLs that gave no page since then."""
    failed = {"stored": {"$ne": True}, "held": None, "fetched_at": {"$gte": since}}
    db.urls.update_many({"_id": ids_of_host(host)} | failed, {"$min": {"due": datetime.now(UTC)}})


def sample_pages(
    db: CrawlDb, host: bytes, size: int, besides: Collection[bytes] = ()
) -> list[bytes]:
    """Return some of a host's page ids. HTML is preferred: static files outlast an outage."""
    where = {"_id": ids_of_host(host) | {"$nin": list(besides)}}
    html = list(db.pages.find(where | {"content_type": "text/html"}, ["_id"], limit=size))
    return [each["_id"] for each in html or db.pages.find(where, ["_id"], limit=size)]


def make_sample_due(db: CrawlDb, host: bytes, size: int, besides: Collection[bytes]) -> None:
    """Have the next run ask for some of the host's pages."""
    sample = sample_pages(db, host, size, besides)
    db.urls.update_many({"_id": {"$in": sample}}, {"$min": {"due": datetime.now(UTC)}})


def count_unconfirmed(db: CrawlDb, host: bytes) -> int:
    """Count the losses that were applied since the host last gave a good answer."""
    note = (db.hosts.find_one({"_id": host}, ["unconfirmed"]) or {}).get("unconfirmed")
    return note["count"] if note and not count_unharmed(db, host, note["at"]) else 0


def set_unconfirmed(db: CrawlDb, host: bytes, count: int) -> None:
    note = {"count": count, "at": datetime.now(UTC)}
    db.hosts.update_one({"_id": host}, {"$set": {"unconfirmed": note}})
