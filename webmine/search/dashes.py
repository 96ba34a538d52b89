"""A minus that excludes nothing: a command's option, or a dash in text that was pasted.

Only a page that shows it so tells it from an exclusion.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import orjson
import regex

from webmine.search.query import MINUS, OPTION
from webmine.search.ranking import Ranked

_OPTION_IN_TEXT = regex.compile(r"(?<![\w-])-(?![A-Z][a-z]{2})([A-Za-z])")
DASH = regex.compile(rf'"[^"]*"(*SKIP)(*FAIL)|(?<![^\s(]){MINUS}(\w++)(?!:\S)')
"""A minus and its word, outside quotes."""
_WORD_BEFORE = regex.compile(r"(?r)\w+\W*\Z")
_WORD_AFTER = regex.compile(r"\W*\w+")
_PAGES_READ = 5


def shows_option(text: str, best: Sequence[Ranked]) -> bool:
    """Tell whether the best page has one of the query's options."""
    body = best[0].page.record.shown()[1] if best else ""
    return not set(OPTION.findall(text)).isdisjoint(_OPTION_IN_TEXT.findall(body))


def shows_dashes(text: str, best: Sequence[Ranked]) -> bool:
    """Tell whether one of the best pages has each dash of the query, beside the same word."""
    pieces = [_with_neighbour(text, dash) for dash in DASH.finditer(text)]
    for each in best[:_PAGES_READ] if all(pieces) else ():
        details, body, _ = each.page.record.shown()
        shown = _plain(f"{orjson.loads(details)['title']} {body}")
        if all(regex.search(rf"{regex.escape(piece)}(?!\w)", shown) for piece in pieces):
            return True
    return False


def _with_neighbour(text: str, dash: regex.Match[str]) -> str:
    """Return a dash's word with the one before it, or else after it. Alone, it gives ""."""
    if before := _WORD_BEFORE.search(text, endpos=dash.start()):
        return _plain(before[0] + dash[0])
    after = _WORD_AFTER.match(text, dash.end())
    return _plain(dash[0] + after[0]) if after else ""


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())
