"""The ``urls`` collection: every URL that the crawl knows, with its state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields

from pymongo import UpdateOne

from webmine.frontier.outcome import Outcome
from webmine.frontier.url_record import State, UrlRecord
from webmine.models import PackedLinks
from webmine.store.bulk import fenced, ids_of_host, insert_new
from webmine.store.database import CrawlDb, Document
from webmine.urls.normalize import HOST_ID_BYTES
from webmine.utils.iterables import batched

_FIELDS = tuple(each.name for each in fields(UrlRecord) if each.name != "id")
# Attributes that are stored under another name.
_STORED_AS = {"redirect_retried": "bounced", "transient": "passing", "requested": "asked"}
_ATTRIBUTES = {stored: name for name, stored in _STORED_AS.items()}
_ALWAYS_STORED = frozenset({"key", "order", "depth", "score"})
_PROJECTION = {_STORED_AS.get(name, name): True for name in _FIELDS}
# A URL remembers who paid it last, so that repeating a write after a crash pays nothing twice.
_REMEMBERED_GIVERS = 256


def _document(record: UrlRecord) -> Document:
    document: Document = {"_id": record.id, "host": record.id[:HOST_ID_BYTES]}
    for name in _FIELDS:
        value = getattr(record, name)
        if value or name in _ALWAYS_STORED or (name.endswith("interval") and value is not None):
            document[_STORED_AS.get(name, name)] = value
    return document


def _record(document: Document) -> UrlRecord:
    return UrlRecord(document.pop("_id"), **_renamed(document, _ATTRIBUTES))


def _renamed(values: Document, names: Mapping[str, str]) -> Document:
    if names.keys().isdisjoint(values):
        return values
    return {names.get(name, name): value for name, value in values.items()}


def find_records(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, UrlRecord]:
    return {
        record.id: record
        for some in batched(ids, 5000)
        for record in map(
            _record, db.urls.find({"_id": {"$in": some}}, _PROJECTION, batch_size=5000)
        )
    }


def iter_records(db: CrawlDb, where: Document, size: int = 1000) -> Iterator[list[UrlRecord]]:
    """Yield the matching URLs in batches. The caller may change them, and take its time."""
    after: Document = {}
    while found := list(db.urls.find(where | after, _PROJECTION).sort("_id").limit(size)):
        after = {"_id": {"$gt": found[-1]["_id"]}}
        yield [_record(document) for document in found]


def of_host(host_id: bytes, where: Document) -> Document:
    return {"_id": ids_of_host(host_id), "host": host_id} | where


def queue_head(db: CrawlDb, host_id: bytes, where: Document, limit: int) -> list[UrlRecord]:
    found = db.urls.find(of_host(host_id, where), _PROJECTION, limit=limit, batch_size=limit)
    return [_record(each) for each in found.sort([("key", 1), ("order", 1)]).hint("queue")]


def count_waiting(db: CrawlDb, where: Document) -> int:
    """Count URLs that are queued or generated; *where* must say which."""
    return db.urls.count_documents(where, hint="queue")


def insert_records(
    db: CrawlDb, records: Iterable[UrlRecord], source_ids: Mapping[bytes, int] = {}
) -> set[bytes]:
    """Return the ids that another worker inserted first. *givers* paid the entries' scores."""
    documents = [_document(record) for record in records]
    for document in documents if source_ids else ():
        if document["_id"] in source_ids:
            document["givers"] = [source_ids[document["_id"]]]
    return {each["_id"] for each in insert_new(db.urls, documents)}


class UrlUpdates:
    """Updates to URLs, written in one trip."""

    def __init__(self) -> None:
        self._operations: list[UpdateOne] = []

    def set(self, record_id: bytes, values: Document, *, if_state: str | None = None) -> None:
        where = {"_id": record_id} | ({"state": if_state} if if_state else {})
        self._operations.append(UpdateOne(where, {"$set": values}))

    def lower(self, record_id: bytes, **values: float) -> None:
        self._operations.append(UpdateOne({"_id": record_id}, {"$min": values}))

    def close(self, record_id: bytes, token: int, values: Document) -> None:
        """End a step of a visit, unless a later holder of the host's lease has."""
        update = {"$set": values | {"token": token} if token else values}
        self._operations.append(UpdateOne(fenced(record_id, token), update))

    def credit(self, record_id: bytes, shares: dict[int, float], *, rekey: bool) -> None:
        """Add each giver's share to the score, once."""
        source_ids = {"$ifNull": ["$givers", []]}
        unpaid = [
            {"$cond": [{"$in": [source_id, source_ids]}, 0, each]}
            for source_id, each in shares.items()
        ]
        recent = {"$slice": [{"$concatArrays": [source_ids, list(shares)]}, -_REMEMBERED_GIVERS]}
        stages: list[Document] = [
            {"$set": {"score": {"$add": ["$score", *unpaid]}, "givers": recent}}
        ]
        if rekey:
            stages.append({"$set": {"key": {"$multiply": ["$score", -1]}}})
        self._operations.append(UpdateOne({"_id": record_id}, stages))

    def write(self, db: CrawlDb) -> None:
        if self._operations:
            db.urls.bulk_write(self._operations, ordered=False)
        self._operations = []


def outcome_document(outcome: Outcome) -> Document:
    return _renamed(asdict(outcome), _STORED_AS)


def waiting_outcomes(db: CrawlDb, ids: Sequence[bytes]) -> dict[bytes, Outcome]:
    outcomes = {}
    for document in db.urls.find({"_id": {"$in": ids}, "outcome": {"$ne": None}}, ["outcome"]):
        values = _renamed(document["outcome"], _ATTRIBUTES)
        links = values.pop("links")
        outcomes[document["_id"]] = Outcome(**values, links=links and PackedLinks(*links))
    return outcomes


def set_scores(db: CrawlDb, scores: Iterable[tuple[bytes, float]]) -> None:
    """Replace URLs' scores, so that the ``best`` strategy follows them."""
    rekey = db.note("queue").get("order", [None])[0] == "best"
    for some in batched(scores, 5000):
        changes = UrlUpdates()
        for record_id, score in some:
            changes.set(record_id, {"score": score} | ({"key": -score} if rekey else {}))
        changes.write(db)


def best_queued(db: CrawlDb) -> Iterator[tuple[bytes, bytes, bool]]:
    """Yield each queued URL's id, its host's, and whether it has a page; best key first."""
    found = db.urls.find({"state": State.QUEUED}, ["host", "stored"], allow_disk_use=True)
    with found.sort([("key", 1), ("order", 1)]).hint("queue") as cursor:
        for document in cursor:
            yield document["_id"], document["host"], document.get("stored", False)


def move(db: CrawlDb, where: Document, values: Document) -> int:
    return db.urls.update_many(where, {"$set": values}).matched_count


def url_record(db: CrawlDb, record_id: bytes) -> Document | None:
    return db.urls.find_one({"_id": record_id}, {"outcome": False, "givers": False})
