"""aiohttp, set up for a crawl: guarded addresses, few idle sockets, no hidden second request."""

from __future__ import annotations

import socket
import ssl
from collections.abc import Mapping
from typing import Any, ClassVar

import aiohttp
import certifi
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

from webmine.errors import UsageError
from webmine.handlers.address_guard import AddressGuard

MAX_KEPT_CONNECTIONS = 256
KEEP_ALIVE_SECONDS = 15
MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 256


def open_session(guard: AddressGuard | None) -> aiohttp.ClientSession:
    """A session with no guard is for proxies, which the user chose."""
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
    """Connects to the very addresses that were checked, so a second DNS answer changes nothing."""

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
