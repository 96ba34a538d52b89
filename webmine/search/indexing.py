"""Brings the index up to date with the crawl, while it is being searched.

New and changed pages are written as entries of the next *generation*, which searches do not see.
One write to the index state then makes that generation live, on all servers at once, and only
after that are the entries that it replaces deleted. A rebuild does the same with a whole new index.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np
import xxhash

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.models import Page
from webmine.search.analysis import Analyzer, Anchors
from webmine.search.bm25 import Bm25
from webmine.search.engine import Engine
from webmine.search.fields import OwnFields
from webmine.search.labels import day_number, plain_name, type_name
from webmine.search.layout import HEAD, layout_version
from webmine.servers import MeiliServer, meili_servers
from webmine.store import index_state
from webmine.store.database import CrawlDb, Document
from webmine.store.index_entries import Entries, PageStamp, Stamp, page_stamps
from webmine.store.index_state import IndexLease, IndexState
from webmine.store.inlinks import anchors_of
from webmine.store.jobs import crawl_job
from webmine.store.pages import pages_by_id
from webmine.store.vocabulary import Vocabulary
from webmine.urls.normalize import HOST_ID_BYTES, host_of
from webmine.utils.iterables import batched

_PAGES_AT_ONCE = 100
_NUMBERS_IN_A_TASK = 400_000
_MAX_UNSAVED_WORDS = 500_000
_MAX_TITLE_CHARACTERS = 1000

# A key is a tier and a serial number. The better linked a page, the lower its tier. All keys
# have 15 digits, so they sort alike as numbers and as text.
_SERIALS = 10**12
_TIERS_IN_A_DOUBLING = 32
_TIER_DRIFT = 2 * _TIERS_IN_A_DOUBLING


@dataclass(slots=True)
class IndexSummary:
    """The counts of one index update."""

    indexed: int = 0
    """Pages in the index now."""
    added: int = 0
    updated: int = 0
    removed: int = 0
    rebuilt: bool = False
    seconds: float = 0.0


@crawl_job("indexing")
def index_crawl(
    db: CrawlDb,
    config: Config,
    rebuild: bool = False,
    progress: Callable[[int], None] | None = None,
) -> IndexSummary:
    """Index what changed. *progress* is told how many pages have been looked at so far."""
    started = time.monotonic()
    bm25, own = Bm25(config), OwnFields(config["WEBMINE_FIELDS"])
    servers = meili_servers(config)
    with IndexLease(db) as lease:
        live = index_state.live_state(db)
        _sweep(db, servers, live)
        # Fields stay when a later command is run without the settings that named them.
        if live and live.fields and "WEBMINE_FIELDS" not in config.chosen:
            own = OwnFields(live.fields)
        fresh = IndexState(
            f"webmine_{db.name}_{db.uid}_{uuid4().hex[:8]}",
            layout_version(),
            len(servers),
            own.sources,
        )
        state = live if live and not rebuild and _can_extend(live, fresh, servers) else fresh
        try:
            update = _Update(db, state, servers, bm25, own)
            update.write(progress)
            lease.publish(update.next_state())
        except Exception:
            with suppress(WebmineError):
                if lease.is_held():
                    _sweep(db, servers, index_state.live_state(db))
            raise
        update.save_priors()
        _sweep(db, servers, index_state.live_state(db))
    return replace(update.summary, seconds=time.monotonic() - started)


def drop_index(db: CrawlDb, config: Config) -> None:
    if index_state.builds(db):
        with IndexLease(db) as lease:
            lease.publish(None)
            _sweep(db, meili_servers(config), None)


def _can_extend(live: IndexState, fresh: IndexState, servers: Sequence[MeiliServer]) -> bool:
    if (live.layout, live.servers, live.fields) != (fresh.layout, fresh.servers, fresh.fields):
        return False
    counts = [Engine(server, live.uid).count() for server in servers]
    return None not in counts and sum(filter(None, counts)) == live.pages


def _sweep(db: CrawlDb, servers: Sequence[MeiliServer], live: IndexState | None) -> None:
    """Delete whatever is not live: replaced entries and indexes, and what a failed run left."""
    for uid in index_state.builds(db):
        if live is None or uid != live.uid:
            for server in servers:
                Engine(server, uid).drop()
            index_state.forget_build(db, uid)
    if live is None or not index_state.needs_sweep(db):
        return
    entries = Entries(db, live.uid)
    engines = [Engine(server, live.uid) for server in servers]
    engines = [engine for engine in engines if engine.count() is not None]
    for engine in engines:
        engine.delete(f"generation > {live.generation}")
        for keys in batched(entries.retired(live.generation), 10_000):
            engine.delete(f"key IN {keys}")
    for engine in engines:
        engine.wait()
    entries.keep_only(live.generation)
    index_state.set_needs_sweep(db, needed=False)


def _tier(prior: float) -> int:
    return 999 - min(899, round(_TIERS_IN_A_DOUBLING * math.log2(1 + prior)))


class _Update:
    """The writing of one generation."""

    def __init__(
        self,
        db: CrawlDb,
        state: IndexState,
        servers: Sequence[MeiliServer],
        bm25: Bm25,
        own: OwnFields,
    ) -> None:
        self.summary = IndexSummary(indexed=state.pages, rebuilt=not state.generation)
        self._db, self._state, self._bm25, self._own = db, state, bm25, own
        self._generation = state.generation + 1
        self._serial = state.serial
        self._lengths = np.array(state.lengths or np.zeros(HEAD["lengths"].shape), np.int64)
        self._languages = set(state.languages)
        self._entries = Entries(db, state.uid)
        self._vocabulary = Vocabulary(db, state.uid)
        self._analyzer = Analyzer()
        self._engines = [Engine(server, state.uid) for server in servers]
        self._unsent: list[list[Document]] = [[] for _ in servers]
        self._unsent_numbers = 0
        self._priors: dict[int, float] = {}
        self._begun = False

    def write(self, progress: Callable[[int], None] | None) -> None:
        if self.summary.rebuilt:
            index_state.add_build(self._db, self._state.uid)
            self._entries.create()
            for engine in self._engines:
                engine.create()
        for some in batched(self._changed_pages(progress), _PAGES_AT_ONCE):
            self._add(some)
        self._send()
        self._save_words()
        for engine in self._engines:
            engine.wait()

    def next_state(self) -> IndexState:
        if not self._begun and not self.summary.rebuilt:
            return self._state
        return replace(
            self._state,
            generation=self._generation,
            serial=self._serial,
            pages=self.summary.indexed,
            lengths=self._lengths.tolist(),
            languages=sorted(self._languages),
        )

    def save_priors(self) -> None:
        self._entries.set_priors(self._priors)

    def _begin(self) -> None:
        if not self._begun and not self.summary.rebuilt:
            index_state.set_needs_sweep(self._db, needed=True)
        self._begun = True

    def _changed_pages(
        self, progress: Callable[[int], None] | None
    ) -> Iterator[tuple[PageStamp, Anchors, bytes]]:
        """Walk pages and entries side by side, retiring the entries that no longer hold."""
        after, seen = b"", 0
        for pages in page_stamps(self._db):
            old = self._entries.stamps(self._state.generation, after, pages[-1].id)
            all_anchors = anchors_of(self._db, [page.id for page in pages])
            changed, replaced = [], []
            for page in pages:
                # The tenth link with the same text says less than the second.
                anchors = sorted((text, n.bit_length()) for text, n in all_anchors.get(page.id, ()))
                digest = page.digest + xxhash.xxh3_64_digest(repr(anchors).encode())
                stamp = old.pop(page.id, None)
                if stamp and stamp.digest == digest and not _has_drifted(stamp, page):
                    if stamp.prior != page.prior:
                        self._priors[stamp.key] = page.prior
                    continue
                changed.append((page, anchors, digest))
                replaced += [stamp] if stamp else []
            self._retire([*replaced, *old.values()])
            self.summary.updated += len(replaced)
            self.summary.added -= len(replaced)
            self.summary.removed += len(old)
            yield from changed
            after, seen = pages[-1].id, seen + len(pages)
            if progress:
                progress(seen)
        rest = self._entries.stamps(self._state.generation, after, None)
        self._retire(list(rest.values()))
        self.summary.removed += len(rest)

    def _retire(self, stamps: Sequence[Stamp]) -> None:
        if stamps:
            self._begin()
            self._entries.retire([stamp.key for stamp in stamps], self._generation)
            heads = np.frombuffer(b"".join(stamp.head for stamp in stamps), HEAD)
            self._lengths -= heads["lengths"].sum(axis=0, dtype=np.int64)
            self.summary.indexed -= len(stamps)

    def _add(self, changed: Sequence[tuple[PageStamp, Anchors, bytes]]) -> None:
        self._begin()
        unread = () if self._own.need_whole_page else ("links",)
        pages = pages_by_id(self._db, [stamp.id for stamp, *_ in changed], without=unread)
        analyses, entries = [], []
        for stamp, anchors, digest in changed:
            if page := pages.get(stamp.id):
                own = self._own.values(page)
                analyses.append(analysis := self._analyzer.analyze(page, anchors, own))
                self._lengths += analysis.lengths
                self._serial += 1
                head = (
                    analysis.lengths,
                    day_number(page.date or page.fetched_at),
                    _fingerprint(page),
                )
                entries.append(
                    {
                        "_id": _tier(stamp.prior) * _SERIALS + self._serial,
                        "page": stamp.id,
                        "digest": digest,
                        "born": self._generation,
                        "prior": stamp.prior,
                        "head": np.array(head, HEAD).tobytes(),
                        "fields": own,
                        "blocks": analysis.blocks,
                        **_shown(page),
                    }
                )
        self._entries.add(entries, [analysis.buckets for analysis in analyses])
        self.summary.added += len(entries)
        self.summary.indexed += len(entries)
        averages = self._lengths / max(self.summary.indexed, 1)
        for entry, analysis in zip(entries, analyses, strict=True):
            self._queue(entry, analysis.filter_numbers(self._bm25, averages))
        if len(self._analyzer.vocabulary) > _MAX_UNSAVED_WORDS:
            self._save_words()

    def _queue(self, entry: Document, numbers: list[int]) -> None:
        self._languages.add(entry["language"])
        server = int.from_bytes(entry["page"][:HOST_ID_BYTES]) % len(self._engines)
        self._unsent[server].append(
            {name: entry[name] for name in ("host", "language", "type")}
            | {
                "key": entry["_id"],
                "generation": self._generation,
                "day": int(np.frombuffer(entry["head"], HEAD)["day"][0]),
                "terms": numbers,
            }
        )
        self._unsent_numbers += len(numbers)
        if self._unsent_numbers > _NUMBERS_IN_A_TASK:
            self._send()

    def _send(self) -> None:
        for engine, documents in zip(self._engines, self._unsent, strict=True):
            if documents:
                engine.add(documents)
                documents.clear()
        self._unsent_numbers = 0

    def _save_words(self) -> None:
        self._vocabulary.add(self._analyzer.vocabulary)
        self._analyzer.vocabulary.clear()


def _has_drifted(stamp: Stamp, page: PageStamp) -> bool:
    """A new rank only changes a number in MongoDB, unless the page's key is now far off."""
    return abs(stamp.key // _SERIALS - _tier(page.prior)) > _TIER_DRIFT


def _fingerprint(page: Page) -> int:
    return xxhash.xxh3_64_intdigest(f"{page.title}\n{page.text or page.url}".encode())


def _shown(page: Page) -> dict[str, Any]:
    return {
        "url": page.url,
        "host": host_of(page.url),
        "language": plain_name(page.language),
        "type": type_name(page.content_type),
        "title": page.title[:_MAX_TITLE_CHARACTERS],
        "date": page.date,
        "noarchive": page.noarchive,
    }
