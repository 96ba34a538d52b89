"""Follows each request through Scrapy's engine, from the scheduler until its page is mined."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from scrapy.http import Request, Response

from webmine.crawl import engine
from webmine.crawl.control import RunControl
from webmine.crawl.feeder import QueueFeeder
from webmine.crawl.fetcher import Fetcher
from webmine.crawl.mining import PageMiner
from webmine.crawl.plan import CrawlPlan
from webmine.crawl.requests import (
    AUXILIARY,
    RELAYED,
    FetchItem,
    Parent,
    as_fetch,
    header,
    holds_secret,
    is_placeholder,
    page_url,
    server_of,
    with_true_charset,
)
from webmine.crawl.robots import RobotsCache
from webmine.crawl.spider_requests import SpiderRequests
from webmine.frontier.outcome import is_transient_status
from webmine.frontier.redirects import REDIRECT_STATUSES
from webmine.urls.normalize import host_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

_T = TypeVar("_T")


class Dispatcher:
    """What the scheduler and the downloader call for each request."""

    def __init__(
        self,
        crawler: Crawler,
        plan: CrawlPlan,
        control: RunControl,
        fetcher: Fetcher,
        feeder: QueueFeeder,
        spider_requests: SpiderRequests,
        miner: PageMiner,
        robots: RobotsCache,
    ) -> None:
        self.is_starting = True
        """No queued request has gone out yet, so a direct download counts as one for a seed."""
        self.mining: set[asyncio.Future[Any]] = set()
        """The pages that are being mined outside the item pipelines."""
        self._has_response = False
        self._crawler = crawler
        self._plan = plan
        self._control = control
        self._fetcher = fetcher
        self._feeder = feeder
        self._spider_requests = spider_requests
        self._miner = miner
        self._robots = robots
        self._resent: WeakKeyDictionary[Request, FetchItem] = WeakKeyDictionary()

    def enqueue(self, request: Request) -> bool:
        if item := self._resent.pop(request, None):
            self._fetcher.follow_up(item, request)
            return True
        if self._control.error:
            return False
        return self._spider_requests.enqueue(
            request, is_first=self.is_starting and not self._has_response
        )

    def next_request(self) -> Request | None:
        # Where the numbers agree by chance, the scheduler's watch collects a moment later.
        if self._fetcher.in_flight != len(engine.requests_in_progress(self._crawler)):
            self.collect()
        if not self._control.may_request:
            return None
        if self._spider_requests.unstored:
            return self._spider_requests.unstored.pop()
        scheduled = self._fetcher.next_request()
        self._feeder.refill()
        if item := self._fetcher.item_of(scheduled):
            self.is_starting = False
            if not item.visit.record.request:
                item.request.errback = self._crawler.spider.failed  # type: ignore[union-attr]
        return scheduled

    def downloaded(self, request: Request, result: object) -> None:
        """Take what the downloader middlewares have made of a request."""
        item = self._fetcher.item_of(request)
        self._has_response |= AUXILIARY not in request.meta
        if item is None:
            if (unstored := self._spider_requests.unstored).was_sent(request):
                self.is_starting = False
                if isinstance(result, Request):
                    unstored.descend(result, request)
                self._mine(request, result)
            return
        # A middleware may have answered or refused, so that the server was never asked.
        self._fetcher.end_download(item, None)
        if not item.visit.record.request:
            if isinstance(result, Request):
                self._resent[result] = item
            return
        if item.response is not None and not is_transient_status(item.response.status):
            self._spider_requests.progress.answered.add(item.host.id)
        sets_cookies = item.response is not None and b"Set-Cookie" in item.response.headers
        item.parent = Parent(item.visit.record.id, [] if sets_cookies else None)
        if isinstance(result, Request):
            if item.visit.record.seed and item.response is None:
                item.parent.unsent_seed = item.visit.record.url
            if item.response is None and _is_relayed(request, result):
                self._fetcher.keep_delay(item)
                result.meta[RELAYED] = page_url(request) is not None
            self._spider_requests.set_parent(result, item.parent)
            result = (
                item.response
                if item.response and item.response.status in REDIRECT_STATUSES
                else None
            )
        item.mining, item.response = self._mine(request, result), None

    def collect(self) -> None:
        """End the visits whose requests have left Scrapy's engine."""
        for visit in self._fetcher.collect(engine.requests_in_progress(self._crawler)):
            self._track(self._miner.mine(visit))

    def _mine(self, request: Request, response: object) -> asyncio.Future[bool] | None:
        if not hasattr(response, "body"):  # It has failed, or gone into a file.
            return None
        if not isinstance(response, Response) or is_placeholder(response):
            return None
        # A handler that drives a browser follows redirects and clicks by itself.
        has_moved = response.url.partition("#")[0] != request.url.partition("#")[0]
        if has_moved and response.url.startswith(("http:", "https:")):
            # A relay's screenshot, or its error, says nothing of the page.
            is_page = response.status == HTTPStatus.OK and "html" in (
                header(response, "Content-Type") or ""
            )
            request = (
                Request(response.url, meta=request.meta)
                if is_page and request.meta.get(RELAYED)
                else request.replace(url=response.url)
            )
        if not (url := page_url(request)):
            return None
        if holds_secret(header(response, "Location") or ""):
            return None
        robots = has_moved and not request.meta.get("dont_obey_robotstxt") and self._robots.get(url)
        if robots and robots.rules.refusal(url):
            return None
        fetch = as_fetch(url, with_true_charset(response), self._plan.batch)
        depth = request.meta.get("depth", 0)
        return self._track(self._miner.mine_response(fetch, depth, follow=self._plan.follows_links))

    def _track(self, work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        task = self._control.spawn(work)
        self.mining.add(task)
        task.add_done_callback(self._mined)
        return task

    def _mined(self, task: asyncio.Future[Any]) -> None:
        self.mining.discard(task)
        self._control.wake_engine()


def _is_relayed(request: Request, result: Request) -> bool:
    """Whether a middleware sends it to another host, and not for a redirect in the HTTP cache."""
    hosts = {host_of(server_of(each.url)) for each in (request, result)}
    return len(hosts) > 1 and request.meta.get("redirect_times") == result.meta.get(
        "redirect_times"
    )
