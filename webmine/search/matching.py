"""Finds where a query's terms stand in the records of many pages at a time.

A *spot* is where a word stands: the page's row in the batch, the field and the position, packed
into one number that sorts in that order.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from webmine.search.expansion import Term
from webmine.search.snapshot import Candidate
from webmine.search.terms import TOKEN, Field, Integers, Mask, heads_of, term_hash

POSITION_BITS = 22
NO_SPOTS: Integers = np.empty(0, np.int64)

PLACE_BITS = POSITION_BITS + 4


def rows_of(spots: Integers) -> Integers:
    return spots >> PLACE_BITS


def fields_of(spots: Integers) -> Integers:
    return spots >> POSITION_BITS & 15


def positions_in(spots: Integers, row: int) -> dict[int, list[int]]:
    """Return one page's positions, by field."""
    start, end = spots.searchsorted((row << PLACE_BITS, row + 1 << PLACE_BITS))
    found: dict[int, list[int]] = {}
    for spot in spots[start:end].tolist():
        found.setdefault(spot >> POSITION_BITS & 15, []).append(spot & (1 << POSITION_BITS) - 1)
    return found


def merged(spots: Sequence[Integers]) -> Integers:
    found = [each for each in spots if len(each)]
    return found[0] if len(found) == 1 else np.sort(np.concatenate([NO_SPOTS, *found]))


class Batch:
    """The records of candidate pages, read together."""

    def __init__(self, pages: Sequence[Candidate]) -> None:
        self.pages = pages
        self.heads = heads_of(page.record for page in pages)
        self._tokens = np.frombuffer(
            "".join([page.record.tokens for page in pages]).encode(), TOKEN
        )
        sizes = self.heads["sizes"].astype(np.int64).ravel()
        self._ends = sizes.cumsum()
        rows, fields = np.arange(len(pages)) << PLACE_BITS, np.arange(len(Field)) << POSITION_BITS
        self._offsets = (rows[:, None] | fields).ravel() - (self._ends - sizes)
        self._found: dict[Term, tuple[Integers, Integers]] = {}

    def __len__(self) -> int:
        return len(self.pages)

    def have(self, spots: Integers) -> Mask:
        found = np.zeros(len(self), bool)
        found[rows_of(spots)] = True
        return found

    def spots(self, term: Term) -> Integers:
        return self._spots(term)[0]

    def variant_spots(self, term: Term) -> Integers:
        """Return those of the term's spots that hold a variant."""
        return self._spots(term)[1]

    def titled(self, words: Sequence[str]) -> Mask:
        """Tell which titles are just these words."""
        found = self.heads["sizes"][:, Field.TITLE] == len(words)
        hashes = list(map(term_hash, words))
        for row in np.flatnonzero(found).tolist():
            end = self._ends[row * len(Field) + Field.TITLE]
            found[row] = self._tokens["word"][end - len(words) : end].tolist() == hashes
        return np.asarray(found)

    def phrase_spots(self, terms: Sequence[Term], slop: int) -> Integers:
        if not slop:
            return _in_a_row([self.spots(term) for term in terms])
        width = len(terms) + slop
        starts = every = merged([self.spots(term) for term in set(terms)])
        for term, times in Counter(terms).items():
            starts = starts[_between(self.spots(term), starts, starts + width - 1) >= times]
        return every[_between(starts, every - width + 1, every) > 0]

    def _spots(self, term: Term) -> tuple[Integers, Integers]:
        if term not in self._found:
            spots = merged([self._find("stem", term.stems), self._find("word", term.words)])
            singles = [each[0] for each in term.variant_phrases if len(each) == 1]
            found = [self._find("stem", term.variant_stems), self._find("word", singles)]
            for words in (each for each in term.variant_phrases if len(each) > 1):
                found.append(_in_a_row([self._find("word", [word]) for word in words]))
            variants = NO_SPOTS
            if any(map(len, found)):
                variants = np.setdiff1d(merged(found), spots)
                spots = merged([spots, variants])
            if term.field is not None:
                spots = spots[fields_of(spots) == term.field]
            self._found[term] = spots, variants
        return self._found[term]

    def _find(self, kind: str, terms: Sequence[str]) -> Integers:
        if not terms:
            return NO_SPOTS
        column, hashes = self._tokens[kind], np.array(list(map(term_hash, terms)), np.uint32)
        if len(hashes) == 1:
            at = np.flatnonzero(column == hashes[0])
        else:
            # A table of the hashes' low halves leaves few tokens to compare.
            table = np.zeros(1 << 16, bool)
            table[hashes.astype(np.uint16)] = True
            at = np.flatnonzero(table[column.astype(np.uint16)])
            at = at[np.isin(column[at], hashes)]
        spots: Integers = at + self._offsets[self._ends.searchsorted(at, "right")]
        return spots


def _in_a_row(words: Sequence[Integers]) -> Integers:
    starts = words[0]
    for distance, spots in enumerate(words[1:], 1):
        starts = starts[_between(spots, starts + distance, starts + distance) > 0]
    return merged([starts + distance for distance in range(len(words))])


def _between(spots: Integers, firsts: Integers, lasts: Integers) -> Integers:
    """Count the spots in each span."""
    return spots.searchsorted(lasts, "right") - spots.searchsorted(firsts)
