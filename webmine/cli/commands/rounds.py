"""The steps of a round: ``inject``, ``generate``, ``fetch``, ``parse`` and ``updatedb``"""

from __future__ import annotations

from itertools import chain

import click

from webmine.cli import crawl_options
from webmine.cli.app import Command, app, json_option, with_config
from webmine.cli.output import echo, note, print_json
from webmine.cli.summaries import print_summary, tally_line
from webmine.config import Config
from webmine.errors import UsageError
from webmine.utils.terminal import counted


def _batch_argument(command: Command) -> Command:
    return click.argument("batch", required=False, metavar="[BATCH|all]")(command)


def _chosen(batch: str | None, every: bool) -> str | None:
    if every and batch not in (None, "all"):
        raise UsageError("--all takes every unfinished batch: leave out either it or the batch.")
    return "all" if every else batch


_all_option = click.option("--all", "every", is_flag=True, help="Every unfinished batch.")


@app.command()
@click.argument("seeds", nargs=-1, metavar="SEED...", type=click.Path(readable=False))
@click.option("--dmoz", type=click.Path(), metavar="FILE", help="A DMOZ or Curlie RDF dump.")
@click.option("--topic", "topics", multiple=True, help="Only this DMOZ topic, such as Top/Science.")
@click.option("--subset", type=click.IntRange(1), metavar="N", help="One DMOZ URL in N.")
@click.option("--include-adult", is_flag=True, help="Keep DMOZ's Top/Adult.")
@click.option("--update", is_flag=True, help="Give known URLs the seeds' score and metadata.")
@click.option("--overwrite", is_flag=True, help="Replace known URLs' values, and queue them.")
@crawl_options.order_options
@crawl_options.bound_options
@crawl_options.fetch_options
@with_config
def inject(
    config: Config,
    seeds: tuple[str, ...],
    dmoz: str | None,
    topics: tuple[str, ...],
    subset: int | None,
    include_adult: bool,
    update: bool,
    overwrite: bool,
) -> None:
    """Add seeds to a crawl. The later steps use the flags and settings given here.

    \b
    Example:
      webmine inject https://example.org/ --name rounds --depth 3
    """
    from webmine import steps
    from webmine.nutch.dmoz import read_dmoz
    from webmine.store.database import open_database
    from webmine.urls.seeds import read_seeds

    if (topics or subset or include_adult) and not dmoz:
        raise UsageError(
            "--topic, --subset and --include-adult choose from a dump: add --dmoz FILE."
        )
    listed = list(read_seeds(seeds))
    found = chain(listed, read_dmoz(dmoz, topics, subset or 1, include_adult) if dmoz else ())
    if (first := next(found, None)) is None:
        raise UsageError("There are no seeds: give a URL, a seed file or a folder of them.")
    db = open_database(config, create=True)
    new, known = steps.inject(db, config, chain([first], found), overwrite, update)
    echo(f"Injected {counted(new, 'new URL')}" + (f"; {known:,} known before." if known else "."))


@app.command()
@click.option("--top-n", type=click.IntRange(1, 2**62), metavar="N", help="At most N URLs.")
@click.option("--per-host", type=click.IntRange(0), metavar="N", help="At most N from a host.")
@click.option(
    "--add-days",
    type=click.FloatRange(0, 36_500),
    default=0,
    metavar="DAYS",
    help="Look this far ahead.",
)
@crawl_options.order_options
@crawl_options.refresh_option
@json_option
@with_config
def generate(
    config: Config, top_n: int | None, per_host: int | None, add_days: float, as_json: bool
) -> None:
    """Mark the best due URLs as a batch, and print its id. With none due, print nothing.

    \b
    Example:
      webmine generate --name rounds --top-n 1000 --per-host 100
    """
    from webmine import steps
    from webmine.store.database import open_database

    batch = steps.generate(open_database(config), config, top_n, per_host or None, add_days)
    if as_json:
        print_json({"batch": batch.id, "urls": batch.size, "why_empty": batch.why_empty or None})
    elif batch.id:
        note(f"Generated {counted(batch.size, 'URL')}.")
        echo(batch.id)
    else:
        note(f"No batch was made. {batch.why_empty}")


@app.command()
@_batch_argument
@_all_option
@crawl_options.fetch_options
@with_config
def fetch(config: Config, batch: str | None, every: bool) -> None:
    """Download a batch, by default the latest.

    \b
    Example:
      webmine fetch --name rounds
    """
    from webmine import steps

    echo(f"Fetched {tally_line(steps.fetch(config, _chosen(batch, every)))}.")


@app.command()
@_batch_argument
@click.option(
    "--all", "every", is_flag=True, help="Every waiting batch, and every stored body anew."
)
@crawl_options.no_index_option
@with_config
def parse(config: Config, batch: str | None, every: bool) -> None:
    """Parse a fetched batch, by default the latest; or all stored bodies again.

    \b
    Example:
      webmine parse --name rounds
      webmine parse --all -s LANGUAGE_MODEL=letters
    """
    from webmine import steps

    if not every:
        echo(f"Parsed {tally_line(steps.parse(config, batch))}.")
    elif batch:
        raise UsageError("--all parses everything: leave out either it or the batch.")
    else:
        print_summary(steps.parse_again(config), fetches=False)


@app.command()
@_batch_argument
@_all_option
@crawl_options.accept_losses_option
@with_config
def updatedb(config: Config, batch: str | None, every: bool) -> None:
    """Queue a parsed batch's links, and schedule its URLs. By default the latest batch.

    \b
    Example:
      webmine updatedb --name rounds
    """
    from webmine import steps

    echo(f"Updated the crawl with {tally_line(steps.updatedb(config, _chosen(batch, every)))}.")
