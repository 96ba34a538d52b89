"""Decides which rel=canonical links to follow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from webmine.dedup.lsh import are_distinct
from webmine.dedup.minhash import Sketch
from webmine.dedup.shingles import shingles
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.sketches import ClusterMember
from webmine.utils.iterables import batched

# What a page may have that its canonical page lacks: about a line, and not much of its text.
_MAX_OWN_SHINGLES = 25
_MAX_OWN_SHARE = 0.25


def canonical_targets(db: CrawlDb, pages: Iterable[ClusterMember]) -> dict[bytes, str]:
    """Return, by page id, the URL of the stored page at the end of its canonical links."""
    claims = sound_claims(db, pages)
    return _ends_of_chains({page.id: (target.id, target.url) for page, target in claims})


def sound_claims(
    db: CrawlDb, pages: Iterable[ClusterMember]
) -> Iterator[tuple[ClusterMember, ClusterMember]]:
    """Yield each page with the page that it names as canonical, if that holds its text."""
    for claims in batched((page for page in pages if page.claim), 200):
        found = _stored_pages(db, {page.claim or "" for page in claims})
        unsure = []
        for page in claims:
            target = found.get(page.claim or "")
            if not target or target.id == page.id or target.excluded:
                continue
            ours, theirs = (Sketch.read(each.sketch, each.url) for each in (page, target))
            if not (ours and theirs) or _is_variant(ours, theirs):
                continue
            allowed = min(_MAX_OWN_SHINGLES, _MAX_OWN_SHARE * ours.shingle_count)
            if ours.digest == theirs.digest:
                yield page, target
            elif ours.least_unshared(theirs) <= allowed:
                unsure.append((page, target, allowed))
        ids = {each.id for page, target, _ in unsure for each in (page, target)}
        hashes = {key: shingles(text) for key, text in store.texts_by_id(db, ids)}
        for page, target, allowed in unsure:
            if page.id in hashes and target.id in hashes:
                own = np.setdiff1d(hashes[page.id], hashes[target.id], assume_unique=True)
                if len(own) <= allowed:
                    yield page, target


def _is_variant(ours: Sketch, theirs: Sketch) -> bool:
    """A page that shows all parts of an article has another title than each, and is longer."""
    is_part = ours.shingle_count < (1 - _MAX_OWN_SHARE) * theirs.shingle_count
    return not is_part and are_distinct(ours, theirs)


def _stored_pages(db: CrawlDb, urls: set[str]) -> dict[str, ClusterMember]:
    found = store.members_by_url(db, urls)
    moved = store.redirect_targets(db, urls - found.keys())
    behind = store.members_by_url(db, moved.values())
    return found | {url: behind[target] for url, target in moved.items() if target in behind}


def _ends_of_chains(targets: dict[bytes, tuple[bytes, str]]) -> dict[bytes, str]:
    """Links that lead into a loop say nothing, and are left out."""
    ends: dict[bytes, str | None] = {}
    for start in targets:
        page_id, end, path = start, None, []
        while page_id in targets and page_id not in ends:
            ends[page_id] = None
            path.append(page_id)
            page_id, end = targets[page_id]
        ends |= dict.fromkeys(path, ends.get(page_id, end))
    return {page_id: end for page_id, end in ends.items() if end}
