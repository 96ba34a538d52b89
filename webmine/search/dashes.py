"""A minus that excludes nothing: a command's option, or a dash in text that was pasted.

Only a page that shows it so tells it from an exclusion.
"""

from __future__ import annotations

import unicodedata

import orjson
import regex

from webmine.search.query import DASH, OPTION
from webmine.search.terms import Record

_OPTION_IN_TEXT = regex.compile(r"(?<![\w-])-(?![A-Z][a-z]{2})([A-Za-z])")
_WORD_BEFORE = regex.compile(r"(?r)\w+\W*\Z")
_WORD_AFTER = regex.compile(r"\W*\w+")
_SPACES = regex.compile(r"[^\S\n]+")


def shows_option(page: Record, query: str) -> bool:
    """Tell whether a page has one of the query's options."""
    return not set(OPTION.findall(query)).isdisjoint(_OPTION_IN_TEXT.findall(page.shown()[1]))


def shows_dashes(page: Record, query: str) -> bool:
    """Tell whether a page has each dash of the query, beside the same word and in its line."""
    details, body, _ = page.shown()
    text = _plain(f"{orjson.loads(details)['title']}\n{body}")
    pieces = (_with_neighbour(query, dash) for dash in DASH.finditer(query))
    return all(each and regex.search(rf"{regex.escape(each)}(?!\w)", text) for each in pieces)


def _with_neighbour(query: str, dash: regex.Match[str]) -> str:
    """Return a dash's word with the one before it, or else after it. Alone, it gives ""."""
    if before := _WORD_BEFORE.search(query, endpos=dash.start()):
        return _plain(before[0] + dash[0])
    after = _WORD_AFTER.match(query, dash.end())
    return _plain(dash[0] + after[0]) if after else ""


def _plain(text: str) -> str:
    return _SPACES.sub(" ", unicodedata.normalize("NFC", text).casefold())
