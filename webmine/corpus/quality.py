"""The rules by which a text is junk.

They count letters, never words, spaces or sentence marks, which not every script has.
"""

from __future__ import annotations

from collections.abc import Container
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

from webmine.utils.characters import code_points

MIN_LETTERS = 100
MIN_LETTER_SHARE = 0.5
SENTENCE_LETTERS, MIN_SENTENCE_SHARE = 20, 0.2
WINDOW, MAX_REPEATED_SHARE = 20, 0.7

_JUDGED_CHARACTERS = 20_000
_LAST_LETTER = 0x33FFF
# About as many Latin letters as it takes to say the same.
_LETTERS_OF_SIGN = {
    r"[\p{L}\p{M}\u0f0b\u200c\u200d]": 1,
    r"[\p{Hiragana}\p{Katakana}\p{Hangul}\p{Ethiopic}\p{Yi}\p{Canadian_Aboriginal}]": 2,
    r"\p{Han}": 3,
}


def letters_by_line(text: str) -> NDArray[np.int64]:
    """Count each line's letters. A syllable sign counts as two, and a Han character as three."""
    points = code_points(f"\n{text}")
    starts = (points == ord("\n")).nonzero()[0]
    return np.add.reduceat(_letter_table().take(points, mode="clip"), starts, dtype=np.int64)


def failed_rule(text: str, rules: Container[str]) -> str | None:
    """Return the first of the quality *rules* that the text fails."""
    lines = letters_by_line(text)
    letters = int(lines.sum())
    if "short" in rules and letters < MIN_LETTERS:
        return "short"
    if "symbols" in rules and letters < MIN_LETTER_SHARE * (letters + _symbols(text)):
        return "symbols"
    in_sentences = lines[lines >= SENTENCE_LETTERS].sum()
    if "fragments" in rules and in_sentences < MIN_SENTENCE_SHARE * letters:
        return "fragments"
    if "repetitive" in rules and _repeated_share(text) > MAX_REPEATED_SHARE:
        return "repetitive"
    return None


def _symbols(text: str) -> int:
    points = code_points("".join(text.split()))
    return len(points) - int(np.count_nonzero(_letter_table().take(points, mode="clip")))


def _repeated_share(text: str) -> float:
    """Return the share of the text's windows that came before. A long text is judged by a part."""
    start = max(len(text) - _JUDGED_CHARACTERS, 0) // 2
    points = code_points(" ".join(text[start : start + _JUDGED_CHARACTERS].split()))
    if (count := len(points) - WINDOW + 1) <= 0:
        return 0.0
    hashes = np.zeros(count, np.uint64)
    for offset in range(WINDOW):
        hashes = hashes * np.uint64(0x100000001B3) + points[offset : offset + count]
    hashes.sort()
    return int(np.count_nonzero(hashes[1:] == hashes[:-1])) / count


@cache
def _letter_table() -> NDArray[np.uint8]:
    characters = "".join(map(chr, range(_LAST_LETTER + 1)))
    table = np.zeros(len(characters), np.uint8)
    for signs, letters in _LETTERS_OF_SIGN.items():
        for run in regex.finditer(f"{signs}+", characters):
            table[run.start() : run.end()] = letters
    return table
