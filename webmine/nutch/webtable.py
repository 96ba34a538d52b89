"""The dump of Nutch 2, which kept a URL's record and its page in one row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any

from webmine.nutch.datum import Datum, Status
from webmine.nutch.layouts import java_float, one_line
from webmine.nutch.segments import body_text
from webmine.nutch.spool import sorted_by_url
from webmine.store.curation import removed_urls
from webmine.store.database import CrawlDb
from webmine.store.fetches import fetch_of_page
from webmine.store.inlinks import inlinks
from webmine.store.pages import pages_by_id
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched

EXTRAS = ("content", "headers", "links", "text")

_STATUSES = {
    Status.db_unfetched: "1 (status_unfetched)",
    Status.db_gone: "3 (status_gone)",
    Status.db_redir_temp: "4 (status_redir_temp)",
    Status.db_redir_perm: "5 (status_redir_perm)",
    Status.db_notmodified: "38 (status_notmodified)",
}


def status_text(status: Status) -> str:
    return _STATUSES.get(status, "2 (status_fetched)")


def statistics_lines(figures: dict[str, Any]) -> Iterator[str]:
    statuses: Counter[str] = Counter()
    hosts: Counter[str] = Counter()
    for name, count in figures["statuses"].items():
        statuses[status_text(Status[name])] += count
        hosts.update(figures.get("hosts", {}).get(name, {}))
    yield f"Statistics for WebTable: \nTOTAL urls:\t{figures['total']}\n"
    yield from (f"retry {retries}:\t{count}\n" for retries, count in figures["retries"].items())
    for label, key in (("min", "min"), ("avg", "mean"), ("max", "max")):
        if "score" in figures:
            yield f"{label} score:\t{java_float(figures['score'][key])}\n"
    yield from (f"status {status}:\t{count}\n" for status, count in statuses.items())
    yield from (f"{host}:\t{count}\n" for host, count in sorted(hosts.items()))
    yield "WebTable statistics: done\n"


def row_key(url: str) -> str:
    """Return ``org.example:http:8080/a`` for ``http://example.org:8080/a``."""
    scheme, _, host, path = url.split("/", 3)
    name, colon, port = host.rpartition(":")
    if not (colon and port.isdigit()):
        name, colon, port = host, "", ""
    return f"{'.'.join(reversed(name.split('.')))}:{scheme[:-1]}{colon}{port}/{path}"


def dump(db: CrawlDb, data: Iterable[Datum], extras: Collection[str]) -> Iterator[str]:
    entries = ((row_key(url), f"{url}\t{text}\n") for url, text in rows(db, data, extras))
    return (text for _, text in sorted_by_url(entries))


def rows(db: CrawlDb, data: Iterable[Datum], extras: Collection[str]) -> Iterator[tuple[str, str]]:
    removed, wants_fetch = removed_urls(db), {"content", "headers"} & {*extras}
    for some in batched(data, 200):
        shown = {each.url for each in some if each.url not in removed}
        pages = pages_by_id(db, list(map(url_id, shown)))
        for datum in some:
            page = pages.get(url_id(datum.url))
            fetch = fetch_of_page(db, datum.url) if wants_fetch and datum.url in shown else None
            fields = {
                "key": row_key(datum.url),
                "baseUrl": datum.url if page else "null",
                "status": status_text(datum.status),
                "fetchTime": _milliseconds(datum.fetch_time),
                "prevFetchTime": _milliseconds(page.fetched_at) if page else 0,
                "fetchInterval": datum.interval,
                "retriesSinceFetch": datum.retries,
                "modifiedTime": _milliseconds(datum.modified_time),
                "signature": datum.signature or "null",
                "title": one_line(page.title) if page else "null",
                "score": java_float(datum.score),
                "contentType": one_line(page.content_type) if page else "null",
            }
            lines = [f"{name}:\t{value}" for name, value in fields.items()]
            lines += [
                f"metadata {one_line(k)} : \t{one_line(v)}" for k, v in datum.metadata.items()
            ]
            if "links" in extras:
                for kind, links in (
                    ("outlink", page.links if page else ()),
                    ("inlink", inlinks(db, datum.url, limit=None)),
                ):
                    lines += [f"{kind}:\t{e.url}\t{one_line(' '.join(e.anchors))}" for e in links]
            if fetch and "headers" in extras:
                lines += [f"header:\t{one_line(k)}\t{one_line(v)}" for k, v in fetch.headers]
            if fetch and "content" in extras:
                lines += ["content:start:", body_text(fetch), "content:end:"]
            if page and "text" in extras:
                lines += ["text:start:", one_line(page.full_text), "text:end:"]
            yield datum.url, "\n".join(lines) + "\n"


def _milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
