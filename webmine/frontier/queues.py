"""The frontier in memory: the host queues, and which of them to take a URL from next."""

from __future__ import annotations

import heapq
import math
import re
from collections.abc import Callable, Iterable, Mapping
from http import HTTPStatus
from itertools import count, takewhile
from random import Random

from webmine.frontier.host_queue import HostQueue, HostState, SortKey
from webmine.frontier.outcome import Failure
from webmine.frontier.politeness import Parking, Slot
from webmine.frontier.retry import TOO_MANY_REQUESTS, Attempt
from webmine.frontier.strategies import Strategy
from webmine.frontier.url_record import UrlRecord
from webmine.urls.normalize import HOST_ID_BYTES, origin_of
from webmine.urls.traps import TrapSample

_BUFFERED_URLS = 30_000
_SKIPPED_AT_ONCE = 256
_FAILURES_TO_POSTPONE = 3
_FOLDER = re.compile(r"[^/]+//[^/]*/(?:[^?]*\?|[^?]*/)")
_SMALLEST_HEAD, _LARGEST_HEAD = 16, 2000


class Frontier:
    """The hosts that a worker holds. The next is the one with the best key whose slot is ready.

    Every change to a host is a method here, and ends by filing the host where it now belongs:
    ready, pausing, or waiting for a busy slot.
    """

    def __init__(
        self,
        strategy: Strategy,
        clock: Callable[[], float],
        random: Random,
        *,
        window: int,
        budget: int | None = None,
        longest_pause: float = math.inf,
    ) -> None:
        self.hosts: dict[bytes, HostQueue] = {}
        self.low: set[HostQueue] = set()
        """Hosts whose head should be loaded from the store."""
        self._strategy = strategy
        self._clock = clock
        self._random = random
        self._window = window
        self._budget = budget
        self._longest_pause = longest_pause
        self._ready: dict[HostQueue, SortKey] = {}
        self._best: list[tuple[SortKey, int, HostQueue]] = []
        self._following_up: dict[HostQueue, None] = {}
        self._pausing: list[tuple[float, int, HostQueue]] = []
        self._pausing_until: dict[HostQueue, float] = {}
        self._behind: dict[Slot, dict[HostQueue, None]] = {}
        self._ticket = count()

    @property
    def capacity(self) -> int:
        """URLs to keep in memory for one host."""
        return min(max(_BUFFERED_URLS // (len(self.hosts) or 1), _SMALLEST_HEAD), _LARGEST_HEAD)

    def clocks(self) -> dict[bytes, float]:
        """Return each host's last key, where the strategy counts from it."""
        return {h.id: h.clock for h in self.hosts.values()} if self._strategy.uniform else {}

    def add(self, host: HostQueue, ready_at: float = -math.inf) -> None:
        self.hosts[host.id] = host
        host.slot.wait_until(ready_at)
        self._review(host)

    def remove(self, host: HostQueue, *, lost: bool = False) -> None:
        host.lost = lost
        self.leave(host)
        del self.hosts[host.id]
        self.low.discard(host)

    def leave(self, host: HostQueue) -> list[object]:
        """Take no more of the host's URLs. Return the follow-ups that will not be sent."""
        host.leaving = True
        dropped = list(host.followups)
        host.followups.clear()
        self._review(host)
        return dropped

    def drain(self, host: HostQueue) -> None:
        """Take no more of the host's URLs, but send its follow-ups."""
        host.leaving = True
        self._review(host)

    def park(self, host: HostQueue, parking: Parking) -> None:
        host.parked, host.parked_until = parking.failure, self._clock() + parking.seconds
        self.drain(host)

    def take_unsaved(self) -> dict[bytes, HostState]:
        """Return the states that another worker must know of, should this one die."""
        unsaved = [host for host in self.hosts.values() if host.unsaved]
        for host in unsaved:
            host.unsaved = False
        return {host.id: host.state() for host in unsaved}

    def load(
        self,
        host: HostQueue,
        records: Iterable[UrlRecord],
        *,
        complete: bool,
        size: int = 0,
        out_of_scope: Mapping[bytes, Failure] = {},
    ) -> None:
        """Replace the host's head with that of its stored queue, which has *size* URLs."""
        host.size = max(host.size, size - len(host.open))
        host.out_of_scope = dict(out_of_scope)
        host.head.load((each for each in records if each.id not in host.open), complete=complete)
        self.low.discard(host)
        self._review(host)

    def invalidate(self, host: HostQueue) -> None:
        """Have the head loaded again, since the stored queue has changed."""
        host.size = 0
        self.low.add(host)

    def offer(
        self, queued: Iterable[tuple[UrlRecord, bool]], out_of_scope: Mapping[bytes, Failure] = {}
    ) -> None:
        """Take note of queued URLs, each new in the queue or else with a better key."""
        touched, capacity = {}, self.capacity
        for record, new in queued:
            host = self.hosts.get(record.id[:HOST_ID_BYTES])
            if host and record.id not in host.open:
                host.size += new
                host.head.offer(record, capacity)
                host.out_of_scope.pop(record.id, None)
                if record.id in out_of_scope:
                    host.out_of_scope[record.id] = out_of_scope[record.id]
                touched[host] = True
        for host in touched:
            self._review(host)

    def take(self, host: HostQueue) -> UrlRecord:
        """Open the host's first URL. ``begin_download``, ``skip`` or ``close`` must follow."""
        record = host.head.pop()
        host.open.add(record.id)
        host.size -= 1
        if record.stored:
            host.origins.add(origin_of(record.url))
        if self._strategy.uniform:
            host.clock = max(host.clock, record.key)
        return record

    def skip(self, host: HostQueue) -> None:
        """Note that one more of the open URLs will not be requested."""
        host.skipping += 1
        self._review(host)

    def set_aside(self, host: HostQueue, url_id: bytes) -> None:
        """Let the host's other URLs pass one that must stay open."""
        host.set_aside.add(url_id)
        self._review(host)

    def observe(self, host: HostQueue, page: TrapSample) -> None:
        """Let the host's trap detection see a new page."""
        host.traps.observe(page)

    def close(self, host: HostQueue, url_id: bytes, *, new_page: bool, skipped: bool) -> None:
        host.open.discard(url_id)
        host.set_aside.discard(url_id)
        host.closed += 1
        host.pages += new_page
        host.skipping -= skipped
        self._review(host)

    def await_robots(self, host: HostQueue, waiting: bool) -> None:
        """While its robots.txt is being fetched, none of a host's URLs is taken."""
        host.awaits_robots = waiting
        self._review(host)

    def await_login(self, host: HostQueue, waiting: bool) -> None:
        """While the crawler logs in, not even a host's follow-ups are taken."""
        host.awaits_login = waiting
        self._review(host)

    def add_followup(self, host: HostQueue, followup: object) -> None:
        host.followups.append(followup)
        self._review(host)

    def take_followup(self, host: HostQueue) -> object:
        """``begin_download`` must follow."""
        return host.followups.popleft()

    def begin_download(self, host: HostQueue) -> None:
        host.slot.begin()
        host.slot.ahead = max(host.slot.waiting, 1)
        self._review(host)

    def wait_for_slot(self, slot: Slot) -> None:
        """Keep a place on the slot for a download from outside the queue."""
        slot.waiting += 1

    def stop_waiting(self, slot: Slot, *, begin: bool) -> None:
        slot.waiting -= 1
        if begin:
            slot.begin()
            slot.ahead = max(slot.ahead - 1, 0)
        self._review_behind(slot)

    def end_download(
        self, slot: Slot, attempt: Attempt | None, host: HostQueue | None = None
    ) -> None:
        """Free the slot. With no *attempt*, nothing was sent and no pause follows."""
        if attempt is None:
            slot.cancel()
        else:
            slot.end(
                self._clock(),
                overloaded=attempt.overloaded,
                retried=attempt.retried,
                retry_after=attempt.retry_after,
                longest_pause=self._longest_pause,
            )
        self._review_behind(slot)
        if host:
            # The wait that a server asks for must outlast this process.
            host.unsaved |= bool(attempt and attempt.retry_after)
            self._review(host)

    def note_answer(self, host: HostQueue, url: str, attempt: Attempt) -> None:
        """Postpone a folder that keeps failing, lest one dead backend park a site that works."""
        if attempt.status == HTTPStatus.OK:
            host.origins.add(origin_of(url))
        if not attempt.overloaded:
            host.head.resume(url)
            return
        is_about_url = not attempt.host_wide and attempt.status != TOO_MANY_REQUESTS
        if is_about_url and url != host.last_overloaded:
            is_failing = host.slot.consecutive_failures >= _FAILURES_TO_POSTPONE
            if is_failing and (folder := _shared_folder(url, host.last_overloaded)):
                host.head.postpone(folder)
                self._review(host)
            host.last_overloaded = url

    def passes_retry(self, host: HostQueue, url: str) -> bool:
        """Whether the host's next URL goes before another attempt at *url*."""
        head = host.head
        return (
            head.is_postponed(url)
            and self._has_more(host)
            and not head.is_postponed(head.peek().url)
        )

    def slow_down(self, slot: Slot, delay: float) -> None:
        if delay > slot.delay:
            slot.delay = delay
            slot.wait_until(self._clock() + delay)

    def raise_delay(self, host: HostQueue, delay: float) -> None:
        host.slot.delay, host.unsaved = delay, True
        self._review(host)

    def pause(self, host: HostQueue, seconds: float) -> None:
        host.slot.wait_until(self._clock() + seconds)
        self._review(host)

    def next_host(self, *, followups_only: bool = False) -> HostQueue | None:
        now = self._clock()
        while self._pausing and self._pausing[0][0] <= now:
            host = heapq.heappop(self._pausing)[2]
            self._pausing_until.pop(host, None)
            self._review(host)
        while self._following_up or (self._ready and not followups_only):
            host = next(iter(self._following_up), None) or self._choose()
            # Another host may have taken a shared slot since this one became ready.
            slot = host.slot
            if not slot.busy and slot.ready_at <= now:
                return host
            self._review(host)
            now = self._clock()
        return None

    def seconds_to_next_host(self) -> float | None:
        return max(0.0, self._pausing[0][0] - self._clock()) if self._pausing else None

    def _review_behind(self, slot: Slot) -> None:
        for host in self._behind.pop(slot, ()):
            self._review(host)

    def _review(self, host: HostQueue) -> None:
        if not (host.leaving or host.head.complete) and len(host.head) <= self.capacity // 4:
            self.low.add(host)
        was = self._ready.pop(host, None)
        self._following_up.pop(host, None)
        if host.awaits_login or not (host.followups or self._may_take(host)):
            return
        slot = host.slot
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

    def _has_more(self, host: HostQueue) -> bool:
        if host.leaving or host.awaits_robots or not host.head or host.skipping >= _SKIPPED_AT_ONCE:
            return False
        return self._budget is None or not host.pages < self._budget <= host.pages + host.requested

    def _may_take(self, host: HostQueue) -> bool:
        if not self._has_more(host):
            return False
        # One request at a time waits for the last page's links, which makes the order exact.
        exact = self._strategy.greedy or host.slot.limit == 1
        return host.requested < min(host.slot.limit if exact else self._window, self._window)

    def _choose(self) -> HostQueue:
        if self._strategy.uniform:
            hosts = list(self._ready)
            return self._random.choices(hosts, [max(host.size, 1) for host in hosts])[0]
        while self._ready.get(self._best[0][2]) != self._best[0][0]:
            heapq.heappop(self._best)
        return self._best[0][2]


def _shared_folder(first: str, second: str) -> str | None:
    """Return the deepest folder or script that both URLs begin with, the root aside."""
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    found = _FOLDER.match("".join(letter for letter, _ in alike))
    return found[0] if found else None
