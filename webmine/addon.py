"""The add-on that runs a Scrapy spider on webmine's frontier."""

from __future__ import annotations

import inspect
import logging
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from scrapy.exceptions import NotConfigured

from webmine.crawl import scrapy_settings
from webmine.crawl.plan import plan_spider
from webmine.crawl.scrapy_errors import log_without_traceback
from webmine.crawl.worker import CrawlWorker
from webmine.errors import UsageError
from webmine.frontier.job import job_owner
from webmine.rendering import use_rendering
from webmine.store.database import database_errors

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.settings import Settings

logger = logging.getLogger(__name__)

# Scrapy logs at DEBUG by default, where these libraries write some thirty lines for each page.
for _library in map(logging.getLogger, ("pymongo", "urllib3.connectionpool", "matplotlib")):
    _library.setLevel(_library.level or logging.WARNING)


class Addon:
    """``ADDONS = {"webmine.Addon": 0}``: a stored, polite frontier, and mining, for any spider."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._arguments = _spider_arguments(crawler)
        # A built-in spider has made its plan, and chosen its components.
        self._planned = getattr(crawler.spider, "planned", None)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        log_without_traceback()
        return cls(crawler)

    def update_settings(self, settings: Settings) -> None:
        if self._planned is None:
            scrapy_settings.use_stock_components(settings)
            if self._crawler.spider is None or scrapy_settings.is_inspecting(self._crawler):
                raise NotConfigured
            scrapy_settings.apply_addon(settings)
        for warning in scrapy_settings.ineffective(settings, built_in=self._planned is not None):
            logger.warning(warning)
        scrapy_settings.require_asyncio(settings)
        use_rendering(settings)

    @cached_property
    def worker(self) -> CrawlWorker:
        crawler = self._crawler
        assert crawler.spider
        name = crawler.spider.name
        # Two projects may each have a spider named "products".
        if crawler.settings.getpriority("BOT_NAME"):
            name = f"{crawler.settings['BOT_NAME']}.{name}"
        with database_errors():
            planned = self._planned or plan_spider(
                scrapy_settings.addon_config(crawler.settings),
                job_owner(name, self._arguments),
            )
            return CrawlWorker(crawler, *planned)


def _spider_arguments(crawler: Crawler) -> dict[str, Any]:
    """Return what ``Crawler.crawl`` was called with. Only that running call still has it.

    The spider's attributes would not do: it may keep none of them, or add the time of day.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name in ("crawl", "crawl_async"):
            names = frame.f_locals
            if names.get("self") is crawler and {"args", "kwargs"} <= set(names):
                by_place = {str(at): value for at, value in enumerate(names["args"])}
                return {**by_place, **names["kwargs"]}
    return {}


def find_worker(crawler: Crawler) -> CrawlWorker | None:
    addon = crawler.get_addon(Addon)
    return addon.worker if addon else None


def worker_of(crawler: Crawler) -> CrawlWorker:
    if worker := find_worker(crawler):
        return worker
    raise UsageError('This component needs the add-on: set ADDONS = {"webmine.Addon": 0}.')
