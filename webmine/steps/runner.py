"""Runs a spider to its end. Unlike Scrapy's own runners, this may be done again in one process."""

from __future__ import annotations

import asyncio
import logging
import signal
import threading
from functools import cache
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.log import configure_logging
from scrapy.utils.reactor import install_reactor

from webmine import settings as defaults
from webmine.addon import worker_of
from webmine.config import Config
from webmine.crawl.plan import CrawlPlan
from webmine.crawl.scrapy_settings import apply_config, own_components
from webmine.crawl.worker import CrawlWorker
from webmine.graph.importing import import_igraph_without_plotting
from webmine.parse.process import tune_gc
from webmine.spiders.base import FrontierSpider
from webmine.store.database import CrawlDb
from webmine.utils.plugins import allow_local_modules

logger = logging.getLogger(__name__)

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_LOG_SETTINGS = ("LOG_LEVEL", "LOG_FILE")


class _PlannedSpider(FrontierSpider):
    name = "webmine"


def run_plan(db: CrawlDb, config: Config, plan: CrawlPlan) -> CrawlWorker:
    settings = Settings()
    settings.setmodule(defaults, "project")
    apply_config(config, settings)
    if any(name in config.chosen for name in _LOG_SETTINGS):
        configure_logging(settings)
    else:
        # Python prints warnings only while no handler is installed, and this one merely counts.
        settings["EXTENSIONS_BASE"]["scrapy.extensions.logcount.LogCount"] = None
        if not (own_components(config) or "STATS_CLASS" in config.chosen or logging.root.handlers):
            # With no log and no component of the user's, nobody could read Scrapy's stats.
            settings["EXTENSIONS_BASE"]["scrapy.extensions.corestats.CoreStats"] = None
            settings.set("DOWNLOADER_STATS", False, "addon")
    return run_spider(_PlannedSpider, settings, planned=(db, config, plan))


def run_spider(spider: type[Spider], settings: Settings, **arguments: Any) -> CrawlWorker:
    """Raise what stopped the crawl: its error, or KeyboardInterrupt for a signal."""
    # Scrapy loads its components itself.
    scrapys = (settings[key] for key in map(str, settings) if not key.startswith("WEBMINE_"))
    allow_local_modules(str([dict(e) if isinstance(e, BaseSettings) else e for e in scrapys]))
    loop = _event_loop(settings["TWISTED_REACTOR"], settings["ASYNCIO_EVENT_LOOP"])
    # The caller post-processes, in the main thread, where Ctrl-C and the exit status work.
    settings["EXTENSIONS"].set("webmine.extensions.postprocess.PostProcess", None, "cmdline")
    crawler = Crawler(spider, settings)
    stopping: list[asyncio.Task[None]] = []
    before = {number: signal.getsignal(number) for number in _STOP_SIGNALS}

    def stop() -> None:
        logger.warning("Stopping; the same command resumes. Ctrl-C again stops at once.")
        stopping.append(loop.create_task(crawler.stop_async()))

    def on_signal(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop)

    def started() -> None:
        tune_gc()
        for number in _STOP_SIGNALS if in_main_thread else ():
            signal.signal(number, on_signal)

    in_main_thread = threading.current_thread() is threading.main_thread()
    crawler.signals.connect(started, signals.engine_started)
    try:
        loop.run_until_complete(crawler.crawl_async(**arguments))
    finally:
        for number in _STOP_SIGNALS if in_main_thread else ():
            signal.signal(number, before[number])
    worker = worker_of(crawler)
    if worker.control.error:
        raise worker.control.error
    if stopping:
        raise KeyboardInterrupt
    import_igraph_without_plotting()
    return worker


@cache
def _event_loop(reactor_path: str, loop_path: str | None) -> asyncio.AbstractEventLoop:
    install_reactor(reactor_path, loop_path)
    return asyncio.get_event_loop()
