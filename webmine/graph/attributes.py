"""A graph with what is known of its nodes: titles, languages and ranks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Unpack

from webmine.config import Config
from webmine.graph.arrays import CrawlGraph, read_graph
from webmine.graph.backend import score
from webmine.graph.ids import id_list
from webmine.graph.options import GraphOptions, LinkChoices
from webmine.store.database import CrawlDb
from webmine.store.links import PageField, find_pages
from webmine.store.metadata import with_saved_graph_options
from webmine.store.ranks import SCORES, is_ranking_of, ranks_by_id

if TYPE_CHECKING:
    import igraph

Attributes = dict[str, list[Any]]

LABELS: tuple[PageField, ...] = ("title", "language")


def load_graph(
    db: CrawlDb,
    level: str = "page",
    *,
    config: Config | None = None,
    **choices: Unpack[LinkChoices],
) -> igraph.Graph:
    """Return the directed graph, with its vertices in the order of their "name", the URL.

    Pages also have a "title" and a "language". Edges between hosts or domains have "links".
    """
    config = with_saved_graph_options(db, config or Config())
    crawl = read_graph(db, config, GraphOptions.of(config, level, **choices))
    graph = crawl.graph.to_igraph()
    graph.vs["name"] = crawl.graph.names
    if level == "page":
        for name, values in _page_labels(db, id_list(crawl.ids)).items():
            graph.vs[name] = values
    else:
        graph.es["links"] = crawl.graph.weights.tolist()
    return graph


def _page_labels(db: CrawlDb, ids: Sequence[bytes]) -> Attributes:
    """Return titles and languages; None for a URL without a page."""
    found = {page.id: page for page in find_pages(db, ids, *LABELS)}
    return {name: [getattr(found.get(each), name, None) for each in ids] for name in LABELS}


def _stored_scores(db: CrawlDb, ids: Sequence[bytes]) -> Attributes:
    """Return the scores of the last ranking; None for a URL that it did not cover."""
    found = ranks_by_id(db, ids)
    return {name: [getattr(found.get(each), name, None) for each in ids] for name in SCORES}


def node_attributes(
    db: CrawlDb, config: Config, options: GraphOptions, crawl: CrawlGraph
) -> Attributes:
    """Return labels and scores: the stored scores if they are of this graph, else new ones."""
    ids = id_list(crawl.ids)
    labels = _page_labels(db, ids) if options.level == "page" else {}
    if is_ranking_of(db, asdict(options), len(crawl.graph.names), len(crawl.graph.targets)):
        return labels | _stored_scores(db, ids)
    columns, _ = score(crawl.graph, config["WEBMINE_DAMPING"])
    return labels | {name: column.tolist() for name, column in columns.items()}
