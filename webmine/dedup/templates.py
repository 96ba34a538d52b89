"""Splits the clusters whose pages have only their site's template in common.

A shingle belongs to a template when several different pages hold it. Copies of one page count
once, however many mirrors and timestamps there are, so they never make a template of its text.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from hashlib import md5

import numpy as np

from webmine.dedup.lsh import BandIndex, LshParams
from webmine.dedup.minhash import Sketch, sketch_shingles
from webmine.dedup.online import BATCH_SIZE, stored_index
from webmine.dedup.shingles import Shingles, shingles
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.sketches import ClusterMember, Representative
from webmine.urls.normalize import INDEX_PAGE, host_of
from webmine.utils.iterables import batched

_PAGES_PER_TEMPLATE = 5
_WITNESSES_OF_A_KIND = 32
# Less than this, about seven words, is a timestamp or a counter rather than a text of its own.
_OWN_SHINGLES = 10
# Under the same title it takes more: a line or two may be an advert.
_OWN_SHINGLES_SAME_TITLE = 30
_SAME_OWN_TEXT = LshParams(0.5)


class TemplateReview:
    """A check of clusters that compares their pages without the site's template."""

    def __init__(self, db: CrawlDb, params: LshParams) -> None:
        self._db = db
        self._params = params
        self._host: str | None = None
        self._host_sample: list[tuple[ClusterMember, Shingles]] = []

    @staticmethod
    def is_needed(kept: ClusterMember, duplicates: Iterable[ClusterMember]) -> bool:
        name = _name(kept.url)
        return any(each.sketch != kept.sketch and _name(each.url) != name for each in duplicates)

    def split(self, cluster: Sequence[ClusterMember]) -> None:
        """Recluster a cluster, given best first, by what each page has besides the template."""
        template = self._template(cluster)
        if not len(template):
            return
        own_sketches = {
            page_id: _own_sketch(shingles(text), template)
            for page_id, text in store.texts_by_id(self._db, (each.id for each in cluster))
        }
        wholes = {e.id: whole for e in cluster if (whole := Sketch.read(e.sketch, e.url))}
        by_own_text = BandIndex(_SAME_OWN_TEXT)
        kept: dict[str, Sketch] = {}
        added, marks = [], {}
        for member in cluster:
            whole, own = wholes.get(member.id), own_sketches.get(member.id)
            if not (member.sketch and whole and own):
                continue
            bands = _SAME_OWN_TEXT.bands(own)
            alike = by_own_text.matches(own, bands)
            mark = next((url for url in alike if self._params.match(whole, kept[url])), None)
            if mark is None:
                kept[member.url] = whole
                by_own_text.add(member.url, own, bands)
                added.append((member, whole))
            if mark != member.duplicate_of:
                marks[member.id] = mark
        for some in batched(added[1:], BATCH_SIZE):
            self._register(some)
        store.set_marks(self._db, marks)

    def _register(self, pages: Sequence[tuple[ClusterMember, Sketch]]) -> None:
        index = stored_index(self._db, self._params, (sketch for _, sketch in pages))
        added = [
            Representative(
                page.id, page.url, page.sketch, index.add(page.url, own, self._params.bands(own))
            )
            for page, own in pages
            if page.sketch
        ]
        store.add_representatives(self._db, added)

    def _template(self, cluster: Sequence[ClusterMember]) -> Shingles:
        """Ask the cluster's pages, other pages like them, and a sample of their host."""
        (best, best_shingles), *witnesses = self._read(cluster[:1]) + self._sample(cluster)
        names, titles, counted = {_name(best.url)}, {best.title}, [best_shingles]
        for member, hashes in witnesses:
            needed = _OWN_SHINGLES_SAME_TITLE if member.title in titles else _OWN_SHINGLES
            if _name(member.url) not in names and all(
                len(_without(hashes, other)) >= needed for other in counted
            ):
                names.add(_name(member.url))
                titles.add(member.title)
                counted.append(hashes)
        hashes, counts = np.unique(np.concatenate(counted), return_counts=True)
        return hashes[counts >= _PAGES_PER_TEMPLATE]

    def _sample(self, cluster: Sequence[ClusterMember]) -> list[tuple[ClusterMember, Shingles]]:
        host, sketch = host_of(cluster[0].url), Sketch.read(cluster[0].sketch)
        if host != self._host:
            sample = store.sample_of_host(self._db, host, _WITNESSES_OF_A_KIND)
            self._host, self._host_sample = host, self._read(sample)
        similar = store.find_representatives(
            self._db, [], self._params.bands(sketch) if sketch else []
        )
        ids = sorted(each.id for each in similar if host_of(each.url) == host)
        neighbours = store.members_by_id(self._db, ids[:_WITNESSES_OF_A_KIND])
        named = {_name(member.url): member for member in cluster[1:]}
        nearby = [*list(named.values())[:_WITNESSES_OF_A_KIND], *sorted(neighbours.values())]
        return self._read(nearby) + self._host_sample

    def _read(self, members: Sequence[ClusterMember]) -> list[tuple[ClusterMember, Shingles]]:
        texts = dict(store.texts_by_id(self._db, (member.id for member in members)))
        return [(member, shingles(texts.get(member.id, ""))) for member in members]


def _own_sketch(hashes: Shingles, template: Shingles) -> Sketch | None:
    """Pages with next to nothing of their own all get the same sketch."""
    own = _without(hashes, template)
    if len(own) < _OWN_SHINGLES:
        own = template[:1]
    return Sketch.read(
        sketch_shingles(own, md5(own.tobytes(), usedforsecurity=False).digest(), None)
    )


def _without(hashes: Shingles, others: Shingles) -> Shingles:
    return np.setdiff1d(hashes, others, assume_unique=True)


def _name(url: str) -> str:
    """The end of a URL, which mirrors and translations of a page keep."""
    path, mark, query = url.partition("?")
    folder, last = ["", "", *INDEX_PAGE.sub("", path).split("/")[3:]][-2:]
    return (last if "." in last else f"{folder}/{last}") + mark + query
