"""In-memory cookies, for sites that respond only once their cookie is sent back."""

from __future__ import annotations

import re
from collections.abc import Sequence

from aiohttp import CookieJar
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

    def header(self, url: URL) -> str:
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


def _site(url: URL) -> str:
    return registered_domain(url.host_subcomponent or "")
