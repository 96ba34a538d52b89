"""Cuts the passage with the most query words out of a page, and marks them."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex

from webmine.search.matching import NO_SPOTS, POSITION_MASK
from webmine.search.terms import Integers
from webmine.search.words import is_unspaced, word_pattern

CHARACTERS = 220

_WINDOW_WORDS = 24
# What a part of the query adds to a window in which it matches never, once, or more often.
_BY_MATCHES = np.array([0, 1, 1.1])
_LEAD_WORDS = 8
_LEAD_CHARACTERS = 70
_ELLIPSIS = "…"
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
# In text that is wrapped by hand, a line is this long, and the next mostly begins in lower case.
_WRAPPED_LINE = 40
_OPEN_LINE_END = regex.compile(
    rf"\n(?<![\s\p{{Terminal_Punctuation}}\p{{Pf}}\"]\n)(?!\p{{Ll}}(?<=.{{{_WRAPPED_LINE}}}\n.))"
)
_ROW_END = "\x1e"
_ROW_END_AND_BULLET = regex.compile(rf"{_ROW_END}(?:[·•] )?")
# Without spaces, a change of script is the surest sign of a word's start.
_WORD_SO_FAR = regex.compile(r"(?:[\p{Katakana}ー]+|\p{Han}+\p{Hiragana}*|\p{Hangul}+)\Z")

Spans = list[tuple[int, int]]


class Marks(NamedTuple):
    """The matches in one text, in order."""

    positions: list[int]
    parts: list[int]
    """The part of the query that each is for."""
    worths: list[float]
    """What a window that starts at each holds."""


def find_marks(parts: Sequence[tuple[Integers, float]], firsts: Sequence[int]) -> list[Marks]:
    """*parts* has the spots and the weight of each part of a query, *firsts* each text's start."""
    spots = np.concatenate([NO_SPOTS, *(each for each, _ in parts)])
    numbers = np.arange(len(parts)).repeat([len(each) for each, _ in parts])
    edges = np.array([sorted(firsts)]).T + np.array([0, POSITION_MASK])
    [kept] = (edges.ravel().searchsorted(spots, "right") & 1).nonzero()
    kept = kept[spots[kept].argsort(kind="stable")]
    spots, numbers, worths = spots[kept], numbers[kept], np.zeros(len(kept))
    for own, weight in parts:
        counts = own.searchsorted(spots + _WINDOW_WORDS) - own.searchsorted(spots)
        worths += (weight * _BY_MATCHES).take(counts, mode="clip")
    positions, by_part, worth = (spots & POSITION_MASK).tolist(), numbers.tolist(), worths.tolist()
    spans = dict(zip(sorted(firsts), spots.searchsorted(edges).tolist(), strict=True))
    return [
        Marks(positions[start:end], by_part[start:end], worth[start:end]) if start < end else _NONE
        for start, end in map(spans.__getitem__, firsts)
    ]


_NONE = Marks([], [], [])


def snippet(text: str, blocks: Sequence[int] = (0, 0), marks: Marks = _NONE) -> tuple[str, Spans]:
    """*blocks* holds pairs of a character offset and the position of the word there."""
    if not (positions := marks.positions):
        return _cut(text, 0, [])
    first = _best_window(marks)
    lead = max(first - _LEAD_WORDS, 0)
    pattern, block = word_pattern(text), 2 * (bisect_right(blocks[1::2], lead) - 1)
    skipped = blocks[block + 1]
    words = list(islice(pattern.finditer(text, blocks[block]), lead - skipped, first - skipped + 1))
    if len(words) <= first - lead:
        return _cut(text, 0, [])
    start = _start(text, words, is_opening=not lead)
    if first == positions[0] and (room := CHARACTERS - len(text) + start) > 0:
        start = _earlier_start(text, start, room)
    later, spans = pattern.finditer(text, words[-1].end(), start + CHARACTERS + 1), []
    at = bisect_left(positions, lead)
    for position in dict.fromkeys(positions[at : at + CHARACTERS]):
        if (missing := position - lead + 1 - len(words)) > 0:
            # Each word has a character at least.
            if missing > start + CHARACTERS - words[-1].end():
                break
            words += islice(later, missing)
            if position - lead >= len(words):
                break
        if (span := words[position - lead].span())[0] >= start:
            spans.append(span)
    return _cut(text, start, spans)


