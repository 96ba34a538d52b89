"""Visits that need no download: of stored bodies, and of archived ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta

from webmine.crawl.visit import Steps, Visit
from webmine.frontier.outcome import Failure, Outcome
from webmine.frontier.url_record import State, UrlRecord
from webmine.models import Fetch
from webmine.store.database import CrawlDb, Document
from webmine.store.fetches import fetch_of_visit
from webmine.store.hosts import register_hosts
from webmine.store.urls import find_records, insert_records, iter_records, waiting_outcomes
from webmine.urls.normalize import host_of, url_id

_BATCH_URLS = 200
_STORED_PRECISION = timedelta(milliseconds=1)


def waiting_visits(db: CrawlDb, state: State, batch: str | None, steps: Steps) -> Iterator[Visit]:
    """Yield the URLs that a round has left in this state."""
    where: Document = {"state": state} | ({"batch": batch} if batch else {})
    for records in iter_records(db, where, _BATCH_URLS):
        outcomes = waiting_outcomes(db, [record.id for record in records])
        for record in records:
            if record.id not in outcomes:
                continue
            visit = Visit(record, steps, outcomes[record.id])
            if visit.needs_parsing:
                visit.fetch = fetch_of_visit(db, record.id, visit.number)
                if visit.fetch is None:
                    visit.outcome.fail(Failure("pruned", "its body was removed")).transient = True
            yield visit


def stored_visits(db: CrawlDb) -> Iterator[Visit]:
    """Yield every URL's current body, whether or not it could be parsed before."""
    answered = {
        "$or": [{"stored": True}, {"status": {"$gte": 200, "$lt": 300}, "state": "updated"}]
    }
    settled = {"body_visit": {"$gt": 0}, "state": {"$nin": [State.FETCHED, State.PARSED]}}
    for records in iter_records(db, settled | answered, _BATCH_URLS):
        for record in records:
            if fetch := fetch_of_visit(db, record.id, record.body_visit):
                steps = Steps.PARSE | Steps.UPDATE | Steps.AGAIN
                yield Visit(record, steps, Outcome.of_fetch(fetch), fetch)


def archived_visits(db: CrawlDb, fetches: Sequence[Fetch]) -> list[Visit]:
    """Leave out what is no newer than the URL's last fetch. Each URL must come only once."""
    ids = [url_id(fetch.url) for fetch in fetches]
    records = find_records(db, ids)
    new = {
        key: UrlRecord(key, fetch.url, State.SKIPPED, reason="importing")
        for key, fetch in zip(ids, fetches, strict=True)
        if key not in records
    }
    insert_records(db, new.values())
    register_hosts(db, {host_of(record.url) for record in new.values()})
    records |= new
    visits = []
    for key, fetch in zip(ids, fetches, strict=True):
        last = records[key].fetched_at
        if last is None or fetch.fetched_at - last >= _STORED_PRECISION:
            visits.append(Visit(records[key], Steps.ALL, Outcome.of_fetch(fetch), fetch))
    return visits
