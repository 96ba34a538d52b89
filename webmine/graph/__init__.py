"""The link graph: ranks, in-links, statistics and exports. The only package that imports igraph.

igraph, SciPy, PyArrow and Spark are slow to import, so each is imported where it is first needed.
"""

from webmine.graph.attributes import load_graph
from webmine.graph.exports import Export, export_graph
from webmine.graph.inversion import Inversion, LinksTo, ensure_inverted, invert_links, links_to
from webmine.graph.memory import warning_if_too_large
from webmine.graph.query_hits import QueryHits, query_hits
from webmine.graph.ranking import GraphRanking, rank, rank_crawl, rerank_crawl
from webmine.graph.statistics import graph_statistics

__all__ = [
    "Export",
    "GraphRanking",
    "Inversion",
    "LinksTo",
    "QueryHits",
    "ensure_inverted",
    "export_graph",
    "graph_statistics",
    "invert_links",
    "links_to",
    "load_graph",
    "query_hits",
    "rank",
    "rank_crawl",
    "rerank_crawl",
    "warning_if_too_large",
]
