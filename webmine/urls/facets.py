"""Recognises faceted listings, whose filters combine into more URLs than a crawl can fetch.

Nearly every combination shows another selection of the same items, so whole texts seldom repeat.
A filtered listing is new only if it has a word that none before it had.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from xxhash import xxh32_intdigest

from webmine.urls.fingerprints import figures_of, own_words
from webmine.urls.normalize import path_and_query
from webmine.utils.recent import RecentStrings

RECENT_FILTERS = 4096
RECENT_FOLDERS = 1024
RECENT_PAGES = 1024
MAX_FILTERS = 20
# From this many filters on, a listing is narrow, however many more it has.
_MANY = 3
_WORD_BITS = 1 << 15
_MAX_CHARACTERS = 50_000
_MAX_FIGURES = 500
# A shorter figure may be the number of items that a filter leaves.
_ITEM_FIGURE_LENGTH = 4
_VALUE_SEPARATOR = re.compile(r"[,|+~;]|%2C|%7C|%20|%3B", re.I)
_UNSET = ("=", "=all", "=any")
_PAGE = re.compile(
    r"(?:(?:cur\w*)?page(?:d|[-_]?(?:n[or]|num\w*|index))?|pg?|pagina|seite|start|offset|skip)=\d+",
    re.I,
)


class _Listing(NamedTuple):
    pattern: str
    filters: list[str]
    in_path: bool = False

    @property
    def chosen(self) -> set[str]:
        """The filters that select something: many programs also write out those that do not."""
        return {each for each in self.filters if not each.lower().endswith(_UNSET)}


class Facets:
    """The filters of a host's listings, and the words that those listings have shown."""

    def __init__(self, state: Mapping[str, Any]) -> None:
        self._filters = RecentStrings(state.get("filters", b""), RECENT_FILTERS)
        self._folders = RecentStrings(state.get("folders", b""), RECENT_FOLDERS)
        self._pages = RecentStrings(state.get("pages", b""), RECENT_PAGES)
        self._words = int.from_bytes(state.get("words", b""))

    def state(self) -> dict[str, bytes]:
        return {
            "filters": bytes(self._filters.marks),
            "folders": bytes(self._folders.marks),
            "pages": bytes(self._pages.marks),
            "words": self._words.to_bytes((self._words.bit_length() + 7) // 8),
        }

    def observe(
        self,
        url: str,
        found_on: str | None,
        text: str,
        links: Callable[[], Iterable[str]],
        duplicate: bool,
    ) -> tuple[str, bool] | None:
        """Return the pattern of a listing that combines filters, and whether it is a repeat.

        A listing shows that its parameters are filters by adding one to its source and offering
        more. Other values of those parameters may name content, so they need a duplicate as proof.
        """
        ours = _listing(url)
        if len(ours.filters) < 2:
            return None
        parameters = () if ours.in_path else ours.chosen
        names = [f"{ours.pattern} {each.partition('=')[0]}" for each in parameters]
        known = [name in self._filters for name in names]
        if any(known) and any(map(_PAGE.fullmatch, ours.filters)):
            self._pages.add(_unordered(url))
        is_variant = any(known) and all(known)
        if (is_variant and duplicate) or (found_on and self._drills_down(url, found_on, links)):
            size = min(len(names), _MANY)
            for each in (*names, *(f"{ours.pattern} {each} {size}" for each in ours.filters)):
                self._filters.add(each)
            return ours.pattern, not self._add_words(url, text, duplicate)
        is_new = is_variant and self._add_words(url, text, duplicate)
        return (ours.pattern, False) if is_new else None

    def pattern(self, url: str, found_on: str | None = None) -> str | None:
        """Return the pattern of a URL that only combines known filters.

        A filter that was seen only among more filters is not known: it may show more here.
        """
        ours = _listing(url)
        if len(ours.filters) < 2:
            return None
        if _unordered(url) in self._pages:
            return ours.pattern
        # A listing that was worth fetching is read to its end, or items would be lost.
        if found_on and _turns_page(ours, _listing(found_on)):
            return None
        sizes = range(min(len(ours.chosen), _MANY) + 1)
        known = (
            any(f"{ours.pattern} {each} {size}" in self._filters for size in sizes)
            for each in ours.filters
        )
        return ours.pattern if all(known) else None

    def _add_words(self, url: str, text: str, duplicate: bool) -> bool:
        """Return whether any was new. The Bloom filter starts afresh before it gets too full."""
        text = text[:_MAX_CHARACTERS]
        # A figure that did not set the page apart from its duplicate is noise, not an item.
        figures = () if duplicate else figures_of(text, _MAX_FIGURES)
        items = (each.encode() for each in figures if len(each) >= _ITEM_FIGURE_LENGTH)
        before = self._words if self._words.bit_count() < _WORD_BITS // 4 else 0
        self._words = before
        for word in (*own_words(url, text), *items):
            self._words |= 1 << xxh32_intdigest(word) % _WORD_BITS
        return self._words != before

    def _drills_down(self, url: str, found_on: str, links: Callable[[], Iterable[str]]) -> bool:
        ours = _listing(url)
        is_first = found_on == url.partition("?")[0]
        if not (is_first or _narrows(ours, _listing(found_on))):
            return False
        if ours.in_path and not self._has_moved_folder(ours):
            return False
        others = map(_listing, links())
        offers = (each for each in others if _narrows(each, ours) and not _turns_page(each, ours))
        # A script's home page links to articles too, and their one offer may be a print view.
        return any(islice(offers, int(is_first), None))

    def _has_moved_folder(self, listing: _Listing) -> bool:
        """In a tree, a folder keeps its depth. A filter turns up at any."""
        name, depth = f"{listing.pattern} {listing.filters[-1]}", len(listing.filters)
        if listing.filters[-1].isdigit() or len(set(listing.filters)) < depth:
            return False
        self._folders.add(f"{name} {depth}")
        depths = (other for other in range(2, MAX_FILTERS) if other != depth)
        return any(f"{name} {other}" in self._folders for other in depths)


def _unordered(url: str) -> str:
    """Some pagers, such as Gitea's, shuffle their parameters at each request."""
    path, _, query = path_and_query(url).partition("?")
    return f"{path} {sorted(query.split('&'))}"


def _turns_page(listing: _Listing, source: _Listing) -> bool:
    added = listing.chosen - source.chosen
    pages = set(filter(_PAGE.fullmatch, added))
    # A pager may spell out the defaults, and a link to another filter may spell out page 1.
    return bool(pages) and (pages == added or not all(p.endswith(("=0", "=1")) for p in pages))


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
    return listing.pattern == other.pattern and listing.chosen > other.chosen
