"""A crawl's vectors in memory. One matrix product compares a query with every passage."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.search.semantic.model import Model, Vectors, chosen_settings, load_model
from webmine.store.database import CrawlDb
from webmine.store.index_pages import page_digests
from webmine.store.vectors import VectorState, vector_rows, vector_stamps, vector_state

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 60


class Matrix:
    """One version of a crawl's vectors. A page's passages are neighbouring rows."""

    def __init__(self, db: CrawlDb, state: VectorState, old: Matrix | None) -> None:
        """Only the pages that differ from those of *old* are read."""
        listed = [each for each in vector_stamps(db, state.model) if each[2]]
        self.ids = [page_id for page_id, _, _ in listed]
        self.numbers = {page_id: number for number, page_id in enumerate(self.ids)}
        self.stamps = {page_id: stamp for page_id, stamp, _ in listed}
        self._starts = np.cumsum([0, *(passages for _, _, passages in listed)])
        if old and old.stamps == self.stamps:
            self._rows: Vectors = old._rows
            return
        self._rows = np.zeros((self._starts[-1], state.dimensions), np.float32)
        missing = dict(self.stamps)
        if old:
            for page_id, _ in old.stamps.items() & self.stamps.items():
                self._rows_of(page_id)[:] = old._rows_of(page_id)
                del missing[page_id]
        for page_id, stored in vector_rows(db, missing):
            if (own := self._rows_of(page_id)).shape == stored.shape:
                own[:] = stored

    def similarities(self, query: Vectors) -> Vectors:
        """Return the cosine of each page's nearest passage, in the order of ``ids``."""
        if not self.ids:
            return np.zeros(0, np.float32)
        return np.maximum.reduceat(self._rows @ query, self._starts[:-1])

    def _rows_of(self, page_id: bytes) -> Vectors:
        number = self.numbers[page_id]
        return self._rows[self._starts[number] : self._starts[number + 1]]


class LoadedVectors(NamedTuple):
    """All that a search by meaning needs of one crawl."""

    state: VectorState
    config: Config
    model: Model
    matrix: Matrix

    def outdated(self, db: CrawlDb, ids: Sequence[bytes]) -> list[bytes]:
        """Return those of the pages that have changed since they were embedded."""
        stamps = {each: self.model.stamp(digest) for each, digest in page_digests(db, ids).items()}
        return [each for each in ids if stamps.get(each) != self.matrix.stamps[each]]


class VectorCache:
    """Follows a crawl's vectors. While one thread reads newer ones, the others use the old."""

    def __init__(self, db: CrawlDb, config: Config) -> None:
        self._db, self._config = db, config
        self._lock = threading.Lock()
        self._loaded: LoadedVectors | None = None
        self._failed: tuple[VectorState | None, float] = (None, 0)

    def current(self) -> LoadedVectors | None:
        """Return None if the crawl has no vectors, or if their model cannot be had here."""
        is_first = self._loaded is None and self._failed[0] is None
        if (state := vector_state(self._db)) is None:
            self._loaded = None
        elif self._is_behind(state) and self._lock.acquire(blocking=is_first):
            try:
                if self._is_behind(state):
                    self._loaded = self._load(state)
            except WebmineError as error:
                if self._failed[0] != state:
                    logger.warning("%s", error)
                self._loaded, self._failed = None, (state, time.monotonic())
            finally:
                self._lock.release()
        return self._loaded

    def _is_behind(self, state: VectorState) -> bool:
        if self._failed[0] == state and time.monotonic() - self._failed[1] < _RETRY_SECONDS:
            return False
        return not self._loaded or self._loaded.state != state

    def _load(self, state: VectorState) -> LoadedVectors:
        # A query is too short to share out, and a site answers several at once.
        settings = chosen_settings(self._config, state) | {"WEBMINE_SEMANTIC_THREADS": 1}
        config = self._config.replace(**settings)
        if (model := load_model(config)).fingerprint != state.model:
            # The files in the model's folder may have been replaced.
            model = load_model(config, anew=True)
        if model.fingerprint != state.model:
            raise WebmineError(
                f"The vectors of crawl {self._db.name!r} are not those of the model "
                f"{config['WEBMINE_SEMANTIC_MODEL']} as it is set here: use the settings that "
                "made them, or run `webmine index --semantic`."
            )
        old = self._loaded and self._loaded.matrix
        return LoadedVectors(state, config, model, Matrix(self._db, state, old))
