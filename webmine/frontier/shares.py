"""Spreads hosts over workers. Each decides for itself, from what the others report."""

from __future__ import annotations

import math
from collections.abc import Sequence


def fair_share(hosts: int, held: int, others: Sequence[int]) -> int:
    """Return how many of the *hosts* a worker should hold, given how many each holds now."""
    even = hosts / (len(others) + 1)
    for share in (math.floor(even), math.ceil(even)):
        # The slack keeps hosts from moving to and fro as they finish.
        if any(theirs < share - share // 4 for theirs in others):
            return share
    return max(held, math.ceil(even))
