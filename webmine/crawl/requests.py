"""Converts between the frontier's values and Scrapy's requests and responses."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from string import punctuation
from urllib.parse import quote_from_bytes

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Request, Response

from webmine.crawl.robots import Robots
from webmine.crawl.visit import Visit
from webmine.errors import FetchError
from webmine.frontier.host_queue import HostQueue
from webmine.frontier.outcome import Failure
from webmine.frontier.politeness import Slot, retry_after_seconds
from webmine.frontier.retry import OVERLOAD_STATUSES, Attempt
from webmine.frontier.url_record import UrlRecord
from webmine.models import Fetch
from webmine.urls.robots import MAX_ROBOTS_BYTES

FETCH_ITEM = "webmine_fetch_item"


@dataclass(slots=True, eq=False)
class FetchItem:
    """The state of one request in flight: a visit's, or with no visit, a robots.txt's."""

    host: HostQueue
    url: str
    visit: Visit | None = None
    robots: Robots | None = None
    slot: Slot | None = None
    """Held from the scheduler to the end of the download."""
    attempts: int = 1
    redirects: int = 0


class RobotsDisallowed(IgnoreRequest):
    """robots.txt forbids the request."""


class RequestCancelled(IgnoreRequest):
    """The crawl is stopping, or has lost the host. The URL stays queued."""


def fetch_item_of(request: Request) -> FetchItem | None:
    return request.meta.get(FETCH_ITEM)


def page_request(item: FetchItem, record: UrlRecord) -> Request:
    validators = {"If-None-Match": record.etag, "If-Modified-Since": record.last_modified}
    headers = {name: value for name, value in validators.items() if value and record.stored}
    meta = {FETCH_ITEM: item, "verbatim_url": True, "webmine_seed": record.given}
    return Request(record.url, headers=headers, meta=meta, dont_filter=True)


def robots_request(item: FetchItem, url: str, *, seed: bool = False) -> Request:
    meta = {FETCH_ITEM: item, "verbatim_url": True, "webmine_seed": seed, "webmine_robots": True}
    return Request(url, meta=meta | {"download_maxsize": MAX_ROBOTS_BYTES + 1}, dont_filter=True)


def attempt_of(result: Response | BaseException) -> Attempt:
    if isinstance(result, FetchError):
        return Attempt.of_error(result)
    if isinstance(result, IgnoreRequest):
        return Attempt(Failure("dropped", str(result)))
    if isinstance(result, BaseException):
        return Attempt(Failure("download-error", ascii(result)))
    if result.status not in OVERLOAD_STATUSES:
        return Attempt.of_status(result.status)
    wait = retry_after_seconds(header(result, "Retry-After"), header(result, "Date"))
    return Attempt.of_status(result.status, wait)


def header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return None if value is None else _text(name, value)


def as_fetch(url: str, response: Response, batch: str) -> Fetch:
    headers = [
        (name, _text(name, value))
        for raw_name, values in dict.items(response.headers)
        for name in [raw_name.decode("latin-1")]
        for value in values
    ]
    flags = response.flags
    return Fetch(
        url,
        response.status,
        datetime.now(UTC),
        headers,
        response.body,
        truncated="truncated" in flags,
        rendered="playwright" in flags,
        batch=batch,
    )


def _text(name: str, value: bytes) -> str:
    if name == "Set-Cookie":
        # The answer to a login is as good as the password, so only the cookie's name is kept.
        value = value.partition(b"=")[0] + b"=" if b"=" in value else b""
    try:
        return value.decode()
    except UnicodeDecodeError:
        if name == "Location":
            # The server will know the address only by the same bytes.
            return quote_from_bytes(value, punctuation)
        return value.decode("latin-1")
