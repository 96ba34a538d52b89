"""One factor of the score for many pages, from which a hit's explanation takes its row."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from webmine.search.results import Factor
from webmine.search.terms import Floats

Parts = Mapping[str, NDArray[Any] | float]


class Column(NamedTuple):
    """One factor of the score, for each page of a batch."""

    name: str
    values: Floats
    detail: str
    parts: Parts
    always_shown: bool = True

    def factor(self, row: int) -> Factor:
        parts = {
            name: float(part[row] if isinstance(part, np.ndarray) else part)
            for name, part in self.parts.items()
        }
        shown = {name: part for name, part in parts.items() if part}
        return Factor(self.name, float(self.values[row]), self.detail, shown)
