"""Remembers parsed pages, for sites that serve one body at many URLs.

They do so with session ids, and in the language folders of pages that are not translated.
"""

from __future__ import annotations

from collections.abc import Hashable
from sys import getsizeof

from cachetools import LRUCache
from xxhash import xxh3_128_digest

from webmine.models import Fetch
from webmine.parse.results import Parsed
from webmine.parse.url_facts import facts_of_url
from webmine.parse.xhtml import is_xhtml

MAX_BYTES = 64 * 1024**2
REPEATS_NEEDED = 10
"""Nothing is kept until so many bodies have repeated, so most crawls spend no memory on it."""

_KEYS = 5000


class RecentBodies:
    """What the HTML parser made of recent bodies. It takes and gives copies."""

    def __init__(self) -> None:
        self._parsed: LRUCache[Hashable, Parsed] = LRUCache(MAX_BYTES, _size)
        self._seen: LRUCache[Hashable, None] = LRUCache(_KEYS)
        self._repeats = 0

    @staticmethod
    def key(fetch: Fetch) -> Hashable:
        """Return all that the parser's result depends on, but for a licence's relative link."""
        served = fetch.content_type, is_xhtml(fetch), fetch.rendered, fetch.fetched_at.date()
        return xxh3_128_digest(fetch.body), served, facts_of_url(fetch.url)

    def get(self, key: Hashable) -> Parsed | None:
        parsed = self._parsed.get(key)
        return parsed and parsed.copy()

    def put(self, key: Hashable, parsed: Parsed) -> None:
        if self._repeats < REPEATS_NEEDED:
            self._repeats += key in self._seen
            self._seen[key] = None
        elif not parsed.license and _size(parsed) <= MAX_BYTES // 10:
            self._parsed[key] = parsed.copy()


def _size(parsed: Parsed) -> int:
    """Return about how many bytes of memory it takes."""
    texts = parsed.text, parsed.full_text, parsed.title, *parsed.meta.values(), *parsed.headings
    links = sum(200 + len(href) + len(anchor) for href, anchor, _, _ in parsed.links)
    return 2000 + links + sum(map(getsizeof, texts))
