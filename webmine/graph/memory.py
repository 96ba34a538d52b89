"""Refuses a graph that will not fit, before any of it is read."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.graph.options import GraphOptions
from webmine.store.database import CrawlDb
from webmine.store.links import estimate_size
from webmine.store.stats import estimate_urls

logger = logging.getLogger(__name__)

# Peak use while ranking, rounded up from benchmarks/graph.py.
_BYTES_PER_NODE = 500
_BYTES_PER_LINK = 120
_MEGABYTE = 1_000_000
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class GraphTooLargeError(WebmineError):
    """The graph needs more memory than it may take."""


@contextmanager
def warning_if_too_large() -> Iterator[None]:
    """For ranking on the way to the index, which can do without new ranks."""
    try:
        yield
    except GraphTooLargeError as error:
        logger.warning("The pages are not ranked: %s", error)


def require_room(db: CrawlDb, config: Config, options: GraphOptions) -> None:
    pages, links = estimate_size(db)
    nodes = max(pages, estimate_urls(db)) if options.unfetched else pages
    needed = (nodes * _BYTES_PER_NODE + links * _BYTES_PER_LINK) / _MEGABYTE
    allowed = config["WEBMINE_GRAPH_MEMORY_MB"] or _free_bytes() / _MEGABYTE
    if needed > allowed:
        raise GraphTooLargeError(
            f"The graph ({pages:,} pages, about {links:,} links) needs about {needed:,.0f} MB of "
            f"memory and may take {allowed:,.0f} MB: use `webmine rank --engine spark`, "
            "`webmine export graph --format parquet` or --level host, or set "
            "WEBMINE_GRAPH_MEMORY_MB higher."
        )


def _free_bytes() -> int:
    limits = [int(psutil.virtual_memory().available)]
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (limit := path.read_text().strip()).isdigit():
            limits.append(int(limit))
    return min(limits)
