"""Takes and gives back hosts. A host has one holder; each taking raises its fencing token."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from pymongo import UpdateOne

from webmine.store.database import CrawlDb, Document
from webmine.store.hosts import FetchList
from webmine.store.locks import exclusive
from webmine.store.urls import queue_head

_NOT_PARKED = {"$or": [{"parked": None}, {"$expr": {"$lte": ["$ready_at", "$$NOW"]}}]}


def count_pending(db: CrawlDb, fetch_list: FetchList, limit: int) -> int:
    """Count the hosts that are held, or that wait with work in the lane."""
    waiting = {"owner": None, "pending": fetch_list.name} | _NOT_PARKED
    where = {"$or": [waiting, {"owner": {"$type": "string"}}]}
    return db.hosts.count_documents(where, limit=limit)


def free_hosts(db: CrawlDb, fetch_list: FetchList, limit: int) -> list[bytes]:
    """Return hosts that wait for a worker, best key first."""
    where = {"owner": None, "pending": fetch_list.name} | _NOT_PARKED
    return [each["_id"] for each in db.hosts.find(where, ["_id"]).sort("key").limit(limit)]


def claim(db: CrawlDb, worker: str, host_ids: Sequence[bytes], delay: float) -> list[Document]:
    """Return those of the hosts that no other worker took first."""
    if not host_ids:
        return []
    these = {"_id": {"$in": host_ids}}
    db.hosts.update_many(
        these | {"owner": None},
        {
            "$set": {"owner": worker, "news": False, "parked": None, "in_group": False},
            "$inc": {"token": 1},
            "$max": {"delay": delay},
        },
    )
    return list(db.hosts.find(these | {"owner": worker}))


def holdings(db: CrawlDb, worker: str, besides: Collection[bytes]) -> list[Document]:
    return list(db.hosts.find({"owner": worker, "_id": {"$nin": list(besides)}}))


def take_news(db: CrawlDb, worker: str) -> list[bytes]:
    """Return the held hosts whose queue somebody else has added to."""
    ids = [each["_id"] for each in db.hosts.find({"owner": worker, "news": True}, ["_id"])]
    if ids:
        db.hosts.update_many({"_id": {"$in": ids}}, {"$set": {"news": False}})
    return ids


def save(db: CrawlDb, worker: str, states: Mapping[bytes, Document]) -> None:
    if states:
        db.hosts.bulk_write(
            [UpdateOne({"_id": id_, "owner": worker}, {"$set": s}) for id_, s in states.items()],
            ordered=False,
        )


def release(
    db: CrawlDb, worker: str, fetch_list: FetchList, states: Mapping[bytes, Document]
) -> None:
    if not states:
        return
    # Cleared before the queue is looked at, so a URL that arrives meanwhile is never overlooked.
    held = {"_id": {"$in": list(states)}, "owner": worker}
    db.hosts.update_many(held, {"$pull": {"pending": fetch_list.name}, "$unset": {"key": True}})
    operations = []
    for host_id, state in states.items():
        update: Document = {"$set": state | {"owner": None}}
        for head in queue_head(db, host_id, fetch_list.urls, 1):
            update["$addToSet"] = {"pending": fetch_list.name}
            update["$min"] = {"key": head.key - state.get("clock", 0)}
        operations.append(UpdateOne({"_id": host_id, "owner": worker}, update))
    db.hosts.bulk_write(operations, ordered=False)


def free_orphans(db: CrawlDb, fetch_list: FetchList) -> None:
    """Free the hosts of workers that are gone. Their last fetch may have ended just now."""
    # Owners are read first: a worker that joins in between is then in the second list too.
    owners = set(db.hosts.distinct("owner", {"owner": {"$type": "string"}}))
    if gone := list(owners - set(db.workers.distinct("_id"))):
        pause = {"$multiply": [{"$ifNull": ["$delay", 0]}, 1000]}
        freed = {
            "owner": None,
            "ready_at": {"$max": ["$ready_at", {"$add": ["$$NOW", pause]}]},
            "pending": {"$setUnion": ["$pending", [fetch_list.name]]},
        }
        db.hosts.update_many({"owner": {"$in": gone}}, [{"$set": freed}])


def join_groups(db: CrawlDb, worker: str, groups: Mapping[bytes, str]) -> dict[str, Document]:
    """Enter held hosts into the groups that share a turn, where no other worker has the group.

    Return, for each group, its ``ready_at`` and whether it is ``foreign``.
    """
    foreign = {"$and": [{"$ifNull": ["$owner", False]}, {"$ne": ["$owner", worker]}, "$in_group"]}
    with exclusive(db, "groups"):
        found = db.hosts.aggregate(
            [
                {"$match": {"group": {"$in": list(set(groups.values()))}}},
                {
                    "$group": {
                        "_id": "$group",
                        "ready_at": {"$max": "$ready_at"},
                        "foreign": {"$max": foreign},
                    }
                },
            ]
        )
        known = {each["_id"]: each for each in found}
        mine = {
            host_id: {"group": group, "in_group": True}
            for host_id, group in groups.items()
            if not known.get(group, {}).get("foreign")
        }
        save(db, worker, mine)
    return known
