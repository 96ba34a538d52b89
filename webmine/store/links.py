"""Reads what the link graph is made of: pages' packed links, duplicates and redirects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webmine.frontier.url_record import State
from webmine.store.bulk import ids_of_host
from webmine.store.database import CrawlDb, Document
from webmine.utils.iterables import batched

_BATCH_PAGES = 2000
_SAMPLE_PAGES = 2000
# The reasons that a browser would meet too, unlike those of the crawl's own rules and its proxy.
_FAILURES = (
    *("dns", "connection", "timeout", "certificate", "tls", "bad-response"),
    *("bad-redirect", "too-many-redirects"),
)


class Size(NamedTuple):
    pages: int
    links: int


def estimate_size(db: CrawlDb) -> Size:
    """Count the pages, and estimate their links from a sample."""
    pages = db.pages.estimated_document_count()
    # MongoDB samples without sorting the collection only below 5% of it.
    sample = {"$sample": {"size": min(_SAMPLE_PAGES, pages // 25)}}
    mean = {"$group": {"_id": None, "links": {"$avg": {"$binarySize": "$nofollow"}}}}
    found = next(db.pages.aggregate([sample, mean] if pages > _SAMPLE_PAGES else [mean]), None)
    return Size(pages, round(pages * (found["links"] or 0)) if found else 0)


def scan_pages(db: CrawlDb, *fields: str) -> Iterator[list[Document]]:
    """Yield every page's id and *fields*, in batches, in no set order."""
    with db.pages.find({}, list(fields), batch_size=_BATCH_PAGES) as cursor:
        yield from batched(cursor, _BATCH_PAGES)


def read_pages(db: CrawlDb, ids: Iterable[bytes], *fields: str) -> Iterator[Document]:
    """Yield the id and *fields* of those among *ids* that are stored pages."""
    for some in batched(ids):
        yield from db.pages.find({"_id": {"$in": some}}, list(fields))


def scan_redirects(db: CrawlDb) -> Iterator[list[Document]]:
    """Yield the id, ``url`` and ``redirect_to`` of every redirect, in batches."""
    where = {"redirect_to": {"$ne": None}, "stored": {"$ne": True}}
    with db.urls.find(where, ["url", "redirect_to"]) as cursor:
        yield from batched(cursor, _BATCH_PAGES)


def broken_urls(db: CrawlDb) -> list[Document]:
    """Return the ``url``, ``reason`` and ``status`` of URLs that failed, or whose host did."""
    failed: list[Document] = [{"status": {"$gte": 400}}, {"reason": {"$in": _FAILURES}}]
    without_page = {"stored": {"$ne": True}}
    broken = list(db.urls.find(without_page | {"$or": failed}, ["url", "reason", "status"]))
    for host in list(db.hosts.find({"parked.reason": {"$in": _FAILURES}}, ["parked"])):
        unasked = {"_id": ids_of_host(host["_id"]), "state": State.QUEUED, "reason": None}
        reason = {"reason": host["parked"]["reason"]}
        broken += (each | reason for each in db.urls.find(without_page | unasked, ["url"]))
    return broken
