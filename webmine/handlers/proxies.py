"""Which proxy, if any, a request goes through."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from yarl import URL

from webmine.errors import UsageError


class Proxies:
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
