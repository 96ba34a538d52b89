"""The item pipelines. Parsing takes a page's one trip to a parser process, for all of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from scrapy import signals
from scrapy.exceptions import DropItem

from webmine.crawl.batcher import Batcher
from webmine.crawl.crawl_store import CrawlStore
from webmine.frontier.outcome import Failure
from webmine.items import PageItem
from webmine.spiders.base import spider_of
from webmine.store.pages import check_storable

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from twisted.python.failure import Failure as TwistedFailure


class _Pipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._worker = spider_of(crawler).worker

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class ParsePipeline(_Pipeline):
    """Gives the item its title, texts and links. Drops what is no page."""

    async def process_item(self, item: PageItem) -> PageItem:
        visit = item.visit
        assert visit.fetch
        parsed = await self._worker.parsers.analyse(
            visit.fetch, visit.record.sitemap or visit.record.seed
        )
        if parsed is None:
            self._worker.visits.abandon(visit)
            raise DropItem("the crawl is stopping", log_level="DEBUG")
        visit.read(parsed)
        if parsed.failure:
            raise DropItem(": ".join(parsed.failure), log_level="DEBUG")
        for name, value in parsed.page.items():
            setattr(item, name, value)
        return item


class LanguagePipeline:
    """Labels the item. Turned off, no language is computed."""

    async def process_item(self, item: PageItem) -> PageItem:
        if item.visit.parsed and item.visit.parsed.language:
            item.language, item.language_confidence = item.visit.parsed.language
        return item


class NearDuplicatePipeline(_Pipeline):
    """Sets ``duplicate_of``. Turned off, no sketch is computed."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        worker = self._worker
        self._batcher: Batcher[PageItem, str | None] = Batcher(
            self._mark, worker.visits.__len__, worker.parsers.has_backlog, worker.control.spawn
        )

    async def process_item(self, item: PageItem) -> PageItem:
        item.duplicate_of = await self._batcher.add(item)
        return item

    async def _mark(self, items: list[PageItem]) -> list[str | None]:
        pages = [
            (item.url, None if item.excluded or not parsed else parsed.sketch)
            for item in items
            for parsed in [item.visit.parsed]
        ]
        return await self._worker.database.call(CrawlStore.mark_duplicates, pages)


class StorePipeline(_Pipeline):
    """Returns once the page and its links are in MongoDB. A dropped item leaves its reason."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)

    async def process_item(self, item: PageItem) -> PageItem:
        visit = item.visit
        if item.url != visit.record.url:
            raise ValueError("a pipeline may not change an item's url")
        if item.fields:
            check_storable(item.fields)
        visit.page, visit.outcome.links = item, item.packed_links()
        await self._worker.visits.save(visit)
        return item

    def _dropped(self, item: Any, exception: DropItem) -> None:
        self._record_without_page(item, Failure("dropped", str(exception)), transient=False)

    def _failed(self, item: Any, failure: TwistedFailure) -> None:
        self._record_without_page(
            item, Failure("pipeline-error", ascii(failure.value)), transient=True
        )

    def _record_without_page(self, item: Any, failure: Failure, *, transient: bool) -> None:
        if isinstance(item, PageItem) and not item.visit.ended:
            outcome = item.visit.outcome
            if outcome.reason is None:
                outcome.fail(failure).transient = transient
            self._worker.visits.save(item.visit)
