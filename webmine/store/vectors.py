"""The ``vectors`` collection: the embedded passages of each page, and the model that made them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from pymongo import ReplaceOne

from webmine.store.bulk import scan
from webmine.store.database import CrawlDb, Document
from webmine.utils.iterables import batched

Rows = NDArray[np.float16]
"""A vector of length 1 for each passage."""

_NAME = "vectors"
_REQUEST = "vectors_requested"
_FLOAT = np.dtype("<f2")
FLOAT_BYTES = _FLOAT.itemsize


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
    vectors: Rows


def vector_state(db: CrawlDb) -> VectorState | None:
    note = db.note(_NAME)
    return VectorState(*(note[name] for name in VectorState._fields)) if note else None


def choose_model(db: CrawlDb, settings: Mapping[str, Any], model: str, dimensions: int) -> None:
    db.set_note(_NAME, settings=settings, model=model, dimensions=dimensions, version=uuid4().hex)
    set_requested(db, None)


def requested_settings(db: CrawlDb) -> dict[str, Any] | None:
    """Return the settings of a run that was to make the first vectors, but ended before that."""
    return db.note(_REQUEST).get("settings")


def set_requested(db: CrawlDb, settings: Mapping[str, Any] | None) -> None:
    if settings:
        db.set_note(_REQUEST, settings=settings)
    else:
        db.meta.delete_one({"_id": _REQUEST})


def publish_vectors(db: CrawlDb) -> None:
    """Tell the processes that search to read the vectors again."""
    db.meta.update_one({"_id": _NAME}, {"$set": {"version": uuid4().hex}})


def drop_vectors(db: CrawlDb) -> None:
    db.meta.delete_many({"_id": {"$in": [_NAME, _REQUEST]}})
    db.database.drop_collection(_NAME)


def save_vectors(db: CrawlDb, pages: Sequence[PageVectors]) -> None:
    writes = []
    for page in pages:
        packed = page.vectors.astype(_FLOAT).tobytes()
        document = page._asdict() | {"passages": len(page.keys), "vectors": packed}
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
        "vectors": _rows(document),
    }
    return PageVectors(*(values[name] for name in PageVectors._fields))


def _rows(document: Document) -> Rows:
    values, count = np.frombuffer(document["vectors"], _FLOAT), document["passages"]
    return values.reshape(count, len(values) // max(count, 1))


def vector_stamps(db: CrawlDb, model: str) -> Iterator[tuple[bytes, int, int]]:
    """Yield the id, the stamp and the number of passages of each page, in id order."""
    for batch in scan(db.database[_NAME], {"model": model}, {"stamp": True, "passages": True}):
        yield from ((each["_id"], each["stamp"], each["passages"]) for each in batch)


def vector_rows(db: CrawlDb, stamps: Mapping[bytes, int]) -> Iterator[tuple[bytes, Rows]]:
    """Yield the id and the vectors of those pages that still have these stamps."""
    for some in batched(stamps):
        wanted = ["stamp", "passages", "vectors"]
        for each in db.database[_NAME].find({"_id": {"$in": some}}, wanted):
            if each["stamp"] == stamps[each["_id"]]:
                yield each["_id"], _rows(each)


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
