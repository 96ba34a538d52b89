"""Turns the frontier's choices into requests, and their answers into outcomes or retries."""

from __future__ import annotations

import logging
import time
from collections.abc import Set
from datetime import UTC, datetime
from http import HTTPStatus
from typing import cast

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Request, Response

from webmine.config import Config
from webmine.crawl import requests
from webmine.crawl.control import RunControl
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.login_gate import LoginGate
from webmine.crawl.open_visits import OpenVisits
from webmine.crawl.plan import CrawlPlan
from webmine.crawl.requests import FetchItem, RequestCancelled, RobotsDisallowed, attempt_of
from webmine.crawl.robots import RobotsCache
from webmine.crawl.robots_gate import RobotsGate
from webmine.crawl.spider_requests import SpiderRequests
from webmine.crawl.visit import Steps, Visit
from webmine.errors import WebmineError
from webmine.frontier.host_queue import HostQueue
from webmine.frontier.outcome import (
    HOST_BUDGET,
    NOT_MODIFIED,
    ROBOTS,
    TRAP,
    Failure,
    Outcome,
    is_restricted,
)
from webmine.frontier.politeness import RETRY_AFTER, Parking, ParkingPolicy, Slot
from webmine.frontier.queues import Frontier
from webmine.frontier.retry import Attempt, RetryPolicy
from webmine.frontier.url_record import UrlRecord
from webmine.handlers.logins import Logins

logger = logging.getLogger(__name__)

# Parallel answers with the same Retry-After get one warning.
_LONGER_SECONDS = 10
_FAILURES_LOGGED = 3
# How long a spider's own code may keep other requests waiting.
_PATIENCE_SECONDS = 1.0


