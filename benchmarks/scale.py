"""Takes a generated site from seed to search at two sizes, and compares each step's cost a page.

    python -m benchmarks.scale [--pages 100000]

The smaller site has a tenth of the pages. A ratio well over 1 shows a step that outgrows them.
"""

from __future__ import annotations

import argparse

from benchmarks.measure import WEBMINE, Cost, measure, scratch_home, server_pids
from benchmarks.soak import serve_site
from webmine.cli.output import note, print_table
from webmine.servers import meili_servers


def costs(pages: int) -> dict[str, Cost]:
    with scratch_home() as config, serve_site(pages) as url:
        meili_servers(config)
        crawl = ["crawl", url, "--delay", "0"]
        steps = {
            "crawl, duplicates and ranks": [*crawl, "--no-index"],
            "a run with nothing due": [*crawl, "--no-index"],
            "in-links": ["invertlinks"],
            "both indexes": ["index"],
            "a search": ["search", "babben"],
        }
        results = {}
        for name, words in steps.items():
            note(f"{pages:,} pages: {name}...")
            results[name] = measure([*WEBMINE, *words], server_pids(config))
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    pages = parser.parse_args().pages
    small, large = costs(pages // 10), costs(pages)
    print_table(
        ["step", "seconds", "CPU s", "peak MB", "CPU s at a tenth", "ratio a page"],
        [
            [
                name,
                round(cost.seconds, 1),
                round(cost.cpu_seconds, 1),
                round(cost.peak_bytes / 1e6),
                round(small[name].cpu_seconds, 1),
                round(cost.cpu_seconds / small[name].cpu_seconds / 10, 2),
            ]
            for name, cost in large.items()
        ],
    )


if __name__ == "__main__":
    main()
