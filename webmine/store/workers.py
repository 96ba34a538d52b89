"""The ``workers`` collection: who is crawling, each with a lease that expires.

All times here are MongoDB's, so workers' clocks need not agree.
"""

from __future__ import annotations

import math
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import psutil
from pymongo.errors import PyMongoError

from webmine.errors import UsageError
from webmine.store.bulk import estimate_count
from webmine.store.database import CrawlDb, Document
from webmine.store.locks import exclusive, renewing

_ALIVE = {"$expr": {"$gt": ["$expires", "$$NOW"]}}
_STEPS = {"_id": {"$regex": "^step:"}}
# The server's estimate of a count can be off after a crash, so it is trusted only far from a limit.
_ESTIMATE_MARGIN = 20_000
_LARGEST_ALLOWANCE = 5000


class WorkerInfo(NamedTuple):
    """What a worker last reported about itself."""

    machine: str
    pid: int
    seen: datetime
    fetch_list: str | None
    """None while it is still preparing the queue."""
    continuous: bool
    hosts: int
    pages: int
    rate: float


class WorkerLease:
    """This process's lease. Its hosts are held for as long as it is. Any thread may renew it."""

    def __init__(
        self, db: CrawlDb, seconds: float, worker_id: str | None = None, spider: str | None = None
    ) -> None:
        """With a *worker_id*, joining can be repeated after an outage.

        A user's *spider* has a queue of its own. The *first* worker of a queue prepares it.
        """
        if seconds <= 0:
            raise UsageError("WEBMINE_LEASE_SECONDS must be above 0: try 30.")
        self.id = worker_id or uuid4().hex
        self._db = db
        self._seconds = seconds
        self._asked_at = -math.inf
        self._lock = threading.Lock()
        self._pages = 0
        with exclusive(db, "workers"):
            db.workers.delete_one({"_id": self.id})
            others = _live_documents(db)
            self.alone = not others
            self.first = all(each.get("spider") != spider for each in others)
            self._write({"_id": self.id}, process_identity() | {"spider": spider}, upsert=True)

    @property
    def trusted_until(self) -> float:
        """Until when the lease surely holds. Its last third is left for requests in flight."""
        return self._asked_at + self._seconds * 2 / 3

    def renew(self, **report: Any) -> bool:
        """Return False if the others have given this worker up."""
        if "fetch_list" in report:
            report["lane"] = report.pop("fetch_list")
        return self._write({"_id": self.id}, report)

    def _write(self, where: Document, values: Document, upsert: bool = False) -> bool:
        asked_at = time.monotonic()
        times = {"seen": "$$NOW", "expires": {"$add": ["$$NOW", round(self._seconds * 1000)]}}
        update = [{"$set": times | {key: {"$literal": value} for key, value in values.items()}}]
        document = self._db.workers.find_one_and_update(
            where, update, {"seen": True}, upsert=upsert, return_document=True
        )
        now = time.monotonic()
        with self._lock:
            self._asked_at = max(self._asked_at, asked_at) if document else -math.inf
            if document:
                self._clocks: tuple[datetime, float, float] = document["seen"], now, now - asked_at
        return document is not None

    def server_time(self, moment: float) -> datetime:
        """Convert a moment of this process's monotonic clock, erring on the late side."""
        server, local, lag = self._clocks
        return server + timedelta(seconds=max(moment, local) - local + lag + 0.001)

    def local_time(self, moment: datetime) -> float:
        server, local, _ = self._clocks
        return local + (moment - server).total_seconds()

    def allow_pages(self, limit: int, held: int, part: float) -> tuple[int, bool]:
        """Reserve a *part* of what is left of the page limit, and at least the *held* pages.

        Return how many more pages this worker may store, and whether the limit is reached.
        """
        # The claim is published before the others' are read. Of two workers that ask at once, at
        # least one then sees the other's, with no lock that a long count could outlast.
        claim = min(math.ceil((limit - self._pages) * part), _LARGEST_ALLOWANCE)
        claim = max(held, min(claim, limit - self._pages - self._reserved_by_others()))
        self.renew(allowance=claim)
        # Read before the pages are counted: what is stored in between then counts twice.
        reserved = self._reserved_by_others()
        self._pages = estimate_count(self._db.pages)
        if limit - self._pages < _ESTIMATE_MARGIN + reserved:
            self._pages = self._db.pages.count_documents({}, hint="_id_")
        allowance = max(held, min(claim, limit - self._pages - reserved))
        if allowance < claim:
            self.renew(allowance=allowance)
        return allowance, self._pages >= limit

    def _reserved_by_others(self) -> int:
        others = self._db.workers.find({"_id": {"$ne": self.id}}, ["allowance"])
        return sum(each.get("allowance", 0) for each in others)

    def leave(self) -> bool:
        """Return whether this was the last worker, apart from those of a round's fetch step."""
        with exclusive(self._db, "workers"):
            self._db.workers.delete_one({"_id": self.id})
            others = self._db.workers.find(_ALIVE | {"only_fetches": {"$ne": True}})
            return all(map(died_here, others))


