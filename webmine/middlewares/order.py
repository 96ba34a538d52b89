"""Spider middlewares that order a spider's requests by a crawl strategy, on any scheduler."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar
from weakref import WeakKeyDictionary

from scrapy import signals
from scrapy.exceptions import NotConfigured
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware
from scrapy.utils.conf import build_component_list
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import load_object

from webmine.crawl.requests import as_fetch
from webmine.crawl.scrapy_errors import log_without_traceback
from webmine.crawl.scrapy_settings import own_config
from webmine.errors import UsageError
from webmine.frontier.strategies import Source, checked_key, load_strategy
from webmine.models import Link, unpack_links
from webmine.parse.results import ParseOptions, ParseResult

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Request, Response

# Steps of priority in one unit of a key. Scrapy keeps a queue, with JOBDIR a file, for each step.
STEPS = 32
_KEY = "webmine_key"
_SHARE = "webmine_share"


class StrategyMiddleware(BaseSpiderMiddleware):
    """Lowers each request's priority by its key under the strategy in WEBMINE_STRATEGY."""

    strategy_name: ClassVar[str | None] = None

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        log_without_traceback()
        misplaced = build_component_list(crawler.settings.getdict("DOWNLOADER_MIDDLEWARES"))
        if type(self) in map(load_object, misplaced):
            name = type(self).__name__
            raise UsageError(f"{name} is a spider middleware: move it to SPIDER_MIDDLEWARES.")
        config = own_config(crawler.settings)
        config = config.replace(WEBMINE_STRATEGY=self.strategy_name or config["WEBMINE_STRATEGY"])
        if config["WEBMINE_STRATEGY"] == "language" and not config["WEBMINE_LANGUAGE"]:
            raise NotConfigured("set WEBMINE_LANGUAGE to the wanted language, such as 'de'")
        self._strategy = load_strategy(config)
        self._processor = None
        if config["WEBMINE_LANGUAGE"] or self._strategy.repeats == "sum":
            from webmine.parse.processor import PageProcessor

            self._processor = PageProcessor(
                config, ParseOptions(bool(config["WEBMINE_LANGUAGE"]), False)
            )
        self._pages: WeakKeyDictionary[Response, tuple[float, dict[str, Link]]] = (
            WeakKeyDictionary()
        )
        self._clocks: dict[str, float] = {}
        if self._strategy.uniform:
            crawler.signals.connect(self._advance_clock, signals.request_reached_downloader)

    def get_processed_request(self, request: Request, response: Response | None) -> Request:
        link = Link(
            request.url, (request.meta["link_text"],) if "link_text" in request.meta else ()
        )
        source = Source(None, 0, 1.0, 1.0)
        if response is not None:
            confidence, links = self._page(response)
            share = response.meta.get(_SHARE, 1.0) / (len(links) or 1)
            source = Source(response.url, response.meta.get("depth", 0) + 1, share, confidence)
            link = links.get(request.url, link)
        key = checked_key(self._strategy, link, source)
        if self._strategy.uniform:
            key = request.meta[_KEY] = key + self._clocks.get(urlparse_cached(request).netloc, 0.0)
        elif self._strategy.repeats == "sum":
            request.meta[_SHARE] = source.share
        request.priority -= round(key * STEPS)
        return request

    def _page(self, response: Response) -> tuple[float, dict[str, Link]]:
        """Return the confidence that the page is in the wanted language, and its links."""
        if response not in self._pages:
            parsed = ParseResult()
            if self._processor and response.url.startswith("http") and hasattr(response, "body"):
                parsed = self._processor.analyse(as_fetch(response.url, response, ""), False)
            links = unpack_links(parsed.links.links) if parsed.links else []
            self._pages[response] = parsed.wanted_confidence, {link.url: link for link in links}
        return self._pages[response]

    def _advance_clock(self, request: Request) -> None:
        host = urlparse_cached(request).netloc
        self._clocks[host] = max(self._clocks.get(host, 0.0), request.meta.get(_KEY, 0.0))


class RandomOrderMiddleware(StrategyMiddleware):
    """Makes the next request of a host a nearly uniform pick among those that wait."""

    strategy_name = "random"


class LanguagePriorityMiddleware(StrategyMiddleware):
    """Puts first the requests from pages that are surest to be in WEBMINE_LANGUAGE."""

    strategy_name = "language"
