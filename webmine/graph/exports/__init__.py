"""Writes the graph in the formats that graph tools read."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Unpack

from webmine.config import Config
from webmine.errors import UsageError
from webmine.graph.arrays import LinkGraph, read_graph
from webmine.graph.attributes import node_attributes
from webmine.graph.exports import bvgraph, graphml, text
from webmine.graph.options import GraphOptions, LinkChoices, require_choice
from webmine.store.database import CrawlDb
from webmine.store.metadata import with_saved_graph_options
from webmine.utils.compressed_files import replacing_compressed, split_compression
from webmine.utils.files import user_path

FORMATS = ("pairs", "csv", "arcs", "graphml", "parquet", "ascii", "bvgraph")

_BY_SUFFIX = {
    **dict.fromkeys(("", ".tsv", ".txt"), "pairs"),
    ".csv": "csv",
    ".arcs": "arcs",
    ".graphml": "graphml",
    ".parquet": "parquet",
    ".graph-txt": "ascii",
    ".graph": "bvgraph",
}
# The formats that number their nodes: the writer, and the suffix of each file that it takes.
_NUMBERED: dict[str, tuple[Callable[..., None], tuple[str, ...]]] = {
    "arcs": (text.write_arcs, (".arcs",)),
    "ascii": (text.write_ascii_graph, (".graph-txt",)),
    "bvgraph": (bvgraph.write_bvgraph, (".graph", ".offsets", ".properties")),
}


@dataclass(frozen=True)
class Export:
    """The files of an exported graph, and its size."""

    paths: list[Path]
    nodes: int
    edges: int


def export_graph(
    db: CrawlDb,
    path: str | os.PathLike[str] | BinaryIO,
    format: str | None = None,
    *,
    level: str = "page",
    config: Config | None = None,
    **choices: Unpack[LinkChoices],
) -> Export:
    """Write the graph to *path*: a file, the base name of several, or Parquet's folder.

    Unless given, the format follows from the suffix. Formats of one file also take an open one.
    """
    config = with_saved_graph_options(db, config or Config())
    options = GraphOptions.of(config, level, **choices)
    target = user_path(path) if isinstance(path, str | os.PathLike) else path
    format = format or _format_of(target)
    require_choice("format", format, FORMATS)
    if format == "parquet":
        from webmine.graph.exports.parquet import export_parquet

        folder = _named(target, format)
        return Export(
            [folder / "nodes", folder / "edges"], *export_parquet(db, config, options, folder)
        )

    targets = _numbered_paths(_named(target, format), format) if format in _NUMBERED else [target]
    with ExitStack() as stack:
        # Opened first, so that a wrong path is reported before the long part.
        files = [
            stack.enter_context(replacing_compressed(each)) if isinstance(each, Path) else each
            for each in targets
        ]
        crawl = read_graph(db, config, options)
        if format == "graphml":
            attributes = node_attributes(db, config, options, crawl)
            graphml.write_graphml(crawl.graph, attributes, *files, weighted=level != "page")
        else:
            _write(crawl.graph, format, files)
    paths = [each for each in targets if isinstance(each, Path)]
    return Export(paths, len(crawl.graph.names), len(crawl.graph.targets))


def _write(graph: LinkGraph, format: str, files: list[BinaryIO]) -> None:
    if format in _NUMBERED:
        _NUMBERED[format][0](graph, *files[:-1])
        text.write_names(graph, files[-1])
    else:
        (text.write_csv_pairs if format == "csv" else text.write_pairs)(graph, *files)


def _format_of(target: Path | BinaryIO) -> str:
    name = split_compression(target.name)[0] if isinstance(target, Path) else ""
    suffix = Path(name).suffix.lower()
    if suffix not in _BY_SUFFIX:
        raise UsageError(
            f"No graph format has the suffix {suffix}: choose --format ({', '.join(FORMATS)})."
        )
    return _BY_SUFFIX[suffix]


def _named(target: Path | BinaryIO, format: str) -> Path:
    if not isinstance(target, Path):
        raise UsageError(f"The format {format} has several files: give them a name with -o.")
    plain, compression = split_compression(target.name)
    if compression:
        raise UsageError(f"The format {format} has several files, not compressed: use {plain}.")
    return target


def _numbered_paths(path: Path, format: str) -> list[Path | BinaryIO]:
    """Return the format's own files, then the list of names."""
    suffixes = (*_NUMBERED[format][1], ".urls")
    if path.is_dir():
        path /= "graph"
    elif format == "arcs" and path.suffix.lower() in (".tsv", ".txt"):
        return [path, path.with_suffix(".urls")]
    elif path.suffix.lower() in suffixes:
        path = path.with_suffix("")
    return [path.with_name(path.name + suffix) for suffix in suffixes]
