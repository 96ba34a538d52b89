"""In-memory cookies, for sites that respond only once their cookie is sent back."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aiohttp import CookieJar
from scrapy.http.request import CookiesT
from yarl import URL

from webmine.handlers.cookie_file import SavedCookie, read_cookie_file
from webmine.handlers.logins import form_logins
from webmine.urls.domains import registered_domain

#: The meta key that names the login, by its origin, whose jar a request uses.
JAR = "webmine_jar"
#: The meta key of a request that first puts that jar back as it was at the start.
NEW_JAR = "webmine_new_jar"

MAX_SITES = 2000
MAX_COOKIES = 30
#: Servers commonly refuse a longer Cookie header.
MAX_JAR_BYTES = 8000

# aiohttp would log a warning for each of the others.
_WELL_FORMED = re.compile(r"[\w!#$%&'*+./:@\[\]^`|~-]+ *=.*", re.ASCII)
# It can send only UTF-8. Other bytes go back escaped, which PHP and ASP read alike.
_ESCAPED_BYTES = {0xDC00 + byte: f"%{byte:02X}" for byte in range(0x80, 0x100)}
_CSRF = re.compile("[cx]srf", re.IGNORECASE)


class CookieJars:
    """A size-limited cookie jar for each registered domain, so no cookie crosses sites.

    A form login has a jar of its own, so its session reaches no other host, port or scheme.
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._jars: dict[str, CookieJar] = {}
        self._logins = {key: each.origin for each in form_logins(settings) for key in each.site}
        self._saved: dict[str, list[SavedCookie]] = {}
        for cookie in read_cookie_file(path) if (path := settings["WEBMINE_COOKIES_FILE"]) else ():
            self._saved.setdefault(_site(cookie.url), []).append(cookie)

    def header(self, url: URL, given: CookiesT, meta: Mapping[str, Any]) -> str:
        """Return the Cookie header. A request's own cookies are *given*, and join the jar."""
        if not (self._jars or self._saved or given):
            return ""
        name = self._name(url, meta)
        if meta.get(NEW_JAR):
            self._jars.pop(name, None)
        if given or (name not in self._jars and _site(url) in self._saved):
            self.remember(url, list(_as_set_cookies(given)), meta)
        if (jar := self._jars.get(name)) is None:
            return ""
        # The filter drops a value's quotes, or adds some. It must go back as it came.
        received = {(each.key, each.value): each.coded_value for each in jar}
        cookies = jar.filter_cookies(url).values()
        return "; ".join(f"{each.key}={received[each.key, each.value]}" for each in cookies)

    def csrf_cookies(self, url: URL) -> list[str]:
        """Return, as Set-Cookie values, the CSRF tokens that a page's scripts may read."""
        if (jar := self._jars.get(self._name(url, {}))) is None:
            return []
        sent = {(each.key, each.value) for each in jar.filter_cookies(url).values()}
        return [
            f"{each.key}={each.coded_value}; Path={each['path']}"
            for each in jar
            if (each.key, each.value) in sent and _CSRF.search(each.key) and not each["httponly"]
        ]

    def remember(self, url: URL, set_cookies: Sequence[str], meta: Mapping[str, Any]) -> None:
        name, saved = self._name(url, meta), self._saved.get(_site(url), ())
        if (jar := self._jars.pop(name, None)) is None:
            jar = CookieJar(unsafe=True, quote_cookie=False)
            for cookie in saved:
                _update(jar, [cookie.set_cookie], cookie.url)
        self._jars[name] = jar
        if len(self._jars) > MAX_SITES + len(self._logins):
            del self._jars[next(key for key in self._jars if key not in self._logins)]
        _update(jar, set_cookies, url)
        # What the user has saved comes on top of the limits.
        most, room = MAX_COOKIES + len(saved), MAX_JAR_BYTES + sum(len(c.set_cookie) for c in saved)
        saved_names = {each.set_cookie.partition("=")[0] for each in saved}
        while len(jar) > most or sum(len(c.key) + len(c.value) for c in jar) > room:
            oldest = min(jar, key=lambda cookie: cookie.key in saved_names)
            jar.clear(lambda cookie, oldest=oldest: cookie is oldest)  # type: ignore[misc]

    def _name(self, url: URL, meta: Mapping[str, Any]) -> str:
        login = self._logins and meta.get(
            JAR, self._logins.get(f"{url.scheme}://{url.raw_authority}")
        )
        return str(login or _site(url))


def _update(jar: CookieJar, set_cookies: Sequence[str], url: URL) -> None:
    usable = filter(_WELL_FORMED.fullmatch, set_cookies)
    jar.update_cookies_from_headers([each.translate(_ESCAPED_BYTES) for each in usable], url)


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
