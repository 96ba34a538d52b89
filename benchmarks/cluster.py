"""Judged collections in OpenSearch beside the embedded index: do they give the same top tens?

python -m benchmarks.cluster URL FOLDER...

The folders are those of benchmarks/relevance.py. The indexes made at URL are deleted again.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import scratch_home
from benchmarks.relevance import Collection, index_in_webmine, webmine_engine
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.search import drop_index
from webmine.store.database import open_database


def top_tens(config: Config, collection: Collection) -> tuple[dict[str, list[str]], float]:
    """Return each question's best documents, and the median seconds that one took."""
    found, seconds = {}, []
    try:
        search = webmine_engine(index_in_webmine(config, collection), "combined")
        for question in collection.questions.values():
            started = time.perf_counter()
            found[question] = search(question)
            seconds.append(time.perf_counter() - started)
    finally:
        drop_index(open_database(config, collection.name), config)
    return found, median(seconds)


def rows(config: Config, url: str, collection: Collection) -> Iterator[list[str]]:
    embedded = top_tens(config, collection)
    clustered = top_tens(config.replace(WEBMINE_OPENSEARCH_URL=url), collection)
    for engine, (found, seconds) in (("embedded", embedded), ("OpenSearch", clustered)):
        shared = sum(len(set(best) & set(found[each])) for each, best in embedded[0].items())
        share = shared / sum(map(len, embedded[0].values()))
        score = collection.ndcg(found.__getitem__)
        yield [collection.name, engine, f"{share:.1%}", f"{score:.3f}", f"{seconds * 1000:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare OpenSearch with the embedded index.")
    parser.add_argument("url", metavar="URL")
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    options = parser.parse_args()
    with scratch_home() as config:
        config = config.replace(WEBMINE_MEILI=False)
        table = [r for each in options.folders for r in rows(config, options.url, Collection(each))]
    print_table(["", "index", "embedded top ten found", "nDCG@10", "median ms"], table)


if __name__ == "__main__":
    main()
