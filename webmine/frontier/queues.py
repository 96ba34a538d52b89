"""The head of one host's queue, in memory. The whole queue is in the store."""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any

from webmine.frontier.outcome import Failure
from webmine.frontier.politeness import Slot
from webmine.frontier.strategies import Strategy
from webmine.frontier.url_record import UrlRecord
from webmine.urls.traps import HostTraps

SortKey = tuple[float, int]

_UNREAD: SortKey = (float("-inf"), 0)


class QueueHead:
    """Holds every queued URL up to a horizon, so it never hides a better one.

    Past the horizon lie URLs that only the store has. Without a horizon, it has no others.
    """

    def __init__(self) -> None:
        self._records: dict[bytes, UrlRecord] = {}
        self._heap: list[tuple[SortKey, bytes]] = []
        self._horizon: SortKey | None = _UNREAD

    def __len__(self) -> int:
        return len(self._records)

    @property
    def complete(self) -> bool:
        return self._horizon is None

    def load(self, records: Iterable[UrlRecord], *, complete: bool) -> None:
        """Replace the contents with the head of the stored queue."""
        self._records = {record.id: record for record in records}
        self._heap = sorted((record.sort_key, record.id) for record in self._records.values())
        self._horizon = None if complete else self._heap[-1][0] if self._heap else _UNREAD

    def offer(self, record: UrlRecord, capacity: int) -> None:
        """Take note of a new URL, or of a better key for a queued one."""
        if self._horizon is not None and record.sort_key > self._horizon:
            return
        self._records[record.id] = record
        heapq.heappush(self._heap, (record.sort_key, record.id))
        if len(self._heap) > 2 * capacity:
            best = sorted(self._records.values(), key=lambda each: each.sort_key)
            horizon = self._horizon if len(best) <= capacity else best[capacity - 1].sort_key
            self.load(best[:capacity], complete=False)
            self._horizon = horizon

    def peek(self) -> UrlRecord:
        while True:
            sort_key, record_id = self._heap[0]
            record = self._records.get(record_id)
            if record is not None and record.sort_key == sort_key:
                return record
            heapq.heappop(self._heap)

    def pop(self) -> UrlRecord:
        return self._records.pop(self.peek().id)


_BUFFERED_URLS = 30_000
_REFUSED_AT_ONCE = 256
_SMALLEST_BUFFER, _LARGEST_BUFFER = 16, 2000


@dataclass(slots=True, eq=False)
class HostQueue:
    """A host that this worker holds the lease of."""

    id: bytes
    name: str
    slot: Slot
    traps: HostTraps
    token: int = 0
    since: float = 0.0
    head: QueueHead = field(default_factory=QueueHead)
    size: int = 0
    """Queued URLs, in memory or not. Kept for the random strategy only."""
    clock: float = 0.0
    """The last key taken. Kept for the random strategy only."""
    pages: int = 0
    """Stored pages. Kept under a budget only."""
    open: set[bytes] = field(default_factory=set)
    """URLs taken and not yet recorded."""
    refused: int = 0
    """Those of the open URLs that will not be asked for."""
    followups: deque[tuple[Slot, Any]] = field(default_factory=deque)
    """Requests that continue work begun: a retry, a redirect of robots.txt, a rendering."""
    errands: int = 0
    """While robots.txt is being fetched, no URL is taken."""
    leaving: bool = False
    lost: bool = False
    """The lease has gone to another worker, so nothing more may be written."""
    parked: Failure | None = None
    parked_until: float = float("-inf")
    unsaved: bool = False

    @property
    def next_slot(self) -> Slot:
        return self.followups[0][0] if self.followups else self.slot

    @property
    def idle(self) -> bool:
        return not (self.open or self.errands)

    @property
    def drained(self) -> bool:
        return not self.head and self.head.complete


