"""``webmine search`` and ``index``"""

from __future__ import annotations

import shlex
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial

import click

from webmine.cli.app import app, json_option, repeatable, setting_option, with_config
from webmine.cli.output import echo, note, print_json
from webmine.config import Config
from webmine.errors import UsageError
from webmine.search.results import MATCHES, RANKS, SORTS, Hit, Match, Rank, Results, Sort, segments
from webmine.utils.terminal import counted, live_line, printable

_COUNT = click.IntRange(0, 2**31 - 1)
_INDENT = "    "
_WIDEST = 110


class _QueryCommand(click.Command):
    """Takes `-word` for a part of the query, where click would read `-s` or `-h` into it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [f" {each}" if _excludes(each) else each for each in args])


def _excludes(argument: str) -> bool:
    is_option = argument in ("-s", "-h") or (argument.startswith("-s") and "=" in argument)
    return argument[:1] == "-" and argument[1:2] != "-" and not is_option


@app.command(cls=_QueryCommand)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option(
    "--match",
    type=click.Choice(MATCHES, case_sensitive=False),
    default="all",
    help="Whether a page needs all words or any; auto forgives slips and questions. [default: all]",
)
@click.option(
    "--rank",
    type=click.Choice(RANKS, case_sensitive=False),
    default="combined",
    help="What orders the hits. hybrid also finds pages by meaning. [default: combined]",
)
@click.option(
    "--sort",
    type=click.Choice(SORTS, case_sensitive=False),
    default="score",
    help="date puts the newest first. [default: score]",
)
@click.option("--limit", type=_COUNT, metavar="N", default=10, help="Hits to show. [default: 10]")
@click.option("--offset", type=_COUNT, metavar="N", default=0, help="Skip this many first.")
@setting_option(
    "--per-host",
    "WEBMINE_SEARCH_PER_HOST",
    type=_COUNT,
    metavar="N",
    help="Most hits from a host when several hosts match; 0: no limit. [default: 2]",
)
@click.option("--explain", is_flag=True, help="Show the factors of each score.")
@json_option
@with_config
def search(
    config: Config,
    words: tuple[str, ...],
    match: Match,
    rank: Rank,
    sort: Sort,
    limit: int,
    offset: int,
    explain: bool,
    as_json: bool,
) -> None:
    """Search a crawl, or several with --name A,B. Without a query, ask for one after another.

    A query may have "phrases", -word, OR, (brackets), prefix*, "near words"~5, and the fields
    title: url: anchor: site: lang: type: and date:.

    \b
    Example:
      webmine search opening hours
      webmine search '"tide table" -ferry lang:en' --explain
    """
    from webmine.search import Searcher

    find = partial(
        Searcher(config).search,
        match=match,
        rank=rank,
        sort=sort,
        limit=limit,
        offset=offset,
        explain=explain,
    )
    for query in [" ".join(word.strip() for word in words)] if words else _prompts(find):
        results = find(query)
        if as_json:
            print_json(results.as_json())
        else:
            print_results(results)


def _prompts(find: Callable[[str], Results]) -> Iterator[str]:
    if not sys.stdin.isatty():
        from webmine.utils.files import decode_text

        lines = [line.strip() for line in decode_text(sys.stdin.buffer.read()).splitlines()]
        if not any(lines):
            raise UsageError("There is no query: give one, or pipe in one on each line.")
        yield from filter(None, lines)
        return
    with suppress(ImportError):
        import readline  # noqa: F401  Importing it gives input() a history and line editing.
    find("")  # A crawl that cannot be searched says so before the first prompt.
    note("Type a query. An empty line or Ctrl-D ends.")
    with suppress(EOFError):
        while query := input("search> ").strip():
            yield query


def print_results(results: Results) -> None:
    """Print the hits on stdout, and what there is to say about them on stderr."""
    for number, hit in enumerate(results.hits, results.offset + 1):
        _print_hit(number, hit, several_crawls=len({each.crawl for each in results.hits}) > 1)
    note(_summary(results))
    for each in results.notes:
        note(each.text)
    if any(each.kind == "widened" for each in results.notes):
        note("--match all searches for just what you typed.")
    if results.suggestion:
        note(f"Did you mean: {results.suggestion}")
    if results.any_total:
        note(f"--match any finds {counted(results.any_total, 'page')} with some of the words.")


def _summary(results: Results) -> str:
    if not results.total:
        return f"No page matches {results.query}" if results.query else "The query is empty."
    total = f"{'' if results.total_is_exact else 'about '}{counted(results.total, 'page')}"
    if not results.hits:
        return f"No hits to show, of {total}."
    last = results.offset + len(results.hits)
    more = f" --offset {last} shows more." if results.has_more else ""
    return f"Hits {results.offset + 1:,} to {last:,} of {total}.{more}"


def _print_hit(number: int, hit: Hit, *, several_crawls: bool) -> None:
    title = "".join(
        click.style(printable(piece), bold=True, fg="yellow" if marked else None)
        for piece, marked in segments(hit.title or hit.url, hit.title_highlights)
    )
    click.echo(f"{number:>2}. {' '.join(title.splitlines())}")
    address = hit.passage_url or hit.url
    facts = [f"score {hit.score:.4g}", *([hit.crawl] if several_crawls else [])]
    click.echo(f"{_INDENT}{click.style(printable(address), fg='cyan')}  ({', '.join(facts)})")
    for line in _snippet_lines(hit):
        click.echo(_INDENT + line)
    for factor in hit.explanation or ():
        parts = ", ".join(f"{name.replace('_', ' ')} {n:.4g}" for name, n in factor.parts.items())
        echo(f"{_INDENT}{factor.value:9.4f}  {factor.name}{f' ({parts})' if parts else ''}")
    if hit.more_from_site:
        echo(f"{_INDENT}More from this site: --per-host 0 {shlex.quote(hit.more_from_site)}")
    echo()


def _snippet_lines(hit: Hit) -> Iterator[str]:
    width = max(min(shutil.get_terminal_size().columns, _WIDEST) - len(_INDENT), 20)
    start = 0
    for line in textwrap.wrap(hit.snippet, width):
        start = hit.snippet.index(line, start)
        spans = [
            (max(first - start, 0), last - start)
            for first, last in hit.highlights
            if last > start and first < start + len(line)
        ]
        yield "".join(
            click.style(printable(piece), bold=True, fg="yellow") if marked else printable(piece)
            for piece, marked in segments(line, spans)
        )
        start += len(line)


@app.command()
@click.option("--rebuild", is_flag=True, help="Index every page anew, then swap the index in.")
@click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Also embed passages for --rank hybrid, from now on; or delete their vectors.",
)
@json_option
@with_config
@repeatable
def index(config: Config, rebuild: bool, semantic: bool | None, as_json: bool) -> None:
    """Bring the search index up to date. `webmine crawl` does this by itself.

    \b
    Example:
      webmine index
      webmine index --semantic
      webmine index -s FIELDS='{"author": "meta:author"}'
    """
    from webmine import graph
    from webmine.search import index_crawl
    from webmine.store.database import open_database
    from webmine.store.descriptions import find_shared_descriptions
    from webmine.store.ranks import has_unranked_pages
    from webmine.store.vectors import drop_vectors

    if semantic is not None:
        config = config.replace(WEBMINE_SEMANTIC=semantic)
    if config["WEBMINE_SEMANTIC"]:
        from webmine.search.semantic.model import require_libraries

        require_libraries()
    db = open_database(config)
    if semantic is False:
        drop_vectors(db)
    with live_line() as show:
        show("Collecting anchor texts")
        # Ranks that cover every page stay: `webmine rank` may have made them to order.
        if has_unranked_pages(db):
            with graph.warning_if_too_large():
                graph.rank_crawl(db, config)
        else:
            find_shared_descriptions(db)
            graph.invert_links(db, config)
        summary = index_crawl(db, config, rebuild, lambda seen: show(f"Indexing: {seen:,} pages"))
    if as_json:
        print_json(asdict(summary))
    else:
        note(
            f"The index has {counted(summary.indexed, 'page')}: {summary.added:,} added, "
            f"{summary.updated:,} updated, {summary.removed:,} removed."
        )
        if (vectors := summary.vectors) and vectors.passages:
            note(
                f"Search by meaning has {counted(vectors.passages, 'passage')}: "
                f"{vectors.embedded:,} embedded now with {vectors.model}."
            )
    if summary.meilisearch_error or (summary.vectors and summary.vectors.error):
        sys.exit(1)
