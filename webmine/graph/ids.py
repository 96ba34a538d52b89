"""URL ids as arrays: a row for each, holding its host's hash and then its own.

A URL's own hash covers its host too, so those 64 bits alone are its key in the graph.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from webmine.models import unpack_ids

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

HOST, KEY = 0, 1
ABSENT = -1


def id_rows(ids: Iterable[bytes]) -> Ints:
    """Return the rows of single ids, or of pages' packed ``targets``."""
    return np.frombuffer(b"".join(ids), "<i8").reshape(-1, 2)


def id_list(rows: Ints) -> list[bytes]:
    return unpack_ids(rows.astype("<i8", copy=False).tobytes())


def joined(arrays: Iterable[Ints]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *arrays])


class KeyIndex:
    """An index that finds many keys at once in an array of distinct keys."""

    def __init__(self, keys: Ints) -> None:
        self._order = np.argsort(keys)
        self._sorted = keys[self._order]

    def positions(self, keys: Ints) -> Ints:
        """Return where each key stood in the indexed array, or ``ABSENT``."""
        if not len(self._sorted):
            return np.full(len(keys), ABSENT)
        at = np.searchsorted(self._sorted, keys).clip(max=len(self._sorted) - 1)
        return np.where(self._sorted[at] == keys, self._order[at], ABSENT)

    def holds(self, keys: Ints) -> Mask:
        found: Mask = self.positions(keys) != ABSENT
        return found
