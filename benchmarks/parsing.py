"""The CPU time of reading a page of the Debian corpus, beside the usual ways.

python -m benchmarks.parsing [--every N]
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from datetime import UTC, datetime

from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from selectolax.lexbor import LexborHTMLParser

from benchmarks.corpus import corpus_files, corpus_folder
from webmine.cli.output import note, print_table
from webmine.config import Config
from webmine.models import Fetch
from webmine.parse.process import tune_gc
from webmine.parse.registry import Parsers

_BATCH = 20
_LINKS = LinkExtractor()


def with_scrapy(fetch: Fetch) -> object:
    response = HtmlResponse(fetch.url, body=fetch.body)
    return _LINKS.extract_links(response), " ".join(response.xpath("//body//text()").getall())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth page")
    options = parser.parse_args()

    folder, now, headers = corpus_folder(), datetime.now(UTC), [("Content-Type", "text/html")]
    paths = corpus_files()[:: options.every]
    fetches = [
        Fetch(f"http://localhost/{path.relative_to(folder)}", 200, now, headers, path.read_bytes())
        for path in paths
    ]
    note(f"{len(fetches):,} pages of {sum(len(f.body) for f in fetches) // len(fetches):,} bytes")
    readers: dict[str, Callable[[Fetch], object]] = {
        "webmine: type, encoding, links, main and full text": Parsers(Config()).parse,
        "lexbor: the tree alone": lambda fetch: LexborHTMLParser(fetch.body),
        "Scrapy: LinkExtractor and XPath text": with_scrapy,
    }
    tune_gc()
    seconds = dict.fromkeys(readers, 0.0)
    # Taking turns spreads a busy machine's noise over all readers alike.
    for first in range(0, len(fetches), _BATCH):
        for name, read in readers.items():
            start = time.process_time()
            for fetch in fetches[first : first + _BATCH]:
                read(fetch)
            seconds[name] += time.process_time() - start
    rows = [[name, round(total / len(fetches) * 1000, 2)] for name, total in seconds.items()]
    print_table(["reader", "ms a page"], rows)


if __name__ == "__main__":
    main()
