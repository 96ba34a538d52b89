"""The cost of duplicate detection on products that share nearly all their text.

    python -m benchmarks.templates [SIZE ...]

The cost of a page should not grow with the number of pages.
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial

from benchmarks.duplicates import CRAWL_BATCH, cpu_per_page
from benchmarks.measure import scratch_home
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.dedup.minhash import sketch
from webmine.dedup.online import mark_duplicates
from webmine.dedup.recluster import recluster_changed
from webmine.models import Page
from webmine.store.database import CrawlDb, open_database
from webmine.store.pages import PageWrite, save_pages
from webmine.store.sketches import count_marks
from webmine.utils.iterables import batched


def words(seed: int, count: int) -> str:
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("aeioubdklmnprst", k=6)) for _ in range(count))


SHARED = words(-1 << 40, 700)
SHOPS: dict[str, Callable[[int], tuple[str, str]]] = {
    "title and number": lambda n: (words(n, 4), f"{SHARED} Article number {10_000 + n}"),
    "35 own words": lambda n: ("Shop", f"{SHARED} {words(n, 35)}"),
}


def products(shop: str, numbers: Iterable[int]) -> list[PageWrite]:
    now = datetime.now(UTC)
    pages = (Page(f"http://shop.test/{n}", now, *SHOPS[shop](n)) for n in numbers)
    return [PageWrite(page, sketch=sketch(page.text, page.title)) for page in pages]


def crawl(db: CrawlDb, config: Config, writes: list[PageWrite]) -> None:
    for batch in batched(writes, CRAWL_BATCH):
        marks = mark_duplicates(db, config, [(each.page.url, each.sketch) for each in batch])
        for each, mark in zip(batch, marks, strict=True):
            each.page.duplicate_of = mark
        save_pages(db, batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", type=int, nargs="*", default=[2500, 10_000])
    sizes, table = parser.parse_args().sizes, []
    with scratch_home() as config:
        for at, (shop, size) in enumerate((shop, size) for shop in SHOPS for size in sizes):
            db = open_database(config, f"shop{at}", create=True)
            settle = partial(recluster_changed, db, config)
            marking = partial(crawl, db, config, products(shop, range(size)))
            costs = [cpu_per_page(work, config, size) for work in (marking, settle)]
            crawl(db, config, products(shop, range(size, size + 10)))
            costs.append(round(cpu_per_page(settle, config, 1)))
            table.append((shop, size, count_marks(db).duplicates, *costs))
    costs_shown = ("crawl, CPU ms a page", "pass after it", "pass after 10 more, CPU ms")
    print_table(("Products differ in", "pages", "duplicates", *costs_shown), table)


if __name__ == "__main__":
    main()
