"""Turns the frontier's choices into requests, and their answers into outcomes or retries."""

from __future__ import annotations

import logging
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Request, Response

from webmine.crawling import errands, robots
from webmine.crawling.errands import Errand
from webmine.crawling.visits import Visit
from webmine.errors import FetchError, WebmineError
from webmine.frontier.entries import Entry
from webmine.frontier.hosts import Frontier, Host
from webmine.frontier.outcomes import HOST_BUDGET, ROBOTS, TRAP, Fault, Outcome
from webmine.frontier.turns import Turn
from webmine.store.hosts import RETRY_AFTER
from webmine.urls.canonical import host_id, host_of, resolve

if TYPE_CHECKING:
    from webmine.crawling.session import Session

logger = logging.getLogger(__name__)

PARK_AFTER_STRIKES = 8
# "Too many requests" blames the pace and not the URL, so the URL gets more attempts.
_EXTRA_ATTEMPTS_FOR_429 = 3
_MOST_OPEN_VISITS = 1024


class Refused(IgnoreRequest):
    """robots.txt forbids the request."""


class Unsent(IgnoreRequest):
    """The crawl is stopping, or has lost the host. The URL stays queued."""


class Dispatcher:
    def __init__(self, session: Session, frontier: Frontier) -> None:
        config = session.config
        self._session = session
        self._frontier = frontier
        self._robots = robots.RobotsCache(config)
        self._attempts: int = 1 + config["RETRY_TIMES"]
        self._budget: int | None = config["WEBMINE_MAX_PAGES_PER_HOST"]
        self._longest_pause: float = config["WEBMINE_MAX_HOST_PAUSE"]
        self._park_seconds: float = config["WEBMINE_PARK_SECONDS"]
        self._most_open: int = _MOST_OPEN_VISITS + config["CONCURRENT_REQUESTS"]
        self._under_way: set[Errand] = set()

    def next_request(self) -> Request | None:
        session, frontier = self._session, self._frontier
        while True:
            full = len(session.open) >= self._most_open or session.quota.spent
            if (host := frontier.next_host(followups_only=full)) is None:
                return None
            turn, request = host.followups.popleft() if host.followups else self._begin(host)
            if request:
                errand = request.meta[errands.ERRAND]
                errand.turn = turn
                turn.begin()
                self._under_way.add(errand)
            frontier.review(host)
            if request:
                return request

    def follow_up(self, errand: Errand, request: Request, turn: Turn | None = None) -> None:
        """Send a further request for the same errand at the next turn."""
        self._under_way.discard(errand)
        host = errand.host
        if host.leaving:
            self._abandon(errand)
        else:
            host.followups.append((turn or host.turn, request))
            self._frontier.review(host)

    def end_turn(self, errand: Errand, result: Response | BaseException | None) -> None:
        """Call this the moment that a download ends, or with None if there was none."""
        turn, errand.turn = errand.turn, None
        if turn is None:
            return
        if result is None:
            turn.cancel()
        else:
            distress, wait = errands.signs_of(result)
            now = time.monotonic()
            turn.end(now, distress=distress, retry_after=wait, longest_pause=self._longest_pause)
            if wait > self._longest_pause:
                detail = f"the server asks for {wait:g} s of rest (WEBMINE_MAX_HOST_PAUSE)"
                self._park(errand.host, Fault(RETRY_AFTER, detail), wait)
            elif turn.strikes >= PARK_AFTER_STRIKES:
                self._park(errand.host, _fault_of(result, f"{turn.strikes} times in a row"))
        self._frontier.pass_turn(turn)
        self._frontier.review(errand.host)

    def answered(self, errand: Errand, request: Request, response: Response) -> Visit | None:
        """Return the visit, if its body is now to be parsed."""
        self._under_way.discard(errand)
        if (visit := errand.visit) is None:
            self._robots_answered(errand, request, response)
            return None
        fetch = errands.as_fetch(visit.entry.url, response, self._session.batch)
        outcome = Outcome.of_fetch(fetch)
        if outcome.passing and self._retry_page(errand, request, response):
            return None
        visit.fetch, visit.outcome = fetch, outcome
        if visit.needs_parsing:
            return visit
        self._session.record(visit)
        return None

    def failed(self, errand: Errand, request: Request, error: BaseException) -> None:
        self._under_way.discard(errand)
        if isinstance(error, WebmineError):
            self._session.fail(error)
        if isinstance(error, Unsent | WebmineError):
            self._abandon(errand)
        elif (visit := errand.visit) is None:
            self._robots_failed(errand, request, error)
        elif isinstance(error, Refused):
            self._refuse(visit, Fault(ROBOTS, str(error)), keep_page=False)
        elif not self._retry_page(errand, request, error):
            visit.outcome = Outcome(datetime.now(UTC), passing=True).fail(_fault_of(error))
            self._session.record(visit)

    def recover_strays(self) -> None:
        """With the engine idle, what is still under way was swallowed by a user's component."""
        for errand in list(self._under_way):
            self.end_turn(errand, None)
            request = errands.robots_request(errand, errand.url)
            self.failed(errand, request, IgnoreRequest("a component dropped the request"))
        for visit in [each for each in self._session.open if each.fetch and not each.recorded]:
            visit.outcome.fail(Fault("dropped", "a component dropped the item"))
            self._session.record(visit)

    def leave(self, host: Host) -> None:
        """Take no more of the host's URLs. It is given back once those in hand are recorded."""
        host.leaving = True
        while host.followups:
            self._abandon(host.followups.pop()[1].meta[errands.ERRAND])
        self._frontier.review(host)

    def _begin(self, host: Host) -> tuple[Turn, Request | None]:
        entry = host.buffer.peek()
        fault = self._refusal(host, entry)
        known = None if fault else self._robots.get(entry.url)
        if not (fault or known):
            host.errands += 1
            errand = Errand(host, robots.robots_url(entry.url))
            return host.turn, errands.robots_request(errand, errand.url, seed=entry.given)
        if known and not self._keep_crawl_delay(host, known, entry.url):
            return host.turn, None
        visit = self._session.begin_visit(host, self._frontier.take(host))
        if fault:
            self._refuse(visit, fault, keep_page=True)
            return host.turn, None
        return host.turn, errands.page_request(Errand(host, entry.url, visit, known), entry)

    def _refusal(self, host: Host, entry: Entry) -> Fault | None:
        # The rules may have changed since the URL was queued.
        if (fault := self._session.admission.refusal(entry)) or entry.stored:
            return fault
        if self._budget is not None and host.pages >= self._budget:
            return Fault(HOST_BUDGET, f"the host has its {self._budget} pages")
        if not entry.seed and (pattern := host.traps.trap(entry.url, entry.found_on)):
            return Fault(TRAP, pattern)
        return None

    def _refuse(self, visit: Visit, fault: Fault, *, keep_page: bool) -> None:
        assert visit.host
        visit.outcome = Outcome(datetime.now(UTC), passing=keep_page, asked=False).fail(fault)
        visit.host.refused += 1
        self._session.record(visit)
        self._frontier.review(visit.host)

    def _keep_crawl_delay(self, host: Host, known: robots.Robots, url: str) -> bool:
        """Return False if the host asks for more than the cap, and is parked."""
        delay = known.rules.crawl_delay or 0
        if delay <= host.turn.delay:
            return True
        if delay > self._longest_pause:
            self._robots.forget(url)
            detail = f"Crawl-delay: {delay:g} is over WEBMINE_MAX_HOST_PAUSE"
            self._park(host, Fault("crawl-delay", detail))
            return False
        host.turn.delay, host.unsaved = delay, True
        return True

    def _retry_page(
        self, errand: Errand, request: Request, result: Response | BaseException
    ) -> bool:
        if isinstance(result, BaseException) and not _may_pass(result):
            return False
        if isinstance(result, Response) and result.status == 429:
            return self._retry(errand, request, self._attempts + _EXTRA_ATTEMPTS_FOR_429)
        # The last strikes go to other URLs, or a few broken pages would shut off their whole host.
        host_wide = isinstance(result, FetchError) and result.host_wide
        move_on = errand.host.turn.strikes >= self._attempts and not host_wide
        return self._retry(errand, request, 1 if move_on else self._attempts)

    def _retry(self, errand: Errand, request: Request, attempts: int) -> bool:
        if errand.attempts >= attempts and not errand.host.parked:
            return False
        errand.attempts += 1
        self.follow_up(errand, request.replace())
        return True

    def _abandon(self, errand: Errand) -> None:
        errand.host.leaving = True
        if errand.visit:
            self._session.abandon(errand.visit)
        else:
            self._end_robots(errand)

    def _park(self, host: Host, fault: Fault, seconds: float | None = None) -> None:
        if not host.parked:
            logger.warning("%s is set aside, and its URLs stay queued: %s: %s", host.name, *fault)
            host.parked = fault
            host.parked_until = time.monotonic() + (seconds or self._park_seconds)
            self.leave(host)
            self._session.nudge()

    def _robots_answered(self, errand: Errand, request: Request, response: Response) -> None:
        status = response.status
        if status >= 500 or status == 429:
            self._robots_failed(errand, request, response)
        elif (target := _redirect_of(response)) and errand.redirects < robots.MAX_REDIRECTS:
            errand.redirects += 1
            other = self._frontier.hosts.get(host_id(host_of(target)), errand.host)
            self.follow_up(errand, errands.robots_request(errand, target), other.turn)
        else:
            known = self._robots.put(errand.url, response.body if 200 <= status < 300 else b"")
            if known.rules.crawl_delay and self._keep_crawl_delay(errand.host, known, errand.url):
                errand.host.turn.wait_until(time.monotonic() + errand.host.turn.delay)
            self._session.spawn(self._queue_sitemaps(errand, known))

    async def _queue_sitemaps(self, errand: Errand, known: robots.Robots) -> None:
        try:
            await self._session.add_sitemaps(
                errand.url, robots.sitemaps_in(known.rules, errand.url)
            )
        finally:
            self._end_robots(errand)

    def _robots_failed(
        self, errand: Errand, request: Request, result: Response | BaseException
    ) -> None:
        if isinstance(result, BaseException) and not _may_pass(result):
            self._robots.put(errand.url, fault=_fault_of(result))
        else:
            errand.host.turn.wait_until(time.monotonic() + errand.attempts)
            if self._retry(errand, request, robots.MAX_ATTEMPTS):
                return
            self._park(errand.host, _fault_of(result, "for robots.txt"))
        self._end_robots(errand)

    def _end_robots(self, errand: Errand) -> None:
        errand.host.errands -= 1
        self._frontier.review(errand.host)
        self._session.wake()


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, FetchError) and error.retry


def _fault_of(result: Response | BaseException, context: str = "") -> Fault:
    if isinstance(result, Response):
        reason, detail = "http-error", f"HTTP {result.status}"
    elif isinstance(result, FetchError):
        reason, detail = result.reason, result.detail
    elif isinstance(result, IgnoreRequest):
        reason, detail = "dropped", str(result)
    else:
        reason, detail = "download-error", ascii(result)
    return Fault(reason, f"{detail}, {context}" if context else detail)


def _redirect_of(response: Response) -> str | None:
    location = errands.header(response, "Location") if 300 <= response.status < 400 else None
    try:
        target = resolve(location, response.url) if location else ""
    except ValueError:
        return None
    return target if target.startswith(("http:", "https:")) else None
