"""The words of a search index, for prefixes and spelling: sorted lines, some thousands a block.

A block's id is the lowest line that belongs in it. Words stay until the index is rebuilt.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import groupby

from pymongo import ReplaceOne

from webmine.store.database import CrawlDb
from webmine.store.index_state import collection_name
from webmine.utils.iterables import batched

_BLOCK_LINES = 1000
_LAST_CHARACTER = "\U0010ffff"


class Vocabulary:
    """The term dictionary."""

    def __init__(self, db: CrawlDb, uid: str) -> None:
        self._blocks = db.database[collection_name(uid, "words")]

    def add(self, lines: Collection[str]) -> None:
        if not lines:
            return
        starts = sorted({"", *(block["_id"] for block in self._blocks.find({}, ["_id"]))})
        groups = groupby(sorted(lines), lambda line: starts[bisect_right(starts, line) - 1])
        for some in batched(((start, set(group)) for start, group in groups), 100):
            found = self._blocks.find({"_id": {"$in": [start for start, _ in some]}})
            stored = {block["_id"]: set(block["lines"].split("\n")) for block in found}
            changes = []
            for start, new in some:
                if not new <= (old := stored.get(start, set())):
                    changes += _rewritten(start, sorted(old | new))
            if changes:
                self._blocks.bulk_write(changes)

    def starting_with(self, prefix: str) -> Iterator[str]:
        before = self._blocks.find_one({"_id": {"$lte": prefix}}, ["_id"], sort=[("_id", -1)])
        span = {"$gte": before["_id"] if before else "", "$lte": prefix + _LAST_CHARACTER}
        for block in self._blocks.find({"_id": span}).sort("_id"):
            yield from (line for line in block["lines"].split("\n") if line.startswith(prefix))

    def rough_size(self) -> int:
        return self._blocks.estimated_document_count() * _BLOCK_LINES


def _rewritten(start: str, lines: list[str]) -> list[ReplaceOne[dict[str, str]]]:
    parts = [lines] if len(lines) < 2 * _BLOCK_LINES else list(batched(lines, _BLOCK_LINES))
    blocks = [(part[0] if at else start, part) for at, part in enumerate(parts)]
    # The old block shrinks last, so a reader or a crash in between loses no word.
    return [
        ReplaceOne({"_id": first}, {"lines": "\n".join(part)}, upsert=True)
        for first, part in reversed(blocks)
    ]
