"""Pairs of duplicates for a person to check."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from webmine.content.shingles import jaccard, shingles
from webmine.duplicates.differences import Piece, differences
from webmine.store import sketches as store
from webmine.store.bulk import batched
from webmine.store.database import CrawlDb
from webmine.store.sketches import Member
from webmine.urls.canonical import url_id


class Pair(NamedTuple):
    kept: str
    duplicate: str
    similarity: float
    """The exact Jaccard similarity, where marking had only an estimate."""
    identical: bool
    canonical: bool
    """The duplicate names another page with rel=canonical."""
    pieces: list[Piece]


def sample_pairs(db: CrawlDb, size: int) -> Iterator[Pair]:
    for member in _draw(db, size) if size else ():
        kept_url = member.duplicate_of or ""
        texts = dict(store.texts_by_id(db, [url_id(kept_url), member.id]))
        kept, copy = texts.get(url_id(kept_url), ""), texts.get(member.id, "")
        yield Pair(
            kept_url,
            member.url,
            round(jaccard(shingles(kept), shingles(copy)), 4),
            kept == copy,
            member.canonical not in (None, "", member.url),
            [] if kept == copy else list(differences(kept, copy)),
        )


def _draw(db: CrawlDb, size: int) -> list[Member]:
    """Draw by the URL's hash, so repeatably. Exact copies need no check: they only fill up."""
    marks = store.marks(db)
    near: list[Member] = []
    exact: list[Member] = []
    for ids in batched(sorted(marks, key=lambda page_id: page_id[::-1])):
        members = store.members_by_id(db, ids)
        kept = store.members_by_url(db, {marks[page_id] for page_id in ids})
        for page_id in filter(members.__contains__, ids):
            original = kept.get(marks[page_id])
            same = original and original.sketch == members[page_id].sketch
            (exact if same else near).append(members[page_id])
        del exact[size:]
        if len(near) >= size:
            break
    return (near + exact)[:size]
