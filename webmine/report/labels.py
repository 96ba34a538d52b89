"""Codes and numbers as people read them, for the report and the search site."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from urllib.parse import unquote

from webmine.language.codes import english_name
from webmine.models import UNDETERMINED
from webmine.urls.normalize import unicode_host, with_letters
from webmine.utils.terminal import printable

_LONGEST_URL = 300
_LIKE_LATIN = re.compile("[\u0370-\u058f]")
_ASCII_ESCAPE = re.compile("%[2-7][0-9A-F]")


def language_name(code: str) -> str:
    if code == UNDETERMINED:
        return "Undetermined"
    return english_name(code)


def status_name(code: str) -> str:
    phrases = {str(status.value): status.phrase for status in HTTPStatus}
    return f"{code} {phrases.get(code, '')}".strip()


def readable_url(url: str) -> str:
    """Leave out the web's schemes, and show letters of other scripts as themselves."""
    host, slash, path = re.sub("^https?://", "", url).partition("/")
    shown = with_letters(_readable_host(host) + slash + path).replace("%20", " ")
    if url.startswith("file:"):
        shown = _ASCII_ESCAPE.sub(lambda escape: unquote(escape[0]), shown)
    return printable(shown if len(shown) <= _LONGEST_URL else f"{shown[:_LONGEST_URL]}…")


def _readable_host(host: str) -> str:
    """Punycode stays where Greek, Cyrillic or Armenian letters could pass for Latin ones."""
    name = unicode_host(host)
    is_mixed = _LIKE_LATIN.search(name) and re.search("[a-z]", name.removeprefix("www."))
    return host if is_mixed else name


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def leading(tables: Iterable[Mapping[str, int]], limit: int) -> list[str]:
    """Return the keys with the largest shares, over the tables of all compared crawls."""
    shares: Counter[str] = Counter()
    for table in tables:
        total = sum(table.values())
        shares.update({key: count / total for key, count in table.items()})
    return [key for key, _ in shares.most_common(limit)]
