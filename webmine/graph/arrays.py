"""A whole graph in memory, as arrays. Nodes are numbered in the order of their names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from webmine.config import Config
from webmine.graph.edges import EdgeBatch, iter_pieces
from webmine.graph.folding import Folding
from webmine.graph.ids import ABSENT, HOST, KEY, Ints, KeyIndex, id_rows, joined
from webmine.graph.memory import require_room
from webmine.graph.options import GraphOptions
from webmine.store.database import CrawlDb
from webmine.urls.normalize import host_of

if TYPE_CHECKING:
    import igraph

_LOCAL_FILES = "file://"
_CHUNK_EDGES = 65536


@dataclass(frozen=True)
class LinkGraph:
    """A directed graph. Edges are distinct, sorted by source and then target, and never loops."""

    names: list[str]
    sources: Ints
    targets: Ints
    weights: Ints
    """The number of stored links that each edge stands for."""

    @classmethod
    def of(
        cls, names: list[str], sources: Ints, targets: Ints, weights: Ints | None = None
    ) -> LinkGraph:
        """Merge repeated edges, and drop loops and edges with an ``ABSENT`` end."""
        kept = (sources != targets) & (sources != ABSENT) & (targets != ABSENT)
        pairs = (sources * len(names) + targets)[kept]
        if weights is None:
            pairs, summed = np.unique(pairs, return_counts=True)
        else:
            pairs, merged = np.unique(pairs, return_inverse=True)
            summed = np.bincount(merged, weights[kept]).astype(np.int64)
        return cls(names, *np.divmod(pairs, max(len(names), 1)), summed)

    @property
    def in_degrees(self) -> Ints:
        return np.bincount(self.targets, minlength=len(self.names))

    @property
    def out_degrees(self) -> Ints:
        return np.bincount(self.sources, minlength=len(self.names))

    def edges(self) -> Iterator[tuple[int, int]]:
        return chain.from_iterable(
            zip(self.sources[chunk].tolist(), self.targets[chunk].tolist(), strict=True)
            for at in range(0, len(self.sources), _CHUNK_EDGES)
            for chunk in [slice(at, at + _CHUNK_EDGES)]
        )

    def successors(self) -> Iterator[list[int]]:
        start = 0
        for degree in self.out_degrees.tolist():
            yield self.targets[start : start + degree].tolist()
            start += degree

    def to_igraph(self) -> igraph.Graph:
        import igraph

        # Given an array, igraph first turns all of it into Python lists, at 150 bytes an edge.
        return igraph.Graph(len(self.names), self.edges(), directed=True)


@dataclass(frozen=True)
class CrawlGraph:
    """A crawl's link graph, with its nodes' ids and their aliases."""

    graph: LinkGraph
    ids: Ints
    """Each node's URL id. Empty for hosts and domains."""
    folding: Folding


def read_graph(db: CrawlDb, config: Config, options: GraphOptions) -> CrawlGraph:
    if options.level == "page":
        require_room(db, config, options)
    folding = Folding.read(db, fold=options.fold)
    pieces = iter_pieces(db, options, folding)
    if options.level == "page":
        return CrawlGraph(*page_graph(pieces), folding)
    hosts = _host_graph(pieces)
    return CrawlGraph(hosts if options.level == "host" else _domains(hosts), id_rows([]), folding)


def node_name(url: str, level: str) -> str:
    """Return the name of the host or the domain that a URL belongs to."""
    host = host_of(url) or _LOCAL_FILES
    return host if level == "host" else _domain(host)


def page_graph(pieces: Iterable[EdgeBatch]) -> tuple[LinkGraph, Ints]:
    """Return the graph and its nodes' ids."""
    urls: dict[int, str] = {}
    nodes, sources, targets = [id_rows([])], [], []
    for piece in pieces:
        nodes.append(piece.nodes[_add_new(urls, piece.nodes[:, KEY], piece.urls)])
        sources.append(piece.sources[:, KEY].copy())
        targets.append(piece.targets[:, KEY].copy())
    names, order = _in_order(list(urls.values()))
    ids = np.concatenate(nodes)[order]
    index = KeyIndex(ids[:, KEY])
    sources, targets = [*map(index.positions, sources)], [*map(index.positions, targets)]
    return LinkGraph.of(names, joined(sources), joined(targets)), ids


def _host_graph(pieces: Iterable[EdgeBatch]) -> LinkGraph:
    urls: dict[int, str] = {}
    sources, targets, weights = [], [], []
    for piece in pieces:
        _add_new(urls, piece.nodes[:, HOST], piece.urls)
        pairs = np.column_stack([piece.sources[:, HOST], piece.targets[:, HOST]])
        pairs, counts = np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0, return_counts=True)
        sources.append(pairs[:, 0])
        targets.append(pairs[:, 1])
        weights.append(counts)
    names, order = _in_order([node_name(url, "host") for url in urls.values()])
    find = KeyIndex(np.fromiter(urls, np.int64)[order]).positions
    return LinkGraph.of(names, find(joined(sources)), find(joined(targets)), joined(weights))


def _domains(hosts: LinkGraph) -> LinkGraph:
    domains = [_domain(host) for host in hosts.names]
    numbers = {name: number for number, name in enumerate(sorted(set(domains)))}
    merged = np.array([numbers[domain] for domain in domains], np.int64)
    return LinkGraph.of(list(numbers), merged[hosts.sources], merged[hosts.targets], hosts.weights)


def _domain(host: str) -> str:
    from webmine.urls.domains import registered_domain

    return host if host == _LOCAL_FILES else registered_domain(host)


def _add_new(known: dict[int, str], keys: Ints, urls: Sequence[str]) -> list[int]:
    """Enter the keys that are new, and return their places in *keys*."""
    new = []
    for at, key in enumerate(keys.tolist()):
        if key not in known:
            known[key] = urls[at]
            new.append(at)
    return new


def _in_order(names: list[str]) -> tuple[list[str], list[int]]:
    order = sorted(range(len(names)), key=names.__getitem__)
    return [names[at] for at in order], order
