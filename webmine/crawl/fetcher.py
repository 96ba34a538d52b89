"""Turns the frontier's choices into requests, and their answers into outcomes or retries."""

from __future__ import annotations

import logging
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Request, Response

from webmine.crawl import requests, robots
from webmine.crawl.requests import FetchItem
from webmine.crawl.visit import Visit
from webmine.errors import FetchError, WebmineError
from webmine.frontier.outcome import HOST_BUDGET, ROBOTS, TRAP, Failure, Outcome
from webmine.frontier.politeness import Slot
from webmine.frontier.queues import Frontier, HostQueue
from webmine.frontier.url_record import UrlRecord
from webmine.store.hosts import RETRY_AFTER
from webmine.urls.normalize import host_id, host_of, resolve

if TYPE_CHECKING:
    from webmine.crawl.worker import CrawlWorker

logger = logging.getLogger(__name__)

PARK_AFTER_STRIKES = 8
# "Too many requests" blames the pace and not the URL, so the URL gets more attempts.
_EXTRA_ATTEMPTS_FOR_429 = 3
_MOST_OPEN_VISITS = 1024


class RobotsDisallowed(IgnoreRequest):
    """robots.txt forbids the request."""


class RequestCancelled(IgnoreRequest):
    """The crawl is stopping, or has lost the host. The URL stays queued."""


