"""The ``urls`` collection: every URL that the crawl knows, with its state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from pymongo import UpdateMany, UpdateOne

from webmine.frontier.losses import HeldLoss
from webmine.frontier.outcome import FEED_TYPES, HOST_BUDGET, HOST_REFUSALS, SITEMAP, TRAP, Outcome
from webmine.frontier.url_record import NEXT_STEP, FetchList, State, UrlRecord
from webmine.models import PackedLinks
from webmine.store.bulk import ids_of_host, insert_new, scan, set_each
from webmine.store.database import CrawlDb, Document
from webmine.store.requests import count_requests, request_head
from webmine.urls.normalize import HOST_ID_BYTES, url_id
from webmine.utils.iterables import batched

_FIELDS = tuple(each.name for each in fields(UrlRecord) if each.name not in ("id", "request"))
# Attributes that are stored under another name.
_STORED_AS = {"redirect_retried": "bounced", "transient": "passing", "requested": "asked"}
_ATTRIBUTES = {stored: name for name, stored in _STORED_AS.items()}
_ALWAYS_STORED = frozenset({"key", "order", "depth", "score"})
_PROJECTION = {_STORED_AS.get(name, name): True for name in _FIELDS}
# A URL keeps the ids of the last pages that credited it, so a repeated write credits nothing twice.
_REMEMBERED_SOURCES = 256
_MAX_REDIRECTS = 10
_QUEUED = {"state": State.QUEUED}
#: The changes that queue a skipped URL.
QUEUED_AGAIN = _QUEUED | {"reason": None, "detail": None}
_REFUSED_BY_HOST = {"state": State.SKIPPED, "reason": {"$in": sorted(HOST_REFUSALS)}}
_OVER_BUDGET = {"state": State.SKIPPED, "reason": HOST_BUDGET}


def _document(record: UrlRecord) -> Document:
    document: Document = {"_id": record.id, "host": record.id[:HOST_ID_BYTES]}
    for name in _FIELDS:
        value = getattr(record, name)
        if value or name in _ALWAYS_STORED or (name.endswith("interval") and value is not None):
            document[_STORED_AS.get(name, name)] = value
    return document


def _record(document: Document) -> UrlRecord:
    if held := document.get("held"):
        document["held"] = HeldLoss(**held)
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


def find_record(db: CrawlDb, record_id: bytes) -> UrlRecord | None:
    return find_records(db, [record_id]).get(record_id)


def final_url(db: CrawlDb, url: str) -> str:
    """Return where the stored redirects from a URL end."""
    for _ in range(_MAX_REDIRECTS):
        record = find_record(db, url_id(url))
        if not record or record.stored or not record.redirect_to:
            break
        url = record.redirect_to
    return url


def iter_in_state(
    db: CrawlDb, state: State, batch: str | None = None, size: int = 1000
) -> Iterator[list[UrlRecord]]:
    return _iter_records(db, {"state": state} | ({"batch": batch} if batch else {}), size)


def iter_skipped(db: CrawlDb, besides: Iterable[str]) -> Iterator[list[UrlRecord]]:
    """Yield the URLs that were skipped for other reasons than these."""
    return _iter_records(db, {"state": State.SKIPPED, "reason": {"$nin": list(besides)}}, 1000)


def skipped_among(db: CrawlDb, ids: Iterable[bytes]) -> set[bytes]:
    found = (
        db.urls.find({"_id": {"$in": e}, "state": State.SKIPPED}, ["_id"]) for e in batched(ids)
    )
    return {each["_id"] for some in found for each in some}


def iter_trapped(db: CrawlDb, host: bytes) -> Iterator[list[UrlRecord]]:
    """Yield a host's URLs that trap detection has cut."""
    return _iter_records(db, {"state": State.SKIPPED, "host": host, "reason": TRAP}, 1000)


def iter_with_body(db: CrawlDb, size: int) -> Iterator[list[UrlRecord]]:
    """Yield the URLs whose last body is current, and that no round is at work on."""
    answered = [{"stored": True}, {"status": {"$gte": 200, "$lt": 300}, "state": State.UPDATED}]
    settled = {"body_visit": {"$gt": 0}, "state": {"$nin": [State.FETCHED, State.PARSED]}}
    return _iter_records(db, settled | {"$or": answered}, size)


def _iter_records(db: CrawlDb, where: Document, size: int) -> Iterator[list[UrlRecord]]:
    """Yield the matching URLs in batches. The caller may change them, and take its time."""
    for found in scan(db.urls, where, _PROJECTION, size):
        yield [_record(document) for document in found]


def filter_of(fetch_list: FetchList, host_id: bytes | None = None) -> Document:
    where: Document = {"state": fetch_list.state}
    if fetch_list.batch:
        where["batch"] = fetch_list.batch
    if fetch_list.only_stored:
        where["stored"] = True
    return where | ({"_id": ids_of_host(host_id), "host": host_id} if host_id else {})


