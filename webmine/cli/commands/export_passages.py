"""``webmine export passages``"""

from __future__ import annotations

from datetime import datetime

import click

from webmine.cli import exporting
from webmine.cli.app import export, with_config
from webmine.cli.output import note
from webmine.config import Config
from webmine.errors import UsageError
from webmine.utils.terminal import counted


@export.command("passages")
@click.option("-o", "--output", metavar="FILE", help="The file; .gz compresses. [default: stdout]")
@exporting.selection_options
@click.option("--vectors/--no-vectors", default=True, help="[default: vectors, if there are any]")
@with_config
def export_passages(
    config: Config,
    output: str | None,
    languages: tuple[str, ...],
    min_confidence: float,
    since: datetime | None,
    vectors: bool,
) -> None:
    """Write the searchable pages, cut at their headings, as JSON Lines or Parquet.

    Each passage has id, url, page_url, title, headings, markdown, language, opted_out and vector.

    \b
    Example:
      webmine export passages -o passages.jsonl
      webmine export passages --since 7d --no-vectors -o new.parquet
    """
    from webmine.corpus.passages import WRITERS, passage_records
    from webmine.store.database import open_database
    from webmine.store.pages import PageSelection

    output = output or "-"
    if exporting.suffix_of(output) in ("csv", "tsv", "xlsx", "xls", "ods", "xml"):
        raise UsageError(f"Passages cannot be written as {output}: use .jsonl or .parquet.")
    kind = exporting.format_of(output)
    db = open_database(config)
    selection = PageSelection(
        tuple(exporting.names(*languages)), min_confidence, False, False, since
    )
    exporting.protect_earlier_file(db, output, selection.languages)
    with exporting.opened(output, kind) as file:
        count = WRITERS[kind](file, passage_records(db, selection, vectors=vectors))
    if output != "-":
        note(f"Wrote {counted(count, 'passage')} to {output}.")
    if not count:
        exporting.note_no_match(db, selection)
