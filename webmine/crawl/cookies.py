"""Shares the cookies of Scrapy's CookiesMiddleware between the runs and workers of a job."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Request, Response

from webmine.crawl.cipher import Cipher
from webmine.crawl.crawl_store import CrawlStore
from webmine.crawl.dbthread import DatabaseThread
from webmine.urls.normalize import host_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

# A cookie may become visible a moment after the time that it is stamped with.
_OVERLAP = timedelta(seconds=5)


class _CookieEvent(NamedTuple):
    jar: Any
    url: str
    header: bytes | None
    cookies: Any


class SharedCookies:
    """The last event that set each cookie. Another process replays it into its own jars."""

    def __init__(
        self, crawler: Crawler, database: DatabaseThread, cipher: Callable[[], Cipher]
    ) -> None:
        self._crawler = crawler
        self._database = database
        self._cipher = cipher
        self._unsaved: dict[bytes, bytes] = {}
        self._applied: dict[bytes, bytes] = {}
        self._read_until: datetime | None = None

    def note(self, request: Request, response: Response) -> None:
        """Take note of the cookies that a request has set, or its response."""
        jar, url = request.meta.get("cookiejar"), request.url
        if request.meta.get("dont_merge_cookies"):
            return
        if cookies := request.cookies:
            names = sorted(
                map(str, cookies if isinstance(cookies, dict) else (c["name"] for c in cookies))
            )
            self._add(repr(names).encode(), _CookieEvent(jar, url, None, cookies))
        for header in response.headers.getlist("Set-Cookie"):
            name, *attributes = header.split(b";")
            where = sorted(
                e.strip() for e in attributes if e.strip().lower().startswith((b"path", b"domain"))
            )
            self._add(
                b";".join([name.partition(b"=")[0], *where]), _CookieEvent(jar, url, header, None)
            )

    def take_unsaved(self) -> dict[bytes, bytes]:
        unsaved, self._unsaved = self._unsaved, {}
        return unsaved

    async def load(self) -> None:
        """Replay the cookies that others have stored since the last call."""
        if (middleware := self._crawler.get_downloader_middleware(CookiesMiddleware)) is None:
            return
        for stored in await self._database.call(CrawlStore.cookies_since, self._read_until):
            self._read_until = stored.at - _OVERLAP
            if self._applied.get(stored.id) == stored.sealed or stored.id in self._unsaved:
                continue
            self._applied[stored.id] = stored.sealed
            jar, url, header, cookies = self._cipher().open(stored.sealed)
            request = Request(url, cookies=cookies, meta={"cookiejar": jar})
            middleware.process_request(request)
            middleware.process_response(request, Response(url, headers={"Set-Cookie": header}))

    def _add(self, name: bytes, event: _CookieEvent) -> None:
        cipher = self._cipher()
        cookie_id = cipher.digest(repr(event.jar).encode(), host_of(event.url + "/").encode(), name)
        self._unsaved.pop(cookie_id, None)
        self._unsaved[cookie_id] = self._applied[cookie_id] = cipher.seal(tuple(event))
