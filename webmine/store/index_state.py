"""What the crawl records about its search indexes, and who may write to Meilisearch."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from uuid import uuid4

from pymongo.errors import PyMongoError

from webmine.store.changes import FeedPosition
from webmine.store.database import CrawlDb, Document

_NOTE = "index"
# A writer that died keeps the next one waiting this long, by MongoDB's clock.
_LEASE_MILLISECONDS = 10_000
_RENEW_SECONDS = 1.0
_UNTIL: Document = {"$add": ["$$NOW", _LEASE_MILLISECONDS]}


class MeiliState(NamedTuple):
    """What the documents in Meilisearch were made from."""

    made_from: list[Any]
    position: FeedPosition | None


def is_indexed(db: CrawlDb) -> bool:
    """Tell whether a command has indexed the crawl, on any machine."""
    note = db.note(_NOTE)
    return "fields" in note or bool(note.get("live"))


def indexed_fields(db: CrawlDb) -> dict[str, str]:
    """Return the sources of the user's own fields. The first release kept them under "live"."""
    note = db.note(_NOTE)
    return dict(note.get("fields", (note.get("live") or {}).get("fields", {})))


def set_indexed_fields(db: CrawlDb, sources: Mapping[str, str]) -> None:
    db.set_note(_NOTE, fields=sources)


def meili_state(db: CrawlDb) -> MeiliState | None:
    if not (state := db.note(_NOTE).get("meilisearch")):
        return None
    return MeiliState(state[0], state[1] and FeedPosition(*state[1]))


def set_meili_state(db: CrawlDb, made_from: list[Any], position: FeedPosition | None) -> None:
    db.set_note(_NOTE, meilisearch=[made_from, position])


def forget_index(db: CrawlDb) -> None:
    db.meta.delete_one({"_id": _NOTE})


def drop_old_collections(db: CrawlDb) -> list[str]:
    """Drop the first release's postings, and return the names of its indexes in Meilisearch."""
    note = db.note(_NOTE)
    if live := note.get("live"):
        unset = {"_id": _NOTE, "fields": {"$exists": False}}
        db.meta.update_one(unset, {"$set": {"fields": live["fields"]}})
        db.meta.update_one({"_id": _NOTE}, {"$unset": {"live": "", "needs_sweep": ""}})
    for name in note.get("builds", ()):
        for part in ("entries", "words"):
            db.database.drop_collection(f"index_{name.rpartition('_')[2]}_{part}")
    return list(note.get("builds", ()))


def forget_old_indexes(db: CrawlDb) -> None:
    db.meta.update_one({"_id": _NOTE}, {"$unset": {"builds": ""}})


@contextmanager
def meili_lease(db: CrawlDb, stop: threading.Event, *, wait: bool) -> Iterator[bool]:
    """Let one process at a time write to Meilisearch. Give whether this is the one."""
    mine = {"_id": _NOTE, "holder": uuid4().hex}
    while not _take(db, mine["holder"]):
        if not wait or stop.wait(_RENEW_SECONDS / 4):
            yield False
            return
    released = threading.Event()

    def renew() -> None:
        while not released.wait(_RENEW_SECONDS):
            with suppress(PyMongoError):
                db.meta.update_one(mine, [{"$set": {"until": _UNTIL}}])

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield True
    finally:
        released.set()
        with suppress(PyMongoError):
            db.meta.update_one(mine, {"$set": {"holder": None, "until": None}})


def _take(db: CrawlDb, holder: str) -> bool:
    free = {"$lt": ["$until", "$$NOW"]}
    take = {
        "holder": {"$cond": [free, holder, "$holder"]},
        "until": {"$cond": [free, _UNTIL, "$until"]},
    }
    now = db.meta.find_one_and_update(
        {"_id": _NOTE}, [{"$set": take}], upsert=True, return_document=True
    )
    return bool(now and now["holder"] == holder)
