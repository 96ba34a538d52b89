"""``readdb``: the statistics, dumps and best URLs of a crawl's records."""

from __future__ import annotations

import heapq
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from webmine.config import Config
from webmine.errors import UsageError
from webmine.nutch import layouts
from webmine.nutch.datum import Datum, Status, datum_of, is_admitted
from webmine.nutch.spool import sorted_by_url
from webmine.store.database import CrawlDb
from webmine.store.inspection import url_summaries, url_summary
from webmine.urls.normalize import host_of
from webmine.urls.rules import UrlRules
from webmine.urls.seeds import parse_url
from webmine.utils.javaregex import MATCH_SECONDS, Pattern, PatternError, compile_pattern

_FORMATS = {"text": layouts.dump_text, "csv": layouts.dump_csv, "json": layouts.dump_json}
_QUANTILES = (0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 0.95, 0.99)


class UrlPattern:
    """A Java pattern that the whole URL must match. Without one, every URL does."""

    def __init__(self, source: str | None) -> None:
        try:
            self._pattern: Pattern | None = compile_pattern(source) if source else None
        except PatternError as error:
            raise UsageError(f"{source!r} is not a regular expression ({error}): fix it.") from None

    def matches(self, url: str) -> bool:
        try:
            return not self._pattern or bool(self._pattern.fullmatch(url, timeout=MATCH_SECONDS))
        except TimeoutError:
            raise UsageError(f"The pattern takes too long on {url}: simplify it.") from None


@dataclass(frozen=True)
class RecordSelection:
    """A filter on a crawl's URL records, as ``readdb`` takes it."""

    statuses: tuple[Status, ...] = ()
    regex: str | None = None
    host: str | None = None
    retries: int = 0
    min_score: float | None = None
    sample: float = 1.0
    rejected: bool = False
    """Also the URLs that the scope or a filter turned away."""

    def _keeps(self, datum: Datum) -> bool:
        return (
            (not self.statuses or datum.status in self.statuses)
            and (not self.host or _is_on(datum.url, self.host.lower()))
            and datum.retries >= self.retries
            and (self.min_score is None or datum.score >= self.min_score)
            and zlib.crc32(datum.url.encode()) < self.sample * 2**32
        )

    def read(self, db: CrawlDb, config: Config) -> Iterator[Datum]:
        pattern, defaults = UrlPattern(self.regex), schedule_defaults(db, config)
        for record in url_summaries(db):
            if (self.rejected or is_admitted(record)) and pattern.matches(record.url):
                datum = datum_of(record, *defaults)
                if self._keeps(datum):
                    yield datum


def _is_on(url: str, host: str) -> bool:
    """A name without a port stands for all its ports."""
    return host in (own := host_of(url), own.rpartition(":")[0])


def schedule_defaults(db: CrawlDb, config: Config) -> tuple[float, datetime]:
    return config["WEBMINE_REVISIT_SECONDS"], db.created


def known_spelling(db: CrawlDb, config: Config, typed: str) -> str:
    """Return the URL that the crawl holds for what the user typed."""
    url = parse_url(typed)
    return url if url_summary(db, url) else UrlRules(config).normalize(url)


def find_datum(db: CrawlDb, config: Config, typed: str) -> Datum | None:
    record = url_summary(db, known_spelling(db, config, typed))
    return datum_of(record, *schedule_defaults(db, config)) if record else None


def url_text(typed: str, datum: Datum | None) -> str:
    return f"URL: {typed}\n" + (layouts.record_text(datum) if datum else "not found") + "\n"


def dump(data: Iterable[Datum], kind: str = "text") -> Iterator[str]:
    entries = sorted_by_url((datum.url, _FORMATS[kind](datum)) for datum in data)
    first = next(entries, None)
    if kind == "csv":
        yield layouts.CSV_HEADER
    if first:
        yield first[1]
        yield from (text for _, text in entries)


def best(data: Iterable[Datum], count: int) -> list[Datum]:
    return heapq.nsmallest(count, data, key=lambda datum: (-datum.score, datum.url))


def best_lines(data: Iterable[Datum]) -> Iterator[str]:
    return (f"{layouts.java_float(datum.score)}\t{datum.url}\n" for datum in data)


def statistics(data: Iterable[Datum], *, by_host: bool = False) -> dict[str, Any]:
    scores, intervals, times = array("d"), array("d"), array("d")
    retries: Counter[int] = Counter()
    hosts: defaultdict[Status, Counter[str]] = defaultdict(Counter)
    for datum in data:
        scores.append(datum.score)
        intervals.append(datum.interval)
        times.append(datum.fetch_time.timestamp())
        retries[datum.retries] += 1
        hosts[datum.status][host_of(datum.url) if by_host else ""] += 1
    result: dict[str, Any] = {
        "total": len(scores),
        "statuses": {status.name: hosts[status].total() for status in sorted(hosts)},
        "retries": dict(sorted(retries.items())),
    }
    if scores:
        quantiles = dict(zip(_QUANTILES, np.quantile(scores, _QUANTILES).tolist(), strict=True))
        result["score"] = _spread(scores) | {"quantiles": quantiles}
        result["interval"] = _spread(intervals)
        result["fetch_time"] = {
            key: datetime.fromtimestamp(int(value), UTC) for key, value in _spread(times).items()
        }
    if by_host:
        result["hosts"] = {s.name: dict(sorted(hosts[s].items())) for s in sorted(hosts)}
    return result


def _spread(values: array[float]) -> dict[str, Any]:
    return {"min": min(values), "mean": sum(values) / len(values), "max": max(values)}


def statistics_lines(name: str, figures: dict[str, Any]) -> Iterator[str]:
    def spread(key: str, labels: tuple[str, str, str], spell: Any) -> Iterator[str]:
        for label, which in zip(labels, ("min", "mean", "max"), strict=True):
            if key in figures:
                yield f"{label}:\t{spell(figures[key][which])}\n"

    yield f"Statistics for CrawlDb: {name}\n"
    yield f"TOTAL urls:\t{figures['total']}\n"
    intervals = ("shortest fetch interval", "avg fetch interval", "longest fetch interval")
    yield from spread("interval", intervals, layouts.java_duration)
    times = ("earliest fetch time", "avg of fetch times", "latest fetch time")
    yield from spread("fetch_time", times, layouts.java_date)
    yield from (f"retry {retries}:\t{count}\n" for retries, count in figures["retries"].items())
    for quantile, score in figures.get("score", {}).get("quantiles", {}).items():
        yield f"score quantile {quantile}:\t{layouts.java_float(score)}\n"
    yield from spread("score", ("min score", "avg score", "max score"), layouts.java_float)
    for status, count in figures["statuses"].items():
        yield f"status {Status[status].value} ({status}):\t{count}\n"
        for host, on_host in figures.get("hosts", {}).get(status, {}).items():
            yield f"   {host} :\t{on_host}\n"
    yield "CrawlDb statistics: done\n"
