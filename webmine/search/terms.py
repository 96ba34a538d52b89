"""The numbers that stand for words, in Meilisearch and in a page's postings.

Meilisearch holds one number for each distinct stem of a page::

    term (42 bits) | scope (2) | level (5)

The level says how strongly the page is about the term, so one range filter finds the pages that
have a term at all, or only the best of them. Level 0: only in the margin. A stem in the title, the
URL or an anchor has a second number with that scope; the title's has its length as the level.

MongoDB holds one posting for each word of a page::

    term (low 24 bits) | spelling (16) | field (3) | position (21)

Postings are kept in buckets, and a query reads only the buckets of its words.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Field(IntEnum):
    """An indexed field of a page."""

    URL = 0
    ANCHOR = 1
    HOST = 2
    TITLE = 3
    BODY = 4
    MARGIN = 5
    """What a page shows around its main text: menus, footers."""
    LABEL = 6
    """Words of the form name:value. They select pages, and are neither stemmed nor scored."""


SCORED_FIELDS = tuple(field for field in Field if field is not Field.LABEL)
SCOPES: dict[Field | None, int] = {Field.TITLE: 1, Field.URL: 2, Field.ANCHOR: 3}
LEVELS = 32
BUCKETS = 32
POSITION_BITS = 21
PLACE_BITS = POSITION_BITS + 3
SPELLING_BITS = 16
CHECK_MASK = (1 << 24) - 1
_TERM_MASK = (1 << 42) - 1


def term_of(stem: str) -> int:
    return xxh3_64_intdigest(stem.encode()) & _TERM_MASK


def pair_terms(first: Any, second: Any) -> Integers:
    """Return the terms for neighbouring characters of an unspaced script."""
    mixed = np.asarray(first, np.int64) * 1_000_003 + np.asarray(second, np.int64) * 8191 + 1
    return mixed & _TERM_MASK


def spelling_of(word: str) -> int:
    """Tells apart the words that share a stem."""
    return xxh3_64_intdigest(word.encode()) >> (64 - SPELLING_BITS)


def bucket_of(stem: str) -> int:
    # By the first letters, so that a word's stems in all languages tend to share a bucket.
    return xxh3_64_intdigest(stem[:3].encode()) % BUCKETS


def filter_number(term: Any, scope: Any = 0, level: Any = 0) -> Any:
    return (term * 4 + scope) * LEVELS + level
