"""langdetect's profiles as one table. Building it takes a second, so it is cached on disk."""

from __future__ import annotations

import json
from collections import defaultdict
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from webmine.errors import WebmineError
from webmine.language.table import Frequencies, NgramTable, build_table, fold_table
from webmine.utils.files import replacing

# The name changes with langdetect's pinned version, and with anything that changes the table.
_CACHE_NAME = "langdetect-1.0.9-table-2.npz"


def profile_table(folder: Path | None = None) -> NgramTable:
    cached = (folder or user_cache_path("webmine")) / _CACHE_NAME
    unreadable = (OSError, ValueError, KeyError, EOFError, BadZipFile)
    with suppress(*unreadable), cached.open("rb") as file, np.load(file) as arrays:
        return NgramTable(*(arrays[name] for name in NgramTable._fields))
    from langdetect.utils.ngram import NGram

    table = build_table(_frequencies(), fold_table(NGram.normalize))
    _save(table, cached)
    return table


def _frequencies() -> Frequencies:
    """Read the profiles in lower case, so that a text in capitals reads like any other."""
    frequencies = {}
    for file in sorted((files("langdetect") / "profiles").iterdir(), key=lambda each: each.name):
        profile = json.loads(file.read_bytes())
        shares: defaultdict[str, float] = defaultdict(float)
        for gram, count in profile["freq"].items():
            lower = "".join(character.lower()[0] for character in gram)
            shares[lower] += count / profile["n_words"][len(gram) - 1]
        frequencies[profile["name"]] = shares
    return frequencies


def _save(table: NgramTable, path: Path) -> None:
    """Without a writable cache, every process builds its own table."""
    with suppress(OSError, WebmineError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            np.savez(file, **table._asdict())
