"""Picks a pair of duplicates to show, and marks where the two differ."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from webmine.records import Page
from webmine.store.database import CrawlDb
from webmine.store.pages import pages_by_id
from webmine.store.statistics import some_duplicates
from webmine.urls.canonical import url_id

_CANDIDATES = 20
_COMPARED_CHARACTERS = 12_000
_SHOWN_CHARACTERS = 500
_CONTEXT = 110
_WORDS = re.compile(r"[^\s\u2e80-\u9fff]+\s*|\S\s*")


def duplicate_example(db: CrawlDb) -> dict[str, Any] | None:
    urls = some_duplicates(db, _CANDIDATES)
    found = pages_by_id(db, {url_id(url) for pair in urls for url in pair}, without=["links"])
    pages = {page.url: page for page in found.values() if not page.noarchive}
    pairs = [(pages[kept], pages[copy]) for kept, copy in urls if {kept, copy} <= pages.keys()]
    if not pairs:
        return None
    # A pair with a difference shows more of what "near" means.
    kept, copy = min(pairs, key=lambda pair: _opening(pair[0]) == _opening(pair[1]))
    pieces, room = [], _SHOWN_CHARACTERS
    for only_in, text in _differences(_opening(kept), _opening(copy)):
        if room > 0:
            pieces.append({"only_in": only_in, "text": text})
            room -= len(text)
    return {
        "kept": kept.url,
        "duplicate": copy.url,
        "identical": kept.text == copy.text,
        "pieces": pieces,
    }


def _opening(page: Page) -> str:
    return " ".join(page.text[:_COMPARED_CHARACTERS].split())


def _differences(kept: str, copy: str) -> Iterator[tuple[str | None, str]]:
    first, second = _WORDS.findall(f"{kept} "), _WORDS.findall(f"{copy} ")
    for change, start, end, other_start, other_end in SequenceMatcher(
        None, first, second
    ).get_opcodes():
        if change == "equal":
            yield None, _shortened(first[start:end])
            continue
        if start < end:
            yield "kept", _shortened(first[start:end])
        if other_start < other_end:
            yield "duplicate", _shortened(second[other_start:other_end])


def _shortened(words: list[str]) -> str:
    text = "".join(words).strip()
    if len(text) <= 2 * _CONTEXT:
        return text
    return f"{text[:_CONTEXT].rsplit(' ', 1)[0]} […] {text[-_CONTEXT:].split(' ', 1)[-1]}"
