"""Protection against server-side request forgery: keeps a crawl off private addresses."""

from __future__ import annotations

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from webmine.config import fetch_config
from webmine.errors import FetchError
from webmine.utils.plugins import load_plugin

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

DNS_CACHE_SECONDS = 300
DNS_CACHE_NAMES = 20_000
PUBLIC = "public"
PRIVATE_ADDRESS = "private-address"

# Networks whose last 32 bits are an IPv4 address: mapped, translated, compatible and NAT64.
_WRAPPERS = tuple(map(ip_network, ("::ffff:0:0/96", "::ffff:0:0:0/96", "::/96", "64:ff9b::/96")))
# Lookups that hang must not take the threads that write to the database.
_LOOKUPS = ThreadPoolExecutor(32, thread_name_prefix="webmine-dns")
_GUARDS: WeakKeyDictionary[Crawler, AddressGuard] = WeakKeyDictionary()

Resolver = Callable[[str], Awaitable[Iterable[str]]]


def address_kind(text: str) -> str:
    """Return "public", "loopback", "private", "link-local" or "reserved"."""
    address = ip_address(text)
    if isinstance(address, IPv6Address) and not address.is_loopback:
        if any(address in network for network in _WRAPPERS):
            address = IPv4Address(address.packed[-4:])
        elif address.is_site_local:
            return "private"
        else:
            address = address.sixtofour or address
    # A connection to 0.0.0.0 reaches this machine.
    if address.is_loopback or address.is_unspecified:
        return "loopback"
    if address.is_link_local:
        return "link-local"
    if address.is_multicast or address.is_reserved:
        return "reserved"
    return PUBLIC if address.is_global else "private"


async def system_resolver(hostname: str) -> list[str]:
    answers = await asyncio.get_running_loop().run_in_executor(
        _LOOKUPS, socket.getaddrinfo, hostname, None, socket.AF_UNSPEC, socket.SOCK_STREAM
    )
    return [str(answer[4][0]) for answer in answers]


class AddressGuard:
    """A caching DNS resolver that returns only the addresses that handlers may connect to."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        settings = fetch_config(settings)
        #: The kinds of address that seeds were on.
        self.opened: set[str] = set()
        self._allowed = {PUBLIC, *settings["WEBMINE_ALLOW_ADDRESSES"]}
        path = settings["WEBMINE_RESOLVER"]
        self._resolver: Resolver = (
            load_plugin(path, "WEBMINE_RESOLVER") if path else system_resolver
        )
        self._answers: dict[str, tuple[float, dict[str, str]]] = {}

    @classmethod
    def of(cls, crawler: Crawler) -> AddressGuard:
        if crawler not in _GUARDS:
            _GUARDS[crawler] = cls(crawler.settings)
        return _GUARDS[crawler]

    async def addresses(self, hostname: str, seed: bool = False) -> list[str]:
        """Return the allowed addresses. A *seed* with no public address allows its own kind."""
        expires, kinds = self._answers.get(hostname, (0.0, {}))
        if expires < time.monotonic():
            kinds = await self._look_up(hostname)
        if seed and PUBLIC not in kinds.values():
            self.opened.update(kind for kind in kinds.values() if kind != "reserved")
        usable = [
            each for each, kind in kinds.items() if kind in self._allowed or kind in self.opened
        ]
        if not usable:
            address, kind = next(iter(kinds.items()))
            detail = f"{address} is a {kind} address and no seed is (WEBMINE_ALLOW_ADDRESSES)"
            raise FetchError(PRIVATE_ADDRESS, detail)
        return usable

    async def first_address(self, hostname: str) -> str:
        """Return a host name's lowest address, allowed or not, to group hosts by machine."""
        return min(await self._look_up(hostname))

    async def _look_up(self, hostname: str) -> dict[str, str]:
        try:
            addresses = [str(ip_address(hostname.strip("[]")))]
        except ValueError:
            addresses = await self._resolve(hostname)
        kinds = {address: address_kind(address) for address in addresses}
        self._answers.pop(hostname, None)
        self._answers[hostname] = (time.monotonic() + DNS_CACHE_SECONDS, kinds)
        if len(self._answers) > DNS_CACHE_NAMES:
            del self._answers[next(iter(self._answers))]
        return kinds

    async def _resolve(self, hostname: str) -> list[str]:
        try:
            if addresses := list(await self._resolver(hostname)):
                return addresses
            cause = "no address"
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or str(error)
        raise FetchError("dns", f"{hostname}: {cause}", retry=True, host_wide=True)
