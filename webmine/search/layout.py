"""What the writer and the readers of an index must agree on, besides the term numbers."""

from __future__ import annotations

import numpy as np

from webmine.search.terms import SCORED_FIELDS
from webmine.search.words import stemming_version

# The figures of a page that every query reads, packed into one value.
HEAD = np.dtype([("lengths", "<u4", len(SCORED_FIELDS)), ("day", "<u4"), ("fingerprint", "<u8")])

_REVISION = 2


def layout_version() -> str:
    """An index of another version cannot be read, and is rebuilt by the next `webmine index`."""
    return f"{_REVISION}/snowball-{stemming_version()}"
