"""Time, memory and disk of the search for repeated lines in `webmine export corpus`.

    python -m benchmarks.repeats [--pages N]

Each page has 20 paragraphs: one that its whole host has, four that one other page has, and 15 of
its own.
"""

from __future__ import annotations

import argparse
import resource
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from webmine.cli.output import print_table
from webmine.corpus.repeats import RepeatedLines
from webmine.models import Page

_FILLER = "the tide comes in over the marsh twice a day and leaves the creeks full of small fish"
_PAGES_A_HOST = 1000


def pages(count: int) -> Iterator[Page]:
    now = datetime.now(UTC)
    for number in range(count):
        host = number // _PAGES_A_HOST
        names = [f"host {host}", *(f"pair {number // 2} {line}" for line in range(4))]
        names += (f"page {number} {line}" for line in range(15))
        text = "\n".join(f"{name} {_FILLER}" for name in names)
        yield Page(f"http://host{host}.test/{number}", now, text=text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pages", type=int, default=1_000_000)
    count = parser.parse_args().pages
    with TemporaryDirectory() as folder:
        start = time.process_time()
        repeated = RepeatedLines(pages(count), Path(folder))
        seconds = round(time.process_time() - start)
        disk = sum(file.stat().st_size for file in Path(folder).rglob("*")) // 10**6
        page = next(pages(1))
        found = sum(repeated.boilerplate(page.url, page.text.split("\n")))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    headers = ("pages", "CPU s", "peak MB", "disk MB", "boilerplate lines a page")
    print_table(headers, [(count, seconds, memory, disk, found)])


if __name__ == "__main__":
    main()
