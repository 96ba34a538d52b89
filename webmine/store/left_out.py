"""Finds the hosts of which a crawl has kept little."""

from __future__ import annotations

from typing import NamedTuple

from webmine.frontier.outcome import TRAP
from webmine.store.bulk import ids_of_host
from webmine.store.database import CrawlDb
from webmine.urls.normalize import host_id, host_of

# A handful of copies on a tiny site is not worth a warning.
MIN_LEFT_OUT = 10


class LeftOut(NamedTuple):
    """A host's stored pages, the duplicates among them, and its URLs that were cut as traps."""

    host: str
    pages: int
    duplicates: int
    traps: int
    example: str
    """A URL that was cut, or a duplicate if none was."""


def mostly_left_out(db: CrawlDb, *, with_traps: bool) -> list[LeftOut]:
    """Return the hosts where duplicates and traps outnumber the kept pages, the worst first."""
    group = {"$group": {"_id": "$host", "count": {"$sum": 1}, "url": {"$min": "$url"}}}
    copies, cut = (
        {host_of(each["url"]): (each["count"], each["url"]) for each in groups}
        for groups in (
            db.pages.aggregate([{"$match": {"duplicate_of": {"$gt": ""}}}, group]),
            db.urls.aggregate([{"$match": {"reason": TRAP}}, group]) if with_traps else (),
        )
    )
    found = []
    for host in sorted(copies.keys() | cut.keys()):
        duplicates, traps = copies.get(host, (0, "")), cut.get(host, (0, ""))
        if (count := duplicates[0] + traps[0]) < MIN_LEFT_OUT:
            continue
        pages = db.pages.count_documents({"_id": ids_of_host(host_id(host))})
        if count > pages - duplicates[0]:
            found.append(LeftOut(host, pages, duplicates[0], traps[0], traps[1] or duplicates[1]))
    return sorted(found, key=lambda each: -each.duplicates - each.traps)
