"""Indexes made-up pages, then times searches through HTTP: one at a time, and under load.

python -m benchmarks.latency [--pages N] [--home FOLDER] [--beside CHECKOUT HOME]

With --home the crawl and its index are kept there, and a second run only searches. --beside
asks another checkout, with the home of its own run, the same queries in alternation.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, median
from urllib.parse import urlencode

import numpy as np
import psutil

from benchmarks.corpus import free_port, wait_for_port
from benchmarks.measure import WEBMINE, measure, scratch_home, server_pids
from benchmarks.textfarm import Question, TextFarm, questions_for
from webmine import servers
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.graph import rank_crawl
from webmine.search import Searcher, index_crawl
from webmine.store.database import CrawlDb, open_database
from webmine.store.index_state import is_indexed
from webmine.store.pages import PageWrite, iter_pages, save_pages
from webmine.utils.iterables import batched

Other = tuple[str, str]
"""Another checkout of webmine, and a home in which it has run this benchmark."""

_CHANGED_PAGES = 100
_CLIENTS = 8
_LOAD_SECONDS = 6
_CHECKED_CAPS = 10


def cpu_seconds(pids: Sequence[int]) -> float:
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def timed_index(what: str, db: CrawlDb, config: Config) -> None:
    pids = [os.getpid(), *server_pids(config)]
    before = cpu_seconds(pids)
    seconds = index_crawl(db, config).seconds
    print(
        f"Indexing {what}: {seconds:.1f} s, {cpu_seconds(pids) - before:.1f} s of CPU", flush=True
    )


def build(db: CrawlDb, config: Config, size: int) -> None:
    for pages in batched(TextFarm(size).pages()):
        save_pages(db, [PageWrite(page) for page in pages])
    rank_crawl(db, config)
    timed_index(f"{size:,} pages", db, config)
    timed_index("with no change", db, config)
    changed = islice(iter_pages(db), _CHANGED_PAGES)
    save_pages(db, [PageWrite(replace(page, text=f"{page.text} news")) for page in changed])
    timed_index(f"{_CHANGED_PAGES} changed pages", db, config)


@contextmanager
def serving(processes: int, other: Other | None = None) -> Iterator[tuple[int, int]]:
    """Yield the port and the process id."""
    port = free_port()
    command = [*WEBMINE, "serve", "--port", str(port), "--processes", str(processes)]
    quiet = subprocess.DEVNULL
    environment = other and os.environ | {"PYTHONPATH": other[0], "WEBMINE_HOME": other[1]}
    with subprocess.Popen(
        command, stdout=quiet, stderr=quiet, env=environment, cwd=other and other[0]
    ) as server:
        try:
            wait_for_port(port, server)
            yield port, server.pid
        finally:
            server.terminate()


def milliseconds(port: int, questions: Sequence[Question], until: float = np.inf) -> list[float]:
    times = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for question in questions if until == np.inf else cycle(questions):
            if (started := time.perf_counter()) > until:
                break
            parameters = urlencode({"q": question.text, "match": question.match})
            connection.request("GET", f"/api/search?{parameters}")
            answer = json.load(connection.getresponse())
            times.append(1000 * (time.perf_counter() - started))
            if "hits" not in answer:
                raise RuntimeError(f"{question.text!r} was answered with {answer}")
    return times


def best_found(config: Config, questions: Sequence[Question]) -> float | None:
    """Where the candidates were capped: the share of the true top ten that was returned."""
    usual, usual_size = Searcher(config), config["WEBMINE_SEARCH_CANDIDATES"]
    thorough = Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=10**9))
    answers = (usual.search(each.text, each.match) for each in questions)
    shares = []
    for answer in islice(
        (each for each in answers if each.total > usual_size and each.hits), _CHECKED_CAPS
    ):
        best = {hit.url for hit in thorough.search(answer.query, answer.match).hits}
        shares.append(len(best & {hit.url for hit in answer.hits}) / len(best))
    return round(fmean(shares), 3) if shares else None


def report_latency(config: Config, questions: list[Question]) -> None:
    rows, everything = [], []
    with serving(1) as (port, pid):
        milliseconds(port, questions[:: len(questions) // 20])
        pids = [pid, *server_pids(config)]
        for kind in dict.fromkeys(each.kind for each in questions):
            chosen = [each for each in questions if each.kind == kind]
            before = cpu_seconds(pids)
            everything += (times := milliseconds(port, chosen))
            cpu = round(1000 * (cpu_seconds(pids) - before) / len(chosen))
            rows.append([kind, *_percentiles(times), cpu, best_found(config, chosen)])
    rows.append(["all", *_percentiles(everything), round(fmean(row[3] for row in rows)), None])
    print_table(("query", "median ms", "p95 ms", "mean CPU ms", "top ten found"), rows)


def _percentiles(times: Sequence[float]) -> list[float]:
    return [round(float(value), 1) for value in np.percentile(times, [50, 95])]


def load_rate(questions: list[Question], processes: int, other: Other | None = None) -> float:
    shares = [questions[client::_CLIENTS] for client in range(_CLIENTS)]
    with serving(processes, other) as (port, _), ThreadPoolExecutor(_CLIENTS) as pool:
        warm = time.perf_counter() + _LOAD_SECONDS
        list(pool.map(lambda share: milliseconds(port, share, warm), shares))
        started = time.perf_counter()
        answers = pool.map(lambda share: milliseconds(port, share, started + _LOAD_SECONDS), shares)
        return sum(map(len, answers)) / (time.perf_counter() - started)


def report_beside(config: Config, questions: list[Question], other: Other) -> None:
    homes = (config.replace(WEBMINE_HOME=other[1]), config)
    times: list[list[float]] = [[], []]
    with serving(1, other) as theirs, serving(1) as ours:
        for port, _ in (theirs, ours):
            milliseconds(port, questions[:: len(questions) // 20])
        pids = [[pid, *server_pids(h)] for (_, pid), h in zip((theirs, ours), homes, strict=True)]
        before = np.array(list(map(cpu_seconds, pids)))
        for some in batched(questions, 9):
            for (port, _), taken in zip((theirs, ours), times, strict=True):
                taken += milliseconds(port, some)
        cpu = 1000 * (list(map(cpu_seconds, pids)) - before) / len(questions)
    rates = [load_rate(questions, 2, each) for each in (other, None)]
    rows = zip(("the other", "this"), times, cpu.round(1).tolist(), rates, strict=True)
    print_table(
        ("checkout", "median ms", "p95 ms", "mean CPU ms", "queries a second, 2 processes"),
        [[name, *_percentiles(each), mean, round(rate)] for name, each, mean, rate in rows],
    )
    print(f"Load average: {os.getloadavg()[0]:.1f}")


def run(config: Config, size: int, sample: int, other: Other | None) -> None:
    db = open_database(config, create=True)
    servers.meili_servers(config)
    if not is_indexed(db):
        build(db, config, size)
    chance = random.Random(0)
    pages = sorted(iter_pages(db, {"url": {"$regex": "00$"}}), key=lambda page: page.url)
    pages = chance.sample(pages, min(sample, len(pages)))
    questions = [each for page in pages for each in questions_for(page, chance)]
    if other:
        report_beside(config, questions, other)
        return
    report_latency(config, questions)
    for processes in (1, 2, 4):
        rate = load_rate(questions, processes)
        print(f"{_CLIENTS} clients, --processes {processes}: {rate:.0f} queries a second")
    costs = [measure([*WEBMINE, "search", page.title]) for page in pages[:3]]
    print(
        f"A warm `webmine search`: {median(cost.seconds for cost in costs):.2f} s, "
        f"{median(cost.cpu_seconds for cost in costs):.2f} s of CPU"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Time indexing and searching.")
    parser.add_argument("--pages", type=int, default=100_000, help="default: 100000")
    parser.add_argument("--queries", type=int, default=50, help="of each kind; default: 50")
    parser.add_argument("--home", type=Path, metavar="FOLDER", help="keep the index here")
    parser.add_argument("--beside", nargs=2, metavar=("CHECKOUT", "HOME"))
    options = parser.parse_args()
    if options.home:
        os.environ["WEBMINE_HOME"] = str(options.home)
        run(Config.load(), options.pages, options.queries, options.beside)
    else:
        with scratch_home() as config:
            run(config, options.pages, options.queries, options.beside)


if __name__ == "__main__":
    main()
