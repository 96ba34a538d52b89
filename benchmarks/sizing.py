"""Measures the bytes and database writes that a page of the Debian corpus costs, and scales them.

python -m benchmarks.sizing [--sections N]
"""

from __future__ import annotations

import argparse
import subprocess
from pathlib import Path

from benchmarks.corpus import sections, serve_corpus
from benchmarks.measure import WEBMINE, scratch_home
from webmine.cli.output import print_table
from webmine.servers import home, local_servers
from webmine.store.database import CrawlDb, connect, open_database

_SIZES = (10**6, 10**7, 2 * 10**8)


def collection_bytes(db: CrawlDb) -> dict[str, tuple[int, int]]:
    """Bytes of data and of indexes that each collection has in use on disk."""
    db.database.client.admin.command("fsync")
    sizes = {}
    for name in sorted(db.database.list_collection_names()):
        stats = db.database.command("collStats", name)
        sizes[name] = (stats["storageSize"] - stats["freeStorageSize"], stats["totalIndexSize"])
    return sizes


def bytes_on_disk(folder: Path) -> int:
    return sum(512 * path.stat().st_blocks for path in folder.rglob("*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sections", type=int, help="crawl only the first N of the 28 sections")
    linked = sections()[: parser.parse_args().sections]
    with scratch_home() as config, serve_corpus(linked) as url:
        subprocess.run([*WEBMINE, "crawl", url, "--delay", "0"], stdout=2, check=True)
        work = connect(config).admin.command("serverStatus")
        db = open_database(config)
        pages = db.pages.count_documents({})
        indexed = db.pages.count_documents({"duplicate_of": None, "excluded": None})
        urls = db.urls.count_documents({})
        html = sum(fetch["size"] for fetch in db.fetches.find({}, {"size": True}))
        sizes = collection_bytes(db)
        search = bytes_on_disk(local_servers(config)[1].folder.data / "indexes")
        ranked = bytes_on_disk(home(config) / "indexes")

    print(f"{pages:,} pages of {html // pages:,} bytes, {indexed:,} indexed, {urls:,} URLs\n")
    print_table(
        ["collection", "data bytes/page", "index bytes/page"],
        [[name, data // pages, index // pages] for name, (data, index) in sizes.items()],
    )
    documents = work["metrics"]["document"]
    each_page = {
        "MongoDB data, GB": sum(data for data, _ in sizes.values()) / pages / 1e9,
        "MongoDB indexes, GB": sum(index for _, index in sizes.values()) / pages / 1e9,
        "Ranked index, GB, every page indexed": ranked / indexed / 1e9,
        "Meilisearch, GB, every page indexed": search / indexed / 1e9,
        "documents written, millions": (documents["inserted"] + documents["updated"]) / pages / 1e6,
        "documents read, millions": documents["returned"] / pages / 1e6,
        "round trips, millions": work["network"]["numRequests"] / pages / 1e6,
    }
    print()
    print_table(
        ["pages", *(f"{size:,}" for size in _SIZES)],
        [[what, *(float(f"{cost * n:.2g}") for n in _SIZES)] for what, cost in each_page.items()],
    )


if __name__ == "__main__":
    main()
