"""Keeps a run's feed files up to date with its crawl."""

from __future__ import annotations

import asyncio
import logging
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.extensions.feedexport import FeedExporter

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


def warn_of_overwriting(crawler: Crawler) -> None:
    """A run that resumes a job scrapes only what was left."""
    feeds = crawler.settings.getdict("FEEDS").items()
    if any(dict(feed).get("overwrite") and "time)s" not in str(uri) for uri, feed in feeds):
        logger.warning(
            "This run resumes a job, so the feed that it overwrites will lack the earlier items: "
            "append with -o, or start afresh with -s WEBMINE_REFRESH=1."
        )


def _flush(crawler: Crawler) -> None:
    feeds = crawler.get_extension(FeedExporter)
    for slot in feeds.slots if feeds else ():
        if slot.file and not slot.feed_options.get("postprocessing") and not slot.file.closed:
            slot.file.flush()
