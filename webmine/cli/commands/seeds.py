"""``webmine seeds``"""

from __future__ import annotations

import click

from webmine.cli.app import app, json_option, with_config
from webmine.cli.output import echo, note, print_json
from webmine.config import Config


@app.command()
@click.argument("sources", nargs=-1, metavar="[SEED]...", type=click.Path(readable=False))
@click.option("--drop", is_flag=True, help="Drop these seeds: URLs, or lists of them.")
@json_option
@with_config
def seeds(config: Config, sources: tuple[str, ...], drop: bool, as_json: bool) -> None:
    """List a crawl's seeds, or drop some.

    \b
    Example:
      webmine seeds
      webmine seeds --drop https://old.example.org/
    """
    from webmine.store.database import open_database
    from webmine.store.seeds import seed_urls

    if sources and not drop:
        raise click.UsageError("Add --drop to drop seeds. `webmine crawl` adds them.")
    db = open_database(config)
    if drop:
        from webmine.steps.seeds import drop_seeds
        from webmine.urls.seeds import read_seeds

        for line in drop_seeds(db, config, read_seeds(sources)):
            note(line)
    if as_json:
        print_json(sorted(seed_urls(db)))
    elif not drop:
        for url in sorted(seed_urls(db)):
            echo(url)
