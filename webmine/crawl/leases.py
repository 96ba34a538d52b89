"""This worker's dealings with the others, through the store. It runs in the database thread."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from webmine.config import Config
from webmine.crawl.writer import VisitWriter
from webmine.errors import WebmineError
from webmine.frontier.queues import HostQueue
from webmine.frontier.shares import fair_share
from webmine.frontier.url_record import UrlRecord
from webmine.store import health, hosts, leases
from webmine.store.database import CrawlDb, Document
from webmine.store.hosts import FetchList
from webmine.store.urls import count_waiting, of_host, queue_head
from webmine.store.workers import WorkerLease, dismiss_dead

_DISK_CHECK_SECONDS = 5
# Counting a crowd of hosts is costly, and the answer lasts.
_CROWDED_SECONDS = 5


@dataclass
class LeaseUpdate:
    """What one round of dealings brought."""

    claimed: list[Document] = field(default_factory=list)
    changed: list[bytes] = field(default_factory=list)
    """Held hosts whose queue others have added to."""
    surplus: int = 0
    """Hosts to give up, because another worker has too few."""
    crowded: bool = False
    """More hosts wait than the workers can hold."""
    pending: bool = False
    """Some worker has work, or will have."""
    allowed: float = math.inf
    limit_reached: bool = False
    restarted: bool = False


class HostLeases:
    def __init__(
        self, db: CrawlDb, config: Config, writer: VisitWriter, fetch_list: FetchList
    ) -> None:
        self.fetch_list = fetch_list
        self.worker = WorkerLease(db, config["WEBMINE_LEASE_SECONDS"])
        self._db = db
        self._config = config
        self._recorder = writer
        self._held: set[bytes] = set()
        self._server_run = health.server_run(db)
        self._disk_checked = self._crowded_until = -math.inf
        self._exchanging = False

    def exchange(
        self,
        released: Mapping[bytes, Document],
        saved: Mapping[bytes, Document],
        avoided: Collection[bytes],
        pages_kept: int | None,
    ) -> LeaseUpdate:
        """*pages_kept* is this worker's quota so far, if there is a page limit."""
        db, worker, result = self._db, self.worker.id, LeaseUpdate()
        if health.server_run(db) != self._server_run:
            return LeaseUpdate(restarted=True)
        repeated, self._exchanging = self._exchanging, True
        self._check_disk()
        self.release(released)
        leases.save(db, worker, saved)
        others = dismiss_dead(db, worker)
        leases.free_orphans(db, self.fetch_list)
        result.changed = leases.take_news(db, worker)
        if repeated:
            # An outage cut the last attempt short, and what it had taken and heard is lost.
            result.claimed = leases.holdings(db, worker, besides=self._held)
            result.changed = list(self._held)
        peers = [each.get("hosts", 0) for each in others if self._is_peer(each)]
        self._balance(result, peers, avoided)
        if pages_kept is not None:
            stored = self._recorder.new_pages
            part = bool(self._held or result.claimed) / (len(peers) + 1)
            limit = self._config["WEBMINE_MAX_PAGES"]
            more, result.limit_reached = self.worker.allow_pages(limit, pages_kept - stored, part)
            result.allowed = stored + more
        # A worker that is still preparing the queue may be about to fill it.
        result.pending |= any(each.get("lane") is None for each in others)
        self._recorder.updater.load_seeds()
        for document in result.claimed if self._config["WEBMINE_MAX_PAGES_PER_HOST"] else ():
            document["pages"] = hosts.count_pages(db, document["_id"])
        self._held.update(document["_id"] for document in result.claimed)
        self._exchanging = False
        return result

    def _is_peer(self, worker: Document) -> bool:
        return worker.get("lane") in (None, self.fetch_list.name)

    def _balance(self, result: LeaseUpdate, peers: list[int], avoided: Collection[bytes]) -> None:
        room = self._config["WEBMINE_ACTIVE_HOSTS"] * (len(peers) + 1) or 1
        held, now = len(self._held) + len(result.claimed), time.monotonic()
        if held and now < self._crowded_until:
            pending = room + 1
        elif (pending := leases.count_pending(self._db, self.fetch_list, room + 1)) > room:
            self._crowded_until = now + _CROWDED_SECONDS
        result.pending, result.crowded = pending > 0, pending > room
        share = fair_share(min(pending, room), held, peers)
        result.surplus = held - share
        if (wanted := share - held) > 0:
            free = leases.free_hosts(self._db, self.fetch_list, wanted + len(avoided))
            ids = [key for key in free if key not in avoided][:wanted]
            delay = self._config["DOWNLOAD_DELAY"]
            result.claimed += leases.claim(self._db, self.worker.id, ids, delay)

    def find_work(self) -> bool:
        """Look for queued URLs that nobody announced, as when their finder died just then."""
        hosts.mark_all_pending(self._db, self.fetch_list)
        return leases.count_pending(self._db, self.fetch_list, 1) > 0

    def release(self, states: Mapping[bytes, Document]) -> None:
        for key in states:
            self._recorder.updater.held.pop(key, None)
        leases.release(self._db, self.worker.id, self.fetch_list, states)
        self._held -= states.keys()

    def heads(
        self, limits: Mapping[HostQueue, int], counted: bool
    ) -> list[tuple[list[UrlRecord], int]]:
        """Return the head of each host's queue and, if *counted* and unknown, its length."""
        heads = []
        for host, limit in limits.items():
            if self.fetch_list is hosts.QUEUE and host.id in self._held:
                self._recorder.updater.held[host.id] = host
            head = queue_head(self._db, host.id, self.fetch_list.urls, limit)
            size = len(head)
            if counted and host.size < size == limit:
                size = count_waiting(self._db, of_host(host.id, self.fetch_list.urls))
            heads.append((head, size))
        return heads

    def change_lane(self, fetch_list: FetchList) -> None:
        hosts.mark_all_pending(self._db, fetch_list)
        self.fetch_list = fetch_list

    def start_over(self) -> None:
        """Join as a new worker, trusting nothing that was known before."""
        self.worker.leave()
        self.worker = WorkerLease(self._db, self._config["WEBMINE_LEASE_SECONDS"])
        self._held.clear()
        self._recorder.updater.held.clear()
        self._recorder.updater.outlinks.forget()
        self._server_run = health.server_run(self._db)
        hosts.mark_all_pending(self._db, self.fetch_list)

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
