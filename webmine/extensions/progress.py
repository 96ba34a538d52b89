"""Shows how the crawl goes: one live line on a terminal, and log lines elsewhere."""

from __future__ import annotations

import asyncio
import logging
import sys
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Self

from scrapy import signals

from webmine.errors import WebmineError
from webmine.spiders.base import spider_of
from webmine.store.database import database_errors
from webmine.store.frontier import count_waiting
from webmine.terminal import counted, live_line

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger("webmine.progress")

_LIVE_SECONDS, _PLAIN_SECONDS = 0.25, 5.0
_LANGUAGES_SHOWN = 4


class ProgressDisplay:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._session = spider_of(crawler).session
        self._queued: int | None = None
        self._closing = ExitStack()
        crawler.signals.connect(self._begin, signals.spider_opened)
        crawler.signals.connect(self._end, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _begin(self) -> None:
        for work in (self._show(), self._count_queue()):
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
        while lane := self._session.plan.lane:
            await asyncio.sleep(1)
            started = time.monotonic()
            # The crawl itself reports a server that is down.
            with suppress(WebmineError), database_errors():
                self._queued = await asyncio.to_thread(count_waiting, self._session.db, lane.urls)
            # Counting a long queue is real work for the server.
            await asyncio.sleep(50 * (time.monotonic() - started))

    def _line(self) -> str:
        tally = self._session.tally
        parts = [counted(tally.pages, "page"), f"{tally.rate():,.1f}/s"]
        if tally.unchanged:
            parts.append(f"{tally.unchanged:,} unchanged")
        if self._queued is not None:
            hosts = len(self._session.frontier.hosts)
            parts += [f"{self._queued:,} queued", counted(hosts, "host")]
        parts.append(counted(tally.errors, "error"))
        if common := tally.languages.most_common(_LANGUAGES_SHOWN):
            total = tally.languages.total()
            parts.append(" ".join(f"{code} {count / total:.0%}" for code, count in common))
        return " | ".join(parts)

    def _update_stats(self) -> None:
        tally, stats = self._session.tally, self._crawler.stats
        stats.set_value("webmine/pages", tally.pages)
        stats.set_value("webmine/unchanged", tally.unchanged)
        for topic, counts in (("language", tally.languages), ("reason", tally.reasons)):
            for name, count in counts.items():
                stats.set_value(f"webmine/{topic}/{name}", count)
