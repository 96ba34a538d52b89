"""Takes and gives back hosts. A host has one holder; each taking raises its fencing token."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pymongo import UpdateOne

from webmine.frontier.host_queue import HostState, LeasedHost
from webmine.frontier.url_record import FetchList
from webmine.store.database import CrawlDb, Document
from webmine.store.locks import exclusive
from webmine.store.urls import queue_head
from webmine.store.workers import WorkerLease

_NOT_PARKED = {"$or": [{"parked": None}, {"$expr": {"$lte": ["$ready_at", "$$NOW"]}}]}


class HostGroup(NamedTuple):
    """The hosts of one domain or address, which share a slot and so a worker."""

    ready_at: float
    foreign: bool
    """Another worker holds one of them."""


def count_pending(db: CrawlDb, fetch_list: FetchList, limit: int) -> int:
    """Count the hosts that are held for the fetch list, or that wait with work in it."""
    waiting = {"owner": None, "pending": fetch_list.name} | _NOT_PARKED
    where = {"$or": [waiting, {"owner": {"$type": "string"}, "pending": fetch_list.name}]}
    return db.hosts.count_documents(where, limit=limit)


def free_hosts(db: CrawlDb, fetch_list: FetchList, limit: int) -> list[bytes]:
    """Return hosts that wait for a worker, best key first."""
    where = {"owner": None, "pending": fetch_list.name} | _NOT_PARKED
    return [each["_id"] for each in db.hosts.find(where, ["_id"]).sort("key").limit(limit)]


def claim(
    db: CrawlDb, worker: WorkerLease, host_ids: Sequence[bytes], delay: float
) -> list[LeasedHost]:
    """Return those of the hosts that no other worker took first."""
    if not host_ids:
        return []
    these = {"_id": {"$in": host_ids}}
    db.hosts.update_many(
        these | {"owner": None},
        {
            "$set": {"owner": worker.id, "news": False, "parked": None, "in_group": False},
            "$inc": {"token": 1},
            "$max": {"delay": delay},
        },
    )
    return [_leased(worker, each) for each in db.hosts.find(these | {"owner": worker.id})]


def holdings(db: CrawlDb, worker: WorkerLease, besides: Collection[bytes]) -> list[LeasedHost]:
    found = db.hosts.find({"owner": worker.id, "_id": {"$nin": list(besides)}})
    return [_leased(worker, each) for each in found]


def _leased(worker: WorkerLease, host: Document) -> LeasedHost:
    state = HostState(
        _ready_at(worker, host),
        clock=host.get("clock", 0.0),
        traps=host.get("traps"),
        backoff=host.get("backoff", 0.0),
    )
    return LeasedHost(host["_id"], host["name"], host["token"], 0, state)


def _ready_at(worker: WorkerLease, host: Document) -> float:
    return worker.local_time(host["ready_at"]) if host.get("ready_at") else -math.inf


def _stored(worker: WorkerLease, state: HostState | None) -> Document:
    if state is None:
        return {}
    parked = state.parked and state.parked._asdict()
    return state._asdict() | {"ready_at": worker.server_time(state.ready_at), "parked": parked}


def take_changed(db: CrawlDb, worker: str) -> list[bytes]:
    """Return the held hosts whose queue somebody else has added to."""
    ids = [each["_id"] for each in db.hosts.find({"owner": worker, "news": True}, ["_id"])]
    if ids:
        db.hosts.update_many({"_id": {"$in": ids}}, {"$set": {"news": False}})
    return ids


def wanted_for(db: CrawlDb, worker: str, fetch_lists: Collection[str]) -> list[bytes]:
    """Return the held hosts that have work in any of these fetch lists."""
    where = {"owner": worker, "pending": {"$in": list(fetch_lists)}}
    return [each["_id"] for each in db.hosts.find(where, ["_id"])] if fetch_lists else []


def save(db: CrawlDb, worker: WorkerLease, states: Mapping[bytes, HostState]) -> None:
    _set(db, worker.id, {host: _stored(worker, state) for host, state in states.items()})


def _set(db: CrawlDb, worker: str, states: Mapping[bytes, Document]) -> None:
    if states:
        db.hosts.bulk_write(
            [UpdateOne({"_id": id_, "owner": worker}, {"$set": s}) for id_, s in states.items()],
            ordered=False,
        )


def release(
    db: CrawlDb,
    worker: WorkerLease,
    fetch_list: FetchList,
    states: Mapping[bytes, HostState | None],
) -> None:
    """Give hosts back. One with no state keeps the stored one."""
    if not states:
        return
    # Cleared before the queue is looked at, so a URL that arrives meanwhile is never overlooked.
    held = {"_id": {"$in": list(states)}, "owner": worker.id}
    db.hosts.update_many(held, {"$pull": {"pending": fetch_list.name}, "$unset": {"key": True}})
    operations = []
    for host_id, state in states.items():
        update: Document = {"$set": _stored(worker, state) | {"owner": None}}
        for head in queue_head(db, host_id, fetch_list, 1):
            update["$addToSet"] = {"pending": fetch_list.name}
            update["$min"] = {"key": head.key - (state.clock if state else 0)}
        operations.append(UpdateOne({"_id": host_id, "owner": worker.id}, update))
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


def join_groups(
    db: CrawlDb, worker: WorkerLease, groups: Mapping[bytes, str]
) -> dict[str, HostGroup]:
    """Enter held hosts into the groups that share a slot, where no other worker has them."""
    foreign = {
        "$and": [{"$ifNull": ["$owner", False]}, {"$ne": ["$owner", worker.id]}, "$in_group"]
    }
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
        _set(db, worker.id, mine)
    return {
        name: HostGroup(_ready_at(worker, each), each["foreign"]) for name, each in known.items()
    }
