"""The download handler of a crawl that renders: HTTP first, then Chromium where it is needed.

Both are one download, so a host's pause starts when its page has stopped loading.
"""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from scrapy.http import Request, Response

from webmine.errors import FetchError, WebmineError
from webmine.handlers.http import RETRY_AFTER, ROBOTS, HttpHandler
from webmine.handlers.responses import body_file
from webmine.parse.mediatypes import is_html
from webmine.parse.xhtml import as_html, is_served_as_xhtml
from webmine.rendering.browser import BrowserPool
from webmine.rendering.detection import looks_script_built
from webmine.rendering.page_load import PageLoad, header_text
from webmine.rendering.resources import ResourceFetcher
from webmine.urls.normalize import path_and_query, route_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

_ATTEMPTS = 2
_HANDLERS: WeakValueDictionary[Crawler, RenderingHandler] = WeakValueDictionary()


class RenderingHandler:
    """The Scrapy download handler that fetches by HTTP and renders pages in Chromium."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._always = crawler.settings["WEBMINE_RENDER"] == "always"
        self._browsers = BrowserPool(crawler)
        self._resources = ResourceFetcher(crawler)
        self._http = HttpHandler.from_crawler(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> RenderingHandler:
        """Return the crawler's one handler, so that http and https share a browser."""
        return _HANDLERS.get(crawler) or _HANDLERS.setdefault(crawler, cls(crawler))

    async def download_request(self, request: Request) -> Response:
        if ROBOTS in request.meta:  # It may have been redirected to any page.
            return await self._http.download_request(request)
        request.meta.pop(RETRY_AFTER, None)
        response = await self._http.download_request(request)
        if body_file(request) or not _is_web_page(response):
            return response
        page = _in_html_syntax(response)
        needs_scripts = bool(route_of(request.url)) or looks_script_built(page.body)
        if not (self._always or needs_scripts):
            return response
        for _ in range(_ATTEMPTS):
            try:
                return await self._render(request, page)
            except TimeoutError:
                seconds = self._crawler.settings["WEBMINE_RENDER_TIMEOUT"]
                failure = FetchError("render-timeout", f"not rendered after {seconds:g} s, twice")
            except (FetchError, WebmineError):
                raise
            except Exception as error:  # Playwright reports a dead driver as a bare Exception.
                failure = FetchError("render-failed", str(error).partition("\n")[0])
            logger.debug("Could not render %s: %s", response.url, failure)
            self._crawler.stats.inc_value(f"webmine/{failure.reason}")
        if needs_scripts:
            raise failure
        return response

    async def _render(self, request: Request, response: Response) -> Response:
        load = PageLoad(response, self._resources, self._crawler.settings)
        async with self._browsers.acquire() as browser:
            try:
                return await load.render(browser)
            except Exception as error:
                browser.broken |= not isinstance(error, TimeoutError | FetchError)
                raise
            finally:
                if load.retry_after:
                    request.meta[RETRY_AFTER] = load.retry_after

    async def close(self) -> None:
        await self._browsers.close()
        await self._resources.close()
        await self._http.close()


def _in_html_syntax(response: Response) -> Response:
    """The browser is given HTML, in which XHTML's ``<script/>`` would swallow the page."""
    if not is_served_as_xhtml(header_text(response, "Content-Type"), response.url):
        return response
    # Latin-1 leaves the bytes in their own encoding.
    return response.replace(body=as_html(response.body.decode("latin-1")).encode("latin-1"))


def _is_web_page(response: Response) -> bool:
    if response.status != 200 or path_and_query(response.url) == "/robots.txt":
        return False
    return is_html(response.body, header_text(response, "Content-Type"), response.url)
