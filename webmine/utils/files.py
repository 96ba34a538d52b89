"""Files: reading the text that users write, replacing a file atomically, and writing CSV."""

from __future__ import annotations

import csv
import errno
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, TextIO

from w3lib.encoding import read_bom

from webmine.errors import UsageError
from webmine.utils.terminal import printable

MAX_FILE_BYTES = 1024**3

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expand ``~``. ``Path.expanduser`` raises for a name that is no user's, such as ~old.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_text(path: str | Path) -> str:
    """Return a file's text with plain newlines and no byte order mark."""
    file = user_path(path)
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is larger than 1 GiB: split it into several files.")
        return decode_text(file.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path} ({error.strerror}): check the path.") from None


def decode_text(data: bytes, source: str = "Standard input", *, strict: bool = True) -> str:
    """Decode by the byte order mark, or else as UTF-8. Unless *strict*, replace invalid bytes."""
    encoding = read_bom(data)[0] or "utf-8"
    try:
        text = data.decode(encoding, "strict" if strict else "replace")
    except UnicodeDecodeError as error:
        line = len((data[: error.start].decode(encoding) + ".").splitlines())
        raise UsageError(
            f"{source} is not {encoding.upper()} (line {line}): save it as UTF-8."
        ) from None
    if strict and "\0" in text:
        raise UsageError(
            f"{source} is binary, UTF-32, or UTF-16 without a byte order mark: save it as UTF-8."
        )
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


@contextmanager
def replacing(path: str | Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of *path* once it is complete.

    A *private* file is for its owner alone, and is on disk before it takes that place.
    """
    target = user_path(path)
    descriptor = _descriptor_named(target) if target.is_file() or target.is_socket() else None
    # A pipe, a device, or a file that the shell has opened, and may write to as well.
    in_place = descriptor is not None or (target.exists() and not target.is_file())
    if not in_place:
        target = target.resolve()
    if not private and target.is_file() and not os.access(target, os.W_OK, effective_ids=True):
        raise UsageError(f"Cannot write {path} (it is write-protected): name another file.")
    draft = target if in_place else target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        mode = 0o600 if private else 0o666
        opened = os.open(draft, flags, mode) if descriptor is None else os.dup(descriptor)
        file = os.fdopen(opened, "wb")
    except OSError as error:
        fix = "create its folder" if isinstance(error, FileNotFoundError) else "name another file"
        raise UsageError(f"Cannot write {path} ({error.strerror}): {fix}.") from None
    try:
        with _naming_full_disk(path), file:
            yield file
            if private:
                file.flush()
                os.fsync(file)
        if not in_place:
            if target.exists() and not private:
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)


def _descriptor_named(path: Path) -> int | None:
    if numbered := re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,9})", str(path)):
        return int(numbered[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(str(path))


@contextmanager
def scratch_folder(name: str) -> Iterator[Path]:
    """Yield a folder in TMPDIR, which is removed afterwards."""
    with (
        TemporaryDirectory(prefix=f"webmine-{name}-") as folder,
        _naming_full_disk(f"{folder} (TMPDIR)"),
    ):
        yield Path(folder)


@contextmanager
def _naming_full_disk(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            error.filename = error.filename or str(path)
        raise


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
