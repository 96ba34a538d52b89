"""Sends a dump to a file or to stdout."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path

from webmine.cli.output import note
from webmine.utils.compressed_files import replacing_compressed
from webmine.utils.terminal import printable


def write_dump(pieces: Iterable[str], output: str | Path | None = None) -> None:
    encoded = (printable(piece).encode() for piece in pieces)
    if output in (None, "-"):
        sys.stdout.buffer.writelines(encoded)
        sys.stdout.buffer.flush()
        return
    with replacing_compressed(str(output)) as file:
        file.writelines(encoded)
    note(f"Wrote {output}.")
