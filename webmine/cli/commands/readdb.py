"""``webmine readdb`` and ``webmine readlinkdb``"""

from __future__ import annotations

import dataclasses
import json
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from webmine.cli.app import app, json_option, with_config
from webmine.cli.dumps import write_dump
from webmine.cli.exporting import suffix_of
from webmine.cli.output import note, print_json
from webmine.config import Config
from webmine.errors import UsageError

if TYPE_CHECKING:
    from webmine.nutch.datum import Datum

_output_option = click.option("-o", "--output", metavar="FILE", help="[default: stdout]")
_regex_option = click.option("--regex", help="Only URLs that match this Java pattern as a whole.")


@app.command()
@click.option("--stats", is_flag=True, help="Counts, scores and schedules. This is the default.")
@click.option("--by-host", is_flag=True, help="The statistics, with each status by host.")
@click.option("--dump", is_flag=True, help="Every record, sorted by URL.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="The N URLs with the best score.")
@click.option("--url", metavar="URL", help="One record.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["text", "csv", "json"], case_sensitive=False),
    help="Of a dump. [default: by the file's suffix, else text]",
)
@click.option(
    "--status", "statuses", multiple=True, metavar="NAME", help="Only these: fetched,gone."
)
@_regex_option
@click.option("--host", help="Only this host.")
@click.option("--retries", type=click.IntRange(0), default=0, help="Only with this many or more.")
@click.option("--min-score", type=float, help="Only URLs with this score or more.")
@click.option("--sample", type=click.FloatRange(0, 1), default=1.0, help="Only this share of URLs.")
@click.option("--rejected", is_flag=True, help="Also URLs that the scope or a filter turned away.")
@_output_option
@json_option
@with_config
def readdb(
    config: Config,
    stats: bool,
    by_host: bool,
    dump: bool,
    top: int | None,
    url: str | None,
    kind: str | None,
    statuses: tuple[str, ...],
    output: str | None,
    as_json: bool,
    **filters: Any,
) -> None:
    """Look at the records of a crawl's URLs, in Nutch's layouts.

    The filters apply to the statistics, the dump and the top list alike.

    \b
    Example:
      webmine readdb --stats --by-host
      webmine readdb --dump --status gone -o gone.csv
      webmine readdb --top 10 --min-score 0.01
      webmine readdb --url https://example.org/
    """
    from webmine.crawl.saved_settings import with_saved_settings
    from webmine.nutch import crawldb
    from webmine.nutch.datum import Status
    from webmine.store.database import open_database

    dump = dump or bool(kind)
    if sum(map(bool, (stats or by_host, dump, top, url))) > 1:
        raise UsageError("Choose one of --stats, --dump (with its --format), --top and --url.")
    if as_json and kind not in (None, "json"):
        note(f"Warning: --json is ignored beside --format {kind}.")
    wanted = tuple(map(Status.named, ",".join(statuses).replace(",", " ").split()))
    db = open_database(config)
    config = with_saved_settings(db, config)
    data = crawldb.RecordSelection(wanted, **filters).read(db, config)
    if url:
        datum = crawldb.find_datum(db, config, url)
        _show(as_json, datum and _as_record(datum), [crawldb.url_text(url, datum)], output)
        click.get_current_context().exit(0 if datum else 1)
    elif dump:
        write_dump(crawldb.dump(data, kind or _format_of(output, as_json)), output)
    elif top:
        best = crawldb.best(data, top)
        _show(as_json, list(map(_as_record, best)), crawldb.best_lines(best), output)
    else:
        figures = crawldb.statistics(data, by_host=by_host)
        _show(as_json, figures, crawldb.statistics_lines(db.name, figures), output)


@app.command()
@click.option("--dump", is_flag=True, help="Every URL that has in-links. This is the default.")
@click.option("--url", metavar="URL", help="The in-links of one URL.")
@_regex_option
@_output_option
@json_option
@with_config
def readlinkdb(
    config: Config,
    dump: bool,
    url: str | None,
    regex: str | None,
    output: str | None,
    as_json: bool,
) -> None:
    """List in-links with their source and anchor text, in Nutch's layout.

    \b
    Example:
      webmine readlinkdb --url https://example.org/
      webmine readlinkdb --dump --regex '.*\\.pdf' -o links.txt
    """
    from webmine.crawl.saved_settings import with_saved_settings
    from webmine.nutch import linkdb
    from webmine.store.database import open_database
    from webmine.store.inlinks import pages_since_inversion

    if url and (dump or regex):
        raise UsageError("Choose --url, or --dump with its --regex.")
    db = open_database(config)
    config = with_saved_settings(db, config)
    if url:
        url, links = linkdb.inlinks_of(db, config, url)
        _show(as_json, linkdb.as_record(url, links), [linkdb.url_text(links)], output)
    else:
        write_dump(linkdb.dump(db, config, regex, as_json=as_json), output)
    if pages_since_inversion(db):
        note("The crawl has changed since its links were inverted: run `webmine invertlinks`.")


def _show(as_json: bool, value: Any, lines: Any, output: str | None) -> None:
    if not as_json:
        write_dump(lines, output)
    elif output:
        write_dump([json.dumps(value, indent=2, default=datetime.isoformat), "\n"], output)
    else:
        print_json(value)


def _as_record(datum: Datum) -> dict[str, Any]:
    return dataclasses.asdict(datum) | {"status": datum.status.name}


def _format_of(output: str | None, as_json: bool) -> str:
    suffix = suffix_of(output or "")
    return (
        "json" if as_json or suffix in ("json", "jsonl") else "csv" if suffix == "csv" else "text"
    )
