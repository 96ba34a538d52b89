"""Request headers from the settings: User-Agent, defaults and per-host credentials."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from multidict import CIMultiDict
from scrapy import Request

from webmine.config.agent import user_agent
from webmine.errors import UsageError
from webmine.urls.actions import is_credential
from webmine.urls.normalize import host_of, resolve

_CREDENTIALS = ("Authorization", "Proxy-Authorization", "Cookie")
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def basic_authorization(login: str) -> str:
    return "Basic " + b64encode(login.encode()).decode()


class RequestHeaders:
    """The configured headers for each origin. Names are in title case, like Scrapy's."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._by_origin: dict[str, dict[str, str]] = {}
        for host, login in settings["WEBMINE_BASIC_AUTH"].items():
            if ":" not in login:
                raise UsageError(
                    "WEBMINE_BASIC_AUTH has a login with no colon: write user:password."
                )
            self._add(host, {"Authorization": basic_authorization(login)}, "WEBMINE_BASIC_AUTH")
        for host, headers in settings["WEBMINE_HOST_HEADERS"].items():
            self._add(host, headers, "WEBMINE_HOST_HEADERS")

    def check(self) -> None:
        """Validate the settings that are otherwise read when a request first needs them."""
        _ = self._common, self._domain_login

    def of_host(self, origin: str) -> dict[str, str]:
        """*origin* is the scheme and the host, as in https://example.org:8443."""
        return self._by_origin.get(origin, {})

    def credentials(self, origin: str) -> dict[str, str]:
        """Return the headers that may log in there."""
        headers = self._domain_headers(origin) | self.of_host(origin)
        return {name: value for name, value in headers.items() if is_credential(name)}

    def for_request(self, request: Request, origin: str, *, plain: bool) -> CIMultiDict[str]:
        """The request's own headers win. A *plain* one has had Scrapy's defaults already."""
        headers = CIMultiDict[str]() if plain else CIMultiDict(self._common)
        if not plain:
            headers.update(self._domain_headers(origin))
        headers.update(self.of_host(origin))
        if request.headers:
            headers.update(
                [
                    (name.decode("latin-1"), _text(value.strip()))
                    for name, values in request.headers.items()
                    for value in values
                ]
            )
        return headers

    def _domain_headers(self, origin: str) -> dict[str, str]:
        if login := self._domain_login:
            domain, authorization = login
            url = urlsplit(origin)
            if any(f".{host}".endswith(f".{domain}") for host in (url.netloc, url.hostname)):
                return {"Authorization": authorization}
        return {}

    @cached_property
    def _common(self) -> dict[str, str]:
        settings = self._settings
        agent = _checked({"User-Agent": user_agent(settings)}, "USER_AGENT or the agent settings")
        defaults = _checked(settings["DEFAULT_REQUEST_HEADERS"], "DEFAULT_REQUEST_HEADERS")
        for name in _CREDENTIALS:
            if name in defaults:
                raise UsageError(
                    f"DEFAULT_REQUEST_HEADERS would send {name} to every host: "
                    "put it in WEBMINE_HOST_HEADERS, under the host that it is meant for."
                )
        codings = "gzip, deflate, br, zstd" if settings["COMPRESSION_ENABLED"] else "identity"
        return agent | {"Accept-Encoding": codings} | defaults

    @cached_property
    def _domain_login(self) -> tuple[str, str] | None:
        """Scrapy's HTTPAUTH_DOMAIN, and the Authorization header for it and its subdomains."""
        user, password, domain = (
            str(self._settings.get(f"HTTPAUTH_{part}") or "") for part in ("USER", "PASS", "DOMAIN")
        )
        if not (user or password):
            return None
        if not domain:
            raise UsageError(
                "HTTPAUTH_USER and HTTPAUTH_PASS would go to every host: set HTTPAUTH_DOMAIN."
            )
        return domain.strip(" .").lower(), basic_authorization(f"{user}:{password}")

    def _add(self, host: str, headers: Mapping[str, Any], setting: str) -> None:
        for origin in _origins(host, setting):
            self._by_origin.setdefault(origin, {}).update(_checked(headers, setting))


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


def _origins(host: str, setting: str) -> list[str]:
    """Return the origins that a key covers. A key with https:// never covers plain http."""
    scheme, _, rest = (host.strip() if "://" in host else f"://{host.strip()}").partition("://")
    schemes = {"": ["http", "https"], "http": ["http", "https"]}.get(scheme.lower(), [scheme])
    try:
        if "*" in rest.partition("/")[0]:
            raise ValueError(rest)
        return [f"{each.lower()}://{host_of(resolve(f'{each}://{rest}'))}" for each in schemes]
    except (ValueError, IndexError):
        raise UsageError(
            f"{setting} has a key that is not a host: write example.org or https://example.org:8443."
        ) from None


def _checked(headers: Mapping[str, Any], setting: str) -> dict[str, str]:
    checked = {name.strip().title(): value for name, value in headers.items() if value is not None}
    if any(not _NAME.fullmatch(name) or _CONTROL.search(value) for name, value in checked.items()):
        raise UsageError(
            f"{setting} would make an invalid header: "
            "remove line breaks from values, and spaces and colons from names."
        )
    return checked
