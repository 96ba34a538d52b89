"""HTTP connections: the aiohttp session and TLS verification."""

from __future__ import annotations

import asyncio
import socket
import ssl
from collections.abc import Mapping
from functools import lru_cache, partial
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any, ClassVar

import aiohttp
import certifi
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

from webmine.errors import UsageError
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.framing import MAX_HEAD_BYTES, MAX_HEADERS, LenientProtocol

MAX_KEPT_CONNECTIONS = 256
KEEP_ALIVE_SECONDS = 15
_TLS_VERSIONS = {
    "tlsv1.0": ssl.TLSVersion.TLSv1,
    "tlsv1.1": ssl.TLSVersion.TLSv1_1,
    "tlsv1.2": ssl.TLSVersion.TLSv1_2,
    "tlsv1.3": ssl.TLSVersion.TLSv1_3,
}
# Python names it from 3.12 on. Browsers, too, talk to servers that lack RFC 5746.
_OP_LEGACY_SERVER_CONNECT = 0x4

BindAddress = tuple[str, int]
_ip_address = lru_cache(maxsize=1024)(ip_address)


def open_session(
    guard: AddressGuard | None, bind: BindAddress | None, idle_seconds: float
) -> aiohttp.ClientSession:
    """Return a session for crawling. *guard* is None for proxies, which the user chose."""
    connector = _Connector(
        limit=0,
        local_addr=bind,
        # With aiodns installed, aiohttp's default would not ask the system, as for proxy.local.
        resolver=_GuardedResolver(guard) if guard else aiohttp.ThreadedResolver(),
        use_dns_cache=guard is None,
        keepalive_timeout=KEEP_ALIVE_SECONDS,
    )
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        response_class=Reply,
        timeout=aiohttp.ClientTimeout(
            sock_connect=idle_seconds or None, sock_read=idle_seconds or None
        ),
        auto_decompress=False,
        max_line_size=MAX_HEAD_BYTES,
        max_field_size=MAX_HEAD_BYTES,
        max_headers=MAX_HEADERS,
    )


def bind_address(value: Any) -> BindAddress | None:
    """Read DOWNLOAD_BIND_ADDRESS or ``meta["bindaddress"]``: an address, or that and a port."""
    if not value:
        return None
    try:
        host, port = (value.strip(), 0) if isinstance(value, str) else value
        family, kind, _, _, address = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0]
        with socket.socket(family, kind) as probe:
            probe.bind(address)
        return host, int(port)
    except (OSError, ValueError, TypeError):
        raise UsageError(
            f"Cannot send from {value!r}: DOWNLOAD_BIND_ADDRESS must be an address of this machine."
        ) from None


def tls_context(settings: Mapping[str, Any], *, authorities: bool = True) -> ssl.SSLContext:
    """Without *authorities*, which are slow to load, it serves to check the settings."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    context.options |= _OP_LEGACY_SERVER_CONNECT
    _limit_versions_and_ciphers(context, settings)
    if not settings["DOWNLOAD_VERIFY_CERTIFICATES"]:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
    # As with curl, a site's own certificate or an intermediate one may be what the user trusts.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if authorities:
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


def _limit_versions_and_ciphers(context: ssl.SSLContext, settings: Mapping[str, Any]) -> None:
    if oldest := _tls_version(settings, "DOWNLOAD_TLS_MIN_VERSION"):
        context.minimum_version = oldest
    if newest := _tls_version(settings, "DOWNLOAD_TLS_MAX_VERSION"):
        context.maximum_version = newest
    if ciphers := settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]:
        try:
            context.set_ciphers(ciphers)
        except ssl.SSLError:
            raise UsageError(
                "DOWNLOADER_CLIENT_TLS_CIPHERS selects no cipher: see `openssl ciphers`."
            ) from None


def _tls_version(settings: Mapping[str, Any], key: str) -> ssl.TLSVersion | None:
    if (name := settings[key]) and name.lower() not in _TLS_VERSIONS:
        raise UsageError(f"{key} must be TLSv1.0, TLSv1.1, TLSv1.2 or TLSv1.3, not {name!r}.")
    return _TLS_VERSIONS[name.lower()] if name else None


class _Connector(aiohttp.TCPConnector):
    """A connector whose connections forgive what browsers do. aiohttp has no option for this."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._factory = partial(LenientProtocol, loop=asyncio.get_running_loop())  # type: ignore[assignment]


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


class Reply(aiohttp.ClientResponse):
    """A response that limits idle connections and prevents aiohttp's automatic retry."""

    # Shared by all sessions, as the limit on open files is.
    _kept: ClassVar[set[ResponseHandler]] = set()

    ip_address: IPv4Address | IPv6Address | None = None
    certificate: bytes | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        if connection.transport and (peer := connection.transport.get_extra_info("peername")):
            self.ip_address = _ip_address(peer[0])
            if tls := connection.transport.get_extra_info("ssl_object"):
                self.certificate = tls.getpeercert(binary_form=True)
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
