"""Which search index is live, and who may change it."""

from __future__ import annotations

import logging
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Self
from uuid import uuid4

from pymongo.errors import PyMongoError

from webmine.errors import WebmineError
from webmine.store.database import CrawlDb, Document
from webmine.store.jobs import require_no_restart

logger = logging.getLogger(__name__)

_NOTE = "index"
# An indexer that died keeps the next one waiting this long, by MongoDB's clock.
_LEASE_MILLISECONDS = 10_000
_RENEW_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class IndexState:
    """The description of one search index."""

    uid: str
    """Names the index on each Meilisearch server, and its collections here."""
    layout: str
    servers: int
    fields: dict[str, str]
    generation: int = 0
    serial: int = 0
    pages: int = 0
    lengths: list[int] = field(default_factory=list)
    """Words in each field, over all pages."""
    languages: list[str] = field(default_factory=list)


def live_state(db: CrawlDb) -> IndexState | None:
    live = db.note(_NOTE).get("live")
    return IndexState(**live) if live else None


def collection_name(uid: str, part: str) -> str:
    return f"index_{uid.rpartition('_')[2]}_{part}"


def builds(db: CrawlDb) -> list[str]:
    """Return the uids of all indexes that take up space, live or not."""
    return list(db.note(_NOTE).get("builds", []))


def add_build(db: CrawlDb, uid: str) -> None:
    db.meta.update_one({"_id": _NOTE}, {"$addToSet": {"builds": uid}})


def forget_build(db: CrawlDb, uid: str) -> None:
    for part in ("entries", "words"):
        db.database.drop_collection(collection_name(uid, part))
    db.meta.update_one({"_id": _NOTE}, {"$pull": {"builds": uid}})


def needs_sweep(db: CrawlDb) -> bool:
    return bool(db.note(_NOTE).get("needs_sweep"))


def set_needs_sweep(db: CrawlDb, *, needed: bool) -> None:
    db.set_note(_NOTE, needs_sweep=needed)


class IndexLease:
    """Lets one process at a time change a crawl's index. Others wait their turn."""

    def __init__(self, db: CrawlDb) -> None:
        self._db = db
        self._holder = uuid4().hex
        self._mine = {"_id": _NOTE, "holder": self._holder}
        self._released = threading.Event()

    def __enter__(self) -> Self:
        if not self._take():
            logger.warning("Another process is indexing this crawl: waiting for it.")
            while not self._take():
                time.sleep(_RENEW_SECONDS / 4)
        threading.Thread(target=self._renew, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        with suppress(PyMongoError):
            self._db.meta.update_one(self._mine, {"$set": {"holder": None, "until": None}})

    def is_held(self) -> bool:
        return bool(self._db.meta.update_one(self._mine, [{"$set": _until()}]).matched_count)

    def publish(self, state: IndexState | None) -> None:
        require_no_restart(self._db)
        live = {"$set": {"live": asdict(state) if state else None}}
        if not self._db.meta.update_one(self._mine, live).matched_count:
            raise WebmineError(
                "Another process took over the indexing while this one stood still: "
                "run `webmine index` again."
            )

    def _take(self) -> bool:
        free = {"$lt": ["$until", "$$NOW"]}
        take = {
            "holder": {"$cond": [free, self._holder, "$holder"]},
            "until": {"$cond": [free, _until()["until"], "$until"]},
        }
        now = self._db.meta.find_one_and_update(
            {"_id": _NOTE}, [{"$set": take}], upsert=True, return_document=True
        )
        return bool(now and now["holder"] == self._holder)

    def _renew(self) -> None:
        while not self._released.wait(_RENEW_SECONDS):
            with suppress(PyMongoError):
                self.is_held()


def _until() -> Document:
    return {"until": {"$add": ["$$NOW", _LEASE_MILLISECONDS]}}