def queue_head(db: CrawlDb, host_id: bytes, fetch_list: FetchList, limit: int) -> list[UrlRecord]:
    head = request_head(db, fetch_list.job, host_id, limit) if fetch_list.job else []
    if fetch_list.state:
        where = filter_of(fetch_list, host_id)
        found = db.urls.find(where, _PROJECTION, limit=limit, batch_size=limit)
        head += map(_record, found.sort([("key", 1), ("order", 1)]).hint("queue"))
    return sorted(head, key=lambda each: each.sort_key)[:limit] if fetch_list.job else head


def count_listed(db: CrawlDb, fetch_list: FetchList, host_id: bytes | None = None) -> int:
    count = count_requests(db, fetch_list.job, host_id) if fetch_list.job else 0
    if fetch_list.state:
        count += db.urls.count_documents(filter_of(fetch_list, host_id), hint="queue")
    return count


def count_waiting(db: CrawlDb, state: State, batch: str | None = None) -> int:
    """Count the URLs in one of the states before UPDATED."""
    return count_listed(db, FetchList("", state, batch))


def count_new_in_rounds(db: CrawlDb) -> int:
    """Count the URLs in open batches that may yet bring a new page."""
    where = {"state": {"$in": [State.GENERATED, State.FETCHED]}, "stored": {"$ne": True}}
    return db.urls.count_documents(where, hint="queue")


def insert_records(
    db: CrawlDb, records: Iterable[UrlRecord], source_ids: Mapping[bytes, int] = {}
) -> set[bytes]:
    """Return the ids that another worker inserted first. *source_ids* gave the scores."""
    documents = [_document(record) for record in records]
    for document in documents if source_ids else ():
        if document["_id"] in source_ids:
            document["givers"] = [source_ids[document["_id"]]]
    return {each["_id"] for each in insert_new(db.urls, documents)}


def _update(values: Document) -> Document:
    values = _renamed(values, _STORED_AS)
    if outcome := values.get("outcome"):
        values = values | {"outcome": _renamed(asdict(outcome), _STORED_AS)}
    if held := values.get("held"):
        values = values | {"held": held._asdict()}
    return {"$set": values}


class UrlUpdates:
    """Updates to URL records, by attribute name, written in one trip."""

    def __init__(self) -> None:
        self._operations: list[UpdateOne | UpdateMany] = []
        self._closed: dict[tuple[int, str | None], dict[bytes, Document]] = {}

    def set(self, record_id: bytes, values: Document, *, if_state: str | None = None) -> None:
        where = {"_id": record_id} | ({"state": if_state} if if_state else {})
        self._operations.append(UpdateOne(where, _update(values)))

    def lower(self, record_id: bytes, **values: float) -> None:
        self._operations.append(UpdateOne({"_id": record_id}, {"$min": values}))

    def close(
        self, record_id: bytes, token: int, values: Document, *, if_state: str | None = None
    ) -> None:
        """End a step of a visit, unless a later holder of the host's lease has."""
        update = _update(values | {"token": token} if token else values)
        closed = self._closed.setdefault((token, if_state), {})
        closed.setdefault(record_id, {}).update(update["$set"])

    def credit(self, record_id: bytes, shares: dict[int, float], *, rekey: bool) -> None:
        """Add each linking page's share to the score, once."""
        source_ids = {"$ifNull": ["$givers", []]}
        unpaid = [
            {"$cond": [{"$in": [source_id, source_ids]}, 0, each]}
            for source_id, each in shares.items()
        ]
        recent = {"$slice": [{"$concatArrays": [source_ids, list(shares)]}, -_REMEMBERED_SOURCES]}
        stages: list[Document] = [
            {"$set": {"score": {"$add": ["$score", *unpaid]}, "givers": recent}}
        ]
        if rekey:
            stages.append({"$set": {"key": {"$multiply": ["$score", -1]}}})
        self._operations.append(UpdateOne({"_id": record_id}, stages))

    def write(self, db: CrawlDb) -> None:
        for (token, state), values in self._closed.items():
            self._operations += set_each(values, token, {"state": state} if state else None)
        if self._operations:
            db.urls.bulk_write(self._operations, ordered=False)
        self._operations, self._closed = [], {}


def waiting_outcomes(db: CrawlDb, ids: Sequence[bytes]) -> dict[bytes, Outcome]:
    outcomes = {}
    for document in db.urls.find({"_id": {"$in": ids}, "outcome": {"$ne": None}}, ["outcome"]):
        values = _renamed(document["outcome"], _ATTRIBUTES)
        links = values.pop("links")
        outcomes[document["_id"]] = Outcome(**values, links=links and PackedLinks(*links))
    return outcomes


def set_scores(db: CrawlDb, scores: Iterable[tuple[bytes, float]]) -> None:
    """Replace URLs' scores, so that the ``best`` strategy follows them."""
    rekey = (queue_order(db) or [None])[0] == "best"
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


