"""The download handler for http and https.

It does the work of Scrapy's stock downloader middlewares (headers, credentials, proxy, cookies,
decoding) in one pass. Redirects and retries are left to the scheduler, which keeps them polite.

A request with ``meta["webmine_plain"]`` has been through those middlewares. It is sent as it is,
with only the headers that are configured for its host.
"""

from __future__ import annotations

import asyncio
import logging
import ssl
from collections.abc import Mapping
from contextlib import nullcontext
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, BinaryIO, cast
from weakref import WeakKeyDictionary, ref

import aiohttp
from multidict import CIMultiDict
from scrapy.http import Headers, Request, Response
from yarl import URL

from webmine.config import fetch_config
from webmine.errors import FetchError, UsageError
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.bodies import BodyReader, readable_robots
from webmine.handlers.connections import Reply, bind_address, open_session, tls_context
from webmine.handlers.cookies import CookieJars
from webmine.handlers.echoes import ECHOED, echoed_tokens
from webmine.handlers.failures import as_fetch_error, for_scrapy, proxy_refusal, too_large
from webmine.handlers.headers import RequestHeaders
from webmine.handlers.logins import WITHOUT, Credentials
from webmine.handlers.proxies import ProxySelector, is_denial, proxy_url
from webmine.handlers.responses import body_file, file_response, typed_response
from webmine.handlers.signals import DownloadSignals
from webmine.urls.actions import has_credentials
from webmine.urls.normalize import host_of, origin_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

PLAIN = "webmine_plain"
#: The meta key of a request for a robots.txt, which fails unless its body can be read as text.
ROBOTS = "webmine_robots"
#: The meta key of the seconds of rest that a rendered page's origin has asked of its scripts.
RETRY_AFTER = "webmine_retry_after"

_AUTOMATIC_HEADERS = ("Accept", "Accept-Encoding", "Content-Type", "User-Agent")
_FALSE = ("false", "0")
_HANDLERS: WeakKeyDictionary[Crawler, HttpHandler] = WeakKeyDictionary()


def check_settings(settings: Mapping[str, Any]) -> None:
    """Validate the HTTP settings now, since Scrapy would only log the error for each request."""
    HttpHandler(settings, AddressGuard(settings)).headers.check()
    tls_context(fetch_config(settings), authorities=False)


