"""Finds the URL patterns of a host that go on for ever and yield no new text.

Each pattern has an allowance of pages that repeat its earlier text, and every page that has new
text, or leads to some, adds to it. So a calendar runs out soon, while a large site with many
copies never does.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from webmine.urls.facets import Facets
from webmine.urls.fingerprints import MAX_FIGURES, RANDOM_TOKEN, own_figures, own_links
from webmine.urls.normalize import origin_of, path_and_query
from webmine.utils.recent import RecentStrings

#: How many repeats one page of new text pays for.
REPEATS_PER_NEW_PAGE = 4
#: A copy of a page from elsewhere may be part of a mirror, which ends, so it costs less.
COPY_COST = 0.1
#: So does a repeat with links of its own, such as a page of thumbnails: they may lead to new text.
LISTING_COST = 0.1
#: The allowance grows by this for a pattern that spans unrelated URLs...
WIDE_FACTOR = 8
#: ...and by this for a link from outside every trap, since such links cannot go on for ever.
OUTSIDE_FACTOR = 10
MAX_PATTERNS = 96
#: Patterns that have seen this many pages are forgotten last.
HISTORY_PAGES = 10
MAX_PATTERN_LENGTH = 200
MAX_FOLDERS = 6
RECENT_TEXTS = 2048
RECENT_SCORES = 4
MAX_LINKS = 500
RECENT_TOKENLESS_URLS = 16_384
REPEATING = "paths that repeat their folders"

# A URL is read before its download and after it, and so are the links that pages share.
_OPEN_URLS = 4096
_PLACED_TOKEN = re.compile(rf"(?<![\w-])([\w-]{{0,40}}[^\w-])(?:{RANDOM_TOKEN})", re.I)
_VARIABLE = re.compile(rf"(%[0-9a-f]{{2}})|{RANDOM_TOKEN}|-?\d+|(?<==)[^/;&]+", re.I)
_SCORE = re.compile(r"\d[:-]\d")


class TrapSample(NamedTuple):
    """A page that is fetched for the first time, as trap detection sees it."""

    url: str
    found_on: str | None
    fingerprint: int
    """The ``text_fingerprint``. Only where that repeats are the text and the links read."""
    duplicate: bool
    text: str
    links: Callable[[], Sequence[str]]


class HostTraps:
    """The trap detector of one host. *state* is what ``state()`` returned earlier."""

    def __init__(self, config: Mapping[str, Any], state: Mapping[str, Any] | None = None) -> None:
        self._allowance: int = config["WEBMINE_TRAP_PAGES"]
        state = state or {}
        # Pattern to its pages with new text and its repeats, the least recently seen first.
        self._yields: dict[str, tuple[int, float]] = {
            pattern: (new, repeats) for pattern, new, repeats in state.get("patterns", ())
        }
        # Pattern to its pages that have new text in a folder further down.
        self._above_new = Counter[str](dict(state.get("above_new", ())))
        self._texts = RecentStrings(state.get("texts", b""), RECENT_TEXTS)
        self._scores = RecentStrings(state.get("scores", b""), RECENT_SCORES)
        # URLs that hold a random token, with the token masked.
        self._tokenless = RecentStrings(state.get("tokenless", b""), RECENT_TOKENLESS_URLS)
        self._facets = Facets(state)

    @property
    def may_cut(self) -> bool:
        """Whether a pattern has had as many repeats as the least allowance."""
        return 0 < self._allowance <= max((each[1] for each in self._yields.values()), default=0)

    @property
    def new_pages(self) -> int:
        return sum(new for new, _ in self._yields.values())

    def observe(self, page: TrapSample) -> None:
        """Count a page for each of its URL's patterns."""
        url = page.url
        if not self._allowance or url.startswith("file:"):
            return
        if token := _token(url):
            place, tokenless = token
            repeated = self._texts.add(f"{page.fingerprint} {tokenless}") or page.duplicate
            if self._tokenless.add(tokenless):
                self._count(place, cost=repeated)
                if repeated:
                    return
        patterns = [pattern for pattern, _ in _patterns(url)]
        figures = links = None
        costs = []
        for pattern in patterns:
            words = f"{page.fingerprint} {pattern}"
            if not self._texts.add(words):
                costs.append(COPY_COST * page.duplicate)
            elif self._is_mostly_new(pattern):
                costs.append(COPY_COST)
            elif not self._texts.add(f"{words} {(figures := figures or self._figures(page))}"):
                # The figures of the first page with these words were not read.
                surely_new = self._texts.add(f"{words} again") and not page.duplicate
                costs.append(0 if surely_new else COPY_COST)
            else:
                links = links or _leads(page)
                costs.append(1 if self._texts.add(f"{pattern} {links}") else LISTING_COST)
            self._count(pattern, costs[-1])
        if combined := self._facets.observe(url, page.found_on, page.links):
            self._count(combined, cost=not self._facets.add_words(url, page.text))
        elif page.found_on and not any(costs) and not self._facets.pattern(url):
            self._credit(page.found_on, besides=patterns)

    def _is_mostly_new(self, pattern: str) -> bool:
        """Such a pattern is far from its limit, so its repeats are not worth a closer reading."""
        new, repeats = self._yields.get(pattern, (0, 0.0))
        return new >= self._allowance and repeats < COPY_COST * new

    def _figures(self, page: TrapSample) -> str:
        """Scores repeat by chance, so they count as repeats only if they do so at once."""
        figures = own_figures(page.url, page.text)
        joined = " ".join(figures)
        by_chance = any(map(_SCORE.fullmatch, figures)) and not self._scores.add(joined)
        # What lies beyond the figures that were read may differ.
        return page.url if by_chance or len(figures) > MAX_FIGURES // 2 else joined

    def _credit(self, url: str, besides: Sequence[str]) -> None:
        """Count a page and the folders above it as new, once: they have led to new text."""
        if not any(repeats for _, repeats in self._yields.values()) or self._texts.add(url):
            return
        for pattern in self._known_patterns(url, besides):
            self._count(pattern, cost=0)
        for folder in _folders_above(url):
            if self._texts.add(f"{folder} above"):
                break
            self._above_new.update(self._known_patterns(folder, besides))

    def _known_patterns(self, url: str, besides: Sequence[str]) -> list[str]:
        patterns = (*(each for each, _ in _patterns(url)), self._facets.pattern(url))
        return [each for each in patterns if each and each in self._yields and each not in besides]

    def trap(self, url: str, found_on: str | None = None) -> str | None:
        """Return the URL's pattern that has used up its allowance. *found_on* links to the URL."""
        if not self.may_cut:
            return None
        # Links down a tree end. A calendar's link to the next month does not.
        descends = url.startswith(f"{found_on.rstrip('/')}/") if found_on else False
        if (pattern := self._exhausted(url, 1, descends=descends)) is None:
            return None
        if found_on and not self._exhausted(found_on, 1, widen=False):
            return self._exhausted(url, OUTSIDE_FACTOR, descends=descends)
        return pattern

    def state(self) -> dict[str, Any]:
        return self._facets.state() | {
            "scores": bytes(self._scores.marks),
            "patterns": [[pattern, *counts] for pattern, counts in self._yields.items()],
            "above_new": [[k, n] for k, n in self._above_new.items() if k in self._yields],
            "texts": bytes(self._texts.marks),
            "tokenless": bytes(self._tokenless.marks),
        }

    def _count(self, pattern: str, cost: float) -> None:
        new, repeats = self._yields.pop(pattern, (0, 0.0))
        if len(self._yields) >= MAX_PATTERNS:
            older = islice(self._yields.items(), MAX_PATTERNS // 2)
            brief = (each for each, counts in older if sum(counts) < HISTORY_PAGES)
            del self._yields[next(brief, None) or next(iter(self._yields))]
        self._yields[pattern] = (new + (not cost), repeats + cost)

    def _exhausted(
        self, url: str, factor: int, *, widen: bool = True, descends: bool = False
    ) -> str | None:
        patterns = list(_patterns(url))
        if (token := _token(url)) and token[1] in self._tokenless:
            patterns.insert(0, (token[0], 1))
        if combined := self._facets.pattern(url):
            patterns.insert(0, (combined, 1))
        for pattern, width in patterns:
            new, repeats = self._yields.get(pattern, (0, 0.0))
            new += self._above_new[pattern] * descends
            allowance = self._allowance + REPEATS_PER_NEW_PAGE * new
            if repeats >= allowance * factor * (width if widen else 1):
                return pattern
        return None


def _folders_above(url: str) -> Iterator[str]:
    """Yield the nearest first, each with a final slash if the URL has one."""
    slash = "/" * url.endswith("/")
    origin, path = origin_of(url), path_and_query(url).partition("?")[0].rstrip("/")
    for _ in range(MAX_FOLDERS):
        if path := path.rpartition("/")[0]:
            yield origin + path + slash


def _leads(page: TrapSample) -> list[str]:
    """Return the page's links to other kinds of page than its own."""
    shape = _masked(page.url)
    others = (
        link
        for link in page.links()[:MAX_LINKS]
        if not link.startswith(f"{page.url}&") and _masked(link) != shape
    )
    return sorted(set(own_links(page.url, others)))


@lru_cache(_OPEN_URLS)
def _token(url: str) -> tuple[str, str] | None:
    """Return where a possible session id stands, as "sid=*", and the URL without it."""
    path = path_and_query(url)
    places = _PLACED_TOKEN.findall(path)
    if not places:
        return None
    return f"a random id in {places[-1]}*", _PLACED_TOKEN.sub(r"\1*", path)


@lru_cache(_OPEN_URLS)
def _patterns(url: str) -> tuple[tuple[str, int], ...]:
    """Return the URL's patterns, narrowest first, each with the factor of its allowance."""
    return tuple(_find_patterns(url))


def _find_patterns(url: str) -> Iterator[tuple[str, int]]:
    path, _, query = path_and_query(url)[1:].partition("?")
    names = sorted({pair.partition("=")[0] if "=" in pair else "" for pair in query.split("&")})
    query_shape = "?" + "&".join(f"{_masked(n)}=*" if n else "*" for n in names) if query else ""
    shape = _masked(path) + query_shape
    if shape != path:
        yield f"/{shape}"[:MAX_PATTERN_LENGTH], 1
    segments = [segment for segment in path.split("/") if segment]
    words = [segment for segment in segments if not segment.isdigit()]
    if len(words) - len(set(words)) >= 2 or "///" in path:
        yield REPEATING, 1
    if segments:
        folders = "/*" * min(len(segments), MAX_FOLDERS) + "/..." * (len(segments) > MAX_FOLDERS)
        yield f"any {folders}{query_shape}"[:MAX_PATTERN_LENGTH], WIDE_FACTOR


@lru_cache(_OPEN_URLS)
def _masked(text: str) -> str:
    return _VARIABLE.sub(lambda match: match[1] or "*", text)
