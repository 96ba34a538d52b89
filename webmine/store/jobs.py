"""Jobs on a whole crawl, such as ranking and indexing: one at a time, repeated after a crash."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial, wraps
from typing import Concatenate, ParamSpec, TypeVar
from uuid import uuid4

from pymongo import WriteConcern
from pymongo.errors import AutoReconnect, PyMongoError

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.store.database import CrawlDb, Document, is_crawl
from webmine.store.locks import renewing
from webmine.store.outages import retry_on_outage
from webmine.store.server import server_run
from webmine.store.workers import died_here, process_identity

logger = logging.getLogger(__name__)

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Job = Callable[Concatenate[CrawlDb, Config, _P], _T]

DELETING = "deleting"

_LOCK = {"_id": "lock:job"}
_POLL_SECONDS = 0.1
_lock: ContextVar[JobLock | None] = ContextVar("lock", default=None)


def crawl_job(activity: str) -> Callable[[_Job[_P, _T]], _Job[_P, _T]]:
    """Make a function of ``(db, config, ...)`` run through ``run_job``."""

    def decorate(function: _Job[_P, _T]) -> _Job[_P, _T]:
        @wraps(function)
        def run(db: CrawlDb, config: Config, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
            return run_job(db, config, activity, partial(function, db, config, *args, **kwargs))

        return run

    return decorate


def run_job(db: CrawlDb, config: Config, activity: str, job: Callable[[], _T]) -> _T:
    """Wait until no other job runs on the crawl, then run *job*, again if MongoDB restarts.

    *activity* tells those who wait what goes on: "ranking". A job within a job is a part of it.
    """
    if _held(db):
        return job()
    with job_lock(db, config, activity) as lock:
        return retry_on_outage(config, partial(_attempt, db, lock, job))


def current_job(db: CrawlDb) -> str | None:
    """Return what is being done to the crawl now, such as "indexing"."""
    lock = db.meta.find_one(_LOCK | {"$expr": {"$gt": ["$until", "$$NOW"]}})
    return lock["activity"] if lock and lock.get("holder") and not died_here(lock) else None


def require_not_deleted(db: CrawlDb) -> None:
    """For work outside a job, which would build again what a deletion has just removed."""
    if current_job(db) == DELETING or not is_crawl(db):
        raise WebmineError(f"Crawl {db.name!r} has been deleted: see `webmine crawls`.")


def require_no_restart(db: CrawlDb) -> None:
    """Start the job anew if MongoDB has restarted. Call this before declaring work complete.

    The driver can hide a restart, which has lost the last writes all the same.
    """
    if (lock := _held(db)) and lock.server_run != server_run(db):
        raise AutoReconnect("the server restarted")


def _held(db: CrawlDb) -> JobLock | None:
    lock = _lock.get()
    return lock if lock and lock.db.database == db.database else None


def _attempt(db: CrawlDb, lock: JobLock, job: Callable[[], _T]) -> _T:
    lock.acquire()
    try:
        result = job()
    except WebmineError:
        require_no_restart(db)
        raise
    lock.renew(durable=True)
    require_no_restart(db)
    return result


@contextmanager
def job_lock(db: CrawlDb, config: Config, activity: str) -> Iterator[JobLock]:
    """Hold the crawl's job lock, waiting for it if need be."""
    lock = JobLock(db, activity, config["WEBMINE_LEASE_SECONDS"])
    retry_on_outage(config, lock.acquire)
    token = _lock.set(lock)
    try:
        with renewing(lock.renew):
            yield lock
    finally:
        _lock.reset(token)
        with suppress(PyMongoError):
            lock.release()


class JobLock:
    """The right to run a job. It ends with its process, or *seconds* after its last renewal."""

    def __init__(self, db: CrawlDb, activity: str, seconds: float) -> None:
        self.db = db
        self.server_run = ""
        self._mine = _LOCK | {"holder": uuid4().hex}
        self._about = {"holder": self._mine["holder"], "activity": activity} | process_identity()
        self._until: Document = {"until": {"$add": ["$$NOW", round(seconds * 1000)]}}

    def acquire(self) -> None:
        meta, told = self.db.meta, False
        self._require_crawl()
        meta.update_one(_LOCK, {"$setOnInsert": {"holder": None}}, upsert=True)
        values = {key: {"$literal": value} for key, value in self._about.items()} | self._until
        free = {"$or": [self._mine, {"$expr": {"$lt": ["$until", "$$NOW"]}}]}
        while not meta.update_one(_LOCK | free, [{"$set": values}]).matched_count:
            self._require_crawl()
            other = meta.find_one(_LOCK) or {}
            if other.get("holder") and died_here(other):
                meta.update_one(_LOCK | {"holder": other["holder"]}, {"$unset": {"until": ""}})
                continue
            if other.get("holder") and not told:
                message = "Another process is %s this crawl: waiting for it."
                logger.warning(message, other["activity"])
                told = True
            time.sleep(_POLL_SECONDS)
        self.server_run = server_run(self.db)

    def renew(self, *, durable: bool = False) -> None:
        """A *durable* renewal also brings every earlier write to the disk."""
        meta = self.db.meta
        if durable:
            meta = meta.with_options(write_concern=WriteConcern(j=True))
        meta.update_one(self._mine, [{"$set": self._until}])

    def release(self) -> None:
        self.db.meta.replace_one(self._mine, {"holder": None})

    def _require_crawl(self) -> None:
        if not is_crawl(self.db):
            raise WebmineError(f"Crawl {self.db.name!r} has been deleted: crawl it again.")
