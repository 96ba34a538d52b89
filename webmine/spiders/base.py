"""The built-in spider, whose links stay packed and never become requests."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from inspect import signature
from typing import TYPE_CHECKING, Any, ClassVar, Self

from scrapy import Spider

from webmine.addon import find_worker, worker_of
from webmine.config import DEFAULTS, Config, is_setting
from webmine.crawl import scrapy_settings
from webmine.crawl.plan import CrawlPlan, plan_crawl
from webmine.crawl.scrapy_errors import log_without_traceback
from webmine.frontier.job import job_owner
from webmine.frontier.strategies import STRATEGIES
from webmine.items import PageItem
from webmine.store.database import CrawlDb, database_errors

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response
    from twisted.python.failure import Failure

# A comma inside a URL, as in /map/52,13, does not start the next seed.
_SEED_GAP = re.compile(r"\s*(?:\n|,(?=\s|[a-z]+:|[/~.]|[\w-]+\.[a-z]|[\w-]+/)|\s(?=[a-z]+:/))\s*")


class FrontierSpider(Spider):
    """The built-in crawl. Override ``parse`` to pick fields out of each page.

    It takes ``seeds`` (or else ``start_urls``), and any setting by its short name:
    ``-a crawl=NAME -a max_pages=100``. Any other argument, and one that a subclass declares, is
    the spider's own.
    """

    strategy: ClassVar[str | None] = None
    planned: tuple[CrawlDb, Config, CrawlPlan] | None = None

    @classmethod
    def from_crawler(
        cls,
        crawler: Crawler,
        seeds: str | Sequence[str] = (),
        *,
        planned: tuple[CrawlDb, Config, CrawlPlan] | None = None,
        **arguments: Any,
    ) -> Self:
        log_without_traceback()
        spider = super().from_crawler(crawler, **arguments)
        if not scrapy_settings.is_inspecting(crawler):
            with database_errors():
                db, config, plan = planned or spider._plan(seeds, arguments)
            scrapy_settings.apply_config(config, crawler.settings)
            spider.planned = db, config, spider._with_own_code(config, plan, arguments)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """Yield nothing: the seeds are in the frontier."""
        for request in ():  # type: ignore[var-annotated]
            yield request

    def parse(self, response: Response) -> Any:
        """Return the page's item. The page is stored also if an override does not yield that."""
        worker = find_worker(self.crawler)
        item = worker and worker.fetcher.item_of(response.request)
        if not item or item.visit.record.request:
            return None
        item.page = item.page or PageItem.of(item.visit)
        return item.page

    def _parse(self, response: Response, **kwargs: Any) -> Any:
        worker = find_worker(self.crawler)
        item = worker and worker.fetcher.item_of(response.request)
        if (
            worker
            and item
            and not item.visit.record.request
            and not worker.fetcher.answered(item, response)
        ):
            return None
        return self.parse(response, **kwargs)

    def failed(self, failure: Failure) -> None:
        """The errback of the crawl's own URLs."""
        fetcher = worker_of(self.crawler).fetcher
        if item := fetcher.item_of(failure.request):  # type: ignore[attr-defined]
            fetcher.failed(item, failure.value or Exception())

    def _plan(
        self, seeds: str | Sequence[str], arguments: dict[str, Any]
    ) -> tuple[CrawlDb, Config, CrawlPlan]:
        strategy = type(self).strategy or (self.name if self.name in STRATEGIES else None)
        chosen = {"strategy": strategy} if strategy else {}
        chosen |= {name: value for name, value in arguments.items() if self._is_for_config(name)}
        config = scrapy_settings.config_of(self.crawler.settings, chosen, stock=self._is_stock)
        listed = _SEED_GAP.split(seeds.strip()) if isinstance(seeds, str) else seeds
        sources = [each for each in listed if each] or self.start_urls
        return plan_crawl(config, sources, needs_seeds=not self._overrides("start"))

    def _is_for_config(self, name: str) -> bool:
        """A stock spider has no use for a near miss of a setting, which is then refused."""
        own = (*dir(type(self)), *signature(type(self)).parameters)
        if name in own and name not in dir(FrontierSpider):
            return False
        names = ["seeds", *(key.lower().removeprefix("webmine_") for key in DEFAULTS)]
        return is_setting(name) or (
            self._is_stock and bool(get_close_matches(name, names, cutoff=0.85))
        )

    @property
    def _is_stock(self) -> bool:
        return type(self).__module__.startswith("webmine.")

    def _with_own_code(
        self, config: Config, plan: CrawlPlan, arguments: dict[str, Any]
    ) -> CrawlPlan:
        """Make room for the requests and items of a subclass, or of the user's components."""
        settings = self.crawler.settings
        if not self._is_stock or scrapy_settings.own_components(config):
            scrapy_settings.add_request_middlewares(settings, config)
            own = {key: value for key, value in arguments.items() if not self._is_for_config(key)}
            plan = replace(plan, spider="webmine" if self._is_stock else job_owner(self.name, own))
        if self._overrides("parse") or self._overrides("start"):
            for key in ("FEED_EXPORT_FIELDS", "CONCURRENT_ITEMS"):
                if settings[key] == DEFAULTS[key]:
                    scrapy_settings.reset(settings, key)
        # "Not modified" has no body to call back with.
        return replace(plan, conditional=False) if self._overrides("parse") else plan

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(FrontierSpider, method)
