"""The ``sketches`` collection, which finds representatives by their bands, and the pages' marks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakSet

from pymongo import UpdateOne
from pymongo.collection import Collection

from webmine.store.bulk import ids_of_host, insert_new, replace_collection, set_each
from webmine.store.changes import recording
from webmine.store.database import CrawlDb, Document, create_index
from webmine.urls.normalize import host_id, url_id
from webmine.utils.iterables import batched

_NOTE = "duplicates"
_LOG = "sketch_changes"
_LINK_COUNTS = "link_counts"
_ANY_TEXT: Document = {"$gt": ""}
_DUPLICATES: Document = {"duplicate_of": _ANY_TEXT}
_indexed: WeakSet[CrawlDb] = WeakSet()


class Representative(NamedTuple):
    """A page that others may be duplicates of."""

    id: bytes
    url: str
    sketch: bytes
    bands: list[int]


class ClusterMember(NamedTuple):
    """A stored page, as duplicate detection reads it."""

    id: bytes
    url: str
    sketch: bytes | None
    duplicate_of: str | None = None
    canonical: str | None = None
    excluded: str | None = None
    title: str = ""
    language: str = ""

    @property
    def claim(self) -> str | None:
        """The other URL that the page names with rel=canonical."""
        return self.canonical if self.canonical != self.url and not self.excluded else None


class DuplicateCounts(NamedTuple):
    """The numbers of a crawl's pages, duplicates and clusters."""

    pages: int
    duplicates: int
    clusters: int


class DedupState(NamedTuple):
    """How a crawl's duplicates were last marked."""

    params: dict[str, Any] | None
    """The LSH parameters that the stored bands were made with."""
    scheme: str | None
    """Of the sketches, when all pages were last reclustered."""
    unfinished: bool
    changes: int
    """How many pages have changed since then."""


class PageChanges(NamedTuple):
    """The pages that were marked since the last reclustering, by URL."""

    changed: list[str]
    """Those that are new or gone, or whose sketch is."""
    unchanged: list[tuple[str, str | None]]
    """The others, each with the ``claim`` that it had."""
    related: list[str]
    """Those whose marks depend on changed pages."""


def dedup_state(db: CrawlDb) -> DedupState:
    note = db.note(_NOTE)
    unfinished = bool(note.get("unfinished"))
    return DedupState(note.get("rule"), note.get("scheme"), unfinished, note.get("changes", 0))


def set_lsh_params(db: CrawlDb, params: Mapping[str, Any]) -> None:
    db.set_note(_NOTE, rule=params)


def begin_reclustering(db: CrawlDb, params: Mapping[str, Any]) -> None:
    db.set_note(_NOTE, rule=params, unfinished=True)


def finish_reclustering(db: CrawlDb, scheme: str, changes: int) -> None:
    db.set_note(_NOTE, scheme=scheme, changes=changes, unfinished=False)


def log_changes(db: CrawlDb, changes: PageChanges) -> None:
    documents = [
        {name: some} for name, values in changes._asdict().items() for some in batched(values, 500)
    ]
    if documents:
        db.database[_LOG].insert_many(documents)


def logged_changes(db: CrawlDb) -> tuple[list[Any], PageChanges]:
    """Return the ids of the log's entries, and all that they hold."""
    ids, changes = [], PageChanges([], [], [])
    for entry in db.database[_LOG].find():
        ids.append(entry["_id"])
        for name, values in changes._asdict().items():
            values += entry.get(name, ())
    return ids, changes


def clear_changes(db: CrawlDb, ids: Iterable[Any]) -> None:
    for some in batched(ids):
        db.database[_LOG].delete_many({"_id": {"$in": some}})


def save_link_counts(db: CrawlDb, counts: Mapping[bytes, int]) -> None:
    documents = ({"_id": key, "links": count} for key, count in counts.items() if count)
    replace_collection(db, _LINK_COUNTS, documents)


def link_counts(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, int]:
    found = (db.database[_LINK_COUNTS].find({"_id": {"$in": some}}) for some in batched(ids))
    return {each["_id"]: each["links"] for some in found for each in some}


_MEMBER_FIELDS = ClusterMember._fields[1:]


def _sketches(db: CrawlDb) -> Collection[Document]:
    if db not in _indexed:
        create_index(db.database["sketches"], "bands")
        for field in ("duplicate_of", "canonical"):
            create_index(db.pages, field, partialFilterExpression={field: _ANY_TEXT})
        _indexed.add(db)
    return db.database["sketches"]


def find_representatives(
    db: CrawlDb, ids: Sequence[bytes], bands: Sequence[int]
) -> list[Representative]:
    """Return the representatives that have one of these ids or one of these bands."""
    found = _sketches(db).find(
        {"$or": [{"_id": {"$in": ids}}, {"bands": {"$in": bands}}]}, batch_size=10_000
    )
    return list(map(_representative, found))


