"""Sorts more text than memory holds. Dumps go by URL, and the store goes by hash."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from webmine.errors import WebmineError


def sorted_by_url(entries: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield the (URL, text) pairs by URL. Those of one URL keep their order."""
    try:
        # SQLite keeps a database without a name in a temporary file that no kill leaves behind.
        with closing(sqlite3.connect("")) as spool:
            spool.execute("CREATE TABLE entries (url, text)")
            spool.executemany("INSERT INTO entries VALUES (?, ?)", entries)
            spool.execute("CREATE INDEX by_url ON entries (url)")
            yield from spool.execute("SELECT url, text FROM entries ORDER BY url, rowid")
    except sqlite3.OperationalError as error:
        raise WebmineError(
            f"Cannot sort the dump ({error}): point TMPDIR at a folder with room for it."
        ) from None
