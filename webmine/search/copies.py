"""Counts the matches that merged crawls share, which are shown only once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from webmine.search.engine import Clause, Identities, IndexReader, Terms, all_of, none_of

_MOST_PAGES_COMPARED = 500_000
_MOST_PAGES_LISTED = 2000


class Copies:
    """The pages of some indexes whose URL or text another of them has."""

    def __init__(self, readers: Sequence[IndexReader]) -> None:
        self._readers = readers

    def among(self, where: Clause, limit: int) -> list[Terms] | None:
        """Return each index's matches that repeat an earlier one's, if *limit* reads can tell."""
        tables = self._read(all_of(self._shared, where) if self._shared else where, limit)
        return None if tables is None else [Terms("id", ids) for ids in _repeated(tables)]

    @cached_property
    def _shared(self) -> Terms | None:
        """Most crawls share few pages or none, and then no other match need be read."""
        if (tables := self._read(none_of(), _MOST_PAGES_COMPARED)) is None:
            return None
        ids = set().union(*_repeated(tables), *_repeated(tables[::-1]))
        return Terms("id", tuple(ids)) if len(ids) <= _MOST_PAGES_LISTED else None

    def _read(self, where: Clause, limit: int) -> list[Identities] | None:
        tables = []
        for reader in self._readers:
            if (table := reader.identities(where, limit)) is None:
                return None
            tables.append(table)
        return tables


def _repeated(tables: Sequence[Identities]) -> list[tuple[str, ...]]:
    found: list[tuple[str, ...]] = [()]
    for number, table in enumerate(tables[1:], 1):
        earlier = np.hstack(tables[:number])
        copies = table[:2, np.isin(table[1], earlier[1]) | np.isin(table[2], earlier[2])]
        found.append(tuple(f"{host:016x}{key:016x}" for host, key in copies.T.tolist()))
    return found
