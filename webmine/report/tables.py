"""A report's figures as flat tables, for CSV files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from webmine.report.figures import Figures


class CsvTable(NamedTuple):
    """The headers and rows of one CSV file."""

    headers: tuple[str, ...]
    rows: Callable[[Figures], Iterable[Sequence[Any]]]
    """One crawl's rows."""


def _summary(crawl: Figures) -> Iterator[tuple[str, Any]]:
    for key, value in crawl.items():
        if key != "name" and not isinstance(value, dict | list):
            yield key, value
    for key in ("hosts", "languages"):
        yield key, len(crawl[key])
    for group in ("links_per_page", "link_occurrences", "depth", "harvest", "duplicates", "graph"):
        for key, value in crawl[group].items():
            if isinstance(value, int | float | str):
                yield f"{group}_{key}", value


def _records(find: Callable[[Figures], list[Figures]], *keys: str) -> CsvTable:
    return CsvTable(keys, lambda crawl: ([each[key] for key in keys] for each in find(crawl)))


def _counts(key: str, *headers: str) -> CsvTable:
    return CsvTable(headers, lambda crawl: crawl[key].items())


def _histogram(key: str, *headers: str) -> CsvTable:
    return CsvTable(headers, lambda crawl: crawl[key]["distribution"])


def _harvest(crawl: Figures) -> Iterator[tuple[str, int, int, float]]:
    for pages, wanted in crawl["harvest"]["curve"]:
        yield crawl["harvest"]["language"], pages, wanted, wanted / pages


TABLES = {
    "summary": CsvTable(("figure", "value"), _summary),
    "links-per-page": _histogram("links_per_page", "links", "pages"),
    "link-occurrences": _histogram("link_occurrences", "occurrences", "urls"),
    "languages": _counts("languages", "language", "pages"),
    "harvest": CsvTable(("language", "pages", "wanted", "share"), _harvest),
    "duplicates": _records(lambda crawl: crawl["duplicates"]["largest"], "kept", "duplicates"),
    "statuses": _counts("statuses", "status", "urls"),
    "reasons": _counts("reasons", "reason", "urls"),
    "hosts": _counts("hosts", "host", "pages"),
    "content-types": _counts("content_types", "content_type", "pages"),
    "depth": _histogram("depth", "depth", "pages"),
    "top-pages": _records(
        lambda crawl: crawl["top_pages"],
        "url",
        "title",
        "pagerank",
        "hub",
        "authority",
        "in_degree",
    ),
    "bow-tie": CsvTable(("part", "pages"), lambda crawl: crawl["graph"]["bow_tie"].items()),
    "broken-links": _records(
        lambda crawl: crawl["graph"]["broken_links"]["targets"], "url", "reason", "status", "count"
    ),
}
