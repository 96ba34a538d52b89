"""Refuses what robots.txt forbids."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from scrapy.exceptions import NotConfigured

from webmine.crawling.dispatcher import Refused
from webmine.crawling.errands import errand_of
from webmine.errors import FetchError

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler


class RobotsMiddleware:
    """No request waits here: a host's URLs stay in the frontier until its rules have arrived."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        errand = errand_of(request)
        if errand is None or errand.robots is None:
            return
        if fault := errand.robots.fault:
            raise FetchError(*fault)
        if line := errand.robots.rules.refusal(errand.url):
            raise Refused(line)
