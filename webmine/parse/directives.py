"""Directives in meta tags and headers: robots, refresh, rel=canonical and dates."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache

from webmine.errors import UsageError
from webmine.parse.results import Parsed
from webmine.urls.domains import hostname_of
from webmine.urls.normalize import host_of, resolve

_WORD = re.compile(r"([\w*./-]+)(\s*:)?")
_TAKE_A_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_EMPTY_SNIPPET = re.compile(r"max-snippet\s*:\s*0\b")
_REFRESH = re.compile(
    r"""\s*(\d{1,9})(?:\.[\d.]*)?[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
_LINK_HEADER = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*["']?canonical\b""", re.IGNORECASE)
# A page with more to read than this, or more time to read it, is a page in its own right.
REDIRECT_CHARACTERS = 200
_REDIRECT_SECONDS = 5


def obey_robots(parsed: Parsed, value: str, agents: Collection[str]) -> None:
    """Apply a robots meta tag or X-Robots-Tag, where "name:" addresses one agent."""
    addressed = True
    is_value = False
    for word, colon in _WORD.findall(_EMPTY_SNIPPET.sub("nosnippet", value.lower())):
        if is_value or word[0].isdigit():
            is_value = False
        elif word in _TAKE_A_VALUE:
            is_value = True
        elif colon:
            addressed = word in agents or word in ("*", "robots")
        elif addressed:
            parsed.noindex |= word in ("noindex", "none")
            parsed.nofollow |= word in ("nofollow", "none")
            parsed.noarchive |= word in ("noarchive", "nocache")
            parsed.nosnippet |= word == "nosnippet"
            # "noimageai" reserves only the images, of which none is kept.
            parsed.opted_out |= word == "noai"


class RobotsOverride:
    """The hosts whose owner has their robots meta tags ignored. A bare name covers every port."""

    def __init__(self, hosts: Iterable[str]) -> None:
        self._hosts = set(map(_host, hosts))

    def apply(self, parsed: Parsed, url: str) -> None:
        if not (self._hosts and url.startswith("http")):
            return
        if self._hosts & {host_of(url), hostname_of(host_of(url))}:
            parsed.noindex = parsed.nofollow = parsed.noarchive = False
            parsed.links = [(href, text, False, lang) for href, text, _, lang in parsed.links]


def _host(text: str) -> str:
    with suppress(ValueError, IndexError):
        if "*" not in text:
            return host_of(resolve(text if "://" in text else f"http://{text}"))
    raise UsageError(
        f"WEBMINE_IGNORE_ROBOTS_META has {text[:80]!r}, which is not a host: "
        "name each one, as in wiki.example.org."
    )


def follow_refresh(parsed: Parsed, value: str, *, in_noscript: bool = False) -> None:
    """Add a refresh's target as a link, and as a redirect if the page is only a stub.

    A refresh that only browsers without scripts follow replaces a page that has text only if the
    page names the target as canonical too.
    """
    match = _REFRESH.match(value)
    if match and (target := (match[2] or match[3] or match[4] or "").strip()):
        characters = 0 if in_noscript and target != parsed.canonical else REDIRECT_CHARACTERS
        parsed.links.append((target, "", False, ""))
        if int(match[1]) <= _REDIRECT_SECONDS and len(parsed.full_text) <= characters:
            parsed.redirect = parsed.redirect or target


def canonical_in(link_header: str) -> str | None:
    match = _LINK_HEADER.search(link_header)
    return match[1] if match else None


def modified_date(last_modified: str, date: str | None) -> datetime | None:
    """A page that is made for each request states the time of that, which dates nothing."""
    modified, answered = read_date(last_modified), read_date(date)
    is_now = modified and answered and abs(answered - modified) <= timedelta(seconds=1)
    return None if is_now else modified


@lru_cache(256)
def read_date(value: str | None) -> datetime | None:
    """Read an ISO 8601 or HTTP date. One without a zone is taken as UTC."""
    for reader in (datetime.fromisoformat, parsedate_to_datetime) if value else ():
        try:
            date = reader((value or "").strip())
            return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            continue
    return None
