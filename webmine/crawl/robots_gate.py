"""Holds a host's requests back until its robots.txt is read, and applies what that asks."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace

from webmine.config import Config
from webmine.crawl.control import RunControl
from webmine.crawl.crawl_store import CrawlStore
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.open_visits import OpenVisits
from webmine.crawl.requests import RequestCancelled, Robots
from webmine.crawl.robots import RobotsCache, robots_url, sitemaps_in
from webmine.frontier.host_queue import HostQueue
from webmine.frontier.politeness import Parking, ParkingPolicy
from webmine.frontier.queues import Frontier
from webmine.frontier.url_record import UrlRecord
from webmine.handlers.address_guard import PRIVATE_ADDRESS
from webmine.urls.normalize import on_other_scheme, origin_of

logger = logging.getLogger(__name__)

_NOTICEABLE_DELAY = 3
_SLOWED = (
    "The robots.txt of %s asks for %g s between requests (Crawl-delay). If the site is yours, give "
    "`User-agent: %s` a group of its own there."
)


class RobotsGate:
    """What robots.txt means for a whole host: a delay, a pause and sitemaps.

    The ``RobotsMiddleware`` checks each URL.
    """

    def __init__(
        self,
        config: Config,
        robots: RobotsCache,
        control: RunControl,
        database: DatabaseThread,
        frontier: Frontier,
        visits: OpenVisits,
        park: Callable[[HostQueue, Parking], None],
        *,
        follows_links: bool,
    ) -> None:
        self._robots = robots
        self._control = control
        self._database = database
        self._frontier = frontier
        self._visits = visits
        self._park = park
        self._parking = ParkingPolicy.from_config(config)
        self._agent: str = config["WEBMINE_AGENT_NAME"]
        self._wants_sitemaps: bool = follows_links and config["WEBMINE_SITEMAPS"]
        self._has_named_delay = False

    def rules_for(self, host: HostQueue, record: UrlRecord) -> Robots | None:
        """Return None if the URL must wait: for robots.txt, which is then fetched, or parked."""
        if (robots := self._robots.get(record.url)) is None:
            self._frontier.await_robots(host, True)
            self._control.spawn(self._fetch(host, record))
            return None
        return robots if self._may_fetch(host, robots, record) else None

    def _may_fetch(self, host: HostQueue, robots: Robots, record: UrlRecord) -> bool:
        """Apply the Crawl-delay. Return False if robots.txt parks the host."""
        delay, parking = robots.rules.crawl_delay or 0, None
        # A spider's request is not kept waiting: its errback is to hear of the failure.
        if robots.failed and robots.failed.transient and not record.request:
            parking = self._parking.without_robots(robots.failed)
        elif delay > host.slot.delay and not (parking := self._parking.for_crawl_delay(delay)):
            self._frontier.raise_delay(host, delay)
            if record.seed and delay >= _NOTICEABLE_DELAY and not self._has_named_delay:
                self._has_named_delay = True
                logger.warning(_SLOWED, host.name, delay, self._agent)
        if parking:
            self._robots.forget(record.url)
            self._park(host, parking)
        return parking is None

    async def _fetch(self, host: HostQueue, record: UrlRecord) -> None:
        try:
            robots = await self._robots.fetch(record.url, seed=record.given)
            if await self._came_before_seed(host, robots):
                self._robots.forget(record.url)
                robots = await self._robots.fetch(record.url, seed=True)
            if self._may_give_up(robots, record) and await self._has_other_scheme(host, record):
                robots = self._robots.give_up(record.url, robots)
            await self._apply(host, robots, record)
        except RequestCancelled:
            self._frontier.drain(host)
        finally:
            self._frontier.await_robots(host, False)
            self._control.wake_engine()

    async def _came_before_seed(self, host: HostQueue, robots: Robots) -> bool:
        """Whether a seed's host was refused as private, since another URL came first.

        That happens after an import, whose URLs are known before any seed has been fetched.
        Once the host has been visited, a private address is a public site's changed DNS answer.
        """
        if host.closed or not robots.failed or robots.failed.failure.reason != PRIVATE_ADDRESS:
            return False
        return await self._database.call(CrawlStore.has_imported_seed, host.id)

    def _may_give_up(self, robots: Robots, record: UrlRecord) -> bool:
        if record.request or not (robots.failed and robots.failed.transient):
            return False
        return robots.failed.retry_after <= self._parking.longest_pause

    async def _has_other_scheme(self, host: HostQueue, record: UrlRecord) -> bool:
        """Whether the crawl has pages on http in place of https, or back, and that one works."""
        url = on_other_scheme(record.url)
        if not host.has_pages_at(origin_of(url)):
            return False
        robots = self._robots.get(url) or await self._robots.fetch(url, seed=record.given)
        await self._apply(host, robots, replace(record, url=url))
        return not robots.failed

    async def _apply(self, host: HostQueue, robots: Robots, record: UrlRecord) -> None:
        if self._may_fetch(host, robots, record) and robots.rules.crawl_delay:
            self._frontier.pause(host, host.slot.delay)
        url = robots_url(record.url)
        if self._wants_sitemaps and (sitemaps := sitemaps_in(robots.rules, url)):
            self._visits.enqueue(await self._database.call(CrawlStore.add_sitemaps, url, sitemaps))
