"""URLs and patterns with ``*``, as editors write them to name pages."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

_WEB_SCHEME = re.compile(r"\Ahttps?://")


class UrlPatterns:
    """A set of URLs and patterns. ``*`` stands for any text; http and https count as one."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self.patterns = tuple(patterns)
        self._exact = {_comparable(each) for each in self.patterns if "*" not in each}
        self._wild = [_pieces(each) for each in self.patterns if "*" in each]

    def __contains__(self, url: object) -> bool:
        if not self.patterns or not isinstance(url, str):
            return False
        text = _comparable(url)
        return text in self._exact or any(
            _holds_in_order(text, middle, len(first), len(text) - len(last))
            for first, middle, last in self._wild
            if text.startswith(first) and text.endswith(last)
        )

    def matches_any(self, urls: Iterable[str]) -> bool:
        return any(url in self for url in urls)


def _pieces(pattern: str) -> tuple[str, list[str], str]:
    """Only a plain ``*`` stands for any text, and not one that is written as %2A."""
    parts = _WEB_SCHEME.sub("", pattern).removesuffix("?").split("*")
    first, *middle, last = map(_plain, parts)
    return first, list(filter(None, middle)), last


def _holds_in_order(text: str, pieces: list[str], start: int, end: int) -> bool:
    """No regular expression: one for a pattern with many stars takes seconds to compile."""
    for piece in pieces:
        if (start := text.find(piece, start, end)) < 0:
            return False
        start += len(piece)
    return start <= end


def _comparable(url: str) -> str:
    return _plain(_WEB_SCHEME.sub("", url)).removesuffix("?")


def _plain(text: str) -> str:
    """macOS writes a name's accents as characters of their own, and a keyboard does not."""
    return unicodedata.normalize("NFC", unquote(text, errors="surrogateescape"))
