"""Decides from their postings which pages match, many pages at a time.

A *spot* is where a word stands: the page's row in the batch, the field and the position, packed
into one number that sorts in that order.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from webmine.search import terms
from webmine.search.layout import HEAD
from webmine.search.plan import Form, Plan, Term
from webmine.search.query import And, Dates, Folder, Node, Not, Or, Phrase
from webmine.search.terms import PLACE_BITS, POSITION_BITS, SPELLING_BITS, Integers, Mask
from webmine.store.database import Document
from webmine.store.index_entries import bucket_field

NO_SPOTS: Integers = np.empty(0, np.int64)


def rows_of(spots: Integers) -> Integers:
    return spots >> PLACE_BITS


def fields_of(spots: Integers) -> Integers:
    return spots >> POSITION_BITS & 7


def positions_in(spots: Integers, row: int, field: int) -> Integers:
    first = row << PLACE_BITS | field << POSITION_BITS
    start, end = np.searchsorted(spots, [first, first + (1 << POSITION_BITS)])
    return spots[start:end] - first


def merged(spots: Sequence[Integers]) -> Integers:
    return spots[0] if len(spots) == 1 else np.sort(np.concatenate([NO_SPOTS, *spots]))


class Batch:
    """Index entries of candidate pages, matched together against a query plan."""

    def __init__(self, plan: Plan, entries: list[Document]) -> None:
        self.plan = plan
        self.entries = entries
        self.heads = np.frombuffer(b"".join([entry["head"] for entry in entries]), HEAD)
        self._buckets: dict[int, tuple[Integers, Integers]] = {}
        self._term_spots: dict[Term, Integers] = {}
        self._leaf_spots: dict[Node, Integers] = {}

    def __len__(self) -> int:
        return len(self.entries)

    def matches(self, node: Node) -> Mask:
        match node:
            case Not(child):
                return ~self.matches(child)
            case And(children) | Or(children):
                masks = np.array([self.matches(child) for child in children], bool)
                combine = np.all if isinstance(node, And) else np.any
                return np.asarray(combine(masks.reshape(len(children), len(self)), axis=0))
            case Dates(first, last):
                return np.asarray((first <= self.heads["day"]) & (self.heads["day"] <= last))
            case Folder(path):
                paths = (unquote(entry["url"].split("/", 3)[3]) for entry in self.entries)
                return np.array([f"/{each}".startswith(path) for each in paths], bool)
        return self.have(self.leaf_spots(node))

    def have(self, spots: Integers) -> Mask:
        found = np.zeros(len(self), bool)
        found[rows_of(spots)] = True
        return found

    def leaf_spots(self, leaf: Node) -> Integers:
        """Return the spots of the words by which pages match a word, a prefix or a phrase."""
        if leaf not in self._leaf_spots:
            needed = self.plan.terms_of[leaf]
            if not isinstance(leaf, Phrase):
                spots = merged([self.spots(term) for term in needed])
            elif leaf.slop:
                spots = self._near(needed, leaf.slop)
            else:
                spots = self._in_a_row(needed)
            self._leaf_spots[leaf] = spots
        return self._leaf_spots[leaf]

    def spots(self, term: Term) -> Integers:
        if term not in self._term_spots:
            spelled: dict[int, list[int]] = {}
            found = []
            for form in term.forms:
                if form.word:
                    name = _check(form) << SPELLING_BITS | terms.spelling_of(form.word)
                    spelled.setdefault(terms.bucket_of(form.stem), []).append(name)
                else:
                    found.append(self._stem_spots(form))
            for bucket, wanted in spelled.items():
                names, spots = self._bucket(bucket)
                found.append(spots[np.isin(names, wanted)])
            spots = merged(found)
            if term.field is not None:
                spots = spots[fields_of(spots) == term.field]
            self._term_spots[term] = spots
        return self._term_spots[term]

    def _stem_spots(self, form: Form) -> Integers:
        names, spots = self._bucket(terms.bucket_of(form.stem))
        spots = spots[names >> SPELLING_BITS == _check(form)]
        if form.languages and len(spots):
            languages = set(form.languages)
            fitting = np.array([entry["language"] in languages for entry in self.entries])
            spots = spots[fitting[rows_of(spots)]]
        return np.asarray(spots)

    def _bucket(self, bucket: int) -> tuple[Integers, Integers]:
        """Return each posting's term and spelling, and its spot."""
        if bucket not in self._buckets:
            name = bucket_field(bucket)
            packed = [entry.get(name, b"") for entry in self.entries]
            postings = np.frombuffer(b"".join(packed), "<u8")
            sizes = np.fromiter(map(len, packed), np.int64) // postings.itemsize
            rows = np.repeat(np.arange(len(self)) << PLACE_BITS, sizes)
            places = (postings & (1 << PLACE_BITS) - 1).view(np.int64)
            self._buckets[bucket] = (postings >> PLACE_BITS).view(np.int64), rows | places
        return self._buckets[bucket]

    def _in_a_row(self, needed: Sequence[Term]) -> Integers:
        starts = self.spots(needed[0])
        for distance, term in enumerate(needed[1:], 1):
            starts = starts[_between(self.spots(term), starts + distance, starts + distance) > 0]
        return merged([starts + distance for distance in range(len(needed))])

    def _near(self, needed: Sequence[Term], slop: int) -> Integers:
        width = len(needed) + slop
        starts = every = merged([self.spots(term) for term in set(needed)])
        for term, times in Counter(needed).items():
            starts = starts[_between(self.spots(term), starts, starts + width - 1) >= times]
        return every[_between(starts, every - width + 1, every) > 0]


def _check(form: Form) -> int:
    return terms.term_of(form.stem) & terms.CHECK_MASK


def _between(spots: Integers, firsts: Integers, lasts: Integers) -> Integers:
    """Count the spots in each span."""
    return np.searchsorted(spots, lasts, "right") - np.searchsorted(spots, firsts)
