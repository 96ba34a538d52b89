"""HTTP proxies: which one a request takes, and which answers are the proxy's own."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from http import HTTPStatus
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from yarl import URL

from webmine.errors import UsageError
from webmine.urls.domains import hostname_of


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
        direct = " ".join([*settings["WEBMINE_NO_PROXY"], variables.get("no", "")])
        names = [name.removeprefix("*.") for name in direct.replace(",", " ").split()]
        self._direct = {"no": "*" if "*" in names else ",".join(names)}
        self._direct_networks = list(filter(None, map(_network, names)))

    def choose(self, scheme: str, host: str) -> URL | None:
        proxy = self._by_scheme.get(scheme)
        return None if proxy is None or self._is_direct(host) else proxy

    def _is_direct(self, host: str) -> bool:
        if proxy_bypass_environment(host, self._direct):
            return True
        address = _network(hostname_of(host)) if self._direct_networks else None
        return address is not None and any(map(address.overlaps, self._direct_networks))


def _network(text: str) -> IPv4Network | IPv6Network | None:
    with suppress(ValueError):
        return ip_network(text.strip("[]"), strict=False)
    return None


@lru_cache(maxsize=256)
def proxy_url(text: str, source: str) -> URL:
    with suppress(ValueError):
        url = URL(text if "://" in text else f"http://{text}")
        if url.scheme in ("http", "https") and url.host and url.port:
            # aiohttp sends a login as Latin-1. This makes it send the bytes that were written.
            login = (url.raw_user, url.raw_password)
            user, password = (each and unquote(each, "latin-1") for each in login)
            return url.with_user(user).with_password(password)
    # The value is not repeated, as it may hold a password.
    raise UsageError(
        f"{source} names no HTTP proxy: write http://host:port, and percent-encode the punctuation "
        "in a password. SOCKS is not supported."
    )


def is_denial(status: int, headers: Mapping[str, str]) -> bool:
    """Whether a 401 or 403 is marked as a proxy's own answer, and so says nothing of the page."""
    return status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) and (
        "X-Squid-Error" in headers
        or "error=" in headers.get("Proxy-Status", "")
        or headers.get("Server", "").startswith("tinyproxy")
    )
