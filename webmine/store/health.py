"""What a running crawl must know about the server itself."""

from __future__ import annotations

from webmine.store.database import CrawlDb, is_standalone


def free_megabytes(db: CrawlDb) -> float | None:
    """Return the room on MongoDB's disk, or on its fullest shard's, if it tells."""
    figures = db.database.command("dbStats", scale=1024**2)
    disks = [each for each in figures.get("raw", {"": figures}).values() if each.get("fsTotalSize")]
    return min((float(each["fsTotalSize"] - each["fsUsedSize"]) for each in disks), default=None)


def server_run(db: CrawlDb) -> str:
    """Return a name that changes when a lone server restarts, which loses its last writes."""
    hello = db.database.client.admin.command("hello")
    return str(hello["topologyVersion"]["processId"]) if is_standalone(hello) else ""
