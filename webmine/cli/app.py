"""The command groups, and the options that all commands share."""

from __future__ import annotations

import functools
import signal
from collections.abc import Callable
from typing import Any

import click

from webmine.cli.output import naming_crawl, note
from webmine.config import Config
from webmine.errors import UsageError, WebmineError

Command = Callable[..., Any]


# The commands in ``webmine --help``, by job, with the everyday ones first.
SECTIONS = {
    "Crawl and search": "demo crawl search serve status why refresh",
    "Run site search": "index remove pin synonyms queries broken-links admin",
    "Build a corpus": "export language dedup import report estimate-size",
    "Study the link graph": "rank graph-stats inlinks invertlinks",
    "Manage": "crawls seeds services prune check-url",
    "Work in rounds, as in Nutch": "inject generate fetch parse updatedb readdb readlinkdb readseg "
    "mergesegs nutch",
}


def interrupt_on_sigterm(context: click.Context) -> None:
    """Clean up as after Ctrl-C when a service manager or ``timeout`` stops the command."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))


class _GroupInSections(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.commands[name].get_short_help_str(limit=200))
                        for name in names.split()
                    ]
                )


@click.group(
    cls=_GroupInSections,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="webmine")
def app() -> None:
    """Crawl a site, a file tree or a slice of the web; mine it; search it.

    \b
    Example:
      webmine crawl https://example.org/ --max-pages 200
      webmine search "opening hours"
    """


@app.group()
@click.pass_context
def export(context: click.Context) -> None:
    """Write a crawl's pages, graph or archive to files.

    \b
    Example:
      webmine export pages -o pages.jsonl
    """
    interrupt_on_sigterm(context)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def setting_option(flag: str, setting: str, **attributes: Any) -> Callable[[Command], Command]:
    """Declare a flag that overrides a setting. The command finds the value in its ``config``."""

    def remember(context: click.Context, option: click.Parameter, value: Any) -> None:
        source = context.get_parameter_source(option.name or "")
        if source is click.core.ParameterSource.COMMANDLINE:
            context.meta.setdefault(__name__, {})[setting] = value

    return click.option(flag, callback=remember, expose_value=False, **attributes)


def with_config(command: Command) -> Command:
    """Add the common options, and pass the resulting ``Config`` as the first argument."""

    @setting_option("--name", "WEBMINE_CRAWL", metavar="NAME", help="The crawl. [default: default]")
    @click.option("-s", "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A setting.")
    @setting_option("--config", "WEBMINE_CONFIG", metavar="FILE", help="A TOML file of settings.")
    @setting_option("--nutch-conf", "WEBMINE_NUTCH_CONF", metavar="DIR", help="Nutch's settings.")
    @functools.wraps(command)
    def configured(pairs: tuple[str, ...], **arguments: Any) -> Any:
        # A group's options count for its command too, as in `crawls -s KEY=VALUE delete`.
        meta = click.get_current_context().meta
        flags, given = meta.get(__name__, {}), meta.setdefault(f"{__name__}.pairs", {})
        given.update(map(_split, pairs))
        config = Config.load(given | flags)
        if "WEBMINE_HOME" in config.chosen and not config["WEBMINE_HOME"]:
            note("Warning: WEBMINE_HOME is set to nothing, so the default home is used.")
        try:
            return command(config, **arguments)
        except WebmineError as error:
            error.args = (naming_crawl(str(error), flags.get("WEBMINE_CRAWL", "default")),)
            raise

    return configured


def repeatable(command: Command) -> Command:
    """Run a command again if webmine's own MongoDB dies between the steps that wait for it."""

    @functools.wraps(command)
    def repeated(config: Config, **arguments: Any) -> Any:
        from webmine.store.outages import retry_on_outage

        run = functools.partial(command, config, **arguments)
        return run() if config["WEBMINE_MONGO_URI"] else retry_on_outage(config, run)

    return repeated


def _split(pair: str) -> tuple[str, str]:
    key, equals, value = pair.partition("=")
    if not equals:
        raise UsageError(f"-s {pair} has no value: write -s KEY=VALUE.")
    return key, value
