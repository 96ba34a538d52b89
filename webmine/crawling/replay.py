"""Visits that need no download: of stored bodies, and of archived ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta

from webmine.crawling.visits import Steps, Visit
from webmine.frontier.entries import Entry, State
from webmine.frontier.outcomes import Fault, Outcome
from webmine.records import Fetch
from webmine.store.database import CrawlDb, Document
from webmine.store.fetches import fetch_of_visit
from webmine.store.frontier import find_entries, insert_entries, iter_entries, waiting_outcomes
from webmine.store.hosts import register_hosts
from webmine.urls.canonical import host_of, url_id

_BATCH_URLS = 200
_STORED_PRECISION = timedelta(milliseconds=1)


def waiting_visits(db: CrawlDb, state: State, batch: str | None, steps: Steps) -> Iterator[Visit]:
    """Yield the URLs that a round has left in this state."""
    where: Document = {"state": state} | ({"batch": batch} if batch else {})
    for entries in iter_entries(db, where, _BATCH_URLS):
        outcomes = waiting_outcomes(db, [entry.id for entry in entries])
        for entry in entries:
            if entry.id not in outcomes:
                continue
            visit = Visit(entry, steps, outcomes[entry.id])
            if visit.needs_parsing:
                visit.fetch = fetch_of_visit(db, entry.id, visit.number)
                if visit.fetch is None:
                    visit.outcome.fail(Fault("pruned", "its body was removed")).passing = True
            yield visit


def stored_visits(db: CrawlDb) -> Iterator[Visit]:
    """Yield every URL's current body, whether or not it could be parsed before."""
    answered = {
        "$or": [{"stored": True}, {"status": {"$gte": 200, "$lt": 300}, "state": "updated"}]
    }
    settled = {"body_visit": {"$gt": 0}, "state": {"$nin": [State.FETCHED, State.PARSED]}}
    for entries in iter_entries(db, settled | answered, _BATCH_URLS):
        for entry in entries:
            if fetch := fetch_of_visit(db, entry.id, entry.body_visit):
                steps = Steps.PARSE | Steps.UPDATE | Steps.AGAIN
                yield Visit(entry, steps, Outcome.of_fetch(fetch), fetch)


def archived_visits(db: CrawlDb, fetches: Sequence[Fetch]) -> list[Visit]:
    """Leave out what is no newer than the URL's last fetch. Each URL must come only once."""
    ids = [url_id(fetch.url) for fetch in fetches]
    entries = find_entries(db, ids)
    new = {
        key: Entry(key, fetch.url, State.SKIPPED, reason="importing")
        for key, fetch in zip(ids, fetches, strict=True)
        if key not in entries
    }
    insert_entries(db, new.values())
    register_hosts(db, {host_of(entry.url) for entry in new.values()})
    entries |= new
    visits = []
    for key, fetch in zip(ids, fetches, strict=True):
        last = entries[key].fetched_at
        if last is None or fetch.fetched_at - last >= _STORED_PRECISION:
            visits.append(Visit(entries[key], Steps.ALL, Outcome.of_fetch(fetch), fetch))
    return visits