class Fetcher:
    """The requests that the frontier has let go, each until Scrapy's engine is done with it.

    The fetcher retries and stores the crawl's own URLs. A spider's requests are left to Scrapy's
    middlewares and the spider's callbacks.
    """

    def __init__(
        self,
        config: Config,
        plan: CrawlPlan,
        control: RunControl,
        database: DatabaseThread,
        frontier: Frontier,
        visits: OpenVisits,
        robots: RobotsCache,
        spider_requests: SpiderRequests,
        logins: Logins | None,
    ) -> None:
        self._config = config
        self._plan = plan
        self._control = control
        self._frontier = frontier
        self._visits = visits
        self._robots = robots
        self._spider_requests = spider_requests
        self._retry_policy = RetryPolicy.from_config(config)
        self._parking = ParkingPolicy.from_config(config)
        self._pages_per_host: int | None = config["WEBMINE_MAX_PAGES_PER_HOST"]
        self._in_flight: dict[Request, FetchItem] = {}
        self._robots_gate = RobotsGate(
            config,
            robots,
            control,
            database,
            frontier,
            visits,
            self._park,
            follows_links=plan.follows_links,
        )
        self._logins = LoginGate(
            config, logins, robots.download, control, database, frontier, visits, self
        )

    @property
    def in_flight(self) -> int:
        return len(self._in_flight)

    def item_of(self, request: Request | None) -> FetchItem | None:
        return self._in_flight.get(request) if request else None

    def next_request(self) -> Request | None:
        frontier = self._frontier
        while host := frontier.next_host(followups_only=self._visits.full):
            item = (
                cast("FetchItem", frontier.take_followup(host))
                if host.followups and not self._lets_others_pass(host)
                else self._begin(host)
            )
            if item:
                item.holds_slot, item.is_sent, item.since = True, False, time.monotonic()
                frontier.begin_download(host)
                self._in_flight[item.request] = item
                return item.request
        return None

    def _lets_others_pass(self, host: HostQueue) -> bool:
        item = cast("FetchItem", host.followups[0])
        is_retry = item.attempts > 1 and not self._visits.full
        return is_retry and self._frontier.passes_retry(host, item.visit.record.url)

    def follow_up(self, item: FetchItem, request: Request) -> None:
        """Send another request in place of the item's last one, when its host is next ready."""
        del self._in_flight[item.request]
        self.send_again(item, request)

    def send_again(self, item: FetchItem, request: Request | None = None) -> None:
        item.request = request or item.request.replace()
        if item.host.leaving:
            self._visits.abandon(item.visit)
        else:
            self._frontier.add_followup(item.host, item)

    def take_back(self, slot: Slot) -> None:
        """Make room on a full slot. An unsent request's middlewares may await a download."""
        for item in self._in_flight.values() if slot.active >= slot.limit else ():
            if item.host.slot is slot and item.holds_slot and not item.is_sent:
                self.end_download(item, None)
                return

    def unblock(self) -> None:
        """Let others pass a spider's requests that wait in its code, which may wait for them."""
        stalled_since = time.monotonic() - _PATIENCE_SECONDS
        for item in self._in_flight.values():
            if item.visit.record.request and item.since < stalled_since and not item.is_busy:
                self.end_download(item, None)
                self._visits.set_aside(item.visit)
                if item.parent:
                    self._spider_requests.release(item.parent)

    def has_seed_at(self, server: str) -> bool:
        """Whether a spider's start request is on its way to this server."""
        records = (item.visit.record for item in self._in_flight.values())
        return any(each.given and each.url == server for each in records)

    def end_download(self, item: FetchItem, result: Response | BaseException | None) -> None:
        """Call this the moment that a download ends, or with None if there was none."""
        if not item.holds_slot:
            return
        item.holds_slot, host = False, item.host
        item.since = time.monotonic()
        attempt = None if result is None else requests.attempt_for(item.request, result)
        failures = host.slot.consecutive_failures
        self._frontier.end_download(host.slot, attempt, host)
        if attempt:
            self._frontier.note_answer(host, item.visit.record.url, attempt)
        if attempt and failures < _FAILURES_LOGGED <= host.slot.consecutive_failures:
            logger.info("%s keeps failing, so the pauses grow: %s: %s", host.name, *attempt.failure)
        if host.unsaved:
            self._control.sync_needed.set()
        if attempt and (
            parking := self._parking.after_attempt(attempt, host.slot.consecutive_failures)
        ):
            self._park(host, parking)

    def keep_delay(self, item: FetchItem) -> None:
        """Call this where another server is to fetch the URL, which counts for its host too."""
        self._frontier.pause(item.host, item.host.slot.delay)

    def answered(self, item: FetchItem, response: Response) -> bool:
        """Take the response for one of the crawl's URLs. Return whether it is to be parsed."""
        if self._retry(item, attempt_of(response)):
            return False
        if response.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            # If the proxy's login has expired, robots.txt is refused too, which parks the host.
            self._robots.forget(item.visit.record.url)
        if self._hides_new_header(item, response):
            record = item.visit.record
            record.etag = record.last_modified = None
            self.follow_up(item, requests.page_request(record, self._config, conditional=False))
            return False
        if self._logins.takes(item, response):
            del self._in_flight[item.request]
            return False
        return self._record(item.visit, response)

    def accept(self, item: FetchItem, response: Response) -> None:
        """Take a response that was held back. If it is a page, ``collect`` has it parsed."""
        if self._record(item.visit, response):
            self._in_flight[item.request] = item

    def awaits_answer(self, host: HostQueue) -> bool:
        return any(
            item.holds_slot
            or not (item.visit.fetch or item.visit.ended or item.visit.record.request)
            for item in self._in_flight.values()
            if item.host is host
        )

    def _hides_new_header(self, item: FetchItem, response: Response) -> bool:
        """Whether "not modified" comes with a restriction that the stored page did not have."""
        record = item.visit.record
        return (
            response.status == NOT_MODIFIED
            and bool(record.etag or record.last_modified)
            and is_restricted(requests.as_fetch(record.url, response, self._plan.batch))
        )

    def _record(self, visit: Visit, response: Response) -> bool:
        visit.fetch = requests.as_fetch(visit.record.url, response, self._plan.batch)
        visit.outcome = outcome = Outcome.of_fetch(visit.fetch)
        # A round's batch is a segment, which holds every answer as Nutch's does, bodies aside.
        whole = Steps.UPDATE in visit.steps or outcome.has_body
        outcome.repeated = whole and outcome.repeats(visit.record)
        if not visit.needs_parsing:
            self._visits.save(visit)
        return visit.needs_parsing

    def failed(self, item: FetchItem, error: BaseException) -> None:
        """Take the error for one of the crawl's URLs."""
        visit = item.visit
        if isinstance(error, WebmineError):
            self._control.fail(error)
        if isinstance(error, RequestCancelled | WebmineError):
            self._visits.abandon(visit)
        elif isinstance(error, RobotsDisallowed):
            self._visits.skip(visit, Failure(ROBOTS, str(error)), keep_page=False)
        elif not self._retry(item, attempt := attempt_of(error)):
            visit.outcome = Outcome(datetime.now(UTC), transient=True).fail(attempt.failure)
            self._visits.save(visit)

    def collect(self, in_engine: Set[Request]) -> list[Visit]:
        """End the items that have left the engine. Return the visits that nobody has parsed."""
        unparsed = []
        for request in self._in_flight.keys() - in_engine:
            item = self._in_flight[request]
            self.end_download(item, None)
            visit = item.visit
            if visit.record.request:
                self._spider_requests.finish(item)
            elif self._control.is_cut_short and not visit.ended:
                self._visits.abandon(visit)
            elif not (visit.ended or visit.fetch):
                self.failed(item, IgnoreRequest("a component dropped the request"))
            elif not visit.ended and item.page:
                visit.outcome.fail(Failure("dropped", "a component dropped the item"))
                self._visits.save(visit)
            elif not visit.ended:
                unparsed.append(visit)
            del self._in_flight[request]
        return unparsed

    def leave(self, host: HostQueue) -> None:
        """Take no more of the host's URLs. It is given back once the open ones are stored."""
        self._logins.release(host)
        for item in self._frontier.leave(host):
            self._visits.abandon(cast("FetchItem", item).visit)

    def _begin(self, host: HostQueue) -> FetchItem | None:
        record, steps = host.head.peek(), self._plan.steps
        if failure := self._reason_to_skip(host, record):
            self._visits.skip(self._visits.begin(host, steps), failure, keep_page=True)
            return None
        robots = self._robots_gate.rules_for(host, record)
        if not (robots and self._logins.admits(host, record)):
            return None
        visit = self._visits.begin(host, steps)
        if record.request is None:
            request = requests.page_request(record, self._config, self._plan.conditional)
        elif (restored := self._spider_requests.restore(visit)) is None:
            return None
        else:
            request = restored
        return FetchItem(host, visit, request, robots)

    def _reason_to_skip(self, host: HostQueue, record: UrlRecord) -> Failure | None:
        if (failure := host.out_of_scope.get(record.id)) or not record.may_add_page:
            return failure
        if self._pages_per_host is not None and host.pages >= self._pages_per_host:
            return Failure(HOST_BUDGET, f"the host has its {self._pages_per_host} pages")
        if not record.seed and (pattern := host.traps.trap(record.url, record.found_on)):
            return Failure(TRAP, pattern)
        return None

    def _retry(self, item: FetchItem, attempt: Attempt) -> bool:
        attempts = self._retry_policy.max_attempts(attempt, item.host.slot.consecutive_failures)
        # A parked host's URL stays queued, however often it has failed.
        if not attempts or (item.attempts >= attempts and not item.host.parked):
            return False
        item.attempts += 1
        self.follow_up(item, item.request.replace())
        return True

    def _park(self, host: HostQueue, parking: Parking) -> None:
        if not host.parked or _overrides(parking, host):
            message = "%s is parked, and its URLs stay queued: %s: %s"
            logger.warning(message, host.name, *parking.failure)
            self._frontier.park(host, parking)
            self.leave(host)
            self._control.sync_needed.set()


def _overrides(parking: Parking, host: HostQueue) -> bool:
    """Whether an answer that was under way when its host was parked asks for a longer rest."""
    is_longer = time.monotonic() + parking.seconds > host.parked_until + _LONGER_SECONDS
    return parking.failure.reason == RETRY_AFTER and is_longer
