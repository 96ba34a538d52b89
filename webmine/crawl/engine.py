"""The four things that webmine needs of Scrapy's engine, and that it has no public way for."""

from __future__ import annotations

from collections.abc import Set
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler


def wake(crawler: Crawler) -> None:
    """Make the engine ask its scheduler for requests now, and not at its next heartbeat."""
    if crawler.engine.running and (slot := crawler.engine._slot):
        slot.nextcall.schedule()


def requests_in_progress(crawler: Crawler) -> Set[Request]:
    """Return the requests whose download, callback or items are not finished."""
    return slot.inprogress if (slot := crawler.engine._slot) else frozenset()


def close_idle_scraper(crawler: Crawler) -> None:
    """Let a stopping crawl end. Scrapy 2.19 checks after a response, not after a start item."""
    scraper = crawler.engine.scraper
    if scraper.slot and scraper.slot.closing and not scraper.slot.closing.called:
        scraper._check_if_closing()


def is_closing(crawler: Crawler) -> bool:
    return bool((slot := crawler.engine._slot) and slot.closing)
