"""The ``pages`` collection: the current version of each parsed URL."""

from __future__ import annotations

import random
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from types import UnionType
from typing import Any, NamedTuple, get_origin, get_type_hints

import bson
import xxhash
from bson.errors import BSONError
from bson.raw_bson import RawBSONDocument
from pymongo import DeleteOne

from webmine.language.codes import language_code
from webmine.models import REMOVED, PackedLinks, Page, unpack_links
from webmine.store.bulk import fenced, put_fenced, scan
from webmine.store.changes import recording
from webmine.store.curation import removed_urls
from webmine.store.database import CrawlDb, Document
from webmine.store.removals import NOT_REMOVED, as_removed, mark_removed
from webmine.urls.normalize import host_of, url_id
from webmine.utils.iterables import batched

INDEXABLE: Document = {"duplicate_of": None, "excluded": None}

MAX_FIELDS_BYTES = 1_000_000
MAX_FIELDS_DEPTH = 50
_MAX_DOCUMENT_BYTES = 16_000_000

_HEAVY_FIELDS = ("text", "full_text", "links", "meta")
_PLAIN_FIELDS = tuple(each.name for each in fields(Page) if each.name not in ("links", "pagerank"))
_TYPES: dict[str, Any] = {
    name: {float: int | float}.get(
        kind, kind if isinstance(kind, UnionType) else get_origin(kind) or kind
    )
    for name, kind in get_type_hints(Page).items()
    if name in _PLAIN_FIELDS
}


class PageWrite(NamedTuple):
    """A page, with what is stored beside its own fields."""

    page: Page
    links: PackedLinks | None = None
    """The page's links, if they are packed already."""
    fetch_id: bytes | None = None
    sketch: bytes | None = None
    token: int = 0


def page_document(write: PageWrite) -> Document:
    page, links, fetch_id, sketch, token = write
    document = {name: getattr(page, name) for name in _PLAIN_FIELDS}
    return {
        "_id": url_id(page.url),
        "host": host_of(page.url),
        "digest": _digest(page),
        "fetch": fetch_id,
        "sketch": sketch,
        "token": token,
        **document,
        **(links or PackedLinks.of(page.links))._asdict(),
    }


def _digest(page: Page) -> bytes:
    """Changes whenever anything changes that the index reads from the page."""
    digest = xxhash.xxh3_64()
    labels = (page.url, page.title, page.language, page.content_type, page.date, page.noarchive)
    stated = (page.headline, page.author, page.published, page.description, page.headings)
    details = (labels, stated, page.meta, page.fields, page.teaser_share, *page.tags)
    details += tuple(page.defined_terms)
    for part in (repr(details), page.text, page.full_text):
        digest.update(part.encode())
    return digest.digest()


def check_storable(page: Page) -> None:
    """Raise for a value from a user's pipeline that MongoDB or a later reader would refuse."""
    for name, kind in _TYPES.items():
        if not isinstance(value := getattr(page, name), kind):
            raise TypeError(f"a page's {name} cannot be {type(value).__name__}")
    texts = (*page.meta, *page.meta.values(), *page.headings, *page.tags, *page.defined_terms)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a page's meta, headings, tags and defined terms hold only text")
    if page.fields and len(bson.encode(page.fields)) > MAX_FIELDS_BYTES:
        raise ValueError(f"a page's fields may take {MAX_FIELDS_BYTES:,} bytes")
    level: list[Any] = list(page.fields.values())
    for _ in range(MAX_FIELDS_DEPTH):
        nested = [each for each in level if isinstance(each, Mapping | list | tuple)]
        if not nested:
            return
        level = [
            v for each in nested for v in (each.values() if isinstance(each, Mapping) else each)
        ]
    raise ValueError(f"a page's fields may nest {MAX_FIELDS_DEPTH} deep")


def save_pages(db: CrawlDb, pages: Iterable[PageWrite]) -> dict[str, str]:
    """Return the URLs of the pages that cannot be stored, each with the cause."""
    if not (writes := list(pages)):
        return {}
    documents, refused = encode_pages(writes, removed := removed_urls(db))
    with recording(db, ids := [url_id(each.page.url) for each in writes]):
        put_fenced(db.pages, documents)
    if removed_urls(db) is not removed:
        # An editor changed the rules during the write.
        mark_removed(db, ids)
    return refused