class Frontier:
    """Call ``review`` after any change to a host, and ``pass_turn`` when a turn ends."""

    def __init__(
        self,
        strategy: Strategy,
        clock: Callable[[], float],
        random: Random,
        *,
        window: int,
        budget: int | None = None,
    ) -> None:
        self.hosts: dict[bytes, HostQueue] = {}
        self.low: set[HostQueue] = set()
        """Hosts whose buffer should be loaded from the store."""
        self._strategy = strategy
        self._clock = clock
        self._random = random
        self._window = window
        self._budget = budget
        self._ready: dict[HostQueue, SortKey] = {}
        self._best: list[tuple[SortKey, int, HostQueue]] = []
        self._following_up: dict[HostQueue, None] = {}
        self._pausing: list[tuple[float, int, HostQueue]] = []
        self._pausing_until: dict[HostQueue, float] = {}
        self._behind: dict[Slot, dict[HostQueue, None]] = {}
        self._ticket = count()

    @property
    def capacity(self) -> int:
        """URLs to buffer for one host."""
        return min(max(_BUFFERED_URLS // (len(self.hosts) or 1), _SMALLEST_BUFFER), _LARGEST_BUFFER)

    def add(self, host: HostQueue) -> None:
        self.hosts[host.id] = host
        self.review(host)

    def remove(self, host: HostQueue) -> None:
        host.leaving = True
        host.followups.clear()
        del self.hosts[host.id]
        self.low.discard(host)
        self.review(host)

    def load(self, host: HostQueue, records: Iterable[UrlRecord], *, complete: bool) -> None:
        host.head.load((each for each in records if each.id not in host.open), complete=complete)
        self.low.discard(host)
        self.review(host)

    def offer(self, host: HostQueue, record: UrlRecord, *, new: bool) -> None:
        if record.id not in host.open:
            host.size += new
            host.head.offer(record, self.capacity)

    def take(self, host: HostQueue) -> UrlRecord:
        record = host.head.pop()
        host.open.add(record.id)
        host.size -= 1
        if self._strategy.uniform:
            host.clock = max(host.clock, record.key)
        return record

    def next_host(self, *, followups_only: bool = False) -> HostQueue | None:
        now = self._clock()
        while self._pausing and self._pausing[0][0] <= now:
            host = heapq.heappop(self._pausing)[2]
            self._pausing_until.pop(host, None)
            self.review(host)
        while self._following_up or (self._ready and not followups_only):
            host = next(iter(self._following_up), None) or self._choose()
            # Another host may have taken a shared turn since this one became ready.
            slot = host.next_slot
            if not slot.busy and slot.ready_at <= now:
                return host
            self.review(host)
            now = self._clock()
        return None

    def seconds_to_next_turn(self) -> float | None:
        return max(0.0, self._pausing[0][0] - self._clock()) if self._pausing else None

    def pass_turn(self, slot: Slot) -> None:
        for host in self._behind.pop(slot, ()):
            self.review(host)

    def review(self, host: HostQueue) -> None:
        if not (host.leaving or host.head.complete) and len(host.head) <= self.capacity // 4:
            self.low.add(host)
        was = self._ready.pop(host, None)
        self._following_up.pop(host, None)
        if not (host.followups or self._may_take(host)):
            return
        slot = host.next_slot
        if slot.busy:
            self._behind.setdefault(slot, {})[host] = None
        elif slot.ready_at <= self._clock():
            self._make_ready(host, was)
        elif self._pausing_until.get(host) != slot.ready_at:
            self._pausing_until[host] = slot.ready_at
            heapq.heappush(self._pausing, (slot.ready_at, next(self._ticket), host))

    def _make_ready(self, host: HostQueue, was: SortKey | None) -> None:
        if host.followups:
            self._following_up[host] = None
            return
        sort_key = self._ready[host] = host.head.peek().sort_key
        if len(self._best) > 4 * len(self._ready) + 64:
            self._best = sorted((at, next(self._ticket), each) for each, at in self._ready.items())
        elif sort_key != was:
            heapq.heappush(self._best, (sort_key, next(self._ticket), host))

    def _may_take(self, host: HostQueue) -> bool:
        if host.leaving or host.errands or not host.head or host.refused >= _REFUSED_AT_ONCE:
            return False
        requested = len(host.open) - host.refused
        if self._budget is not None and host.pages < self._budget <= host.pages + requested:
            return False
        # One request at a time waits for the last page's links, which makes the order exact.
        exact = self._strategy.greedy or host.slot.limit == 1
        return requested < min(host.slot.limit if exact else self._window, self._window)

    def _choose(self) -> HostQueue:
        if self._strategy.uniform:
            hosts = list(self._ready)
            return self._random.choices(hosts, [max(host.size, 1) for host in hosts])[0]
        while self._ready.get(self._best[0][2]) != self._best[0][0]:
            heapq.heappop(self._best)
        return self._best[0][2]
