"""``webmine status``, ``why`` and ``crawls``"""

from __future__ import annotations

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from webmine.cli.app import app, json_option, with_config
from webmine.cli.output import echo, note, print_json, print_table
from webmine.cli.summaries import print_status
from webmine.config import Config
from webmine.errors import WebmineError

if TYPE_CHECKING:
    from webmine.store.database import CrawlDb

_STORY_LABELS = {
    "state": "State",
    "found_on": "Found on",
    "depth": "Depth",
    "status": "Status",
    "fetched_at": "Fetched (UTC)",
    "changed_at": "Changed (UTC)",
    "due": "Due (UTC)",
    "failures": "Failures",
    "bad_links": "Bad links",
    "title": "Title",
    "language": "Language",
    "truncated": "Cut short",
}


@app.command()
@json_option
@with_config
def status(config: Config, as_json: bool) -> None:
    """Show a crawl's pages, queue, languages, reasons for leaving URLs out, and workers.

    \b
    Example:
      webmine status --json
    """
    from webmine.store.database import open_database
    from webmine.store.stats import crawl_status

    (print_json if as_json else print_status)(crawl_status(open_database(config)))


@app.command()
@click.argument("url")
@json_option
@with_config
def why(config: Config, url: str, as_json: bool) -> None:
    """Tell where URL was found, and what kept it from the crawl or the index.

    \b
    Example:
      webmine why https://example.org/staff/rota.html
    """
    from webmine.crawl.explain import explain_url
    from webmine.store.database import open_database

    story = explain_url(open_database(config), config, url)
    if as_json:
        print_json(story)
        return
    echo(f"{story['url']}\n{story['verdict']}")
    facts = story | (story["page"] or {})
    if story["seed"] and not story["via"]:
        facts["found_on"] = "given as a seed"
    rows = [(label, facts[key]) for key, label in _STORY_LABELS.items() if facts.get(key)]
    if story["state"] != "unknown":
        echo()
        print_table(None, rows + [("Redirect from", each) for each in story["via"] or ()])


@app.group(invoke_without_command=True)
@json_option
@with_config
def crawls(config: Config, as_json: bool) -> None:
    """List the crawls, or delete one.

    \b
    Example:
      webmine crawls
      webmine crawls delete old-site
    """
    context = click.get_current_context()
    context.default_map = {"list": {"as_json": as_json}}
    if context.invoked_subcommand is None:
        _list(config, as_json)


@crawls.command("list")
@json_option
@with_config
def list_crawls(config: Config, as_json: bool) -> None:
    """List the crawls.

    \b
    Example:
      webmine crawls list --json
    """
    _list(config, as_json)


@crawls.command()
@click.argument("names", nargs=-1, metavar="NAME...")
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even on a terminal.")
@with_config
def delete(config: Config, names: tuple[str, ...], yes: bool) -> None:
    """Delete crawls, with their pages and their search index.

    \b
    Example:
      webmine crawls delete old-site
    """
    from webmine.store.database import all_databases, is_crawl, open_database

    context = click.get_current_context()
    if context.get_parameter_source("name") is click.core.ParameterSource.COMMANDLINE:
        names += (config["WEBMINE_CRAWL"],)
    if not (names and all(names)):
        raise click.UsageError("Name the crawl to delete.")
    remains = {db.name: db for db in all_databases(config) if db.name in names and not is_crawl(db)}
    for db in [remains.get(name) or open_database(config, name) for name in dict.fromkeys(names)]:
        if not yes and sys.stdin.isatty():
            click.confirm(f"Delete crawl {db.name!r} for good?", abort=True, err=True)
        delete_crawl(db, config)
        note(f"Deleted crawl {db.name!r}.")


def delete_crawl(db: CrawlDb, config: Config) -> None:
    from webmine.search import drop_index
    from webmine.store.database import drop_database, is_crawl
    from webmine.store.health import is_watched
    from webmine.store.jobs import DELETING, job_lock
    from webmine.store.workers import has_running_step, live_workers

    # What is left of a crawl that was written to while it was deleted has nothing to wait for.
    with job_lock(db, config, DELETING) if is_crawl(db) else nullcontext():
        if live_workers(db) or has_running_step(db) or is_watched(db):
            raise WebmineError(f"Crawl {db.name!r} is running: stop it first.")
        drop_index(db, config)
        drop_database(db)


def _list(config: Config, as_json: bool) -> None:
    from webmine.store.stats import list_crawls

    found = list_crawls(config)
    if as_json:
        print_json(found)
    elif found:
        columns = ("name", "pages", "urls", "megabytes", "created", "seed")
        headers = ("Name", "Pages", "URLs", "MB", "Created (UTC)", "A seed")
        print_table(headers, [[crawl[column] for column in columns] for crawl in found])
    else:
        note("There is no crawl yet: run `webmine crawl URL`, or `webmine demo`.")
