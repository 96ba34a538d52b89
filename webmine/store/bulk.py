"""Reads and writes of many documents: paging by id, repeatable writes, replacing a collection."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import bson
from bson import ObjectId
from bson.raw_bson import RawBSONDocument
from pymongo import ReplaceOne, UpdateMany
from pymongo.collection import Collection
from pymongo.errors import BulkWriteError

from webmine.errors import WebmineError
from webmine.store.database import CrawlDb, Document, create_index
from webmine.urls.normalize import HOST_ID_BYTES, ID_BYTES
from webmine.utils.iterables import batched

_D = TypeVar("_D", bound=Mapping[str, Any])

_DUPLICATE_KEY = 11000
_SET_BYTES = 64 * 1024
# A younger draft may belong to another process that is still writing it.
_ABANDONED_AFTER = timedelta(days=1)


def ids_of_host(host_id: bytes) -> Document:
    """Match the ids of one host. On a sharded cluster, this sends a query to one shard."""
    rest = ID_BYTES - HOST_ID_BYTES
    return {"$gte": host_id + b"\x00" * rest, "$lte": host_id + b"\xff" * rest}


def estimate_count(collection: Collection[Any]) -> int:
    """Read the count from the collection's metadata, unless that is 0: a crash can reset it."""
    return collection.estimated_document_count() or collection.count_documents({}, hint="_id_")


def insert_new(collection: Collection[Any], documents: Sequence[_D]) -> list[_D]:
    """Insert the documents whose id is free, and return the others."""
    if not documents:
        return []
    try:
        collection.insert_many(documents, ordered=False)
    except BulkWriteError as error:
        faults = error.details["writeErrors"]
        if not faults or any(fault["code"] != _DUPLICATE_KEY for fault in faults):
            raise
        return [documents[fault["index"]] for fault in faults]
    return []


def put_fenced(collection: Collection[Any], documents: Sequence[Mapping[str, Any]]) -> None:
    """Insert or replace, except where a later holder of the host's lease has written."""
    if taken := insert_new(collection, documents):
        collection.bulk_write(
            [ReplaceOne(fenced(each["_id"], each["token"]), each) for each in taken], ordered=False
        )


def fenced(document_id: bytes | Document, token: int) -> Document:
    """Match a document unless it carries a later token. Token 0 is a write without a lease."""
    return {"_id": document_id} | ({"token": {"$not": {"$gt": token}}} if token else {})


def set_each(
    values: Mapping[bytes, Document], token: int = 0, where: Document | None = None
) -> Iterator[UpdateMany]:
    """Yield fenced updates that give documents their own values, by id, if they match *where*.

    The server takes half as long for these as for one update a document.
    """
    some: dict[bytes, RawBSONDocument] = {}
    size = 0
    for document_id, own in values.items():
        some[document_id] = encoded = RawBSONDocument(bson.encode(own))
        if (size := size + len(encoded.raw)) > _SET_BYTES:
            yield _merging(some, token, where or {})
            some, size = {}, 0
    if some:
        yield _merging(some, token, where or {})


def _merging(values: Mapping[bytes, RawBSONDocument], token: int, where: Document) -> UpdateMany:
    own = [{"$literal": list(values.values())}, {"$indexOfArray": [list(values), "$_id"]}]
    merged = {"$mergeObjects": ["$$ROOT", {"$arrayElemAt": own}]}
    return UpdateMany(fenced({"$in": list(values)}, token) | where, [{"$replaceWith": merged}])


def scan(
    collection: Collection[Document],
    where: Document,
    fields: Document | None = None,
    size: int = 2000,
) -> Iterator[list[Document]]:
    """Yield lists of documents in id order. Each is its own query, so a reader may be slow."""
    after: Document = {}
    while found := list(collection.find({"$and": [where, after]}, fields).sort("_id").limit(size)):
        after = {"_id": {"$gt": found[-1]["_id"]}}
        yield found


def replace_collection(
    db: CrawlDb, name: str, documents: Iterable[Document], *, sparse_index: str | None = None
) -> None:
    """Rebuild a collection under another name, so that readers see all the old or all the new."""
    prefix = f"{name}.draft."
    _drop_abandoned(db, prefix)
    draft = db.database.create_collection(f"{prefix}{ObjectId()}")
    try:
        written = 0
        for batch in batched(documents, 2000):
            draft.insert_many(batch, ordered=False)
            written += len(batch)
        if draft.count_documents({}) != written:
            raise WebmineError(f"The new {name} were deleted half written: run the command again.")
        if sparse_index:
            create_index(draft, sparse_index, sparse=True)
        draft.rename(name, dropTarget=True)
    except BaseException:
        draft.drop()
        raise


def _drop_abandoned(db: CrawlDb, prefix: str) -> None:
    oldest_kept = f"{prefix}{ObjectId.from_datetime(datetime.now(UTC) - _ABANDONED_AFTER)}"
    for name in db.database.list_collection_names():
        if name.startswith(prefix) and name < oldest_kept:
            db.database.drop_collection(name)
