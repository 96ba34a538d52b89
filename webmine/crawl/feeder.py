"""Keeps the frontier in memory supplied: with hosts, with their URLs, and with page quota."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from webmine.crawl.leases import HostLeases, LeaseUpdate
from webmine.errors import FetchError
from webmine.frontier.politeness import Slot
from webmine.frontier.queues import Frontier, HostQueue
from webmine.store import hosts, leases
from webmine.store.database import Document
from webmine.urls.domains import hostname_of, registered_domain
from webmine.urls.traps import HostTraps

if TYPE_CHECKING:
    from webmine.crawl.worker import CrawlWorker

logger = logging.getLogger(__name__)

_EXCHANGE_SECONDS = 1.0
_SAVE_SECONDS = 10.0
_AVOID_SECONDS = 3.0
# While hosts wait for a place, a held one gives up its own after this long.
_TENURE_SECONDS = 120.0
_HOSTS_PER_REFILL = 100


class QueueFeeder:
    def __init__(self, worker: CrawlWorker, frontier: Frontier, leasing: HostLeases) -> None:
        self.finished = False
        self._worker = worker
        self._config = config = worker.config
        self._frontier = frontier
        self._leasing = leasing
        self._nudged = asyncio.Event()
        self._refilling = False
        self._adopting = 0
        self._saved_at = time.monotonic()
        self._pages_saved: dict[HostQueue, int] = {}
        self._avoided: dict[bytes, float] = {}
        self._slots: WeakValueDictionary[str, Slot] = WeakValueDictionary()
        self._serving = self._lease_lost = False
        per_host = config["CONCURRENT_REQUESTS_PER_DOMAIN"] or 1
        self._parallel = min(per_host, config["CONCURRENT_REQUESTS"] or per_host)

    def nudge(self) -> None:
        self._nudged.set()

    async def keep(self) -> None:
        self._serving = True
        while not self.finished:
            started = time.monotonic()
            self._nudged.clear()
            await self._exchange()
            self._worker.wake()
            # However often it is nudged, this leaves most of the database thread to the pages.
            await asyncio.sleep(min(2 * (time.monotonic() - started), _EXCHANGE_SECONDS / 2))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._nudged.wait(), _EXCHANGE_SECONDS / 2)

    async def beat(self) -> None:
        """Renew the lease in a thread of its own, which no long write holds up."""
        pause = min(_EXCHANGE_SECONDS, self._config["WEBMINE_LEASE_SECONDS"] / 10)
        while True:
            worker, report = self._leasing.worker, self._worker.report()
            report["lane"] = self._leasing.fetch_list.name if self._serving else None
            held = await asyncio.to_thread(
                self._worker.background.patiently, lambda w=worker, r=report: w.renew(**r)
            )
            self._lease_lost |= not held and worker is self._leasing.worker
            await asyncio.sleep(pause)

    def refill(self) -> None:
        if self._frontier.low and not self._refilling:
            self._refilling = True
            self._worker.spawn(self._refill())

    def states(self, held: Iterable[HostQueue]) -> dict[bytes, Document]:
        server_time = self._leasing.worker.server_time
        return {
            host.id: {
                "ready_at": server_time(max(host.slot.ready_at, host.parked_until)),
                "delay": host.slot.delay,
                "parked": host.parked and host.parked._asdict(),
                "clock": host.clock,
                "traps": host.traps.state(),
            }
            for host in held
        }

    async def _refill(self) -> None:
        frontier = self._frontier
        counted = self._worker.strategy.uniform
        while low := list(islice(frontier.low, _HOSTS_PER_REFILL)):
            limits = {host: frontier.capacity + len(host.open) for host in low}
            heads = await self._worker.background.run(self._leasing.heads, limits, counted)
            for (host, limit), (head, size) in zip(limits.items(), heads, strict=True):
                host.size = max(host.size, size - len(host.open))
                frontier.load(host, head, complete=len(head) < limit)
                if host.drained and host.idle:
                    self.nudge()
            self._worker.wake()
        self._refilling = False

    async def _exchange(self) -> None:
        worker, frontier, leasing = self._worker, self._frontier, self._leasing
        if self._lease_lost:
            await self._start_over("This worker was silent for longer than its lease")
        now = time.monotonic()
        done = [h for h in frontier.hosts.values() if h.idle and (h.leaving or h.drained)]
        for host in done:
            frontier.remove(host)
        self._avoided = {key: until for key, until in self._avoided.items() if until > now}
        limited = worker.quota.limit is not None and leasing.fetch_list is hosts.QUEUE
        kept = worker.quota.shrink(busy=bool(frontier.hosts)) if limited else None
        result = await worker.background.run(
            leasing.exchange, self.states(done), self._unsaved(now), set(self._avoided), kept
        )
        if result.restarted:
            return await self._start_over("MongoDB has restarted")
        worker.quota.allowed = result.allowed
        await worker.share_addresses()
        self._adopt(result.claimed)
        for host in filter(None, map(frontier.hosts.get, result.changed)):
            host.size = 0
            frontier.low.add(host)
        self._give_way(result, now)
        if result.limit_reached:
            await self._refresh_only()
        elif not (result.pending or frontier.hosts or self._adopting):
            self.finished = not await worker.background.run(worker.queue_more)
        return None

    def _unsaved(self, now: float) -> dict[bytes, Document]:
        held = self._frontier.hosts.values()
        due = [host for host in held if host.unsaved]
        if now - self._saved_at > _SAVE_SECONDS:
            due += [host for host in held if host.pages != self._pages_saved.get(host)]
            self._saved_at, self._pages_saved = now, {host: host.pages for host in held}
        for host in due:
            host.unsaved = False
        return self.states(due)

    def _give_way(self, result: LeaseUpdate, now: float) -> None:
        held = self._frontier.hosts.values()
        staying = [host for host in held if not host.leaving]
        leaving = staying[: max(0, result.surplus - len(held) + len(staying))]
        if result.crowded:
            old = [host for host in staying if now - host.since > _TENURE_SECONDS]
            leaving += old[: len(staying) // 20 + 1]
        for host in leaving:
            self._worker.dispatcher.leave(host)

    async def _refresh_only(self) -> None:
        """At the page limit, only the stored pages that are due are left to fetch."""
        self._worker.limit_reached = True
        frontier = self._frontier
        while self._adopting or self._refilling or not all(h.idle for h in frontier.hosts.values()):
            for host in frontier.hosts.values():
                self._worker.dispatcher.leave(host)
            await asyncio.sleep(0.01)
        await self.release_all()
        await self._worker.background.run(self._leasing.change_lane, hosts.REFRESH)
        self.nudge()

    async def release_all(self) -> None:
        held = list(self._frontier.hosts.values())
        for host in held:
            self._frontier.remove(host)
        await self._worker.background.run(self._leasing.release, self.states(held))

    async def _start_over(self, cause: str) -> None:
        logger.warning("%s; it joins the crawl anew.", cause)
        for host in list(self._frontier.hosts.values()):
            host.lost = True
            self._worker.dispatcher.leave(host)
            self._frontier.remove(host)
        await self._worker.background.run(self._leasing.start_over)
        self._lease_lost = False
        self.nudge()

    def _adopt(self, claimed: list[Document]) -> None:
        if self._config["WEBMINE_PAUSE_BY"] == "host":
            for document in claimed:
                self._add(document, self._new_turn(document["name"]))
        elif claimed:
            self._adopting += 1
            self._worker.spawn(self._adopt_in_groups(claimed))

    async def _adopt_in_groups(self, claimed: list[Document]) -> None:
        """Hosts that share a turn must be held by the same worker."""
        run, worker = self._worker.background.run, self._leasing.worker
        names = await asyncio.gather(*(self._group_of(each["name"]) for each in claimed))
        groups = {each["_id"]: name for each, name in zip(claimed, names, strict=True)}
        known = await run(leases.join_groups, self._worker.db, worker.id, groups)
        foreign: dict[bytes, Document] = {}
        for document, name in zip(claimed, names, strict=True):
            group = known.get(name, {})
            if group.get("foreign") or worker is not self._leasing.worker:
                foreign[document["_id"]] = {}
                self._avoided[document["_id"]] = time.monotonic() + _AVOID_SECONDS
                continue
            slot = self._slots.setdefault(name, self._new_turn(name))
            if ready_at := group.get("ready_at"):
                # A parked member's time is its own, and must not hold up the whole group.
                slot.wait_until(min(worker.local_time(ready_at), time.monotonic() + slot.delay))
            self._add(document, slot)
        await run(self._leasing.release, foreign)
        self._adopting -= 1
        self._worker.wake()

    async def _group_of(self, name: str) -> str:
        if self._config["WEBMINE_PAUSE_BY"] == "domain" or not name:
            return name and registered_domain(name)
        try:
            return await self._worker.guard.first_address(hostname_of(name))
        except FetchError:
            return name

    def _new_turn(self, name: str) -> Slot:
        # Local files have no host, and no server to spare.
        return Slot(self._config["DOWNLOAD_DELAY"] if name else 0.0, self._parallel)

    def _add(self, document: Document, slot: Slot) -> None:
        ready_at = document.get("ready_at")
        slot.wait_until(self._leasing.worker.local_time(ready_at) if ready_at else -math.inf)
        host = HostQueue(
            document["_id"],
            document["name"],
            slot,
            HostTraps(self._config, document.get("traps")),
            token=document["token"],
            since=time.monotonic(),
            clock=document.get("clock", 0.0),
            pages=document.get("pages", 0),
        )
        self._frontier.add(host)
