"""Cuts the passage with the most query words out of a page, and marks them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from webmine.search.matching import merged
from webmine.search.terms import Integers
from webmine.search.words import WORD

CHARACTERS = 220

_WINDOW_WORDS = 24
_LEAD_WORDS = 8
_LEAD_CHARACTERS = 70
_ELLIPSIS = "…"
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
_SPACE = re.compile(r"\s+")

Spans = list[tuple[int, int]]


class Marks(NamedTuple):
    """The positions at which one part of the query matched, and what that part is worth."""

    positions: Integers
    weight: float


def snippet(text: str, blocks: bytes, marks: Sequence[Marks]) -> tuple[str, Spans]:
    """*blocks* holds pairs of a character offset and the position of the word there."""
    positions = merged([each.positions for each in marks])
    if not len(positions):
        return _cut(text, 0, [])
    first = _best_window(positions, marks)
    lead = max(first - _LEAD_WORDS, 0)
    offsets, starts = np.frombuffer(blocks, "<u4").reshape(-1, 2).T
    block = np.searchsorted(starts, lead, "right") - 1
    words = islice(WORD.finditer(text, int(offsets[block])), lead - int(starts[block]), None)
    spans: dict[int, tuple[int, int]] = {}
    for position, word in enumerate(words, lead):
        spans[position] = word.span()
        if position > first and word.end() > spans[first][0] + CHARACTERS:
            break
    if first not in spans:
        return _cut(text, 0, [])
    target = spans[first][0]
    start = next(at for at, _ in spans.values() if target - at <= _LEAD_CHARACTERS)
    if not lead and target <= _LEAD_CHARACTERS:
        start = 0
    start = max((end.end() for end in _SENTENCE_END.finditer(text, start, target)), default=start)
    marked = positions[(positions >= first) & (positions < lead + len(spans))]
    return _cut(text, start, [spans[position] for position in dict.fromkeys(marked.tolist())])


def title_highlights(title: str, marks: Sequence[Marks]) -> Spans:
    marked = {position for each in marks for position in each.positions.tolist()}
    return _joined([word.span() for at, word in enumerate(WORD.finditer(title)) if at in marked])


def _best_window(starts: Integers, marks: Sequence[Marks]) -> int:
    worth = np.zeros(len(starts))
    for positions, weight in marks:
        ends = np.searchsorted(positions, starts + _WINDOW_WORDS)
        count = ends - np.searchsorted(positions, starts)
        worth += weight * ((count > 0) + 0.1 * (count > 1))
    return int(starts[worth.argmax()])


def _cut(text: str, start: int, spans: Spans) -> tuple[str, Spans]:
    end = min(start + CHARACTERS, len(text))
    if end < len(text):
        last_space = max(text.rfind(space, end - 30, end + 1) for space in " \n")
        end = last_space if last_space > start else end
    mid_sentence = start and not _SENTENCE_END.search(text, max(start - 2, 0), start)
    cut, highlights, at = _ELLIPSIS if mid_sentence else "", [], start
    for first, last in spans:
        if first < end:
            cut = (cut + _SPACE.sub(" ", text[at:first])).lstrip()
            at = min(last, end)
            highlights.append((len(cut), len(cut) + at - first))
            cut += text[first:at]
    cut = (cut + _SPACE.sub(" ", text[at:end])).strip()
    return cut + (_ELLIPSIS if end < len(text) else ""), _joined(highlights)


def _joined(spans: Spans) -> Spans:
    """Make one span of those that touch, as the characters of a Chinese word do."""
    joined: Spans = []
    for start, end in spans:
        if joined and joined[-1][1] == start:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
