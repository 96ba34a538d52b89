"""Bulk writes that may be repeated."""

from __future__ import annotations

from collections.abc import Sequence

from pymongo import ReplaceOne
from pymongo.collection import Collection
from pymongo.errors import BulkWriteError

from webmine.store.database import Document
from webmine.urls.normalize import HOST_ID_BYTES, ID_BYTES

_DUPLICATE_KEY = 11000


def ids_of_host(host_id: bytes) -> Document:
    """Match the ids of one host. On a sharded cluster, this sends a query to one shard."""
    rest = ID_BYTES - HOST_ID_BYTES
    return {"$gte": host_id + b"\x00" * rest, "$lte": host_id + b"\xff" * rest}


def insert_new(collection: Collection[Document], documents: Sequence[Document]) -> list[Document]:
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


def put_fenced(collection: Collection[Document], documents: Sequence[Document]) -> None:
    """Insert or replace, except where a later holder of the host's lease has written."""
    if taken := insert_new(collection, documents):
        collection.bulk_write(
            [ReplaceOne(fenced(each["_id"], each["token"]), each) for each in taken], ordered=False
        )


def fenced(document_id: bytes, token: int) -> Document:
    """Match a document unless it carries a later token. Token 0 is a write without a lease."""
    return {"_id": document_id} | ({"token": {"$not": {"$gt": token}}} if token else {})
