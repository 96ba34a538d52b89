"""Refuses what robots.txt forbids."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self, cast

from scrapy.exceptions import NotConfigured

from webmine.addon import worker_of
from webmine.crawl.requests import Robots, RobotsDisallowed, error_of
from webmine.urls.normalize import host_of, resolve

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler

    from webmine.downloader import TurnDownloader


class RobotsMiddleware:
    """The robots.txt check. Only a download that has bypassed the frontier may wait here."""

    def __init__(self, crawler: Crawler) -> None:
        self._worker = worker_of(crawler)
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt") or not request.url.startswith("http"):
            return
        item = self._worker.fetcher.item_of(request)
        own = item and item.visit.record.url == request.url
        url = request.url if own else resolve(request.url)
        robots = item.robots if item and host_of(url) == item.host.name else await self._robots(url)
        if robots is None:
            return
        if robots.failed:
            raise error_of(robots.failed)
        if line := robots.rules.refusal(url):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise RobotsDisallowed(line)

    async def _robots(self, url: str) -> Robots | None:
        """Return None where a middleware awaits this download, and holds up robots.txt."""
        worker, downloader = self._worker, cast("TurnDownloader", self._crawler.engine.downloader)
        robots = worker.robots.get(url) or await worker.robots.fetch_directly(
            url, seed=worker.dispatcher.is_starting, may_give_up=downloader.is_for_middleware
        )
        if robots is None:
            return None
        if (delay := robots.rules.crawl_delay or 0) > worker.config["WEBMINE_MAX_HOST_PAUSE"]:
            raise RobotsDisallowed(f"Crawl-delay: {delay:g} is over WEBMINE_MAX_HOST_PAUSE")
        worker.frontier.slow_down(await worker.slots.of_host(host_of(url)), delay)
        return robots
