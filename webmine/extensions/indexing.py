"""Lets the search index follow a running crawl."""

from __future__ import annotations

import asyncio
import json
import logging
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.exceptions import NotConfigured

from webmine.addon import worker_of
from webmine.config import Config
from webmine.servers.programs import python_command
from webmine.utils.processes import import_path

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)


class LiveIndexing:
    """Runs ``webmine.search.follower`` in a process of its own, once the crawl has lasted a while.

    So a short crawl pays nothing, and a long one keeps its event loop and its database thread.
    """

    def __init__(self, crawl: str, config: Config) -> None:
        self._config = config.replace(WEBMINE_CRAWL=crawl)
        self._task: asyncio.Future[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        worker = worker_of(crawler)
        if not worker.config["WEBMINE_INDEX"] or not worker.config["WEBMINE_INDEX_INTERVAL"]:
            raise NotConfigured
        extension = cls(worker.db.name, worker.config)
        crawler.signals.connect(extension.start, signals.spider_opened)
        crawler.signals.connect(extension.stop, signals.spider_closed)
        return extension

    def start(self) -> None:
        self._task = asyncio.ensure_future(self._follow())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _follow(self) -> None:
        await asyncio.sleep(self._config["WEBMINE_INDEX_INTERVAL"])
        settings = {k: v for k, v in self._config.chosen.items() if k.startswith("WEBMINE_")}
        process = await asyncio.create_subprocess_exec(
            *python_command("webmine.search.follower"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | import_path(),
            start_new_session=True,
        )
        assert process.stdin
        assert process.stdout
        try:
            process.stdin.write(json.dumps(settings, default=str).encode() + b"\n")
            async for line in process.stdout:
                logger.warning("The index does not follow the crawl. %s", line.decode().strip())
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
