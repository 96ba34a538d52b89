"""BM25F: a term's counts in all fields are weighted and added up, and only then saturate."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from webmine.config import Config
from webmine.errors import UsageError
from webmine.search.terms import SCORED_FIELDS, Field, Floats
from webmine.settings import WEBMINE_SEARCH_BOOSTS

FIELD_NAMES = [field.name.lower() for field in SCORED_FIELDS]


class Bm25:
    """The BM25F parameters and field boosts."""

    def __init__(self, config: Config) -> None:
        chosen = {name.strip().lower(): v for name, v in config["WEBMINE_SEARCH_BOOSTS"].items()}
        if unknown := chosen.keys() - FIELD_NAMES:
            raise UsageError(
                f"WEBMINE_SEARCH_BOOSTS names {min(unknown)!r}, which is no field: "
                f"use {', '.join(FIELD_NAMES)}."
            )
        if config["WEBMINE_SEARCH_B"] > 1 or not config["WEBMINE_SEARCH_K1"]:
            raise UsageError("WEBMINE_SEARCH_B must be at most 1, and WEBMINE_SEARCH_K1 above 0.")
        self.boosts = np.array([(WEBMINE_SEARCH_BOOSTS | chosen)[name] for name in FIELD_NAMES])
        self.k1: float = config["WEBMINE_SEARCH_K1"]
        self._b = np.full(len(FIELD_NAMES), config["WEBMINE_SEARCH_B"])
        # Much anchor text means many links, not a wordy page.
        self._b[Field.ANCHOR] /= 2

    def field_weights(self, lengths: Floats, averages: Sequence[float] | Floats) -> Floats:
        """Return what one occurrence counts in each field of pages with these *lengths*."""
        relative = np.maximum(lengths, 1) / np.maximum(averages, 1)
        weights: Floats = self.boosts / (1 - self._b + self._b * relative)
        return weights

    def saturate(self, weighted_count: Floats) -> Floats:
        """Map a weighted count into [0, 1)."""
        return weighted_count / (weighted_count + self.k1)


def idf(pages_with_term: int, pages: int) -> float:
    return math.log(1 + (max(pages - pages_with_term, 0) + 0.5) / (pages_with_term + 0.5))
