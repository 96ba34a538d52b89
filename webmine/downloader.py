"""Downloads each request within its server's slot, behind the address guard."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

from scrapy import Request, signals
from scrapy.core.downloader import Downloader
from scrapy.utils.httpobj import urlparse_cached

from webmine.addon import worker_of
from webmine.crawl.engine import requests_in_progress
from webmine.crawl.requests import (
    AUXILIARY,
    SEED,
    FetchItem,
    RequestCancelled,
    attempt_for,
    server_of,
)
from webmine.errors import FetchError, WebmineError
from webmine.frontier.politeness import Slot
from webmine.handlers.failures import for_scrapy, too_large
from webmine.handlers.http import PLAIN, ROBOTS
from webmine.urls.normalize import host_id, host_of

if TYPE_CHECKING:
    from scrapy import Spider
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from twisted.internet.defer import Deferred

# The request whose middlewares are running, and the one whose middlewares made it.
_IN_MIDDLEWARES: ContextVar[tuple[Request, ...]] = ContextVar("in_middlewares", default=())
# In the meta of a request for robots.txt: the answers to it and to those that it has replaced.
_ANSWERS = "webmine_answers"
_MOST_ANSWERS = 10


class TurnDownloader(Downloader):
    """The downloader. It frees a slot the moment that a download ends: the pause starts there.

    The scheduler has waited for the slot of its requests. Any other download waits here.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._worker = worker_of(crawler)
        self._tasks: dict[asyncio.Task[Any] | None, Request] = {}
        self._aborted = self._stopped = False
        self._plain = not self._worker.plan.follows_links
        # Scrapy's own slots cost time, so a built-in spider's pages skip them unless a setting
        # needs them. They add their waiting to ours, and so start with none.
        throttled = self.settings.getbool("AUTOTHROTTLE_ENABLED") or self.per_slot_settings
        self._needs_slots = throttled or self._plain
        self._delay = 0.0
        self.domain_concurrency = self.domain_concurrency or sys.maxsize

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        token = _IN_MIDDLEWARES.set((request, *_IN_MIDDLEWARES.get()[:1]))
        try:
            return super().fetch(request).addBoth(self._finish, request)
        finally:
            _IN_MIDDLEWARES.reset(token)

    @property
    def is_for_middleware(self) -> bool:
        """Whether the calling middleware's request was made by a middleware, for another."""
        return not self.active.isdisjoint(_IN_MIDDLEWARES.get()[1:])

    async def stop(self) -> int:
        """End all downloads, as Scrapy asks at a second Ctrl-C."""
        self._stopped = True
        self._worker.robots.cancel()
        self.abort()
        return await super().stop()

    def abort(self) -> None:
        """End the downloads that a stopping crawl need not wait for. Their URLs stay queued."""
        self._aborted = True
        for task, request in self._tasks.items():
            if task and self._may_end(request):
                task.cancel()

    @property
    def is_awaited(self) -> bool:
        """Whether a download goes on that a stopping crawl waits for."""
        return not all(AUXILIARY in each.meta or self._may_end(each) for each in self.active)

    def _may_end(self, request: Request) -> bool:
        if self._stopped:
            return True
        if AUXILIARY in request.meta:
            # Any callback or pipeline may yet download something, which needs its robots.txt.
            return all(AUXILIARY in each.meta for each in requests_in_progress(self.crawler))
        if not (item := self._worker.fetcher.item_of(request)):
            # It has bypassed the frontier, and an item would lack what it brings.
            return False
        # CloseSpider and the limits wait, as in Scrapy. After the first, no later run resumes.
        is_interrupted = not self.crawler.crawling or self._worker.control.error is not None
        return is_interrupted or not item.visit.record.request

    async def _enqueue_request(self, request: Request) -> Response:
        # The end of a download wakes the engine, whose further work would inherit the context.
        token = _IN_MIDDLEWARES.set(())
        try:
            if item := self._worker.fetcher.item_of(request):
                return await self._send_scheduled(item)
            with self._worker.robots.watch.sending(request.meta.get(ROBOTS)):
                return await self._unless_aborted(self._send_direct, request)
        finally:
            _IN_MIDDLEWARES.reset(token)

    async def _send_scheduled(self, item: FetchItem) -> Response:
        fetcher = self._worker.fetcher
        try:
            send = partial(self._send_in_slot, item)
            item.response = await self._unless_aborted(send, item.request)
        except RequestCancelled:
            item.cancel()
            raise
        except WebmineError as error:
            # Such as a browser that does not start: every other request would fail too.
            self._worker.control.fail(error)
            item.cancel()
            raise RequestCancelled from None
        except Exception as error:
            fetcher.end_download(item, error)
            raise
        fetcher.end_download(item, item.response)
        return item.response

    async def _send_in_slot(self, item: FetchItem, request: Request) -> Response:
        if item.host.slot.ready_at > time.monotonic():
            # The server has asked for a pause while the middlewares ran.
            self._worker.fetcher.end_download(item, None)
        if not item.holds_slot:
            await self._regain_slot(item)
        if item.host.parked or item.host.lost or not self._worker.control.may_request:
            raise RequestCancelled
        item.is_sent = True
        return await self._send(request)

    async def _regain_slot(self, item: FetchItem) -> None:
        def meanwhile(slot: Slot) -> None:
            if item.host.parked or item.host.lost:
                raise RequestCancelled
            self._worker.fetcher.take_back(slot)

        await self._worker.slots.acquire(item.host.slot, meanwhile)
        item.holds_slot = True

    async def _send_direct(self, request: Request) -> Response:
        worker, attempt = self._worker, None
        slot = await worker.slots.of_host(name := host_of(server_of(request.url)))
        await worker.slots.acquire(slot, worker.fetcher.take_back)
        try:
            response = await self._send(request)
            attempt = attempt_for(request, response)
            if ROBOTS in request.meta:
                request.meta[_ANSWERS] = (*request.meta.get(_ANSWERS, ()), response)
            return response
        except Exception as error:
            attempt = attempt_for(request, error)
            raise
        finally:
            host = worker.frontier.hosts.get(host_id(name))
            worker.frontier.end_download(slot, attempt, host)
            if host and host.unsaved:
                worker.control.sync_needed.set()

    async def _unless_aborted(
        self, send: Callable[[Request], Awaitable[Response]], request: Request
    ) -> Response:
        if self._aborted and self._may_end(request):
            raise RequestCancelled
        self._tasks[task := asyncio.current_task()] = request
        try:
            return await send(request)
        except asyncio.CancelledError:
            raise RequestCancelled from None
        finally:
            del self._tasks[task]

    async def _send(self, request: Request) -> Response:
        meta, item = request.meta, self._worker.fetcher.item_of(request)
        # These are taken out again, or a redirect would inherit them.
        if SEED not in meta:
            meta[SEED] = item.visit.record.given if item else self._serves_seed(request)
        meta[PLAIN] = self._plain
        try:
            # A project may have download handlers of its own, which know nothing of the guard.
            if self._plain and request.url.startswith(("http", "ftp")) and not meta.get("proxy"):
                await self._worker.guard.addresses(
                    urlparse_cached(request).hostname or "", meta[SEED]
                )
            is_quick = self._skips_slot(request, item)
            transfer = self._transfer_now if is_quick else super()._enqueue_request
            response = await transfer(request)
            return _as_in_scrapy(response) if self._plain and ROBOTS not in meta else response
        except FetchError as error:
            raise for_scrapy(error) from None
        finally:
            del meta[SEED], meta[PLAIN]

    def _serves_seed(self, request: Request) -> bool:
        """Whether a direct download is made by start(), or for a start request to its server."""
        worker = self._worker
        return worker.dispatcher.is_starting or worker.fetcher.has_seed_at(server_of(request.url))

    def _skips_slot(self, request: Request, item: FetchItem | None) -> bool:
        if self._needs_slots or "delay" in request.meta or "delayed" in request.meta:
            return False
        return not item.visit.record.request if item else ROBOTS in request.meta

    async def _transfer_now(self, request: Request) -> Response:
        response = await self.handlers.download_request_async(request)
        self.signals.send_catch_log(
            signals.response_downloaded,
            response=response,
            request=request,
            spider=self.crawler.spider,
        )
        return response

    def _finish(self, result: Any, request: Request) -> Any:
        worker = self._worker
        if (item := worker.fetcher.item_of(request)) and item.cancelled:
            # A middleware may have put a copy in its place, though the original stays queued.
            worker.dispatcher.downloaded(request, None)
            raise RequestCancelled
        if ROBOTS in request.meta and isinstance(result, Request):
            result = _in_place_of_robots(request, result)
        if self._stopped and not item and AUXILIARY not in request.meta:
            worker.control.is_cut_short = True
            if worker.spider_requests.unstored.was_sent(request):
                request.errback = None
        worker.dispatcher.downloaded(request, result)
        return result


def _in_place_of_robots(request: Request, new: Request) -> Request | Response:
    """A middleware's new request stands for robots.txt, and so cannot wait for it."""
    answers: tuple[Response, ...] = request.meta.get(_ANSWERS, ())
    if len(answers) >= _MOST_ANSWERS:
        # A middleware that renews its token at each 403 may never give up.
        return answers[-1]
    new.meta.update({ROBOTS: request.meta[ROBOTS], _ANSWERS: answers, "dont_obey_robotstxt": True})
    return new


def _as_in_scrapy(response: Response) -> Response:
    """Make up for where webmine's HTTP handler differs from the one that spiders expect."""
    if "truncated" in response.flags and "dataloss" not in response.flags:
        raise too_large(response.url)
    if "#" in response.url and response.url.startswith("http"):
        return response.replace(url=response.url.partition("#")[0])
    return response
