"""``webmine remove``, ``pin``, ``synonyms``, ``queries``, ``broken-links`` and ``admin``"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

import click

from webmine.cli import exporting
from webmine.cli.app import app, json_option, with_config
from webmine.cli.output import echo, note, print_json, print_table
from webmine.config import Config
from webmine.errors import UsageError
from webmine.utils.terminal import counted

if TYPE_CHECKING:
    from webmine.store.database import CrawlDb


def _open(config: Config) -> CrawlDb:
    from webmine.store.database import open_database

    return open_database(config)


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        note(line)


def _list(rows: list[dict[str, object]], as_json: bool, if_none: str) -> None:
    if as_json:
        print_json(rows)
    elif rows:
        cells = ([", ".join(v) if isinstance(v, tuple) else v for v in r.values()] for r in rows)
        print_table(list(rows[0]), cells)
    else:
        note(if_none)


@app.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--undo", is_flag=True, help="Bring these back.")
@json_option
@with_config
def remove(config: Config, urls: tuple[str, ...], undo: bool, as_json: bool) -> None:
    """Take pages out of search, cached copies and exports, and keep them out.

    In a URL, * stands for any text. With no URL, the removals are listed. A site that serves
    several crawls needs them all named: --name A,B.

    \b
    Example:
      webmine remove https://example.org/staff/rota.html "https://example.org/drafts/*"
      webmine remove --undo "https://example.org/drafts/*"
    """
    from webmine.store.curation import removals
    from webmine.store.database import open_database

    dbs = [open_database(config, name.strip()) for name in config["WEBMINE_CRAWL"].split(",")]
    if urls:
        from webmine.steps import editing

        _say((editing.restore if undo else editing.remove)(dbs, config, urls))
    elif undo:
        raise UsageError("Name the URL or pattern to bring back: `webmine remove` lists them.")
    if as_json or not urls:
        rules = removals(dbs)
        _list([{"url": e.text, "added": e.added} for e in rules], as_json, "Nothing is removed.")


@app.command()
@click.argument("query", required=False)
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--undo", is_flag=True, help="Drop the query's pins.")
@json_option
@with_config
def pin(
    config: Config, query: str | None, urls: tuple[str, ...], undo: bool, as_json: bool
) -> None:
    """Put pages first in the results of QUERY, in this order. With no QUERY, list the pins.

    \b
    Example:
      webmine pin "opening hours" https://example.org/visit.html
      webmine pin --undo "opening hours"
    """
    from webmine.store.curation import editor_rules

    if undo and urls:
        raise UsageError(
            "--undo drops all pins of one query: give only the query, in quotes. To keep some "
            "pages, pin those again."
        )
    db, changes = _open(config), undo or query is not None
    if changes:
        from webmine.steps import editing

        query = query or ""
        _say(editing.unpin(db, query) if undo else editing.pin(db, config, query, urls))
    if as_json or not changes:
        rules = editor_rules(db, "pin")
        _list([{"query": e.text, "urls": e.values} for e in rules], as_json, "Nothing is pinned.")


@app.command()
@click.argument("terms", nargs=-1, metavar="[TERM]...")
@click.option("--undo", is_flag=True, help="Drop the group that has these terms.")
@json_option
@with_config
def synonyms(config: Config, terms: tuple[str, ...], undo: bool, as_json: bool) -> None:
    """Let each TERM find the others. With no TERM, list the synonyms.

    \b
    Example:
      webmine synonyms canteen mensa "dining hall"
      webmine synonyms --undo mensa
    """
    from webmine.store.curation import editor_rules

    db = _open(config)
    if terms or undo:
        from webmine.steps import editing

        _say((editing.drop_synonyms if undo else editing.add_synonyms)(db, terms))
    if as_json or not (terms or undo):
        rules = editor_rules(db, "synonyms")
        _list([{"synonyms": e.values} for e in rules], as_json, "There are no synonyms.")


@app.command()
@click.option("--unanswered", is_flag=True, help="Only those that found nothing.")
@click.option("--limit", type=click.IntRange(0, 10**6), default=50, help="0 for all. [default: 50]")
@click.option(
    "--keep", type=int, metavar="DAYS", help="Keep queries so long; 0 stops and erases the log."
)
@json_option
@with_config
def queries(config: Config, unanswered: bool, limit: int, keep: int | None, as_json: bool) -> None:
    """List what visitors of the search site have asked most often.

    \b
    Example:
      webmine queries --unanswered
      webmine queries --keep 7
    """
    from webmine.store.queries import commonest_queries, log_days, set_log_days

    db = _open(config)
    if keep is not None:
        set_log_days(db, keep)
    if as_json or keep is None:
        found = commonest_queries(db, limit, unanswered=unanswered)
        _list([each._asdict() for each in found], as_json, "No such query is logged.")
    days = log_days(db)
    note(f"Queries are kept for {counted(days, 'day')}." if days else "Queries are not logged.")


@app.command("broken-links")
@click.option("-o", "--output", metavar="FILE", help="Write CSV to this file, or - for stdout.")
@json_option
@with_config
def broken_links(config: Config, output: str | None, as_json: bool) -> None:
    """List the broken links, grouped by the page to fix.

    \b
    Example:
      webmine broken-links
      webmine broken-links -o broken.csv
    """
    from webmine.graph.broken import as_csv, broken_links_by_page

    if as_json and output == "-":
        raise UsageError("-o - prints CSV, and --json prints JSON: keep one.")
    pages = broken_links_by_page(_open(config))
    links = list(chain.from_iterable(pages))
    if output:
        with exporting.opened(output, "csv") as file:
            file.write(as_csv(pages).encode())
    if as_json:
        print_json([link._asdict() for link in links])
    elif not output:
        for page in pages:
            echo(page[0].page)
            for link in page:
                echo(f"  {link.fault}  {link.link}  {link.anchor}".rstrip())
    note(f"{counted(len(links), 'broken link')} on {counted(len(pages), 'page')}.")


@app.command()
@click.option("--new-secret", is_flag=True, help="Replace the secret, and sign everybody out.")
@with_config
def admin(config: Config, new_secret: bool) -> None:
    """Print the secret that opens /admin on the search site.

    \b
    Example:
      webmine admin
    """
    from webmine.web.secret import admin_secret

    echo(admin_secret(config, new=new_secret))
