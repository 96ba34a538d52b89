"""The MongoDB server itself: its kind, its free space, its restarts, and sharding a new crawl.

The shard key is ``_id`` by range. An id begins with its host's hash, so hosts spread evenly while
each host's queue, fetches and pages lie together, on one shard. (A hashed key would scatter them.)
"""

from __future__ import annotations

import logging
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from bson import MaxKey, MinKey
from pymongo.errors import OperationFailure

from webmine.urls.normalize import HOST_ID_BYTES, ID_BYTES

if TYPE_CHECKING:
    from webmine.store.database import CrawlDb

logger = logging.getLogger(__name__)

# MongoDB orders binary values by length first, so a split point must be as long as the ids.
_ID_LENGTHS = {"urls": ID_BYTES, "pages": ID_BYTES, "fetches": ID_BYTES + 4}


def shard_collections(db: CrawlDb) -> None:
    """Shard the large collections and give each shard an equal share of hosts. Repeatable."""
    admin = db.database.client.admin
    if admin.command("hello").get("msg") != "isdbgrid":
        return
    try:
        shards = sorted(shard["_id"] for shard in admin.command("listShards")["shards"])
        lengths = {f"{db.database.name}.{name}": length for name, length in _ID_LENGTHS.items()}
        for namespace in lengths:
            admin.command("shardCollection", namespace, key={"_id": 1})
        # Last, because a move fails while another new worker is making one.
        for namespace, length in lengths.items():
            for shard, (low, high) in zip(shards, _ranges(len(shards), length), strict=True):
                admin.command("moveRange", namespace, min=low, max=high, toShard=shard)
    except OperationFailure as error:
        # The crawl is still right; only the spreading is left to the balancer or the operator.
        cause = (error.details or {}).get("errmsg", error)
        logger.warning("MongoDB did not spread the crawl over its shards: %s", cause)


def _ranges(count: int, length: int) -> list[tuple[dict[str, object], dict[str, object]]]:
    hosts = 256**HOST_ID_BYTES
    cuts = [(hosts * at // count).to_bytes(HOST_ID_BYTES) for at in range(1, count)]
    bounds = [MinKey(), *(cut.ljust(length, b"\0") for cut in cuts), MaxKey()]
    return list(pairwise({"_id": bound} for bound in bounds))


def free_megabytes(db: CrawlDb) -> float | None:
    """Return the room on MongoDB's disk, or on its fullest shard's, if it tells."""
    figures = db.database.command("dbStats", scale=1024**2)
    disks = [each for each in figures.get("raw", {"": figures}).values() if each.get("fsTotalSize")]
    return min((float(each["fsTotalSize"] - each["fsUsedSize"]) for each in disks), default=None)


def server_run(db: CrawlDb) -> str:
    """Return a name that changes when a lone server restarts, which loses its last writes."""
    hello = db.database.client.admin.command("hello")
    return str(hello["topologyVersion"]["processId"]) if is_standalone(hello) else ""


def is_standalone(hello: Mapping[str, Any]) -> bool:
    return "setName" not in hello and hello.get("msg") != "isdbgrid"
