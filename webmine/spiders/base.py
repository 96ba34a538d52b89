"""Hands answers to the worker, and pages to the pipelines. Links never become requests here."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from scrapy import Spider

from webmine.config import Config
from webmine.crawl.plan import CrawlPlan, plan_crawl
from webmine.crawl.requests import fetch_item_of
from webmine.crawl.scrapy_settings import apply_config, config_of
from webmine.crawl.worker import CrawlWorker
from webmine.errors import UsageError
from webmine.handlers.address_guard import AddressGuard
from webmine.items import PageItem
from webmine.store.database import CrawlDb, database_errors

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from twisted.python.failure import Failure

# A comma inside a URL, as in /map/52,13, does not start the next seed.
_SEED_GAP = re.compile(r"\s*(?:\n|,(?=\s|[a-z]+:|[/~.]|[\w-]+\.[a-z]|[\w-]+/)|\s(?=[a-z]+:/))\s*")


class FrontierSpider(Spider):
    """The built-in crawl.

    It takes ``seeds``, and any setting by its short name: ``-a crawl=NAME -a max_pages=100``.
    """

    worker: CrawlWorker

    @classmethod
    def from_crawler(
        cls,
        crawler: Crawler,
        seeds: str | Sequence[str] = (),
        *,
        planned: tuple[CrawlDb, Config, CrawlPlan] | None = None,
        **arguments: Any,
    ) -> Self:
        # Scrapyd adds arguments of its own, such as _job.
        private = {key: arguments.pop(key) for key in list(arguments) if key.startswith("_")}
        spider = super().from_crawler(crawler, **private)
        with database_errors():
            if planned is None:
                config = config_of(crawler.settings, {"strategy": spider.name} | arguments)
                listed = _SEED_GAP.split(seeds.strip()) if isinstance(seeds, str) else seeds
                planned = plan_crawl(config, [each for each in listed if each])
            db, config, plan = planned
            apply_config(config, crawler.settings)
            spider.worker = CrawlWorker(
                db, config, plan, AddressGuard.of(crawler), lambda: _wake(crawler)
            )
        return spider

    async def start(self) -> AsyncIterator[PageItem]:
        async for visit in self.worker.replay():
            yield PageItem.of(visit)
        self.worker.begin_downloads()

    def parse(self, response: Response) -> PageItem | None:
        request = response.request
        if request is None or (item := fetch_item_of(request)) is None:
            return None
        visit = self.worker.fetcher.answered(item, request, response)
        return PageItem.of(visit) if visit else None

    def failed(self, failure: Failure) -> None:
        request = failure.request  # type: ignore[attr-defined]
        if item := fetch_item_of(request):
            self.worker.fetcher.failed(item, request, failure.value or Exception())


def _wake(crawler: Crawler) -> None:
    # Scrapy has no public way to make the engine ask for a request.
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def spider_of(crawler: Crawler) -> FrontierSpider:
    if not isinstance(crawler.spider, FrontierSpider):
        raise UsageError("webmine's Scrapy parts need one of its spiders: see `scrapy list`.")
    return crawler.spider
