"""Harvest rate of random, focused and hinted crawls on the Debian corpus.

    python -m benchmarks.harvest [--pages N] [--languages de ja] [--runs N]

Each crawl starts at the corpus's index page, which is English. A page is on target if the crawl
labels it with the wanted language. As a check that owes nothing to the model, the last column
counts the pages in that language's folders, some of which nobody has translated.
"""

from __future__ import annotations

import argparse
import re
import subprocess
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from benchmarks.corpus import serve_corpus
from benchmarks.measure import WEBMINE, scratch_home
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.models import Page
from webmine.store.database import drop_database, open_database
from webmine.store.pages import iter_pages


def crawl(config: Config, url: str, pages: int, *options: str) -> list[Page]:
    # With any pause a host gets one request at a time, as in a crawl of the web.
    limits = ("--delay=0.001", "--no-index", f"--max-pages={pages}")
    subprocess.run([*WEBMINE, "crawl", url, *limits, *options], check=True, capture_output=True)
    db = open_database(config)
    found = list(iter_pages(db, without=("text", "full_text", "links")))
    drop_database(db)
    return found


def shares(pages: Sequence[Page], language: str) -> tuple[float, float]:
    folder = re.compile(rf"/(handbook|apache)/{language}[-/]")
    labelled = fmean(page.language == language for page in pages)
    filed = fmean(bool(folder.search(page.url)) for page in pages)
    return round(100 * labelled, 1), round(100 * filed, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--languages", nargs="+", default=["de", "ja"])
    parser.add_argument("--runs", type=int, default=5, help="random crawls to average")
    arguments = parser.parse_args()
    table = []
    with scratch_home() as config, serve_corpus() as url:
        run = partial(crawl, config, url, arguments.pages)
        seeds = (f"--random-seed={seed}" for seed in range(arguments.runs))
        random = [page for seed in seeds for page in run("--strategy=random", seed)]
        for language in arguments.languages:
            focus = ("--strategy=language", f"--language={language}")
            kinds = {"random": random, "focused": run(*focus), "hinted": run(*focus, "--hints")}
            table += [(language, kind, *shares(kinds[kind], language)) for kind in kinds]
    print_table(("language", "crawl", "% on target", "% in its folders"), table)


if __name__ == "__main__":
    main()
