"""The ``requests`` and ``cookies`` collections: the state of a spider's job, until it ends.

A request is queued as a ``UrlRecord`` that names only its origin; the rest is encrypted. One that
is done stays as a bare id, which is the duplicate filter.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from pymongo import UpdateOne

from webmine.frontier.url_record import State, UrlRecord
from webmine.store.bulk import fenced, ids_of_host, insert_new
from webmine.store.database import CrawlDb, Document
from webmine.urls.normalize import HOST_ID_BYTES

_FIELDS = ("url", "key", "order", "seed", "request")


class SpiderJob(NamedTuple):
    """One pass of a spider from its start to its end, over any number of runs and workers."""

    spider: str
    number: int
    key_id: str
    """Names the key that its requests are encrypted with."""

    @property
    def name(self) -> str:
        return f"{self.spider} {self.number}"


def current_job(db: CrawlDb, spider: str, key_id: str) -> SpiderJob:
    """Return the spider's unfinished job, or begin one with this key."""
    note = db.meta.find_one_and_update(
        {"_id": f"spider:{spider}"},
        [{"$set": {"number": {"$ifNull": ["$number", 1]}, "key": {"$ifNull": ["$key", key_id]}}}],
        upsert=True,
        return_document=True,
    )
    assert note
    return SpiderJob(spider, note["number"], note["key"])


def end_job(db: CrawlDb, job: SpiderJob) -> None:
    """Let the spider's next run begin afresh. The first write decides; the rest is tidying."""
    current = {"_id": f"spider:{job.spider}", "number": job.number}
    db.meta.update_one(current, {"$inc": {"number": 1}, "$unset": {"key": True}})
    # The one before it too, should its own end have been cut short.
    ended = {"job": {"$in": [job.name, job._replace(number=job.number - 1).name]}}
    db.requests.delete_many(ended)
    db.cookies.delete_many(ended)


def insert_requests(db: CrawlDb, job: str, records: Iterable[UrlRecord]) -> set[bytes]:
    """Return the ids that the job has already."""
    documents: list[Document] = [
        {"_id": each.id, "job": job, "state": State.QUEUED, "host": each.id[:HOST_ID_BYTES]}
        | {name: getattr(each, name) for name in _FIELDS}
        for each in records
    ]
    return {each["_id"] for each in insert_new(db.requests, documents)}


def close_requests(db: CrawlDb, tokens: Mapping[bytes, int]) -> None:
    """Mark requests as done, each under its host's fencing token."""
    done = {"$unset": dict.fromkeys(("state", "host", *_FIELDS), True)}
    if tokens:
        db.requests.bulk_write([UpdateOne(fenced(*e), done) for e in tokens.items()], ordered=False)


def queued_filter(job: str, host_id: bytes | None = None) -> Document:
    where = {"job": job, "state": State.QUEUED}
    return where | ({"_id": ids_of_host(host_id), "host": host_id} if host_id else {})


def request_head(db: CrawlDb, job: str, host_id: bytes, limit: int) -> list[UrlRecord]:
    found = db.requests.find(queued_filter(job, host_id), _FIELDS, limit=limit, batch_size=limit)
    ordered = found.sort([("key", 1), ("order", 1)]).hint("queue")
    return [UrlRecord(each.pop("_id"), **each) for each in ordered]


def count_requests(db: CrawlDb, job: str | None = None, host_id: bytes | None = None) -> int:
    """Count the queued requests of a job, or of all jobs."""
    where = queued_filter(job, host_id) if job else {"state": State.QUEUED}
    return db.requests.count_documents(where)


def queued_hosts(db: CrawlDb, job: str) -> set[bytes]:
    return set(db.requests.distinct("host", queued_filter(job)))


def save_cookies(db: CrawlDb, job: str, cookies: Mapping[bytes, bytes]) -> None:
    """Store encrypted cookies by id. A later one replaces an earlier one."""
    updates = [
        UpdateOne(
            {"_id": cookie_id},
            {"$set": {"job": job, "cookie": sealed}, "$currentDate": {"at": True}},
            upsert=True,
        )
        for cookie_id, sealed in cookies.items()
    ]
    if updates:
        db.cookies.bulk_write(updates)


class StoredCookie(NamedTuple):
    """An encrypted cookie, and when it was stored."""

    id: bytes
    sealed: bytes
    at: datetime


def cookies_since(db: CrawlDb, job: str, moment: datetime | None) -> Sequence[StoredCookie]:
    found = db.cookies.find({"job": job} | ({"at": {"$gte": moment}} if moment else {})).sort("at")
    return [StoredCookie(each["_id"], each["cookie"], each["at"]) for each in found]
