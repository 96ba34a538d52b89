"""Crawls the demo site and dumps its database, for the test that later releases open it.

    python -m scripts.write_stored_crawl

Run it once for each new format version. The dumps of released versions are never rewritten.
"""

from __future__ import annotations

import gzip
import sys
from pathlib import Path

import bson

from benchmarks.measure import scratch_home
from webmine import steps
from webmine.demo import serve_site
from webmine.store.database import FORMAT_VERSION, open_database

FOLDER = Path(__file__).parents[1] / "tests" / "stored_crawls"
PORT = 28_471


def main() -> None:
    path = FOLDER / f"format-{FORMAT_VERSION}.bson.gz"
    if path.exists():
        sys.exit(f"{path.name} exists: raise FORMAT_VERSION for a new format.")
    with scratch_home() as defaults, serve_site(PORT) as url:
        config = defaults.replace(DOWNLOAD_DELAY=0)
        steps.crawl(config.replace(WEBMINE_MAX_PAGES=24), [url])
        # A round is left between its steps, so that those records are covered too.
        steps.generate(open_database(config), config.replace(WEBMINE_MAX_PAGES=None), top_n=2)
        steps.fetch(config)
        steps.parse(config)
        database = open_database(config).database
        dump = {
            name: {
                "indexes": [*database[name].list_indexes()],
                "documents": [*database[name].find()],
            }
            for name in sorted(database.list_collection_names())
        }
    path.write_bytes(gzip.compress(bson.encode(dump), mtime=0))


if __name__ == "__main__":
    main()
