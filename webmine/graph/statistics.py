"""The shape of a crawl's graph: degrees, components, the bow-tie, broken links."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from webmine.config import Config
from webmine.graph.arrays import read_graph
from webmine.graph.broken import broken_targets
from webmine.graph.edges import StoredLinks
from webmine.graph.folding import Folding
from webmine.graph.ids import ABSENT, KEY, Ints, KeyIndex, id_rows
from webmine.graph.options import GraphOptions, LinkChoices, require_counts
from webmine.store.database import CrawlDb
from webmine.store.links import (
    scan_pages,
)
from webmine.store.metadata import with_saved_graph_options

if TYPE_CHECKING:
    import igraph

Facts = dict[str, Any]


def graph_statistics(
    db: CrawlDb,
    level: str = "page",
    *,
    config: Config | None = None,
    limit: int = 100,
    **choices: Unpack[LinkChoices],
) -> Facts:
    """Describe the graph in values that JSON can hold.

    *limit* bounds the broken links that are listed, and the pages listed for each. 0: no bound.
    """
    require_counts(limit=limit)
    config = with_saved_graph_options(db, config or Config())
    options = GraphOptions.of(config, level, **choices)
    crawl = read_graph(db, config, options)
    folding = crawl.folding if options.fold else Folding.read(db)
    graph, built = crawl.graph, crawl.graph.to_igraph()
    weak, strong = (
        np.array(built.connected_components(mode).membership, np.int64)
        for mode in ("weak", "strong")
    )
    return {
        "level": level,
        "nodes": len(graph.names),
        "edges": len(graph.targets),
        "dangling": int((graph.out_degrees == 0).sum()),
        "in_degree": _degrees(graph.in_degrees),
        "out_degree": _degrees(graph.out_degrees),
        "weak_components": _components(weak),
        "strong_components": _components(strong),
        "bow_tie": _bow_tie(built, strong),
        "broken_links": _broken_links(db, folding, limit or None),
    }


def _degrees(degrees: Ints) -> Facts:
    return {
        "mean": float(degrees.mean()) if len(degrees) else 0.0,
        "max": int(degrees.max(initial=0)),
        "distribution": _distribution(degrees),
    }


def _components(membership: Ints) -> Facts:
    sizes = np.bincount(membership)
    return {
        "count": len(sizes),
        "largest": int(sizes.max(initial=0)),
        "distribution": _distribution(sizes),
    }


def _distribution(values: Ints) -> list[list[int]]:
    """Return [value, how often it occurs] pairs."""
    pairs: list[list[int]] = np.column_stack(np.unique(values, return_counts=True)).tolist()
    return pairs


def _bow_tie(graph: igraph.Graph, strong: Ints) -> dict[str, int]:
    """Count the largest strong component, what leads to it, what it leads to, and the rest."""
    if not len(strong):
        return dict.fromkeys(("core", "in", "out", "rest"), 0)
    sizes = np.bincount(strong)
    inside = int(sizes[strong].argmax())
    core = int(sizes.max())
    before, after = (len(graph.subcomponent(inside, mode)) - core for mode in ("in", "out"))
    return {"core": core, "in": before, "out": after, "rest": len(strong) - core - before - after}


def _broken_links(db: CrawlDb, folding: Folding, limit: int | None) -> Facts:
    """Find the links, nofollow ones too, that end in a failed URL, after any redirects."""
    broken = broken_targets(db, folding)
    index = KeyIndex(id_rows(each.id for each in broken)[:, KEY])
    counts: Counter[int] = Counter()
    holders: defaultdict[int, list[str]] = defaultdict(list)
    for pages in scan_pages(db, "url", "targets", "nofollow") if broken else ():
        links = StoredLinks.of(pages)
        at = index.positions(folding.fold(links.targets)[:, KEY])
        found = np.unique(np.column_stack([at, links.holders])[at != ABSENT], axis=0)
        for target, holder in found.tolist():
            counts[target] += 1
            holders[target].append(pages[holder].url)
        for target in set(found[:, 0].tolist()):
            holders[target] = sorted(holders[target])[:limit]
    worst = sorted(counts, key=lambda target: (-counts[target], broken[target].url))
    return {
        "count": counts.total(),
        "urls": len(counts),
        "targets": [
            {key: getattr(broken[target], key) for key in ("url", "reason", "status")}
            | {"count": counts[target], "pages": holders[target]}
            for target in worst[:limit]
        ],
    }
