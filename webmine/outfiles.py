"""Writes a result file so that a failure never costs the file that was there."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from webmine.errors import UsageError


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