class Fetcher:
    def __init__(self, worker: CrawlWorker, frontier: Frontier) -> None:
        config = worker.config
        self._worker = worker
        self._frontier = frontier
        self._robots = robots.RobotsCache(config)
        self._attempts: int = 1 + config["RETRY_TIMES"]
        self._budget: int | None = config["WEBMINE_MAX_PAGES_PER_HOST"]
        self._longest_pause: float = config["WEBMINE_MAX_HOST_PAUSE"]
        self._park_seconds: float = config["WEBMINE_PARK_SECONDS"]
        self._most_open: int = _MOST_OPEN_VISITS + config["CONCURRENT_REQUESTS"]
        self._under_way: set[FetchItem] = set()

    def next_request(self) -> Request | None:
        worker, frontier = self._worker, self._frontier
        while True:
            full = len(worker.open) >= self._most_open or worker.quota.spent
            if (host := frontier.next_host(followups_only=full)) is None:
                return None
            slot, request = host.followups.popleft() if host.followups else self._begin(host)
            if request:
                item = request.meta[requests.FETCH_ITEM]
                item.slot = slot
                slot.begin()
                self._under_way.add(item)
            frontier.review(host)
            if request:
                return request

    def follow_up(self, item: FetchItem, request: Request, slot: Slot | None = None) -> None:
        """Send a further request for the same errand at the next turn."""
        self._under_way.discard(item)
        host = item.host
        if host.leaving:
            self._abandon(item)
        else:
            host.followups.append((slot or host.slot, request))
            self._frontier.review(host)

    def end_turn(self, item: FetchItem, result: Response | BaseException | None) -> None:
        """Call this the moment that a download ends, or with None if there was none."""
        slot, item.slot = item.slot, None
        if slot is None:
            return
        if result is None:
            slot.cancel()
        else:
            overloaded, wait = requests.signs_of(result)
            now = time.monotonic()
            slot.end(
                now, overloaded=overloaded, retry_after=wait, longest_pause=self._longest_pause
            )
            if wait > self._longest_pause:
                detail = f"the server asks for {wait:g} s of rest (WEBMINE_MAX_HOST_PAUSE)"
                self._park(item.host, Failure(RETRY_AFTER, detail), wait)
            elif slot.consecutive_failures >= PARK_AFTER_STRIKES:
                self._park(
                    item.host, _fault_of(result, f"{slot.consecutive_failures} times in a row")
                )
        self._frontier.pass_turn(slot)
        self._frontier.review(item.host)

    def answered(self, item: FetchItem, request: Request, response: Response) -> Visit | None:
        """Return the visit, if its body is now to be parsed."""
        self._under_way.discard(item)
        if (visit := item.visit) is None:
            self._robots_answered(item, request, response)
            return None
        fetch = requests.as_fetch(visit.record.url, response, self._worker.batch)
        outcome = Outcome.of_fetch(fetch)
        if outcome.transient and self._retry_page(item, request, response):
            return None
        visit.fetch, visit.outcome = fetch, outcome
        if visit.needs_parsing:
            return visit
        self._worker.record(visit)
        return None

    def failed(self, item: FetchItem, request: Request, error: BaseException) -> None:
        self._under_way.discard(item)
        if isinstance(error, WebmineError):
            self._worker.fail(error)
        if isinstance(error, RequestCancelled | WebmineError):
            self._abandon(item)
        elif (visit := item.visit) is None:
            self._robots_failed(item, request, error)
        elif isinstance(error, RobotsDisallowed):
            self._refuse(visit, Failure(ROBOTS, str(error)), keep_page=False)
        elif not self._retry_page(item, request, error):
            visit.outcome = Outcome(datetime.now(UTC), transient=True).fail(_fault_of(error))
            self._worker.record(visit)

    def recover_strays(self) -> None:
        """With the engine idle, what is still under way was swallowed by a user's component."""
        for item in list(self._under_way):
            self.end_turn(item, None)
            request = requests.robots_request(item, item.url)
            self.failed(item, request, IgnoreRequest("a component dropped the request"))
        for visit in [each for each in self._worker.open if each.fetch and not each.recorded]:
            visit.outcome.fail(Failure("dropped", "a component dropped the item"))
            self._worker.record(visit)

    def leave(self, host: HostQueue) -> None:
        """Take no more of the host's URLs. It is given back once those in hand are recorded."""
        host.leaving = True
        while host.followups:
            self._abandon(host.followups.pop()[1].meta[requests.FETCH_ITEM])
        self._frontier.review(host)

    def _begin(self, host: HostQueue) -> tuple[Slot, Request | None]:
        record = host.head.peek()
        failure = self._refusal(host, record)
        known = None if failure else self._robots.get(record.url)
        if not (failure or known):
            host.errands += 1
            item = FetchItem(host, robots.robots_url(record.url))
            return host.slot, requests.robots_request(item, item.url, seed=record.given)
        if known and not self._keep_crawl_delay(host, known, record.url):
            return host.slot, None
        visit = self._worker.begin_visit(host, self._frontier.take(host))
        if failure:
            self._refuse(visit, failure, keep_page=True)
            return host.slot, None
        return host.slot, requests.page_request(FetchItem(host, record.url, visit, known), record)

    def _refusal(self, host: HostQueue, record: UrlRecord) -> Failure | None:
        # The rules may have changed since the URL was queued.
        if (failure := self._worker.scope.refusal(record)) or record.stored:
            return failure
        if self._budget is not None and host.pages >= self._budget:
            return Failure(HOST_BUDGET, f"the host has its {self._budget} pages")
        if not record.seed and (pattern := host.traps.trap(record.url, record.found_on)):
            return Failure(TRAP, pattern)
        return None

    def _refuse(self, visit: Visit, failure: Failure, *, keep_page: bool) -> None:
        assert visit.host
        visit.outcome = Outcome(datetime.now(UTC), transient=keep_page, requested=False).fail(
            failure
        )
        visit.host.refused += 1
        self._worker.record(visit)
        self._frontier.review(visit.host)

    def _keep_crawl_delay(self, host: HostQueue, known: robots.Robots, url: str) -> bool:
        """Return False if the host asks for more than the cap, and is parked."""
        delay = known.rules.crawl_delay or 0
        if delay <= host.slot.delay:
            return True
        if delay > self._longest_pause:
            self._robots.forget(url)
            detail = f"Crawl-delay: {delay:g} is over WEBMINE_MAX_HOST_PAUSE"
            self._park(host, Failure("crawl-delay", detail))
            return False
        host.slot.delay, host.unsaved = delay, True
        return True

    def _retry_page(
        self, item: FetchItem, request: Request, result: Response | BaseException
    ) -> bool:
        if isinstance(result, BaseException) and not _may_pass(result):
            return False
        if isinstance(result, Response) and result.status == 429:
            return self._retry(item, request, self._attempts + _EXTRA_ATTEMPTS_FOR_429)
        # The last strikes go to other URLs, or a few broken pages would shut off their whole host.
        host_wide = isinstance(result, FetchError) and result.host_wide
        move_on = item.host.slot.consecutive_failures >= self._attempts and not host_wide
        return self._retry(item, request, 1 if move_on else self._attempts)

    def _retry(self, item: FetchItem, request: Request, attempts: int) -> bool:
        if item.attempts >= attempts and not item.host.parked:
            return False
        item.attempts += 1
        self.follow_up(item, request.replace())
        return True

    def _abandon(self, item: FetchItem) -> None:
        item.host.leaving = True
        if item.visit:
            self._worker.abandon(item.visit)
        else:
            self._end_robots(item)

    def _park(self, host: HostQueue, failure: Failure, seconds: float | None = None) -> None:
        if not host.parked:
            logger.warning("%s is set aside, and its URLs stay queued: %s: %s", host.name, *failure)
            host.parked = failure
            host.parked_until = time.monotonic() + (seconds or self._park_seconds)
            self.leave(host)
            self._worker.nudge()

    def _robots_answered(self, item: FetchItem, request: Request, response: Response) -> None:
        status = response.status
        if status >= 500 or status == 429:
            self._robots_failed(item, request, response)
        elif (target := _redirect_of(response)) and item.redirects < robots.MAX_REDIRECTS:
            item.redirects += 1
            other = self._frontier.hosts.get(host_id(host_of(target)), item.host)
            self.follow_up(item, requests.robots_request(item, target), other.slot)
        else:
            known = self._robots.put(item.url, response.body if 200 <= status < 300 else b"")
            if known.rules.crawl_delay and self._keep_crawl_delay(item.host, known, item.url):
                item.host.slot.wait_until(time.monotonic() + item.host.slot.delay)
            self._worker.spawn(self._queue_sitemaps(item, known))

    async def _queue_sitemaps(self, item: FetchItem, known: robots.Robots) -> None:
        try:
            await self._worker.add_sitemaps(item.url, robots.sitemaps_in(known.rules, item.url))
        finally:
            self._end_robots(item)

    def _robots_failed(
        self, item: FetchItem, request: Request, result: Response | BaseException
    ) -> None:
        if isinstance(result, BaseException) and not _may_pass(result):
            self._robots.put(item.url, failure=_fault_of(result))
        else:
            item.host.slot.wait_until(time.monotonic() + item.attempts)
            if self._retry(item, request, robots.MAX_ATTEMPTS):
                return
            self._park(item.host, _fault_of(result, "for robots.txt"))
        self._end_robots(item)

    def _end_robots(self, item: FetchItem) -> None:
        item.host.errands -= 1
        self._frontier.review(item.host)
        self._worker.wake()


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, FetchError) and error.retry


def _fault_of(result: Response | BaseException, context: str = "") -> Failure:
    if isinstance(result, Response):
        reason, detail = "http-error", f"HTTP {result.status}"
    elif isinstance(result, FetchError):
        reason, detail = result.reason, result.detail
    elif isinstance(result, IgnoreRequest):
        reason, detail = "dropped", str(result)
    else:
        reason, detail = "download-error", ascii(result)
    return Failure(reason, f"{detail}, {context}" if context else detail)


def _redirect_of(response: Response) -> str | None:
    location = requests.header(response, "Location") if 300 <= response.status < 400 else None
    try:
        target = resolve(location, response.url) if location else ""
    except ValueError:
        return None
    return target if target.startswith(("http:", "https:")) else None
