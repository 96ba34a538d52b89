"""Refuses what robots.txt forbids."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from scrapy.exceptions import NotConfigured

from webmine.crawl.requests import RobotsDisallowed, fetch_item_of
from webmine.errors import FetchError

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler


class RobotsMiddleware:
    """The robots.txt check. No request waits here: URLs stay queued until the rules arrive."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        item = fetch_item_of(request)
        if item is None or item.robots is None:
            return
        if failure := item.robots.failure:
            raise FetchError(*failure)
        if line := item.robots.rules.refusal(item.url):
            raise RobotsDisallowed(line)
