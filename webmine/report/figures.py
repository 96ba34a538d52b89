"""Every figure of a report, as values that JSON can hold. docs/report.md defines each."""

from __future__ import annotations

from array import array
from collections import Counter
from datetime import UTC, datetime
from typing import Any

import numpy as np

from webmine.config import Config
from webmine.dedup.review import sample_pairs
from webmine.graph import graph_statistics
from webmine.language.codes import language_code
from webmine.models import REMOVED, UNDETERMINED
from webmine.report.links import LinkTally, summary
from webmine.store.database import CrawlDb
from webmine.store.pages import pages_by_id
from webmine.store.ranks import top_ranks
from webmine.store.stats import count_statuses, crawl_status, scan_outlines
from webmine.urls.normalize import url_id

Figures = dict[str, Any]

_HARVEST_POINTS = 500
_TOP = 20
_EXAMPLE_CANDIDATES = 10
_EXAMPLE_PIECES = 9


def crawl_figures(dbs: list[CrawlDb], config: Config) -> list[Figures]:
    """Describe each crawl. All of them are measured against the same wanted language."""
    crawls = [_Crawl(db) for db in dbs]
    chosen = [config["WEBMINE_LANGUAGE"], *(crawl.status["language"] for crawl in crawls)]
    commonest = [code for code, _ in crawls[0].languages.most_common() if code != UNDETERMINED]
    wanted = language_code(next(filter(None, chosen + commonest), UNDETERMINED))
    return [crawl.figures(config, wanted) for crawl in crawls]


class _Crawl:
    """What one pass over the pages finds."""

    def __init__(self, db: CrawlDb) -> None:
        self.db = db
        self.status = crawl_status(db)
        self.links = LinkTally()
        self.hosts: Counter[str] = Counter()
        self.types: Counter[str] = Counter()
        self.depths: Counter[int] = Counter()
        self.clusters: Counter[str] = Counter()
        self._codes: dict[str, int] = {}
        self._labels, self._times = array("H"), array("d")
        for page in scan_outlines(db):
            self.links.add(page.targets)
            self.hosts[page.host or "(local files)"] += 1
            self.types[page.content_type] += 1
            self.depths[page.depth] += 1
            if page.duplicate_of:
                self.clusters[page.duplicate_of] += 1
            self._labels.append(self._codes.setdefault(page.language, len(self._codes)))
            self._times.append(page.fetched_at.timestamp())
        counts = np.bincount(self._labels).tolist() if self._labels else []
        self.languages = Counter(dict(sorted(zip(self._codes, counts, strict=True))))

    def figures(self, config: Config, wanted: str) -> Figures:
        occurrences = self.links.occurrences()
        return {
            "name": self.db.name,
            "strategy": self.status["strategy"],
            "first_fetch": _time(min(self._times, default=None)),
            "last_fetch": _time(max(self._times, default=None)),
            "pages": len(self._times),
            "links": sum(times * urls for times, urls in occurrences.items()),
            "distinct_links": occurrences.total(),
            "links_per_page": summary(self.links.per_page),
            "link_occurrences": summary(occurrences),
            "languages": _commonest_first(self.languages),
            "harvest": self._harvest(wanted),
            "duplicates": self._duplicates(),
            **{key: self.status[key] for key in ("urls", "queued", "reasons")},
            "statuses": count_statuses(self.db),
            "hosts": _commonest_first(self.hosts),
            "content_types": _commonest_first(self.types),
            "depth": summary(self.depths),
            "top_pages": _top_pages(self.db),
            "graph": graph_statistics(self.db, config=config, limit=_TOP),
        }

    def _harvest(self, wanted: str) -> Figures:
        """Follow the wanted language through the crawl: [pages so far, wanted ones among them]."""
        is_wanted = np.equal(self._labels, self._codes.get(wanted, -1))
        found = is_wanted[np.argsort(self._times, kind="stable")].cumsum()
        total = len(found)
        steps = np.linspace(1, total, min(total, _HARVEST_POINTS)).round().astype(int)
        return {
            "language": wanted,
            "pages": int(found[-1]) if total else 0,
            "share": float(found[-1] / total) if total else 0.0,
            "curve": np.column_stack([steps, found[steps - 1]]).tolist(),
        }

    def _duplicates(self) -> Figures:
        largest = list(_commonest_first(self.clusters).items())[:_TOP]
        return {
            "pages": self.clusters.total(),
            "share": self.clusters.total() / max(len(self._times), 1),
            "clusters": len(self.clusters),
            "largest": [{"kept": url, "duplicates": count} for url, count in largest],
            "example": _example(self.db),
        }


def _example(db: CrawlDb) -> Figures | None:
    """Of some pairs that differ, take the closest: its differences are quickest to read."""
    pairs = sample_pairs(db, _EXAMPLE_CANDIDATES)
    pair = min(pairs, key=lambda each: (each.identical, -each.similarity), default=None)
    if pair is None:
        return None
    return pair._asdict() | {"pieces": [piece._asdict() for piece in pair.pieces[:_EXAMPLE_PIECES]]}


def _top_pages(db: CrawlDb) -> list[Figures]:
    ranks = {url_id(rank.url): rank for rank in top_ranks(db, limit=_TOP)}
    pages = pages_by_id(db, ranks, without=("text", "full_text", "links"))
    return [
        rank._asdict() | {"title": pages[key].title if key in pages else ""}
        for key, rank in ranks.items()
        # The ranks may be older than a removal.
        if key not in pages or pages[key].excluded != REMOVED
    ]


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _time(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
