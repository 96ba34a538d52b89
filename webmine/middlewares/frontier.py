"""The middlewares through which the stored frontier follows a spider's requests and cookies."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, Self

from scrapy import Request
from scrapy.exceptions import NotConfigured

from webmine.addon import worker_of
from webmine.crawl.requests import START, Parent
from webmine.items import PageItem

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response


class _SpiderMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._worker = worker_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def _from(self, parent: Parent, outputs: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in outputs:
            if isinstance(output, Request):
                self._worker.spider_requests.set_parent(output, parent)
            yield output


class StartMiddleware(_SpiderMiddleware):
    """A spider middleware that begins the crawl, and tells the frontier of the start's requests.

    First it passes the stored bodies that wait for parsing to the pipelines.
    """

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for visit in self._worker.replay():
            yield PageItem.of(visit)
        self._worker.begin_downloads()
        async for output in self._from(Parent(START), start):
            yield output
        self._worker.spider_requests.progress.start_done = True


class ParentMiddleware(_SpiderMiddleware):
    """A spider middleware that tells the frontier which request's callback yielded each request."""

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        # An errback's output comes with no response if the download failed.
        request = None if response is None else response.request
        item = self._worker.fetcher.item_of(request)
        parent, unstored = item and item.parent, self._worker.spider_requests.unstored
        origin = request if unstored.was_sent(request) else None
        async for output in self._from(parent, result) if parent else result:
            if origin is not None and isinstance(output, Request):
                unstored.descend(output, origin)
            yield output


class SharedCookiesMiddleware:
    """A downloader middleware that has cookies stored, so that a login outlasts its worker."""

    def __init__(self, crawler: Crawler) -> None:
        self._cookies = worker_of(crawler).spider_requests.cookies

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        self._cookies.note(request, response)
        return response
