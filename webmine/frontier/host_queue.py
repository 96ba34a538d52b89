"""One host's queue: its head in memory, and the state that a worker keeps about the host."""

from __future__ import annotations

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webmine.frontier.outcome import Failure
from webmine.frontier.politeness import Slot
from webmine.frontier.url_record import UrlRecord
from webmine.urls.normalize import origin_of
from webmine.urls.traps import HostTraps

SortKey = tuple[float, int]

_UNREAD: SortKey = (-math.inf, 0)
_MOST_POSTPONED = 20


class QueueHead:
    """The first URLs of a host's stored queue.

    It holds every queued URL up to a sort key, the horizon, so none that it lacks goes before one
    that it has. With no horizon, it holds the whole queue. URLs under a postponed prefix stay in
    it, but come last.
    """

    def __init__(self) -> None:
        self._records: dict[bytes, UrlRecord] = {}
        self._heap: list[tuple[bool, SortKey, bytes]] = []
        self._horizon: SortKey | None = _UNREAD
        self._postponed: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[UrlRecord]:
        return iter(self._records.values())

    @property
    def complete(self) -> bool:
        return self._horizon is None

    def load(self, records: Iterable[UrlRecord], *, complete: bool) -> None:
        """Replace the contents with the head of the stored queue."""
        self._records = {record.id: record for record in records}
        self._sort()
        self._horizon = None if complete else max((e[1] for e in self._heap), default=_UNREAD)

    def offer(self, record: UrlRecord, capacity: int) -> None:
        """Take note of a new URL, or of a better key for a queued one."""
        if self._horizon is not None and record.sort_key > self._horizon:
            return
        self._records[record.id] = record
        heapq.heappush(self._heap, self._entry(record))
        if len(self._heap) > 2 * capacity:
            best = sorted(self._records.values(), key=lambda each: each.sort_key)
            horizon = self._horizon if len(best) <= capacity else best[capacity - 1].sort_key
            self.load(best[:capacity], complete=False)
            self._horizon = horizon

    def peek(self) -> UrlRecord:
        while True:
            _, sort_key, record_id = self._heap[0]
            record = self._records.get(record_id)
            if record is not None and record.sort_key == sort_key:
                return record
            heapq.heappop(self._heap)

    def pop(self) -> UrlRecord:
        return self._records.pop(self.peek().id)

    def is_postponed(self, url: str) -> bool:
        return url.startswith(self._postponed)

    def postpone(self, prefix: str) -> None:
        if not self.is_postponed(prefix):
            self._postponed = (prefix, *self._postponed[: _MOST_POSTPONED - 1])
            self._sort()

    def resume(self, url: str) -> None:
        """Give the URLs that were postponed along with this one their places again."""
        if self.is_postponed(url):
            self._postponed = tuple(each for each in self._postponed if not url.startswith(each))
            self._sort()

    def _sort(self) -> None:
        self._heap = sorted(map(self._entry, self._records.values()))

    def _entry(self, record: UrlRecord) -> tuple[bool, SortKey, bytes]:
        return self.is_postponed(record.url), record.sort_key, record.id


class HostState(NamedTuple):
    """What outlasts a host's lease. *ready_at* is on this process's monotonic clock."""

    ready_at: float = -math.inf
    delay: float = 0.0
    parked: Failure | None = None
    clock: float = 0.0
    traps: dict[str, Any] | None = None
    backoff: float = 0.0


class LeasedHost(NamedTuple):
    """A host whose lease was just taken."""

    id: bytes
    name: str
    token: int
    pages: int
    state: HostState


@dataclass(slots=True, eq=False)
class HostQueue:
    """A host that this worker holds the lease of. Only ``Frontier`` changes it."""

    id: bytes
    name: str
    slot: Slot
    traps: HostTraps
    token: int = 0
    """The lease's fencing token."""
    since: float = 0.0
    head: QueueHead = field(default_factory=QueueHead)
    out_of_scope: dict[bytes, Failure] = field(default_factory=dict)
    """The URLs in the head that were queued under other rules than this run's."""
    size: int = 0
    """Queued URLs, in memory or not. Kept for the random strategy only."""
    clock: float = 0.0
    """The last key taken. Kept for the random strategy only."""
    pages: int = 0
    """Stored pages. Kept under a budget only."""
    open: set[bytes] = field(default_factory=set)
    """URLs taken and not yet stored."""
    closed: int = 0
    """Visits that have ended under this lease."""
    skipping: int = 0
    """Those of the open URLs that will not be requested."""
    set_aside: set[bytes] = field(default_factory=set)
    """Those of the open URLs that others may pass."""
    followups: deque[object] = field(default_factory=deque)
    """Downloads that continue work begun, such as retries."""
    last_overloaded: str = ""
    """The latest URL that got a 503 or timed out."""
    origins: set[str] = field(default_factory=set)
    """Those that gave a page under this lease, or of which a stored page was asked for."""
    awaits_robots: bool = False
    awaits_login: bool = False
    leaving: bool = False
    """No more URLs are taken, and the lease is given back once the open ones are stored."""
    lost: bool = False
    """The lease has gone to another worker, so nothing more may be requested."""
    parked: Failure | None = None
    parked_until: float = -math.inf
    unsaved: bool = False

    @property
    def idle(self) -> bool:
        return not (self.open or self.awaits_robots or self.awaits_login)

    @property
    def runs_smoothly(self) -> bool:
        """Whether work gets done, with no login, retry or failure that a hand-over would forget."""
        is_troubled = self.awaits_login or self.followups or self.slot.consecutive_failures
        return bool(self.closed) and not is_troubled

    @property
    def drained(self) -> bool:
        return not self.head and self.head.complete

    @property
    def requested(self) -> int:
        return len(self.open) - self.skipping - len(self.set_aside)

    def has_pages_at(self, origin: str) -> bool:
        """Whether a page there has been asked for or fetched, or a URL is near its turn."""
        waiting = (origin_of(each.url) for each in self.head if not each.redirect_to)
        return origin in self.origins or origin in waiting

    def state(self) -> HostState:
        ready_at = max(self.slot.ready_at, self.parked_until)
        traps, backoff = self.traps.state(), 0 if self.parked else self.slot.backoff
        return HostState(ready_at, self.slot.delay, self.parked, self.clock, traps, backoff)
