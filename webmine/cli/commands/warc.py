"""``webmine export warc`` and ``webmine import``"""

from __future__ import annotations

import re
import sys
from itertools import chain, count, islice

import click

from webmine.cli.app import app, export, json_option, with_config
from webmine.cli.crawl_options import no_index_option
from webmine.cli.output import note
from webmine.cli.summaries import print_summary
from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.utils.compressed_files import split_compression
from webmine.utils.files import replacing, user_path
from webmine.utils.terminal import counted


@export.command("warc")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="The file; .gz compresses, - is stdout. [default: NAME.warc.gz]",
)
@click.option("--batch", metavar="ID", help='Only the fetches of this batch, or of the "latest".')
@click.option(
    "--max-size",
    type=click.FloatRange(0, 1e9, min_open=True),
    metavar="MB",
    help="Start the next numbered file at this size.",
)
@click.option("--limit", type=click.IntRange(1, sys.maxsize), help="At most this many records.")
@with_config
def export_warc(
    config: Config, output: str | None, batch: str | None, max_size: float | None, limit: int | None
) -> None:
    """Write every stored answer to a WARC file.

    \b
    Example:
      webmine export warc -o site.warc.gz
      webmine export warc -o site.warc.gz --max-size 1000
    """
    from webmine.store.database import open_database
    from webmine.store.fetches import archivable_fetches
    from webmine.store.segments import batch_id
    from webmine.warc.writing import write_warc

    crawl = config["WEBMINE_CRAWL"]
    output = output or f"{crawl}.warc.gz"
    plain, compression = split_compression(output)
    if compression not in ("", ".gz"):
        raise UsageError(f"A WARC file is compressed with gzip only: use {plain}.gz.")
    compress = bool(compression)
    info = {"software": "webmine", "isPartOf": crawl}
    db = open_database(config)
    fetches = islice(archivable_fetches(db, batch and batch_id(db, batch)), limit)
    if (first := next(fetches, None)) is None:
        raise WebmineError(
            f"Batch {batch} has no stored answer: give an id that `webmine readseg` lists."
            if batch
            else f"The crawl {crawl!r} has no stored answer: fetch something first."
        )
    if output == "-":
        write_warc(sys.stdout.buffer, chain([first], fetches), info, compress=False)
        return
    max_bytes = max(round(max_size * 1e6), 1) if max_size else None
    for number in count():
        name = _numbered(output, number) if max_size else output
        with replacing(name) as file:
            records = chain([first], fetches)
            written = write_warc(file, records, info, compress=compress, max_bytes=max_bytes)
        note(f"Wrote {counted(written, 'record')} to {name}.")
        if (first := next(fetches, None)) is None:
            break
    if max_size and user_path(stale := _numbered(output, number + 1)).exists():
        note(f"Warning: {stale} and any later files are not of this export: delete or move them.")


def _numbered(name: str, number: int) -> str:
    return re.sub(r"(\.warc)?(\.gz)?$", rf"-{number:05}\g<0>", name, count=1, flags=re.IGNORECASE)


@app.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@no_index_option
@json_option
@with_config
def import_warc(config: Config, files: tuple[str, ...], as_json: bool) -> None:
    """Run WARC files, or folders of them, through the pipelines. Nothing is fetched.

    \b
    Example:
      webmine import site.warc.gz --name archive
      webmine search "opening hours" --name archive
    """
    from webmine.warc.reading import ArchiveReader, archive_files

    paths = archive_files(files)
    reader = ArchiveReader(_size_limit(config))
    fetches = reader.fetches(paths)
    if first := next(fetches, None):
        from webmine.steps import import_fetches

        summary = import_fetches(config, chain([first], fetches))
        note(f"Read {counted(reader.count, 'answer')}.")
        print_summary(summary, as_json, fetches=False)
        if summary.stats.outdated:
            reader.skipped["no newer than what the crawl has"] = summary.stats.outdated
    if reader.skipped:
        counts = ", ".join(f"{number:,} {kind}" for kind, number in reader.skipped.items())
        note(f"Records left out: {counts}.")
    if reader.damaged:
        raise WebmineError(
            f"Cut short or damaged: {', '.join(reader.damaged)}. "
            "What came before is imported: get a whole copy and import it again."
        )
    if not first:
        raise WebmineError("There is no response record to import: name a WARC, not a WAT or WET.")


def _size_limit(config: Config) -> int:
    """The crawl is not made here, since the archives may hold nothing to import."""
    from webmine.crawl.saved_settings import with_saved_settings
    from webmine.store.database import find_database

    if db := find_database(config):
        config = with_saved_settings(db, config)
    return int(config["DOWNLOAD_MAXSIZE"])
