"""Keeps a run's feed files up to date with its crawl."""

from __future__ import annotations

import asyncio
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from w3lib.url import file_uri_to_path

from webmine.errors import UsageError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)


def flush_each_item(crawler: Crawler) -> None:
    """Items in a file's buffer would die with the process, and not be scraped again."""

    def flush_soon() -> None:
        # The exporter may get the signal after this receiver.
        asyncio.get_running_loop().call_soon(_flush, crawler)

    if crawler.settings["FEEDS"] or crawler.settings["FEED_URI"]:
        crawler.signals.connect(flush_soon, signals.item_scraped, weak=False)


def check_resumed_feeds(crawler: Crawler) -> None:
    """A run that resumes a job scrapes only what was left, so its feeds should append."""
    for slot in (slots := _slots(crawler)):
        path = file_uri_to_path(slot.uri) if slot.uri.startswith("file:") else slot.uri
        if slot.feed_options.get("mode") == "create" and Path(path).exists():
            slots.clear()  # Scrapy would end in a traceback when it closes that feed.
            raise UsageError(
                f"This run resumes a job, and in the mode 'create' its items would not be added to "
                f"{path}: give -s FEED_MODE=append, or another file."
            )
        if slot.feed_options.get("overwrite") and "time)s" not in slot.uri_template:
            logger.warning(
                "This run resumes a job, so %s, which it overwrites, will lack the earlier items: "
                "append with -o, or start afresh with -s WEBMINE_REFRESH=1.",
                path,
            )
        elif slot.feed_options.get("postprocessing"):
            logger.warning(
                "This run resumes a job. If the last one was killed, %s lacks its items, since "
                "`postprocessing` holds them back: start afresh with -s WEBMINE_REFRESH=1.",
                path,
            )


def _slots(crawler: Crawler) -> list[FeedSlot]:
    exporter = crawler.get_extension(FeedExporter)
    return exporter.slots if exporter else []


def _flush(crawler: Crawler) -> None:
    for slot in _slots(crawler):
        if slot.file and not slot.feed_options.get("postprocessing") and not slot.file.closed:
            slot.file.flush()
