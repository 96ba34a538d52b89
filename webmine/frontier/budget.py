"""This worker's part of the page limit."""

from __future__ import annotations

import math

# The most that a busy worker keeps in hand while it asks for more.
_SPARE_PAGES = 256


class PageBudget:
    """Counts new pages since the run began. A visit that may bring one reserves it first."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self.allowed = math.inf if limit is None else 0
        self.reserved = 0

    @property
    def spent(self) -> bool:
        return self.reserved >= self.allowed

    def shrink(self, *, busy: bool) -> int:
        """Give up what others may need, and return what is kept."""
        spare = min(math.ceil((self.allowed - self.reserved) / 2), _SPARE_PAGES) if busy else 0
        self.allowed = kept = self.reserved + spare
        return kept
