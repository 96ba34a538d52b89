"""The download handler for http and https.

It does the work of Scrapy's stock downloader middlewares (headers, credentials, proxy, cookies,
decoding) in one pass. Redirects and retries are left to the scheduler, which keeps them polite.
"""

from __future__ import annotations

import asyncio
import os
import ssl
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import aiohttp
from scrapy.http import Request, Response
from yarl import URL

from webmine.errors import FetchError, UsageError
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.connections import ProxySelector, open_session, proxy_url, tls_context
from webmine.handlers.cookies import CookieJars
from webmine.handlers.headers import RequestHeaders
from webmine.urls.normalize import host_of, origin_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

_DECODED = ("gzip", "deflate", "br", "zstd")
_HANDLERS: WeakKeyDictionary[Crawler, HttpHandler] = WeakKeyDictionary()


def check_settings(settings: Mapping[str, Any]) -> None:
    """Validate the HTTP settings now, since Scrapy would only log the error for each request."""
    HttpHandler(settings, AddressGuard(settings))
    if settings["WEBMINE_CA_FILE"]:
        tls_context(settings)


class HttpHandler:
    """The Scrapy download handler for HTTP and HTTPS, built on aiohttp.

    Raises only FetchError. A body that was cut at the size limit has the flag "truncated".
    """

    lazy = True

    def __init__(self, settings: Mapping[str, Any], guard: AddressGuard) -> None:
        self.headers = RequestHeaders(settings)
        self._settings = settings
        self._guard = guard
        self._proxies = ProxySelector(settings)
        self._cookies = CookieJars() if settings["COOKIES_ENABLED"] else None
        self._timeout: float = settings["DOWNLOAD_TIMEOUT"]
        self._max_size: int = settings["DOWNLOAD_MAXSIZE"]
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> HttpHandler:
        """Return the crawler's one handler, so that http and https share cookies."""
        if crawler not in _HANDLERS:
            _HANDLERS[crawler] = cls(crawler.settings, AddressGuard.of(crawler))
        return _HANDLERS[crawler]

    async def download_request(self, request: Request) -> Response:
        seconds = request.meta.get("download_timeout", self._timeout)
        try:
            async with asyncio.timeout(seconds or None) as deadline:
                return await self._download(request)
        except (aiohttp.ClientError, OSError, ValueError, UsageError) as error:
            if deadline.expired():
                raise FetchError("timeout", f"not done after {seconds:g} s", retry=True) from None
            raise _as_fetch_error(error) from None

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def _download(self, request: Request) -> Response:
        meta = request.meta
        url = _verbatim(request.url)
        if "proxy" in meta:
            proxy = proxy_url(meta["proxy"], 'meta["proxy"]') if meta["proxy"] else None
        else:
            proxy = self._proxies.choose(url.scheme, host_of(request.url))
        await self._check_address(url, meta.get("webmine_seed", False), proxy is not None)

        headers = self.headers.for_origin(origin_of(request.url))
        if request.headers:
            headers |= {str(k): v for k, v in request.headers.to_unicode_dict().items()}
        if self._cookies and (cookies := self._cookies.header(url)):
            headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), cookies)))

        started = asyncio.get_running_loop().time()
        async with self._session(proxy is not None).request(
            request.method,
            url,
            data=request.body or None,
            headers=headers,
            proxy=proxy,
            ssl=self._tls if url.scheme == "https" else True,
            allow_redirects=False,
        ) as reply:
            meta["download_latency"] = asyncio.get_running_loop().time() - started
            body, truncated = await _read(reply, meta.get("download_maxsize", self._max_size))
        if self._cookies and (set_cookies := reply.headers.getall("Set-Cookie", None)):
            self._cookies.remember(url, set_cookies)
        return _response(request, reply, body, truncated)

    async def _check_address(self, url: URL, seed: bool, proxied: bool) -> None:
        try:
            await self._guard.addresses(url.raw_host or "", seed)
        except FetchError as error:
            # Behind a proxy, it is common that only the proxy can resolve outside names.
            if not (proxied and error.reason == "dns"):
                raise

    def _session(self, proxied: bool) -> aiohttp.ClientSession:
        if proxied not in self._sessions:
            self._sessions[proxied] = open_session(None if proxied else self._guard)
        return self._sessions[proxied]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)


def _verbatim(text: str) -> URL:
    url = URL(text, encoded=True)
    if text.endswith("?") and not url.raw_query_string:
        return url.with_path(url.raw_path + "?", encoded=True)
    return url


async def _read(reply: aiohttp.ClientResponse, limit: int) -> tuple[bytes, bool]:
    """Return the decoded body, up to *limit*, and whether it was truncated.

    aiohttp decodes a chunk at a time, so a compression bomb is never unpacked beyond the limit.
    """
    chunks = []
    size = 0
    while chunk := await reply.content.readany():
        chunks.append(chunk)
        size += len(chunk)
        if limit and size > limit:
            chunks[-1] = chunk[: limit - size]
            reply.close()
            return b"".join(chunks), True
    return b"".join(chunks), False


def _response(
    request: Request, reply: aiohttp.ClientResponse, body: bytes, truncated: bool
) -> Response:
    flags = ["truncated"] if truncated else None
    response = Response(request.url, reply.status, body=body, flags=flags, request=request)
    headers: dict[bytes, list[bytes]] = {}
    for name, value in reply.raw_headers:
        headers.setdefault(name.title(), []).append(value)
    if reply.headers.get("Content-Encoding", "").lower() in _DECODED:
        del headers[b"Content-Encoding"]
        headers.pop(b"Content-Length", None)
    # These are in Scrapy's form already, and its own update() takes five times as long.
    dict.update(response.headers, headers)
    return response


def _as_fetch_error(error: Exception) -> FetchError:
    """Convert an exception, leaving out any message that could hold a proxy's password."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", "it cannot be verified")
            fix = "set WEBMINE_CA_FILE, or DOWNLOAD_VERIFY_CERTIFICATES=false"
            return FetchError("certificate", f"{cause} ({fix})", host_wide=True)
        case aiohttp.ClientHttpProxyError():
            return FetchError("proxy", f"the proxy said {error.status}", retry=True, host_wide=True)
        case aiohttp.ClientSSLError():
            cause = getattr(error.os_error, "reason", None) or "the handshake failed"
            return FetchError("tls", cause, retry=True, host_wide=True)
        case aiohttp.ClientConnectorError():
            reason = (
                "proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else "connection"
            )
            cause = (
                os.strerror(error.errno) if error.errno and error.errno > 0 else "cannot connect"
            )
            detail = f"{error.host}:{error.port}: {cause}"
            return FetchError(reason, detail, retry=True, host_wide=True)
        case aiohttp.ClientResponseError():
            return FetchError("bad-response", " ".join(error.message.split())[:200], retry=True)
        case aiohttp.ClientPayloadError():
            return FetchError(
                "bad-response", "the body is cut short or wrongly encoded", retry=True
            )
        case UsageError():
            return FetchError("proxy", str(error))
        case ValueError():
            return FetchError("bad-request", "the URL or a header cannot be sent")
        case aiohttp.ServerDisconnectedError():
            return FetchError("connection", "the server hung up without an answer", retry=True)
    return FetchError("connection", str(error) or type(error).__name__, retry=True)
