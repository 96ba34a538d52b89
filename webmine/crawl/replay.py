"""Visits that need no download: of stored bodies, and of archived ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from http import HTTPStatus

from webmine.crawl.visit import Steps, Visit
from webmine.frontier.outcome import Failure, Outcome
from webmine.frontier.redirects import REDIRECT_STATUSES, http_target
from webmine.frontier.url_record import State, UrlRecord
from webmine.models import Fetch
from webmine.store.database import CrawlDb
from webmine.store.fetches import fetch_of_visit
from webmine.store.hosts import register_hosts
from webmine.store.urls import (
    find_records,
    insert_records,
    iter_in_state,
    iter_with_body,
    waiting_outcomes,
)
from webmine.urls.normalize import host_of, url_id

REPLAYED_AT_ONCE = 32
_BATCH_URLS = 200
_STORED_PRECISION = timedelta(milliseconds=1)


def waiting_visits(db: CrawlDb, state: State, batch: str | None, steps: Steps) -> Iterator[Visit]:
    """Yield the URLs that a round has left in this state."""
    for records in iter_in_state(db, state, batch, _BATCH_URLS):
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
    for records in iter_with_body(db, _BATCH_URLS):
        for record in records:
            if fetch := fetch_of_visit(db, record.id, record.body_visit):
                steps = Steps.PARSE | Steps.UPDATE | Steps.AGAIN
                yield Visit(record, steps, Outcome.of_fetch(fetch), fetch)


def records_for(db: CrawlDb, urls: Sequence[str]) -> list[UrlRecord]:
    """Return the records of URLs that were fetched from outside the queue, adding new ones."""
    known = find_records(db, map(url_id, urls))
    records = [
        known.get(url_id(url)) or UrlRecord(url_id(url), url, State.SKIPPED, reason="importing")
        for url in urls
    ]
    insert_records(db, [record for record in records if record.id not in known])
    register_hosts(db, set(map(host_of, urls)))
    return records


def archived_visits(db: CrawlDb, fetches: Sequence[Fetch]) -> list[Visit]:
    """Leave out what is no newer than the URL's last fetch. Each URL must come only once."""
    return [
        Visit(record, Steps.ALL, Outcome.of_fetch(fetch), fetch, imported=True)
        for record, fetch in zip(
            records_for(db, [each.url for each in fetches]), fetches, strict=True
        )
        if _supersedes(fetch, record)
    ]


def _supersedes(fetch: Fetch, record: UrlRecord) -> bool:
    """Tell whether it is newer. At a cookie check, the page wins over the redirect to itself."""
    if record.fetched_at is None:
        return True
    later = fetch.fetched_at - record.fetched_at
    if record.redirect_to and fetch.status == HTTPStatus.OK and record.status in REDIRECT_STATUSES:
        return later > -_STORED_PRECISION
    is_check = http_target(fetch.status, fetch.header("location"), fetch.url) == record.url
    return later >= _STORED_PRECISION and not (is_check and record.stored)


def without_repeats(fetches: Iterable[Fetch]) -> Iterator[dict[bytes, Fetch]]:
    """Yield the fetches in order, in groups by URL id that hold no URL twice."""
    group: dict[bytes, Fetch] = {}
    for fetch in fetches:
        if url_id(fetch.url) in group or len(group) == REPLAYED_AT_ONCE:
            yield group
            group = {}
        group[url_id(fetch.url)] = fetch
    if group:
        yield group
