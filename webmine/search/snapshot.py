"""The live indexes of the searched crawls, as one query sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from webmine.search.finder import Candidate
from webmine.store.database import CrawlDb, Document
from webmine.store.index_entries import Entries
from webmine.store.index_state import IndexState
from webmine.store.vocabulary import Vocabulary


class Snapshot:
    """Its statistics cover all crawls and all servers, so that scores can be compared."""

    def __init__(self, crawls: Sequence[tuple[CrawlDb, IndexState]]) -> None:
        self.dbs = [db for db, _ in crawls]
        self.states = [state for _, state in crawls]
        self.entries = [Entries(db, state.uid) for db, state in crawls]
        self.pages = sum(state.pages for state in self.states)
        lengths = np.sum([state.lengths for state in self.states], axis=0)
        self.average_lengths = lengths / max(self.pages, 1)
        self.languages = sorted({code for state in self.states for code in state.languages})
        self.own_fields = {name for state in self.states for name in state.fields}
        self._vocabularies = [Vocabulary(db, state.uid) for db, state in crawls]

    def words_starting(self, prefix: str) -> Iterator[tuple[str, str]]:
        """Yield words with their stems. Those of own fields come only if the prefix names one."""
        for line in chain.from_iterable(each.starting_with(prefix) for each in self._vocabularies):
            word, _, word_stem = line.partition("\t")
            if word and (":" in word) == (":" in prefix):
                yield word, word_stem

    def has_fewer_words_than(self, count: int) -> bool:
        return sum(each.rough_size() for each in self._vocabularies) < count

    def load(self, candidates: Sequence[Candidate], buckets: Iterable[int]) -> list[Document]:
        """Return the candidates' entries, each with its ``crawl``."""
        loaded = []
        for crawl, (entries, state) in enumerate(zip(self.entries, self.states, strict=True)):
            if keys := [each.key for each in candidates if each.crawl == crawl]:
                for entry in entries.to_score(keys, state.generation, buckets):
                    entry["crawl"] = crawl
                    loaded.append(entry)
        return loaded
