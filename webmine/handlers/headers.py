"""Request headers from the settings: User-Agent, defaults and per-host credentials."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from webmine.errors import UsageError
from webmine.urls.normalize import host_of, resolve

_CREDENTIALS = ("Authorization", "Proxy-Authorization", "Cookie")
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def user_agent(settings: Mapping[str, Any]) -> str:
    """Return USER_AGENT, or else "name/version (description; url; email)"."""
    if settings["USER_AGENT"]:
        return str(settings["USER_AGENT"])
    product = f"{settings['WEBMINE_AGENT_NAME']}/{settings['WEBMINE_AGENT_VERSION'] or _version()}"
    about = (settings[f"WEBMINE_AGENT_{part}"] for part in ("DESCRIPTION", "URL", "EMAIL"))
    comment = "; ".join(filter(None, about))
    return f"{product} ({comment})" if comment else product


def _version() -> str:
    try:
        return version("webmine")
    except PackageNotFoundError:  # Scrapyd's eggs go by another name.
        return "0"


def basic_authorization(login: str) -> str:
    return "Basic " + b64encode(login.encode()).decode()


class RequestHeaders:
    """The configured headers for each origin. Names are in title case, like Scrapy's."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        agent = _checked({"User-Agent": user_agent(settings)}, "USER_AGENT or the agent settings")
        defaults = _checked(settings["DEFAULT_REQUEST_HEADERS"], "DEFAULT_REQUEST_HEADERS")
        for name in _CREDENTIALS:
            if name in defaults:
                raise UsageError(
                    f"DEFAULT_REQUEST_HEADERS would send {name} to every host: "
                    "put it in WEBMINE_HOST_HEADERS, under the host that it is meant for."
                )
        self._common = agent | defaults
        self._by_origin: dict[str, dict[str, str]] = {}
        for host, login in settings["WEBMINE_BASIC_AUTH"].items():
            if ":" not in login:
                raise UsageError(
                    "WEBMINE_BASIC_AUTH has a login with no colon: write user:password."
                )
            self._add(host, {"Authorization": basic_authorization(login)}, "WEBMINE_BASIC_AUTH")
        for host, headers in settings["WEBMINE_HOST_HEADERS"].items():
            self._add(host, headers, "WEBMINE_HOST_HEADERS")

    def for_origin(self, origin: str) -> dict[str, str]:
        """*origin* is the scheme and the host, as in https://example.org:8443."""
        return self._common | self._by_origin.get(origin, {})

    def _add(self, host: str, headers: Mapping[str, Any], setting: str) -> None:
        for origin in _origins(host, setting):
            self._by_origin.setdefault(origin, {}).update(_checked(headers, setting))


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
