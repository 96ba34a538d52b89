"""Time and memory of ``webmine report`` on a made-up crawl.

    python -m benchmarks.report [PAGES]

Each page has 2 kB of text and about 30 links, most of them to popular pages.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.measure import WEBMINE, measure, scratch_home
from webmine.models import PackedLinks, Page
from webmine.store.database import CrawlDb, Document, open_database
from webmine.store.pages import PageWrite, save_pages
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched


def made_up_pages(count: int) -> Iterator[Document]:
    chance, start = random.Random(0), datetime(2026, 1, 1, tzinfo=UTC)
    urls = [f"http://host{number % 1000}.test/{number}" for number in range(count)]
    ids = list(map(url_id, urls))
    for number, url in enumerate(urls):
        targets = {ids[int(count * chance.random() ** 3)] for _ in range(chance.randint(0, 60))}
        page = Page(url, start + timedelta(seconds=number), text="word " * 400, depth=number % 9)
        page.language = chance.choice(("en", "de", "es"))
        # The report reads only the links' ids, so their texts are not made.
        links = PackedLinks.of([])._replace(targets=b"".join(targets), nofollow=bytes(len(targets)))
        yield PageWrite(page, links)


def fill(db: CrawlDb, count: int) -> None:
    fetched = {"state": "updated", "status": 200, "stored": True}
    for batch in batched(made_up_pages(count)):
        save_pages(db, batch)
        db.urls.insert_many(
            {"_id": url_id(w.page.url), "url": w.page.url, **fetched} for w in batch
        )


def main(count: int) -> None:
    with scratch_home() as config:
        fill(open_database(config, create=True), count)
        folder = Path(config["WEBMINE_HOME"], "report")
        cost = measure([*WEBMINE, "report", "-o", folder])
    print(
        f"{count:,} pages: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s and "
        f"{cost.peak_bytes / 1e6:,.0f} MB at the peak, MongoDB aside"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
