"""A worker's host leases, balanced against the other workers' through the store."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.frontier.host_queue import HostState, LeasedHost
from webmine.frontier.shares import fair_share
from webmine.frontier.url_record import FetchList
from webmine.store import hosts, leases, server
from webmine.store.database import CrawlDb
from webmine.store.workers import WorkerLease, dismiss_dead

_DISK_CHECK_SECONDS = 5
# Counting many waiting hosts is costly, and the answer lasts.
_CROWDED_SECONDS = 5


@dataclass
class LeaseUpdate:
    """The result of one synchronisation of the leases."""

    claimed: list[LeasedHost] = field(default_factory=list)
    changed: list[bytes] = field(default_factory=list)
    """Held hosts whose queue others have added to."""
    contested: list[bytes] = field(default_factory=list)
    """Held hosts that a worker with another fetch list, such as another spider, waits for."""
    surplus: int = 0
    """Hosts to give up, because another worker has too few."""
    crowded: bool = False
    """More hosts wait than the workers can hold."""
    pending: bool = False
    """Some worker has work, or will have."""
    allowed: float = math.inf
    """This worker's share of the page limit."""
    limit_reached: bool = False
    restarted: bool = False


class HostLeases:
    """The hosts that this worker holds, and its own lease. Part of the ``CrawlStore``."""

    def __init__(
        self, db: CrawlDb, config: Config, fetch_list: FetchList, worker_id: str | None = None
    ) -> None:
        self.fetch_list = fetch_list
        self._db = db
        self._config = config
        self.worker = self._join(worker_id)
        self._tokens: dict[bytes, int] = {}
        self._server_run = server.server_run(db)
        self._disk_checked = self._crowded_until = -math.inf
        self._syncing = False

    def holds(self, host: bytes, token: int | None = None) -> bool:
        return host in self._tokens and token in (None, self._tokens[host])

    def sync(
        self,
        released: Mapping[bytes, HostState],
        saved: Mapping[bytes, HostState],
        avoided: Collection[bytes],
        budget: int | None = None,
        new_pages: int = 0,
    ) -> LeaseUpdate:
        """Give back and take hosts. Of its page *budget*, this worker has stored *new_pages*."""
        db, worker, update = self._db, self.worker, LeaseUpdate()
        if server.server_run(db) != self._server_run:
            self._tokens.clear()
            return LeaseUpdate(restarted=True)
        repeated, self._syncing = self._syncing, True
        self._check_disk()
        self.release(released)
        leases.save(db, worker, saved)
        others = dismiss_dead(db, worker.id)
        leases.free_orphans(db, self.fetch_list)
        update.changed = leases.take_changed(db, worker.id)
        if repeated:
            # An outage cut the last attempt short, and what it had taken and read is lost.
            update.claimed = leases.holdings(db, worker, besides=self._tokens)
            update.changed = list(self._tokens)
        peers = [each.hosts for each in others if each.fetch_list in (None, self.fetch_list.name)]
        self._balance(update, peers, avoided)
        rivals = {each.fetch_list for each in others if each.fetch_list} - {self.fetch_list.name}
        update.contested = leases.wanted_for(db, worker.id, rivals)
        if budget is not None:
            part = bool(self._tokens or update.claimed) / (len(peers) + 1)
            limit = self._config["WEBMINE_MAX_PAGES"]
            more, update.limit_reached = worker.allow_pages(limit, budget - new_pages, part)
            update.allowed = new_pages + more
        # A worker that is still preparing the queue may be about to fill it.
        update.pending |= any(each.fetch_list is None for each in others)
        if self._config["WEBMINE_MAX_PAGES_PER_HOST"]:
            update.claimed = [h._replace(pages=hosts.count_pages(db, h.id)) for h in update.claimed]
        self._tokens |= {host.id: host.token for host in update.claimed}
        self._syncing = False
        return update

    def _balance(self, update: LeaseUpdate, peers: list[int], avoided: Collection[bytes]) -> None:
        room = self._config["WEBMINE_ACTIVE_HOSTS"] * (len(peers) + 1) or 1
        held, now = len(self._tokens) + len(update.claimed), time.monotonic()
        if held and now < self._crowded_until:
            pending = room + 1
        elif (pending := leases.count_pending(self._db, self.fetch_list, room + 1)) > room:
            self._crowded_until = now + _CROWDED_SECONDS
        update.pending, update.crowded = pending > 0, pending > room
        share = fair_share(min(pending, room), held, peers)
        update.surplus = held - share
        if (wanted := share - held) > 0:
            free = leases.free_hosts(self._db, self.fetch_list, wanted + len(avoided))
            ids = [host for host in free if host not in avoided][:wanted]
            update.claimed += leases.claim(
                self._db, self.worker, ids, self._config["DOWNLOAD_DELAY"]
            )

    def find_work(self) -> bool:
        """Look for queued URLs whose host is not marked, as when their finder died just then."""
        hosts.mark_all_pending(self._db, self.fetch_list)
        return leases.count_pending(self._db, self.fetch_list, 1) > 0

    def release(self, states: Mapping[bytes, HostState | None]) -> None:
        leases.release(self._db, self.worker, self.fetch_list, states)
        for host in states:
            self._tokens.pop(host, None)

    def change_fetch_list(self, fetch_list: FetchList) -> None:
        hosts.mark_all_pending(self._db, fetch_list)
        self.fetch_list = fetch_list

    def start_over(self, worker_id: str) -> None:
        self.worker.leave()
        self.worker = self._join(worker_id)
        self._tokens.clear()
        self._server_run = server.server_run(self._db)
        hosts.mark_all_pending(self._db, self.fetch_list)

    def _join(self, worker_id: str | None) -> WorkerLease:
        spider = None if self.fetch_list.state else self.fetch_list.name
        return WorkerLease(self._db, self._config["WEBMINE_LEASE_SECONDS"], worker_id, spider)

    def _check_disk(self) -> None:
        if time.monotonic() - self._disk_checked < _DISK_CHECK_SECONDS:
            return
        self._disk_checked = time.monotonic()
        free, least = server.free_megabytes(self._db), self._config["WEBMINE_MIN_FREE_MB"]
        if free is not None and free < least:
            raise WebmineError(
                f"MongoDB's disk is nearly full ({free:,.0f} MB free, WEBMINE_MIN_FREE_MB is "
                f"{least:,}): free some space, then run the same command to resume."
            )
