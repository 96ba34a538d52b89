"""What the crawl records about its search indexes, and who may write to a shared one."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from uuid import uuid4

from pymongo.errors import PyMongoError

from webmine.errors import WebmineError
from webmine.store.changes import FeedPosition
from webmine.store.database import CrawlDb, Document
from webmine.store.locks import RENEW_SECONDS, renewing
from webmine.store.workers import died_here, process_identity

logger = logging.getLogger(__name__)

_NOTE = "index"
# A writer that froze, or died on another machine, keeps the next one waiting this long.
_LEASE_MILLISECONDS = 10_000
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
    db.set_note(_NOTE, fields=sources, requested_fields=None)


def requested_fields(db: CrawlDb) -> dict[str, str]:
    """Return the fields for the next indexing: those that a run has named since the last."""
    requested = db.note(_NOTE).get("requested_fields")
    return indexed_fields(db) if requested is None else dict(requested)


def request_fields(db: CrawlDb, sources: Mapping[str, str]) -> None:
    db.set_note(_NOTE, requested_fields=sources)


def meili_state(db: CrawlDb) -> MeiliState | None:
    if not (state := db.note(_NOTE).get("meilisearch")):
        return None
    return MeiliState(state[0], state[1] and FeedPosition(*state[1]))


def set_meili_state(db: CrawlDb, made_from: list[Any], position: FeedPosition | None) -> None:
    db.set_note(_NOTE, meilisearch=[made_from, position])


def meili_characters(db: CrawlDb) -> int | None:
    """Return how much of each page's text was last sent."""
    return db.note(_NOTE).get("characters")


def set_meili_characters(db: CrawlDb, characters: int) -> None:
    db.set_note(_NOTE, characters=characters)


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


class WriterLease(NamedTuple):
    """The right to write to an index that several machines share."""

    db: CrawlDb
    mine: Document
    token: int
    """The fencing token: when the lease was taken, in milliseconds by MongoDB's clock."""

    def renew(self) -> bool:
        return bool(self.db.meta.update_one(self.mine, [{"$set": {"until": _UNTIL}}]).matched_count)

    def require(self) -> None:
        if not self.renew():
            raise WebmineError(
                f"Another process took over the index of crawl {self.db.name!r} while this one "
                "stood still: run `webmine index`."
            )


@contextmanager
def writer_lease(
    db: CrawlDb, stop: threading.Event, *, wait: bool, name: str = _NOTE
) -> Iterator[WriterLease | None]:
    """Let one process at a time write to Meilisearch, or to the index *name*. Others get None."""
    mine = {"_id": name, "holder": uuid4().hex}
    if not (lease := _take(db, mine)) and wait:
        logger.warning("Another process is indexing this crawl: waiting for it.")
        while not lease and not stop.wait(RENEW_SECONDS / 4):
            lease = _take(db, mine)
    if not lease:
        yield None
        return
    try:
        with renewing(lease.renew):
            yield lease
    finally:
        with suppress(PyMongoError):
            db.meta.update_one(mine, {"$set": dict.fromkeys(("holder", "process", "until"))})


def _take(db: CrawlDb, mine: Document) -> WriterLease | None:
    free: Document = {"$lt": ["$until", "$$NOW"]}
    if (last := db.note(mine["_id"])).get("process") and died_here(last["process"]):
        free = {"$or": [free, {"$eq": ["$holder", last["holder"]]}]}
    later = {"$max": [{"$toLong": "$$NOW"}, {"$add": ["$token", 1]}]}
    take = {
        "holder": {"$cond": [free, mine["holder"], "$holder"]},
        "process": {"$cond": [free, {"$literal": process_identity()}, "$process"]},
        "until": {"$cond": [free, _UNTIL, "$until"]},
        "token": {"$cond": [free, later, "$token"]},
    }
    now = db.meta.find_one_and_update(
        {"_id": mine["_id"]}, [{"$set": take}], upsert=True, return_document=True
    )
    return WriterLease(db, mine, now["token"]) if now and now["holder"] == mine["holder"] else None
