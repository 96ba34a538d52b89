"""py3langid's model of byte n-grams, which knows the languages that the profiles lack.

Unpacking it takes a second and 70 MB. So its arrays are cached on disk, and all processes map
the same files.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from webmine.errors import WebmineError
from webmine.language.table import sum_rows
from webmine.utils.files import replacing

STEPS_PER_NAT = 8
# The name changes with py3langid's pinned version, and with anything that changes the arrays.
_CACHE_NAME = "py3langid-0.4.0-table-1"
_LONGEST_NGRAM = 6
# In nats an n-gram. Without it, the model takes most Serbian in Latin letters for Bosnian.
_LATIN_SERBIAN_BONUS = 0.17
# Few enough for their scores to add up in 16 bits.
_MAX_BYTES = 600


class NgramCounts(NamedTuple):
    """What the model finds in some passages."""

    scores: NDArray[np.float64]
    """The log-likelihood of each passage in each language."""
    found: NDArray[np.float64]
    """The number of known n-grams in each passage."""
    sizes: NDArray[np.intp]
    """The bytes of each passage."""
    rows: NDArray[np.int32]
    """The n-gram that ends at each byte, or -1."""


class LangidTable(NamedTuple):
    """An automaton that finds the longest n-gram at each byte, and each n-gram's scores."""

    languages: NDArray[np.str_]
    """A language that is written in two scripts has two columns."""
    moves: NDArray[np.uint32]
    move_starts: NDArray[np.int32]
    rows: NDArray[np.int32]
    scores: NDArray[np.uint8]
    """By n-gram and language: the log-probability over the floor. The last row is zeros."""
    floors: NDArray[np.float64]
    """Each language's log-probability for an n-gram that it never had."""
    divergences: NDArray[np.float64]
    """By how much an n-gram of one language's text favours it over another, on average."""

    def score(self, passages: list[str]) -> NgramCounts:
        encoded = [f" {each} ".encode(errors="replace")[:_MAX_BYTES] for each in passages]
        sizes = np.array([len(each) for each in encoded])
        text = np.frombuffer(bytes(_LONGEST_NGRAM - 1) + b"".join(encoded), np.uint8)
        # A state depends on the last few bytes alone, so all places can take their steps at once.
        states = np.zeros(len(text) - _LONGEST_NGRAM + 1, np.uint32)
        for step in range(_LONGEST_NGRAM):
            states = self.moves.take(self.move_starts.take(states) + text[step:][: len(states)])
        rows, starts = self.rows.take(states), sizes.cumsum() - sizes
        found = np.add.reduceat((rows >= 0).astype(float), starts)
        sums = sum_rows(self.scores, rows, starts)[:, : len(self.languages)]
        return NgramCounts(sums / STEPS_PER_NAT + found[:, None] * self.floors, found, sizes, rows)


@cache
def langid_table(folder: Path | None = None) -> LangidTable:
    folder = (folder or user_cache_path("webmine")) / _CACHE_NAME
    files = [folder / f"{name}.npy" for name in LangidTable._fields]
    with suppress(OSError, ValueError, EOFError):
        return LangidTable(*(np.asarray(np.load(file, mmap_mode="r")) for file in files))
    table = _unpack()
    with suppress(OSError, WebmineError):  # Without a writable cache, every process unpacks it.
        folder.mkdir(parents=True, exist_ok=True)
        for path, array in zip(files, table._asdict().values(), strict=True):
            with replacing(path) as file:
                np.save(file, array)
    return table


def _unpack() -> LangidTable:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    logs = model.nb_ptc.astype(np.float32)
    floors = logs.min(0)
    expected = (np.exp(logs).T @ logs).astype(float)
    steps = np.rint((logs - floors) * STEPS_PER_NAT).astype(np.uint8)
    latin_serbian = model.nb_classes.index("sr") + 1
    floors[latin_serbian] += _LATIN_SERBIAN_BONUS
    return LangidTable(
        np.array(model.nb_classes),
        np.asarray(model.tk_nextmove, np.uint32),
        np.asarray(model.tk_row, np.int32) * 256,
        np.array(model.tk_output, np.int32),
        np.pad(steps, ((0, 1), (0, -len(floors) % 4))),
        floors.astype(float),
        expected.diagonal()[:, None] - expected,
    )
