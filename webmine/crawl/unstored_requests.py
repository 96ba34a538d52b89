"""A spider's requests that cannot be stored, such as those with a lambda or an ItemLoader."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakSet

if TYPE_CHECKING:
    from scrapy import Request


class UnstoredRequests:
    """A queue in memory, which knows the stored request that each one descends from.

    An errback's requests, and those of a component, have no known ancestor. They count for all.
    """

    def __init__(self) -> None:
        self._queue: deque[tuple[Request, bytes | None]] = deque()
        self._queued: Counter[bytes | None] = Counter()
        self._ancestors: WeakKeyDictionary[Request, bytes | None] = WeakKeyDictionary()
        self._sent: WeakSet[Request] = WeakSet()

    def __len__(self) -> int:
        return len(self._queue)

    def push(self, request: Request, parent_id: bytes | None) -> None:
        ancestor = self._ancestors[request] = parent_id or self._ancestors.get(request)
        self._queued[ancestor] += 1
        self._queue.append((request, ancestor))

    def pop(self) -> Request:
        request, ancestor = self._queue.popleft()
        self._sent.add(request)
        self._ancestors[request] = ancestor
        self._queued[ancestor] -= 1
        if not self._queued[ancestor]:
            del self._queued[ancestor]
        return request

    def was_sent(self, request: Request | None) -> bool:
        return request in self._sent

    def descend(self, request: Request, origin: Request) -> None:
        """Note that a request from this queue has led to another."""
        self._ancestors.setdefault(request, self._ancestors[origin])

    def has_descendants(self, ancestor: bytes, running: Iterable[Request]) -> bool:
        """Tell whether one is in the queue, or among the requests that are *running*."""
        sent = {self._ancestors[each] for each in running if each in self._sent}
        return any(each in self._queued or each in sent for each in (ancestor, None))
