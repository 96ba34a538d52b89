"""What an index holds of a page: its fields, its columns of terms, and its record.

The engine matches on the *columns*, which are plain terms with spaces between. The *record* is
stored beside them, and is what webmine scores, explains and shows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import Stemmer
from numpy.typing import NDArray
from xxhash import xxh32_intdigest, xxh64_hexdigest

from webmine.search.stop_words import STOP_WORDS

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

TERMS_VERSION = f"25-snowball-{Stemmer.version()}"
"""Changes with the columns or the record, so that every engine builds its index anew."""


class Field(IntEnum):
    """An indexed field of a page."""

    URL = 0
    ANCHOR = 1
    HOST = 2
    TITLE = 3
    BODY = 4
    MARGIN = 5
    """What a page shows around its main text: menus, footers."""
    DESCRIPTION = 6
    HEADING = 7
    HEADLINE = 8
    """The title as the page shows it, without the site's name."""
    LABEL = 9
    """Words of the form name:value, which select pages, and the labels of titles and headings."""


SCORED_FIELDS = tuple(field for field in Field if field is not Field.LABEL)
TITLES = (Field.TITLE, Field.HEADLINE)

# Folded words with their positions. The host is a part of the URL, and headings of the body.
WORD_COLUMNS: dict[Field, str] = {
    field: f"{field.name.lower()}_words"
    for field in Field
    if field not in (Field.HOST, Field.HEADING, Field.HEADLINE)
}
# Stems with their page's language, as in "tide/en". Under None: all fields but the margin.
STEM_COLUMNS: dict[Field | None, str] = {None: "stems"} | {
    field: f"{field.name.lower()}_stems"
    for field in (Field.URL, Field.ANCHOR, Field.TITLE, Field.MARGIN)
}
VARIANTS = "variants"
"""The column of dictionary entries that ``variants.py`` describes."""
TITLE_SHARES = "title_shares"
"""The column in which "tide/2" says that the word makes up about half of one of the TITLES."""
SMALLEST_TITLE_SHARE = 4
FACETS = ("host", "language", "type")

HEAD = np.dtype(
    [
        ("key", "<u8"),
        ("sizes", "<u4", len(Field)),
        ("lengths", "<u4", len(SCORED_FIELDS)),
        ("prior", "<f8"),
        ("date", "<i8"),
        ("fingerprint", "<u8"),
        ("series", "<u8"),
        ("is_listing", "?"),
        ("teaser_share", "<f4"),
    ]
)
"""A record's figures. ``sizes`` counts each field's tokens, ``lengths`` those that are words."""
TOKEN = np.dtype([("stem", "<u4"), ("word", "<u4")])


class Record(NamedTuple):
    """The stored form of an indexed page. It is text, which tantivy reads faster than bytes."""

    head: str
    """A ``HEAD``, in hexadecimal."""
    tokens: str
    """A ``TOKEN`` for each word, field after field."""
    names: str
    """The URL and the values of the ``FACETS``, a line each."""
    shown: Callable[[], Sequence[str]]
    """Gives what only a hit that is shown needs: JSON of its details, its text and its margin."""


def heads_of(records: Iterable[Record]) -> NDArray[np.void]:
    return np.frombuffer(bytes.fromhex("".join([record.head for record in records])), HEAD)


def term_hash(term: str) -> int:
    """Return a hash whose four bytes are ASCII."""
    return xxh32_intdigest(term.encode()) & 0x7F7F7F7F


def title_label(words: Iterable[str]) -> str:
    """Return the label of a page whose title or headline is just these words; or ""."""
    return _label("=", words)


def naming_labels(title: str, name: str) -> tuple[str, str]:
    """Return the labels of pages with this title: those with any other name, and with this one."""
    return _label("~", [title, ""]), _label("~", [title, "\n", name])


def heading_label(words: Iterable[str]) -> str:
    """Return the label of a page that has a heading of these words, small ones aside; or ""."""
    return _label("#", (word for word in words if word not in STOP_WORDS))


def _label(sign: str, words: Iterable[str]) -> str:
    text = " ".join(words)
    return text and sign + xxh64_hexdigest(text.encode())


def page_key(page_id: bytes) -> int:
    """Return the half of a page's id that is the hash of its URL."""
    return int.from_bytes(page_id[8:])
