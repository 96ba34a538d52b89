"""Shows how the crawl goes: one live line on a terminal, and log lines elsewhere."""

from __future__ import annotations

import asyncio
import logging
import sys
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Self

from scrapy import signals

from webmine.addon import worker_of
from webmine.errors import WebmineError
from webmine.store.database import database_errors
from webmine.store.urls import count_listed
from webmine.utils.terminal import counted, live_line

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger("webmine.progress")

_LIVE_SECONDS, _PLAIN_SECONDS = 0.25, 5.0
_LANGUAGES_SHOWN = 4


class ProgressDisplay:
    """The progress line, and the ``webmine/*`` stats."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._worker = worker_of(crawler)
        self._queued: int | None = None
        self._closing = ExitStack()
        crawler.signals.connect(self._begin, signals.spider_opened)
        crawler.signals.connect(self._end, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _begin(self) -> None:
        # An ordinary spider has Scrapy's own log of its progress.
        for work in (self._show(), self._count_queue()) if self._worker.plan.follows_links else ():
            self._closing.callback(asyncio.ensure_future(work).cancel)

    def _end(self) -> None:
        self._closing.close()
        self._update_stats()

    async def _show(self) -> None:
        live = sys.stderr.isatty()
        show = self._closing.enter_context(live_line()) if live else logger.info
        while True:
            await asyncio.sleep(_LIVE_SECONDS if live else _PLAIN_SECONDS)
            self._update_stats()
            show(self._line())

    async def _count_queue(self) -> None:
        while fetch_list := self._worker.plan.fetch_list:
            await asyncio.sleep(1)
            started = time.monotonic()
            # The crawl itself reports a server that is down.
            with suppress(WebmineError), database_errors():
                self._queued = await asyncio.to_thread(count_listed, self._worker.db, fetch_list)
            # Counting a long queue is real work for the server.
            await asyncio.sleep(50 * (time.monotonic() - started))

    def _line(self) -> str:
        stats = self._worker.visits.stats
        parts = [counted(stats.pages, "page"), f"{stats.rate():,.1f}/s"]
        if stats.unchanged:
            parts.append(f"{stats.unchanged:,} unchanged")
        if self._queued is not None:
            hosts = len(self._worker.frontier.hosts)
            parts += [f"{self._queued:,} queued", counted(hosts, "host")]
        parts.append(counted(stats.errors, "error"))
        if common := stats.languages.most_common(_LANGUAGES_SHOWN):
            total = stats.languages.total()
            parts.append(" ".join(f"{code} {count / total:.0%}" for code, count in common))
        return " | ".join(parts)

    def _update_stats(self) -> None:
        stats, collector = self._worker.visits.stats, self._crawler.stats
        collector.set_value("webmine/pages", stats.pages)
        collector.set_value("webmine/unchanged", stats.unchanged)
        for topic, counts in (("language", stats.languages), ("reason", stats.reasons)):
            for name, count in counts.items():
                collector.set_value(f"webmine/{topic}/{name}", count)
