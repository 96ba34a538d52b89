"""Ranks and indexes a crawl when its spider has closed, whatever ran the spider."""

from __future__ import annotations

import asyncio
import logging
from typing import TYPE_CHECKING, Self

from scrapy import signals

from webmine.addon import worker_of
from webmine.crawl.postprocess import postprocess
from webmine.crawl.scrapy_errors import mark_as_failed
from webmine.errors import WebmineError
from webmine.store.database import database_errors

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)


class PostProcess:
    """The end of a crawl under Scrapy's own runners. A run that was interrupted skips it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._worker = worker_of(crawler)
        self._failed = True
        self._finishing = asyncio.Lock()
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._stopped, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def _closed(self, reason: str) -> None:
        try:
            with database_errors():
                if self._worker.control.error:
                    raise self._worker.control.error
                if reason != "shutdown":
                    async with self._finishing:
                        summary = await asyncio.to_thread(postprocess, self._worker)
                    if summary.error:
                        raise summary.error
        except WebmineError as error:
            logger.error("%s", error)
        else:
            self._failed = False

    async def _stopped(self) -> None:
        # At Ctrl-C, Scrapy 2.19 does not wait for the spider to close.
        if self._finishing.locked():
            logger.warning(
                "The crawl is complete, and ends once it is ranked and indexed. If you stop it "
                "again, `webmine index` does the rest."
            )
            await self._finishing.acquire()
        if self._failed:
            # The signal's other receivers still find the spider.
            asyncio.get_running_loop().call_soon(mark_as_failed, self._crawler)
