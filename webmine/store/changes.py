"""The ``changes`` collection: a feed of the pages that were written, removed or marked.

An entry is added before its write and closed after it. Entries are numbered without gaps, so a
reader needs only the last number that it saw, and those that were still open. No clock orders
anything. Where the feed cannot tell what has changed, the reader compares every page.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from pymongo.errors import DuplicateKeyError

from webmine.models import unpack_ids
from webmine.store.database import CrawlDb, Document

_NAME = "changes"
_KEPT_ENTRIES = 5000
_TRIM_EVERY = 100
# An entry for more pages than this says only that any page may have changed.
_MOST_IDS = 20_000
# An entry that has been open for so long was left by a writer that died.
_ABANDONED_AFTER = timedelta(hours=1)


class FeedPosition(NamedTuple):
    """How far a reader has followed the crawl. JSON can hold it."""

    number: int
    token: str
    """Tells the entry from another with its number, after a crash or a restored backup."""
    open: Sequence[int]
    links: str
    """When the ranks and the anchor texts were made."""


@contextmanager
def recording(db: CrawlDb, ids: Collection[bytes]) -> Iterator[None]:
    """Record that the block changes these pages."""
    if not ids:
        yield
        return
    changes = db.database[_NAME]
    entry: Document = {
        "token": uuid4().hex,
        "ids": b"".join(ids) if len(ids) <= _MOST_IDS else None,
        "opened": datetime.now(UTC),
    }
    while True:
        last = changes.find_one({}, ["_id"], sort=[("_id", -1)])
        entry["_id"] = number = last["_id"] + 1 if last else 1
        with suppress(DuplicateKeyError):
            changes.insert_one(entry)
            break
    yield
    changes.update_one({"_id": number, "token": entry["token"]}, {"$unset": {"opened": ""}})
    if not number % _TRIM_EVERY:
        changes.delete_many({"_id": {"$lte": number - _KEPT_ENTRIES}})


def has_changed(db: CrawlDb, position: FeedPosition) -> bool:
    number, token = _last(db)
    is_same = (number, token, _links(db)) == (position.number, position.token, position.links)
    return bool(position.open) or not is_same


def changes_since(db: CrawlDb, old: FeedPosition | None) -> tuple[FeedPosition, set[bytes] | None]:
    """Return the position now, and the pages to look at after this call. None means all."""
    changes, links, (number, token) = db.database[_NAME], _links(db), _last(db)
    young = {"_id": {"$lte": number}, "opened": {"$gt": datetime.now(UTC) - _ABANDONED_AFTER}}
    new = FeedPosition(number, token, [each["_id"] for each in changes.find(young, ["_id"])], links)
    if old is None or old.links != links or old.number > number:
        return new, None
    numbers = {*old.open, *range(max(old.number, 1), number + 1)}
    if len(numbers) > _KEPT_ENTRIES:
        return new, None
    ids: set[bytes] = set()
    for entry in changes.find({"_id": {"$in": list(numbers)}}):
        numbers.remove(entry["_id"])
        if entry["_id"] == old.number and entry["token"] != old.token:
            return new, None
        if entry["_id"] > old.number or entry["_id"] in old.open:
            if entry["ids"] is None:
                return new, None
            ids.update(unpack_ids(entry["ids"]))
    return new, None if numbers else ids


def _last(db: CrawlDb) -> tuple[int, str]:
    last = db.database[_NAME].find_one({}, ["token"], sort=[("_id", -1)])
    return (last["_id"], last["token"]) if last else (0, "")


def _links(db: CrawlDb) -> str:
    notes = db.meta.find({"_id": {"$in": ["inlinks", "ranks"]}}, ["inverted_at", "ranked_at"])
    return " ".join(sorted(str(each.get("inverted_at") or each.get("ranked_at")) for each in notes))
