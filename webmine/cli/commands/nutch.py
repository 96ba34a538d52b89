"""``webmine nutch``"""

from __future__ import annotations

import click

from webmine.cli.app import app, with_config
from webmine.cli.crawl_options import accept_losses_option
from webmine.config import Config


@app.command(context_settings={"allow_interspersed_args": False})
@click.argument("words", nargs=-1, type=click.UNPROCESSED, metavar="COMMAND [ARGUMENTS]...")
@accept_losses_option
@with_config
def nutch(config: Config, words: tuple[str, ...]) -> None:
    """Run a Nutch command line, as typed. Without one, list the commands.

    A crawl's folder names the crawl. Rule files and nutch-site.xml are read from ./conf or
    $NUTCH_HOME/conf. webmine's own options go before COMMAND.

    \b
    Example:
      webmine nutch crawl urls -dir mycrawl -depth 3 -topN 50
      webmine nutch readdb mycrawl/crawldb -stats
    """
    from webmine.cli.nutch import run

    source = click.get_current_context().get_parameter_source("name")
    named = source is click.core.ParameterSource.COMMANDLINE
    run(config, words, config["WEBMINE_CRAWL"] if named else None)
