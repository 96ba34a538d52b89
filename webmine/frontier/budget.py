"""The page budget: how many more pages a worker may fetch under the crawl's page limit."""

from __future__ import annotations

import math

# The most that a busy worker keeps in hand while it asks for more.
_SPARE_PAGES = 256


class PageBudget:
    """One worker's share of the page limit, counted in new pages since its run began.

    A visit that may bring a new page reserves it first, so the limit is never exceeded.
    """

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self._allowed = math.inf if limit is None else 0
        self._reserved = 0

    @property
    def spent(self) -> bool:
        return self._reserved >= self._allowed

    def reserve(self) -> None:
        self._reserved += 1

    def refund(self) -> None:
        """Take back the reservation of a visit that brought no page."""
        self._reserved -= 1

    def allow(self, pages: float) -> None:
        self._allowed = pages

    def shrink(self, *, busy: bool) -> int:
        """Give up what other workers may need, and return the share that is kept."""
        spare = min(math.ceil((self._allowed - self._reserved) / 2), _SPARE_PAGES) if busy else 0
        self._allowed = kept = self._reserved + spare
        return kept
