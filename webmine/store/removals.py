"""Marks the stored pages that editors have removed, so that indexes and exports pass them by."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from webmine.models import REMOVED
from webmine.store.bulk import scan
from webmine.store.changes import recording
from webmine.store.curation import removed_urls
from webmine.store.database import CrawlDb, Document

NOT_REMOVED: Document = {"excluded": {"$ne": REMOVED}}

_MARK = [{"$set": {"was_excluded": "$excluded", "excluded": REMOVED}}]
_UNMARK = [{"$set": {"excluded": {"$ifNull": ["$was_excluded", None]}}}]


class MarkedPages(NamedTuple):
    """The URLs of the pages that have just been taken out, and of those that are back."""

    removed: list[str]
    restored: list[str]


def as_removed(page: Document) -> Document:
    return page | {"was_excluded": page["excluded"], "excluded": REMOVED}


def removed_pages(db: CrawlDb) -> list[str]:
    return [page["url"] for page in db.pages.find({"excluded": REMOVED}, ["url"])]


def mark_removed(db: CrawlDb, ids: Collection[bytes] | None = None) -> MarkedPages:
    """Make the marks of these pages, or of all, agree with the rules."""
    patterns, marked = removed_urls(db), MarkedPages([], [])
    where = {} if ids is None else {"_id": {"$in": list(ids)}}
    for pages in scan(db.pages, where, {"url": True, "excluded": True}):
        wrong = [e for e in pages if (e["url"] in patterns) != (e.get("excluded") == REMOVED)]
        out = {e["_id"]: e["url"] for e in wrong if e.get("excluded") != REMOVED}
        back = {e["_id"]: e["url"] for e in wrong if e["_id"] not in out}
        with recording(db, [*out, *back]):
            if out:
                db.pages.update_many({"_id": {"$in": list(out)}} | NOT_REMOVED, _MARK)
            if back:
                db.pages.update_many({"_id": {"$in": list(back)}, "excluded": REMOVED}, _UNMARK)
        marked.removed.extend(out.values())
        marked.restored.extend(back.values())
    return marked
