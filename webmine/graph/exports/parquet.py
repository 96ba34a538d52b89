"""Parquet: a folder with the tables ``nodes`` and ``edges``, each in parts.

The page graph is never whole in memory. Its pieces are sorted into parts on disk by key, so all
the repeats of a node or an edge meet in one part.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from webmine.config import Config
from webmine.errors import UsageError
from webmine.graph.arrays import read_graph
from webmine.graph.attributes import LABELS, node_attributes
from webmine.graph.edges import EdgeBatch, iter_pieces
from webmine.graph.folding import Folding
from webmine.graph.ids import ABSENT, KEY, Ints, KeyIndex, id_rows
from webmine.graph.options import GraphOptions
from webmine.graph.spill import Spill
from webmine.store.database import CrawlDb
from webmine.store.links import PageRow, estimate_size, scan_pages
from webmine.store.ranks import SCORES, ScoreRow, scan_ranks
from webmine.utils.iterables import batched

Columns = dict[str, Any]
Part = tuple[Columns, Columns]
"""Some nodes, and the edges that start from them."""

_DetailRows = Mapping[tuple[str, ...], Iterable[Sequence[PageRow | ScoreRow]]]

_TABLES = ("nodes", "edges")
_PART_FILES = "part-*.parquet"
_PIECES_AT_ONCE = 10
_DETAILS_AT_ONCE = 50_000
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
            details: _DetailRows = {LABELS: scan_pages(db, *LABELS), SCORES: scan_ranks(db)}
            parts = page_parts(db, options, folding, draft, details)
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
    db: CrawlDb,
    options: GraphOptions,
    folding: Folding,
    scratch: Path,
    details: _DetailRows,
) -> Iterator[Part]:
    """Yield the page graph. A node's "id" is its key.

    *details* adds columns to the nodes: their names, and batches of the rows that hold them.
    """
    records = sum(estimate_size(db))
    tables = [
        _Details(names, batches, Spill(scratch, records)) for names, batches in details.items()
    ]
    spill: Spill[EdgeBatch] = Spill(scratch, records)
    none = id_rows([])
    for piece in map(_merged, batched(iter_pieces(db, options, folding), _PIECES_AT_ONCE)):
        for part, at in spill.split(piece.nodes[:, KEY]):
            urls = [piece.urls[each] for each in at.tolist()]
            spill.add(part, EdgeBatch(piece.nodes[at], urls, none, none), len(at))
        for part, at in spill.split(piece.sources[:, KEY]):
            spill.add(part, EdgeBatch(none, [], piece.sources[at], piece.targets[at]), len(at))
    for part in range(spill.parts):
        piece = _merged(list(spill.take(part)))
        keys, first = np.unique(piece.nodes[:, KEY], return_index=True)
        sources, targets = _distinct(piece.sources[:, KEY], piece.targets[:, KEY])
        nodes = {"id": keys, "name": [piece.urls[at] for at in first.tolist()]}
        for table in tables:
            nodes |= table.columns(part, keys)
        yield nodes, {"source": sources, "target": targets}


class _Details:
    """Rows sorted into the nodes' parts. Looking nodes up would be a random read for each."""

    def __init__(
        self,
        names: tuple[str, ...],
        batches: Iterable[Sequence[PageRow | ScoreRow]],
        spill: Spill[pa.Table],
    ) -> None:
        self._names, self._spill = names, spill
        self._schema = pa.schema((name, _TYPES[name]) for name in ("id", *names))
        for rows in batched(chain.from_iterable(batches), _DETAILS_AT_ONCE):
            keys = id_rows(each.id for each in rows)[:, KEY]
            values = {name: [getattr(each, name) for each in rows] for name in names}
            table = pa.table({"id": keys} | values, self._schema)
            for part, at in spill.split(keys):
                spill.add(part, table.take(at), len(at))

    def columns(self, part: int, keys: Ints) -> Columns:
        table = pa.concat_tables([self._schema.empty_table(), *self._spill.take(part)])
        at = KeyIndex(table["id"].to_numpy()).positions(keys)
        rows = table.take(pa.array(at, mask=at == ABSENT))
        return {name: rows[name] for name in self._names}


def _merged(pieces: list[EdgeBatch]) -> EdgeBatch:
    none = id_rows([])
    nodes, urls, sources, targets = zip(EdgeBatch(none, [], none, none), *pieces, strict=True)
    return EdgeBatch(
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
