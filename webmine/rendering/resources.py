"""Fetches what a page's scripts ask for, through the crawl's own HTTP handler.

So the address guard, the size limit, the proxy and the agent's name hold for all of it.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Container
from typing import TYPE_CHECKING

from scrapy.http import Request, Response
from yarl import URL

from webmine.errors import FetchError
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.http import HttpHandler
from webmine.urls.normalize import origin_of, resolve

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

_CACHE_BYTES = 32 * 1024**2
_CACHE_ENTRIES = 1000
_NOTED_COOKIES = 10_000
_MAX_REDIRECTS = 5
_ANONYMOUS = {
    "WEBMINE_BASIC_AUTH": {},
    "WEBMINE_HOST_HEADERS": {},
    "HTTPAUTH_USER": "",
    "HTTPAUTH_PASS": "",
    "COOKIES_ENABLED": False,
}


class ResourceFetcher:
    """Fetches the scripts and data that rendered pages request."""

    def __init__(self, crawler: Crawler) -> None:
        self._own_site = HttpHandler.from_crawler(crawler)
        # A page must not borrow the credentials or cookies that the crawl holds for another site.
        self._other_sites = HttpHandler(
            {**crawler.settings, **_ANONYMOUS}, AddressGuard.of(crawler)
        )
        self._scripts: OrderedDict[tuple[str, str], Response] = OrderedDict()
        self._cached_bytes = 0
        self._servers_cookies: OrderedDict[str, None] = OrderedDict()

    async def close(self) -> None:
        await self._other_sites.close()

    def csrf_cookies(self, url: str) -> list[str]:
        jars = self._own_site.cookies
        return jars.csrf_cookies(URL(url, encoded=True)) if jars else []

    def note_cookies(self, set_cookies: list[str]) -> None:
        """Take note of the servers' cookies that the browser is given. Its copies go stale."""
        for each in set_cookies:
            self._servers_cookies[pair := each.partition(";")[0].strip()] = None
            self._servers_cookies.move_to_end(pair)
        while len(self._servers_cookies) > _NOTED_COOKIES:
            self._servers_cookies.popitem(last=False)

    async def script(self, request: Request, origin: str) -> Response:
        """Fetch a script through a cache, since a site's pages share their scripts."""
        key = (origin, request.url)
        if key in self._scripts:
            self._scripts.move_to_end(key)
            return self._scripts[key]
        response = await self.fetch(request, origin)
        if response.status == 200 and key not in self._scripts:
            self._scripts[key] = response
            self._cached_bytes += len(response.body)
            while self._cached_bytes > _CACHE_BYTES or len(self._scripts) > _CACHE_ENTRIES:
                self._cached_bytes -= len(self._scripts.popitem(last=False)[1].body)
        return response

    async def fetch(self, request: Request, origin: str) -> Response:
        """Fetch a resource and follow its redirects, which the browser would not route to us."""
        cookies = request.headers.pop("Cookie", [b""])[0].decode(errors="replace")
        first = origin_of(request.url)
        # The browser may know a login's cookies from its page.
        if first != origin and self._own_site.has_credentials:
            cookies = ""
        for _ in range(_MAX_REDIRECTS + 1):
            if not request.url.startswith(("http://", "https://")):
                raise FetchError("bad-redirect", "a script's request left the web")
            handler = self._own_site if origin_of(request.url) == origin else self._other_sites
            # The browser chose them for the first hop's origin.
            sent = cookies if origin_of(request.url) == first else ""
            response = await handler.download_request(
                _with_cookies(request, sent, handler, self._servers_cookies)
            )
            location = response.headers.get("Location")
            if not (location and 300 <= response.status < 400):
                return response
            request = request.replace(url=resolve(location.decode("latin-1"), request.url))
            if response.status not in (307, 308):
                request = request.replace(method="GET", body=b"")
        raise FetchError("too-many-redirects")


def _with_cookies(
    request: Request, cookies: str, handler: HttpHandler, servers: Container[str]
) -> Request:
    """Add those of the browser's cookies that the handler does not send by itself.

    Of a cookie that came from the *servers*, the handler has the latest value.
    """
    if not cookies:
        return request
    headers = handler.headers.for_request(request, origin_of(request.url), plain=False)
    configured = headers.get("Cookie", "")
    kept = handler.cookies.header(URL(request.url, encoded=True), {}, {}) if handler.cookies else ""
    sent = set(map(str.strip, f"{configured};{kept}".split(";")))
    names = {pair.partition("=")[0] for pair in kept.split("; ")}
    new = [
        pair
        for pair in cookies.split("; ")
        if pair not in sent and not (pair in servers and pair.partition("=")[0] in names)
    ]
    header = "; ".join(filter(None, [configured, *new]))
    return request.replace(headers={**request.headers, "Cookie": header}) if new else request
