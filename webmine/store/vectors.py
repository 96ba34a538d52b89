"""The ``vectors`` collection: the embedded passages of each page, and the model that made them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from pymongo import ReplaceOne

from webmine.store.bulk import scan
from webmine.store.database import CrawlDb, Document
from webmine.utils.iterables import batched

_NAME = "vectors"


class VectorState(NamedTuple):
    """What the crawl remembers of ``index --semantic``."""

    settings: dict[str, Any]
    model: str
    """The model's fingerprint. Vectors with another one are waiting to be replaced."""
    dimensions: int
    version: str
    """Changes after vectors are written or removed."""


class Place(NamedTuple):
    """Where a passage stands in its page."""

    start: int
    end: int
    anchor: str
    headings: Sequence[str]


class PageVectors(NamedTuple):
    """The embedded passages of one version of a page."""

    id: bytes
    stamp: int
    digest: bytes
    model: str
    keys: list[bytes]
    """A hash of each text that was embedded."""
    places: list[Place]
    vectors: bytes
    """Rows of little-endian 16-bit floats, each of length 1."""


def vector_state(db: CrawlDb) -> VectorState | None:
    note = db.note(_NAME)
    return VectorState(*(note[name] for name in VectorState._fields)) if note else None


def choose_model(db: CrawlDb, settings: Mapping[str, Any], model: str, dimensions: int) -> None:
    db.set_note(_NAME, settings=settings, model=model, dimensions=dimensions, version=uuid4().hex)


def publish_vectors(db: CrawlDb) -> None:
    """Tell the processes that search to read the vectors again."""
    db.meta.update_one({"_id": _NAME}, {"$set": {"version": uuid4().hex}})


def drop_vectors(db: CrawlDb) -> None:
    db.meta.delete_one({"_id": _NAME})
    db.database.drop_collection(_NAME)


def save_vectors(db: CrawlDb, pages: Sequence[PageVectors]) -> None:
    writes = []
    for page in pages:
        document = page._asdict() | {"passages": len(page.keys)}
        writes.append(ReplaceOne({"_id": document.pop("id")}, document, upsert=True))
    if writes:
        db.database[_NAME].bulk_write(writes, ordered=False)


def vectors_by_id(db: CrawlDb, ids: Collection[bytes], model: str) -> dict[bytes, PageVectors]:
    found = db.database[_NAME].find({"_id": {"$in": list(ids)}, "model": model})
    return {each["_id"]: _page_vectors(each) for each in found}


def _page_vectors(document: Document) -> PageVectors:
    values: Document = document | {
        "id": document["_id"],
        "places": [Place(*p) for p in document["places"]],
    }
    return PageVectors(*(values[name] for name in PageVectors._fields))


def vector_stamps(db: CrawlDb, model: str) -> Iterator[tuple[bytes, int, int]]:
    """Yield the id, the stamp and the number of passages of each page, in id order."""
    for batch in scan(db.database[_NAME], {"model": model}, {"stamp": True, "passages": True}):
        yield from ((each["_id"], each["stamp"], each["passages"]) for each in batch)


def vector_rows(db: CrawlDb, stamps: Mapping[bytes, int]) -> Iterator[tuple[bytes, bytes]]:
    """Yield the id and the vectors of those pages that still have these stamps."""
    for some in batched(stamps):
        for each in db.database[_NAME].find({"_id": {"$in": some}}, ["stamp", "vectors"]):
            if each["stamp"] == stamps[each["_id"]]:
                yield each["_id"], each["vectors"]


class StoredVectors:
    """The collection as a ``StampedIndex``, which can be compared with the pages."""

    def __init__(self, db: CrawlDb) -> None:
        self._vectors = db.database[_NAME]

    def passages(self, model: str) -> int:
        total = {"$group": {"_id": None, "passages": {"$sum": "$passages"}}}
        found = self._vectors.aggregate([{"$match": {"model": model}}, total])
        return sum(each["passages"] for each in found)

    def stamps(self, ids: Sequence[bytes]) -> dict[bytes, int]:
        found = self._vectors.find({"_id": {"$in": ids}}, ["stamp"])
        return {each["_id"]: each["stamp"] for each in found}

    def ids(self) -> Iterator[bytes]:
        return (each["_id"] for batch in scan(self._vectors, {}, {"_id": True}) for each in batch)

    def remove(self, ids: Collection[bytes]) -> None:
        self._vectors.delete_many({"_id": {"$in": list(ids)}})
