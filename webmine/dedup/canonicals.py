"""Decides which rel=canonical links to follow."""

from __future__ import annotations

from collections import Counter

from webmine.dedup.minhash import Sketch
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.sketches import ClusterMember
from webmine.utils.iterables import batched

_ALIKE = 0.5
# A faulty template names one URL, often the home page, on every page of a site.
_MAX_UNLIKE_CLAIMS = 2


def canonical_targets(db: CrawlDb) -> dict[bytes, str]:
    """Return, by page id, the URL of the stored page at the end of its canonical links."""
    targets: dict[bytes, tuple[bytes, str]] = {}
    unlike: dict[bytes, str] = {}
    for claims in batched(store.canonical_claims(db)):
        found = _stored_pages(db, {claim.canonical or "" for claim in claims})
        for claim in claims:
            target = found.get(claim.canonical or "")
            if not target or target.id == claim.id or target.excluded or claim.excluded:
                continue
            ours, theirs = Sketch.read(claim.sketch), Sketch.read(target.sketch)
            if ours and theirs:
                targets[claim.id] = target.id, target.url
                if ours.similarity(theirs) < _ALIKE:
                    unlike[claim.id] = target.url
    counts = Counter(unlike.values())
    for page_id, url in unlike.items():
        if counts[url] > _MAX_UNLIKE_CLAIMS or not url.split("/", 3)[3]:
            del targets[page_id]
    return _ends_of_chains(targets)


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
