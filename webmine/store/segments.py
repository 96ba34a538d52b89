"""Lists, merges and removes batches, and prunes old bodies.

A merged batch copies nothing: its fetches name it in their ``merged`` list. A fetch goes when the
last of its batches has gone and it does not hold its URL's current version.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, groupby

from webmine.errors import UsageError, WebmineError
from webmine.frontier.outcome import NOT_MODIFIED, is_transient_status
from webmine.store.batches import in_batches, mark_batch, new_batch
from webmine.store.bulk import insert_new, scan
from webmine.store.database import CrawlDb, Document
from webmine.store.fetches import fetch_id
from webmine.store.inspection import current_fetches
from webmine.urls.normalize import ID_BYTES
from webmine.utils.iterables import batched


@dataclass(slots=True)
class Segment:
    """A batch with its counts, as Nutch lists a segment."""

    id: str
    kind: str
    state: str
    """The last step that it has been through."""
    generated: int = 0
    fetched: int = 0
    parsed: int = 0
    stored_bytes: int = 0
    fetch_start: datetime | None = None
    fetch_end: datetime | None = None


@dataclass(slots=True)
class Pruned:
    """What a removal of batches or bodies freed."""

    batches: list[str]
    fetches: int = 0
    bodies: int = 0
    freed_bytes: int = 0
    kept: int = 0
    """Fetches that stay because they hold the current version of their URL."""


def batch_states(db: CrawlDb, ids: Sequence[str] = ()) -> dict[str, Segment]:
    """Return the named batches or else all, oldest first, without their counts."""
    found = {
        each["_id"]: Segment(each["_id"], each["kind"], _state(each), each.get("size", 0))
        for each in db.batches.find().sort(["generated", "_id"])
    }
    if (unknown := next((each for each in ids if each not in found), None)) is not None:
        raise UsageError(
            f"Crawl {db.name!r} has no batch {unknown!r}: `webmine readseg` lists its batches."
        )
    return {key: each for key, each in found.items() if key in ids or not ids}


def batch_id(db: CrawlDb, name: str) -> str:
    """Return the id that a user means: "latest" stands for the newest batch."""
    return next(reversed(batch_states(db)), name) if name == "latest" else name


def _state(batch: Document) -> str:
    steps = ("updated", "parsed", "fetched")
    done = next((step for step in steps if batch.get(step)), "generated")
    return done if batch["kind"] == "round" else "updated"


def list_segments(db: CrawlDb, ids: Sequence[str] = ()) -> list[Segment]:
    segments = batch_states(db, ids)
    had_content = {"$and": [{"$gte": ["$status", 200]}, {"$lt": ["$status", 300]}]}
    fields = {
        "batches": {"$concatArrays": [["$batch"], {"$ifNull": ["$merged", []]}]},
        "fetched_at": True,
        "bytes": {"$binarySize": {"$ifNull": ["$body", ""]}},
        "parsed": {"$cond": [had_content, 1, 0]},
    }
    totals = {
        "_id": "$batches",
        "fetched": {"$sum": 1},
        "parsed": {"$sum": "$parsed"},
        "bytes": {"$sum": "$bytes"},
        "start": {"$min": "$fetched_at"},
        "end": {"$max": "$fetched_at"},
    }
    stages: list[Document] = [{"$project": fields}, {"$unwind": "$batches"}, {"$group": totals}]
    for row in db.fetches.aggregate([{"$match": in_batches(list(ids))}, *stages]):
        if segment := segments.get(row["_id"]):
            segment.generated = max(segment.generated, row["fetched"])
            segment.fetched, segment.stored_bytes = row["fetched"], row["bytes"]
            segment.parsed = row["parsed"] if segment.state in ("parsed", "updated") else 0
            segment.fetch_start, segment.fetch_end = row["start"], row["end"]
    return list(segments.values())


def merge_batches(db: CrawlDb, ids: Sequence[str] = (), slice_size: int = 0) -> dict[str, int]:
    """Make a batch of each URL's newest version, or several of *slice_size*. Return their sizes."""
    require_finished(batch_states(db, ids))
    sizes: dict[str, int] = {}
    for number, some in _slices(_newest_versions(db, list(ids)), slice_size):
        if number == len(sizes):
            sizes[batch := new_batch(db, "merged")] = 0
            mark_batch(db, batch, "fetched", "parsed", "updated")
        db.fetches.update_many({"_id": {"$in": some}}, {"$addToSet": {"merged": batch}})
        sizes[batch] += len(some)
    if not sizes:
        raise WebmineError("These batches hold no fetch, so there is nothing to merge.")
    return sizes


