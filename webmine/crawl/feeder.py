"""Keeps the frontier in memory supplied with hosts, with their URLs, and with page budget."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import islice
from uuid import uuid4

from webmine.config import Config
from webmine.crawl.control import RunControl
from webmine.crawl.crawl_store import CrawlStore, HeadRequest
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.fetcher import Fetcher
from webmine.crawl.leases import LeaseUpdate
from webmine.crawl.slots import SlotTable
from webmine.frontier.budget import PageBudget
from webmine.frontier.host_queue import HostQueue, HostState, LeasedHost
from webmine.frontier.politeness import Slot
from webmine.frontier.queues import Frontier
from webmine.frontier.url_record import QUEUE, REFRESH, FetchList
from webmine.handlers.address_guard import AddressGuard
from webmine.urls.traps import HostTraps

logger = logging.getLogger(__name__)

_SYNC_SECONDS = 1.0
_BRIEF_SECONDS = 0.025
_SAVE_SECONDS = 10.0
_AVOID_SECONDS = 3.0
# While hosts wait for a worker, a held one is given up after this long.
_TENURE_SECONDS = 120.0
# Workers that want one host for different fetch lists take turns of this length.
_TURN_SECONDS = 5.0
_HOSTS_PER_REFILL = 100


class QueueFeeder:
    """The event loop's side of the leases: it adds and removes the frontier's hosts."""

    def __init__(
        self,
        config: Config,
        control: RunControl,
        database: DatabaseThread,
        frontier: Frontier,
        fetcher: Fetcher,
        budget: PageBudget,
        guard: AddressGuard,
        slots: SlotTable,
        before_fetching: Callable[[], Awaitable[None]],
    ) -> None:
        self.limit_reached = self._drained = False
        self._config = config
        self._control = control
        self._database = database
        self._frontier = frontier
        self._fetcher = fetcher
        self._budget = budget
        self._guard = guard
        self._slots = slots
        self._before_fetching = before_fetching
        self._fetch_list = QUEUE
        self._worker: str | None = None
        self._running = self._lease_lost = self._refilling = False
        self._grouping = 0
        self._saved_at = time.monotonic()
        self._pages_saved: dict[HostQueue, int] = {}
        self._avoided: dict[bytes, float] = {}

    @property
    def finished(self) -> bool:
        """Whether no worker has anything left to fetch."""
        return self._drained and not self._control.new_work

    async def join(self, fetch_list: FetchList) -> None:
        self._fetch_list = fetch_list
        renewal = await self._database.call(CrawlStore.join, fetch_list, uuid4().hex)
        self._worker, self._control.lease_trusted_until = renewal

    async def leave(self) -> bool:
        """Give back all hosts. Return whether this was the crawl's last worker."""
        if self._worker is None:
            return False
        await self._release_all()
        return await self._database.call(CrawlStore.leave)

    async def heartbeat(self, report: Callable[[], dict[str, object]]) -> None:
        pause = min(_SYNC_SECONDS, self._config["WEBMINE_LEASE_SECONDS"] / 10)
        while True:
            fetch_list = self._fetch_list.name if self._running else None
            renewal = await self._database.heartbeat(report() | {"fetch_list": fetch_list})
            if renewal.worker == self._worker:
                self._control.lease_trusted_until = renewal.trusted_until
                self._lease_lost |= renewal.trusted_until == -math.inf
            await asyncio.sleep(pause)

    async def run(self) -> None:
        """Synchronise the leases until cancelled: an idle spider may still add requests."""
        self._running, needed = True, self._control.sync_needed
        while True:
            started = time.monotonic()
            needed.clear()
            self._drained, self._control.new_work = self.finished, False
            await self._sync()
            self._control.wake_engine()
            # While pages are on their way, this leaves most of the database thread to them.
            ended = time.monotonic()
            rested = ended + min(2 * (ended - started), _SYNC_SECONDS / 2)
            while (left := rested - time.monotonic()) > 0:
                await asyncio.sleep(min(left, _BRIEF_SECONDS))
                if not self._fetcher.in_flight:
                    break
            # Python 3.11's wait_for would swallow a cancellation that comes with the event.
            with suppress(TimeoutError):
                async with asyncio.timeout(_SYNC_SECONDS / 2):
                    await needed.wait()

    def refill(self) -> None:
        if self._frontier.low and not self._refilling:
            self._refilling = True
            self._control.spawn(self._refill())

    async def _refill(self) -> None:
        frontier = self._frontier
        while low := list(islice(frontier.low, _HOSTS_PER_REFILL)):
            wanted = [
                HeadRequest(h.id, frontier.capacity + len(h.open), h.size, h.clock) for h in low
            ]
            heads = await self._database.call(CrawlStore.queue_heads, wanted)
            for host, request, head in zip(low, wanted, heads, strict=True):
                frontier.load(
                    host,
                    head.records,
                    complete=len(head.records) < request.limit,
                    size=head.size,
                    out_of_scope=head.out_of_scope,
                )
                if host.drained and host.idle:
                    self._control.sync_needed.set()
            self._control.wake_engine()
        self._refilling = False

    async def _sync(self) -> None:
        frontier, call = self._frontier, self._database.call
        if self._lease_lost:
            await self._rejoin("This worker was silent for longer than its lease")
        now = time.monotonic()
        done = [h for h in frontier.hosts.values() if h.idle and (h.leaving or h.drained)]
        self._avoided = {host: until for host, until in self._avoided.items() if until > now}
        released = self._remove(done)
        limited = self._budget.limit is not None and self._fetch_list.continuous
        kept = self._budget.shrink(busy=bool(frontier.hosts)) if limited else None
        update = await call(
            CrawlStore.sync_leases, released, self._unsaved(now), set(self._avoided), kept
        )
        if update.restarted:
            await self._rejoin("MongoDB has restarted")
            return
        self._budget.allow(update.allowed)
        self._guard.opened.update(await call(CrawlStore.share_addresses, set(self._guard.opened)))
        if update.claimed or update.changed:
            await self._before_fetching()
        self._slots.forget_idle()
        self._add_claimed(update.claimed)
        for host in filter(None, map(frontier.hosts.get, update.changed)):
            frontier.invalidate(host)
        self._give_way(update, now)
        if update.limit_reached:
            await self._refresh_only()
        elif update.pending or frontier.hosts or self._grouping:
            self._drained = False
        elif not self._drained:
            self._drained = not await call(CrawlStore.find_work)

    def _unsaved(self, now: float) -> dict[bytes, HostState]:
        states, held = self._frontier.take_unsaved(), self._frontier.hosts.values()
        if now - self._saved_at > _SAVE_SECONDS:
            states |= {h.id: h.state() for h in held if h.pages != self._pages_saved.get(h)}
            self._saved_at, self._pages_saved = now, {host: host.pages for host in held}
        return states

    def _give_way(self, update: LeaseUpdate, now: float) -> None:
        held = self._frontier.hosts.values()
        staying = [host for host in held if not host.leaving]
        extra = update.surplus - len(held) + len(staying)
        # A host with a slow download could not be handed over until that ends.
        leaving = sorted(staying, key=lambda host: not host.idle)[:extra] if extra > 0 else []
        if update.crowded:
            old = [host for host in staying if now - host.since > _TENURE_SECONDS]
            leaving += old[: len(staying) // 20 + 1]
        for host in leaving:
            self._fetcher.leave(host)
        for host in filter(None, map(self._frontier.hosts.get, update.contested)):
            if now - host.since > _TURN_SECONDS and (host.leaving or host.runs_smoothly):
                self._avoided[host.id] = now + _AVOID_SECONDS
                self._frontier.drain(host)

    async def _refresh_only(self) -> None:
        """At the page limit, only the stored pages that are due are left to fetch."""
        self.limit_reached, held = True, self._frontier.hosts.values()
        while self._grouping or self._refilling or not all(host.idle for host in held):
            for host in held:
                self._fetcher.leave(host)
            await asyncio.sleep(0.01)
        await self._release_all()
        await self._database.call(CrawlStore.change_fetch_list, REFRESH)
        self._fetch_list = REFRESH
        self._control.sync_needed.set()

    def _remove(self, hosts: list[HostQueue]) -> dict[bytes, HostState]:
        for host in hosts:
            self._frontier.remove(host)
        return {host.id: host.state() for host in hosts}

    async def _release_all(self) -> None:
        states = self._remove(list(self._frontier.hosts.values()))
        await self._database.call(CrawlStore.release, states)

    async def _rejoin(self, cause: str) -> None:
        logger.warning("%s; it joins the crawl anew.", cause)
        for host in list(self._frontier.hosts.values()):
            self._fetcher.leave(host)
            self._frontier.remove(host, lost=True)
        self._worker = None
        self._worker, self._control.lease_trusted_until = await self._database.call(
            CrawlStore.rejoin, uuid4().hex
        )
        self._lease_lost = False
        self._control.sync_needed.set()

    def _add_claimed(self, claimed: list[LeasedHost]) -> None:
        if self._config["WEBMINE_PAUSE_BY"] == "host":
            for host in claimed:
                self._add(host, self._slots.named(host.name))
        elif claimed:
            self._grouping += 1
            self._control.spawn(self._add_in_groups(claimed, self._worker))

    async def _add_in_groups(self, claimed: list[LeasedHost], worker: str | None) -> None:
        """Hosts that share a slot must be held by the same worker."""
        names = await asyncio.gather(*(self._slots.name_for(host.name) for host in claimed))
        members = {host.id: name for host, name in zip(claimed, names, strict=True)}
        groups = await self._database.call(CrawlStore.join_groups, members)
        foreign = []
        for host, name in zip(claimed, names, strict=True):
            group = groups.get(name)
            if (group and group.foreign) or worker != self._worker:
                foreign.append(host.id)
                self._avoided[host.id] = time.monotonic() + _AVOID_SECONDS
                continue
            slot = self._slots.named(name)
            # A parked member's time is its own, and must not hold up the whole group.
            ready_at = min(group.ready_at, time.monotonic() + slot.delay) if group else -math.inf
            self._add(host, slot, ready_at)
        await self._database.call(CrawlStore.release, dict.fromkeys(foreign))
        self._grouping -= 1
        self._control.wake_engine()

    def _add(self, leased: LeasedHost, slot: Slot, ready_at: float = -math.inf) -> None:
        host = HostQueue(
            leased.id,
            leased.name,
            slot,
            HostTraps(self._config, leased.state.traps),
            token=leased.token,
            since=time.monotonic(),
            clock=leased.state.clock,
            pages=leased.pages,
        )
        # The back-off lasts over a hand-over, but not over a long rest.
        if host.since < leased.state.ready_at + _TURN_SECONDS:
            slot.backoff = max(slot.backoff, leased.state.backoff)
        self._frontier.add(host, max(ready_at, leased.state.ready_at))
