"""Finds the URL patterns of a host that go on for ever and yield no new text.

Each pattern has an allowance of pages that repeat its earlier text, and every page with new text
adds to it. So a calendar runs out soon, while a large site with many copies never does.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator, Mapping
from itertools import filterfalse
from typing import Any
from urllib.parse import unquote_to_bytes

from xxhash import xxh3_64_intdigest, xxh32_digest

from webmine.urls.normalize import path_and_query

#: How many repeats one page of new text pays for.
REPEATS_PER_NEW_PAGE = 4
#: A copy of a page from elsewhere may be part of a mirror, which ends, so it costs less.
COPY_COST = 0.1
#: The allowance grows by this for a pattern that spans unrelated URLs...
WIDE_FACTOR = 8
#: ...and by this for a link from outside every trap, since such links cannot go on for ever.
OUTSIDE_FACTOR = 10
MAX_PATTERNS = 96
#: Patterns that have seen this many pages are forgotten last.
HISTORY_PAGES = 10
MAX_PATTERN_LENGTH = 200
MAX_FOLDERS = 6
RECENT_TEXTS = 512
RECENT_TOKENLESS_URLS = 16_384
REPEATING = "paths that repeat their folders"

_CALENDAR_WORDS = frozenset(
    """january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec st nd rd th am pm
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun
    januar februar märz mai juni juli oktober dezember
    montag dienstag mittwoch donnerstag freitag samstag sonntag
    janvier février mars avril juin juillet août septembre octobre novembre décembre
    lundi mardi mercredi jeudi vendredi samedi dimanche
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    lunes martes miércoles jueves viernes sábado domingo""".encode().split()
)
_NOT_LETTERS = (string.punctuation + string.digits).encode()
_TO_WORDS = bytes.maketrans(
    string.ascii_uppercase.encode() + _NOT_LETTERS,
    string.ascii_lowercase.encode() + b" " * len(_NOT_LETTERS),
)
_IN_NUMBERS = b".,:/-"
_TO_NUMBERS = bytes(byte if byte in b"0123456789" + _IN_NUMBERS else 32 for byte in range(256))
_DAY = rb"(?:[0-2]?\d|3[01])"
_YEAR = rb"(?:19|20|21)\d\d"
_DATE_OR_TIME = re.compile(
    rb"%b|%b|\d+:[\d:.,-]+|\d+([./-])\d+\1\d+|%b[/-]%b|%b[./-]%b"
    % (_DAY, _YEAR, _YEAR, _DAY, _DAY, _YEAR)
)
_TOKEN = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![a-z0-9])(?=[a-z]*\d)[a-z0-9]{16,}"
_PLACED_TOKEN = re.compile(rf"(?<![\w-])([\w-]{{0,40}}[^\w-])(?:{_TOKEN})", re.I)
_VARIABLE = re.compile(rf"(%[0-9a-f]{{2}})|{_TOKEN}|-?\d+|(?<==)[^/;&]+", re.I)


def text_fingerprint(url: str, text: str) -> int:
    """Hash a page's full text without dates, times and whatever echoes its URL. Fits an int64."""
    page = text.encode(errors="replace")
    echo = unquote_to_bytes(path_and_query(url))
    words = dict.fromkeys(page.translate(_TO_WORDS).split())
    for word in (*_CALENDAR_WORDS, *echo.translate(_TO_WORDS).split()):
        words.pop(word, None)
    own = re.findall(rb"\d{1,18}", echo)
    # A page numbered N names N - 1 and N + 1 in its links.
    echoed = {b"%d" % abs(int(number) + step) for number in own for step in (-1, 0, 1)}.union(own)
    numbers = {each.strip(_IN_NUMBERS) for each in set(page.translate(_TO_NUMBERS).split())}
    figures = sorted(filterfalse(_DATE_OR_TIME.fullmatch, numbers - echoed - {b""}))
    return xxh3_64_intdigest(b" ".join([*words, *figures])) >> 1


