"""``webmine export pages``"""

from __future__ import annotations

import sys
from datetime import datetime
from itertools import islice

import click

from webmine.cli import exporting
from webmine.cli.app import export, with_config
from webmine.cli.output import note
from webmine.config import Config
from webmine.utils.terminal import counted


@export.command("pages")
@click.option("-o", "--output", metavar="FILE", help="The file; .gz compresses. [default: stdout]")
@click.option(
    "--format",
    "kind",
    type=click.Choice(exporting.FORMATS, case_sensitive=False),
    help="[default: by the file's suffix, else jsonl]",
)
@exporting.selection_options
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
    since: datetime | None,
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
    from webmine.corpus.formats import DEFAULT_FIELDS, WRITERS
    from webmine.corpus.pages import stored_pages
    from webmine.store.database import open_database
    from webmine.store.pages import PageSelection, count_garbled

    output = output or "-"
    kind = kind or exporting.format_of(output)
    columns = exporting.columns(fields, DEFAULT_FIELDS)
    codes = tuple(exporting.names(*languages))
    db = open_database(config)
    exporting.protect_earlier_file(db, output, codes)
    selection = PageSelection(codes, min_confidence, duplicates, garbled, since)
    pages = stored_pages(db, selection, [*columns, "text"] if min_length else columns)
    wanted = islice((page for page in pages if len(page.text) >= min_length), limit)
    with exporting.opened(output, kind) as file:
        count = WRITERS[kind](file, wanted, columns)
    if output != "-":
        note(f"Wrote {counted(count, 'page')} to {output}.")
    if not count:
        exporting.note_no_match(db, selection)
    if not garbled and (left := count_garbled(db)):
        note(f"Pages left out because their text is garbled: {left:,}. --garbled keeps them.")
