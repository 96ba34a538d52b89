"""One worker against several on the same crawl, where each worker's concurrency is the limit.

python -m benchmarks.workers [--workers 3] [--hosts 50] [--pages 20]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.farm import Farm
from benchmarks.measure import scratch_home
from webmine.cli.output import note, print_table


def crawl(workers: int, options: argparse.Namespace) -> Farm:
    note(f"Crawling with {workers}...")
    with scratch_home() as config, Farm(options.hosts, options.pages, options.latency) as farm:
        seeds = farm.write_seeds(Path(config["WEBMINE_HOME"], "seeds.txt"))
        command = [sys.executable, "-m", "scrapy", "crawl", "breadth", "--loglevel=ERROR"]
        command += ["-a", f"seeds={seeds}", "-a", f"delay={options.delay}", "-a", "index=false"]
        command += ["-s", f"CONCURRENT_REQUESTS={options.concurrency}"]
        processes = [subprocess.Popen(command) for _ in range(workers)]
        statuses = [process.wait() for process in processes]
    if any(statuses):
        sys.exit("A worker failed.")
    return farm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--hosts", type=int, default=50)
    parser.add_argument("--pages", type=int, default=20, help="on each host")
    parser.add_argument("--concurrency", type=int, default=4, help="of each worker")
    parser.add_argument("--latency", type=float, default=0.3, help="seconds")
    parser.add_argument("--delay", type=float, default=0.2, help="seconds")
    options = parser.parse_args()

    farms = {workers: crawl(workers, options) for workers in (1, options.workers)}
    rows = [
        [
            workers,
            len(farm.page_hits),
            round(farm.seconds, 1),
            round(farms[1].seconds / farm.seconds, 2),
            round(farm.shortest_pause, 3),
            len(farm.urls - {hit.url for hit in farm.log}),
            len(farm.repeats),
        ]
        for workers, farm in farms.items()
    ]
    print_table(
        ["workers", "pages", "seconds", "speed-up", "shortest pause", "missed", "twice"], rows
    )
    sys.exit(any(pause < options.delay or missed or twice for *_, pause, missed, twice in rows))


if __name__ == "__main__":
    main()
