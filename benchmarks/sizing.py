"""Measures the bytes and database writes that a page of the Debian corpus costs, and scales them.

python -m benchmarks.sizing [--sections N] [--opensearch URL]
"""

from __future__ import annotations

import argparse
import subprocess
import time
from itertools import groupby, islice
from pathlib import Path
from statistics import fmean

from benchmarks.corpus import sections, serve_corpus
from benchmarks.measure import WEBMINE, scratch_home
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.corpus.passages import passage_records
from webmine.search import index_crawl
from webmine.search.backends import open_engine
from webmine.servers import home, local_servers
from webmine.store.database import CrawlDb, connect, open_database
from webmine.store.pages import PageSelection

_SIZES = (10**6, 10**7, 2 * 10**8)
_PAGES_CUT = 400
# OpenSearch notes twice a minute which writes no replica needs any more.
_RETENTION_SECONDS = 65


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


def passages_a_page(db: CrawlDb) -> float:
    """Pages come in the order of their URLs' hashes, so the first ones are a fair sample."""
    records = passage_records(db, PageSelection(duplicates=False), vectors=False)
    pages = groupby(records, lambda each: each.page_url)
    return fmean(len(list(own)) for _, own in islice(pages, _PAGES_CUT))


def opensearch_bytes(db: CrawlDb, config: Config, url: str) -> dict[str, int]:
    """Bytes of the primary shards. Merges drop the copy of each request that recovery needs."""
    from webmine.search.opensearch_index.client import OpenSearchClient

    config = config.replace(WEBMINE_OPENSEARCH_URL=url, WEBMINE_MEILI=False)
    indices, alias = OpenSearchClient(config).api.indices, f"webmine_{db.name}.{db.uid}"

    def size() -> int:
        indices.flush(index=alias)
        indices.refresh(index=alias)
        return int(indices.stats(index=alias)["_all"]["primaries"]["store"]["size_in_bytes"])

    try:
        index_crawl(db, config)
        new = size()
        time.sleep(_RETENTION_SECONDS)
        indices.flush(index=alias, force="true")
        indices.forcemerge(index=alias, max_num_segments=1, request_timeout=600)
        return {"just built": new, "merged": size()}
    finally:
        open_engine(db, config).drop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sections", type=int, help="crawl only the first N of the 28 sections")
    parser.add_argument("--opensearch", metavar="URL", help="also measure an index in this cluster")
    options = parser.parse_args()
    linked = sections()[: options.sections]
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
        passages = passages_a_page(db)
        clustered = opensearch_bytes(db, config, options.opensearch) if options.opensearch else {}

    print(f"{pages:,} pages of {html // pages:,} bytes, {indexed:,} indexed, {urls:,} URLs")
    print(f"{passages:.1f} passages an indexed page\n")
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
        **{f"OpenSearch, GB, {when}": size / indexed / 1e9 for when, size in clustered.items()},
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
