"""Chooses the host to ask next: the one with the best key among those whose turn has come."""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any

from webmine.frontier.buffer import Buffer, Place
from webmine.frontier.entries import Entry
from webmine.frontier.outcomes import Fault
from webmine.frontier.strategies import Strategy
from webmine.frontier.turns import Turn
from webmine.urls.traps import HostTraps

_BUFFERED_URLS = 30_000
_REFUSED_AT_ONCE = 256
_SMALLEST_BUFFER, _LARGEST_BUFFER = 16, 2000


@dataclass(slots=True, eq=False)
class Host:
    """A host that this worker holds the lease of."""

    id: bytes
    name: str
    turn: Turn
    traps: HostTraps
    token: int = 0
    since: float = 0.0
    buffer: Buffer = field(default_factory=Buffer)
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
    followups: deque[tuple[Turn, Any]] = field(default_factory=deque)
    """Requests that continue work begun: a retry, a redirect of robots.txt, a rendering."""
    errands: int = 0
    """While robots.txt is being fetched, no URL is taken."""
    leaving: bool = False
    lost: bool = False
    """The lease has gone to another worker, so nothing more may be written."""
    parked: Fault | None = None
    parked_until: float = float("-inf")
    unsaved: bool = False

    @property
    def next_turn(self) -> Turn:
        return self.followups[0][0] if self.followups else self.turn

    @property
    def idle(self) -> bool:
        return not (self.open or self.errands)

    @property
    def drained(self) -> bool:
        return not self.buffer and self.buffer.complete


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
        self.hosts: dict[bytes, Host] = {}
        self.low: set[Host] = set()
        """Hosts whose buffer should be loaded from the store."""
        self._strategy = strategy
        self._clock = clock
        self._random = random
        self._window = window
        self._budget = budget
        self._ready: dict[Host, Place] = {}
        self._best: list[tuple[Place, int, Host]] = []
        self._following_up: dict[Host, None] = {}
        self._pausing: list[tuple[float, int, Host]] = []
        self._pausing_until: dict[Host, float] = {}
        self._behind: dict[Turn, dict[Host, None]] = {}
        self._ticket = count()

    @property
    def capacity(self) -> int:
        """URLs to buffer for one host."""
        return min(max(_BUFFERED_URLS // (len(self.hosts) or 1), _SMALLEST_BUFFER), _LARGEST_BUFFER)

    def add(self, host: Host) -> None:
        self.hosts[host.id] = host
        self.review(host)

    def remove(self, host: Host) -> None:
        host.leaving = True
        host.followups.clear()
        del self.hosts[host.id]
        self.low.discard(host)
        self.review(host)

    def load(self, host: Host, entries: Iterable[Entry], *, complete: bool) -> None:
        host.buffer.load((each for each in entries if each.id not in host.open), complete=complete)
        self.low.discard(host)
        self.review(host)

    def offer(self, host: Host, entry: Entry, *, new: bool) -> None:
        if entry.id not in host.open:
            host.size += new
            host.buffer.offer(entry, self.capacity)

    def take(self, host: Host) -> Entry:
        entry = host.buffer.pop()
        host.open.add(entry.id)
        host.size -= 1
        if self._strategy.uniform:
            host.clock = max(host.clock, entry.key)
        return entry

    def next_host(self, *, followups_only: bool = False) -> Host | None:
        now = self._clock()
        while self._pausing and self._pausing[0][0] <= now:
            host = heapq.heappop(self._pausing)[2]
            self._pausing_until.pop(host, None)
            self.review(host)
        while self._following_up or (self._ready and not followups_only):
            host = next(iter(self._following_up), None) or self._choose()
            # Another host may have taken a shared turn since this one became ready.
            turn = host.next_turn
            if not turn.busy and turn.ready_at <= now:
                return host
            self.review(host)
            now = self._clock()
        return None

    def seconds_to_next_turn(self) -> float | None:
        return max(0.0, self._pausing[0][0] - self._clock()) if self._pausing else None

    def pass_turn(self, turn: Turn) -> None:
        for host in self._behind.pop(turn, ()):
            self.review(host)

    def review(self, host: Host) -> None:
        if not (host.leaving or host.buffer.complete) and len(host.buffer) <= self.capacity // 4:
            self.low.add(host)
        was = self._ready.pop(host, None)
        self._following_up.pop(host, None)
        if not (host.followups or self._may_take(host)):
            return
        turn = host.next_turn
        if turn.busy:
            self._behind.setdefault(turn, {})[host] = None
        elif turn.ready_at <= self._clock():
            self._make_ready(host, was)
        elif self._pausing_until.get(host) != turn.ready_at:
            self._pausing_until[host] = turn.ready_at
            heapq.heappush(self._pausing, (turn.ready_at, next(self._ticket), host))

    def _make_ready(self, host: Host, was: Place | None) -> None:
        if host.followups:
            self._following_up[host] = None
            return
        place = self._ready[host] = host.buffer.peek().place
        if len(self._best) > 4 * len(self._ready) + 64:
            self._best = sorted((at, next(self._ticket), each) for each, at in self._ready.items())
        elif place != was:
            heapq.heappush(self._best, (place, next(self._ticket), host))

    def _may_take(self, host: Host) -> bool:
        if host.leaving or host.errands or not host.buffer or host.refused >= _REFUSED_AT_ONCE:
            return False
        asked = len(host.open) - host.refused
        if self._budget is not None and host.pages < self._budget <= host.pages + asked:
            return False
        # One request at a time waits for the last page's links, which makes the order exact.
        exact = self._strategy.greedy or host.turn.limit == 1
        return asked < min(host.turn.limit if exact else self._window, self._window)

    def _choose(self) -> Host:
        if self._strategy.uniform:
            hosts = list(self._ready)
            return self._random.choices(hosts, [max(host.size, 1) for host in hosts])[0]
        while self._ready.get(self._best[0][2]) != self._best[0][0]:
            heapq.heappop(self._best)
        return self._best[0][2]
