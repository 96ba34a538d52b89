"""Writes pages as JSON Lines, CSV or Parquet, a batch at a time."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import Any, BinaryIO

from webmine.models import Page
from webmine.utils.files import write_csv
from webmine.utils.text import json_escape

DEFAULT_FIELDS = (
    "url",
    "title",
    "text",
    "language",
    "language_confidence",
    "duplicate_of",
    "pagerank",
)
# Each field's Arrow type. A "json" field is nested in JSON Lines, and JSON text elsewhere.
FIELD_TYPES = {
    "url": "string",
    "title": "string",
    "text": "string",
    "language": "string",
    "language_confidence": "float64",
    "duplicate_of": "string",
    "pagerank": "float64",
    "full_text": "string",
    "content_type": "string",
    "depth": "int64",
    "fetched_at": "time",
    "date": "time",
    "encoding": "string",
    "canonical": "string",
    "excluded": "string",
    "truncated": "bool",
    "meta": "json",
    "fields": "json",
    "headline": "string",
    "author": "string",
    "published": "time",
    "description": "string",
    "license": "string",
    "opted_out": "bool",
    "headings": "json",
    "markdown": "string",
    "teaser_share": "float64",
    "tags": "json",
    "defined_terms": "json",
}

_ROW_GROUP_CHARACTERS = 32 * 1024**2
# JSON lets these stand bare, but they end a line for some readers, act on a terminal, or are
# forbidden in YAML.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def write_jsonl(file: BinaryIO, records: Iterable[object], fields: Sequence[str]) -> int:
    """Write the attributes *fields* of each record."""
    count = 0
    for record in records:
        file.write(as_json({name: getattr(record, name) for name in fields}).encode() + b"\n")
        count += 1
    return count


def write_table(file: BinaryIO, pages: Iterable[Page], fields: Sequence[str]) -> int:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    count = write_csv(text, fields, (_flat(page, fields) for page in pages))
    text.detach()
    return count


def write_parquet(file: BinaryIO, pages: Iterable[Page], fields: Sequence[str]) -> int:
    import pyarrow as pa

    special = {"time": pa.timestamp("ms", "UTC"), "json": pa.string()}
    schema = pa.schema(
        [(name, special.get(FIELD_TYPES[name], FIELD_TYPES[name])) for name in fields]
    )
    return write_row_groups(file, schema, _row_groups(_flat(page, fields) for page in pages))


def write_row_groups(file: BinaryIO, schema: Any, groups: Iterable[Sequence[Sequence[Any]]]) -> int:
    """Write Parquet with this Arrow *schema*, and return the number of rows."""
    import pyarrow as pa
    from pyarrow import parquet

    count = 0
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for rows in groups:
            writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))
            count += len(rows)
    return count


WRITERS: dict[str, Callable[[BinaryIO, Iterable[Page], Sequence[str]], int]] = {
    "jsonl": write_jsonl,
    "csv": write_table,
    "parquet": write_parquet,
}


def _row_groups(rows: Iterable[list[Any]]) -> Iterator[list[list[Any]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += sum(len(value) if isinstance(value, str) else 32 for value in row)
        if size >= _ROW_GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _flat(page: Page, fields: Sequence[str]) -> list[Any]:
    values = (getattr(page, name) for name in fields)
    return [as_json(value) if isinstance(value, dict | list) else value for value in values]


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=_as_text)
    return _UNSAFE.sub(json_escape, text)


def _as_text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)