def encode_pages(
    pages: Iterable[PageWrite], removed: Container[str] = ()
) -> tuple[list[RawBSONDocument], dict[str, str]]:
    """Encode each page alone, so that one which cannot be stored does not fail its batch."""
    documents, refused = [], {}
    for write in pages:
        try:
            documents.append(_encoded(write, is_removed=write.page.url in removed))
        except (BSONError, ValueError, OverflowError) as error:
            refused[write.page.url] = ascii(error)[:200]
    return documents, refused


def _encoded(write: PageWrite, *, is_removed: bool) -> RawBSONDocument:
    """Texts are cut by halves until the page fits in a document."""
    page, mark = write.page, as_removed if is_removed else dict
    while (
        len(data := bson.encode(mark(page_document(write._replace(page=page)))))
        > _MAX_DOCUMENT_BYTES
    ):
        if not (keep := max(len(page.text), len(page.full_text)) // 2):
            raise ValueError("its links and meta tags take more than 16 MB")
        cut: Document = {
            "text": page.text[:keep],
            "full_text": page.full_text[:keep],
            "truncated": True,
        }
        values = {name: getattr(page, name) for name in _PLAIN_FIELDS}
        page = Page(**values | cut, links=[] if write.links else page.links)
    return RawBSONDocument(data)


def page_write(document: Document) -> PageWrite:
    page = Page(**{name: document[name] for name in _PLAIN_FIELDS if name in document})
    links = PackedLinks(*(document[name] for name in PackedLinks._fields))
    return PageWrite(page, links, document["fetch"], document["sketch"])


def remove_pages(db: CrawlDb, tokens: Mapping[bytes, int]) -> None:
    """Remove pages by id, each under its host's fencing token."""
    if tokens:
        with recording(db, tokens):
            db.pages.bulk_write(
                [DeleteOne(fenced(*each)) for each in tokens.items()], ordered=False
            )


def iter_pages(
    db: CrawlDb, where: Document | None = None, *, without: Iterable[str] = ()
) -> Iterator[Page]:
    """Yield pages in id order. Fields named in *without* are not read and keep their default."""
    unread = dict.fromkeys(("targets", "nofollow", "sketch", *without), False)
    for batch in scan(db.pages, where or {}, unread, size=200):
        yield from _with_ranks(db, batch)


def pages_by_id(
    db: CrawlDb, ids: Iterable[bytes], *, without: Iterable[str] = ()
) -> dict[bytes, Page]:
    unread = dict.fromkeys(("targets", "nofollow", "sketch", *without), False)
    found: dict[bytes, Page] = {}
    for some in batched(ids):
        batch = list(db.pages.find({"_id": {"$in": some}}, unread))
        found.update(zip((each["_id"] for each in batch), _with_ranks(db, batch), strict=True))
    return found


def find_page(db: CrawlDb, url: str) -> Page | None:
    return next(iter(pages_by_id(db, [url_id(url)]).values()), None)


def _with_ranks(db: CrawlDb, documents: list[Document]) -> Iterator[Page]:
    these = {"_id": {"$in": [each["_id"] for each in documents]}}
    found = db.ranks.find(these, {"pagerank": True}, batch_size=len(documents) + 1)
    ranks = {each["_id"]: each.get("pagerank") for each in found}
    for document in documents:
        values: dict[str, Any] = {key: document[key] for key in _PLAIN_FIELDS if key in document}
        links = unpack_links(document["links"]) if "links" in document else []
        yield Page(**values, links=links, pagerank=ranks.get(document["_id"]))


@dataclass(frozen=True)
class PageSelection:
    """A filter that picks a corpus from the pages."""

    languages: tuple[str, ...] = ()
    """Tags such as "de" or "zh-CN". Empty: every language."""
    min_confidence: float = 0.0
    duplicates: bool = True
    garbled: bool = False
    since: datetime | None = None
    """The earliest time of fetching."""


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
    where = dict(NOT_REMOVED)
    if selection.languages:
        where["language"] = {"$in": list(map(language_code, selection.languages))}
    if selection.min_confidence:
        where["language_confidence"] = {"$gte": selection.min_confidence}
    if selection.since:
        where["fetched_at"] = {"$gte": selection.since}
    if not selection.duplicates:
        where["duplicate_of"] = None
    if not selection.garbled:
        where["excluded"] = {"$nin": ["garbled", REMOVED]}
    return where
