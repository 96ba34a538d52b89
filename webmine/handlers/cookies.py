"""In-memory cookies, for sites that respond only once their cookie is sent back."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from aiohttp import CookieJar
from scrapy.http.request import CookiesT
from yarl import URL

from webmine.urls.domains import registered_domain

MAX_SITES = 2000
MAX_COOKIES = 30
#: Servers commonly refuse a longer Cookie header.
MAX_JAR_BYTES = 8000

# aiohttp would log a warning for each of the others.
_WELL_FORMED = re.compile(r"[\w!#$%&'*+./:@\[\]^`|~-]+ *=[ -~]*", re.ASCII)


class CookieJars:
    """A size-limited cookie jar for each registered domain, so no cookie crosses sites."""

    def __init__(self) -> None:
        self._jars: dict[str, CookieJar] = {}

    def header(self, url: URL, given: CookiesT) -> str:
        """Return the Cookie header. A request's own cookies are *given*, and join the jar."""
        if given:
            self.remember(url, list(_as_set_cookies(given)))
        if not self._jars or (jar := self._jars.get(_site(url))) is None:
            return ""
        cookies = jar.filter_cookies(url).values()
        return "; ".join(f"{cookie.key}={cookie.coded_value}" for cookie in cookies)

    def remember(self, url: URL, set_cookies: Sequence[str]) -> None:
        jar = self._jars.pop(_site(url), None) or CookieJar(unsafe=True, quote_cookie=False)
        self._jars[_site(url)] = jar
        if len(self._jars) > MAX_SITES:
            del self._jars[next(iter(self._jars))]
        jar.update_cookies_from_headers(list(filter(_WELL_FORMED.fullmatch, set_cookies)), url)
        while len(jar) > MAX_COOKIES or sum(len(c.key) + len(c.value) for c in jar) > MAX_JAR_BYTES:
            oldest = next(iter(jar))
            jar.clear(lambda cookie, oldest=oldest: cookie is oldest)  # type: ignore[misc]


def _as_set_cookies(given: CookiesT) -> Iterator[str]:
    cookies: Any = given
    if isinstance(given, dict):
        cookies = [{"name": name, "value": value} for name, value in given.items()]
    for cookie in cookies:
        text = {
            k: v.decode() if isinstance(v, bytes) else str(v)
            for k, v in cookie.items()
            if v is not None
        }
        yield (
            f"{text['name']}={text.get('value', '')}; Path={text.get('path', '/')}"
            + (f"; Domain={text['domain']}" if "domain" in text else "")
            + ("; Secure" if cookie.get("secure") else "")
        )


def _site(url: URL) -> str:
    return registered_domain(url.host_subcomponent or "")
