"""Brings a crawl's vectors up to date with its pages. What is done is saved as it goes."""

from __future__ import annotations

import logging
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.models import Page
from webmine.search.semantic.model import MODEL, Model, chosen_settings, load_model
from webmine.search.semantic.passages import Passage, passages_of
from webmine.search.updates import Comparison, VectorSummary
from webmine.store import vectors as store
from webmine.store.database import CrawlDb
from webmine.store.fetches import fetch_of_page
from webmine.store.index_pages import PageStamp
from webmine.store.vectors import PageVectors, Place, VectorState
from webmine.utils.iterables import batched
from webmine.utils.terminal import live_line

logger = logging.getLogger("webmine.progress")

# What one document of MongoDB holds, with room to spare.
_BYTES_A_PAGE = 15_000_000
_BYTES_A_PLACE = 100
_SAVE_SECONDS = 2
_REPORT_SECONDS = 30


def embed_crawl(db: CrawlDb, config: Config) -> VectorSummary:
    """Embed the passages that are new, and remember the settings."""
    state = store.vector_state(db)
    summary = VectorSummary(chosen_settings(config, state)[MODEL])
    try:
        with live_line() as show:
            show(f"Loading the model {summary.model}")
            config = config.replace(**(settings := _settings_to_remember(config, state)))
            model = load_model(config)
        store.choose_model(db, settings, model.fingerprint, model.dimensions)
        _Embedding(db, model, summary, config["WEBMINE_SEMANTIC_MAX_PASSAGES"]).run()
    except WebmineError as error:
        summary.error = str(error)
        # A mistyped model must not fail every later run.
        store.set_requested(db, None)
    return summary


def _settings_to_remember(config: Config, state: VectorState | None) -> dict[str, Any]:
    """Another model starts from the defaults. A copy of the same one is no other model."""
    settings = chosen_settings(config, state)
    if not state or settings[MODEL] == state.settings[MODEL]:
        return settings
    with suppress(WebmineError):
        if load_model(config.replace(**settings)).fingerprint == state.model:
            return settings
    return chosen_settings(config, None)


@dataclass
class _Embedding:
    db: CrawlDb
    model: Model
    summary: VectorSummary
    most: int

    def run(self) -> None:
        db, summary, stored = self.db, self.summary, store.StoredVectors(self.db)
        comparison = Comparison(db, stored, self._stamp, anchors=False)
        # A first pass counts the work, and removes what is gone to make room under the limit.
        stale: list[PageStamp] = []
        for stamps in comparison.batches(None, held=sys.maxsize):
            held = stored.stamps([each.id for each in stamps])
            stale += [each for each in stamps if held.get(each.id) != self._stamp(each)]
        summary.passages = stored.passages(self.model.fingerprint)
        batches = (comparison.changed(some, ("links", "full_text")) for some in batched(stale))
        unsaved: list[PageVectors] = []
        started = saved = reported = time.monotonic()
        try:
            with live_line() as show:
                for done, (stamp, page) in enumerate(chain.from_iterable(batches), 1):
                    unsaved.append(self._embed(stamp, page))
                    minutes = ((now := time.monotonic()) - started) / 60 * (len(stale) / done - 1)
                    line = f"Embedding: {done:,} of {len(stale):,} pages, {minutes:,.0f} min left"
                    show(line)
                    if now - saved > _SAVE_SECONDS:
                        store.save_vectors(db, unsaved)
                        unsaved, saved = [], now
                    if now - reported > _REPORT_SECONDS:
                        store.publish_vectors(db)
                        if not os.isatty(2):
                            logger.info("%s", line)
                        reported = now
        finally:
            store.save_vectors(db, unsaved)
            store.publish_vectors(db)

    def _stamp(self, page: PageStamp) -> int:
        return self.model.stamp(page.digest)

    def _embed(self, stamp: PageStamp, page: Page) -> PageVectors:
        """A passage whose text is as before keeps its vector."""
        model, size = self.model.fingerprint, self.model.dimensions * store.FLOAT_BYTES
        old = store.vectors_by_id(self.db, [stamp.id], model).get(stamp.id)
        known = dict(zip(old.keys, old.vectors, strict=True)) if old else {}
        passages: list[Passage] = []
        room = _BYTES_A_PAGE
        for passage in passages_of(page, fetch_of_page(self.db, page.url)):
            room -= size + _BYTES_A_PLACE + len(repr((passage.anchor, passage.headings)).encode())
            if room < 0:
                logger.warning("Only the first %d passages of %s fit.", len(passages), page.url)
                break
            passages.append(passage)
        total = self.summary.passages + len(passages) - (len(old.keys) if old else 0)
        if total > self.most:
            raise WebmineError(
                f"The crawl has over {self.most:,} passages, and the rest are found by their words "
                "alone: raise WEBMINE_SEMANTIC_MAX_PASSAGES if the memory allows."
            )
        keys = [passage.key for passage in passages]
        for key, passage in zip(keys, passages, strict=True):
            if key not in known:
                known[key] = self.model.passage(passage.text)
                self.summary.embedded += 1
        self.summary.passages = total
        places = [Place(each.start, each.end, each.anchor, each.headings) for each in passages]
        rows = np.array([known[key] for key in keys], np.float16)
        return PageVectors(stamp.id, self._stamp(stamp), stamp.digest, model, keys, places, rows)
