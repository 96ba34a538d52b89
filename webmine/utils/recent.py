"""A small set that forgets."""

from __future__ import annotations

from xxhash import xxh32_digest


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