class HttpHandler:
    """The Scrapy download handler for HTTP and HTTPS, built on aiohttp.

    Raises FetchError. A body that was cut at the size limit has the flag "truncated".
    """

    lazy = True

    def __init__(
        self, settings: Mapping[str, Any], guard: AddressGuard, crawler: Crawler | None = None
    ) -> None:
        self._settings = settings = fetch_config(settings)
        self.headers = RequestHeaders(settings)
        self._guard = guard
        self._crawler = ref(crawler) if crawler else lambda: None
        self._proxies = ProxySelector(settings)
        self.cookies = CookieJars(settings) if settings["COOKIES_ENABLED"] else None
        self.has_credentials = has_credentials(settings)
        self._timeout: float = settings["DOWNLOAD_TIMEOUT"]
        self._max_size: int = settings["DOWNLOAD_MAXSIZE"]
        self._whole_only = str(settings.get("DOWNLOAD_FAIL_ON_DATALOSS")).lower() not in _FALSE
        self._bind = bind_address(settings.get("DOWNLOAD_BIND_ADDRESS"))
        self._sessions: dict[tuple[bool, str], aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> HttpHandler:
        """Return the crawler's one handler, so that http and https share cookies."""
        if crawler not in _HANDLERS:
            _HANDLERS[crawler] = cls(crawler.settings, AddressGuard.of(crawler), crawler)
        return _HANDLERS[crawler]

    async def download_request(self, request: Request) -> Response:
        # A file that cannot be opened is no fault of the server.
        with path.open("wb") if (path := body_file(request)) else nullcontext() as file:
            return await self._download_in_time(request, file)

    async def _download_in_time(self, request: Request, file: BinaryIO | None) -> Response:
        seconds = float(request.meta.get("download_timeout", self._timeout) or 0)
        try:
            async with asyncio.timeout(seconds or None) as deadline:
                return await self._download(request, file)
        except (FetchError, aiohttp.ClientError, OSError, ValueError, UsageError) as error:
            failure = as_fetch_error(error, request.url)
        if deadline.expired():
            failure = FetchError("timeout", f"not done after {seconds:g} s", retry=True)
        raise for_scrapy(failure)

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def _download(self, request: Request, file: BinaryIO | None) -> Response:
        meta = request.meta
        plain = meta.get(PLAIN, False)
        url = _verbatim(request.url)
        if "proxy" in meta:
            proxy = proxy_url(meta["proxy"], 'meta["proxy"]') if meta["proxy"] else None
        else:
            proxy = self._proxies.choose(url.scheme, host_of(request.url))
        await self._check_address(url, meta.get("webmine_seed", False), proxy is not None)

        headers = self.headers.for_request(request, origin_of(request.url), plain=plain)
        if meta.get(WITHOUT) == Credentials.HEADERS:
            for name in self.headers.credentials(origin_of(request.url)):
                del headers[name]
        jars = None if plain or WITHOUT in meta else self.cookies
        if jars and (cookies := jars.header(url, request.cookies, meta)):
            headers["Cookie"] = "; ".join([*headers.getall("Cookie", ()), cookies])
        if file and "Accept-Encoding" not in request.headers:
            headers["Accept-Encoding"] = "identity"
        # Inside a tunnel, or with no proxy, these would reach the site.
        for_proxy = _take_proxy_headers(headers, request)
        if proxy and url.scheme != "https":
            headers.update(for_proxy)
        if proxy and not plain:
            # A caching proxy would hide edits, deletions and new robots rules. Some open tunnels.
            headers.setdefault("Cache-Control", "max-age=0")

        started = asyncio.get_running_loop().time()
        async with self._session(proxy is not None, meta.get("bindaddress")).request(
            request.method,
            url,
            data=request.body or None,
            headers=headers,
            skip_auto_headers=_AUTOMATIC_HEADERS if plain else None,
            proxy=proxy,
            proxy_headers=for_proxy if proxy and url.scheme == "https" else None,
            ssl=self._tls if "https" in (url.scheme, proxy and proxy.scheme) else True,
            allow_redirects=False,
        ) as reply:
            meta["download_latency"] = asyncio.get_running_loop().time() - started
            if proxy and url.scheme != "https":
                _check_proxys_answer(reply, meta)
            response = await self._receive(request, cast("Reply", reply), file)
        if jars and (set_cookies := reply.headers.getall("Set-Cookie", None)):
            jars.remember(url, set_cookies, meta)
        secrets = (*headers.getall("Cookie", ()), *headers.getall("Authorization", ()))
        may_be_logged_in = (plain or self.has_credentials) and not file
        if secrets and may_be_logged_in and (tokens := echoed_tokens(secrets, response.body)):
            meta[ECHOED] = tokens
        return response

    async def _receive(self, request: Request, reply: Reply, file: BinaryIO | None) -> Response:
        headers = _scrapy_headers(reply)
        if signals := DownloadSignals.if_wanted(self._crawler(), request):
            signals.headers_received(headers, reply.content_length)
        meta = request.meta
        limit = int(meta.get("download_maxsize", self._max_size))
        is_spiders = meta.get(PLAIN) and not meta.get(ROBOTS)
        has_body = request.method != "HEAD" and reply.status != HTTPStatus.NOT_MODIFIED
        is_wanted = has_body and not (signals and signals.stop)
        if is_spiders and is_wanted and 0 < limit < (reply.content_length or 0):
            raise too_large(request.url)
        reader = BodyReader(reply, limit, file, sitemaps="download_maxsize" not in meta)
        strict = not meta.get(PLAIN) or meta.get("download_fail_on_dataloss", self._whole_only)
        body = await reader.read(signals, fail_on_dataloss=strict)
        if meta.get(ROBOTS) and 200 <= reply.status < 300:
            body = readable_robots(body, reader, limit)
        if reader.decoder and has_body:
            del headers[b"Content-Encoding"]
            if not is_spiders:
                headers.pop(b"Content-Length", None)
        flags = ["truncated"] * (reader.truncated or reader.broken) + ["dataloss"] * reader.broken
        protocol = "HTTP/1.0" if reply.version == aiohttp.HttpVersion10 else "HTTP/1.1"
        details = {
            "flags": flags,
            "certificate": reply.certificate,
            "ip_address": reply.ip_address,
            "protocol": protocol,
        }
        if not file:
            response = typed_response(request, reply.status, headers, body, **details)
        elif reader.truncated:
            raise too_large(request.url)
        else:
            response = file_response(request, reply.status, headers, **details)
        if signals:
            signals.finish(response)
        return response

    async def _check_address(self, url: URL, seed: bool, proxied: bool) -> None:
        try:
            await self._guard.addresses(url.raw_host or "", seed)
        except FetchError as error:
            # Behind a proxy, it is common that only the proxy can resolve outside names.
            if not (proxied and error.reason == "dns"):
                raise

    def _session(self, proxied: bool, bind: object) -> aiohttp.ClientSession:
        key = (proxied, str(bind))
        if key not in self._sessions:
            address = bind_address(bind) or self._bind
            guard, idle = None if proxied else self._guard, self._settings["WEBMINE_IDLE_TIMEOUT"]
            self._sessions[key] = open_session(guard, address, idle)
        return self._sessions[key]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)


def _check_proxys_answer(reply: aiohttp.ClientResponse, meta: Mapping[str, Any]) -> None:
    """For a page, a refusal may be the proxy's rule for that URL alone."""
    denied = is_denial(reply.status, reply.headers)
    if ROBOTS in meta and (denied or reply.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED):
        raise proxy_refusal(reply.status)
    if denied and not meta.get(PLAIN):
        raise proxy_refusal(reply.status, host_wide=False)


def _take_proxy_headers(headers: CIMultiDict[str], request: Request) -> dict[str, str]:
    login = headers.popall("Proxy-Authorization", None)
    taken = {"Proxy-Authorization": login[-1]} if login else {}
    if given := request.meta.get("proxy_headers"):
        taken.update(Headers(given).to_tuple_list())
    return taken


def _verbatim(text: str) -> URL:
    url = URL(text, encoded=True)
    if text.endswith("?") and not url.raw_query_string:
        return url.with_path(url.raw_path + "?", encoded=True)
    return url


def _scrapy_headers(reply: Reply) -> Headers:
    values: dict[bytes, list[bytes]] = {}
    for name, value in reply.raw_headers:
        values.setdefault(name.title(), []).append(value)
    headers = Headers()
    # These are in Scrapy's form already, and its own update() takes five times as long.
    dict.update(headers, values)
    return headers
