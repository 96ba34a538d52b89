"""The indexes of the searched crawls, as one query sees them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from webmine.search.bm25 import Bm25
from webmine.search.copies import Copies
from webmine.search.engine import Clause, IndexReader, Order
from webmine.search.query import Query, parse_query
from webmine.search.stop_words import stop_words
from webmine.search.terms import FACETS, WORD_COLUMNS, Field, Record
from webmine.store.database import CrawlDb
from webmine.utils.recent import remembering

if TYPE_CHECKING:
    from webmine.search.expansion import Term

_REMEMBERED = 2000
_REMEMBERED_LETTERS = 32
_MOST_WORDS_A_LETTER = 30_000


class Candidate(NamedTuple):
    """A matching page, not yet scored."""

    url: str
    host: str
    language: str
    type: str
    crawl: int
    prior: float
    record: Record


class Snapshot:
    """One version of each crawl's index. Its statistics cover them all, so scores compare."""

    def __init__(self, dbs: Sequence[CrawlDb], readers: Sequence[IndexReader], bm25: Bm25) -> None:
        self.dbs, self.readers, self.bm25 = dbs, readers, bm25
        self.pages = sum(reader.pages for reader in readers)
        lengths = np.sum([reader.lengths for reader in readers], axis=0)
        self.average_lengths = lengths / max(self.pages, 1)
        self.languages = sorted({code for reader in readers for code in reader.languages})
        self.own_fields = {name for reader in readers for name in reader.state.fields}
        self.stop_words = stop_words(frozenset(["en", *self.languages]))
        self.copies = Copies(readers)
        self.doc_freq = remembering(self._doc_freq, _REMEMBERED)
        self.expanded = remembering(self._expanded, _REMEMBERED)
        self.vocabulary = remembering(self._vocabulary, _REMEMBERED_LETTERS)

    def parse(self, text: str, *, any_word: bool = False) -> Query:
        return parse_query(text, self.own_fields, any_word=any_word)

    def best(self, where: Clause, order: Order, limit: int) -> tuple[list[Candidate], list[int]]:
        """Return up to *limit* candidates of each crawl, and each crawl's number of matches."""
        candidates, counts = [], []
        for crawl, reader in enumerate(self.readers):
            records, count = reader.best(where, order, limit)
            counts.append(count)
            for record, prior in zip(records, reader.priors(records).tolist(), strict=True):
                url, host, language, kind = record.names.split("\n")
                candidates.append(Candidate(url, host, language, kind, crawl, prior, record))
        return candidates, counts

    def count(self, where: Clause) -> int:
        return sum(reader.count(where) for reader in self.readers)

    def facets(self, where: Clause) -> dict[str, Counter[str]]:
        first, *others = [reader.facets(where) for reader in self.readers]
        return {name: sum((each[name] for each in others), first[name]) for name in FACETS}

    def terms(self, column: str, start: str) -> dict[str, int]:
        """Return the terms with this start, and about how many pages have each, the most first."""
        if len(self.readers) == 1:
            return dict(self.readers[0].terms(column, start))
        found = (Counter(dict(reader.terms(column, start))) for reader in self.readers)
        return dict(sum(found, Counter[str]()).most_common())

    def _vocabulary(self, start: str) -> dict[str, int]:
        """Return the commonest words of letters alone with this start, to compare spellings."""
        words = self.terms(WORD_COLUMNS[Field.TITLE], start)
        words |= islice(self.terms(WORD_COLUMNS[Field.BODY], start).items(), _MOST_WORDS_A_LETTER)
        return {word: pages for word, pages in words.items() if word.isalpha()}

    def _expanded(self, expand: Callable[[Snapshot, str], Term], word: str) -> Term:
        return expand(self, word)

    def _doc_freq(self, where: Clause) -> int:
        return sum(reader.doc_freq(where) for reader in self.readers)
