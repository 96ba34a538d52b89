"""Prints what programs can rely on, one fact a line. tests/compatibility holds each release's.

python scripts/record_interface.py > tests/compatibility/RELEASE.txt

It describes the webmine that Python imports: put another checkout on PYTHONPATH to record that.
"""

from __future__ import annotations

import csv
import inspect
import io
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import click
import pyarrow.parquet
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader

import webmine
from webmine import settings
from webmine.cli import load_commands
from webmine.cli.nutch import COMMANDS
from webmine.config import Config
from webmine.demo import serve_site
from webmine.web import create_app

Run = Callable[..., str]

# Run in this order, on the demo site. Each prints JSON or JSON Lines.
JSON_COMMANDS = (
    "crawl {site} --delay 0 --json",
    "check-url {page}?utm_source=x --json",
    "crawls --json",
    "crawls list --json",
    "dedup --sample 2 --json",
    "estimate-size --suggest --target-hits 3 --json",
    "estimate-size crawl:{name} crawl:{name} --query lighthouse --query tide --json",
    "export pages",
    "export pages --fields all",
    "graph-stats --json",
    "index --json",
    "inlinks {page} --json",
    "language {page} --json",
    "rank --json",
    "readdb --stats --by-host --json",
    "readdb --top 3 --json",
    "readdb --url {page} --json",
    "readdb --dump --format json",
    "readlinkdb --url {page} --json",
    "readseg --json",
    "readseg --get {page} --json",
    "report -o report --json",
    "search lighthouse --explain --json",
    "services start --json",
    "services status --json",
    "status --json",
    "why {page} --json",
    "why {site}staff/rota.html --json",
    "generate --add-days 1000 --json",
    "prune --bodies --dry-run --json",
    "import site.warc.gz --json",
)
CSV_COMMANDS = (
    "export pages --format csv",
    "export graph --format csv",
    "readdb --dump --format csv",
)
JSON_ROUTES = (
    "/api/search?q=lighthouse&explain=1",
    "/api/anchors?url={page}",
    "/api/status",
    "/api/search",
)


def declared() -> set[str]:
    """Return the facts that need no crawl."""
    return {*_commands(load_commands(), "webmine"), *_nutch(), *_settings(), *_public_names()}


def _commands(command: click.Command, path: str) -> Iterator[str]:
    yield f"command {path}"
    for option in command.params:
        if isinstance(option, click.Option):
            for flag in (*option.opts, *option.secondary_opts):
                yield f"flag {path} {flag}{'' if option.is_flag else ' VALUE'}"
            for choice in getattr(option.type, "choices", ()):
                yield from (f"choice {path} {flag} {choice}" for flag in option.opts)
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")


def _nutch() -> Iterator[str]:
    for name, command in COMMANDS.items():
        yield f"command webmine nutch {name}"
        for flag in re.findall(r"(?<![\w-])-[a-zA-Z][\w-]*", f"{command.usage} {command.extra}"):
            yield f"flag webmine nutch {name} {flag}"


def _settings() -> Iterator[str]:
    values = {name: value for name, value in vars(settings).items() if name.isupper()}
    yield from (f"setting {name}" for name in values if name.startswith("WEBMINE_"))
    yield from (f"component {path}" for path in re.findall(r"'(webmine\.[\w.]+)'", repr(values)))
    yield from (f"pipeline {path} {order}" for path, order in settings.ITEM_PIPELINES.items())
    spiders = SpiderLoader.from_settings(Settings(values))
    for name in spiders.list():
        spider = spiders.load(name)
        yield f"spider {name}"
        yield f"component {spider.__module__}.{spider.__name__}"


def _public_names() -> Iterator[str]:
    for name in webmine.__all__:
        public = getattr(webmine, name)
        yield f"name webmine.{name}"
        if inspect.isclass(public) and issubclass(public, Exception):
            yield from (f"base {name} {base.__name__}" for base in public.__mro__[1:-2])
            continue
        yield from _signature(name, public)
        for member in _attributes(public) if inspect.isclass(public) else ():
            yield f"attribute {name}.{member}"
            if inspect.isfunction(method := getattr(public, member)):
                yield from _signature(f"{name}.{member}", method)


def _signature(name: str, function: Any) -> Iterator[str]:
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
    required = [each.name for each in named if each.default is each.empty]
    yield f"required {name}({', '.join(required)})"
    for position, each in enumerate(named):
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"parameter {name}({each.name}{default})"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"position {name}({each.name}) {position}"


