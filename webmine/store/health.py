"""Whether all is well with a crawl: what its watcher reports, and what waits for its owner."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from webmine.store.database import CrawlDb, Document
from webmine.store.workers import died_here, process_identity

HEARTBEAT_SECONDS = 20
_SILENT_MILLISECONDS = 120_000
_WATCH = {"_id": "watch"}


class WatchState(NamedTuple):
    """The state of ``webmine crawl --watch``."""

    running: bool
    last_run: datetime | None
    last_success: datetime | None
    error: str | None
    """Why the last run failed."""


def report_watch(db: CrawlDb, error: str | None, *, ran: bool) -> None:
    """Say that the watcher lives and, if a run has just ended, how."""
    times = ["seen", *["last_run"] * ran, *["last_success"] * (ran and not error)]
    values: Document = process_identity() | ({"error": error} if ran else {})
    db.meta.update_one(
        _WATCH, {"$set": values, "$currentDate": dict.fromkeys(times, True)}, upsert=True
    )


def end_watch(db: CrawlDb) -> None:
    db.meta.delete_one(_WATCH)


def watch_state(db: CrawlDb) -> WatchState | None:
    """Return None unless a watcher runs, or has ended without being told to."""
    silence = {"$set": {"silence": {"$subtract": ["$$NOW", "$seen"]}}}
    for note in db.meta.aggregate([{"$match": _WATCH}, silence]):
        running = note["silence"] < _SILENT_MILLISECONDS and not died_here(note)
        return WatchState(
            running, note.get("last_run"), note.get("last_success"), note.get("error")
        )
    return None


def is_watched(db: CrawlDb) -> bool:
    return bool((watch := watch_state(db)) and watch.running)


def problems(db: CrawlDb, watch: WatchState | None) -> list[str]:
    """Return what a monitor should raise an alarm for."""
    if watch and not watch.running:
        return ["The watcher has died: start `webmine crawl --watch` again."]
    if watch:
        return [watch.error] if watch.error else []
    if db.urls.find_one({"held.at": {"$exists": True}}, ["_id"]) and not db.workers.find_one():
        return ["Pages were kept from being lost: the next run asks again."]
    return []
