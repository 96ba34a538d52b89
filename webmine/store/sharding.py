"""Spreads a new crawl over the shards, when the server is a mongos.

The shard key is ``_id`` by range. An id begins with its host's hash, so hosts spread evenly while
each host's queue, fetches and pages lie together, on one shard. (A hashed key would scatter them.)
"""

from __future__ import annotations

import logging
from itertools import pairwise
from typing import TYPE_CHECKING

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
