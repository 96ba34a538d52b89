"""Writes visits. A URL is closed last, so it is done only when its page and links are stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from webmine.config import Config
from webmine.crawl.outlinks import Outlink
from webmine.crawl.updater import Enqueued, FrontierUpdater
from webmine.crawl.visit import Steps, Visit
from webmine.dedup.online import forget_pages
from webmine.frontier.losses import Loss, hold
from webmine.frontier.outcome import REDIRECT, SITEMAP, Failure, parse_changes, visit_changes
from webmine.frontier.redirects import PERMANENT, is_loop, may_leave_loop
from webmine.frontier.schedule import AdaptiveFetchSchedule
from webmine.frontier.url_record import State, UrlRecord
from webmine.models import compress
from webmine.parse.sitemaps import read_sitemap
from webmine.store import hosts
from webmine.store.batches import WATCH
from webmine.store.database import CrawlDb
from webmine.store.fetches import (
    FetchWrite,
    drop_superseded,
    fetch_id,
    fetch_of_visit,
    save_fetches,
)
from webmine.store.losses import drop_held_pages, hold_pages
from webmine.store.pages import PageWrite, remove_pages, save_pages
from webmine.store.urls import UrlUpdates, find_records
from webmine.urls.normalize import SCHEMES, bare_address, url_id
from webmine.urls.traps import HostTraps
from webmine.utils.iterables import batched


class VisitWriter:
    """Stores a batch of visits: fetch records, pages, out-links, and last the URLs' own state."""

    def __init__(self, db: CrawlDb, config: Config, updater: FrontierUpdater) -> None:
        self.new_pages = 0
        self._updater = updater
        self._db = db
        self._config = config
        self._schedule = AdaptiveFetchSchedule.from_config(config)

    def write(self, visits: Sequence[Visit]) -> Enqueued:
        save_fetches(self._db, [_fetch_write(v) for v in visits if _has_new_fetch(v)])
        self._save_pages([visit for visit in visits if visit.page])
        self._watch_traps([visit for visit in visits if visit.page and not visit.token])
        enqueued = Enqueued()
        closing = [visit for visit in visits if Steps.UPDATE in visit.steps]
        self._remove_pages([v for v in closing if v.outcome.removes_page and not self._loss(v)])
        following = [visit for visit in closing if visit.follows_links]
        self._follow(following, enqueued)
        changes = UrlUpdates()
        needed: dict[bytes, tuple[int, int]] = {}
        for visit in visits:
            record, values = visit.record, self._closing_values(visit)
            values |= {"news": True} if visit.brings_news else {}
            # Another process may have taken the same step of a round, and the next.
            state = None if visit.steps & (Steps.FETCH | Steps.AGAIN) else record.state
            changes.close(record.id, visit.token, values, if_state=state)
            if (
                visit.fetch
                and visit.fetch.batch == WATCH
                and record.visits
                and _has_new_fetch(visit)
            ):
                needed[record.id] = visit.number, values.get("body_visit", record.body_visit)
        changes.write(self._db)
        drop_superseded(self._db, WATCH, needed)
        # Reading the stored body again ends no held loss: only a new answer does.
        answered = (v for v in closing if v.record.held and Steps.AGAIN not in v.steps)
        drop_held_pages(self._db, [v.record.id for v in answered if not self._loss(v)])
        # Pages of one batch link to each other, and were still queued when the links were entered.
        closed = {visit.record.id for visit in visits}
        enqueued.records = [each for each in enqueued.records if each[0].id not in closed]
        redirects = [visit for visit in following if visit.outcome.location]
        for visit in redirects if self._config["REDIRECT_ENABLED"] else ():
            record, target = visit.record, visit.outcome.location
            has_moved = record.stored and target != record.redirect_to
            # A later hop's `via` grows, which ends a loop. A seed's does not.
            if target and (has_moved or (record.via and not (record.seed or record.stored))):
                self._updater.queue_again(record, target, enqueued)
        self._retry_redirect_loops(redirects, enqueued)
        self.new_pages += sum(bool(v.token and v.page) and not v.record.stored for v in visits)
        return enqueued

    def _loss(self, visit: Visit) -> str | None:
        """Return the loss that is to be held until the run ends, if the visit has one."""
        outcome = visit.outcome
        if outcome.has_page:
            return outcome.loss
        lost = visit.record.stored and outcome.removes_page and visit.guarded
        return Loss.REMOVED if lost and not self._config["WEBMINE_ACCEPT_LOSSES"] else None

    def _save_pages(self, visits: Sequence[Visit]) -> None:
        refused = save_pages(self._db, [_page_write(v) for v in visits if not v.outcome.loss])
        refused |= hold_pages(self._db, [_page_write(v) for v in visits if v.outcome.loss])
        for visit in visits:
            if cause := refused.get(visit.record.url):
                visit.page, visit.outcome.links = None, visit.parsed and visit.parsed.links
                visit.outcome.fail(Failure("unstorable", cause)).transient = True

    def _closing_values(self, visit: Visit) -> dict[str, Any]:
        record, outcome, steps = visit.record, visit.outcome, visit.steps
        if Steps.AGAIN in steps:
            return parse_changes(record, outcome) | {"redirect_to": outcome.location}
        if Steps.UPDATE not in steps:
            state = State.PARSED if Steps.PARSE in steps else State.FETCHED
            return {"state": state, "outcome": outcome}
        values = visit_changes(record, outcome, self._schedule)
        if loss := self._loss(visit):
            values = hold(values, loss, outcome.described, outcome.at, record.held)
        elif record.held:
            values["held"] = None
        if Steps.FETCH not in steps:
            return values | {"outcome": None}
        return values | {"batch": visit.fetch.batch} if visit.fetch else values

    def _remove_pages(self, visits: Sequence[Visit]) -> None:
        # Not only those marked as stored: a crash may have come between the page and the mark.
        requested = [visit for visit in visits if visit.outcome.requested or visit.record.stored]
        remove_pages(self._db, {visit.record.id: visit.token for visit in requested})
        marked = [v for v in requested if v.record.stored or (v.parsed and v.parsed.sketch)]
        forget_pages(self._db, self._config, [visit.record.url for visit in marked])

    def _follow(self, visits: Sequence[Visit], enqueued: Enqueued) -> None:
        updater = self._updater
        if updater.scope.max_depth is not None:
            # A shorter way to a page may have been found while it was being fetched.
            stored = find_records(self._db, [visit.record.id for visit in visits])
            for visit in visits:
                visit.record.depth = stored.get(visit.record.id, visit.record).depth
        updater.enter([outlink for visit in visits for outlink in self._outlinks(visit)], enqueued)
        for visit in visits:
            updater.scorer.remember(visit.record, reached=True, waiting=updater.credits_fetched)
            # Only a round gets here with a sitemap whose URLs are not entered yet.
            if visit.outcome.reason == SITEMAP and not visit.parsed:
                self._enter_listed(visit)
                enqueued.other_hosts = True

    def _outlinks(self, visit: Visit) -> Iterator[Outlink]:
        record, outcome, updater = visit.record, visit.outcome, self._updater
        if outcome.links:
            first = not record.body_visit
            yield from updater.scorer.of_links(
                record, outcome.links, outcome.confidence, credits=first
            )
        if outcome.canonical and outcome.canonical != record.url:
            yield from updater.scorer.of_canonical(record, outcome.canonical, outcome.confidence)
        if (target := outcome.location) and not target.startswith(SCHEMES):
            outcome.reason, outcome.detail = "bad-redirect", f"to {target[:200]!r}"
            outcome.location = None
        elif target:
            outcome.location = target = updater.scope.rules.normalize(target)
            same_kind = target[:4] == record.url[:4]
            is_twin = bare_address(target) == bare_address(record.url)
            is_www_move = is_twin and outcome.status in PERMANENT
            widens = record.seed and same_kind and (is_www_move or not self._loss(visit))
            if widens and not updater.scope.covers(target):
                updater.add_seeds([target])
            if self._config["REDIRECT_ENABLED"]:
                yield updater.scorer.of_redirect(record, target)

    def _enter_listed(self, visit: Visit) -> None:
        record = visit.record
        if fetch := fetch_of_visit(self._db, record.id, visit.number):
            for listed in batched(read_sitemap(fetch.body, record.url), 2000):
                self._updater.enter_listed(record.url, record.depth, listed)

    def _retry_redirect_loops(self, visits: Sequence[Visit], enqueued: Enqueued) -> None:
        """Ask once more where a redirect leads back, with a cookie or another spelling."""
        targets = find_records(self._db, {url_id(v.outcome.location or "") for v in visits})
        changes, queued = UrlUpdates(), []
        for visit in visits:
            location = visit.outcome.location or ""
            target = targets.get(url_id(location))
            if not (target and target.reason == REDIRECT and is_loop(visit.record, target)):
                continue
            if target.state == State.QUEUED and not target.redirect_retried:
                continue  # Its redirect is from an earlier run.
            if not may_leave_loop(visit.record, target, location, self._has_cookie(visit, target)):
                changes.set(visit.record.id, {"detail": "in a loop"})
            elif target.state == State.UPDATED:
                target.state, target.redirect_retried, target.url = State.QUEUED, True, location
                values = {"state": State.QUEUED, "redirect_retried": True, "url": location}
                changes.set(target.id, values)
                queued.append((target, True))
        changes.write(self._db)
        self._updater.report(queued, enqueued)

    def _has_cookie(self, visit: Visit, target: UrlRecord) -> bool:
        """Whether a hop of a loop has set one. In rounds, it is gone by the next fetch."""
        if Steps.FETCH not in visit.steps:
            return False
        if visit.outcome.sets_cookie or target.sets_cookie:
            return True
        hops = find_records(self._db, map(url_id, visit.record.via or ()))
        return any(each.sets_cookie for each in hops.values())

    def _watch_traps(self, visits: Sequence[Visit]) -> None:
        """Count pages for hosts that nobody holds, as in a round's parse step."""
        rounds = [visit for visit in visits if Steps.FETCH not in visit.steps]
        ids = {visit.host_id for visit in rounds}
        for host, state in (hosts.trap_states(self._db, ids) if ids else {}).items():
            traps = HostTraps(self._config, state)
            for visit in rounds:
                if visit.host_id == host and (sample := visit.trap_sample):
                    traps.observe(sample)
            hosts.save_trap_state(self._db, host, traps.state())


def _has_new_fetch(visit: Visit) -> bool:
    return Steps.FETCH in visit.steps and visit.fetch is not None and not visit.outcome.repeated


def _fetch_write(visit: Visit) -> FetchWrite:
    assert visit.fetch
    body = visit.parsed.body if visit.parsed else None
    return FetchWrite(visit.fetch, visit.number, body or compress(visit.fetch.body), visit.token)


def _page_write(visit: Visit) -> PageWrite:
    assert visit.page
    return PageWrite(
        visit.page,
        links=visit.outcome.links,
        fetch_id=fetch_id(visit.record.id, visit.number),
        sketch=visit.sketch,
        token=visit.token,
    )
