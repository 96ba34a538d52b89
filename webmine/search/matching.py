"""Finds where a query's terms stand in the records of many pages at a time.

A *spot* is where a word stands: the page's row in the batch, the field and the position, packed
into one number that sorts in that order.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webmine.search.expansion import Term
from webmine.search.snapshot import Candidate
from webmine.search.terms import SCORED_FIELDS, TOKEN, Field, Integers, Mask, heads_of, term_hash

POSITION_BITS = 22
NO_SPOTS: Integers = np.empty(0, np.int64)
PLACE_BITS = POSITION_BITS + 4
POSITION_MASK = (1 << POSITION_BITS) - 1

_FIELD_STARTS = np.arange(len(Field)) << POSITION_BITS


def rows_of(spots: Integers) -> Integers:
    return spots >> PLACE_BITS


def fields_of(spots: Integers) -> Integers:
    return spots >> POSITION_BITS & 15


def merged(spots: Sequence[Integers]) -> Integers:
    found = [each for each in spots if len(each)]
    return np.sort(np.concatenate(found)) if found[1:] else next(iter(found), NO_SPOTS)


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
        rows = np.arange(0, len(pages) << PLACE_BITS, 1 << PLACE_BITS)
        self._offsets = (rows[:, None] | _FIELD_STARTS).ravel() - self._ends + sizes
        self._has_labels = sizes[Field.LABEL :: len(_FIELD_STARTS)].any()
        self._found: dict[Term, tuple[Integers, Integers]] = {}

    def __len__(self) -> int:
        return len(self.pages)

    def spots(self, term: Term) -> Integers:
        return self._spots(term)[0]

    def variant_spots(self, term: Term) -> Integers:
        """Return those of the term's spots that hold a variant."""
        return self._spots(term)[1]

    def pages_with(self, spots: Integers) -> Mask:
        """Tell which pages have any of these spots."""
        found = np.zeros(len(self), bool)
        found[rows_of(spots)] = True
        return found

    def by_field(self, spots: Integers) -> Integers:
        """Count these spots, as a table of pages and scored fields."""
        shape = len(self), len(SCORED_FIELDS)
        cells = rows_of(spots) * shape[1] + fields_of(spots)
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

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
            elif self._has_labels:
                # A label's hash may equal a word's, and a label has no weight.
                spots = spots[fields_of(spots) != Field.LABEL]
                variants = variants[fields_of(variants) != Field.LABEL]
            self._found[term] = spots, variants
        return self._found[term]

    def _find(self, kind: str, terms: Sequence[str]) -> Integers:
        if not terms:
            return NO_SPOTS
        column = self._tokens[kind]
        if len(terms) == 1:
            [at] = (column == term_hash(terms[0])).nonzero()
        else:
            hashes = np.array(sorted(map(term_hash, terms)), np.uint32)
            # A table of the hashes' low halves leaves few tokens to compare.
            table = np.zeros(1 << 16, bool)
            table[hashes.astype(np.uint16)] = True
            at = np.flatnonzero(table.take(column.astype(np.uint16)))
            at = at[_between(hashes, column[at], column[at]) > 0]
        spots: Integers = at + self._offsets[self._ends.searchsorted(at, "right")]
        return spots


def _in_a_row(words: Sequence[Integers]) -> Integers:
    starts = words[0]
    for distance, spots in enumerate(words[1:], 1):
        starts = starts[_between(spots, starts + distance, starts + distance) > 0]
    return merged([starts + distance for distance in range(len(words))])


def _between(spots: NDArray[Any], firsts: NDArray[Any], lasts: NDArray[Any]) -> Integers:
    """Count the spots in each span."""
    return spots.searchsorted(lasts, "right") - spots.searchsorted(firsts)