def _slices(ids: Iterator[bytes], size: int) -> Iterator[tuple[int, list[bytes]]]:
    for number, group in groupby(enumerate(ids), lambda each: each[0] // size if size else 0):
        for some in batched(each for _, each in group):
            yield number, some


def _newest_versions(db: CrawlDb, ids: list[str]) -> Iterator[bytes]:
    fields = {"status": True, "fetched_at": True}
    fetches = chain.from_iterable(scan(db.fetches, in_batches(ids), fields))
    for _, versions in groupby(fetches, lambda each: each["_id"][:ID_BYTES]):
        yield max(versions, key=_newness)["_id"]


def _newness(fetch: Document) -> tuple[bool, datetime, bytes]:
    """A "not modified" or a passing failure does not replace the version before it."""
    is_version = not (fetch["status"] == NOT_MODIFIED or is_transient_status(fetch["status"]))
    return is_version, fetch["fetched_at"], fetch["_id"]


def require_finished(segments: dict[str, Segment]) -> None:
    following = {"generated": "fetch", "fetched": "parse", "parsed": "updatedb"}
    for each in segments.values():
        if step := following.get(each.state):
            raise WebmineError(
                f"Batch {each.id} is not finished: run `webmine {step} {each.id}` first."
            )


def old_batches(db: CrawlDb, before: datetime | None, keep: int) -> list[str]:
    """Return the finished batches with no fetch since *before*, except the newest *keep*."""
    segments = list_segments(db)
    made = {each["_id"]: each["generated"] for each in db.batches.find()}
    return [
        each.id
        for each in segments[: max(len(segments) - keep, 0)]
        if each.state == "updated"
        and (before is None or (each.fetch_end or made[each.id]) < before)
    ]


def remove_batches(db: CrawlDb, ids: list[str], *, dry_run: bool = False) -> Pruned:
    """Remove batches with their fetches, and finish what earlier removals had to leave."""
    if ids:
        require_finished(batch_states(db, ids))
    removed = db.database["removed_batches"]
    living = set(batch_states(db)) - set(ids)
    dead = sorted({*ids, *removed.distinct("_id")} - living)
    if not dry_run:
        insert_new(removed, [{"_id": each} for each in ids])
        db.batches.delete_many({"_id": {"$in": ids}})
    result = Pruned(ids)
    if dead:
        orphans = {"batch": {"$in": dead}, "merged": {"$nin": list(living)}}
        for fetches in _unneeded(db, orphans, result):
            result.fetches += len(fetches)
            if not dry_run:
                db.fetches.delete_many(_release_parts(db, fetches))
    return result


def prune_bodies(db: CrawlDb, ids: list[str], *, dry_run: bool = False) -> Pruned:
    """Drop the bodies of these batches. The records, with status and headers, stay."""
    result = Pruned([])
    if ids:
        require_finished(batch_states(db, ids))
        with_body = {"body": {"$ne": None}, "size": {"$gt": 0}}
        for fetches in _unneeded(db, in_batches(ids) | with_body, result):
            if not dry_run:
                change = {"$set": {"body": None, "pruned": True}, "$unset": {"parts": True}}
                db.fetches.update_many(_release_parts(db, fetches), change)
    return result


def _unneeded(db: CrawlDb, where: Document, result: Pruned) -> Iterator[list[Document]]:
    fields = {"parts": True, "size": True, "bytes": {"$binarySize": {"$ifNull": ["$body", ""]}}}
    for fetches in scan(db.fetches, where, fields):
        # In this order, a fetch that is being stored is in one set or the next.
        needed = _unfinished(db, fetches) | _latest_bodies(db, fetches)
        needed |= _held(db, fetches) | current_fetches(db, fetches)
        unneeded = [each for each in fetches if each["_id"] not in needed]
        result.kept += len(fetches) - len(unneeded)
        result.bodies += sum(each["bytes"] > 0 and each["size"] > 0 for each in unneeded)
        parts = db.body_parts.find(_parts_of(unneeded), {"bytes": fields["bytes"]})
        result.freed_bytes += sum(each["bytes"] for each in (*unneeded, *parts))
        yield unneeded


def _unfinished(db: CrawlDb, fetches: list[Document]) -> set[bytes]:
    """A crawl or an import stores a fetch before its page, and last counts it in the URL."""
    ids = [each["_id"][:ID_BYTES] for each in fetches]
    records = db.urls.find({"_id": {"$in": ids}}, {"visits": True})
    return {fetch_id(each["_id"], each.get("visits", 0) + 1) for each in records}


def _latest_bodies(db: CrawlDb, fetches: list[Document]) -> set[bytes]:
    """What a later "not modified" refers to, and what parsing again would read."""
    ids = [each["_id"][:ID_BYTES] for each in fetches]
    alive = [{"stored": True}, {"status": {"$lt": 300}}, {"status": 304}]
    records = db.urls.find({"_id": {"$in": ids}, "$or": alive}, {"body_visit": True})
    return {fetch_id(each["_id"], each.get("body_visit", 0)) for each in records}


def _held(db: CrawlDb, fetches: list[Document]) -> set[bytes]:
    """A held page becomes the current one without another fetch, once its loss is accepted."""
    ids = [each["_id"][:ID_BYTES] for each in fetches]
    return {page["fetch"] for page in db.held_pages.find({"_id": {"$in": ids}}, ["fetch"])}


def _parts_of(fetches: list[Document]) -> Document:
    return {"_id": {"$in": [part for each in fetches for part in each.get("parts", ())]}}


def _release_parts(db: CrawlDb, fetches: list[Document]) -> Document:
    """Delete the continuations of large bodies, and return the query for the fetches."""
    db.body_parts.delete_many(_parts_of(fetches))
    return {"_id": {"$in": [each["_id"] for each in fetches]}}
