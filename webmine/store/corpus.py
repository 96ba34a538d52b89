"""Picks a corpus from a crawl's pages."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from webmine.language.codes import language_code
from webmine.models import Page
from webmine.store.database import CrawlDb, Document
from webmine.store.pages import iter_pages, pages_by_id
from webmine.utils.iterables import batched

_HEAVY_FIELDS = ("text", "full_text", "links", "meta")


@dataclass(frozen=True)
class PageSelection:
    languages: tuple[str, ...] = ()
    """Tags such as "de" or "zh-CN". Empty: every language."""
    min_confidence: float = 0.0
    duplicates: bool = True
    garbled: bool = False


def select_pages(db: CrawlDb, selection: PageSelection, needed: Collection[str]) -> Iterator[Page]:
    """Yield the selected pages. Of the large fields, only the *needed* ones are read."""
    unread = [name for name in _HEAVY_FIELDS if name not in needed]
    return iter_pages(db, _where(selection), without=unread)


def select_urls(db: CrawlDb, selection: PageSelection) -> Iterator[str]:
    return (page["url"] for page in db.pages.find(_where(selection), {"url": True}))


def sample_ids(db: CrawlDb, selection: PageSelection, size: int) -> tuple[list[bytes], int]:
    """Return a repeatable random sample of the selected pages, and how many there are in all."""
    ids = sorted(page["_id"] for page in db.pages.find(_where(selection), {"_id": True}))
    return random.Random(0).sample(ids, min(size, len(ids))), len(ids)


def pages_with_text(db: CrawlDb, ids: Sequence[bytes]) -> Iterator[Page]:
    for some in batched(ids, 200):
        yield from pages_by_id(db, some, without=("text", "links", "meta")).values()


def count_garbled(db: CrawlDb) -> int:
    return db.pages.count_documents({"excluded": "garbled"})


def languages_present(db: CrawlDb) -> list[str]:
    return sorted(db.pages.distinct("language"))


def _where(selection: PageSelection) -> Document:
    where: Document = {}
    if selection.languages:
        where["language"] = {"$in": list(map(language_code, selection.languages))}
    if selection.min_confidence:
        where["language_confidence"] = {"$gte": selection.min_confidence}
    if not selection.duplicates:
        where["duplicate_of"] = None
    if not selection.garbled:
        where["excluded"] = {"$ne": "garbled"}
    return where
