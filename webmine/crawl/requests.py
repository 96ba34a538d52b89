"""Converts between the frontier's values and Scrapy's requests and responses."""

from __future__ import annotations

import asyncio
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus
from string import punctuation
from urllib.parse import quote_from_bytes

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Request, Response, TextResponse

from webmine.config import Config
from webmine.crawl.item import PageItem
from webmine.crawl.visit import Visit
from webmine.errors import FetchError
from webmine.frontier.host_queue import HostQueue
from webmine.frontier.outcome import Failure
from webmine.frontier.politeness import retry_after_seconds
from webmine.frontier.retry import OVERLOAD_STATUSES, TOO_MANY_REQUESTS, Attempt
from webmine.frontier.url_record import UrlRecord
from webmine.handlers.echoes import ECHOED, masked
from webmine.handlers.failures import for_scrapy
from webmine.handlers.http import RETRY_AFTER
from webmine.models import Fetch
from webmine.parse.encoding import corrected_type
from webmine.urls.normalize import SCHEMES, origin_of, resolve
from webmine.urls.robots import RobotsRules

START = b"start"
SEED = "webmine_seed"
"""In a request's meta: the kind of address that its host is on may be fetched from."""
AUXILIARY = "webmine_auxiliary"
"""In a request's meta: it is for robots.txt or a login, and so only serves other requests."""
RELAYED = "webmine_relayed"
"""In a request's meta: it asks another server, such as a rendering API, to GET a page."""

_COMPRESSED_TAG = re.compile(r'-(?:gzip|br)"$')
_SECRET_PARAMETER = re.compile(
    r"[?&;](pass|pw|auth|token|[^=&]*(passw(or)?d|pwd|secret|api.?key|(access|auth).?token)[^=&]*)=",
    re.I,
)
# Scrapy's middlewares, where a built-in spider has them, leave its own URLs to the frontier.
_PAGE_META = dict.fromkeys(
    ("verbatim_url", "dont_redirect", "dont_retry", "handle_httpstatus_all"), True
)


@dataclass(slots=True)
class Robots:
    """One origin's robots.txt."""

    rules: RobotsRules
    expires: float
    failed: Attempt | None = None
    """Why it could not be fetched. Nothing else may be fetched from the origin then."""
    used: bool = False


@dataclass(slots=True)
class Parent:
    """What yielded some of a spider's requests: a request, by its id, or START."""

    id: bytes
    held: list[UrlRecord] | None = None
    """Where the response set cookies, its requests wait here until it is done. Repeated after a
    crash, a login form would otherwise end the session that they have begun."""
    yielded: Counter[bytes] = field(default_factory=Counter)
    """By fingerprint. An unfiltered request's id holds this count, so a repeat adds nothing."""
    unsent_seed: str | None = None
    """The server of a start request that a middleware has replaced, as for a login in the URL."""

    def starts(self, server: str) -> bool:
        """Tell whether its requests to this server count as start requests."""
        return self.id == START or server == self.unsent_seed


@dataclass(slots=True, eq=False)
class FetchItem:
    """The state of one request that the frontier has let go."""

    host: HostQueue
    visit: Visit
    request: Request
    robots: Robots
    holds_slot: bool = False
    is_sent: bool = False
    """Until it is, the middlewares run, and its place on the slot may be taken back."""
    since: float = 0.0
    """When it got its place on the slot, or left it, on the monotonic clock."""
    attempts: int = 1
    response: Response | None = None
    """As the server sent it, before any middleware."""
    page: PageItem | None = None
    """The item of one of the crawl's own URLs, once the spider has asked for it."""
    mining: asyncio.Future[bool] | None = None
    """For a spider's request: whether the page that it brought was stored."""
    parent: Parent | None = None
    cancelled: bool = False
    was_refused: bool = False
    """It is being sent again after a new login."""
    sessions_ended: int = 0
    """How often it was the first to find the session lost."""

    @property
    def is_busy(self) -> bool:
        """Whether it is being downloaded or mined, so that it does not wait for the spider."""
        return (self.holds_slot and self.is_sent) or bool(self.mining and not self.mining.done())

    def cancel(self) -> None:
        """Leave the request queued. A spider's errback must not hear of that."""
        self.cancelled = True
        if self.visit.record.request:
            self.request.errback = None


