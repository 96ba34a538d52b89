"""Ranks and indexes a crawl when its spider has closed, whatever ran the spider."""

from __future__ import annotations

import asyncio
import logging
from typing import TYPE_CHECKING, Self

from scrapy import signals

from webmine.addon import worker_of
from webmine.crawl.postprocess import postprocess
from webmine.errors import WebmineError
from webmine.store.database import database_errors

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)


class PostProcess:
    """The end of a crawl under Scrapy's own runners. A run that was interrupted skips it."""

    def __init__(self, crawler: Crawler) -> None:
        self._worker = worker_of(crawler)
        crawler.signals.connect(self._closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def _closed(self, reason: str) -> None:
        try:
            with database_errors():
                if self._worker.control.error:
                    raise self._worker.control.error
                if reason == "shutdown":
                    return
                if error := (await asyncio.to_thread(postprocess, self._worker)).error:
                    raise error
        except WebmineError as error:
            logger.error("%s", error)
