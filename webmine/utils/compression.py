"""Zstandard, which is a backport before Python 3.14, and files compressed by their suffix."""

from __future__ import annotations

import gzip
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from webmine.errors import UsageError
from webmine.utils.files import replacing

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["replacing_compressed", "split_compression", "zstd"]

_OPENERS: dict[str, Callable[..., Any]] = {
    "": lambda file, _mode: nullcontext(file),
    ".gz": partial(gzip.open, compresslevel=6),
    # Some builds of Python lack these two.
    ".bz2": lambda file, mode: import_module("bz2").open(file, mode),
    ".xz": lambda file, mode: import_module("lzma").open(file, mode),
    ".zst": zstd.open,
}
_ARCHIVE = re.compile(r"\.(?:zip|7z|rar|tar|tgz|wacz)$", re.IGNORECASE)


def split_compression(name: str) -> tuple[str, str]:
    """Return a file's name without the suffix of a compression, and that suffix in lower case."""
    suffix = max(filter(name.lower().endswith, _OPENERS), key=len)
    plain = name[: len(name) - len(suffix)]
    if archive := _ARCHIVE.search(plain):
        raise UsageError(
            f"No {archive[0]} archive can be written: end the name in .gz to compress."
        )
    return plain, suffix


@contextmanager
def replacing_compressed(path: str | Path) -> Iterator[BinaryIO]:
    """Like ``replacing``, but what is written is compressed if the suffix says so."""
    suffix = split_compression(str(path))[1]
    with replacing(path) as file, _OPENERS[suffix](file, "wb") as packed:
        yield packed
