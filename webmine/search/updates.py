"""Compares an index with its crawl, and finds the pages to index and those to remove."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from webmine.models import Page
from webmine.search.engine import StampedIndex
from webmine.store.database import CrawlDb
from webmine.store.index_pages import PageStamp, StampReader
from webmine.store.pages import pages_by_id
from webmine.urls.normalize import HOST_ID_BYTES
from webmine.utils.iterables import batched

_PAGES_AT_ONCE = 100


@dataclass(slots=True)
class VectorSummary:
    """The counts of one update of the vectors."""

    model: str
    passages: int = 0
    """Passages that have a vector now."""
    embedded: int = 0
    error: str | None = None
    """Why the vectors are not up to date, though the ranked index is."""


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
    meilisearch_error: str | None = None
    """Why Meilisearch is not up to date, though the ranked index is."""
    vectors: VectorSummary | None = None


class Comparison:
    """One pass over a crawl and an index, which removes from the index what is gone."""

    def __init__(
        self,
        db: CrawlDb,
        index: StampedIndex,
        stamp: Callable[[PageStamp], int],
        *,
        anchors: bool,
        shard: tuple[int, int] = (0, 1),
    ) -> None:
        """With *shard* (n, of), the index holds only the n-th share of the hosts."""
        self._shard = shard
        self.summary = IndexSummary()
        self._db, self._index, self._stamp, self._anchors = db, index, stamp, anchors

    def batches(self, ids: Collection[bytes] | None, held: int) -> Iterator[list[PageStamp]]:
        """Yield the pages among *ids*, or else all, that belong in an index of *held* pages."""
        stamps = StampReader(self._db, anchors=self._anchors)
        if ids is not None:
            for some in batched(sorted(ids)):
                yield (pages := self._own(stamps.by_id(some)))
                self._remove(self._index.stamps(list(set(some) - {page.id for page in pages})))
            return
        seen = 0
        for pages in map(self._own, stamps.all()):
            yield pages
            seen += len(pages)
        if seen - self.summary.added < held:
            stamps = StampReader(self._db, anchors=False)
            for some in batched(self._index.ids()):
                kept = self._own(stamps.by_id(some))
                self._remove(set(some) - {page.id for page in kept})

    def changed(
        self, stamps: Sequence[PageStamp], unread: Collection[str]
    ) -> Iterator[tuple[PageStamp, Page]]:
        """Yield those pages of a batch that the index lacks, or has in another version."""
        held = self._index.stamps([each.id for each in stamps])
        differing = [each for each in stamps if held.get(each.id) != self._stamp(each)]
        self.summary.updated += sum(each.id in held for each in differing)
        self.summary.added += sum(each.id not in held for each in differing)
        for some in batched(differing, _PAGES_AT_ONCE):
            pages = pages_by_id(self._db, [each.id for each in some], without=unread)
            yield from ((each, pages[each.id]) for each in some if each.id in pages)

    def _own(self, pages: list[PageStamp]) -> list[PageStamp]:
        number, count = self._shard
        return [each for each in pages if int.from_bytes(each.id[:HOST_ID_BYTES]) % count == number]

    def _remove(self, ids: Collection[bytes]) -> None:
        if ids:
            self._index.remove(ids)
            self.summary.removed += len(ids)
