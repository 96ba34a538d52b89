"""Recognises faceted listings, whose filters combine into more URLs than a crawl can fetch.

Nearly every combination shows another selection of the same items, so whole texts seldom repeat.
A filtered listing is new only if it has a word that none before it had.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from xxhash import xxh32_intdigest

from webmine.urls.fingerprints import figures_of, own_words
from webmine.urls.normalize import path_and_query
from webmine.utils.recent import RecentStrings

RECENT_FILTERS = 1024
MAX_FILTERS = 20
_WORD_BITS = 1 << 15
_MAX_CHARACTERS = 50_000
_MAX_FIGURES = 500
# A shorter figure may be the number of items that a filter leaves.
_ITEM_FIGURE_LENGTH = 4
_VALUE_SEPARATOR = re.compile(r"[,|+~;]|%2C|%7C|%20|%3B", re.I)


class _Listing(NamedTuple):
    pattern: str
    filters: list[str]
    in_path: bool = False


class Facets:
    """The filters of a host's listings, and the words that those listings have shown."""

    def __init__(self, state: Mapping[str, Any]) -> None:
        self._filters = RecentStrings(state.get("filters", b""), RECENT_FILTERS)
        self._folders = RecentStrings(state.get("folders", b""), RECENT_FILTERS)
        self._words = int.from_bytes(state.get("words", b""))

    def state(self) -> dict[str, bytes]:
        return {
            "filters": bytes(self._filters.marks),
            "folders": bytes(self._folders.marks),
            "words": self._words.to_bytes((self._words.bit_length() + 7) // 8),
        }

    def observe(
        self, url: str, found_on: str | None, links: Callable[[], Iterable[str]]
    ) -> str | None:
        """Return the pattern of a listing that adds a filter to its source and offers more."""
        ours = _listing(url)
        if not (found_on and len(ours.filters) > 1 and _narrows(ours, _listing(found_on))):
            return None
        if ours.in_path and not self._has_moved_folder(ours):
            return None
        if not any(_narrows(_listing(link), ours) for link in links()):
            return None
        for each in ours.filters:
            self._filters.add(f"{ours.pattern} {each}")
        return ours.pattern

    def pattern(self, url: str) -> str | None:
        """Return the pattern of a URL that only combines known filters."""
        pattern, filters, _ = _listing(url)
        known = (f"{pattern} {each}" in self._filters for each in filters)
        return pattern if len(filters) > 1 and all(known) else None

    def add_words(self, url: str, text: str) -> bool:
        """Return whether any was new. The Bloom filter starts afresh before it gets too full."""
        text = text[:_MAX_CHARACTERS]
        figures = figures_of(text, _MAX_FIGURES)
        items = (each.encode() for each in figures if len(each) >= _ITEM_FIGURE_LENGTH)
        before = self._words if self._words.bit_count() < _WORD_BITS // 4 else 0
        self._words = before
        for word in (*own_words(url, text), *items):
            self._words |= 1 << xxh32_intdigest(word) % _WORD_BITS
        return self._words != before

    def _has_moved_folder(self, listing: _Listing) -> bool:
        """In a tree, a folder keeps its depth. A filter turns up at any."""
        name, depth = f"{listing.pattern} {listing.filters[-1]}", len(listing.filters)
        if listing.filters[-1].isdigit() or len(set(listing.filters)) < depth:
            return False
        self._folders.add(f"{name} {depth}")
        depths = (other for other in range(2, MAX_FILTERS) if other != depth)
        return any(f"{name} {other}" in self._folders for other in depths)


def _listing(url: str) -> _Listing:
    path, _, query = path_and_query(url).partition("?")
    if query:
        pairs = (pair.partition("=") for pair in query.split("&"))
        filters = [
            f"{name.partition('%5B')[0].partition('[')[0]}={value}"
            for name, _, values in pairs
            for value in _VALUE_SEPARATOR.split(values)
        ]
        return _Listing(f"filters combined in {path[:150]}?*", filters)
    first, _, rest = path[1:].partition("/")
    folders = [each for each in _VALUE_SEPARATOR.sub("/", rest).split("/") if each]
    return _Listing(f"filters combined in /{first[:150]}/*", folders, in_path=True)


def _narrows(listing: _Listing, other: _Listing) -> bool:
    return (
        listing.pattern == other.pattern
        and len(listing.filters) > len(other.filters)
        and set(listing.filters) >= set(other.filters)
    )
