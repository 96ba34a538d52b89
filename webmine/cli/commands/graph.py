"""``webmine rank``, ``graph-stats`` and ``export graph``"""

from __future__ import annotations

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from webmine.cli.app import (
    Command,
    app,
    export,
    json_option,
    repeatable,
    setting_option,
    with_config,
)
from webmine.cli.output import echo, note, print_json, print_table
from webmine.config import Config
from webmine.errors import UsageError
from webmine.utils.terminal import counted

if TYPE_CHECKING:
    from webmine.store.database import CrawlDb

_COUNT = click.IntRange(0, 2**31 - 1)
_SWITCHES = {
    "internal": "Count links within a host. [default: internal]",
    "nofollow": "Count nofollow links. [default: no-nofollow]",
    "unfetched": "Make nodes of targets without a page. [default: no-unfetched]",
    "fold": "Merge redirects and duplicates into their target. [default: fold]",
}


def _choice(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


def _open(config: Config) -> CrawlDb:
    from webmine.store.database import open_database

    return open_database(config)


def _graph_options(command: Command) -> Command:
    for name, text in reversed(_SWITCHES.items()):
        setting = f"WEBMINE_GRAPH_{name.upper()}"
        command = setting_option(f"--{name}/--no-{name}", setting, help=text)(command)
    levels = _choice("page", "host", "domain")
    return click.option("--level", type=levels, default="page", help="[default: page]")(command)


@app.command()
@click.option("--top", type=_COUNT, default=20, help="How many to print; 0 for all. [default: 20]")
@click.option(
    "--by",
    type=_choice("pagerank", "hub", "authority", "in-degree"),
    default="pagerank",
    help="The score to sort by. [default: pagerank]",
)
@setting_option("--damping", "WEBMINE_DAMPING", metavar="NUMBER", help="[default: 0.85]")
@click.option(
    "--personalize",
    "--personalise",
    multiple=True,
    metavar="URL|FILE",
    help="Let PageRank's jumps land on these pages only.",
)
@_graph_options
@click.option("--store/--no-store", default=True, help="Keep pages' scores. [default: store]")
@click.option("--feed-frontier", is_flag=True, help="Queue URLs by PageRank for the best strategy.")
@click.option("--engine", type=_choice("igraph", "spark"), help="[default: igraph]")
@click.option("--master", metavar="URL", help="The Spark cluster. [default: local[*]]")
@json_option
@with_config
@repeatable
def rank(
    config: Config, by: str, personalize: tuple[str, ...], as_json: bool, **arguments: Any
) -> None:
    """Compute PageRank, HITS and in-degree, print the top pages, and store the scores.

    Options of the graph that the crawl was made with replace the defaults below.

    \b
    Example:
      webmine rank --top 10
      webmine rank --personalize https://example.org/ --no-store
      webmine rank --level host --unfetched --by authority
    """
    from webmine import graph
    from webmine.urls.seeds import read_seeds

    favourites = [seed.url for seed in read_seeds(personalize)] if personalize else []
    by = by.replace("-", "_")
    ranking = graph.rank(_open(config), config, by=by, personalize=favourites, **arguments)
    if as_json:
        print_json(asdict(ranking) | {"top": [each._asdict() for each in ranking.top]})
    elif ranking.top:
        name = "url" if ranking.level == "page" else ranking.level
        rows = ((*each[1:], each.url) for each in ranking.top)
        print_table(("pagerank", "hub", "authority", "in-degree", name), rows)
    stored = " The scores are stored." if ranking.stored else ""
    note(f"Ranked {_size(ranking.nodes, ranking.level, ranking.edges)}.{stored}")
    for warning in ranking.warnings:
        note(f"Warning: {warning}")
    if ranking.level != "page" and ranking.nodes == 1 and not config["WEBMINE_GRAPH_UNFETCHED"]:
        note(f"--unfetched adds the {ranking.level}s that are linked to but were not crawled.")


@app.command("graph-stats")
@_graph_options
@click.option(
    "--limit",
    type=_COUNT,
    default=20,
    help="Broken links to list, and pages for each; 0 for all. [default: 20]",
)
@json_option
@with_config
def graph_stats(config: Config, level: str, limit: int, as_json: bool) -> None:
    """Show the link graph's degrees, components, bow-tie and broken links.

    \b
    Example:
      webmine graph-stats
      webmine graph-stats --limit 0 --json
    """
    from webmine.graph import graph_statistics

    facts = graph_statistics(_open(config), level, config=config, limit=limit)
    if as_json:
        print_json(facts)
        return
    print_table(None, _overview(facts))
    if facts["nodes"]:
        echo()
        print_table(("degree", f"{level}s (in)", f"{level}s (out)"), _degree_rows(facts))
    _print_broken(facts["broken_links"])


def _overview(facts: dict[str, Any]) -> list[tuple[str, str]]:
    degree, parts = "mean {mean:,.1f}, highest {max:,}", "{count:,}, the largest of {largest:,}"
    return [
        ("Graph", _size(facts["nodes"], facts["level"], facts["edges"])),
        ("Without out-links", f"{facts['dangling']:,}"),
        ("In-degree", degree.format(**facts["in_degree"])),
        ("Out-degree", degree.format(**facts["out_degree"])),
        ("Weak components", parts.format(**facts["weak_components"])),
        ("Strong components", parts.format(**facts["strong_components"])),
        ("Bow-tie", ", ".join(f"{part} {size:,}" for part, size in facts["bow_tie"].items())),
        ("Broken links", "{count:,}".format(**facts["broken_links"])),
    ]


def _degree_rows(facts: dict[str, Any]) -> list[tuple[str, int, int]]:
    """Count the nodes in bins that double in width: 0, 1, 2-3, 4-7 and so on."""
    highest = max(facts["in_degree"]["max"], facts["out_degree"]["max"])
    rows = []
    for bits in range(highest.bit_length() + 1):
        low, high = 2**bits // 2, 2**bits - 1
        inward, outward = (
            sum(count for degree, count in facts[kind]["distribution"] if low <= degree <= high)
            for kind in ("in_degree", "out_degree")
        )
        rows.append((f"{low:,}-{high:,}" if low < high else str(low), inward, outward))
    return rows


def _print_broken(broken: dict[str, Any]) -> None:
    for target in broken["targets"]:
        echo()
        fault = ", ".join(str(target[key]) for key in ("status", "reason") if target[key])
        echo(f"Broken: {target['url']} ({fault or 'failed'}), linked from")
        for page in target["pages"]:
            echo(f"  {page}")
        if more := target["count"] - len(target["pages"]):
            echo(f"  and {more:,} more")
    if more := broken["urls"] - len(broken["targets"]):
        note(f"Broken URLs not shown: {more:,}. --limit 0 lists them all.")


@export.command("graph")
@click.option(
    "-o", "--output", metavar="PATH", help="The file, base name or folder. [default: stdout]"
)
@click.option(
    "--format",
    "kind",
    type=_choice("pairs", "csv", "arcs", "graphml", "parquet", "ascii", "bvgraph"),
    help="[default: by the suffix, else pairs]",
)
@_graph_options
@with_config
def export_graph(config: Config, output: str | None, kind: str | None, level: str) -> None:
    """Write the link graph for Gephi, WebGraph, Spark, pandas or a script.

    \b
    pairs    lines of two URLs, with a tab between them
    csv      the same pairs, with the header source,target
    arcs     NAME.arcs, lines of two numbers; NAME.urls, the sorted URLs
    graphml  with titles, languages and ranks
    parquet  a folder with the tables nodes and edges
    ascii    WebGraph's ASCIIGraph: NAME.graph-txt, NAME.urls
    bvgraph  WebGraph's BVGraph: NAME.graph, .offsets, .properties, .urls

    \b
    Example:
      webmine export graph -o site.graphml
      webmine export graph --format bvgraph -o site
    """
    from webmine import graph

    if output == "":
        raise UsageError("-o is empty: name a file.")
    target = sys.stdout.buffer if output in (None, "-") else str(output)
    done = graph.export_graph(_open(config), target, kind, level=level, config=config)
    if done.paths:
        note(f"Wrote {_size(done.nodes, level, done.edges)} to {', '.join(map(str, done.paths))}.")


def _size(nodes: int, level: str, edges: int) -> str:
    return f"{counted(nodes, level)} and {counted(edges, 'link')}"
