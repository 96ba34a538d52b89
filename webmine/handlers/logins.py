"""The logins in the settings."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any
from urllib.parse import urlsplit

from webmine.config import Config
from webmine.errors import UsageError
from webmine.handlers.cookie_file import read_cookie_file
from webmine.handlers.headers import RequestHeaders
from webmine.urls.actions import has_credentials
from webmine.urls.normalize import origin_of, resolve, without_login
from webmine.utils.recent import remembering

#: The flag of a rendered page whose own site has answered one of its scripts with 401.
UNAUTHORIZED = "unauthorized"
#: The meta key that names the ``Credentials`` which a request leaves out, to be a guest's.
WITHOUT = "webmine_without"

_REMEMBERED_ORIGINS = 10_000
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}", re.ASCII)


class Credentials(StrEnum):
    """What a run shows to a site."""

    FORM = "form"
    COOKIES = "cookies"
    HEADERS = "headers"
    MISSING = "missing"
    """Earlier runs had some, which are not stored."""


@dataclass(frozen=True)
class Login:
    """How a run logs in to one origin. A ``[login."ORIGIN"]`` table gives *page* and *fields*."""

    origin: str
    credentials: Credentials
    page: str = ""
    fields: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def site(self) -> set[str]:
        """The origins whose pages are fetched with the session."""
        return _with_https(self.origin)

    @property
    def trusted(self) -> set[str]:
        """The origins that may be sent the fields and the session's cookies."""
        return self.site | _with_https(origin_of(self.page or self.origin))

    def values(self) -> dict[str, str]:
        """Return the fields, with variables read from the environment."""
        return {name: self._value(name, text) for name, text in self.fields.items()}

    def _value(self, name: str, text: str) -> str:
        if not (match := _VARIABLE.fullmatch(text)):
            return text[1:] if text.startswith("$$") else text
        variable = match[1] or match[2]
        if value := os.environ.get(variable):
            return value
        # Anything else may be a password that happens to start with a dollar sign.
        shown = f"the variable {variable}" if variable.isupper() else "a variable"
        raise UsageError(
            f"The login to {self.origin} takes {name!r} from {shown}, which is not set: "
            "export it, or write $$ for a value that starts with $."
        )


class Logins:
    """The logins of a run. Earlier runs sent credentials in headers to the *authenticated*."""

    def __init__(self, config: Config, authenticated: Set[str]) -> None:
        self._tables = {origin: each for each in form_logins(config) for origin in each.site}
        path = config["WEBMINE_COOKIES_FILE"]
        self._cookies = read_cookie_file(path) if path else []
        self._headers = RequestHeaders(config)
        is_guest = "WEBMINE_LOGIN" in config.chosen and not self._tables
        self._authenticated = set() if is_guest else authenticated
        self._has_any = has_credentials(config) or bool(self._authenticated)
        self._of_origin = remembering(self._find, _REMEMBERED_ORIGINS)

    def of(self, url: str) -> Login | None:
        return self._of_origin(origin_of(url)) if self._has_any and url.startswith("http") else None

    def _find(self, origin: str) -> Login | None:
        if table := self._tables.get(origin):
            return table
        host = urlsplit(origin).hostname or ""
        if any(cookie.goes_to(host) for cookie in self._cookies):
            return Login(origin, Credentials.COOKIES)
        if self._headers.credentials(origin):
            return Login(origin, Credentials.HEADERS)
        return Login(origin, Credentials.MISSING) if origin in self._authenticated else None


def form_logins(settings: Mapping[str, Any]) -> list[Login]:
    return [_read(key.strip(), table) for key, table in settings["WEBMINE_LOGIN"].items()]


def check_logins(settings: Mapping[str, Any]) -> None:
    """Refuse, before anything is fetched, a login that cannot work."""
    logins, saved = form_logins(settings), settings["WEBMINE_COOKIES_FILE"]
    if (logins or saved) and not settings["COOKIES_ENABLED"]:
        raise UsageError("A login needs cookies: remove COOKIES_ENABLED=false.")
    for login in logins:
        if not (login.values() or saved):
            raise UsageError(
                f"The login to {login.origin} has no fields: add them, as in "
                'fields = { user = "ann", password = "$WIKI_PASSWORD" }.'
            )


def _read(key: str, written: Mapping[str, Any]) -> Login:
    name = f'[login."{without_login(key)}"]'
    table = {part.strip().lower(): value for part, value in written.items()}
    page, fields = table.pop("page", None), table.pop("fields", {})
    if table or not (page and isinstance(page, str)) or not isinstance(fields, Mapping):
        raise UsageError(
            f"{name} takes `page` (the form's address) and `fields` (a table), and nothing else: "
            "see docs/login.md."
        )
    if any(type(value) not in (str, int) for value in fields.values()):
        raise UsageError(f"{name} has a field that is not text: put each value in quotes.")
    scheme = "http" if page.strip().lower().startswith("http:") else "https"
    try:
        site = resolve(key if "://" in key else f"{scheme}://{key}")
        page = resolve(page, site)
        if "*" in key or not all(each.startswith(("http://", "https://")) for each in (site, page)):
            raise ValueError(key)
    except ValueError:
        raise UsageError(
            f"{name} needs web addresses as its name and its page, as in https://wiki.example.org."
        ) from None
    if site.startswith("https:") and not page.startswith("https:"):
        raise UsageError(f"{name} would send its password unencrypted: give `page` with https.")
    texts = {part: str(value) for part, value in fields.items()}
    return Login(origin_of(site), Credentials.FORM if texts else Credentials.COOKIES, page, texts)


def _with_https(origin: str) -> set[str]:
    return {origin, origin.replace("http://", "https://", 1)}
