"""A text as the set of its runs of four words, each hashed to 32 bits."""

from __future__ import annotations

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from webmine.utils.characters import TABLE_SIZE, code_points, is_letter

Shingles = NDArray[np.uint32]
"""Sorted, without repeats."""

WORDS_PER_SHINGLE = 4
MAX_CHARACTERS = 2_000_000

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han leave no spaces: each character is a word.
UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"

_BASE = 0x9E3779B1
_INVERSE = pow(_BASE, -1, 2**32)
# NumPy would convert a Python number anew for each operation.
_MULTIPLIER, _SHIFT = np.array(0x85EBCA6B, np.uint32), np.array(15, np.uint32)
_TIMESTAMP = re.compile(
    r"\d(?:\d{3}\s?[-/.年년]\s?\d\d?\s?[-/.月월]\s?\d\d?[T日일]?"
    r"|\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d?[:時时]\d\d(?:[:分]\d\d(?:[.,]\d+)?)?[Z分秒]?)"
)
# In a longer text a timestamp weighs too little to be worth the search.
_SHORT_TEXT = 2000
# A text with more dates and times than this, such as a timetable, is about them.
_MAX_TIMESTAMPS = 4


def shingles(text: str) -> Shingles:
    """Case, punctuation and spacing do not count. A text of under four words is one shingle."""
    return shingles_of_words(text_words(text))


def text_words(text: str) -> NDArray[np.uint32]:
    """Return the hashes of the words that count, in order."""
    return word_hashes(_without_timestamps(text[:MAX_CHARACTERS]))


def shingles_of_words(words: NDArray[np.uint32]) -> Shingles:
    if not len(words):
        return words
    count = max(1, len(words) - WORDS_PER_SHINGLE + 1)
    runs = words[:count]
    for offset in range(1, min(WORDS_PER_SHINGLE, len(words))):
        runs = _scrambled(runs) + words[offset : offset + count]
    runs = _scrambled(runs)
    runs.sort()
    repeats = runs[1:] == runs[:-1]
    return np.append(runs[0], runs[1:][~repeats]) if repeats.any() else runs


def jaccard(first: Shingles, second: Shingles) -> float:
    shared = len(np.intersect1d(first, second, assume_unique=True))
    return shared / (len(first) + len(second) - shared) if shared else 0.0


def _without_timestamps(text: str) -> str:
    if len(text) > _SHORT_TEXT:
        return text
    rest, count = _TIMESTAMP.subn(" ", text)
    return rest if count <= _MAX_TIMESTAMPS and len(rest) * 2 > len(text) else text


def word_hashes(text: str) -> NDArray[np.uint32]:
    """Hash all words at once, each as a polynomial in its characters."""
    points = code_points(" " + text)
    values = _character_values().take(points, mode="clip")
    if points.max() >= TABLE_SIZE:
        values = np.where(points < TABLE_SIZE, values, points << 1)
    joins = (values.astype(np.uint8) & 1).view(bool)
    starts = (values[1:].astype(bool) > (joins[1:] & joins[:-1])).nonzero()[0]
    if not len(starts):
        return values[:0]
    size = 1 << max(16, len(values).bit_length())
    terms = values[1:] * _powers(_BASE, size)[: len(values) - 1]
    sums: NDArray[np.uint32] = np.add.reduceat(terms, starts, dtype=np.uint32)
    sums *= _powers(_INVERSE, size).take(starts)
    return sums


@cache
def _character_values() -> NDArray[np.uint32]:
    """Zero between words; even for a character that is a word; odd for a part of one."""
    values = np.zeros(TABLE_SIZE, np.uint32)
    for point, character in enumerate(map(chr, range(TABLE_SIZE))):
        if character.isalnum() or is_letter(character):
            values[point] = ord(character.casefold()[0]) << 1 | 1
    for first, last in zip(UNSPACED[::3], UNSPACED[2::3], strict=True):
        values[ord(first) : ord(last) + 1] &= ~np.uint32(1)
    return values


@cache
def _powers(base: int, count: int) -> NDArray[np.uint32]:
    return np.cumprod(np.full(count, base, np.uint32), dtype=np.uint32)


def _scrambled(values: NDArray[np.uint32]) -> NDArray[np.uint32]:
    values = values * _MULTIPLIER
    values ^= values >> _SHIFT
    return values
