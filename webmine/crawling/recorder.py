"""Writes visits. A URL is closed last, so it is done only when its page and links are stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from webmine import duplicates
from webmine.config import Config
from webmine.content.sitemaps import read_sitemap
from webmine.crawling.discovery import Discovery, News
from webmine.crawling.leads import Lead
from webmine.crawling.visits import Steps, Visit
from webmine.frontier.entries import Entry, State
from webmine.frontier.outcomes import REDIRECT, SITEMAP, parse_changes, visit_changes
from webmine.frontier.revisit import Schedule
from webmine.packing import compress
from webmine.store import hosts
from webmine.store.database import CrawlDb, Document
from webmine.store.fetches import fetch_document, fetch_id, fetch_of_visit, save_fetches
from webmine.store.frontier import Changes, find_entries, outcome_document
from webmine.store.pages import page_document, remove_pages, save_pages
from webmine.urls.canonical import HOST_ID_BYTES, SCHEMES, url_id
from webmine.urls.traps import HostTraps


class Recorder:
    def __init__(self, db: CrawlDb, config: Config) -> None:
        self.discovery = Discovery(db, config)
        self.new_pages = 0
        self._db = db
        self._config = config
        self._schedule = Schedule.from_config(config)

    def write(self, visits: Sequence[Visit]) -> News:
        save_fetches(self._db, [_fetch_document(v) for v in visits if _has_new_fetch(v)])
        save_pages(self._db, [_page_document(visit) for visit in visits if visit.page])
        self._watch_traps([visit for visit in visits if visit.page and not visit.host])
        news = News()
        closing = [visit for visit in visits if Steps.UPDATE in visit.steps]
        self._remove_pages([visit for visit in closing if visit.outcome.removes_page])
        self._follow(closing, news)
        changes = Changes()
        for visit in visits:
            changes.close(visit.entry.id, visit.token, self._closing_values(visit))
        changes.write(self._db)
        # Pages of one batch link to each other, and were still queued when the links were entered.
        closed = {visit.entry.id for visit in visits}
        news.offers = [offer for offer in news.offers if offer[0].id not in closed]
        self._bounce([visit for visit in closing if visit.outcome.location], news)
        self.new_pages += sum(bool(v.host and v.page) and not v.entry.stored for v in visits)
        return news

    def _closing_values(self, visit: Visit) -> Document:
        entry, outcome, steps = visit.entry, visit.outcome, visit.steps
        if Steps.AGAIN in steps:
            return parse_changes(entry, outcome) | {"redirect_to": outcome.location}
        if Steps.UPDATE not in steps:
            state = State.PARSED if Steps.PARSE in steps else State.FETCHED
            return {"state": state, "outcome": outcome_document(outcome)}
        values = visit_changes(entry, outcome, self._schedule)
        if Steps.FETCH not in steps:
            return values | {"outcome": None}
        return values | {"batch": visit.fetch.batch} if visit.fetch else values

    def _remove_pages(self, visits: Sequence[Visit]) -> None:
        # Not only those marked as stored: a crash may have come between the page and the mark.
        asked = [visit for visit in visits if visit.outcome.asked or visit.entry.stored]
        remove_pages(self._db, {visit.entry.id: visit.token for visit in asked})
        marked = [v for v in asked if v.entry.stored or (v.analysis and v.analysis.sketch)]
        duplicates.forget(self._db, self._config, [visit.entry.url for visit in marked])

    def _follow(self, visits: Sequence[Visit], news: News) -> None:
        discovery = self.discovery
        if discovery.admission.max_depth is not None:
            # A shorter way to a page may have been found while it was being fetched.
            stored = find_entries(self._db, [visit.entry.id for visit in visits])
            for visit in visits:
                visit.entry.depth = stored.get(visit.entry.id, visit.entry).depth
        discovery.enter([lead for visit in visits for lead in self._leads(visit)], news)
        for visit in visits:
            discovery.leads.remember(visit.entry, reached=True, waiting=discovery.pays_fetched)
            if visit.outcome.reason == SITEMAP:
                discovery.enter_many(self._sitemap_leads(visit))
                news.other_hosts = True

    def _leads(self, visit: Visit) -> Iterator[Lead]:
        entry, outcome, discovery = visit.entry, visit.outcome, self.discovery
        if outcome.links:
            first = not entry.body_visit
            yield from discovery.leads.of_links(
                entry, outcome.links, outcome.confidence, pays=first
            )
        if outcome.canonical and outcome.canonical != entry.url:
            yield from discovery.leads.of_canonical(entry, outcome.canonical, outcome.confidence)
        if (target := outcome.location) and not target.startswith(SCHEMES):
            outcome.reason, outcome.detail = "bad-redirect", f"to {target[:200]!r}"
            outcome.location = None
        elif target:
            outcome.location = target = discovery.admission.rules.normalize(target)
            same_kind = target[:4] == entry.url[:4]
            if entry.seed and same_kind and not discovery.admission.covers(target):
                discovery.add_seeds([target])
            yield discovery.leads.of_redirect(entry, target)

    def _sitemap_leads(self, visit: Visit) -> Iterator[Lead]:
        entry = visit.entry
        if fetch := visit.fetch or fetch_of_visit(self._db, entry.id, visit.number):
            listed = read_sitemap(fetch.body, entry.url)
            yield from self.discovery.leads.of_sitemap(entry.url, entry.depth, listed)

    def _bounce(self, visits: Sequence[Visit], news: News) -> None:
        """Ask once more where a redirect leads back, with a cookie or another spelling."""
        targets = find_entries(self._db, {url_id(v.outcome.location or "") for v in visits})
        changes, queued = Changes(), []
        for visit in visits:
            location = visit.outcome.location or ""
            target = targets.get(url_id(location))
            if not (target and target.reason == REDIRECT and _leads_back(visit.entry, target)):
                continue
            respelled = target.id == visit.entry.id and location != target.url
            if target.bounced or not (visit.outcome.sets_cookie or target.sets_cookie or respelled):
                changes.set(visit.entry.id, {"detail": "in a loop"})
            elif target.state == State.UPDATED:
                target.state, target.bounced, target.url = State.QUEUED, True, location
                changes.set(target.id, {"state": State.QUEUED, "bounced": True, "url": location})
                queued.append((target, True))
        changes.write(self._db)
        self.discovery.tell(queued, news)

    def _watch_traps(self, visits: Sequence[Visit]) -> None:
        """Count pages for hosts that nobody holds, as in a round's parse step."""
        rounds = [visit for visit in visits if Steps.FETCH not in visit.steps]
        ids = {visit.entry.id[:HOST_ID_BYTES] for visit in rounds}
        for host, state in (hosts.trap_states(self._db, ids) if ids else {}).items():
            traps = HostTraps(self._config, state)
            for visit in rounds:
                if visit.entry.id.startswith(host):
                    observe(traps, visit)
            hosts.save_trap_state(self._db, host, traps.state())


def observe(traps: HostTraps, visit: Visit) -> None:
    if visit.page and visit.analysis and not visit.entry.body_visit:
        traps.observe(visit.entry.url, visit.analysis.fingerprint, bool(visit.page.duplicate_of))


def _leads_back(source: Entry, target: Entry) -> bool:
    earlier = {url_id(url) for url in (*(source.via or ()), source.url)}
    return target.id in earlier or url_id(target.redirect_to or target.url) == source.id


def _has_new_fetch(visit: Visit) -> bool:
    return Steps.FETCH in visit.steps and visit.fetch is not None


def _fetch_document(visit: Visit) -> Document:
    assert visit.fetch
    body = visit.analysis.body if visit.analysis else None
    return fetch_document(
        visit.fetch, visit.number, body or compress(visit.fetch.body), visit.token
    )


def _page_document(visit: Visit) -> Document:
    assert visit.page
    return page_document(
        visit.page,
        links=visit.outcome.links,
        fetch_id=fetch_id(visit.entry.id, visit.number),
        sketch=visit.analysis.sketch if visit.analysis else None,
        token=visit.token,
    )
