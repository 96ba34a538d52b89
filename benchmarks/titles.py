"""Crawls and indexes the Debian corpus, then searches for pages by their titles.

python -m benchmarks.titles [--titles N]

A search succeeds if its first hit has that title. Titles are typed as they are, signs and all.
The same is done with the headlines that differ from their titles.
"""

from __future__ import annotations

import argparse
import random

import numpy as np

from benchmarks.corpus import serve_corpus
from benchmarks.latency import timed_index
from benchmarks.measure import WEBMINE, measure, scratch_home
from webmine import servers
from webmine.config import Config
from webmine.graph import rank_crawl
from webmine.search import Searcher
from webmine.store.database import CrawlDb, open_database
from webmine.store.pages import INDEXABLE, iter_pages


def report_titles(db: CrawlDb, config: Config, sample: int) -> None:
    pages = list(iter_pages(db, INDEXABLE, without=("links", "text", "full_text")))
    searcher = Searcher(config)
    titles = {page.url: page.title for page in pages}
    headlines = {page.url: page.headline for page in pages}
    report(searcher, "titles", titles, set(titles.values()), sample)
    report(searcher, "headlines", headlines, {*headlines.values()} - {*titles.values()}, sample)


def report(
    searcher: Searcher, kind: str, of_url: dict[str, str], texts: set[str], sample: int
) -> None:
    queries = sorted(filter(None, texts))
    chosen = random.Random(0).sample(queries, min(sample, len(queries)))
    answers = [searcher.search(each) for each in chosen]
    missed = [e for e in answers if not e.hits or of_url[e.hits[0].url] != e.query]
    for each in missed:
        print(f"Missed {each.query!r} for {each.hits[0].title if each.hits else None!r}")
    middle, slow = np.percentile([1000 * each.seconds for each in answers], [50, 95])
    print(
        f"{1 - len(missed) / len(chosen):.1%} first, for {len(chosen):,} of {len(queries):,} "
        f"distinct {kind}. Median {middle:.0f} ms, p95 {slow:.0f} ms."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Search the Debian corpus by titles.")
    parser.add_argument("--titles", type=int, default=1000, help="how many; default: 1000")
    options = parser.parse_args()
    with scratch_home() as config:
        with serve_corpus() as url:
            measure([*WEBMINE, "crawl", url, "--delay", "0", "--no-index"])
        db = open_database(config)
        rank_crawl(db, config)
        servers.meili_servers(config)
        timed_index(f"{db.pages.count_documents(INDEXABLE):,} pages", db, config)
        report_titles(db, config, options.titles)


if __name__ == "__main__":
    main()
