"""Results go to stdout; notes and progress go to stderr."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, TextIO

import click

from webmine.utils.terminal import printable, printable_json

_SUGGESTION = re.compile(
    r"(`webmine (?!nutch|services|crawls|demo|check-url|-)(?![^`]*--name)[^`]+)`"
)


def echo(text: str = "") -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    """The work goes on if nobody reads these, as after the terminal has been closed."""
    try:
        click.echo(printable(text), err=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def writes_unicode() -> bool:
    return "utf" in (sys.stdout.encoding or "utf-8").lower()


def print_json(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=not writes_unicode(), default=_jsonable)
    click.echo(printable_json(text))


def _jsonable(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return value.hex() if isinstance(value, bytes) else str(value)


def naming_crawl(message: str, name: str) -> str:
    """Make the commands that a message suggests work on the crawl *name*, as they stand."""
    if name == "default" or "," in name:
        return message
    return _SUGGESTION.sub(lambda found: f"{found[1]} --name {name}`", message)


def print_table(headers: Sequence[str] | None, rows: Iterable[Sequence[Any]]) -> None:
    """Print aligned columns, numbers to the right. Nothing is cut, so URLs can be copied."""
    from rich.cells import cell_len

    values = [list(row) for row in rows]
    lines = ([list(headers)] if headers else []) + [[_cell(each) for each in row] for row in values]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [
        bool(values) and all(isinstance(row[at], int | float | None) for row in values)
        for at in range(len(widths))
    ]
    for line in lines:
        gaps = (" " * (width - cell_len(c)) for c, width in zip(line, widths, strict=True))
        cells = zip(line, gaps, numeric, strict=True)
        echo("  ".join(gap + c if right else c + gap for c, gap, right in cells).rstrip())


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, date):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return " ".join(str(value).split())
