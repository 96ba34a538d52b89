"""A URL's record in Nutch's terms: a CrawlDatum, with its status code."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum

from webmine.errors import UsageError
from webmine.store.inspection import UrlSummary

EPOCH = datetime.fromtimestamp(0, UTC)

_GONE_CODES = (400, 401, 404, 410)
_TEMPORARY_REDIRECTS = (302, 303, 307)
_NOT_ADMITTED = ("out-of-scope", "filtered", "nofollow")
_MAX_RETRIES = 3


class Status(IntEnum):
    """Nutch's status codes."""

    db_unfetched = 1
    db_fetched = 2
    db_gone = 3
    db_redir_temp = 4
    db_redir_perm = 5
    db_notmodified = 6
    db_duplicate = 7
    db_orphan = 8
    db_parse_failed = 9
    fetch_success = 33
    fetch_retry = 34
    fetch_redir_temp = 35
    fetch_redir_perm = 36
    fetch_gone = 37
    fetch_notmodified = 38
    linked = 67

    @classmethod
    def named(cls, text: str) -> Status:
        """Read "db_fetched", "fetched" or "2"."""
        text = text.strip().lower().replace("-", "_").removeprefix("status_")
        known = [each for each in cls if each.name.startswith("db_")]
        for each in known:
            if text in (each.name, each.name.removeprefix("db_"), str(each.value)):
                return each
        names = ", ".join(each.name for each in known)
        raise UsageError(f"There is no status {text!r}: choose from {names}.")


@dataclass(slots=True)
class Datum:
    """A URL's record as Nutch's CrawlDatum."""

    url: str
    status: Status
    fetch_time: datetime
    """In the crawl's records, when the URL is next due. In a batch, when it was fetched."""
    modified_time: datetime = EPOCH
    retries: int = 0
    interval: int = 0
    score: float = 0.0
    signature: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)


def is_admitted(record: UrlSummary) -> bool:
    """Nutch keeps no record of a URL that its filters reject; webmine does, to say why."""
    return record.reason not in _NOT_ADMITTED


def datum_of(record: UrlSummary, interval: float, since: datetime) -> Datum:
    """A URL with no schedule yet gets the default *interval* and has been due *since* then."""
    metadata = {key: str(value) for key, value in (record.metadata or {}).items()}
    for key in ("depth", "reason", "detail", "redirect_to", "duplicate_of"):
        if (value := getattr(record, key)) not in (None, ""):
            metadata[f"_{key}_"] = str(value)
    if record.status:
        metadata["nutch.protocol.code"] = str(record.status)
    signature = record.signature
    return Datum(
        url=record.url,
        status=status_of(record),
        fetch_time=record.due or since,
        modified_time=record.changed_at or EPOCH,
        retries=record.failures or 0,
        interval=round(record.interval or interval),
        score=record.score or 0.0,
        signature=signature.hex() if isinstance(signature, bytes) else signature,
        metadata=metadata,
    )


def status_of(record: UrlSummary) -> Status:
    reason, code = record.reason, record.status or 0
    if record.stored:
        if record.duplicate_of:
            return Status.db_duplicate
        fetched, changed = record.fetched_at, record.changed_at
        unchanged = not reason and fetched and changed and changed < fetched
        return Status.db_notmodified if unchanged else Status.db_fetched
    if reason == "redirect":
        return Status.db_redir_perm if code in (300, 301, 308) else Status.db_redir_temp
    if reason in ("gone", "soft-404", "robots") or code in _GONE_CODES:
        return Status.db_gone
    if failures := record.failures:
        return Status.db_unfetched if failures < _MAX_RETRIES else Status.db_gone
    if not (reason and record.visits):
        return Status.db_unfetched
    if code // 100 == 2 or code == 304:
        parsed = reason in ("sitemap", "not-modified")
        return Status.db_fetched if parsed else Status.db_parse_failed
    return Status.db_gone


def fetch_status(code: int) -> Status:
    if code == 304:
        return Status.fetch_notmodified
    if 200 <= code < 300:
        return Status.fetch_success
    if 300 <= code < 400:
        return Status.fetch_redir_temp if code in _TEMPORARY_REDIRECTS else Status.fetch_redir_perm
    return Status.fetch_gone if code in _GONE_CODES else Status.fetch_retry
