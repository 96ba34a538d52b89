"""The item pipelines. Each lets pass the items that are not its concern.

``LanguagePipeline`` and ``NearDuplicatePipeline`` work in any Scrapy project. For the built-in
spiders' pages, they use the parser process's result while the text is unchanged.
"""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, Self

from itemadapter import ItemAdapter, is_item
from scrapy import signals

from webmine.addon import worker_of
from webmine.config import Config
from webmine.crawl.scrapy_errors import log_without_traceback
from webmine.crawl.scrapy_settings import own_config
from webmine.items import PageItem

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.exceptions import DropItem
    from twisted.python.failure import Failure

    from webmine.crawl.mining import PageMiner
    from webmine.dedup.memory import NearDuplicateIndex
    from webmine.language import LanguageModel
    from webmine.language.plugin import PluginModel

logger = logging.getLogger(__name__)


class _Pipeline:
    crawler: Crawler | None = None

    def __init__(self, crawler: Crawler | None = None) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        # A subclass may have a constructor of its own, with or without the crawler.
        first = next(iter(signature(cls).parameters.values()), None)
        takes_it = first and first.kind not in (first.KEYWORD_ONLY, first.VAR_KEYWORD)
        wants_it = first and (first.name == "crawler" or first.default is first.empty)
        pipeline = cls(crawler) if takes_it and wants_it else cls()
        pipeline.crawler = crawler
        return pipeline

    @cached_property
    def _miner(self) -> PageMiner:
        assert self.crawler
        return worker_of(self.crawler).miner


class _TextPipeline(_Pipeline, ABC):
    _reads: tuple[str, ...] = ("WEBMINE_TEXT_FIELD",)
    _has_passed = _has_marked = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = super().from_crawler(crawler)
        # A built-in spider has checked its settings. Elsewhere, a wrong one would cost each item.
        if not getattr(crawler.spider, "planned", None):
            log_without_traceback()
            pipeline._prepare()
            crawler.signals.connect(pipeline._warn_if_idle, signals.spider_closed)
        return pipeline

    @abstractmethod
    def _prepare(self) -> None:
        """Load what the settings name, so that a wrong one is refused at once."""

    def _warn_if_idle(self) -> None:
        if self._has_passed and not self._has_marked:
            logger.warning(
                "%s did nothing, as no item had %s: set %s to your items' names.",
                type(self).__name__,
                " and ".join(repr(self._config[setting]) for setting in self._reads),
                " and ".join(self._reads),
            )

    @cached_property
    def _config(self) -> Config:
        return own_config(self.crawler.settings) if self.crawler else Config.load()

    @cached_property
    def _undeclared(self) -> set[tuple[type, str]]:
        return set()

    def _get(self, item: Any, setting: str) -> str | None:
        self._has_passed = True
        value = ItemAdapter(item).get(self._config[setting]) if is_item(item) else None
        # An ItemLoader without an output processor leaves a list.
        if isinstance(value, list) and value and all(isinstance(each, str) for each in value):
            return "\n".join(value)
        return value if isinstance(value, str) else None

    def _set(self, item: Any, **values: Any) -> None:
        self._has_marked = True
        for name, value in values.items():
            try:
                ItemAdapter(item)[name] = value
            except KeyError:
                if (type(item), name) not in self._undeclared:
                    self._undeclared.add((type(item), name))
                    logger.warning("%s has no field %r: add it.", type(item).__name__, name)


class ParsePipeline(_Pipeline):
    """Gives a built-in spider's page its title, texts and links. Drops what is no page."""

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            await self._miner.parse(item)
        return item


class LanguagePipeline(_TextPipeline):
    """Sets ``language`` and ``language_confidence`` on an item with ``text``."""

    parse_option = "language"

    @cached_property
    def _model(self) -> LanguageModel | PluginModel:
        from webmine.language import language_model

        return language_model(self._config["WEBMINE_LANGUAGE_MODEL"])

    def _prepare(self) -> None:
        _ = self._model

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            self._miner.label(item)
        elif (text := self._get(item, "WEBMINE_TEXT_FIELD")) is not None:
            guess = self._model.identify(text)
            self._set(item, language=guess.language, language_confidence=guess.confidence)
        return item


class NearDuplicatePipeline(_TextPipeline):
    """Sets ``duplicate_of`` on an item with ``text`` and ``url``: an earlier URL, or None."""

    parse_option = "sketch"
    _reads = ("WEBMINE_TEXT_FIELD", "WEBMINE_URL_FIELD")

    def _prepare(self) -> None:
        _ = self._index

    @cached_property
    def _index(self) -> NearDuplicateIndex:
        from webmine.dedup.memory import NearDuplicateIndex

        threshold = self._config["WEBMINE_DUPLICATE_THRESHOLD"]
        return NearDuplicateIndex() if threshold is None else NearDuplicateIndex(threshold)

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            await self._miner.mark_duplicate(item)
            return item
        url, text = self._get(item, "WEBMINE_URL_FIELD"), self._get(item, "WEBMINE_TEXT_FIELD")
        if url and text is not None:
            title = self._get(item, "WEBMINE_TITLE_FIELD") or ""
            self._set(item, duplicate_of=self._index.add(url, text, title))
        return item


class StorePipeline(_Pipeline):
    """Returns once a built-in spider's page is in MongoDB. A dropped page leaves its reason."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = super().from_crawler(crawler)
        crawler.signals.connect(pipeline._dropped, signals.item_dropped)
        crawler.signals.connect(pipeline._failed, signals.item_error)
        return pipeline

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            await self._miner.store(item)
        return item

    def _dropped(self, item: Any, exception: DropItem) -> None:
        if isinstance(item, PageItem):
            self._miner.store_without_page(item.visit, exception)

    def _failed(self, item: Any, failure: Failure) -> None:
        if isinstance(item, PageItem):
            self._miner.store_without_page(item.visit, failure.value or Exception())