def _attributes(value: Any) -> list[str]:
    inherited = dir(tuple)
    return [name for name in dir(value) if not name.startswith("_") and name not in inherited]


def observed(run: Run, name: str, folder: Path) -> set[str]:
    """Crawl the demo site as *name*, and return the keys of all that describes it.

    *run* takes a command's words, runs it on that crawl in *folder*, and returns its stdout.
    """
    facts: set[str] = set()
    with serve_site() as site:
        blanks = {"site": site, "page": f"{site}en/lighthouse.html", "name": name}
        for line in JSON_COMMANDS:
            if line.startswith("import"):
                run("export", "warc", "-o", "site.warc.gz")
            text = run(*line.format(**blanks).split())
            for document in text.splitlines() if text.startswith('{"') else [text]:
                facts.update(_keys(f"json webmine {line}: ", json.loads(document)))
        facts.update(_tables(run, folder), _web(name, blanks), _results(name, blanks))
    return facts


def _tables(run: Run, folder: Path) -> Iterator[str]:
    for line in CSV_COMMANDS:
        header = next(csv.reader(io.StringIO(run(*line.split()))))
        yield from (f"column webmine {line}: {at} {column}" for at, column in enumerate(header))
    run("export", "pages", "--fields", "all", "-o", "pages.parquet")
    for column in pyarrow.parquet.read_schema(folder / "pages.parquet").names:
        yield f"column webmine export pages --format parquet: {column}"


def _web(name: str, blanks: dict[str, str]) -> Iterator[str]:
    app = create_app(Config.load({"WEBMINE_CRAWL": name}))
    for rule in app.url_map.iter_rules():
        yield from (f"route {method} {rule}" for method in rule.methods - {"HEAD", "OPTIONS"})
    client = app.test_client()
    for route in JSON_ROUTES:
        yield from _keys(f"json {route}: ", client.get(route.format(**blanks)).json)
    for path, methods in client.get("/api/openapi.json").json["paths"].items():
        for parameter in methods["get"].get("parameters", ()):
            yield f"query /api{path} {parameter.get('name') or parameter['$ref'].split('/')[-1]}"


def _results(name: str, blanks: dict[str, str]) -> Iterator[str]:
    crawl, page = webmine.open_crawl(name), blanks["page"]
    choices = {"internal": True, "nofollow": True, "unfetched": True, "fold": True}
    ranking, inlinks = crawl.rank(store=False, **choices), crawl.inlinks(page)
    found = crawl.search("lighthouse", explain=True)
    results = {
        "open_crawl()": crawl,
        "rank()": ranking,
        "rank().top[]": ranking.top[0],
        "query_hits()": crawl.query_hits([page]),
        "inlinks()": inlinks,
        "inlinks().links[]": inlinks.links[0],
        "export_graph()": crawl.export_graph(io.BytesIO(), "graphml", **choices),
        "search()": found,
        "search().hits[]": found.hits[0],
    }
    for call, result in results.items():
        yield from (f"attribute {call}.{member}" for member in _attributes(result))
    for level in ("page", "host", "domain"):
        graph = crawl.graph(level, **choices)
        yield from (f"attribute graph({level}).vs {each}" for each in graph.vs.attributes())
        yield from (f"attribute graph({level}).es {each}" for each in graph.es.attributes())
    yield from _keys("json graph_statistics(): ", crawl.graph_statistics(**choices))
    yield from _keys("json search().as_json(): ", found.as_json())


def _keys(path: str, value: Any) -> Iterator[str]:
    """Yield the path of each key. One that is data, such as a host or a number, becomes *."""
    if isinstance(value, dict):
        for key, inner in value.items():
            step = key if re.fullmatch(r"[A-Za-z_]\w*", str(key)) else "*"
            yield f"{path}.{step}"
            yield from _keys(f"{path}.{step}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _keys(f"{path}[]", inner)


def main() -> None:
    name = f"interface-{uuid4().hex[:12]}"
    with TemporaryDirectory() as folder:

        def run(*words: str) -> str:
            command = [sys.executable, "-m", "webmine", *words, "--name", name]
            return subprocess.check_output(command, cwd=folder, text=True)

        facts = declared() | observed(run, name, Path(folder))
        run("crawls", "delete", name, "--yes")
    print("\n".join(sorted(facts)))


if __name__ == "__main__":
    main()
