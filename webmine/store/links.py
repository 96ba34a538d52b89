"""Reads what the link graph is made of: pages' packed links, duplicates and redirects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from webmine.frontier.url_record import State
from webmine.store.bulk import ids_of_host
from webmine.store.database import CrawlDb, Document
from webmine.store.removals import NOT_REMOVED
from webmine.utils.iterables import batched

_BATCH_PAGES = 2000
_SAMPLE_PAGES = 2000
# The reasons that a browser would meet too, unlike those of the crawl's own rules and its proxy.
_FAILURES = (
    *("dns", "connection", "timeout", "certificate", "tls", "bad-response"),
    *("bad-redirect", "too-many-redirects", "soft-404"),
)


PageField = Literal[
    "url",
    "title",
    "language",
    "language_confidence",
    "duplicate_of",
    "targets",
    "nofollow",
    "links",
]


@dataclass(slots=True)
class PageRow:
    """Some fields of a stored page, with its links still packed. The others keep their default."""

    id: bytes
    url: str = ""
    title: str | None = None
    language: str | None = None
    language_confidence: float = 0.0
    duplicate_of: str | None = None
    targets: bytes = b""
    nofollow: bytes = b""
    links: bytes = b""


class Redirect(NamedTuple):
    """A URL without a page that redirects to another."""

    id: bytes
    url: str
    redirect_to: str
    status: int | None


class BrokenUrl(NamedTuple):
    """A URL that could not be fetched, with the cause."""

    id: bytes
    url: str
    reason: str | None = None
    status: int | None = None


class CrawlSize(NamedTuple):
    """The approximate numbers of a crawl's pages and links."""

    pages: int
    links: int


def estimate_size(db: CrawlDb) -> CrawlSize:
    """Count the pages, and estimate their links from a sample."""
    pages = db.pages.estimated_document_count()
    # MongoDB samples without sorting the collection only below 5% of it.
    sample = {"$sample": {"size": min(_SAMPLE_PAGES, pages // 25)}}
    mean = {"$group": {"_id": None, "links": {"$avg": {"$binarySize": "$nofollow"}}}}
    found = next(db.pages.aggregate([sample, mean] if pages > _SAMPLE_PAGES else [mean]), None)
    return CrawlSize(pages, round(pages * (found["links"] or 0)) if found else 0)


def scan_pages(db: CrawlDb, *fields: PageField) -> Iterator[list[PageRow]]:
    """Yield every page's id and *fields*, in batches, in no set order. Removed pages are none."""
    with db.pages.find(NOT_REMOVED, ["_id", *fields], batch_size=_BATCH_PAGES) as cursor:
        yield from batched(map(_page_row, cursor), _BATCH_PAGES)


def find_pages(db: CrawlDb, ids: Iterable[bytes], *fields: PageField) -> list[PageRow]:
    """Return the id and *fields* of those among *ids* that are stored pages."""
    return [
        _page_row(document)
        for some in batched(ids)
        for document in db.pages.find({"_id": {"$in": some}} | NOT_REMOVED, ["_id", *fields])
    ]


def _page_row(document: Document) -> PageRow:
    return PageRow(document.pop("_id"), **document)


def scan_redirects(db: CrawlDb) -> Iterator[list[Redirect]]:
    """Yield every redirect, in batches."""
    where = {"redirect_to": {"$ne": None}, "stored": {"$ne": True}}
    with db.urls.find(where, ["url", "redirect_to", "status"]) as cursor:
        redirects = (
            Redirect(each["_id"], each["url"], each["redirect_to"], each.get("status"))
            for each in cursor
        )
        yield from batched(redirects, _BATCH_PAGES)


def broken_urls(db: CrawlDb) -> list[BrokenUrl]:
    """Return the URLs that failed, or whose host did."""
    failed: list[Document] = [
        # A URL that a rule now skips keeps the status of its last visit.
        {"status": {"$gte": 400}, "state": {"$ne": State.SKIPPED}},
        {"reason": {"$in": _FAILURES}},
    ]
    without_page = {"stored": {"$ne": True}}
    broken = list(db.urls.find(without_page | {"$or": failed}, ["url", "reason", "status"]))
    for host in list(db.hosts.find({"parked.reason": {"$in": _FAILURES}}, ["parked"])):
        unasked = {"_id": ids_of_host(host["_id"]), "state": State.QUEUED, "reason": None}
        reason = {"reason": host["parked"]["reason"]}
        broken += (each | reason for each in db.urls.find(without_page | unasked, ["url"]))
    return [BrokenUrl(each.pop("_id"), **each) for each in broken]
