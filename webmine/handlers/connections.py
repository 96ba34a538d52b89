"""HTTP connections: the aiohttp session, TLS verification and proxies."""

from __future__ import annotations

import socket
import ssl
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import certifi
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from yarl import URL

from webmine.errors import UsageError
from webmine.handlers.address_guard import AddressGuard

MAX_KEPT_CONNECTIONS = 256
KEEP_ALIVE_SECONDS = 15
MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 256


def open_session(guard: AddressGuard | None) -> aiohttp.ClientSession:
    """Return a session for crawling. *guard* is None for proxies, which the user chose."""
    connector = aiohttp.TCPConnector(
        limit=0,
        resolver=_GuardedResolver(guard) if guard else None,
        use_dns_cache=guard is None,
        keepalive_timeout=KEEP_ALIVE_SECONDS,
    )
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        response_class=_Response,
        timeout=aiohttp.ClientTimeout(),
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
        max_headers=MAX_HEADERS,
    )


def tls_context(settings: Mapping[str, Any]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    if not settings["DOWNLOAD_VERIFY_CERTIFICATES"]:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
    context.load_default_certs()
    # Some Pythons come with no authorities at all.
    context.load_verify_locations(certifi.where())
    if path := settings["WEBMINE_CA_FILE"]:
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise UsageError(
                f"WEBMINE_CA_FILE {path} cannot be read ({error.strerror}): name a PEM file."
            ) from None
    return context


class _GuardedResolver(AbstractResolver):
    """A resolver that returns the checked addresses, which prevents DNS rebinding."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.addresses(host)
        ]

    async def close(self) -> None:
        pass


class _Response(aiohttp.ClientResponse):
    """A response that limits idle connections and prevents aiohttp's automatic retry."""

    # Shared by all sessions, as the limit on open files is.
    _kept: ClassVar[set[ResponseHandler]] = set()

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        protocol = connection.protocol
        if protocol is None or protocol in self._kept:
            return await super().start(connection)
        self._keep_if_room(protocol)
        try:
            return await super().start(connection)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            # aiohttp would ask again at once. That is only right if a kept connection went stale.
            raise aiohttp.ClientConnectionError("the server hung up without an answer") from error

    def _keep_if_room(self, protocol: ResponseHandler) -> None:
        self._kept.difference_update([each for each in self._kept if not each.is_connected()])
        if len(self._kept) < MAX_KEPT_CONNECTIONS:
            self._kept.add(protocol)
        else:
            protocol.force_close()


class ProxySelector:
    """Chooses each request's proxy, from the settings and the environment."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        variables = getproxies_environment() if settings["HTTPPROXY_ENABLED"] else {}
        self._by_scheme = {}
        for scheme in ("http", "https"):
            if chosen := settings["WEBMINE_PROXY"]:
                self._by_scheme[scheme] = proxy_url(chosen, "WEBMINE_PROXY")
            elif name := next((each for each in (scheme, "all") if each in variables), None):
                self._by_scheme[scheme] = proxy_url(variables[name], f"The variable {name}_proxy")
        direct = [*settings["WEBMINE_NO_PROXY"], *variables.get("no", "").split(",")]
        names = [name.strip().removeprefix("*.") for name in direct]
        self._direct = {"no": "*" if "*" in names else ",".join(names)}

    def choose(self, scheme: str, host: str) -> URL | None:
        proxy = self._by_scheme.get(scheme)
        return None if proxy is None or proxy_bypass_environment(host, self._direct) else proxy


@lru_cache(maxsize=256)
def proxy_url(text: str, source: str) -> URL:
    try:
        url = URL(text if "://" in text else f"http://{text}")
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    except ValueError:
        pass
    # The value is not repeated, as it may hold a password.
    raise UsageError(
        f"{source} names no HTTP proxy: write http://host:port. SOCKS is not supported."
    )
