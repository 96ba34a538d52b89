"""A crawl's counts, as they are now."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from webmine.config import Config
from webmine.frontier.url_record import State
from webmine.store.bulk import estimate_count
from webmine.store.database import CrawlDb, Document, all_databases
from webmine.store.health import problems, watch_state
from webmine.store.removals import NOT_REMOVED
from webmine.store.requests import count_requests
from webmine.store.workers import WorkerInfo, live_workers

_PARKED_SHOWN = 100
_IS_COPY = {"$gt": ["$duplicate_of", None]}


def crawl_status(db: CrawlDb) -> Document:
    pages = _counts(db, "pages", language="$language", excluded="$excluded", copy=_IS_COPY)
    urls = _counts(db, "urls", state="$state", reason="$reason")
    reasons = _by(urls, "reason") | _by(pages, "excluded")
    return estimated_status(db) | {
        "pages": sum(group["count"] for group in pages),
        "duplicates": _by(pages, "copy").get(True, 0),
        "queued": _by(urls, "state").get(State.QUEUED, 0) + count_requests(db),
        "urls": sum(group["count"] for group in urls),
        "states": _by(urls, "state"),
        "languages": _by(pages, "language"),
        "reasons": dict(sorted(reasons.items(), key=lambda pair: -pair[1])),
    }


def estimated_status(db: CrawlDb) -> Document:
    """Return the part of the status that takes no pass over the pages or the URLs."""
    workers = [_shown(worker) for worker in live_workers(db)]
    strategy, language, *_ = db.note("queue").get("order", (None, None))
    watch = watch_state(db)
    found = problems(db, watch)
    parked = db.hosts.find({"parked.reason": {"$exists": True}}, ["name", "parked"])
    return {
        "name": db.name,
        "ok": not found,
        "problems": found,
        "watch": watch
        and {
            k: v.isoformat() if isinstance(v, datetime) else v for k, v in watch._asdict().items()
        },
        "pages": estimate_pages(db),
        "hosts": estimate_count(db.hosts),
        "parked": [{"host": h["name"], **h["parked"]} for h in parked.limit(_PARKED_SHOWN)],
        "workers": workers,
        "rate": sum(worker["rate"] for worker in workers),
        "strategy": strategy,
        "language": language,
        "max_pages": db.note("settings").get("max_pages"),
    }


def list_crawls(config: Config) -> list[Document]:
    """Quick, with estimated counts. A crawl of a newer format is listed too."""
    crawls = []
    for db in all_databases(config):
        sizes = db.database.command("dbStats")
        crawls.append(
            {
                "name": db.name,
                "pages": estimate_count(db.pages),
                "urls": estimate_count(db.urls),
                "megabytes": round(sizes["dataSize"] / 1e6, 1),
                "created": db.note("format").get("created"),
                "seed": (db.seeds.find_one() or {}).get("url"),
            }
        )
    return crawls


def count_pages(db: CrawlDb) -> int:
    return db.pages.count_documents({}, hint="_id_")


def next_due(db: CrawlDb) -> datetime | None:
    first = db.urls.find_one({"due": {"$type": "date"}}, ["due"], sort=[("due", 1)])
    return first["due"] if first else None


def _counts(db: CrawlDb, collection: str, **keys: Any) -> list[Document]:
    groups = db.database[collection].aggregate([{"$group": {"_id": keys, "count": {"$sum": 1}}}])
    return [group["_id"] | {"count": group["count"]} for group in groups]


def _by(groups: list[Document], key: str) -> dict[Any, int]:
    """Add up the groups that have a value for *key*, largest first."""
    totals: dict[Any, int] = {}
    for group in groups:
        if value := group.get(key):
            totals[value] = totals.get(value, 0) + group["count"]
    return dict(sorted(totals.items(), key=lambda pair: (-pair[1], pair[0])))


def _shown(worker: WorkerInfo) -> Document:
    return {
        "machine": worker.machine,
        "pid": worker.pid,
        "hosts": worker.hosts,
        "pages": worker.pages,
        "rate": round(worker.rate, 1),
        "seen": worker.seen.isoformat(),
    }


class PageOutline(NamedTuple):
    """The fields of a page that the report counts."""

    host: str
    language: str
    depth: int
    content_type: str
    fetched_at: datetime
    duplicate_of: str | None
    targets: bytes


def scan_outlines(db: CrawlDb) -> Iterator[PageOutline]:
    fields = dict.fromkeys(PageOutline._fields, True) | {"_id": False}
    return (PageOutline(**each) for each in db.pages.find(NOT_REMOVED, fields, batch_size=2000))


def count_statuses(db: CrawlDb) -> dict[str, int]:
    """Count the URLs by their last HTTP status."""
    groups = db.urls.aggregate([{"$group": {"_id": "$status", "count": {"$sum": 1}}}])
    return dict(sorted((str(group["_id"]), group["count"]) for group in groups if group["_id"]))


def estimate_pages(db: CrawlDb) -> int:
    """Quick at any size, as it is read from the collection's metadata."""
    return estimate_count(db.pages)


def estimate_urls(db: CrawlDb) -> int:
    return estimate_count(db.urls)
