"""A polite crawl of many slow hosts: how near does it come to what politeness and the CPU allow?

python -m benchmarks.wide [--hosts 500] [--pages 30]
"""

from __future__ import annotations

import argparse
import os
import sys
import time
from pathlib import Path

from benchmarks.farm import Farm
from benchmarks.measure import WEBMINE, measure, scratch_home, server_pids
from webmine.cli.output import print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hosts", type=int, default=500)
    parser.add_argument("--pages", type=int, default=30, help="on each host")
    parser.add_argument("--words", type=int, default=800, help="on each page")
    parser.add_argument("--latency", type=float, default=0.1, help="seconds")
    parser.add_argument("--delay", type=float, default=1.0, help="seconds")
    options = parser.parse_args()

    farm = Farm(options.hosts, options.pages, options.latency, options.words)
    with scratch_home() as config, farm:
        seeds = farm.write_seeds(Path(config["WEBMINE_HOME"], "seeds.txt"))
        command = [*WEBMINE, "crawl", seeds, "--delay", str(options.delay), "--no-index"]
        cpu_before = time.process_time()
        cost = measure(command, server_pids(config))
        sites_cpu = time.process_time() - cpu_before

    pages = len(farm.page_hits)
    # Each host answers once more, for robots.txt, and no pause follows its last page.
    fastest = options.pages * (options.latency + options.delay) + options.latency
    polite_rate = len(farm.urls) / fastest
    cpu_rate = pages * len(os.sched_getaffinity(0)) / (cost.cpu_seconds + sites_cpu)
    rate = pages / farm.seconds
    missed = farm.urls - {hit.url for hit in farm.log}
    print_table(
        None,
        [
            ["pages", pages],
            ["pages/s, first request to last answer", round(rate)],
            ["pages/s that politeness allows", round(polite_rate)],
            ["pages/s that the CPU allows", round(cpu_rate)],
            ["percent of the lower", round(100 * rate / min(polite_rate, cpu_rate))],
            ["seconds, the whole command", round(cost.seconds, 1)],
            ["CPU ms/page, with MongoDB", round(1000 * cost.cpu_seconds / pages, 1)],
            ["peak MB", round(cost.peak_bytes / 1e6)],
            ["shortest pause, seconds", round(farm.shortest_pause, 3)],
            ["pages missed", len(missed)],
            ["pages fetched twice", len(farm.repeats)],
        ],
    )
    sys.exit(bool(missed or farm.repeats or farm.shortest_pause < options.delay))


if __name__ == "__main__":
    main()
