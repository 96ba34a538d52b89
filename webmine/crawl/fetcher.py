"""Turns the frontier's choices into requests, and their answers into outcomes or retries."""

from __future__ import annotations

import logging
from datetime import UTC, datetime
from typing import cast

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Request, Response

from webmine.config import Config
from webmine.crawl import requests, robots
from webmine.crawl.control import RunControl
from webmine.crawl.crawl_store import CrawlStore
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.open_visits import OpenVisits
from webmine.crawl.plan import CrawlPlan
from webmine.crawl.requests import FetchItem, RequestCancelled, RobotsDisallowed, attempt_of
from webmine.crawl.visit import Steps, Visit
from webmine.errors import WebmineError
from webmine.frontier.budget import PageBudget
from webmine.frontier.host_queue import HostQueue
from webmine.frontier.outcome import HOST_BUDGET, ROBOTS, TRAP, Failure, Outcome
from webmine.frontier.politeness import Parking, ParkingPolicy, Slot
from webmine.frontier.queues import Frontier
from webmine.frontier.redirects import http_target
from webmine.frontier.retry import ROBOTS_ATTEMPTS, TOO_MANY_REQUESTS, Attempt, RetryPolicy
from webmine.frontier.url_record import UrlRecord
from webmine.urls.normalize import host_id, host_of

logger = logging.getLogger(__name__)

_MOST_OPEN_VISITS = 1024


