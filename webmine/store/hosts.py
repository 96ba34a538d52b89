"""The ``hosts`` collection: which hosts have work, and when each may next be asked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pymongo import UpdateOne
from pymongo.collection import Collection

from webmine.frontier.outcome import Failure
from webmine.frontier.politeness import RETRY_AFTER
from webmine.frontier.url_record import FetchList
from webmine.store.bulk import ids_of_host, insert_new
from webmine.store.database import CrawlDb, Document
from webmine.store.requests import queued_filter
from webmine.store.urls import filter_of
from webmine.urls.normalize import host_id, host_of
from webmine.utils.iterables import batched


def register_hosts(db: CrawlDb, names: Iterable[str]) -> None:
    """Enter hosts that have no work, such as those of an archive."""
    insert_new(db.hosts, [{"_id": host_id(name), "name": name, "pending": []} for name in names])


def mark_pending(db: CrawlDb, fetch_list: FetchList, best_keys: Mapping[str, float]) -> None:
    """Record that these hosts, by name, have new work. ``news`` tells a host's holder."""
    for some in batched(best_keys.items()):
        operations = [
            UpdateOne(
                {"_id": host_id(name)},
                {
                    "$set": {"name": name, "news": True},
                    "$addToSet": {"pending": fetch_list.name},
                    "$min": {"key": key},
                },
                upsert=True,
            )
            for name, key in some
        ]
        db.hosts.bulk_write(operations, ordered=False)


def mark_all_pending(db: CrawlDb, fetch_list: FetchList) -> None:
    """Mark every host that has a URL in the fetch list."""
    if fetch_list.state:
        _mark_heads(db, fetch_list, db.urls, filter_of(fetch_list))
    if fetch_list.job:
        _mark_heads(db, fetch_list, db.requests, queued_filter(fetch_list.job))


def _mark_heads(
    db: CrawlDb, fetch_list: FetchList, queue: Collection[Document], where: Document
) -> None:
    heads = queue.aggregate(
        [
            {"$match": where},
            {"$sort": {"state": 1, "host": 1, "key": 1}},
            {"$group": {"_id": "$host", "key": {"$first": "$key"}, "url": {"$first": "$url"}}},
        ],
        allowDiskUse=True,
        hint="queue",
    )
    for some in batched(heads):
        mark_pending(db, fetch_list, {host_of(head["url"]): head["key"] for head in some})


def clocks(db: CrawlDb, host_ids: Iterable[bytes]) -> dict[bytes, float]:
    found = db.hosts.find({"_id": {"$in": list(host_ids)}}, ["clock"])
    return {each["_id"]: each.get("clock", 0.0) for each in found}


def forget_keys(db: CrawlDb) -> None:
    db.hosts.update_many({}, {"$unset": {"key": True, "clock": True}})


def unpark(db: CrawlDb) -> None:
    """Give parked hosts a new chance, but not those that asked to be left alone."""
    db.hosts.update_many(
        {"parked.reason": {"$exists": True, "$ne": RETRY_AFTER}},
        [{"$set": {"ready_at": "$$NOW"}}, {"$unset": "parked"}],
    )


def parked_hosts(db: CrawlDb) -> set[bytes]:
    resting = {"parked.reason": {"$exists": True}, "$expr": {"$gt": ["$ready_at", "$$NOW"]}}
    return {each["_id"] for each in db.hosts.find(resting, ["_id"])}


def parked_reason(db: CrawlDb, url: str) -> Failure | None:
    host = db.hosts.find_one({"_id": host_id(host_of(url))}, ["parked"]) or {}
    return Failure(**host["parked"]) if host.get("parked") else None


def trap_states(db: CrawlDb, host_ids: Iterable[bytes]) -> dict[bytes, Document | None]:
    found = db.hosts.find({"_id": {"$in": list(host_ids)}}, ["traps"])
    return {each["_id"]: each.get("traps") for each in found}


def save_trap_state(db: CrawlDb, host: bytes, state: Document) -> None:
    db.hosts.update_one({"_id": host}, {"$set": {"traps": state}})


def count_pages(db: CrawlDb, host: bytes) -> int:
    return db.pages.count_documents({"_id": ids_of_host(host)})
