"""Sorts more records into parts than memory holds."""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import Generic, TypeVar

import numpy as np

from webmine.graph.ids import Ints

_T = TypeVar("_T")

RECORDS_PER_PART = 1_000_000


class Spill(Generic[_T]):
    """A buffer of records by part, which moves to disk whenever a part's worth is held."""

    def __init__(self, folder: Path, expected_records: int) -> None:
        self.parts = expected_records // RECORDS_PER_PART + 1
        self._folder = Path(mkdtemp(dir=folder))
        self._chunks: defaultdict[int, list[_T]] = defaultdict(list)
        self._held = 0

    def split(self, keys: Ints) -> Iterator[tuple[int, Ints]]:
        """Yield each part that *keys* fall in, with their places, in order."""
        parts = keys % self.parts
        order = np.argsort(parts, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(parts[order])) + 1):
            if len(places):
                yield int(parts[places[0]]), places

    def add(self, part: int, chunk: _T, records: int) -> None:
        self._chunks[part].append(chunk)
        self._held += records
        if self._held > RECORDS_PER_PART:
            for number, chunks in self._chunks.items():
                with (self._folder / str(number)).open("ab") as file:
                    pickle.dump(chunks, file)
            self._chunks.clear()
            self._held = 0

    def take(self, part: int) -> Iterator[_T]:
        """Yield a part's chunks in the order that they were added, and forget them."""
        path = self._folder / str(part)
        if path.exists():
            with path.open("rb") as file:
                while file.peek(1):
                    yield from pickle.load(file)
            path.unlink()
        yield from self._chunks.pop(part, ())
