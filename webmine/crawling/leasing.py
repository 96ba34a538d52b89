"""This worker's dealings with the others, through the store. It runs in the database thread."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from webmine.config import Config
from webmine.crawling.recorder import Recorder
from webmine.errors import WebmineError
from webmine.frontier.entries import Entry
from webmine.frontier.hosts import Host
from webmine.store import health, hosts, leases
from webmine.store.database import CrawlDb, Document
from webmine.store.frontier import count_waiting, of_host, queue_head
from webmine.store.hosts import Lane
from webmine.store.workers import Worker, dismiss_dead

_DISK_CHECK_SECONDS = 5


@dataclass
class Exchange:
    """What one round of dealings brought."""

    claimed: list[Document] = field(default_factory=list)
    changed: list[bytes] = field(default_factory=list)
    """Held hosts whose queue others have added to."""
    surplus: int = 0
    """Hosts to give up, because another worker has too few."""
    crowded: bool = False
    """More hosts wait than the workers can hold."""
    pending: int = 0
    allowed: float = math.inf
    limit_reached: bool = False
    restarted: bool = False


class Leasing:
    def __init__(self, db: CrawlDb, config: Config, recorder: Recorder, lane: Lane) -> None:
        self.lane = lane
        self.worker = Worker(db, config["WEBMINE_LEASE_SECONDS"])
        self._db = db
        self._config = config
        self._recorder = recorder
        self._held: set[bytes] = set()
        self._server_run = health.server_run(db)
        self._disk_checked = -math.inf

    def exchange(
        self,
        released: Mapping[bytes, Document],
        saved: Mapping[bytes, Document],
        avoided: Collection[bytes],
        pages_kept: int | None,
    ) -> Exchange:
        """*pages_kept* is this worker's quota so far, if there is a page limit."""
        db, worker, result = self._db, self.worker.id, Exchange()
        if health.server_run(db) != self._server_run:
            return Exchange(restarted=True)
        self._check_disk()
        self.release(released)
        leases.save(db, worker, saved)
        others = [each for each in dismiss_dead(db) if each["_id"] != worker]
        leases.free_orphans(db, self.lane)
        result.changed = leases.take_news(db, worker)
        room = self._config["WEBMINE_ACTIVE_HOSTS"] * (len(others) + 1) or 1
        result.pending = leases.count_pending(db, self.lane, room + 1)
        result.crowded = result.pending > room
        share = math.ceil(min(result.pending, room) / (len(others) + 1))
        # The slack keeps hosts from moving to and fro as they finish.
        if any(each.get("hosts", 0) < share - share // 4 for each in others):
            result.surplus = len(self._held) - share
        if (wanted := share - len(self._held)) > 0:
            free = leases.free_hosts(db, self.lane, wanted + len(avoided))
            result.claimed = self._claim([key for key in free if key not in avoided][:wanted])
        if pages_kept is not None:
            stored, part = self._recorder.new_pages, bool(self._held) / (len(others) + 1)
            limit = self._config["WEBMINE_MAX_PAGES"]
            more, result.limit_reached = self.worker.allow_pages(limit, pages_kept - stored, part)
            result.allowed = stored + more
        self._recorder.discovery.load_seeds()
        return result

    def release(self, states: Mapping[bytes, Document]) -> None:
        for key in states:
            self._recorder.discovery.held.pop(key, None)
        leases.release(self._db, self.worker.id, self.lane, states)
        self._held -= states.keys()

    def heads(self, limits: Mapping[Host, int], counted: bool) -> list[tuple[list[Entry], int]]:
        """Return the head of each host's queue and, if *counted* and unknown, its length."""
        heads = []
        for host, limit in limits.items():
            if self.lane is hosts.QUEUE and host.id in self._held:
                self._recorder.discovery.held[host.id] = host
            head = queue_head(self._db, host.id, self.lane.urls, limit)
            size = len(head)
            if counted and host.size < size == limit:
                size = count_waiting(self._db, of_host(host.id, self.lane.urls))
            heads.append((head, size))
        return heads

    def change_lane(self, lane: Lane) -> None:
        hosts.announce_all(self._db, lane)
        self.lane = lane

    def start_over(self) -> None:
        """Join as a new worker, trusting nothing that was known before."""
        self.worker.leave()
        self.worker = Worker(self._db, self._config["WEBMINE_LEASE_SECONDS"])
        self._held.clear()
        self._recorder.discovery.held.clear()
        self._recorder.discovery.leads.forget()
        self._server_run = health.server_run(self._db)
        hosts.announce_all(self._db, self.lane)

    def _claim(self, ids: list[bytes]) -> list[Document]:
        claimed = leases.claim(self._db, self.worker.id, ids, self._config["DOWNLOAD_DELAY"])
        for document in claimed if self._config["WEBMINE_MAX_PAGES_PER_HOST"] else ():
            document["pages"] = hosts.count_pages(self._db, document["_id"])
        self._held.update(document["_id"] for document in claimed)
        return claimed

    def _check_disk(self) -> None:
        if time.monotonic() - self._disk_checked < _DISK_CHECK_SECONDS:
            return
        self._disk_checked = time.monotonic()
        free, least = health.free_megabytes(self._db), self._config["WEBMINE_MIN_FREE_MB"]
        if free is not None and free < least:
            raise WebmineError(
                f"MongoDB's disk is nearly full ({free:,.0f} MB free, WEBMINE_MIN_FREE_MB is "
                f"{least:,}): free some space, then run the same command to resume."
            )
