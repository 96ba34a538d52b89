"""A small set and a cache, both of which forget."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from types import MethodType
from typing import Any, TypeVar, cast

from xxhash import xxh32_digest

_M = TypeVar("_M", bound=Callable[..., Any])


def remembering(method: _M, size: int) -> _M:
    """Cache a bound method, without the cycle that would keep its object until a collection."""
    assert isinstance(method, MethodType)
    return cast("_M", lru_cache(size)(partial(method.__func__, weakref.proxy(method.__self__))))


class RecentStrings:
    """The strings that were added last, at four bytes each: a crawl has thousands of hosts."""

    def __init__(self, marks: bytes, capacity: int) -> None:
        self.marks = bytearray(marks)
        self._capacity = capacity

    def __contains__(self, text: str) -> bool:
        return xxh32_digest(text.encode()) in self.marks

    def add(self, text: str) -> bool:
        """Return whether it was there already."""
        mark = xxh32_digest(text.encode())
        if (at := self.marks.find(mark)) >= 0:
            del self.marks[at : at + len(mark)]
        self.marks += mark
        del self.marks[: -self._capacity * len(mark)]
        return at >= 0
