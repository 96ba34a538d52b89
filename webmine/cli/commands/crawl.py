"""``webmine crawl`` and ``webmine demo``"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import click

from webmine.cli import crawl_options
from webmine.cli.app import app, interrupt_on_sigterm, json_option, repeatable, with_config
from webmine.cli.output import echo, note
from webmine.cli.summaries import print_summary
from webmine.config import Config
from webmine.errors import UsageError

_DEMO_QUERY = "lighthouse lens"

serve_option = click.option("--serve", is_flag=True, help="Also serve the search page.")


@app.command()
@click.argument("seeds", nargs=-1, metavar="SEED...", type=click.Path(readable=False))
@crawl_options.order_options
@crawl_options.bound_options
@crawl_options.fetch_options
@crawl_options.refresh_option
@crawl_options.accept_losses_option
@crawl_options.no_index_option
@click.option("--watch", is_flag=True, help="Keep running, and keep the crawl fresh.")
@serve_option
@json_option
@with_config
@repeatable
def crawl(config: Config, seeds: tuple[str, ...], watch: bool, serve: bool, as_json: bool) -> None:
    """Crawl, rank and index. Run again, it resumes and refreshes what is due.

    A SEED is a URL, a file of URLs, a folder of such files, or a folder of documents.
    With no SEED, the crawl goes on with the seeds and settings that it had.

    \b
    Example:
      webmine crawl https://example.org/ --max-pages 200
      webmine crawl https://example.org/ --watch --serve
      webmine crawl seeds.txt --name german --scope any --strategy language --language de
    """
    if watch and as_json:
        raise UsageError("--watch never ends, so it prints no JSON: use `webmine status --json`.")
    if watch:
        _watch(config, seeds, serve)
        return
    from webmine.parse.pool import start_early

    start_early(config)
    from webmine import steps

    summary = steps.crawl(config, seeds)
    print_summary(summary, as_json)
    if summary.stats.pages == 1 and not summary.limit_reached and config["WEBMINE_MAX_DEPTH"] != 0:
        from webmine.crawl.explain import explain_only_page

        if cause := explain_only_page(summary.db, config):
            note(cause)
    if serve:
        if summary.error:
            note(str(summary.error))
        _serve(config)
    elif summary.error:
        raise summary.error
    elif summary.indexed and not as_json:
        note(
            f"Next: webmine search WORDS{_name_flag(config)}, or webmine serve{_name_flag(config)}"
        )


@app.command()
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@crawl_options.fetch_options
@crawl_options.accept_losses_option
@crawl_options.no_index_option
@json_option
@with_config
def refresh(config: Config, urls: tuple[str, ...], as_json: bool) -> None:
    """Fetch some URLs now, and change none of the crawl's rules.

    Their new links are queued for the next crawl.

    \b
    Example:
      webmine refresh https://example.org/news.html
    """
    from webmine import steps

    summary = steps.refresh(config, urls)
    print_summary(summary, as_json)
    if summary.error:
        raise summary.error


@app.command()
@serve_option
@with_config
def demo(config: Config, serve: bool) -> None:
    """Crawl a small bundled site, then search it and write its report. Needs no web.

    \b
    Example:
      webmine demo --serve
    """
    from webmine import servers, steps
    from webmine.cli.commands.search import print_results
    from webmine.demo import serve_site
    from webmine.report import write_report
    from webmine.search import Searcher

    config = Config({"WEBMINE_CRAWL": "demo", "DOWNLOAD_DELAY": 0} | config.chosen)
    config = config.replace(WEBMINE_NO_PROXY=["127.0.0.1"], WEBMINE_INDEX=True)
    _clear_earlier_demo(config)
    with serve_site() as url:
        note(f"Crawling the demo site, served at {url}")
        summary = steps.crawl(config, [url])
        print_summary(summary)
        echo(f"\n$ webmine search {_DEMO_QUERY}{_name_flag(config)}")
        print_results(Searcher(config).search(_DEMO_QUERY, limit=3))
        folder = Path(servers.home(config), "reports", summary.db.name)
        echo(f"\nReport: {write_report(summary.db, config, folder)}")
        if serve:
            _serve(config)
        else:
            note(f"Next: webmine serve{_name_flag(config)}, or webmine crawl YOUR-URL")


def _clear_earlier_demo(config: Config) -> None:
    """The site gets a new port each time. A user's own crawl of that name is left alone."""
    from webmine.cli.commands.status import delete_crawl
    from webmine.store.database import crawl_names, open_database
    from webmine.store.metadata import is_demo, mark_as_demo

    if config["WEBMINE_CRAWL"].lower() in crawl_names(config):
        db = open_database(config)
        if not is_demo(db):
            raise UsageError(f"Crawl {db.name!r} is not the demo's: choose another with --name.")
        delete_crawl(db, config)
    mark_as_demo(open_database(config, create=True))


def _name_flag(config: Config) -> str:
    name = config["WEBMINE_CRAWL"]
    return "" if name == "default" else f" --name {name}"


def _watch(config: Config, seeds: tuple[str, ...], serve: bool) -> None:
    from webmine.cli import set_up_process
    from webmine.steps.watch import Watcher

    watcher = Watcher(config, seeds, set_up_process)
    interrupt_on_sigterm(click.get_current_context())
    watcher.start()
    try:
        with suppress(KeyboardInterrupt):
            _serve(config) if serve else watcher.wait()
    finally:
        watcher.stop()


def _serve(config: Config) -> None:
    from webmine.web import serve

    serve(config)
