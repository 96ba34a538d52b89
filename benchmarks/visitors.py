"""Visitors' queries, with slips and questions, on a small campus site beside the Debian corpus.

python -m benchmarks.visitors FOLDER [--home FOLDER]

FOLDER holds pages.jsonl (id, title, text, published) and queries.jsonl (kind, query, wanted).
data/debian-queries.jsonl has 60 more, model-written and model-labelled, for the corpus itself.
A home that has a crawl named "debian" is not crawled again.
"""

from __future__ import annotations

import argparse
import json
import os
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.corpus import serve_corpus
from benchmarks.measure import WEBMINE, measure, scratch_home
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.graph import rank_crawl
from webmine.models import Link, Page
from webmine.search import Searcher
from webmine.search.results import Match
from webmine.store.database import crawl_names, open_database
from webmine.store.pages import PageWrite, iter_pages, save_pages

_CAMPUS = "http://campus.example/"
_MATCHES: tuple[Match, ...] = ("all", "auto")


def json_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def campus_pages(folder: Path) -> list[Page]:
    """Every page has every title in its menu, as on a real site."""
    pages = json_lines(folder / "pages.jsonl")
    menu = [Link(f"{_CAMPUS}{page['id']}", (page["title"],)) for page in pages]
    titles = "\n".join(page["title"] for page in pages)
    made = []
    for page, link in zip(pages, menu, strict=True):
        text = f"{page['title']}\n{page['text']}"
        date = page["published"] and datetime.fromisoformat(page["published"]).replace(tzinfo=UTC)
        fields = {"language": "en", "date": date, "published": date, "links": menu}
        made.append(
            Page(link.url, datetime.now(UTC), page["title"], text, f"{titles}\n{text}", **fields)
        )
    return made


def place(searcher: Searcher, query: dict[str, Any], match: Match, kept: dict[str, str]) -> int:
    """Return the place of the first right page, or 99. A duplicate stands for the page kept."""
    wanted = query["wanted"]
    urls = {kept.get(path) for path in ([wanted] if isinstance(wanted, str) else wanted)}
    results = searcher.search(query["query"], match, per_host=0)
    found = next((at for at, hit in enumerate(results.hits, 1) if hit.url in urls), 99)
    if found > 1 and match == "auto":
        first = results.hits[0].url if results.hits else None
        print(f"{found:2} for {query['query']!r} as {results.searched!r}; first: {first}")
    return found


def run(config: Config, folder: Path) -> None:
    config = config.replace(WEBMINE_CRAWL="debian")
    if "debian" not in crawl_names(config):
        with serve_corpus() as url:
            measure([*WEBMINE, "crawl", url, "--delay", "0", "--no-index", "--name", "debian"])
    db = open_database(config)
    save_pages(db, [PageWrite(page) for page in campus_pages(folder)])
    rank_crawl(db, config)
    searcher = Searcher(config)
    pages = iter_pages(db, without=("text", "full_text", "links"))
    kept = {page.url.split("/", 3)[3]: page.duplicate_of or page.url for page in pages}
    sets = {
        "campus": [e for e in json_lines(folder / "queries.jsonl") if e["kind"] != "meaning"],
        "Debian": json_lines(Path(__file__).parent / "data" / "debian-queries.jsonl"),
    }
    rows = []
    for name, queries in sets.items():
        for match in _MATCHES:
            places = [place(searcher, each, match, kept) for each in queries]
            rows.append([name, match, len(places), places.count(1), sum(at <= 3 for at in places)])
    print_table(("queries", "match", "all", "first", "in the top three"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure how often visitors find their page.")
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--home", type=Path, metavar="FOLDER", help="keep the crawl here")
    options = parser.parse_args()
    if options.home:
        os.environ["WEBMINE_HOME"] = str(options.home)
    with nullcontext(Config.load()) if options.home else scratch_home() as config:
        run(config, options.folder)


if __name__ == "__main__":
    main()
