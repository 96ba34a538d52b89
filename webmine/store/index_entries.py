"""The term statistics of a search index: one entry for each indexed version of a page.

An entry is seen from generation ``born`` on, and no longer from generation ``retired`` on.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pymongo import UpdateOne

from webmine.store.database import CrawlDb, Document, create_index
from webmine.store.index_state import collection_name
from webmine.store.pages import INDEXABLE
from webmine.utils.iterables import batched

_STAMP_FIELDS = ("page", "born", "_id", "digest", "prior", "head")
_SHOWN_FIELDS = ("page", "digest", "url", "title", "date", "noarchive", "fields", "blocks")


class PageStamp(NamedTuple):
    """The version of a stored page."""

    id: bytes
    digest: bytes
    prior: float
    """PageRank, as a multiple of the average. 1 for a page that has not been ranked."""


class Stamp(NamedTuple):
    """The version of a page that an index holds."""

    key: int
    digest: bytes
    prior: float
    head: bytes


def page_stamps(db: CrawlDb) -> Iterator[list[PageStamp]]:
    """Yield the pages that belong in the index, in batches, in id order."""
    nodes = db.note("ranks").get("nodes", 0)
    after = b""
    while batch := list(
        db.pages.find(INDEXABLE | {"_id": {"$gt": after}}, ["digest"]).sort("_id").limit(500)
    ):
        ids = [page["_id"] for page in batch]
        ranks = db.ranks.find({"_id": {"$in": ids}, "pagerank": {"$ne": None}}, ["pagerank"])
        priors = {rank["_id"]: float(f"{rank['pagerank'] * nodes:.4g}") for rank in ranks}
        yield [PageStamp(page["_id"], page["digest"], priors.get(page["_id"], 1)) for page in batch]
        after = ids[-1]


def page_texts(db: CrawlDb, ids: Sequence[bytes], *, full: bool) -> dict[bytes, Document]:
    """Return what snippets are cut from."""
    wanted = ["digest", "text", "meta.description", "meta.robots", *(["full_text"] if full else [])]
    return {page["_id"]: page for page in db.pages.find({"_id": {"$in": ids}}, wanted)}


def bucket_field(bucket: int) -> str:
    return f"b{bucket}"


class Entries:
    """The forward index."""

    def __init__(self, db: CrawlDb, uid: str) -> None:
        self._entries = db.database[collection_name(uid, "entries")]

    def create(self) -> None:
        # This holds all that finding the changes needs, so unchanged entries are never read.
        create_index(self._entries, [(name, 1) for name in _STAMP_FIELDS], name="stamps")
        create_index(self._entries, "born")
        create_index(self._entries, "retired", sparse=True)

    def add(self, entries: Sequence[Document], postings: Sequence[Mapping[int, bytes]]) -> None:
        if entries:
            self._entries.insert_many(
                entry | {bucket_field(bucket): packed for bucket, packed in buckets.items()}
                for entry, buckets in zip(entries, postings, strict=True)
            )

    def stamps(self, generation: int, after: bytes, last: bytes | None) -> dict[bytes, Stamp]:
        pages = {"$gt": after} | ({"$lte": last} if last else {})
        where = {"page": pages, "born": {"$lte": generation}}
        return {
            entry["page"]: Stamp(entry["_id"], entry["digest"], entry["prior"], entry["head"])
            for entry in self._entries.find(where, _STAMP_FIELDS).hint("stamps")
        }

    def retire(self, keys: Sequence[int], generation: int) -> None:
        for some in batched(keys):
            self._entries.update_many({"_id": {"$in": some}}, {"$set": {"retired": generation}})

    def retired(self, generation: int) -> list[int]:
        found = self._entries.find({"retired": {"$lte": generation}}, ["_id"])
        return [int(entry["_id"]) for entry in found]

    def keep_only(self, generation: int) -> None:
        """Delete the entries that *generation* does not see, and undo what later ones did."""
        self._entries.delete_many({"retired": {"$lte": generation}})
        self._entries.delete_many({"born": {"$gt": generation}})
        self._entries.update_many({"retired": {"$gt": generation}}, {"$unset": {"retired": ""}})

    def set_priors(self, priors: Mapping[int, float]) -> None:
        for some in batched(priors.items()):
            changes = [UpdateOne({"_id": key}, {"$set": {"prior": prior}}) for key, prior in some]
            self._entries.bulk_write(changes, ordered=False)

    def keys_of(self, page_id: bytes, generation: int) -> list[int]:
        found = self._entries.find({"page": page_id, "born": {"$lte": generation}}, ["_id"])
        return [int(entry["_id"]) for entry in found]

    def to_score(
        self, keys: Sequence[int], generation: int, buckets: Iterable[int]
    ) -> list[Document]:
        wanted = ["url", "host", "language", "type", "prior", "head", "retired"]
        found = self._entries.find(
            {"_id": {"$in": keys}}, [*wanted, *map(bucket_field, buckets)], batch_size=len(keys) + 1
        )
        return [entry for entry in found if entry.get("retired", generation + 1) > generation]

    def to_show(self, keys: Sequence[int]) -> dict[int, Document]:
        found = self._entries.find({"_id": {"$in": keys}}, _SHOWN_FIELDS)
        return {entry["_id"]: entry for entry in found}
