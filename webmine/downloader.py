"""Downloads without Scrapy's slots, whose waiting the scheduler has done already."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.core.downloader import Downloader
from scrapy.utils.defer import deferred_from_coro

from webmine.crawl.requests import RequestCancelled, fetch_item_of
from webmine.spiders.base import spider_of

if TYPE_CHECKING:
    from scrapy import Request, Spider
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from twisted.internet.defer import Deferred


class TurnDownloader(Downloader):
    """The downloader. It frees a host's slot the moment that a download ends: the pause starts."""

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
        download = deferred_from_coro(self.middleware.download_async(self._send_in_slot, request))
        return download.addBoth(self._finish, request)

    def abort(self) -> None:
        """End the downloads under way. Their URLs stay queued."""
        self._aborted = True
        for task in filter(None, self._tasks):
            task.cancel()

    async def _send_in_slot(self, request: Request) -> Response:
        item, fetcher = fetch_item_of(request), self._worker.fetcher
        if item is None:
            return await self._send(request)
        if self._aborted or item.host.lost or not self._worker.control.may_request:
            raise RequestCancelled
        self._tasks.add(task := asyncio.current_task())
        try:
            response = await self._send(request)
        except (Exception, asyncio.CancelledError) as error:
            fetcher.end_download(item, error)
            if isinstance(error, asyncio.CancelledError):
                raise RequestCancelled from None
            raise
        finally:
            self._tasks.discard(task)
        fetcher.end_download(item, response)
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
            self._worker.fetcher.end_download(item, None)
        return result
