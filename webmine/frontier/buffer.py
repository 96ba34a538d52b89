"""The head of one host's queue, in memory. The whole queue is in the store."""

from __future__ import annotations

import heapq
from collections.abc import Iterable

from webmine.frontier.entries import Entry

Place = tuple[float, int]

_UNREAD: Place = (float("-inf"), 0)


class Buffer:
    """Holds every queued URL up to a horizon, so it never hides a better one.

    Past the horizon lie URLs that only the store has. Without a horizon, it has no others.
    """

    def __init__(self) -> None:
        self._entries: dict[bytes, Entry] = {}
        self._heap: list[tuple[Place, bytes]] = []
        self._horizon: Place | None = _UNREAD

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def complete(self) -> bool:
        return self._horizon is None

    def load(self, entries: Iterable[Entry], *, complete: bool) -> None:
        """Replace the contents with the head of the stored queue."""
        self._entries = {entry.id: entry for entry in entries}
        self._heap = sorted((entry.place, entry.id) for entry in self._entries.values())
        self._horizon = None if complete else self._heap[-1][0] if self._heap else _UNREAD

    def offer(self, entry: Entry, capacity: int) -> None:
        """Take note of a new URL, or of a better key for a queued one."""
        if self._horizon is not None and entry.place > self._horizon:
            return
        self._entries[entry.id] = entry
        heapq.heappush(self._heap, (entry.place, entry.id))
        if len(self._heap) > 2 * capacity:
            best = sorted(self._entries.values(), key=lambda each: each.place)
            horizon = self._horizon if len(best) <= capacity else best[capacity - 1].place
            self.load(best[:capacity], complete=False)
            self._horizon = horizon

    def peek(self) -> Entry:
        while True:
            place, entry_id = self._heap[0]
            entry = self._entries.get(entry_id)
            if entry is not None and entry.place == place:
                return entry
            heapq.heappop(self._heap)

    def pop(self) -> Entry:
        return self._entries.pop(self.peek().id)
