"""PageRank, by igraph."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from threadpoolctl import threadpool_limits

from webmine.graph.arrays import LinkGraph
from webmine.graph.ids import Floats


def pagerank(graph: LinkGraph, damping: float, jump_to: Collection[int] = ()) -> Floats:
    """Return scores that sum to 1.

    Jumps, those from nodes without links included, land on *jump_to*, or else on any node.
    """
    built = graph.to_igraph()
    # On several threads, igraph's solver gives other last digits on every run.
    with threadpool_limits(1):
        scores = built.personalized_pagerank(damping=damping, reset_vertices=[*jump_to] or None)
    return np.array(scores, np.float64).clip(min=0)
