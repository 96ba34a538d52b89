"""The item pipelines. Parsing takes a page's one trip to a parser process, for all of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from scrapy import signals
from scrapy.exceptions import DropItem

from webmine import duplicates
from webmine.frontier.outcomes import Fault
from webmine.items import PageItem
from webmine.spiders.base import spider_of
from webmine.store.pages import check_storable

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from twisted.python.failure import Failure


class _Pipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._session = spider_of(crawler).session

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class ParsePipeline(_Pipeline):
    """Gives the item its title, texts and links. Drops what is no page."""

    async def process_item(self, item: PageItem) -> PageItem:
        visit = item.visit
        assert visit.fetch
        analysis = await self._session.pool.analyse(
            visit.fetch, visit.entry.sitemap or visit.entry.seed
        )
        if analysis is None:
            self._session.abandon(visit)
            raise DropItem("the crawl is stopping", log_level="DEBUG")
        visit.read(analysis)
        if analysis.fault:
            raise DropItem(": ".join(analysis.fault), log_level="DEBUG")
        for name, value in analysis.page.items():
            setattr(item, name, value)
        return item


class LanguagePipeline:
    """Labels the item. Turned off, no language is computed."""

    async def process_item(self, item: PageItem) -> PageItem:
        if item.visit.analysis and item.visit.analysis.language:
            item.language, item.language_confidence = item.visit.analysis.language
        return item


class NearDuplicatePipeline(_Pipeline):
    """Sets ``duplicate_of``. Turned off, no sketch is computed."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._batcher = self._session.batcher(self._mark)

    async def process_item(self, item: PageItem) -> PageItem:
        item.duplicate_of = await self._batcher.add(item)
        return item

    async def _mark(self, items: list[PageItem]) -> list[str | None]:
        session = self._session
        pages = [
            (item.url, None if item.excluded or not analysis else analysis.sketch)
            for item in items
            for analysis in [item.visit.analysis]
        ]
        return await session.background.run(
            duplicates.mark_batch, session.db, session.config, pages
        )


class StorePipeline(_Pipeline):
    """Returns once the page and its links are in MongoDB. A dropped item leaves its reason."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)

    async def process_item(self, item: PageItem) -> PageItem:
        visit = item.visit
        if item.url != visit.entry.url:
            raise ValueError("a pipeline may not change an item's url")
        if item.fields:
            check_storable(item.fields)
        visit.page, visit.outcome.links = item, item.packed_links()
        await self._session.record(visit)
        return item

    def _dropped(self, item: Any, exception: DropItem) -> None:
        self._record_without_page(item, Fault("dropped", str(exception)), passing=False)

    def _failed(self, item: Any, failure: Failure) -> None:
        self._record_without_page(item, Fault("pipeline-error", ascii(failure.value)), passing=True)

    def _record_without_page(self, item: Any, fault: Fault, *, passing: bool) -> None:
        if isinstance(item, PageItem) and not item.visit.recorded:
            outcome = item.visit.outcome
            if outcome.reason is None:
                outcome.fail(fault).passing = passing
            self._session.record(item.visit)
