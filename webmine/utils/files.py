"""Reads the files that users write, however their editor saved them."""

from __future__ import annotations

import codecs
import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from webmine.errors import UsageError
from webmine.utils.terminal import printable

MAX_FILE_BYTES = 1024**3

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: str | Path) -> str:
    """Return a file's text with plain newlines and no byte order mark."""
    file = Path(path).expanduser()
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is larger than 1 GiB: split it into several files.")
        return decode_text(file.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path} ({error.strerror}): check the path.") from None


def decode_text(data: bytes) -> str:
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:200]
    if head.count(0) * 4 > len(head):
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    return "utf-8"


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of *path* once it is complete."""
    target = Path(path).expanduser()
    in_place = target.exists() and not target.is_file()  # a pipe or a device
    if not in_place:
        target = target.resolve()
    draft = target if in_place else target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        file = draft.open("wb")
    except OSError as error:
        raise UsageError(f"Cannot write {path} ({error.strerror}): name another file.") from None
    try:
        with file:
            yield file
        if not in_place:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)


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