def add_representatives(db: CrawlDb, pages: Iterable[Representative]) -> None:
    documents = [
        {"_id": page.id, "url": page.url, "sketch": page.sketch, "bands": page.bands}
        for page in pages
    ]
    insert_new(_sketches(db), documents)


def remove_representatives(db: CrawlDb, ids: Iterable[bytes]) -> None:
    for some in batched(ids):
        _sketches(db).delete_many({"_id": {"$in": some}})


def all_representatives(db: CrawlDb) -> Iterator[Representative]:
    return map(_representative, _sketches(db).find(batch_size=1000))


def _representative(document: Document) -> Representative:
    return Representative(document["_id"], document["url"], document["sketch"], document["bands"])


def set_marks(db: CrawlDb, marks: Mapping[bytes, str | None]) -> None:
    """Set ``duplicate_of``, by page id."""
    if updates := list(set_each({key: {"duplicate_of": mark} for key, mark in marks.items()})):
        with recording(db, marks):
            db.pages.bulk_write(updates, ordered=False)


def set_sketches(db: CrawlDb, sketches: Mapping[bytes, bytes]) -> None:
    updates = [UpdateOne({"_id": key}, {"$set": {"sketch": sketches[key]}}) for key in sketches]
    if updates:
        db.pages.bulk_write(updates, ordered=False)


def _member(document: Document) -> ClusterMember:
    return ClusterMember(document["_id"], *(document[field] for field in _MEMBER_FIELDS))


def _members(db: CrawlDb, field: str, values: Iterable[bytes | str]) -> Iterator[ClusterMember]:
    for some in batched(values):
        yield from map(_member, db.pages.find({field: {"$in": some}}, _MEMBER_FIELDS))


def members_by_url(db: CrawlDb, urls: Iterable[str]) -> dict[str, ClusterMember]:
    """Return the stored pages among *urls*, under the spelling that was asked for."""
    ids = {url: url_id(url) for url in urls}
    found = {member.id: member for member in _members(db, "_id", ids.values())}
    return {url: found[key] for url, key in ids.items() if key in found}


def duplicates_of(db: CrawlDb, urls: Iterable[str]) -> list[ClusterMember]:
    return list(_members(db, "duplicate_of", urls))


def all_members(db: CrawlDb) -> Iterator[ClusterMember]:
    return map(_member, db.pages.find({}, _MEMBER_FIELDS, batch_size=1000))


def members_by_id(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, ClusterMember]:
    return {member.id: member for member in _members(db, "_id", ids)}


def cluster_urls(db: CrawlDb) -> list[str]:
    """Return the URLs that pages are marked as duplicates of."""
    _sketches(db)
    found = db.pages.find(_DUPLICATES, {"_id": False, "duplicate_of": True}).sort("duplicate_of")
    return [url for url, _ in groupby(each["duplicate_of"] for each in found)]


def canonical_claims(db: CrawlDb, urls: Iterable[str]) -> Iterator[ClusterMember]:
    """Yield the pages whose rel=canonical names one of *urls*."""
    return _members(db, "canonical", urls)


def redirect_targets(db: CrawlDb, urls: Iterable[str]) -> dict[str, str]:
    targets: dict[str, str] = {}
    for some in batched(urls):
        by_id = {url_id(url): url for url in some}
        moved = {"_id": {"$in": list(by_id)}, "redirect_to": _ANY_TEXT}
        targets |= {by_id[e["_id"]]: e["redirect_to"] for e in db.urls.find(moved, ["redirect_to"])}
    return targets


def texts_by_id(db: CrawlDb, ids: Iterable[bytes]) -> Iterator[tuple[bytes, str]]:
    for some in batched(ids, 200):
        for each in list(db.pages.find({"_id": {"$in": some}}, ["text"])):
            yield each["_id"], each["text"]


def sample_of_host(db: CrawlDb, host: str, size: int) -> list[ClusterMember]:
    """Return pages of a host. Ids are hashes, so the first are a fair sample."""
    where = {"_id": ids_of_host(host_id(host)), "excluded": None}
    return list(map(_member, db.pages.find(where, _MEMBER_FIELDS).sort("_id").limit(size)))


def marks(db: CrawlDb) -> dict[bytes, str]:
    """Return the representative's URL of each duplicate, by its id."""
    found = db.pages.find(_DUPLICATES, ["duplicate_of"])
    return {each["_id"]: each["duplicate_of"] for each in found}


def count_marks(db: CrawlDb) -> DuplicateCounts:
    duplicates = db.pages.count_documents(_DUPLICATES)
    return DuplicateCounts(
        db.pages.count_documents({}, hint="_id_"), duplicates, len(cluster_urls(db))
    )
