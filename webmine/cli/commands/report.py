"""``webmine report``"""

from __future__ import annotations

import click

from webmine.cli.app import app, json_option, setting_option, with_config
from webmine.cli.output import echo, note, print_json
from webmine.config import Config


@app.command()
@click.option("-o", "--output", metavar="FOLDER", help="[default: NAME-report]")
@click.option("--compare", metavar="OTHER", help="Set this crawl beside it, on shared axes.")
@setting_option(
    "--language",
    "WEBMINE_LANGUAGE",
    metavar="CODE",
    help="The wanted language. [default: the crawl's, else the commonest]",
)
@click.option(
    "--format",
    "formats",
    type=click.Choice(("svg", "png", "pdf"), case_sensitive=False),
    multiple=True,
    default=("svg",),
    help="The plots' files; may be repeated. [default: svg]",
)
@json_option
@with_config
def report(
    config: Config, output: str | None, compare: str | None, formats: tuple[str, ...], as_json: bool
) -> None:
    """Write a crawl's statistics and plots as one HTML page.

    Beside the page go the figures as JSON and CSV, and the plots as files. With --json, the
    figures are printed, and files are written only if -o is given.

    \b
    Example:
      webmine report -o report
      webmine report --name focused --compare random --format png
    """
    from webmine.report.writing import Report
    from webmine.store.database import open_database

    db = open_database(config)
    other = open_database(config, compare) if compare else None
    made = Report(db, config, other)
    harvest = made.crawls[0]["harvest"]
    if config["WEBMINE_LANGUAGE"] and not harvest["pages"]:
        present = ", ".join(made.crawls[0]["languages"])
        note(f"No page is in {harvest['language']!r}. The crawl has: {present}.")
    if output or not as_json:
        names = f"{db.name}-{other.name}" if other else db.name
        page = made.write(output or f"{names}-report", formats)
        (note if as_json else echo)(str(page))
    if as_json:
        print_json(made.as_json())
