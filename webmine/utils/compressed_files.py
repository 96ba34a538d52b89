"""Output files that are compressed as their suffix says."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO

from webmine.errors import UsageError
from webmine.utils.files import replacing

# Each is loaded only to write with it. Some builds of Python lack bz2 and lzma.
_COMPRESSORS: dict[str, tuple[str, dict[str, int]]] = {
    ".gz": ("gzip:open", {"compresslevel": 6}),
    ".bz2": ("bz2:open", {}),
    ".xz": ("lzma:open", {}),
    ".zst": ("webmine.utils.compression:zstd.open", {}),
}
_ARCHIVE = re.compile(r"\.(?:zip|7z|rar|tar|tgz|wacz)$", re.IGNORECASE)


def split_compression(name: str) -> tuple[str, str]:
    """Return a file's name without the suffix of a compression, and that suffix in lower case."""
    suffix = next(filter(name.lower().endswith, _COMPRESSORS), "")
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
    with replacing(path) as file:
        if suffix:
            opener, options = _COMPRESSORS[suffix]
            with resolve_name(opener)(file, "wb", **options) as packed:
                yield packed
        else:
            yield file
