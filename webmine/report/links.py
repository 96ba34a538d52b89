"""Counts links per page, and how often each link occurs, in arrays."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webmine.urls.normalize import ID_BYTES

_PENDING_BYTES = 64 * 1024**2


class LinkTally:
    """Link counts. Memory grows by 12 bytes for each distinct target, not with the links."""

    def __init__(self) -> None:
        self.per_page: Counter[int] = Counter()
        self._pending = bytearray()
        self._keys: NDArray[np.uint64] = np.empty(0, np.uint64)
        self._counts: NDArray[np.uint32] = np.empty(0, np.uint32)

    def add(self, targets: bytes) -> None:
        """Count one page's packed link targets."""
        self.per_page[len(targets) // ID_BYTES] += 1
        self._pending += targets
        if len(self._pending) >= _PENDING_BYTES:
            self._merge()

    def occurrences(self) -> Counter[int]:
        """Return how many URLs are linked once, twice, and so on."""
        self._merge()
        times, urls = np.unique(self._counts, return_counts=True)
        return Counter(dict(zip(times.tolist(), urls.tolist(), strict=True)))

    def _merge(self) -> None:
        halves = np.frombuffer(self._pending, np.uint64)
        keys, counts = np.unique(halves[::2] ^ halves[1::2], return_counts=True)
        self._pending = bytearray()
        at = np.searchsorted(self._keys, keys)
        known = at < len(self._keys)
        known[known] = self._keys[at[known]] == keys[known]
        self._counts[at[known]] += counts[known].astype(np.uint32)
        self._keys = np.insert(self._keys, at[~known], keys[~known])
        self._counts = np.insert(self._counts, at[~known], counts[~known])


def summary(histogram: Counter[int]) -> dict[str, Any]:
    """Describe a histogram. Its *distribution* lists [value, how often] pairs."""
    distribution = [list(pair) for pair in sorted(histogram.items())]
    total = sum(value * count for value, count in distribution)
    return {
        "mean": total / max(histogram.total(), 1),
        "median": quantile(distribution, 0.5),
        "max": max(histogram, default=0),
        "distribution": distribution,
    }


def quantile(distribution: list[list[int]], share: float) -> int:
    """Return the least value that this share of the counted things does not exceed."""
    left = share * sum(count for _, count in distribution)
    for value, count in distribution:
        left -= count
        if left <= 0:
            return value
    return 0
