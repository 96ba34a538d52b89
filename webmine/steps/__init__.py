"""The crawl as one call, and as the steps of a round. Both work on the same records.

Scrapy is slow to import, so only the steps that run its engine import it.
"""

from webmine.steps.fetching import crawl, fetch, import_fetches, parse, parse_again, refresh
from webmine.steps.rounds import GeneratedBatch, generate, inject, updatedb

__all__ = [
    "GeneratedBatch",
    "crawl",
    "fetch",
    "generate",
    "import_fetches",
    "inject",
    "parse",
    "parse_again",
    "refresh",
    "updatedb",
]
