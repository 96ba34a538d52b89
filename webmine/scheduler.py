"""Serves the frontier in MongoDB to Scrapy's engine."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Self, TypeVar

from scrapy import signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.exceptions import CloseSpider
from scrapy.utils.defer import deferred_from_coro

from webmine.addon import worker_of
from webmine.crawl.engine import close_idle_scraper, is_closing
from webmine.downloader import TurnDownloader

if TYPE_CHECKING:
    from scrapy import Request, Spider
    from scrapy.crawler import Crawler
    from twisted.internet.defer import Deferred

# When the crawl is stopped, downloads and then parsers get this long to finish.
_GRACE_SECONDS = 2.0
# An ordinary spider's items are out before their pages are parsed, and would come again.
_GRACE_AFTER_ITEMS = 10.0
_WATCH_SECONDS = 0.2

_T = TypeVar("_T")


class FrontierScheduler(BaseScheduler):
    """The scheduler. A request leaves when its host is ready, so none waits in the downloader."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._worker = worker_of(crawler)
        self._alarm: asyncio.TimerHandle | None = None
        self._watchers: list[asyncio.Task[None]] = []
        crawler.signals.connect(self._name_reason, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Deferred[None]:
        self._watchers = list(map(asyncio.ensure_future, (self._watch(), self._watch_replays())))
        return deferred_from_coro(self._worker.start())

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._worker.close(reason)).addBoth(self._stop_watching)

    def _stop_watching(self, result: _T) -> _T:
        for waiting in (*self._watchers, self._alarm):
            if waiting:
                waiting.cancel()
        return result

    def __len__(self) -> int:
        """Count what is queued in memory: a spider may wait for this number to fall."""
        hosts = self._worker.frontier.hosts.values()
        loaded = sum(len(host.head) for host in hosts if not host.parked)
        return loaded + self._worker.spider_requests.in_memory

    def has_pending_requests(self) -> bool:
        """Return True until no worker of the crawl has anything left to fetch."""
        return not self._worker.finished

    def enqueue_request(self, request: Request) -> bool:
        """Return False for a duplicate. One that another run has seen is dropped later."""
        return self._worker.dispatcher.enqueue(request)

    def next_request(self) -> Request | None:
        """Return None while no host is ready. The engine is woken when one is."""
        request = self._worker.dispatcher.next_request()
        if request is None:
            self._set_alarm(self._worker.frontier.seconds_to_next_host())
        return request

    def _set_alarm(self, seconds: float | None) -> None:
        """Left alone, the engine would ask again only after five seconds."""
        if self._alarm:
            self._alarm.cancel()
        if seconds is not None:
            wake = self._worker.control.wake_engine
            self._alarm = asyncio.get_running_loop().call_later(max(seconds, 0.001), wake)

    async def _watch(self) -> None:
        """Bound the time that stopping takes. No signal tells that it has begun."""
        worker = self._worker
        while not (worker.control.error or is_closing(self._crawler)):
            await asyncio.sleep(_WATCH_SECONDS)
            # The engine asks for no request while it is paused or full.
            worker.dispatcher.collect()
            worker.fetcher.unblock()
        await asyncio.sleep(0 if worker.control.error else _GRACE_SECONDS)
        downloader, quiet = self._crawler.engine.downloader, 0.0
        patience = _GRACE_SECONDS if worker.plan.follows_links else _GRACE_AFTER_ITEMS
        while True:
            quiet += _WATCH_SECONDS
            if isinstance(downloader, TurnDownloader):
                downloader.abort()
                # A page is parsed after its callback, which may still wait for a download.
                quiet = 0 if downloader.is_awaited else quiet
            if worker.control.error or quiet > patience:
                worker.parsers.close()
            mining = list(worker.dispatcher.mining)
            await asyncio.sleep(_WATCH_SECONDS)
            quiet = 0 if any(each.done() for each in mining) else quiet

    async def _watch_replays(self) -> None:
        """Stored and archived pages are start items, whose end the engine does not notice."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            close_idle_scraper(self._crawler)
            if not self._worker.plan.fetch_list:
                self._worker.control.wake_engine()

    def _name_reason(self) -> None:
        if self._worker.control.error:
            raise CloseSpider("error")
