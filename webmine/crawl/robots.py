"""Fetches and keeps each origin's robots.txt, and reads its answer as RFC 9309 says."""

from __future__ import annotations

import asyncio
import logging
import math
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Request, Response

from webmine.config import Config
from webmine.crawl.requests import SEED, RequestCancelled, Robots, attempt_of, header
from webmine.crawl.robots_watch import ADVICE, RobotsWatch
from webmine.crawl.slots import SlotTable
from webmine.errors import WebmineError
from webmine.frontier.redirects import http_target
from webmine.frontier.retry import ROBOTS_ATTEMPTS, TOO_MANY_REQUESTS, Attempt
from webmine.handlers.http import ROBOTS
from webmine.models import SitemapEntry
from webmine.urls.normalize import host_of, origin_of, resolve
from webmine.urls.robots import MAX_ROBOTS_BYTES, RobotsRules, agent_names

logger = logging.getLogger(__name__)

MAX_REDIRECTS = 5
_MAX_SITEMAPS = 1000
_UNREACHABLE_SECONDS = 60
_LOOK_SECONDS = 0.1
_NOT_IN_CACHE = "Ignored request not in cache"
_HTML = re.compile(rb"\W*<(!doctype|html|head|body)", re.I)
# Scrapy's own middlewares, where they run, leave this request to the rules below.
_META = dict.fromkeys(
    ("verbatim_url", "dont_obey_robotstxt", "dont_redirect", "dont_retry"), True
) | {"allow_offsite": True, "is_robotstxt_request": True, "download_maxsize": MAX_ROBOTS_BYTES + 1}


def robots_url(url: str) -> str:
    return f"{origin_of(url)}/robots.txt"


class RobotsCache:
    """The rules of recently used origins, each fetched once and kept for WEBMINE_ROBOTS_SECONDS."""

    def __init__(
        self, config: Config, slots: SlotTable, download: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._slots = slots
        self.download = download
        self.watch = RobotsWatch()
        self._obeyed: bool = config["ROBOTSTXT_OBEY"]
        self._agents = agent_names(config)
        self._seconds: float = config["WEBMINE_ROBOTS_SECONDS"]
        self._longest_pause: float = config["WEBMINE_MAX_HOST_PAUSE"]
        self._capacity: int = 4 * config["WEBMINE_ACTIVE_HOSTS"] + 100
        self._at_once = asyncio.Semaphore(config["CONCURRENT_REQUESTS"] or self._capacity)
        self._known: dict[str, Robots] = {}
        self._fetching: dict[str, asyncio.Task[Robots]] = {}
        self._no_rules = Robots(RobotsRules(b"", self._agents), math.inf)

    def get(self, url: str) -> Robots | None:
        """Return None where robots.txt must be fetched first."""
        if not (self._obeyed and url.startswith("http")):
            return self._no_rules
        robots = self._known.pop(address := robots_url(url), None)
        # Fresh rules serve at least once, however long the pause after their fetch.
        if robots is None or (robots.used and robots.expires < time.monotonic()):
            return None
        robots.used = True
        self._known[address] = robots
        return robots

    async def fetch(self, url: str, *, seed: bool) -> Robots:
        """Fetch the robots.txt for *url*, or wait for the fetch that is under way."""
        try:
            return await asyncio.shield(self._task(url, seed, direct=False))
        except asyncio.CancelledError:
            raise RequestCancelled from None

    async def fetch_directly(self, url: str, *, seed: bool, may_give_up: bool) -> Robots | None:
        """The same for a direct download. It skips the line, which a middleware may hold up."""
        task, address = self._task(url, seed, direct=True), robots_url(url)
        while not (await asyncio.wait([task], timeout=_LOOK_SECONDS))[0]:
            if may_give_up and self.watch.is_held_up(address, is_in_line=self._at_once.locked()):
                return None
        if task.cancelled():
            raise RequestCancelled
        return task.result()

    def _task(self, url: str, seed: bool, *, direct: bool) -> asyncio.Task[Robots]:
        if (address := robots_url(url)) not in self._fetching:
            self._fetching[address] = task = asyncio.ensure_future(
                self._fetch(address, seed, direct)
            )
            task.add_done_callback(lambda _: self._fetching.pop(address))
            # Those who wait for it may all have gone on.
            task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return self._fetching[address]

    def give_up(self, url: str, robots: Robots) -> Robots:
        """Make a failure final, so that the origin's URLs fail and its host is not parked."""
        assert robots.failed
        address = robots_url(url)
        return self._put(address, failed=Attempt(robots.failed.failure.within(f"for {address}")))

    def forget(self, url: str) -> None:
        self._known.pop(robots_url(url), None)

    def cancel(self) -> None:
        for task in self._fetching.values():
            task.cancel()

    async def _fetch(self, address: str, seed: bool, direct: bool) -> Robots:
        url, redirects, attempts = address, 0, 1
        while True:
            async with nullcontext() if direct else self._at_once:
                result = await self._get(address, url, seed and not redirects)
            if isinstance(result, IgnoreRequest) and str(result).startswith(_NOT_IN_CACHE):
                # With HTTPCACHE_IGNORE_MISSING, the pages too come from the cache or not at all.
                return self._put(address)
            attempt = attempt_of(result)
            if isinstance(result, Response) and not _is_server_error(result.status):
                target = http_target(result.status, header(result, "Location"), url)
                if not target or redirects == MAX_REDIRECTS:
                    return self._put(address, result.body if 200 <= result.status < 300 else b"")
                url, redirects = target, redirects + 1
            elif (
                attempt.transient
                and attempts < ROBOTS_ATTEMPTS
                and attempt.retry_after <= self._longest_pause
            ):
                slot = await self._slots.of_host(host_of(url))
                await asyncio.sleep(max(attempts, slot.ready_at - time.monotonic()))
                attempts += 1
            else:
                return self._put(address, failed=attempt)

    async def _get(self, address: str, url: str, seed: bool) -> Response | Exception:
        try:
            with self.watch.asking(address):
                return await self.download(Request(url, meta=_META | {ROBOTS: address, SEED: seed}))
        except (RequestCancelled, WebmineError):
            raise
        except (AttributeError, LookupError, TypeError) as error:
            logger.exception("A component has failed on the request for %s. %s", url, ADVICE)
            return error
        except Exception as error:
            return error

    def _put(self, address: str, body: bytes = b"", failed: Attempt | None = None) -> Robots:
        if _HTML.match(body):
            logger.warning("%s is an HTML page; any valid rules in it are obeyed.", address)
        seconds = _UNREACHABLE_SECONDS if failed and failed.transient else self._seconds
        robots = Robots(RobotsRules(body, self._agents), time.monotonic() + seconds, failed)
        self._known[address] = robots
        if len(self._known) > self._capacity:
            del self._known[next(iter(self._known))]
        return robots


def _is_server_error(status: int) -> bool:
    return status >= 500 or status == TOO_MANY_REQUESTS


def sitemaps_in(rules: RobotsRules, url: str) -> list[SitemapEntry]:
    found = []
    for written in rules.sitemaps[:_MAX_SITEMAPS]:
        with suppress(ValueError):
            found.append(SitemapEntry(resolve(written, url), is_sitemap=True))
    return found
