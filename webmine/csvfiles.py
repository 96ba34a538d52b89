"""Writes CSV in which crawled text stays text when a spreadsheet opens it."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, TextIO

from webmine.terminal import printable

# Spreadsheets set up for East Asia take the full-width signs too.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def write_csv(file: TextIO, headers: Sequence[str] | None, rows: Iterable[Sequence[Any]]) -> int:
    """Write the rows to a file opened with ``newline=""``, and return how many there were."""
    writer = csv.writer(file, lineterminator="\n")
    if headers:
        writer.writerow(map(csv_cell, headers))
    count = 0
    for row in rows:
        writer.writerow(map(csv_cell, row))
        count += 1
    return count


def csv_cell(value: Any) -> Any:
    """Put an apostrophe before text that would be run as a formula. Numbers stay numbers."""
    if isinstance(value, date):
        return value.isoformat()
    if not isinstance(value, str):
        return value
    text = printable(value.replace("\r\n", "\n").replace("\r", "\n"))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
