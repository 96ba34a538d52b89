"""From pages in MongoDB to stored PageRank, beside networkx or other steps.

python -m benchmarks.graph [PAGES] [--beside STEP ...]
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import WEBMINE, measure, scratch_home, server_pids
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.models import Link, PackedLinks, Page, unpack_ids
from webmine.store.database import CrawlDb, open_database
from webmine.store.inlinks import count_inlinks, inlinks
from webmine.store.pages import PageWrite, page_document
from webmine.urls.normalize import host_of, url_id
from webmine.utils.iterables import batched

PAGES_PER_HOST = 200
LINKS_PER_PAGE = 10
STEPS = ("networkx", "invertlinks", "parquet", "bvgraph", "spark")


def address(number: int) -> str:
    host, page = divmod(number, PAGES_PER_HOST)
    return f"https://www.site{host:05}.example/articles/{page:03}/index.html"


def link_targets(pages: int) -> Iterator[list[int]]:
    """A tenth of the pages have no links. The rest link within their host, and to famous pages."""
    random = np.random.default_rng(0)
    fame = random.permutation(pages)
    for number in range(pages):
        targets: set[int] = {0} if number % 10 in (1, 2, 3) else set()
        home = number - number % PAGES_PER_HOST
        wanted = 0 if number % 10 == 0 else LINKS_PER_PAGE + 1 + (number % 10 == 9)
        while len(targets) < wanted:
            for local, draw in random.random((wanted - len(targets), 2)).tolist():
                near = min(home + int(draw**2 * PAGES_PER_HOST), pages - 1)
                targets.add(near if local < 0.7 else int(fame[int(draw**3 * pages)]))
            targets.discard(number)
        yield sorted(targets)


def store_pages(db: CrawlDb, pages: int) -> None:
    urls = [address(number) for number in range(pages)]
    ids = [url_id(url) for url in urls]
    links = [Link(url, (f"Article {number}",)) for number, url in enumerate(urls)]
    text = "Some words of the page. " * 40
    template = page_document(PageWrite(Page(urls[0], datetime.now(UTC), "Title", text, text)))
    for batch in batched(zip(ids, urls, link_targets(pages), strict=True)):
        db.pages.insert_many(
            template
            | {"_id": page_id, "url": url, "host": host_of(url)}
            | PackedLinks.of([links[at] for at in targets], [ids[at] for at in targets])._asdict()
            for page_id, url, targets in batch
        )


def rank_with_networkx() -> None:
    """Do the same job the usual way, but PageRank only."""
    import networkx as nx

    db = open_database(Config.load())
    graph = nx.DiGraph()
    for page in db.pages.find({}, ["targets"]):
        graph.add_node(page["_id"])
        graph.add_edges_from((page["_id"], target) for target in unpack_ids(page["targets"]))
    scores = nx.pagerank(graph, tol=1e-9 / len(graph), max_iter=1000)
    for batch in batched(sorted(scores.items())):
        db.database["rival"].insert_many({"_id": key, "pagerank": score} for key, score in batch)


def scores_in(db: CrawlDb, collection: str, name: str) -> np.ndarray:
    return np.array([each[name] for each in db.database[collection].find({}, [name]).sort("_id")])


def time_inlinks(db: CrawlDb) -> str:
    count = count_inlinks(db, address(0))
    times = []
    for limit, skip in ((100, 0), (100, count - 100), (None, 0)):
        start = time.perf_counter()
        inlinks(db, address(0), limit, skip)
        times.append((time.perf_counter() - start) * 1000)
    return "{:,} in-links: first 100 in {:.0f} ms, last 100 in {:.0f} ms, all in {:,.0f} ms".format(
        count, *times
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--beside", nargs="*", choices=STEPS, default=["networkx"])
    arguments = parser.parse_args()
    if arguments.pages < 2 * PAGES_PER_HOST:
        parser.error(f"PAGES must be {2 * PAGES_PER_HOST} or more")
    with scratch_home() as config:
        db = open_database(config, create=True)
        store_pages(db, arguments.pages)
        export = [*WEBMINE, "export", "graph", "-o", Path(config["WEBMINE_HOME"]) / "export"]
        commands = {
            "rank": [*WEBMINE, "rank"],
            "networkx": [
                sys.executable,
                "-c",
                "import benchmarks.graph as b; b.rank_with_networkx()",
            ],
            "invertlinks": [*WEBMINE, "invertlinks"],
            "parquet": [*export, "--format", "parquet"],
            "bvgraph": [*export, "--format", "bvgraph"],
            "spark": [*WEBMINE, "rank", "--engine", "spark"],
        }
        rows, notes = [], []
        for step in ("rank", *arguments.beside):
            print(f"Running {step}", file=sys.stderr)
            cost = measure(commands[step])
            rows.append(
                (step, round(cost.seconds), round(cost.cpu_seconds), cost.peak_bytes // 10**6)
            )
            if step == "rank":
                ours = {name: scores_in(db, "ranks", name) for name in ("pagerank", "authority")}
                notes.append("{nodes:,} pages, {edges:,} links".format(**db.note("ranks")))
            elif step == "invertlinks":
                notes.append(time_inlinks(db))
            elif step in ("networkx", "spark"):
                collection = "ranks" if step == "spark" else "rival"
                for name in ours if step == "spark" else ["pagerank"]:
                    gap = np.abs(scores_in(db, collection, name) - ours[name]).max()
                    notes.append(f"{step}: {name} differs by at most {gap:.1e}")
        print_table(("step", "seconds", "CPU seconds", "peak MB"), rows)
        server = sum(psutil.Process(pid).memory_info().rss for pid in server_pids(config))
        print(*notes, f"MongoDB, not counted above, holds {server // 10**6:,} MB", sep="\n")


if __name__ == "__main__":
    main()