def _start(text: str, words: Sequence[regex.Match[str]], *, is_opening: bool) -> int:
    """Return where to start a little before the last of these words."""
    target = words[-1].start()
    for word in words:
        if target - (start := word.start()) <= _LEAD_CHARACTERS:
            break
    if is_opening and target <= _LEAD_CHARACTERS:
        start = 0
    for end in _SENTENCE_END.finditer(text, start, target):
        start = end.end()
    if is_unspaced(text[start]) and (
        begun := _WORD_SO_FAR.search(text, max(start - 20, 0), start + 1)
    ):
        return begun.start()
    return start


def _earlier_start(text: str, start: int, room: int) -> int:
    """Return the first sentence that fits before *start*. A first line may be the headline."""
    if start <= room and "\n" not in text[:start]:
        return 0
    found = _SENTENCE_END.search(text, max(start - room, 0), start)
    return found.end() if found else start


def after_headline(text: str, title: str, marks: Marks) -> Marks:
    """Drop the marks in a first line that repeats the title, if the rest has all that it has."""
    headline = text[: len(title) + 1].partition("\n")[0]
    if headline not in title:
        return marks
    at = bisect_left(marks.positions, len(word_pattern(text).findall(headline)))
    later = Marks._make(each[at:] for each in marks)
    return later if set(later.parts) == set(marks.parts) else marks


def title_highlights(title: str, marks: Marks) -> Spans:
    if not (marked := set(marks.positions)):
        return []
    words = enumerate(word_pattern(title).finditer(title))
    return joined([word.span() for at, word in words if at in marked])


def _best_window(marks: Marks) -> int:
    """A window starts at a match, and never inside a phrase."""
    positions, at = marks.positions, marks.worths.index(max(marks.worths))
    first = positions[at]
    while at and positions[at - 1] >= positions[at] - 1 and first - positions[at] < _WINDOW_WORDS:
        at -= 1
    return positions[at]


def _cut(text: str, start: int, spans: Spans) -> tuple[str, Spans]:
    end = min(start + CHARACTERS, len(text))
    if end < len(text):
        last_space = max(text.rfind(" ", end - 30, end + 1), text.rfind("\n", end - 30, end + 1))
        end = last_space if last_space > start else end
    mid_sentence = start and not _SENTENCE_END.search(text, max(start - 2, 0), start)
    lead = min(start, _WRAPPED_LINE)
    passage = _OPEN_LINE_END.sub(_ROW_END, text[start - lead : end])[lead:]
    line, shift = _one_line(passage), len(_ELLIPSIS) if mid_sentence else 0
    is_changed, highlights = line != passage, []
    for first, last in spans:
        if first < end:
            at = len(_one_line(passage[: first + 1 - start])) - 1 if is_changed else first - start
            highlights.append((shift + at, shift + at + min(last, end) - first))
    return f"{_ELLIPSIS[:shift]}{line}{_ELLIPSIS * (end < len(text))}", joined(highlights)


def _one_line(text: str) -> str:
    """Mark where lines without a full stop end, lest two rows of a table read as one."""
    return " ".join(_ROW_END_AND_BULLET.sub(" · ", text.strip()).split())


def joined(spans: Spans) -> Spans:
    """Make one span of those that touch, as the characters of a Chinese word do."""
    whole: Spans = []
    for start, end in spans:
        if whole and whole[-1][1] == start:
            start = whole.pop()[0]
        whole.append((start, end))
    return whole
