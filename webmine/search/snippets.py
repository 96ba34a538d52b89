"""Cuts the passage with the most query words out of a page, and marks them."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

import regex

from webmine.search.words import is_unspaced, word_pattern

CHARACTERS = 220

_WINDOW_WORDS = 24
_MOST_WINDOWS = 200
_LEAD_WORDS = 8
_LEAD_CHARACTERS = 70
_ELLIPSIS = "…"
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
# Without spaces, a change of script is the surest sign of a word's start.
_WORD_SO_FAR = regex.compile(r"(?:[\p{Katakana}ー]+|\p{Han}+\p{Hiragana}*|\p{Hangul}+)\Z")

Spans = list[tuple[int, int]]


class Marks(NamedTuple):
    """The positions at which one part of the query matched, and what that part is worth."""

    positions: list[int]
    weight: float


def snippet(text: str, blocks: Sequence[int], marks: Sequence[Marks]) -> tuple[str, Spans]:
    """*blocks* holds pairs of a character offset and the position of the word there."""
    positions = sorted(set().union(*[each.positions for each in marks]))
    if not positions:
        return _cut(text, 0, [])
    first = _best_window(positions, marks)
    lead = max(first - _LEAD_WORDS, 0)
    pattern, block = word_pattern(text), 2 * (bisect_right(blocks[1::2], lead) - 1)
    skipped = blocks[block + 1]
    words = list(islice(pattern.finditer(text, blocks[block]), lead - skipped, first - skipped + 1))
    if len(words) <= first - lead:
        return _cut(text, 0, [])
    target = words[-1].start()
    start = next(word.start() for word in words if target - word.start() <= _LEAD_CHARACTERS)
    if not lead and target <= _LEAD_CHARACTERS:
        start = 0
    for end in _SENTENCE_END.finditer(text, start, target):
        start = end.end()
    if is_unspaced(text[start]) and (
        begun := _WORD_SO_FAR.search(text, max(start - 20, 0), start + 1)
    ):
        start = begun.start()
    later, found = pattern.finditer(text, words[-1].end(), start + CHARACTERS + 1), []
    for position in positions[bisect_left(positions, lead) :]:
        words += islice(later, max(position - lead + 1 - len(words), 0))
        if position - lead >= len(words):
            break
        found.append(words[position - lead].span())
    return _cut(text, start, [span for span in found if span[0] >= start])


def after_headline(text: str, title: str, marks: Sequence[Marks]) -> Sequence[Marks]:
    """Drop the marks in a first line that repeats the title, if the rest has all that it has."""
    headline = text[: len(title) + 1].partition("\n")[0]
    if headline not in title:
        return marks
    words = sum(1 for _ in word_pattern(text).finditer(headline))
    later = [Marks(found[bisect_left(found, words) :], weight) for found, weight in marks]
    return later if all(each.positions for each in later) else marks


def title_highlights(title: str, marks: Sequence[Marks]) -> Spans:
    if not marks:
        return []
    marked = set().union(*[each.positions for each in marks])
    words = enumerate(word_pattern(title).finditer(title))
    return _joined([word.span() for at, word in words if at in marked])


def _best_window(positions: list[int], marks: Sequence[Marks]) -> int:
    """A window starts at a match, and never inside a phrase."""

    def worth(start: int) -> float:
        total = 0.0
        for found, weight in marks:
            if count := bisect_left(found, start + _WINDOW_WORDS) - bisect_left(found, start):
                total += weight * (1.1 if count > 1 else 1)
        return total

    # The best window holds a rare word, so the others need not be tried on a long page.
    rarest = sorted(marks, key=lambda each: -each.weight)
    starts = islice(chain.from_iterable(each.positions for each in rarest), _MOST_WINDOWS)
    most = sum(weight * (1.1 if len(found) > 1 else 1) for found, weight in marks if found)
    first, best = positions[0], -1.0
    for start in sorted(starts):
        if (value := worth(start)) > best:
            first, best = start, value
            if best >= most:
                break
    at = bisect_left(positions, first)
    while at and positions[at - 1] == positions[at] - 1 and first - positions[at] < _WINDOW_WORDS:
        at -= 1
    return positions[at]


def _cut(text: str, start: int, spans: Spans) -> tuple[str, Spans]:
    end = min(start + CHARACTERS, len(text))
    if end < len(text):
        last_space = max(text.rfind(" ", end - 30, end + 1), text.rfind("\n", end - 30, end + 1))
        end = last_space if last_space > start else end
    mid_sentence = start and not _SENTENCE_END.search(text, max(start - 2, 0), start)
    cut, highlights, at = _ELLIPSIS if mid_sentence else "", [], start
    for first, last in spans:
        if first < end:
            cut = (cut + _one_line(text[at:first])).lstrip()
            at = min(last, end)
            highlights.append((len(cut), len(cut) + at - first))
            cut += text[first:at]
    cut = (cut + _one_line(text[at:end])).strip()
    return cut + (_ELLIPSIS if end < len(text) else ""), _joined(highlights)


def _one_line(text: str) -> str:
    return " ".join(f"|{text}|".split())[1:-1]


def _joined(spans: Spans) -> Spans:
    """Make one span of those that touch, as the characters of a Chinese word do."""
    joined: Spans = []
    for start, end in spans:
        if joined and joined[-1][1] == start:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
