"""HITS for a query, after Kleinberg, "Authoritative Sources in a Hyperlinked Environment"."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from zlib import crc32

from webmine.graph.arrays import LinkGraph, page_graph
from webmine.graph.edges import StoredLinks, piece_of_pages
from webmine.graph.folding import Folding
from webmine.graph.hits import hits
from webmine.graph.ids import HOST, KEY, KeyIndex, id_list, id_rows
from webmine.graph.options import GraphOptions, require_counts
from webmine.store.database import CrawlDb
from webmine.store.inlinks import aliases_of, first_inlinks, folded_targets
from webmine.store.links import find_pages
from webmine.urls.normalize import url_id

_FOLLOWED_LINKS = GraphOptions("page", internal=True, nofollow=False, unfetched=False, fold=True)


@dataclass(frozen=True)
class QueryHits:
    """The scores of the base set's pages, by URL. Each kind sums to 1 if there are edges."""

    authority: dict[str, float]
    hub: dict[str, float]
    edges: int
    internal: bool
    """Whether links within a host counted."""
    warnings: list[str]


def query_hits(
    db: CrawlDb, root: Iterable[str], max_inlinks: int = 50, internal: bool | None = None
) -> QueryHits:
    """Score the base set that grows from *root*, the URLs of a query's best matches.

    The base set adds the stored pages that root pages link to, and for each root page up to
    *max_inlinks* that link to it. Kleinberg drops links within a host as mere navigation. With
    *internal* unset they are dropped here too, unless no link between hosts would remain.
    """
    require_counts(max_inlinks=max_inlinks)
    base = _base_set(db, _folded(db, map(url_id, root)), max_inlinks)
    aliases = aliases_of(db, base)
    pages = find_pages(db, base | aliases.keys(), "url", "targets", "nofollow")
    stored = KeyIndex(id_rows(page.id for page in pages)[:, KEY])
    folding = Folding(stored, id_rows(aliases), id_rows(aliases.values()))
    graph, ids = page_graph([piece_of_pages(pages, _FOLLOWED_LINKS, folding)])

    between_hosts = ids[graph.sources, HOST] != ids[graph.targets, HOST]
    if internal is None:
        internal = not between_hosts.any()
    if not internal:
        graph = LinkGraph.of(
            graph.names, graph.sources[between_hosts], graph.targets[between_hosts]
        )
    hubs, authorities, warnings = hits(graph)
    return QueryHits(
        dict(zip(graph.names, authorities.tolist(), strict=True)),
        dict(zip(graph.names, hubs.tolist(), strict=True)),
        len(graph.targets),
        internal,
        warnings,
    )


def _base_set(db: CrawlDb, root: set[bytes], max_inlinks: int) -> set[bytes]:
    links = StoredLinks.of(find_pages(db, root, "targets", "nofollow"))
    neighbours = set(compress(id_list(links.targets), ~links.nofollow))
    linking = set()
    for inlinks in first_inlinks(db, root).values():
        # Hash order favours no part of a site, and is the same on every run.
        urls = sorted((link.url for link in inlinks if not link.nofollow), key=_hash)
        linking.update(urls[:max_inlinks])
    return root | _folded(db, neighbours.union(map(url_id, linking)))


def _hash(url: str) -> int:
    return crc32(url.encode())


def _folded(db: CrawlDb, ids: Iterable[bytes]) -> set[bytes]:
    asked = set(ids)
    targets = folded_targets(db, asked)
    return {targets.get(each, each) for each in asked}