@contextmanager
def running_step(db: CrawlDb, seconds: float) -> Iterator[None]:
    """Let others see a process that writes to the crawl but leases no host, such as an import."""
    mine = {"_id": f"step:{uuid4().hex}"}
    expires = {"expires": {"$add": ["$$NOW", round(seconds * 1000)]}}
    db.meta.delete_many(_STEPS | {"$nor": [_ALIVE]})
    db.meta.update_one(mine, [{"$set": expires}, {"$set": process_identity()}], upsert=True)
    try:
        with renewing(lambda: db.meta.update_one(mine, [{"$set": expires}])):
            yield
    finally:
        with suppress(PyMongoError):
            db.meta.delete_one(mine)


def has_running_step(db: CrawlDb) -> bool:
    return not all(map(died_here, db.meta.find(_STEPS | _ALIVE)))


def live_workers(db: CrawlDb) -> list[WorkerInfo]:
    return list(map(_info, _live_documents(db)))


def _live_documents(db: CrawlDb) -> list[Document]:
    return [each for each in db.workers.find(_ALIVE) if not died_here(each)]


def _info(worker: Document) -> WorkerInfo:
    return WorkerInfo(
        machine=worker["machine"],
        pid=worker["pid"],
        seen=worker["seen"],
        fetch_list=worker.get("lane"),
        continuous=worker.get("continuous", False),
        hosts=worker.get("hosts", 0),
        pages=worker.get("pages", 0),
        rate=worker.get("rate", 0.0),
    )


def dismiss_dead(db: CrawlDb, asker: str) -> list[WorkerInfo]:
    """Remove workers whose lease ran out or whose process is gone, and return the others."""
    others = {"_id": {"$ne": asker}}
    db.workers.delete_many(others | {"$nor": [_ALIVE]})
    workers = list(db.workers.find(others))
    if dead := [each["_id"] for each in workers if died_here(each)]:
        db.workers.delete_many({"_id": {"$in": dead}})
    return [_info(each) for each in workers if each["_id"] not in dead]


def process_identity() -> Document:
    return {
        "machine": socket.gethostname(),
        "processes": _process_space(),
        "pid": os.getpid(),
        "process_start": _process_start(os.getpid()),
    }


def died_here(worker: Document) -> bool:
    """Whether a ``process_identity`` is of a process that this one can see to be gone."""
    here = worker["processes"] == _process_space()
    return bool(here and _process_start(worker["pid"]) != worker["process_start"])


def _process_space() -> str:
    """Name the set of processes that this one can see: containers may share a host name."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return socket.gethostname()


def _process_start(pid: int) -> int | None:
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Since boot, because the wall clock may be set while a crawl runs.
        return round(float(process.create_time() - psutil.boot_time()) * 100)
    except psutil.Error:
        return None
