"""``webmine check-url``: what the rules make of a URL."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from webmine.cli.app import app, json_option, setting_option, with_config
from webmine.cli.output import echo, note, print_json
from webmine.config import Config
from webmine.errors import UsageError
from webmine.utils.files import decode_text

if TYPE_CHECKING:
    from webmine.urls.checker import UrlVerdict


@app.command("check-url")
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@click.option("--seed", "seeds", multiple=True, metavar="SEED", help="Check this seed's scope too.")
@setting_option("--scope", "WEBMINE_SCOPE", metavar="KIND", help="prefix, host, domain or any.")
@click.option("--robots", type=click.File("rb"), help="Check this saved robots.txt too.")
@json_option
@with_config
def check_url(
    config: Config, urls: tuple[str, ...], seeds: tuple[str, ...], robots: Any, as_json: bool
) -> None:
    """Show what the normalisers and filters do to a URL, and which rule decided.

    Nothing is fetched. Give - to read URLs from standard input, one a line. With --name, that
    crawl's saved rules apply.

    \b
    Example:
      webmine check-url "https://example.org/a;jsessionid=1?utm_source=x"
      webmine check-url https://example.org/tmp/a -s EXCLUDE=/tmp/
    """
    from webmine.urls.checker import UrlChecker

    if click.get_current_context().get_parameter_source("name") is ParameterSource.COMMANDLINE:
        config = _with_rules_of_crawl(config)
    checker = UrlChecker(config, seeds, robots.read() if robots else None)
    verdicts = [checker.check(url) for argument in urls for url in _urls(argument)]
    if not verdicts:
        raise UsageError("Standard input holds no URL: give one a line.")
    if as_json:
        print_json([verdict.as_json() for verdict in verdicts])
        return
    for verdict in verdicts:
        _print(verdict)


def _with_rules_of_crawl(config: Config) -> Config:
    from webmine.crawl.saved_settings import with_saved_settings
    from webmine.store.database import find_database

    if db := find_database(config):
        return with_saved_settings(db, config)
    note(f"There is no crawl {config['WEBMINE_CRAWL']!r}, so no saved rules apply.")
    return config


def _urls(argument: str) -> list[str]:
    if argument != "-":
        return [argument]
    lines = map(str.strip, decode_text(sys.stdin.buffer.read()).split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def _print(verdict: UrlVerdict) -> None:
    echo(verdict.given)
    url = verdict.given
    for step in verdict.steps:
        if step.url != url:
            echo(f"  changed   {step.url}  ({step.rule})")
        elif step.kind == "filter" and not step.rejection:
            echo(f"  passed    {step.rule}")
        url = step.url
    if verdict.rejection:
        echo(f"  rejected  {verdict.rejection}")
    else:
        known_as = f"  (known as {verdict.normal_form})" if verdict.normal_form != url else ""
        echo(f"  accepted  {url}{known_as}")