class Fetcher:
    """The downloads in flight: pages, and the robots.txt that comes before a host's first page."""

    def __init__(
        self,
        config: Config,
        plan: CrawlPlan,
        control: RunControl,
        database: DatabaseThread,
        frontier: Frontier,
        visits: OpenVisits,
        budget: PageBudget,
    ) -> None:
        self._plan = plan
        self._control = control
        self._database = database
        self._frontier = frontier
        self._visits = visits
        self._budget = budget
        self._robots = robots.RobotsCache(config)
        self._retry_policy = RetryPolicy(config["RETRY_TIMES"])
        self._parking = ParkingPolicy(
            config["WEBMINE_MAX_HOST_PAUSE"], config["WEBMINE_PARK_SECONDS"]
        )
        self._pages_per_host: int | None = config["WEBMINE_MAX_PAGES_PER_HOST"]
        self._reads_sitemaps: bool = config["WEBMINE_SITEMAPS"]
        self._most_open: int = _MOST_OPEN_VISITS + config["CONCURRENT_REQUESTS"]
        self._in_flight: set[FetchItem] = set()

    def next_request(self) -> Request | None:
        frontier = self._frontier
        while True:
            full = len(self._visits) >= self._most_open or self._budget.spent
            if (host := frontier.next_host(followups_only=full)) is None:
                return None
            slot, found = frontier.take_followup(host) if host.followups else self._begin(host)
            if request := cast("Request | None", found):
                item = request.meta[requests.FETCH_ITEM]
                item.slot = slot
                frontier.begin_download(host, slot)
                self._in_flight.add(item)
                return request

    def follow_up(self, item: FetchItem, request: Request, slot: Slot | None = None) -> None:
        """Send a further request for the same item, when the slot is next ready."""
        self._in_flight.discard(item)
        if item.host.leaving:
            self._abandon(item)
        else:
            self._frontier.add_followup(item.host, slot or item.host.slot, request)

    def end_download(self, item: FetchItem, result: Response | BaseException | None) -> None:
        """Call this the moment that a download ends, or with None if there was none."""
        slot, item.slot = item.slot, None
        if slot is None:
            return
        attempt = None if result is None else attempt_of(result)
        self._frontier.end_download(item.host, slot, attempt)
        if item.host.unsaved:
            self._control.sync_needed.set()
        if attempt and (parking := self._parking.after_attempt(attempt, slot.consecutive_failures)):
            self._park(item.host, parking)

    def answered(self, item: FetchItem, request: Request, response: Response) -> Visit | None:
        """Return the visit, if its body is now to be parsed."""
        self._in_flight.discard(item)
        if (visit := item.visit) is None:
            self._robots_answered(item, request, response)
            return None
        if self._retry_page(item, request, attempt_of(response)):
            return None
        visit.fetch = requests.as_fetch(visit.record.url, response, self._plan.batch)
        visit.outcome = Outcome.of_fetch(visit.fetch)
        # A round's batch is a segment, which holds every answer as Nutch's does, bodies aside.
        whole = Steps.UPDATE in visit.steps or visit.outcome.has_body
        visit.outcome.repeated = whole and visit.outcome.repeats(visit.record)
        if visit.needs_parsing:
            return visit
        self._visits.save(visit)
        return None

    def failed(self, item: FetchItem, request: Request, error: BaseException) -> None:
        self._in_flight.discard(item)
        if isinstance(error, WebmineError):
            self._control.fail(error)
        attempt = attempt_of(error)
        if isinstance(error, RequestCancelled | WebmineError):
            self._abandon(item)
        elif (visit := item.visit) is None:
            self._robots_failed(item, request, attempt)
        elif isinstance(error, RobotsDisallowed):
            self._visits.skip(visit, Failure(ROBOTS, str(error)), keep_page=False)
        elif not self._retry_page(item, request, attempt):
            visit.outcome = Outcome(datetime.now(UTC), transient=True).fail(attempt.failure)
            self._visits.save(visit)

    def fail_leaked(self) -> None:
        """With the engine idle, what is still in flight was swallowed by a user's component."""
        for item in list(self._in_flight):
            self.end_download(item, None)
            request = requests.robots_request(item, item.url)
            self.failed(item, request, IgnoreRequest("a component dropped the request"))
        for visit in [each for each in self._visits if each.fetch and not each.ended]:
            visit.outcome.fail(Failure("dropped", "a component dropped the item"))
            self._visits.save(visit)

    def leave(self, host: HostQueue) -> None:
        """Take no more of the host's URLs. It is given back once the open ones are stored."""
        for request in self._frontier.leave(host):
            self._abandon(cast("Request", request).meta[requests.FETCH_ITEM])

    def _begin(self, host: HostQueue) -> tuple[Slot, Request | None]:
        record = host.head.peek()
        if failure := self._reason_to_skip(host, record):
            self._visits.skip(self._visits.begin(host, self._plan.steps), failure, keep_page=True)
            return host.slot, None
        if (known := self._robots.get(record.url)) is None:
            self._frontier.await_robots(host, True)
            item = FetchItem(host, robots.robots_url(record.url))
            return host.slot, requests.robots_request(item, item.url, seed=record.given)
        if not self._obey_crawl_delay(host, known, record.url):
            return host.slot, None
        item = FetchItem(host, record.url, self._visits.begin(host, self._plan.steps), known)
        return host.slot, requests.page_request(item, record)

    def _reason_to_skip(self, host: HostQueue, record: UrlRecord) -> Failure | None:
        if (failure := host.out_of_scope.get(record.id)) or record.stored:
            return failure
        if self._pages_per_host is not None and host.pages >= self._pages_per_host:
            return Failure(HOST_BUDGET, f"the host has its {self._pages_per_host} pages")
        if not record.seed and (pattern := host.traps.trap(record.url, record.found_on)):
            return Failure(TRAP, pattern)
        return None

    def _obey_crawl_delay(self, host: HostQueue, known: robots.Robots, url: str) -> bool:
        """Return False if the host asks for more than the longest pause, and is parked."""
        delay = known.rules.crawl_delay or 0
        if delay <= host.slot.delay:
            return True
        if parking := self._parking.for_crawl_delay(delay):
            self._robots.forget(url)
            self._park(host, parking)
            return False
        self._frontier.raise_delay(host, delay)
        return True

    def _retry_page(self, item: FetchItem, request: Request, attempt: Attempt) -> bool:
        attempts = self._retry_policy.max_attempts(attempt, item.host.slot.consecutive_failures)
        return attempts > 0 and self._retry(item, request, attempts)

    def _retry(self, item: FetchItem, request: Request, attempts: int) -> bool:
        # A parked host's URL stays queued, however often it has failed.
        if item.attempts >= attempts and not item.host.parked:
            return False
        item.attempts += 1
        self.follow_up(item, request.replace())
        return True

    def _abandon(self, item: FetchItem) -> None:
        if item.visit:
            self._visits.abandon(item.visit)
        else:
            self._frontier.drain(item.host)
            self._end_robots(item)

    def _park(self, host: HostQueue, parking: Parking) -> None:
        if not host.parked:
            message = "%s is parked, and its URLs stay queued: %s: %s"
            logger.warning(message, host.name, *parking.failure)
            self._frontier.park(host, parking)
            self.leave(host)
            self._control.sync_needed.set()

    def _robots_answered(self, item: FetchItem, request: Request, response: Response) -> None:
        status, host = response.status, item.host
        target = http_target(status, requests.header(response, "Location"), response.url)
        if status >= 500 or status == TOO_MANY_REQUESTS:
            self._robots_failed(item, request, attempt_of(response))
        elif target and item.redirects < robots.MAX_REDIRECTS:
            item.redirects += 1
            other = self._frontier.hosts.get(host_id(host_of(target)), host)
            self.follow_up(item, requests.robots_request(item, target), other.slot)
        else:
            known = self._robots.put(item.url, response.body if 200 <= status < 300 else b"")
            if known.rules.crawl_delay and self._obey_crawl_delay(host, known, item.url):
                self._frontier.pause(host, host.slot.delay)
            self._control.spawn(self._queue_sitemaps(item, known))

    async def _queue_sitemaps(self, item: FetchItem, known: robots.Robots) -> None:
        try:
            if self._reads_sitemaps and (sitemaps := robots.sitemaps_in(known.rules, item.url)):
                enqueued = await self._database.call(CrawlStore.add_sitemaps, item.url, sitemaps)
                self._visits.enqueue(enqueued)
        finally:
            self._end_robots(item)

    def _robots_failed(self, item: FetchItem, request: Request, attempt: Attempt) -> None:
        if not attempt.transient:
            self._robots.put(item.url, failure=attempt.failure)
        else:
            self._frontier.pause(item.host, item.attempts)
            if self._retry(item, request, ROBOTS_ATTEMPTS):
                return
            self._park(item.host, self._parking.without_robots(attempt))
        self._end_robots(item)

    def _end_robots(self, item: FetchItem) -> None:
        self._frontier.await_robots(item.host, False)
        self._control.wake_engine()
