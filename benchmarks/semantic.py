"""The hybrid ranking beside the combined one: judged questions, titles, keywords and nonsense.

python -m benchmarks.semantic FOLDER... [--visitors FOLDER] [--home FOLDER]

The folders are those of benchmarks/relevance.py and benchmarks/visitors.py. A home that is kept
is not embedded again. Settings in the environment, such as WEBMINE_SEMANTIC_WEIGHT, apply, and
that home remembers them.
"""

from __future__ import annotations

import argparse
import os
import random
import string
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.measure import scratch_home
from benchmarks.relevance import Collection, index_in_webmine, webmine_engine
from benchmarks.visitors import campus_pages, json_lines
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.graph import rank_crawl
from webmine.search import Searcher, index_crawl
from webmine.search.results import Match, Rank
from webmine.search.stop_words import STOP_WORDS
from webmine.search.words import split_words
from webmine.store.database import open_database
from webmine.store.pages import PageWrite, save_pages

Row = list[str]
Known = tuple[str, str]
"""A query, and how the URL of the page that it is after ends."""

_RANKS: tuple[Rank, ...] = ("combined", "hybrid")
_SAMPLE = 100


def found(searcher: Searcher, queries: Sequence[Known], match: Match, top: int) -> list[str]:
    def is_found(query: str, wanted: str, rank: Rank) -> bool:
        hits = searcher.search(query, match, rank, top, per_host=0).hits
        return any(hit.url.endswith(f"/{wanted}") for hit in hits)

    return [f"{sum(is_found(*q, rank) for q in queries)} of {len(queries)}" for rank in _RANKS]


def known_items(collection: Collection) -> tuple[list[Known], list[Known]]:
    """Return some unique titles, and two words of each, drawn at random, as keywords."""
    draw, counts = random.Random(0), Counter(each["title"] for each in collection.documents)
    titles, keywords = [], []
    for each in draw.sample(collection.documents, len(collection.documents)):
        words = split_words(each["title"])
        telling = sorted({word for word in words if len(word) > 3 and word not in STOP_WORDS})
        if counts[each["title"]] == 1 and len(telling) > 1 and len(titles) < _SAMPLE:
            titles.append((" ".join(words), f"d{each['id']}"))
            keywords.append((" ".join(draw.sample(telling, 2)), f"d{each['id']}"))
    return titles, keywords


def nonsense() -> list[str]:
    draw = random.Random(0)
    words = [
        "".join(draw.choices(string.ascii_lowercase, k=draw.randint(5, 9))) for _ in range(150)
    ]
    return [*words[:50], *map(" ".join, zip(words[50:100], words[100:], strict=True))]


def collection_rows(config: Config, collection: Collection) -> Iterator[Row]:
    searcher, name = index_in_webmine(config, collection), collection.name
    scores = (collection.ndcg(webmine_engine(searcher, rank)) for rank in _RANKS)
    yield [f"{name}: nDCG@10", *(f"{score:.3f}" for score in scores)]
    titles, keywords = known_items(collection)
    yield [f"{name}: a title finds its page first", *found(searcher, titles, "all", 1)]
    yield [f"{name}: two of its words, top three", *found(searcher, keywords, "all", 3)]
    totals = ([searcher.search(q, rank=rank).total for q in nonsense()] for rank in _RANKS)
    yield [f"{name}: nonsense with hits", *(f"{np.count_nonzero(t)} of {len(t)}" for t in totals)]
    times = ([cpu_seconds(searcher, query, rank) for query, _ in keywords] for rank in _RANKS)
    yield [f"{name}: median CPU time", *(f"{median(each) * 1000:.0f} ms" for each in times)]


def cpu_seconds(searcher: Searcher, query: str, rank: Rank) -> float:
    started = time.process_time()
    searcher.search(query, rank=rank)
    return time.process_time() - started


def visitor_rows(config: Config, folder: Path, others: Sequence[str]) -> Iterator[Row]:
    db = open_database(config, "campus", create=True)
    save_pages(db, [PageWrite(page) for page in campus_pages(folder)])
    rank_crawl(db, config)
    index_crawl(db, config)
    queries = json_lines(folder / "queries.jsonl")
    meaning = [(each["query"], each["wanted"]) for each in queries if each["kind"] == "meaning"]
    rest = [(each["query"], each["wanted"]) for each in queries if each["kind"] != "meaning"]
    for label, names in [("campus", [])] + [("campus among the rest", others)] * bool(others):
        searcher = Searcher(config, ["campus", *names])
        yield [f"{label}: meaning, top three", *found(searcher, meaning, "auto", 3)]
        yield [f"{label}: other queries, first", *found(searcher, rest, "auto", 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the hybrid ranking.")
    parser.add_argument("folders", metavar="FOLDER", nargs="*", type=Path)
    parser.add_argument("--visitors", type=Path, metavar="FOLDER")
    parser.add_argument("--home", type=Path, metavar="FOLDER", help="keep the crawls here")
    options = parser.parse_args()
    if options.home:
        os.environ["WEBMINE_HOME"] = str(options.home)
    collections = [Collection(folder) for folder in options.folders]
    with nullcontext(Config.load()) if options.home else scratch_home() as config:
        config = config.replace(WEBMINE_SEMANTIC=True, WEBMINE_MEILI=False)
        rows = [row for each in collections for row in collection_rows(config, each)]
        if options.visitors:
            rows += visitor_rows(config, options.visitors, [each.name for each in collections])
    print_table(["", *_RANKS], rows)


if __name__ == "__main__":
    main()