def add_to_batch(db: CrawlDb, ids: Sequence[bytes], batch: str) -> int:
    """Return how many of the URLs were still queued, and so were taken."""
    return _move(db, {"_id": {"$in": ids}} | _QUEUED, {"state": State.GENERATED, "batch": batch})


def queue_generated(db: CrawlDb, batch: str | None = None) -> None:
    """Put back what was generated and not fetched."""
    _move(db, filter_of(FetchList("", State.GENERATED, batch)), _QUEUED)


def queue_unfinished(db: CrawlDb, batch: str) -> int:
    """Put back all that waits in a batch, fetched or not. Return how many URLs those were."""
    where = {"state": {"$in": list(NEXT_STEP)}, "batch": batch}
    return _move(db, where, _QUEUED | {"outcome": None})


def queue_all(db: CrawlDb) -> None:
    """Queue every URL that was visited, or that its host's rules refused."""
    _move(db, {"$or": [{"state": State.UPDATED}, _REFUSED_BY_HOST]}, _QUEUED)


def queue_refused_by_hosts(db: CrawlDb) -> None:
    _move(db, _REFUSED_BY_HOST, QUEUED_AGAIN)


def hosts_over_budget(db: CrawlDb) -> list[bytes]:
    """Return the hosts with URLs that were skipped for the host's page limit."""
    stages: list[Document] = [{"$match": _OVER_BUDGET}, {"$group": {"_id": "$host"}}]
    return [each["_id"] for each in db.urls.aggregate(stages, allowDiskUse=True)]


def queue_over_budget(db: CrawlDb, host: bytes) -> None:
    _move(db, _OVER_BUDGET | {"_id": ids_of_host(host)}, QUEUED_AGAIN)


def queue_due(db: CrawlDb, moment: datetime, files_before: datetime | None = None) -> None:
    """Queue what is due at *moment*. Files always are, unless fetched after *files_before*."""
    due: Document = {"state": {"$in": [State.UPDATED, State.SKIPPED]}, "due": {"$lte": moment}}
    if files_before:
        due["$nor"] = [{"interval": 0, "fixed_interval": None, "fetched_at": {"$gt": files_before}}]
    _move(db, due, _QUEUED)


def queue_news(db: CrawlDb, *, search: bool) -> None:
    """Queue the sitemaps, feeds and seeds. With *search*, first mark those that are not yet."""
    if search:
        feeds = db.pages.find({"content_type": {"$in": list(FEED_TYPES)}}, ["_id"])
        for some in batched(each["_id"] for each in feeds):
            _move(db, {"_id": {"$in": some}}, {"news": True})
        _move(db, {"$or": [{"reason": SITEMAP}, {"seed": True}], "news": None}, {"news": True})
    _move(db, {"news": True, "state": State.UPDATED}, _QUEUED)


def unmark_seeds(db: CrawlDb, ids: Iterable[bytes]) -> None:
    """Make them ordinary URLs, which the scope applies to."""
    db.urls.update_many({"_id": {"$in": list(ids)}}, {"$unset": {"seed": True, "news": True}})
    # The rules' signature counts the seeds, and would not change if another took the place of one.
    db.set_note("queue", rules=None)


def make_queued_due(db: CrawlDb, moment: datetime) -> None:
    """Keep what has been queued ahead of its time, as by a refresh, from ``unqueue_not_due``."""
    _move(db, _QUEUED | {"due": {"$gt": moment}}, {"due": moment})


def unqueue_not_due(db: CrawlDb, moment: datetime) -> None:
    _move(db, _QUEUED | {"visits": {"$gt": 0}, "due": {"$gt": moment}}, {"state": State.UPDATED})


def reset_redirect_retries(db: CrawlDb) -> None:
    _move(db, {"bounced": True}, {"bounced": False})


def forget_validators(db: CrawlDb) -> None:
    """Have every page downloaded whole on its next visit."""
    db.urls.update_many({"stored": True}, {"$unset": {"etag": True, "last_modified": True}})


def _move(db: CrawlDb, where: Document, values: Document) -> int:
    return db.urls.update_many(where, {"$set": values}).matched_count


def queue_order(db: CrawlDb) -> list[Any] | None:
    """Return the strategy, language and hints that the queued URLs' keys were made with."""
    return db.note("queue").get("order")


def set_queue_order(db: CrawlDb, order: list[Any]) -> None:
    db.set_note("queue", order=order)


def queue_rules(db: CrawlDb) -> tuple[str | None, str | None]:
    """Return the signatures of the scope and of the hosts' rules that URLs were skipped by."""
    note = db.note("queue")
    return note.get("rules"), note.get("host_rules")


def set_queue_rules(db: CrawlDb, rules: str, host_rules: str) -> None:
    db.set_note("queue", rules=rules, host_rules=host_rules)


def budgets_checked(db: CrawlDb) -> str | None:
    """Return the state of the change feed when hosts were last checked for free places."""
    return db.note("queue").get("budgets")


def set_budgets_checked(db: CrawlDb, state: str) -> None:
    db.set_note("queue", budgets=state)
