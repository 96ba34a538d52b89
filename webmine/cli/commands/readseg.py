"""``webmine readseg``, ``webmine mergesegs`` and ``webmine prune``"""

from __future__ import annotations

from dataclasses import asdict, astuple
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from webmine.cli.app import app, json_option, with_config
from webmine.cli.dumps import write_dump
from webmine.cli.output import echo, note, print_json, print_table
from webmine.config import Config
from webmine.errors import UsageError, WebmineError

if TYPE_CHECKING:
    from webmine.store.database import CrawlDb
    from webmine.store.segments import Pruned

_COLUMNS = ("batch", "kind", "state", "urls", "fetched", "parsed", "bytes", "start", "end")
_MAX_DAYS = 100_000

_batches_argument = click.argument("batches", nargs=-1, metavar="[BATCH]...")


@app.command()
@_batches_argument
@click.option("--list", "listed", is_flag=True, help="A line for each batch. This is the default.")
@click.option("--dump", is_flag=True, help="Everything in the batches, sorted by URL.")
@click.option("--get", "url", metavar="URL", help="Everything about one URL.")
@click.option(
    "--without",
    multiple=True,
    metavar="PARTS",
    help="Leave out any of content, generate, fetch, parse, parsedata, parsetext.",
)
@click.option("-o", "--output", metavar="FILE", help="For --dump and --get. [default: stdout]")
@json_option
@with_config
def readseg(
    config: Config,
    batches: tuple[str, ...],
    listed: bool,
    dump: bool,
    url: str | None,
    without: tuple[str, ...],
    output: str | None,
    as_json: bool,
) -> None:
    """Look inside batches (Nutch's segments). BATCH is an id or "latest"; the default is all.

    \b
    Example:
      webmine readseg
      webmine readseg latest --dump --without content,parsetext -o dump.txt
      webmine readseg --get https://example.org/
    """
    from webmine.crawl.saved_settings import with_saved_settings
    from webmine.nutch.segments import PARTS, SegmentReader
    from webmine.store.database import open_database
    from webmine.store.segments import list_segments

    if sum(map(bool, (listed, dump, url))) > 1:
        raise UsageError("Choose one of --list, --dump and --get.")
    if (output or without) and not (dump or url):
        raise UsageError("-o and --without go with --dump or --get: add one.")
    parts = ",".join(without).lower().replace(",", " ").replace("-", "").replace("_", "").split()
    if unknown := next((part for part in parts if part not in PARTS), None):
        raise UsageError(f"A batch has no part {unknown!r}: choose from {', '.join(PARTS)}.")
    db = open_database(config)
    config = with_saved_settings(db, config)
    ids = _batch_ids(db, batches)
    if not (dump or url):
        segments = list_segments(db, ids)
        if as_json:
            print_json([asdict(each) for each in segments])
        else:
            print_table(_COLUMNS, map(astuple, segments))
        return
    reader = SegmentReader(db, config, ids, parts)
    if not url:
        write_dump(reader.json_lines() if as_json else reader.dump(), output)
    elif text := "".join(reader.json_lines(url)) if as_json else reader.get(url):
        write_dump([text], output)
    else:
        raise WebmineError(f"These batches hold nothing on {url}: see `webmine why {url}`.")


@app.command()
@_batches_argument
@click.option("--slice", "size", type=click.IntRange(1), help="At most this many URLs a batch.")
@click.option("--remove", is_flag=True, help="Then remove the batches that were merged.")
@with_config
def mergesegs(config: Config, batches: tuple[str, ...], size: int | None, remove: bool) -> None:
    """Make one batch of the newest version of each URL, and print its id.

    Without BATCH, all batches are merged. Nothing is copied, and nothing is lost without --remove.

    \b
    Example:
      webmine mergesegs --remove
    """
    from webmine.store import segments
    from webmine.store.database import open_database

    db = open_database(config)
    ids = _batch_ids(db, batches)
    sources = list(segments.batch_states(db, ids))
    if remove:
        _require_idle(db)
    merged = segments.merge_batches(db, ids, size or 0)
    echo("\n".join(merged))
    note(f"Batches merged: {len(sources):,}. URLs: {sum(merged.values()):,}.")
    if remove:
        note(_summary(segments.remove_batches(db, sources)))


@app.command()
@_batches_argument
@click.option(
    "--older-than",
    "days",
    type=click.FloatRange(0, _MAX_DAYS),
    metavar="DAYS",
    help="The batches with no fetch in this many days.",
)
@click.option("--keep", type=click.IntRange(0), metavar="N", help="All but the newest N batches.")
@click.option("--bodies", is_flag=True, help="Drop only the bodies; keep batches and headers.")
@click.option("--dry-run", is_flag=True, help="Count what would go, and change nothing.")
@json_option
@with_config
def prune(
    config: Config,
    batches: tuple[str, ...],
    days: float | None,
    keep: int | None,
    bodies: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Remove old batches, or only their bodies.

    Pages, links and the fetch that a current page was parsed from always stay.

    \b
    Example:
      webmine prune --bodies
      webmine prune --older-than 90 --keep 3 --dry-run
    """
    from webmine.store import segments
    from webmine.store.database import open_database

    by_age = days is not None or keep is not None
    if batches and by_age:
        raise UsageError("Name batches, or give --older-than or --keep, but not both.")
    if not (batches or by_age or bodies):
        raise UsageError(
            "Say what to remove: name batches, or give --older-than, --keep or --bodies."
        )
    if days is not None and not days >= 0:
        raise UsageError("--older-than needs a number of days, such as 90.")
    db = open_database(config)
    if not dry_run:
        _require_idle(db)
    before = None if days is None else datetime.now(UTC) - timedelta(days)
    if batches:
        ids = _batch_ids(db, batches) or list(segments.batch_states(db))
    else:
        ids = segments.old_batches(db, before, keep or 0)
    result = (segments.prune_bodies if bodies else segments.remove_batches)(
        db, ids, dry_run=dry_run
    )
    if as_json:
        print_json(asdict(result) | {"dry_run": dry_run})
    else:
        echo(_summary(result, "Would remove" if dry_run else "Removed"))


def _batch_ids(db: CrawlDb, names: tuple[str, ...]) -> list[str]:
    """An empty list stands for all batches."""
    from webmine.store.segments import batch_id

    return [] if "all" in names else list(dict.fromkeys(batch_id(db, name) for name in names))


def _require_idle(db: CrawlDb) -> None:
    """A running crawl still adds to its batch."""
    from webmine.store.workers import live_workers

    if live_workers(db):
        raise WebmineError(f"Crawl {db.name!r} is running: wait for its end, or stop it.")


def _summary(result: Pruned, verb: str = "Removed") -> str:
    return (
        f"{verb} batches: {len(result.batches):,}; fetch records: {result.fetches:,}; "
        f"bodies: {result.bodies:,} ({result.freed_bytes / 1e6:,.1f} MB). "
        f"Kept for current pages: {result.kept:,}."
    )
