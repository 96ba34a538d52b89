"""The servers' slots, which queued URLs share with downloads that bypass the queue."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from webmine.config import Config
from webmine.errors import FetchError
from webmine.frontier.politeness import Slot
from webmine.frontier.queues import Frontier
from webmine.handlers.address_guard import AddressGuard
from webmine.urls.domains import hostname_of, registered_domain
from webmine.urls.normalize import host_id

_POLL_SECONDS, _LONGEST_SLEEP = 0.005, 0.1
_HEAD_START_SECONDS = 0.05


class SlotTable:
    """The slots in use, by the name of the host, domain or address (WEBMINE_PAUSE_BY)."""

    def __init__(self, config: Config, frontier: Frontier, guard: AddressGuard) -> None:
        self._config = config
        self._frontier = frontier
        self._guard = guard
        self._slots: dict[str, Slot] = {}
        self._lines: dict[Slot, asyncio.Lock] = {}
        per_host = config["CONCURRENT_REQUESTS_PER_DOMAIN"] or config["CONCURRENT_REQUESTS"] or 1
        self._parallel = min(per_host, config["CONCURRENT_REQUESTS"] or per_host)

    def named(self, name: str) -> Slot:
        if name not in self._slots:
            # Local files have no host, and no server to spare.
            self._slots[name] = Slot(
                self._config["DOWNLOAD_DELAY"] if name else 0.0, self._parallel
            )
        return self._slots[name]

    async def name_for(self, host: str) -> str:
        if self._config["WEBMINE_PAUSE_BY"] == "host" or not host:
            return host
        if self._config["WEBMINE_PAUSE_BY"] == "domain":
            return registered_domain(host)
        try:
            return await self._guard.first_address(hostname_of(host))
        except FetchError:
            return host

    async def of_host(self, host: str) -> Slot:
        held = self._frontier.hosts.get(host_id(host))
        return held.slot if held else self.named(await self.name_for(host))

    async def acquire(self, slot: Slot, meanwhile: Callable[[Slot], None]) -> None:
        """Begin a download on the slot as soon as it is ready, taking turns with the queued URLs.

        *meanwhile* is called now and then, to make room or to give up by raising an error.
        """
        self._frontier.wait_for_slot(slot)
        begun = False
        try:
            async with self._lines.setdefault(slot, asyncio.Lock()):
                while (pause := _seconds_to_turn(slot)) > 0 or slot.active >= slot.limit:
                    await asyncio.sleep(min(max(pause, _POLL_SECONDS), _LONGEST_SLEEP))
                    meanwhile(slot)
            begun = True
        finally:
            self._frontier.stop_waiting(slot, begin=begun)
            if not slot.waiting:
                del self._lines[slot]

    def forget_idle(self) -> None:
        held, now = {host.slot for host in self._frontier.hosts.values()}, time.monotonic()
        self._slots = {
            name: slot
            for name, slot in self._slots.items()
            if slot in held or slot.active or slot.waiting or slot.ready_at > now
        }


def _seconds_to_turn(slot: Slot) -> float:
    """The queue's turn is only a head start, since the engine may be paused, or have no request."""
    head_start = 0 if slot.ahead else min(_HEAD_START_SECONDS, (slot.delay or slot.backoff) / 4)
    return slot.ready_at + head_start - time.monotonic()
