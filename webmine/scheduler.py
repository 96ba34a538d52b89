"""Serves the frontier in MongoDB to Scrapy's engine."""

from __future__ import annotations

import asyncio
import logging
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.exceptions import CloseSpider
from scrapy.utils.defer import deferred_from_coro

from webmine.crawl.requests import fetch_item_of
from webmine.downloader import TurnDownloader
from webmine.spiders.base import spider_of

if TYPE_CHECKING:
    from scrapy import Request, Spider
    from scrapy.crawler import Crawler
    from twisted.internet.defer import Deferred

logger = logging.getLogger(__name__)

# When the crawl is stopped, downloads and then parsers get this long to finish.
GRACE_SECONDS = 2.0
_WATCH_SECONDS = 0.2


class FrontierScheduler(BaseScheduler):
    """The scheduler. A request leaves when its host is ready, so none waits in the downloader."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = spider_of(crawler)
        self._worker = self._spider.worker
        self._alarm: asyncio.TimerHandle | None = None
        self._watcher: asyncio.Task[None] | None = None
        crawler.signals.connect(self._name_reason, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Deferred[None]:
        self._watcher = asyncio.ensure_future(self._watch())
        return deferred_from_coro(self._worker.start())

    def close(self, reason: str) -> Deferred[None]:
        for waiting in (self._watcher, self._alarm):
            if waiting:
                waiting.cancel()
        self._worker.close_reason = reason
        return deferred_from_coro(self._worker.close())

    def has_pending_requests(self) -> bool:
        """The engine asks only when it has nothing in hand."""
        self._worker.fetcher.fail_leaked()
        return not self._worker.finished

    def enqueue_request(self, request: Request) -> bool:
        """Take back what a middleware wants sent again. New URLs come through the pipelines."""
        if item := fetch_item_of(request):
            self._worker.fetcher.follow_up(item, request)
        else:
            logger.warning("%s is not fetched: add it to an item's links instead.", request.url)
        return item is not None

    def next_request(self) -> Request | None:
        worker = self._worker
        if not worker.control.may_request:
            return None
        request = worker.fetcher.next_request()
        worker.feeder.refill()
        if request is None:
            self._set_alarm(worker.frontier.seconds_to_next_host())
        else:
            request.errback = self._spider.failed
        return request

    def _set_alarm(self, seconds: float | None) -> None:
        """Left alone, the engine would ask again only after five seconds."""
        if self._alarm:
            self._alarm.cancel()
        if seconds is not None:
            self._alarm = asyncio.get_running_loop().call_later(
                max(seconds, 0.001), self._worker.control.wake_engine
            )

    async def _watch(self) -> None:
        """Bound the time that stopping takes. No signal tells that it has begun."""
        engine, worker = self._crawler.engine, self._worker
        while not (worker.control.error or (engine._slot and engine._slot.closing)):
            await asyncio.sleep(_WATCH_SECONDS)
        await asyncio.sleep(0 if worker.control.error else GRACE_SECONDS)
        if isinstance(engine.downloader, TurnDownloader):
            engine.downloader.abort()
        await asyncio.sleep(0 if worker.control.error else GRACE_SECONDS)
        worker.parsers.close()

    def _name_reason(self) -> None:
        if self._worker.control.error:
            raise CloseSpider("error")
