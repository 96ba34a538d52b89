"""The options and the output that the exports of pages share."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, BinaryIO

import click

from webmine.cli.app import Command
from webmine.cli.output import note
from webmine.errors import UsageError
from webmine.utils.compressed_files import replacing_compressed, split_compression
from webmine.utils.files import user_path

if TYPE_CHECKING:
    from webmine.store.database import CrawlDb
    from webmine.store.pages import PageSelection

FORMATS = ("jsonl", "csv", "parquet")

_AGE = re.compile(r"(\d+) ?([hdw])", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 168}


def selection_options(command: Command) -> Command:
    """Add the options that pass ``languages``, ``min_confidence`` and ``since``."""
    language = click.option(
        "--language", "languages", multiple=True, metavar="CODE", help="Only these: de,en."
    )
    confidence = click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        default=0.0,
        help="Only pages whose language is this certain.",
    )
    since = click.option(
        "--since",
        metavar="TIME",
        callback=lambda _context, _option, value: None if value is None else _time(value.strip()),
        help="Only pages fetched from then on: 2026-03-01, 2026-03-01T08:00Z, or 12h, 7d, 2w ago.",
    )
    return language(confidence(since(command)))


def _time(value: str) -> datetime:
    try:
        if age := _AGE.fullmatch(value):
            return datetime.now(UTC) - timedelta(hours=int(age[1]) * _HOURS[age[2].lower()])
        time = datetime.fromisoformat(value.upper())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"--since cannot be {value!r}: give a day (2026-03-01), a time (2026-03-01T08:00Z) "
            "or an age (12h, 7d, 2w)."
        ) from None


def suffix_of(output: str) -> str:
    """Return the suffix that names a file's format: "csv" for pages.CSV.gz."""
    return split_compression(output)[0].lower().rpartition(".")[2]


def format_of(output: str) -> str:
    suffix = suffix_of(output)
    if suffix in ("xlsx", "xls", "ods", "tsv", "xml"):
        raise UsageError(f"Pages cannot be written as .{suffix}: use .jsonl, .csv or .parquet.")
    return suffix if suffix in FORMATS else "jsonl"


def names(*listed: str) -> list[str]:
    return list(dict.fromkeys(" ".join(listed).lower().replace(",", " ").split()))


def columns(fields: str | None, default: Sequence[str]) -> list[str]:
    from webmine.corpus.formats import FIELD_TYPES

    chosen = names(fields or "") or list(default)
    if chosen == ["all"]:
        return list(FIELD_TYPES)
    for name in chosen:
        if name not in FIELD_TYPES:
            raise UsageError(f"A page has no field {name!r}: choose from {', '.join(FIELD_TYPES)}.")
    return chosen


@contextmanager
def opened(output: str, kind: str) -> Iterator[BinaryIO]:
    """Yield the file to write, which is stdout for "-"."""
    if output == "-":
        if kind == "parquet" and sys.stdout.isatty():
            raise UsageError("Parquet is not for a terminal: name a file with -o.")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    plain, compression = split_compression(output)
    if kind == "parquet" and compression:
        raise UsageError(f"Parquet is compressed already, and its readers need it so: use {plain}.")
    with replacing_compressed(output) as file:
        yield file


def require_language(db: CrawlDb, wanted: Sequence[str]) -> None:
    """A mistyped language would replace an earlier export with an empty one."""
    from webmine.language.codes import language_code
    from webmine.store.pages import languages_present

    present = languages_present(db) if wanted else []
    if present and set(present).isdisjoint(map(language_code, wanted)):
        raise UsageError(
            f"No page is in {', '.join(wanted)}: give --language any of {', '.join(present)}."
        )


def protect_earlier_file(db: CrawlDb, output: str, languages: Sequence[str]) -> None:
    if output != "-" and user_path(output).is_file():
        require_language(db, languages)


def note_no_match(db: CrawlDb, selection: PageSelection) -> None:
    from webmine.store.pages import languages_present

    if selection.languages:
        note(f"No page matches. The crawl has: {', '.join(languages_present(db))}.")
    elif selection.since:
        note(f"No page matches that was fetched since {selection.since:%Y-%m-%d %H:%M} UTC.")
