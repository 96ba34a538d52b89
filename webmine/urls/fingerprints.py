"""What a page says apart from its URL and the clock: its words, its figures and its links."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable
from threading import Lock
from urllib.parse import unquote, unquote_to_bytes

from cachetools import LRUCache, cached
from xxhash import xxh3_64_intdigest

from webmine.urls.normalize import host_of, path_and_query
from webmine.utils.figures import CALENDAR_WORDS, UUID, YEAR, stable_figures
from webmine.utils.text import with_ascii_digits

RANDOM_TOKEN = rf"{UUID}|(?<![a-z0-9])(?=[a-z]*\d)[a-z0-9]{{16,}}"
MAX_FIGURES = 1000

_RECENT_TEXTS = 500
_CALENDAR_WORDS = [word.encode() for word in CALENDAR_WORDS]
_TO_WORDS = bytes.maketrans(
    (string.ascii_uppercase + string.punctuation).encode(),
    (string.ascii_lowercase + " " * len(string.punctuation)).encode(),
)
_DIGITS = string.hexdigits.encode()
_YEAR_OR_MONTH = re.compile(rf"{YEAR}(?:[/-]\d\d?)?|\d\d?[./-]{YEAR}")
_DATE_OR_TOKEN = re.compile(
    rf"{RANDOM_TOKEN}|(?<!\d)(?:{YEAR}(?:\d\d\d\d|(?:(?:[/-]|&\w+=)\d\d?){{1,2}})|1\d{{9}})(?!\d)",
    re.I,
)
_BEFORE_TIMER_UNIT = re.compile(r"\d(?=ms\b|[.,]\d+s\b)(?:[.,]\d+)?")
_NUMBER = re.compile(r"\d{1,18}")
# This many numbers in a row, each one more than the last, are a month's days or a pager.
_RUN = 5
_LAST_DAYS = ("28", "29", "30", "31")


def own_words(url: str, text: str) -> list[bytes]:
    """Return a text's distinct words, without figures, names of months and words of its URL."""
    page: bytes = text.encode(errors="replace")
    words: dict[bytes, None] = dict.fromkeys(page.translate(_TO_WORDS).split())
    echo = unquote_to_bytes(path_and_query(url)).translate(_TO_WORDS)
    for word in (*_CALENDAR_WORDS, *echo.split()):
        words.pop(word, None)
    # In a script without spaces, a figure stands within a run of words.
    others = b" ".join([word for word in words if not word.isascii()])
    others = with_ascii_digits(others.decode()).encode()
    return [*filter(bytes.isalpha, words), *dict.fromkeys(others.translate(None, _DIGITS).split())]


def text_fingerprint(url: str, text: str) -> int:
    """Hash the words of a page's full text. Fits an int64."""
    return xxh3_64_intdigest(b" ".join(own_words(url, text))) >> 1


def own_figures(url: str, text: str) -> list[str]:
    """Return a text's figures in order, without those of a calendar, a clock or its URL."""
    figures = _figures(text)
    echo, numbers = unquote(path_and_query(url)).lower(), _echoed_numbers(url)
    return [
        figure
        for figure in figures
        if figure not in numbers
        and not _YEAR_OR_MONTH.fullmatch(figure)
        and (figure.isdigit() or figure not in echo)
    ]


@cached(LRUCache(_RECENT_TEXTS), key=hash, lock=Lock())
def _figures(text: str) -> list[str]:
    """Only a text that repeats is read for these, so it may well come again."""
    return _without_runs(figures_of(with_ascii_digits(text), MAX_FIGURES))


def figures_of(text: str, limit: int) -> list[str]:
    """Return a text's stable figures. "47ms" and "0.05s" are timers, as "47 ms" is."""
    return [each.text for each in stable_figures(_BEFORE_TIMER_UNIT.sub(r"\g<0> ", text), limit)]


def own_links(url: str, links: Iterable[str]) -> list[str]:
    """Return the links within the host, without dates, session ids and parts of the page's URL."""
    host, numbers = host_of(url), _echoed_numbers(url)
    own, mark, query = path_and_query(url).partition("?")
    folder, own_query = own.rpartition("/")[0], mark + query
    within = (path_and_query(link) for link in links if host_of(link) == host)
    paths = (each.removeprefix(folder).removesuffix(own_query) for each in within)
    masked = (_DATE_OR_TOKEN.sub("*", path) for path in paths)
    return [_NUMBER.sub(lambda n: "*" if n[0] in numbers else n[0], path) for path in masked]


def _echoed_numbers(url: str) -> set[str]:
    """A page numbered N also names N - 1 and N + 1. Thailand counts 543 more years."""
    own = _NUMBER.findall(unquote(path_and_query(url)))
    near = {str(abs(int(number) + step)) for number in own for step in (-1, 0, 1)}
    return near.union(own, (str(int(each) + 543) for each in own if re.fullmatch(YEAR, each)))


def _without_runs(figures: list[str]) -> list[str]:
    runs: list[list[str]] = []
    for figure in figures:
        if runs and _follows(runs[-1][-1], figure):
            runs[-1].append(figure)
        else:
            runs.append([figure])
    return [figure for run in runs if len(run) < _RUN for figure in run]


def _follows(first: str, second: str) -> bool:
    if not (_NUMBER.fullmatch(first) and _NUMBER.fullmatch(second)):
        return False
    return int(second) == int(first) + 1 or (int(second) == 1 and first in _LAST_DAYS)
