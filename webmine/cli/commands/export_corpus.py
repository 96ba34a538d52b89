"""``webmine export corpus``"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from webmine.cli import exporting
from webmine.cli.app import export, json_option, with_config
from webmine.cli.output import note, print_json
from webmine.config import Config
from webmine.errors import UsageError
from webmine.utils.compressed_files import split_compression
from webmine.utils.files import replacing, user_path
from webmine.utils.terminal import counted

if TYPE_CHECKING:
    from webmine.corpus.card import DataCard
    from webmine.corpus.cleaning import CleanCorpus

_FIELDS = (
    *("url", "title", "headline", "text", "language", "language_confidence"),
    *("author", "published", "description", "license", "content_type", "fetched_at"),
)
_SUFFIX = re.compile(r"(\.(jsonl?|ndjson|csv|parquet))?$", re.IGNORECASE)


@export.command("corpus")
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A file (.gz compresses), a folder, or - for stdout. [default: corpus.jsonl]",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice((*exporting.FORMATS, "markdown"), case_sensitive=False),
    help="[default: by the file's suffix; markdown for a name without one]",
)
@click.option(
    "--keep",
    multiple=True,
    metavar="RULES",
    help="Turn rules off: noindex, opted-out, garbled, duplicates, short, symbols, fragments, "
    "repetitive (these four are junk), other-language, boilerplate, repeated-paragraphs; or all.",
)
@exporting.selection_options
@click.option("--fields", metavar="NAMES", help="The columns, such as url,markdown; or all.")
@click.option(
    "--card", metavar="FILE", help="The data card; - is stdout. [default: beside the corpus]"
)
@json_option
@with_config
def export_corpus(
    config: Config,
    output: str | None,
    kind: str | None,
    keep: tuple[str, ...],
    languages: tuple[str, ...],
    min_confidence: float,
    since: datetime | None,
    fields: str | None,
    card: str | None,
    as_json: bool,
) -> None:
    """Write a clean corpus as JSON Lines, Parquet or a folder of Markdown, with a data card.

    It leaves out duplicates, noindex and opted-out pages, junk, and the lines that repeat over a
    site or the corpus. The card counts what each rule removed.

    \b
    Example:
      webmine export corpus -o corpus.parquet
      webmine export corpus --language de --keep short -o german/
    """
    from webmine.corpus.cleaning import CleanCorpus
    from webmine.corpus.rules import rules_without
    from webmine.store.database import open_database
    from webmine.store.pages import PageSelection

    output = output or ("corpus" if kind == "markdown" else f"corpus.{kind or 'jsonl'}")
    kind = kind or _format_of(output)
    if output == "-" and (as_json or kind == "markdown"):
        raise UsageError("--json and Markdown need a place for the corpus: name one with -o.")
    if card and user_path(card).resolve() == user_path(output).resolve():
        raise UsageError(f"The card would overwrite {output}: give --card another name.")
    if card == "-" and as_json:
        raise UsageError("--json and the card cannot share stdout: give --card a file.")
    rules = rules_without(exporting.names(*keep))
    columns = exporting.columns(fields, _FIELDS)
    selection = PageSelection(tuple(exporting.names(*languages)), min_confidence, since=since)
    db = open_database(config)
    exporting.require_language(db, selection.languages)
    corpus = CleanCorpus(db, selection, rules)
    if kind == "markdown":
        card = _write_folder(corpus, output, columns, card)
    else:
        card = _write_file(corpus, output, kind, columns, card)
    if as_json:
        print_json({"output": output, "card": card} | corpus.card.as_json())
    _summarize(corpus.card, output, card)
    if not corpus.card.read:
        exporting.note_no_match(db, selection)


def _format_of(output: str) -> str:
    path = user_path(output)
    if output != "-" and (output.endswith("/") or path.is_dir() or not path.suffix):
        return "markdown"
    if path.suffix.lower() == ".md":
        raise UsageError(f"Markdown is written as a folder of files: give -o {path.stem}/.")
    if exporting.suffix_of(output) == "txt":
        raise UsageError(
            "A corpus is not written as plain text: use .jsonl, .csv, .parquet or a folder."
        )
    return exporting.format_of(output)


def _write_file(
    corpus: CleanCorpus, output: str, kind: str, columns: list[str], card: str | None
) -> str | None:
    from webmine.corpus.formats import WRITERS

    if output != "-":
        card = card or f"{_SUFFIX.sub('', split_compression(output)[0], count=1)}.card.md"
    with exporting.opened(output, kind) as file, _card_written(corpus, card, columns):
        WRITERS[kind](file, corpus.pages(columns), columns)
    return card


def _write_folder(corpus: CleanCorpus, output: str, columns: list[str], card: str | None) -> str:
    from webmine.corpus.folder import CARD_NAME, replacing_corpus, write_markdown

    with replacing_corpus(output) as draft:
        path = card or str(draft / CARD_NAME)
        with _card_written(corpus, path, columns):
            write_markdown(draft, corpus.pages([*columns, "markdown"]), columns)
    return card or str(Path(output, CARD_NAME))


@contextmanager
def _card_written(corpus: CleanCorpus, path: str | None, columns: list[str]) -> Iterator[None]:
    """Open the card first, so that a wrong path is refused before the work."""
    with nullcontext(sys.stdout.buffer) if path == "-" else replacing(path or os.devnull) as file:
        yield
        file.write(corpus.card.as_markdown(columns).encode())


def _summarize(card: DataCard, output: str, card_path: str | None) -> None:
    where = "" if output == "-" else f" to {output}"
    beside = f", and the data card to {card_path}" if card_path not in (None, "-") else ""
    note(f"Wrote {card.kept:,} of {counted(card.read, 'page')}{where}{beside}.")
    removed = [
        f"{rule} {counted(counts[unit + 's'], unit)}"
        for rule, counts in card.as_json()["rules"].items()
        if counts["pages"] and (unit := "line" if "lines" in counts else "page")
    ]
    if removed:
        note(f"Left out: {', '.join(removed)}. --keep RULE turns a rule off.")
    if card.unchecked:
        note(
            f"{counted(card.unchecked, 'page')} may hold an opt-out that an older webmine did not "
            "record: run `webmine parse --all`, then export again."
        )
