"""Basic authentication for the requests that a built-in spider's subclass makes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware

if TYPE_CHECKING:
    from scrapy.crawler import Crawler


class RequestAuthMiddleware(HttpAuthMiddleware):
    """Scrapy's middleware for ``meta["http_user"]`` alone: the HTTP handler reads the settings."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls()
