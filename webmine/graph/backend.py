"""What a ranking engine is given and gives back, and the engine that works in memory."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webmine.config import Config
from webmine.errors import UsageError
from webmine.graph.arrays import CrawlGraph, LinkGraph, node_name, read_graph
from webmine.graph.folding import Folding
from webmine.graph.hits import hits
from webmine.graph.ids import ABSENT, KEY, Ints, KeyIndex, id_list, id_rows
from webmine.graph.options import GraphOptions
from webmine.graph.pagerank import pagerank
from webmine.store.database import CrawlDb
from webmine.store.ranks import SCORES, Rank
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Job:
    """A ranking to compute: the graph, the damping and the pages to personalise for."""

    options: GraphOptions
    damping: float
    favourites: Sequence[str]
    """The resolved URLs that PageRank's jumps land on. Empty: any node."""

    def favourite_keys(self, folding: Folding) -> Ints:
        return folding.fold(id_rows(map(url_id, self.favourites)))[:, KEY]

    def warn_of_missing(self, found: Iterable[bool]) -> list[str]:
        """Given which favourites are in the graph, refuse none of them and warn of some."""
        missing = [url for url, there in zip(self.favourites, found, strict=True) if not there]
        if not missing:
            return []
        if len(missing) == len(self.favourites):
            raise UsageError(
                f"No URL to personalise from is in the graph (the first is {missing[0]}): "
                "name pages of this crawl."
            )
        return [
            f"{len(missing):,} of {len(self.favourites):,} URLs to personalise from are not in "
            f"the graph and were left out. The first is {missing[0]}."
        ]


@dataclass(frozen=True)
class Scored:
    """A ranking engine's result."""

    nodes: int
    edges: int
    warnings: list[str]
    folding: Folding
    top: Callable[[str, int], list[Rank]]
    """Given a score's name and a number (0: all), returns the best nodes; ties in name order."""
    pages: Callable[[], Iterator[tuple[bytes, Rank]]]
    """Yields every node of a page graph, with its id."""


def score(
    graph: LinkGraph, damping: float, jump_to: Collection[int] = ()
) -> tuple[Columns, list[str]]:
    """Return a column for each of ``SCORES``, and HITS's warnings."""
    hubs, authorities, warnings = hits(graph)
    columns = (pagerank(graph, damping, jump_to), hubs, authorities, graph.in_degrees)
    return dict(zip(SCORES, columns, strict=True)), warnings


@contextmanager
def score_in_memory(db: CrawlDb, config: Config, job: Job) -> Iterator[Scored]:
    crawl = read_graph(db, config, job.options)
    graph = crawl.graph
    favourites = _favourite_nodes(crawl, job)
    missing = job.warn_of_missing(node != ABSENT for node in favourites)
    columns, warnings = score(graph, job.damping, sorted({*favourites} - {ABSENT}))

    def ranks(nodes: list[int]) -> list[Rank]:
        names = [graph.names[node] for node in nodes]
        return list(map(Rank, names, *(column[nodes].tolist() for column in columns.values())))

    def top(by: str, limit: int) -> list[Rank]:
        return ranks(np.argsort(-columns[by], kind="stable")[: limit or None].tolist())

    def pages() -> Iterator[tuple[bytes, Rank]]:
        # MongoDB builds its index fastest from ids in order.
        ids = id_list(crawl.ids)
        for nodes in batched(sorted(range(len(ids)), key=ids.__getitem__)):
            yield from zip((ids[node] for node in nodes), ranks(nodes), strict=True)

    size = len(graph.names), len(graph.targets)
    yield Scored(*size, missing + warnings, crawl.folding, top, pages)


def _favourite_nodes(crawl: CrawlGraph, job: Job) -> list[int]:
    if not job.favourites:
        return []
    if job.options.level == "page":
        found = KeyIndex(crawl.ids[:, KEY]).positions(job.favourite_keys(crawl.folding))
        return [int(node) for node in found]
    numbers = {name: number for number, name in enumerate(crawl.graph.names)}
    names = (node_name(url, job.options.level) for url in job.favourites)
    return [numbers.get(name, ABSENT) for name in names]
