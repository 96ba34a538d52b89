"""The ``ranks`` collection: each node's scores, from the last ranking of the page graph.

A duplicate or a redirect repeats its target's scores, and names it in ``folded_into``.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from webmine.store.database import CrawlDb, Document
from webmine.store.replacing import replace_collection
from webmine.utils.iterables import batched


class Rank(NamedTuple):
    """A node's scores. In the host and domain graphs, *url* is the host or the domain."""

    url: str
    pagerank: float
    hub: float
    authority: float
    in_degree: int


SCORES = Rank._fields[1:]


class RankedNode(NamedTuple):
    id: bytes
    rank: Rank
    aliases: Iterable[bytes] = ()


def replace_ranks(db: CrawlDb, ranked: Iterable[RankedNode], **facts: Any) -> None:
    """Store a ranking, and keep *facts* about it in the note "ranks"."""
    replace_collection(db, db.ranks.name, _documents(ranked))
    db.set_note("ranks", ranked_at=datetime.now(UTC), **facts)


def _documents(nodes: Iterable[RankedNode]) -> Iterator[Document]:
    for node_id, rank, aliases in nodes:
        scores = rank._asdict()
        yield {"_id": node_id, **scores}
        for alias in aliases:
            yield {"_id": alias, **scores, "folded_into": node_id}


def top_ranks(db: CrawlDb, by: str = "pagerank", limit: int = 20) -> list[Rank]:
    """Return the best nodes by one of ``SCORES``; all of them if *limit* is 0."""
    found = db.ranks.find({"folded_into": None}, allow_disk_use=True)
    return [_as_rank(each) for each in found.sort([(by, -1), ("url", 1)]).limit(limit)]


def ranks_by_id(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, Rank]:
    # One reply for each query: a new ranking would close a cursor that is still open.
    return {
        each["_id"]: _as_rank(each)
        for some in batched(ids)
        for each in db.ranks.find({"_id": {"$in": some}}, batch_size=len(some) + 1)
    }


def scan_ranks(db: CrawlDb) -> Iterator[list[Document]]:
    """Yield every id with its ``SCORES``, in batches."""
    with db.ranks.find({}, list(SCORES)) as cursor:
        yield from batched(cursor)


def _as_rank(document: Document) -> Rank:
    return Rank(*(document[name] for name in Rank._fields))
