"""Parquet: a folder with the tables ``nodes`` and ``edges``, each in parts.

The page graph is never whole in memory. Its pieces are sorted into parts on disk by key, so all
the repeats of a node or an edge meet in one part.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from webmine.config import Config
from webmine.errors import UsageError
from webmine.graph.arrays import read_graph
from webmine.graph.attributes import node_attributes, page_labels, stored_scores
from webmine.graph.folding import Folding
from webmine.graph.ids import KEY, Ints, id_rows
from webmine.graph.options import GraphOptions
from webmine.graph.spill import Spill
from webmine.graph.stream import Piece, iter_pieces
from webmine.store.bulk import batched
from webmine.store.database import CrawlDb
from webmine.store.links import estimate_size
from webmine.urls.canonical import url_id

Columns = dict[str, Any]
Part = tuple[Columns, Columns]
"""Some nodes, and the edges that start from them."""

_TABLES = ("nodes", "edges")
_PART_FILES = "part-*.parquet"
_PIECES_AT_ONCE = 10
_TYPES = {
    **dict.fromkeys(("name", "title", "language"), pa.string()),
    **dict.fromkeys(("pagerank", "hub", "authority"), pa.float64()),
    **dict.fromkeys(("id", "in_degree", "source", "target", "links"), pa.int64()),
}


def export_parquet(
    db: CrawlDb, config: Config, options: GraphOptions, folder: Path
) -> tuple[int, int]:
    """Write the tables, in place of an earlier export's. Return the numbers of nodes and edges."""
    _prepare(folder)
    with TemporaryDirectory(prefix=".draft-", dir=folder) as name:
        draft = Path(name)
        if options.level == "page":
            folding = Folding.read(db, fold=options.fold)
            parts = _described(db, page_parts(db, options, folding, draft))
        else:
            parts = _whole_graph(db, config, options)
        counts = write_parts(parts, draft)
        for table in _TABLES:
            shutil.rmtree(folder / table, ignore_errors=True)
            (draft / table).rename(folder / table)
    return counts


def _prepare(folder: Path) -> None:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot make the folder {folder} ({error.strerror}): choose another name."
        ) from None
    for table in (folder / name for name in _TABLES):
        if table.exists() and (
            not table.is_dir() or not all(each.match(_PART_FILES) for each in table.iterdir())
        ):
            raise UsageError(f"{table} is not from an earlier export: choose another folder.")


def write_parts(parts: Iterable[Part], folder: Path) -> tuple[int, int]:
    rows = dict.fromkeys(_TABLES, 0)
    for number, part in enumerate(parts):
        for name, columns in zip(_TABLES, part, strict=True):
            table = pa.table(columns, pa.schema((key, _TYPES[key]) for key in columns))
            (folder / name).mkdir(exist_ok=True)
            pq.write_table(table, folder / name / _PART_FILES.replace("*", f"{number:05}"))
            rows[name] += len(table)
    return rows["nodes"], rows["edges"]


def _whole_graph(db: CrawlDb, config: Config, options: GraphOptions) -> Iterator[Part]:
    crawl = read_graph(db, config, options)
    graph = crawl.graph
    nodes = {"id": range(len(graph.names)), "name": graph.names}
    yield (
        nodes | node_attributes(db, config, options, crawl),
        {"source": graph.sources, "target": graph.targets, "links": graph.weights},
    )


def page_parts(
    db: CrawlDb, options: GraphOptions, folding: Folding, scratch: Path
) -> Iterator[Part]:
    """Yield the page graph. A node's "id" is its key."""
    spill: Spill[Piece] = Spill(scratch, sum(estimate_size(db)))
    none = id_rows([])
    for piece in map(_merged, batched(iter_pieces(db, options, folding), _PIECES_AT_ONCE)):
        for part, at in spill.split(piece.nodes[:, KEY]):
            urls = [piece.urls[each] for each in at.tolist()]
            spill.add(part, Piece(piece.nodes[at], urls, none, none), len(at))
        for part, at in spill.split(piece.sources[:, KEY]):
            spill.add(part, Piece(none, [], piece.sources[at], piece.targets[at]), len(at))
    for part in range(spill.parts):
        piece = _merged(list(spill.take(part)))
        keys, first = np.unique(piece.nodes[:, KEY], return_index=True)
        sources, targets = _distinct(piece.sources[:, KEY], piece.targets[:, KEY])
        yield (
            {"id": keys, "name": [piece.urls[at] for at in first.tolist()]},
            {"source": sources, "target": targets},
        )


def _described(db: CrawlDb, parts: Iterable[Part]) -> Iterator[Part]:
    for nodes, edges in parts:
        ids = [url_id(url) for url in nodes["name"]]
        yield nodes | page_labels(db, ids) | stored_scores(db, ids), edges


def _merged(pieces: list[Piece]) -> Piece:
    none = id_rows([])
    nodes, urls, sources, targets = zip(Piece(none, [], none, none), *pieces, strict=True)
    return Piece(
        np.concatenate(nodes),
        [url for some in urls for url in some],
        np.concatenate(sources),
        np.concatenate(targets),
    )


def _distinct(sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
    order = np.lexsort((targets, sources))
    sources, targets = sources[order], targets[order]
    new = np.ones(len(order), np.bool_)
    new[1:] = (sources[1:] != sources[:-1]) | (targets[1:] != targets[:-1])
    return sources[new], targets[new]
