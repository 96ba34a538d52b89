"""The ``urls`` collection: every URL that the crawl knows, with its state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from pymongo import UpdateOne

from webmine.frontier.entries import Entry, State
from webmine.frontier.outcomes import Outcome
from webmine.packing import PackedLinks
from webmine.store.bulk import batched, fenced, ids_of_host, insert_new
from webmine.store.database import CrawlDb, Document
from webmine.urls.canonical import HOST_ID_BYTES

_FIELDS = tuple(each.name for each in fields(Entry) if each.name != "id")
_ALWAYS_STORED = frozenset({"key", "order", "depth", "score"})
_PROJECTION = dict.fromkeys(_FIELDS, True)
# A URL remembers who paid it last, so that repeating a write after a crash pays nothing twice.
_REMEMBERED_GIVERS = 256


def _document(entry: Entry) -> Document:
    document: Document = {"_id": entry.id, "host": entry.id[:HOST_ID_BYTES]}
    for name in _FIELDS:
        value = getattr(entry, name)
        if value or name in _ALWAYS_STORED or (name.endswith("interval") and value is not None):
            document[name] = value
    return document


def _entry(document: Document) -> Entry:
    return Entry(document.pop("_id"), **document)


def find_entries(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, Entry]:
    return {
        entry.id: entry
        for some in batched(ids, 5000)
        for entry in map(_entry, db.urls.find({"_id": {"$in": some}}, _PROJECTION, batch_size=5000))
    }


def iter_entries(db: CrawlDb, where: Document, size: int = 1000) -> Iterator[list[Entry]]:
    """Yield the matching URLs in batches. The caller may change them, and take its time."""
    after: Document = {}
    while found := list(db.urls.find(where | after, _PROJECTION).sort("_id").limit(size)):
        after = {"_id": {"$gt": found[-1]["_id"]}}
        yield [_entry(document) for document in found]


def of_host(host_id: bytes, where: Document) -> Document:
    return {"_id": ids_of_host(host_id), "host": host_id} | where


def queue_head(db: CrawlDb, host_id: bytes, where: Document, limit: int) -> list[Entry]:
    found = db.urls.find(of_host(host_id, where), _PROJECTION, limit=limit, batch_size=limit)
    return [_entry(each) for each in found.sort([("key", 1), ("order", 1)]).hint("queue")]


def count_waiting(db: CrawlDb, where: Document) -> int:
    """Count URLs that are queued or generated; *where* must say which."""
    return db.urls.count_documents(where, hint="queue")


def insert_entries(
    db: CrawlDb, entries: Iterable[Entry], givers: Mapping[bytes, int] = {}
) -> set[bytes]:
    """Return the ids that another worker inserted first. *givers* paid the entries' scores."""
    documents = [_document(entry) for entry in entries]
    for document in documents if givers else ():
        if document["_id"] in givers:
            document["givers"] = [givers[document["_id"]]]
    return {each["_id"] for each in insert_new(db.urls, documents)}


class Changes:
    """Updates to URLs, written in one trip."""

    def __init__(self) -> None:
        self._operations: list[UpdateOne] = []

    def set(self, entry_id: bytes, values: Document, *, if_state: str | None = None) -> None:
        where = {"_id": entry_id} | ({"state": if_state} if if_state else {})
        self._operations.append(UpdateOne(where, {"$set": values}))

    def lower(self, entry_id: bytes, **values: float) -> None:
        self._operations.append(UpdateOne({"_id": entry_id}, {"$min": values}))

    def close(self, entry_id: bytes, token: int, values: Document) -> None:
        """End a step of a visit, unless a later holder of the host's lease has."""
        update = {"$set": values | {"token": token} if token else values}
        self._operations.append(UpdateOne(fenced(entry_id, token), update))

    def credit(self, entry_id: bytes, shares: dict[int, float], *, rekey: bool) -> None:
        """Add each giver's share to the score, once."""
        givers = {"$ifNull": ["$givers", []]}
        unpaid = [{"$cond": [{"$in": [giver, givers]}, 0, each]} for giver, each in shares.items()]
        recent = {"$slice": [{"$concatArrays": [givers, list(shares)]}, -_REMEMBERED_GIVERS]}
        stages: list[Document] = [
            {"$set": {"score": {"$add": ["$score", *unpaid]}, "givers": recent}}
        ]
        if rekey:
            stages.append({"$set": {"key": {"$multiply": ["$score", -1]}}})
        self._operations.append(UpdateOne({"_id": entry_id}, stages))

    def write(self, db: CrawlDb) -> None:
        if self._operations:
            db.urls.bulk_write(self._operations, ordered=False)
        self._operations = []


def outcome_document(outcome: Outcome) -> Document:
    return asdict(outcome)


def waiting_outcomes(db: CrawlDb, ids: Sequence[bytes]) -> dict[bytes, Outcome]:
    outcomes = {}
    for document in db.urls.find({"_id": {"$in": ids}, "outcome": {"$ne": None}}, ["outcome"]):
        values: dict[str, Any] = document["outcome"]
        links = values.pop("links")
        outcomes[document["_id"]] = Outcome(**values, links=links and PackedLinks(*links))
    return outcomes


def set_scores(db: CrawlDb, scores: Iterable[tuple[bytes, float]]) -> None:
    """Replace URLs' scores, so that the ``best`` strategy follows them."""
    rekey = db.note("queue").get("order", [None])[0] == "best"
    for some in batched(scores, 5000):
        changes = Changes()
        for entry_id, score in some:
            changes.set(entry_id, {"score": score} | ({"key": -score} if rekey else {}))
        changes.write(db)


def best_queued(db: CrawlDb) -> Iterator[tuple[bytes, bytes, bool]]:
    """Yield each queued URL's id, its host's, and whether it has a page; best key first."""
    found = db.urls.find({"state": State.QUEUED}, ["host", "stored"], allow_disk_use=True)
    with found.sort([("key", 1), ("order", 1)]).hint("queue") as cursor:
        for document in cursor:
            yield document["_id"], document["host"], document.get("stored", False)


def move(db: CrawlDb, where: Document, values: Document) -> int:
    return db.urls.update_many(where, {"$set": values}).matched_count


def url_record(db: CrawlDb, entry_id: bytes) -> Document | None:
    return db.urls.find_one({"_id": entry_id}, {"outcome": False, "givers": False})
