"""``webmine export pages``"""

from __future__ import annotations

import gzip
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, cast

import click

from webmine.cli.app import export, with_config
from webmine.cli.output import note
from webmine.config import Config
from webmine.errors import UsageError
from webmine.utils.files import replacing

_FORMATS = ("jsonl", "csv", "parquet")


@export.command("pages")
@click.option("-o", "--output", metavar="FILE", help="The file; .gz compresses. [default: stdout]")
@click.option(
    "--format",
    "kind",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="[default: by the file's suffix, else jsonl]",
)
@click.option("--language", "languages", multiple=True, metavar="CODE", help="Only these: de,en.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="Only pages whose language is this certain.",
)
@click.option("--min-length", type=click.IntRange(0), default=0, help="Least characters of text.")
@click.option("--duplicates/--no-duplicates", default=True, help="[default: duplicates]")
@click.option("--garbled", is_flag=True, help="Also pages whose text could not be decoded.")
@click.option("--fields", metavar="NAMES", help="The columns, such as url,depth,full_text; or all.")
@click.option("--limit", type=click.IntRange(0, sys.maxsize), help="At most this many pages.")
@with_config
def export_pages(
    config: Config,
    output: str | None,
    kind: str | None,
    languages: tuple[str, ...],
    min_confidence: float,
    min_length: int,
    duplicates: bool,
    garbled: bool,
    fields: str | None,
    limit: int | None,
) -> None:
    """Write the pages as JSON Lines, CSV or Parquet.

    Each page has url, title, text, language, language_confidence, duplicate_of and pagerank.

    \b
    Example:
      webmine export pages -o pages.jsonl
      webmine export pages --language de --min-confidence 0.9 --no-duplicates -o german.parquet
    """
    from webmine.report.corpus import WRITERS
    from webmine.store.database import open_database
    from webmine.store.pages import PageSelection, count_garbled, languages_present, select_pages

    output = None if output == "-" else output
    kind = kind or _format_of(output or "")
    if kind == "parquet" and not output and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal: name a file with -o.")
    columns = _columns(fields)
    codes = tuple(_names(",".join(languages)))
    db = open_database(config)
    selection = PageSelection(codes, min_confidence, duplicates, garbled)
    pages = select_pages(db, selection, [*columns, "text"] if min_length else columns)
    wanted = islice((page for page in pages if len(page.text) >= min_length), limit)
    with _opened(output) as file:
        count = WRITERS[kind](file, wanted, columns)
    if output:
        note(f"Wrote {count:,} {'page' if count == 1 else 'pages'} to {output}.")
    if codes and not count:
        note(f"No page matches. The crawl has: {', '.join(languages_present(db))}.")
    if not garbled and (left := count_garbled(db)):
        note(f"Pages left out because their text is garbled: {left:,}. --garbled keeps them.")


def _format_of(output: str) -> str:
    suffix = output.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix in ("xlsx", "xls", "ods", "tsv", "xml"):
        raise UsageError(f"Pages cannot be written as .{suffix}: use .jsonl, .csv or .parquet.")
    return suffix if suffix in _FORMATS else "jsonl"


def _names(listed: str) -> list[str]:
    return list(dict.fromkeys(listed.lower().replace(",", " ").split()))


def _columns(fields: str | None) -> list[str]:
    from webmine.report.corpus import DEFAULT_FIELDS, FIELD_TYPES

    names = _names(fields or "") or list(DEFAULT_FIELDS)
    if names == ["all"]:
        return list(FIELD_TYPES)
    for name in names:
        if name not in FIELD_TYPES:
            raise UsageError(f"A page has no field {name!r}: choose from {', '.join(FIELD_TYPES)}.")
    return names


@contextmanager
def _opened(output: str | None) -> Iterator[BinaryIO]:
    if not output:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(output) as file:
        if output.lower().endswith(".gz"):
            with gzip.GzipFile(output, "wb", 6, file) as packed:
                yield cast("BinaryIO", packed)
        else:
            yield file
