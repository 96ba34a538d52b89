"""``webmine estimate-size``"""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webmine.cli.app import app, json_option, setting_option, with_config
from webmine.cli.output import echo, note, print_json, print_table
from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.utils.files import replacing

if TYPE_CHECKING:
    from webmine.size.study import Study

_DEFAULT_TARGET = 200
_SIZES = click.FloatRange(1, 1e15)


@app.command("estimate-size")
@click.argument("sources", nargs=-1, metavar="[FIRST SECOND]")
@click.option("--language", metavar="CODE", help="Count pages of this language only.")
@click.option("--queries", "query_file", metavar="FILE", help="Queries to compare, one a line.")
@click.option("--query", "queries", multiple=True, metavar="WORDS", help="One such query.")
@click.option("--hits", metavar="SOURCE", help="An engine, or a file of its hit counts.")
@click.option("--index-size", type=_SIZES, metavar="N", help="FIRST's size, if known: 2.5e9.")
@click.option("--suggest", is_flag=True, help="Suggest queries, from the words of the crawl.")
@click.option("--target-hits", type=_SIZES, metavar="N", help="Hits to aim for. [default: 200]")
@click.option("--top", type=click.IntRange(1), default=20, help="Suggestions. [default: 20]")
@click.option("-o", "--output", metavar="FILE", help="Save the suggestions, for --queries.")
@click.option(
    "--limit", type=click.IntRange(1), default=1000, help="Results a query. [default: 1000]"
)
@click.option("--exact-urls", is_flag=True, help="Tell http from https, and www. from none.")
@setting_option("--delay", "DOWNLOAD_DELAY", metavar="SECONDS", help="Between requests.")
@json_option
@with_config
def estimate_size(
    config: Config,
    sources: tuple[str, ...],
    language: str | None,
    query_file: str | None,
    queries: tuple[str, ...],
    hits: str | None,
    index_size: float | None,
    suggest: bool,
    target_hits: float | None,
    top: int,
    output: str | None,
    limit: int,
    exact_urls: bool,
    as_json: bool,
) -> None:
    """Estimate the size of a language's web from the overlap of two engines' results.

    FIRST and SECOND are each a file of results (CSV, JSON Lines, a list of URLs), the address
    of an OpenSearch or SearXNG engine, or crawl:NAME.

    --hits estimates an engine's index size from its hit counts and the crawl's word
    frequencies. Given for FIRST, it scales the estimate to the whole web.

    \b
    Example:
      webmine estimate-size crawl:random crawl:focused --language de
      webmine estimate-size --suggest --language de --index-size 1e9 -o words.txt
      webmine estimate-size first.csv second.csv --hits first-hits.csv --language de
    """
    from webmine.size.estimators import Estimate
    from webmine.size.files import read_queries
    from webmine.size.study import Study

    if len(sources) != (0 if suggest or (hits and not sources) else 2):
        raise UsageError("Name two sources of results, or none with --hits or --suggest.")
    if hits and index_size:
        raise UsageError("--hits and --index-size both give the index's size: keep one.")
    if output and not suggest:
        raise UsageError("-o saves the queries of --suggest: for an estimate, use --json > FILE.")
    asked = [*filter(str.strip, queries), *(read_queries(query_file) if query_file else ())]
    language = language.strip().lower() if language else None
    study = Study(config, language, asked, limit, exact_urls, progress=note)
    size = Estimate(index_size, index_size, index_size) if index_size else None
    index: dict[str, Any] = {}
    if hits:
        size, index = study.index_size(hits)
    if suggest:
        _suggest(study, size.value if size else None, target_hits, top, output, as_json)
        return
    overlap = study.overlap([_source(config, each) for each in sources], size) if sources else {}
    if as_json:
        print_json(overlap | {"index": index} if overlap and index else overlap or index)
    else:
        _print_estimates(overlap, index)


def _source(config: Config, source: str) -> str:
    """A bare word that is no file may name a crawl."""
    if source.replace("-", "").replace("_", "").isalnum() and not Path(source).exists():
        from webmine.store.database import crawl_names

        if source.lower() in crawl_names(config):
            return f"crawl:{source}"
    return source


def _suggest(
    study: Study,
    size: float | None,
    target: float | None,
    top: int,
    output: str | None,
    as_json: bool,
) -> None:
    vocabulary = study.vocabulary()
    if size is None:
        size = vocabulary.population
        note(f"For an index of the crawl's size, {size:,} pages. --index-size sets another.")
    found = vocabulary.suggest(size, target or min(_DEFAULT_TARGET, size / 20), top)
    if not found:
        raise WebmineError("Too few words recur in the crawl to suggest any: crawl more pages.")
    if output:
        with replacing(output) as file:
            file.write("".join(f"{each.query}\n" for each in found).encode())
    if as_json:
        print_json([each._asdict() for each in found])
    else:
        print_table(("query", "pages with its rarest word", "expected hits"), found)


def _print_estimates(overlap: dict[str, Any], index: dict[str, Any]) -> None:
    lines = []
    if index:
        rows = (each.values() for each in index["words"])
        print_table(("word", "hits", f"pages of {index['reference_pages']:,}", "index size"), rows)
        echo()
        lines.append(f"Pages in the index of {index['source']}: {_interval(index)}")
    if overlap:
        if overlap["queries"]:
            rows = (each.values() for each in overlap["queries"])
            print_table(("query", "first", "second", "both"), rows)
            echo()
        sides = (overlap["first"], overlap["second"])
        counts = [(each["source"], each["urls"], f"{each['coverage']:.1%}") for each in sides]
        print_table(("source", "URLs", "coverage"), [*counts, ("both", overlap["overlap"], "")])
        echo()
        what = "that match the queries" if overlap["queries"] else "that the sources drew from"
        lines.append(f"Pages {what}: {_interval(overlap)}")
        if "web" in overlap:
            lines.append(f"Pages in all: {_interval(overlap['web'])}")
    echo("\n".join(lines))
    for heading, key in (("Notes", "notes"), ("Assumptions", "assumptions")):
        if items := overlap.get(key, []) + index.get(key, []):
            echo(f"\n{heading}:")
            for item in items:
                echo(textwrap.fill(item, 100, initial_indent="- ", subsequent_indent="  "))


def _interval(size: dict[str, Any]) -> str:
    if size["low"] is None:
        return f"about {size['estimate']:,}"
    return f"about {size['estimate']:,} (95% interval: {size['low']:,} to {size['high']:,})"
