"""The item pipelines. Parsing takes a page's one trip to a parser process, for all of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from scrapy import signals
from scrapy.exceptions import DropItem

from webmine.frontier.outcome import Failure
from webmine.items import PageItem
from webmine.spiders.base import spider_of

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
        await self._worker.miner.parse(item)
        return item


class LanguagePipeline:
    """Labels the item. Turned off, no language is computed."""

    async def process_item(self, item: PageItem) -> PageItem:
        if item.visit.parsed and item.visit.parsed.language:
            item.language, item.language_confidence = item.visit.parsed.language
        return item


class NearDuplicatePipeline(_Pipeline):
    """Sets ``duplicate_of``. Turned off, no sketch is computed."""

    async def process_item(self, item: PageItem) -> PageItem:
        await self._worker.miner.mark_duplicate(item)
        return item


class StorePipeline(_Pipeline):
    """Returns once the page and its links are in MongoDB. A dropped item leaves its reason."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)

    async def process_item(self, item: PageItem) -> PageItem:
        await self._worker.miner.store(item)
        return item

    def _dropped(self, item: Any, exception: DropItem) -> None:
        self._record_without_page(item, Failure("dropped", str(exception)), transient=False)

    def _failed(self, item: Any, failure: TwistedFailure) -> None:
        self._record_without_page(
            item, Failure("pipeline-error", ascii(failure.value)), transient=True
        )

    def _record_without_page(self, item: Any, failure: Failure, *, transient: bool) -> None:
        if isinstance(item, PageItem):
            self._worker.miner.store_without_page(item.visit, failure, transient=transient)
