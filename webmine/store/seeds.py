"""The ``seeds`` collection: the URLs that the scope is drawn around."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from webmine.store.bulk import ids_of_host, insert_new
from webmine.store.database import CrawlDb
from webmine.urls.normalize import url_id


def add_seeds(db: CrawlDb, urls: Iterable[str]) -> None:
    insert_new(db.seeds, [{"_id": url_id(url), "url": url} for url in urls])
    _count_change(db)


def delete_seeds(db: CrawlDb, urls: Iterable[str]) -> None:
    db.seeds.delete_many({"_id": {"$in": list(map(url_id, urls))}})
    _count_change(db)


def _count_change(db: CrawlDb) -> None:
    db.meta.update_one({"_id": "seeds"}, {"$inc": {"version": 1}}, upsert=True)


def seed_urls(db: CrawlDb, limit: int = 0) -> Iterator[str]:
    return (each["url"] for each in db.seeds.find(limit=limit))


def seed_ids_of_host(db: CrawlDb, host: bytes) -> Iterator[bytes]:
    return (each["_id"] for each in db.seeds.find({"_id": ids_of_host(host)}, ["_id"]))


def seeds_version(db: CrawlDb) -> int:
    """Return a number that changes with the seeds. A count could be off after a crash."""
    return int(db.note("seeds").get("version", 0))


def has_seeds(db: CrawlDb) -> bool:
    return db.seeds.find_one() is not None


def share_address_kinds(db: CrawlDb, kinds: Iterable[str]) -> list[str]:
    """Add to the kinds of private address that the seeds have opened, and return them all."""
    note = db.meta.find_one_and_update(
        {"_id": "addresses"},
        {"$addToSet": {"opened": {"$each": list(kinds)}}},
        upsert=True,
        return_document=True,
    )
    return list(note["opened"]) if note else []
