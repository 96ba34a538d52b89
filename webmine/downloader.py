"""Downloads without Scrapy's slots, whose waiting the scheduler has done already."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.core.downloader import Downloader
from scrapy.utils.defer import deferred_from_coro

from webmine.crawl.fetcher import RequestCancelled
from webmine.crawl.requests import fetch_item_of
from webmine.spiders.base import spider_of

if TYPE_CHECKING:
    from scrapy import Request, Spider
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from twisted.internet.defer import Deferred


class TurnDownloader(Downloader):
    """Ends a host's turn the moment that its download ends: the pause counts from there."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._worker = spider_of(crawler).worker
        self._tasks: set[asyncio.Task[Any] | None] = set()
        self._aborted = False
        # These two work on slots, which then add their own waiting to the scheduler's.
        slotted = self.settings.getbool("AUTOTHROTTLE_ENABLED") or self.per_slot_settings
        self._send = self._enqueue_request if slotted else self._send_now

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        download = deferred_from_coro(self.middleware.download_async(self._in_turn, request))
        return download.addBoth(self._finish, request)

    def abort(self) -> None:
        """End the downloads under way. Their URLs stay queued."""
        self._aborted = True
        for task in filter(None, self._tasks):
            task.cancel()

    async def _in_turn(self, request: Request) -> Response:
        item, dispatcher = fetch_item_of(request), self._worker.dispatcher
        if item is None:
            return await self._send(request)
        if self._aborted or item.host.lost or not self._worker.may_ask:
            raise RequestCancelled
        self._tasks.add(task := asyncio.current_task())
        try:
            response = await self._send(request)
        except (Exception, asyncio.CancelledError) as error:
            dispatcher.end_turn(item, error)
            if isinstance(error, asyncio.CancelledError):
                raise RequestCancelled from None
            raise
        finally:
            self._tasks.discard(task)
        dispatcher.end_turn(item, response)
        return response

    async def _send_now(self, request: Request) -> Response:
        response = await self.handlers.download_request_async(request)
        self.signals.send_catch_log(
            signals.response_downloaded,
            response=response,
            request=request,
            spider=self.crawler.spider,
        )
        return response

    def _finish(self, result: Any, request: Request) -> Any:
        self.active.discard(request)
        if item := fetch_item_of(request):
            # A middleware may have answered or refused, so that the server was never asked.
            self._worker.dispatcher.end_turn(item, None)
        return result
