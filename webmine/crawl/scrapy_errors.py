"""Reports webmine's expected failures under Scrapy's own runners: one line, and exit status 1."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from webmine.errors import WebmineError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler


def log_without_traceback() -> None:
    """``scrapy crawl`` leaves an error in a crawler's start-up for asyncio to log."""
    logging.getLogger("asyncio").addFilter(_shorten)


def _shorten(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(error := record.exc_info[1], WebmineError):
        record.name, record.msg, record.args, record.exc_info = "webmine", str(error), (), None
    return True


def mark_as_failed(crawler: Crawler) -> None:
    """Set the runner's ``bootstrap_failed``, and so the exit status. Call it once all has stopped.

    Scrapy catches every error after start-up, but counts a crawler with no spider as failed.
    """
    # A spider that has closed in error has set the status itself, and its script may read it.
    if not crawler.stats.get_value("finish_reason_error"):
        crawler.spider = None
