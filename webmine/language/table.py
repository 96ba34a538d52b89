"""N-gram frequencies as arrays, with one look-up for each character of a text."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from webmine.utils.characters import TABLE_SIZE, is_letter

SPACE = ord(" ")
STEPS_PER_NAT = 4
"""Scores are kept as bytes, in these steps."""

Frequencies = Mapping[str, Mapping[str, float]]
"""For each language, each n-gram's share among those of its length. A space is a word's edge."""

# Every n-gram gets this on top of its frequency, so one that was never seen rules nothing out.
_FLOOR = 5e-5


class NgramTable(NamedTuple):
    """The scores of character n-grams in each language, as a sorted look-up table.

    A key is a character and the two before it. The keys from one bound to the next end in the same
    longest known n-gram, whose row holds its score plus those of its shorter endings.
    """

    languages: NDArray[np.str_]
    fold: NDArray[np.uint16]
    """Each character as the n-grams spell it; a space for all but letters."""
    bounds: NDArray[np.int64]
    rows: NDArray[np.int32]
    scores: NDArray[np.uint8]
    """``log(1 + frequency / floor)``, by row and language, padded to a multiple of four."""
    usual: NDArray[np.float64]
    """The mean score of a letter in each language's own text."""

    def rows_of(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        # Sorted keys are found faster: each search starts where the one before it ended.
        order, rows = keys.argsort(), np.empty(len(keys), np.int32)
        rows[order] = self.rows.take(self.bounds.searchsorted(keys.take(order), "right") - 1)
        return rows

    def ascii_rows(self) -> NDArray[np.int32]:
        """Return the row of each of the ``ascii_keys``, for texts that need no search."""
        letters = np.array([SPACE, *range(ord("a"), ord("a") + 31)], np.int64)
        return self.rows_of(
            (letters[:, None, None] << 32 | letters[:, None] << 16 | letters).ravel()
        )

    def add_up(self, rows: NDArray[np.int32], starts: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return each language's score for the rows from each start to the next, 500 at most."""
        return sum_rows(self.scores, rows, starts)[:, : len(self.languages)].astype(float)


def sum_rows(
    scores: NDArray[np.uint8], rows: NDArray[np.int32], starts: NDArray[np.intp]
) -> NDArray[np.uint16]:
    """Add up the rows from each start to the next: four 16-bit sums at a time, as one word."""
    words = scores.take(rows, 0).astype(np.uint16).view(np.uint64)
    return np.add.reduceat(words, starts).view(np.uint16)


def key_of(gram: str) -> int:
    return sum(ord(each) << shift for each, shift in zip(gram[::-1], (32, 16, 0), strict=False))


def keys_of(letters: NDArray[np.uint16]) -> NDArray[np.int64]:
    """Return the key of each character from the third on."""
    wide = letters.astype(np.int64)
    return wide[2:] << 32 | wide[1:-1] << 16 | wide[:-2]


def ascii_keys(letters: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Return keys of 15 bits for a text of nothing but a to z and spaces."""
    short = letters & 31
    return np.asarray(short[2:] << 10 | short[1:-1] << 5 | short[:-2], np.uint16)


def fold_table(respell: Callable[[str], str] = str) -> NDArray[np.uint16]:
    characters = map(chr, range(TABLE_SIZE))
    folded = (respell(each.lower()[0]) if is_letter(each) else " " for each in characters)
    return np.fromiter(map(ord, folded), np.uint16)


def build_table(frequencies: Frequencies, fold: NDArray[np.uint16]) -> NgramTable:
    grams = sorted({"", *(gram for each in frequencies.values() for gram in each)}, key=key_of)
    row_of = {gram: row for row, gram in enumerate(grams)}
    own = np.zeros((len(grams), len(frequencies)), np.float32)
    usual = []
    for column, shares in enumerate(frequencies.values()):
        share = np.fromiter(shares.values(), float)
        own[[row_of[gram] for gram in shares], column] = score = np.log1p(share / _FLOOR)
        usual.append(STEPS_PER_NAT * (share * _per_letter(shares) * score).sum())
    scores = own.copy()
    for cut in (1, 2):
        scores += own[[row_of.get(gram[cut:], 0) for gram in grams]]
    bounds, rows = _ranges(grams)
    steps = np.rint(scores * STEPS_PER_NAT).astype(np.uint8)
    steps = np.pad(steps, ((0, 0), (0, -len(frequencies) % 4)))
    return NgramTable(np.array(list(frequencies)), fold, bounds, rows, steps, np.array(usual))


def _per_letter(shares: Mapping[str, float]) -> NDArray[np.float64]:
    """Each word has one pair more than it has letters, and as many triples."""
    ends = sum(share for gram, share in shares.items() if gram[1:] == " ")
    pairs = 1 / (1 - ends)
    return np.array([pairs if len(gram) == 2 else 1.0 for gram in shares])


def _ranges(grams: list[str]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Flatten the n-grams' nested ranges of keys: where one ends, the one around it goes on."""
    row_from: dict[int, int] = {}
    around: list[tuple[int, int]] = []
    for row, gram in enumerate(grams):
        start = key_of(gram)
        while around and around[-1][0] <= start:
            end, _ = around.pop()
            row_from[end] = around[-1][1]
        row_from[start] = row
        around.append((start + (1 << 16 * (3 - len(gram))), row))
    while len(around) > 1:
        end, _ = around.pop()
        row_from[end] = around[-1][1]
    return np.fromiter(row_from, np.int64), np.fromiter(row_from.values(), np.int32)
