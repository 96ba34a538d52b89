"""The interface of a search engine: it matches, counts, and returns the best candidates.

An engine knows columns and terms, and nothing of languages, of the query syntax or of webmine's
scores. ``embedded.py`` is the one that comes with webmine, and ``opensearch_index`` the other.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from webmine.search.terms import Floats, Record
    from webmine.store.changes import FeedPosition

FURTHER_FORMS = 0.05
"""What each form of a word adds to an engine's score besides the best. A sum would not saturate."""


class Terms(NamedTuple):
    """A clause for the pages that have any of these terms in a column."""

    column: str
    terms: tuple[str, ...]


class Run(NamedTuple):
    """A clause for words in a row, in this order, with at most *slop* others between two."""

    column: str
    words: tuple[str, ...]
    slop: int = 0


class Starts(NamedTuple):
    """A clause for the pages that have a term with this start."""

    column: str
    start: str


class Days(NamedTuple):
    """A clause for the pages of these days, each written as the number yyyymmdd."""

    first: int
    last: int


class AtLeast(NamedTuple):
    """A clause for the pages that match *needed* of the children and none of the excluded."""

    needed: int
    children: tuple[Clause, ...]
    excluded: tuple[Clause, ...] = ()


Clause = Terms | Run | Starts | Days | AtLeast
NO_PAGE = AtLeast(1, ())
Identities = NDArray[np.uint64]
"""Three rows: the two halves of each page's id, and the fingerprint of its text."""


def all_of(*clauses: Clause) -> Clause:
    return clauses[0] if len(clauses) == 1 else AtLeast(len(clauses), clauses)


def any_of(*clauses: Clause) -> Clause:
    kept = tuple(each for each in clauses if each != NO_PAGE)
    return kept[0] if len(kept) == 1 else AtLeast(1, kept)


def none_of(*clauses: Clause) -> Clause:
    return AtLeast(0, (), clauses)


def with_ids(ids: Iterable[bytes]) -> Terms:
    return Terms("id", tuple(each.hex() for each in ids))


class Order(NamedTuple):
    """Which matches are the best: by a stored number, or by a sum that is near webmine's score."""

    by: Literal["score", "prior", "date"] = "score"
    weights: Sequence[tuple[Terms | Run, float]] = ()
    """Each clause adds its BM25 score, with this weight in place of its idf."""
    bonuses: Sequence[tuple[Clause, float]] = ()
    """Each clause adds just its weight."""
    merit_weight: float = 0.0
    likely: Clause | None = None
    """Some of the matches: the best are among them, if there are enough. It only saves time."""


class Document(NamedTuple):
    """A page as an engine gets it."""

    id: bytes
    stamp: int
    columns: dict[str, list[str]]
    """For each column, its values. No phrase spans two values."""
    names: dict[str, str]
    """The ``FACETS`` and ``path``, each of them one term."""
    day: int
    date: int
    prior: float
    merit: float
    """What the page adds to its score whatever the query, for ``Order.merit_weight``."""
    lengths: list[int]
    record: Record


class IndexState(NamedTuple):
    """What an index was made from."""

    position: FeedPosition
    fields: dict[str, str]
    """The sources of the user's own fields."""


class IndexReader(Protocol):
    """One version of an index. It does not change while it is read."""

    state: IndexState
    pages: int
    lengths: list[int]
    """Words in each scored field, over all pages."""
    languages: list[str]
    is_partial: bool
    """Whether a part of the index has failed to answer."""

    def best(self, where: Clause, order: Order, limit: int) -> tuple[Sequence[Record], int]:
        """Return the best matches, always in the same order, and the number of all."""

    def count(self, where: Clause) -> int: ...

    def doc_freq(self, where: Clause) -> int:
        """As ``count``, but a common term's may be an estimate that is good enough for its idf."""

    def facets(self, where: Clause) -> dict[str, Counter[str]]:
        """Count the matches by the commonest values of each of the ``FACETS``."""

    def identities(self, where: Clause, limit: int) -> Identities | None:
        """Return those of the matches, unless they are over *limit*, or slow to read."""

    def terms(self, column: str, start: str) -> list[tuple[str, int]]:
        """Return the terms with this start, and about how many pages have each, the most first."""

    def priors(self, records: Sequence[Record]) -> Floats:
        """Return each page's current PageRank, which may be newer than its record's."""


class StampedIndex(Protocol):
    """An index that can be compared with the crawl, to find what has changed."""

    def stamps(self, ids: Sequence[bytes]) -> dict[bytes, int]:
        """Return the stamps of those pages that the index held when the update began."""

    def ids(self) -> Iterator[bytes]:
        """Yield the pages that the index held when the update began."""

    def remove(self, ids: Collection[bytes]) -> None: ...


class IndexWriter(StampedIndex, Protocol):
    """One update of an index. Readers see all of it after ``commit``, and nothing before."""

    def clear(self) -> None: ...

    def put(self, document: Document) -> None: ...

    def set_priors(self, priors: Mapping[bytes, float]) -> None:
        """Take new ranks for pages that need not be indexed again."""

    def commit(self, state: IndexState) -> None: ...


class Engine(Protocol):
    """The ranked index of one crawl."""

    def reader(self) -> IndexReader | None:
        """Return the latest version, if there is one. This is cheap while nothing changes."""

    def writer(self, *, wait: bool) -> AbstractContextManager[IndexWriter | None]:
        """Become the only writer. Without *wait*, give None if another process is writing."""

    def drop(self) -> None: ...