class HostTraps:
    """The trap detector of one host. *state* is what ``state()`` returned earlier."""

    def __init__(self, config: Mapping[str, Any], state: Mapping[str, Any] | None = None) -> None:
        self._allowance: int = config["WEBMINE_TRAP_PAGES"]
        state = state or {}
        # Pattern to its pages with new text and its repeats, the least recently seen first.
        self._yields: dict[str, tuple[int, float]] = {
            pattern: (new, repeats) for pattern, new, repeats in state.get("patterns", ())
        }
        self._texts = _Recent(state.get("texts", b""), RECENT_TEXTS)
        # URLs that hold a random token, with the token masked.
        self._tokenless = _Recent(state.get("tokenless", b""), RECENT_TOKENLESS_URLS)

    def observe(self, url: str, fingerprint: int | None, duplicate: bool) -> None:
        """Count a first fetch. An error or a redirect has no fingerprint, and is ignored."""
        if fingerprint is None or not self._allowance or url.startswith("file:"):
            return
        if token := _token(url):
            place, tokenless = token
            repeated = self._texts.add(f"{fingerprint} {tokenless}") or duplicate
            if self._tokenless.add(tokenless):
                self._count(place, cost=repeated)
                if repeated:
                    return
        for pattern, _ in _patterns(url):
            repeated = self._texts.add(f"{fingerprint} {pattern}")
            self._count(pattern, cost=1 if repeated else COPY_COST * duplicate)

    def trap(self, url: str, found_on: str | None = None) -> str | None:
        """Return the URL's pattern that has used up its allowance. *found_on* links to the URL."""
        if not self._allowance or (pattern := self._exhausted(url, 1)) is None:
            return None
        if found_on and not self._exhausted(found_on, 1, widen=False):
            return self._exhausted(url, OUTSIDE_FACTOR)
        return pattern

    def state(self) -> dict[str, Any]:
        return {
            "patterns": [[pattern, *counts] for pattern, counts in self._yields.items()],
            "texts": bytes(self._texts.marks),
            "tokenless": bytes(self._tokenless.marks),
        }

    def _count(self, pattern: str, cost: float) -> None:
        new, repeats = self._yields.pop(pattern, (0, 0.0))
        if len(self._yields) >= MAX_PATTERNS:
            brief = (each for each, counts in self._yields.items() if sum(counts) < HISTORY_PAGES)
            del self._yields[next(brief, None) or next(iter(self._yields))]
        self._yields[pattern] = (new + (not cost), repeats + cost)

    def _exhausted(self, url: str, factor: int, widen: bool = True) -> str | None:
        if not any(repeats >= self._allowance for _, repeats in self._yields.values()):
            return None
        patterns = list(_patterns(url))
        if (token := _token(url)) and token[1] in self._tokenless:
            patterns.insert(0, (token[0], 1))
        for pattern, width in patterns:
            new, repeats = self._yields.get(pattern, (0, 0.0))
            allowance = self._allowance + REPEATS_PER_NEW_PAGE * new
            if repeats >= allowance * factor * (width if widen else 1):
                return pattern
        return None


class _Recent:
    """The strings that were added last, at four bytes each: a crawl has thousands of hosts."""

    def __init__(self, marks: bytes, capacity: int) -> None:
        self.marks = bytearray(marks)
        self._capacity = capacity

    def __contains__(self, text: str) -> bool:
        return xxh32_digest(text.encode()) in self.marks

    def add(self, text: str) -> bool:
        """Return whether it was there already."""
        mark = xxh32_digest(text.encode())
        if (at := self.marks.find(mark)) >= 0:
            del self.marks[at : at + len(mark)]
        self.marks += mark
        del self.marks[: -self._capacity * len(mark)]
        return at >= 0


def _token(url: str) -> tuple[str, str] | None:
    """Return where a possible session id stands, as "sid=*", and the URL without it."""
    path = path_and_query(url)
    places = _PLACED_TOKEN.findall(path)
    if not places:
        return None
    return f"a random id in {places[-1]}*", _PLACED_TOKEN.sub(r"\1*", path)


def _patterns(url: str) -> Iterator[tuple[str, int]]:
    """Yield the URL's patterns, narrowest first, each with the factor of its allowance."""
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


def _masked(text: str) -> str:
    return _VARIABLE.sub(lambda match: match[1] or "*", text)
