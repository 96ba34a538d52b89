"""The formats of plain lines."""

from __future__ import annotations

from collections.abc import Iterable
from io import TextIOWrapper
from typing import BinaryIO

from webmine.graph.arrays import LinkGraph
from webmine.utils.files import write_csv
from webmine.utils.iterables import batched


def write_lines(file: BinaryIO, lines: Iterable[str]) -> None:
    for some in batched(lines):
        file.write("\n".join([*some, ""]).encode())


def write_names(graph: LinkGraph, file: BinaryIO) -> None:
    write_lines(file, graph.names)


def write_pairs(graph: LinkGraph, file: BinaryIO) -> None:
    names = graph.names
    write_lines(file, (f"{names[source]}\t{names[target]}" for source, target in graph.edges()))


def write_csv_pairs(graph: LinkGraph, file: BinaryIO) -> None:
    text = TextIOWrapper(file, "utf-8", newline="")
    rows = ((graph.names[source], graph.names[target]) for source, target in graph.edges())
    write_csv(text, ("source", "target"), rows)
    text.detach()


def write_arcs(graph: LinkGraph, file: BinaryIO) -> None:
    write_lines(file, (f"{source}\t{target}" for source, target in graph.edges()))


def write_ascii_graph(graph: LinkGraph, file: BinaryIO) -> None:
    """WebGraph's ASCIIGraph: the number of nodes, then a line of successors for each."""
    write_lines(file, [str(len(graph.names))])
    write_lines(file, (" ".join(map(str, successors)) for successors in graph.successors()))
