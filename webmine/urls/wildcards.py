"""URLs and patterns with ``*``, as editors write them to name pages."""

from __future__ import annotations

import fnmatch
import glob
import re
from collections.abc import Iterable
from urllib.parse import unquote

_WEB_SCHEME = re.compile(r"\Ahttps?://")


class UrlPatterns:
    """A set of URLs and patterns. ``*`` stands for any text; http and https count as one."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self.patterns = tuple(patterns)
        self._exact = {_comparable(each) for each in self.patterns if "*" not in each}
        wild = (_as_glob(each) for each in self.patterns if "*" in each)
        self._wild = re.compile("|".join(map(fnmatch.translate, wild)) or "(?!)")

    def __contains__(self, url: object) -> bool:
        if not self.patterns or not isinstance(url, str):
            return False
        return (text := _comparable(url)) in self._exact or bool(self._wild.match(text))

    def matches_any(self, urls: Iterable[str]) -> bool:
        return any(url in self for url in urls)


def _as_glob(pattern: str) -> str:
    """Only a plain ``*`` stands for any text, and not one that is written as %2A."""
    parts = _WEB_SCHEME.sub("", pattern).removesuffix("?").split("*")
    return "*".join(glob.escape(unquote(part, errors="surrogateescape")) for part in parts)


def _comparable(url: str) -> str:
    return unquote(_WEB_SCHEME.sub("", url), errors="surrogateescape").removesuffix("?")
