"""Pairs of duplicates for a person to check."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from webmine.dedup.shingles import UNSPACED, jaccard, shingles
from webmine.store import sketches as store
from webmine.store.database import CrawlDb
from webmine.store.sketches import ClusterMember
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched


class Pair(NamedTuple):
    """A duplicate and its representative, with their differences."""

    kept: str
    duplicate: str
    similarity: float
    """The exact Jaccard similarity, where marking had only an estimate."""
    identical: bool
    canonical: bool
    """The duplicate names another page with rel=canonical."""
    pieces: list[DiffSpan]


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


def _draw(db: CrawlDb, size: int) -> list[ClusterMember]:
    """Draw by the URL's hash, so repeatably. Exact copies need no check: they only fill up."""
    marks = store.marks(db)
    near: list[ClusterMember] = []
    exact: list[ClusterMember] = []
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


_WORD = re.compile(rf"[^\s{UNSPACED}]+ ?|\S ?")
# The comparison takes a bit of memory for each pair of words.
_MAX_WORDS = 30_000
_CONTEXT_CHARACTERS = 60


class DiffSpan(NamedTuple):
    """A run of words that is in both texts, or in only one."""

    only_in: Literal["kept", "duplicate"] | None
    """None for what both texts have."""
    text: str


def differences(kept: str, duplicate: str) -> Iterator[DiffSpan]:
    """Yield the two texts as one, in reading order. Long pieces lose their middle."""
    first, second = _words(kept), _words(duplicate)
    ours = theirs = 0
    for block in Indel.opcodes(first, second).as_matching_blocks():
        if ours < block.a:
            yield DiffSpan("kept", _shortened(first[ours : block.a]))
        if theirs < block.b:
            yield DiffSpan("duplicate", _shortened(second[theirs : block.b]))
        ours, theirs = block.a + block.size, block.b + block.size
        if block.size:
            yield DiffSpan(None, _shortened(first[block.a : ours]))


def _words(text: str) -> list[str]:
    return _WORD.findall(" ".join(text.split()) + " ")[:_MAX_WORDS]


def _shortened(words: list[str]) -> str:
    text = "".join(words).strip()
    if len(text) <= 3 * _CONTEXT_CHARACTERS:
        return text
    head, tail = text[:_CONTEXT_CHARACTERS], text[-_CONTEXT_CHARACTERS:]
    return f"{head.rsplit(' ', 1)[0]} […] {tail.split(' ', 1)[-1]}"