class RobotsDisallowed(IgnoreRequest):
    """robots.txt forbids the request."""


class RequestCancelled(IgnoreRequest):
    """The crawl is stopping, or has lost the host. The URL stays queued."""


def page_request(record: UrlRecord, config: Config, conditional: bool) -> Request:
    validators = {
        "If-None-Match": _with_plain(record.etag),
        "If-Modified-Since": record.last_modified,
    }
    sendable = {k: v for k, v in validators.items() if v and v.isprintable()}
    headers = sendable if record.stored and conditional else {}
    if config["REFERER_ENABLED"] and (source := record.found_on or "").startswith("http"):
        downgrade = source.startswith("https:") and not record.url.startswith("https:")
        headers |= {} if downgrade else {"Referer": source.partition("#")[0]}
    return Request(
        record.url, headers=headers, meta=_PAGE_META | {"depth": record.depth}, dont_filter=True
    )


def _with_plain(etag: str | None) -> str | None:
    """Apache adds the compression to a tag, and then knows only the tag without it."""
    plain = etag and _COMPRESSED_TAG.sub('"', etag)
    return etag if plain == etag else f"{etag}, {plain}"


def server_of(url: str) -> str:
    """Return the root of the server that any request goes to. That of local data is "file:///"."""
    if url.startswith(("http:", "https:", "ftp:")):
        with suppress(ValueError):
            return f"{origin_of(resolve(url))}/"
    return "file:///"


def page_url(request: Request) -> str | None:
    """Return the URL under which a spider's request has its page stored, if it has one."""
    if request.method != "GET" or request.body or holds_secret(request.url):
        return None
    try:
        url = resolve(request.url)
    except ValueError:
        return None
    return url if url.startswith(SCHEMES) else None


def holds_secret(url: str) -> bool:
    return _SECRET_PARAMETER.search(url) is not None


def error_of(attempt: Attempt) -> FetchError:
    """Return the error for a request whose server has failed in this way."""
    retry = attempt.transient and attempt.status is None
    return for_scrapy(FetchError(*attempt.failure, retry=retry, host_wide=attempt.host_wide))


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


def attempt_for(request: Request, result: Response | BaseException) -> Attempt:
    attempt = attempt_of(result)
    if seconds := request.meta.get(RETRY_AFTER):
        attempt = attempt._replace(retry_after=seconds)
    if attempt.failure.reason == "proxy" and request.meta.get("proxy"):
        # The host's next request may well take another proxy, as with a rotating list.
        attempt = attempt._replace(overloaded=None)
    retried = "retry_times" in request.meta and attempt.status != TOO_MANY_REQUESTS
    return attempt._replace(retried=True) if retried else attempt


def header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return None if value is None else _text(name, value)


def is_placeholder(response: Response) -> bool:
    """Whether it stands in for a page that a middleware or a handler has not downloaded."""
    if response.body:
        return False
    lacks_body = response.status == HTTPStatus.OK and header(response, "Content-Length") != "0"
    return lacks_body or not response.headers


def with_true_charset(response: Response) -> Response:
    """Return the response with the charset that it is in. A browser encodes a page anew."""
    if not isinstance(response, TextResponse) or response.body.isascii():
        return response
    stated = header(response, "Content-Type") or "text/html"
    if (true := corrected_type(response.body, stated, response.encoding)) == stated:
        return response
    headers = response.headers.copy()
    headers["Content-Type"] = true
    return response.replace(headers=headers)


def as_fetch(url: str, response: Response, batch: str) -> Fetch:
    headers = [
        (name, _text(name, value))
        for raw_name, values in dict.items(response.headers)
        for name in [raw_name.title().decode("latin-1")]
        for value in values
    ]
    flags = response.flags
    return Fetch(
        url,
        response.status,
        datetime.now(UTC),
        headers,
        masked(response.body, response.meta.get(ECHOED, ()) if response.request else ()),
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
