"""The ``ranks`` collection: each node's scores, from the last ranking of the page graph.

A duplicate or a redirect repeats its target's scores, and names it in ``folded_into``.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from webmine.store.bulk import replace_collection
from webmine.store.database import CrawlDb, Document
from webmine.store.metadata import GRAPH_SETTINGS
from webmine.store.removals import NOT_REMOVED
from webmine.utils.iterables import batched

_MAX_FAVOURITE_BYTES = 15 * 1024**2


class Rank(NamedTuple):
    """A node's scores. In the host and domain graphs, *url* is the host or the domain."""

    url: str
    pagerank: float
    hub: float
    authority: float
    in_degree: int


SCORES = Rank._fields[1:]


class ScoreRow(NamedTuple):
    """A node's scores, by its id."""

    id: bytes
    pagerank: float
    hub: float
    authority: float
    in_degree: int


class RankedNode(NamedTuple):
    """A node's scores with the ids to store them under."""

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


def ranked_at(db: CrawlDb) -> datetime | None:
    return db.note("ranks").get("ranked_at")


def set_favourites(db: CrawlDb, urls: Sequence[str]) -> None:
    """Keep the URLs that the ranks are personalised from, unless they outgrow a document."""
    fit = sum(len(url) + 16 for url in urls) < _MAX_FAVOURITE_BYTES
    db.set_note("favourites", urls=list(urls) if fit else [])


def last_favourites(db: CrawlDb) -> list[str] | None:
    """Return None if the ranks are not personalised."""
    return db.note("favourites").get("urls", []) if db.note("ranks").get("personalized") else None


def last_settings(db: CrawlDb) -> dict[str, Any]:
    """Return the settings that the stored ranks were made with."""
    last = db.note("ranks")
    options = {f"WEBMINE_GRAPH_{k.upper()}": v for k, v in last.get("options", {}).items()}
    values = options | {"WEBMINE_DAMPING": last.get("damping")}
    return {key: values[key] for key in GRAPH_SETTINGS if values.get(key) is not None}


def is_ranking_of(db: CrawlDb, options: Mapping[str, Any], nodes: int, edges: int) -> bool:
    """Tell whether the stored ranks are those of a graph with these options and this size."""
    last = db.note("ranks")
    return (last.get("options"), last.get("nodes"), last.get("edges")) == (options, nodes, edges)


def has_unranked_pages(db: CrawlDb) -> bool:
    """Totals cannot tell: redirects, unfetched URLs and pages that are gone have ranks too."""
    with db.pages.find(NOT_REMOVED, ["_id"]) as pages:
        return any(
            db.ranks.count_documents({"_id": {"$in": ids}}) < len(ids)
            for ids in batched(page["_id"] for page in pages)
        )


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


def scan_ranks(db: CrawlDb) -> Iterator[list[ScoreRow]]:
    """Yield every id with its ``SCORES``, in batches."""
    with db.ranks.find({}, list(SCORES)) as cursor:
        yield from batched(ScoreRow(each.pop("_id"), **each) for each in cursor)


def _as_rank(document: Document) -> Rank:
    return Rank(*(document[name] for name in Rank._fields))
