"""The result of a visit, and what that does to the URL's record."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime
from http.client import responses
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest, xxh3_128_digest

from webmine.frontier.redirects import REDIRECT_STATUSES
from webmine.frontier.schedule import AdaptiveFetchSchedule
from webmine.frontier.url_record import State, UrlRecord
from webmine.models import Fetch, PackedLinks
from webmine.urls.normalize import resolve_page, route_of

NOT_MODIFIED = 304
_GONE = frozenset({404, 410})
_TRANSIENT_CLIENT_ERRORS = frozenset({407, 408, 425, 429})
_MAX_VALIDATOR_LENGTH = 500
_RESTRICTION = re.compile(
    r"no(?:index|follow|archive|cache|snippet|ai)|snippet: ?0|(?<!preview:)(?<!preview: )none",
    re.IGNORECASE,
)
# The headers that change what a body means.
_CONTENT_HEADERS = frozenset(
    {"content-type", "content-disposition", "link", "refresh", "tdm-reservation", "x-robots-tag"}
)

REDIRECT = "redirect"
SITEMAP = "sitemap"
ROBOTS = "robots"
LOGIN = "login"
TRAP = "trap"
TRAP_ADVICE = "If real pages are missing, raise WEBMINE_TRAP_PAGES."
HOST_BUDGET = "host-budget"
# Judged when a URL's turn comes. The other reasons for skipping it are known when it is found.
HOST_REFUSALS = frozenset({ROBOTS, TRAP, HOST_BUDGET})
# Failures of a body that say nothing about the page, which therefore stays.
TRANSIENT_REASONS = frozenset({"parser-died", "parser-timeout", "bot-wall"})
BROKEN = "broken"
SOFT_404 = "soft-404"
FEED_TYPES = ("application/rss+xml", "application/atom+xml")


class Failure(NamedTuple):
    """Why a URL gave no page: a short name to count, and the details."""

    reason: str
    detail: str = ""

    def within(self, context: str) -> Failure:
        return Failure(self.reason, f"{self.detail}, {context}")


@dataclass(slots=True)
class Outcome:
    """The result of a visit. Fetching starts it and parsing completes it.

    Between the steps of a round, it is kept in the URL's record.
    """

    at: datetime
    status: int | None = None
    reason: str | None = None
    detail: str | None = None
    transient: bool = False
    """The failure may be gone next time, so it removes nothing."""
    requested: bool = True
    """False where a rule kept the request from being sent."""
    location: str | None = None
    sets_cookie: bool = False
    etag: str | None = None
    last_modified: str | None = None
    signature: bytes | None = None
    confidence: float = 0.0
    canonical: str | None = None
    bad_links: int = 0
    links: PackedLinks | None = None
    body_digest: bytes | None = None
    repeated: bool = False
    """The answer is the same as the last one, so it gets no fetch record of its own."""
    loss: str | None = None
    """What the new page would do to the stored one."""
    answer: str | None = None
    """That page, described for the user."""

    @classmethod
    def of_fetch(cls, fetch: Fetch) -> Outcome:
        status = fetch.status
        outcome = cls(fetch.fetched_at, status)
        if outcome.has_body:
            outcome.body_digest = _digest(fetch)
            # Lifting such a header, or the size limit, changes no validator: a 304 would hide it.
            if not (is_restricted(fetch) or fetch.truncated):
                outcome.etag = _validator(fetch.header("etag"))
                outcome.last_modified = _validator(fetch.header("last-modified"))
        elif status in REDIRECT_STATUSES and (location := fetch.header("location")) is not None:
            try:
                # As in a browser, a target without a fragment inherits the route.
                inherited = "" if "#" in location else route_of(fetch.url)
                outcome.location = resolve_page(location, fetch.url) + inherited
                outcome.sets_cookie = fetch.header("set-cookie") is not None
                outcome.fail(Failure(REDIRECT, f"HTTP {status}"))
            except ValueError:
                outcome.fail(Failure("bad-redirect", f"to {location[:200]!r}"))
        elif status != NOT_MODIFIED:
            detail = f"HTTP {status} {responses.get(status, '')}".rstrip()
            outcome.fail(Failure("gone" if status in _GONE else "http-error", detail))
            outcome.transient = is_transient_status(status)
        return outcome

    def fail(self, failure: Failure) -> Outcome:
        detail = failure.detail[:500].encode(errors="backslashreplace").decode()
        self.reason, self.detail = failure.reason, detail or None
        return self

    def repeats(self, record: UrlRecord) -> bool:
        """Whether the store holds this very answer already."""
        if self.has_body:
            kept = record.stored or (record.status or 999) < 300
            return kept and self.body_digest == record.body_digest
        # Without rendering, the target is stored without its route.
        targets = (self.location, self.location and self.location.partition("#")[0])
        same = self.status == record.status and record.redirect_to in targets
        return same or self.status == NOT_MODIFIED

    @property
    def described(self) -> str:
        """What the site answered, for the user."""
        if self.reason is None:
            return self.answer or ""
        if self.location:
            return f"a redirect to {self.location.partition('?')[0][:200]}"
        if self.reason == ROBOTS:
            return f"a refusal in robots.txt ({self.detail})"
        return f"{self.reason} ({self.detail})" if self.has_body else self.detail or self.reason

    @property
    def has_body(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def has_page(self) -> bool:
        return self.has_body and self.reason is None

    @property
    def removes_page(self) -> bool:
        return self.reason is not None and not self.transient


def is_answered(record: UrlRecord) -> bool:
    """Whether its site has had the last word on it, be it only a refusal in robots.txt."""
    return record.state == State.UPDATED or (record.state, record.reason) == (State.SKIPPED, ROBOTS)


def is_transient_status(status: int) -> bool:
    return status >= 500 or status in _TRANSIENT_CLIENT_ERRORS


def is_restricted(fetch: Fetch) -> bool:
    """Tell whether a header may forbid some use of the page, or following its links."""
    values = (value for name, value in fetch.headers if name.lower() == "x-robots-tag")
    return any(map(_RESTRICTION.search, values))


def _digest(fetch: Fetch) -> bytes:
    headers = [value for name, value in fetch.headers if name.lower() in _CONTENT_HEADERS]
    return xxh3_128_digest(fetch.body, xxh3_64_intdigest(ascii((fetch.status, headers)).encode()))


def _validator(value: str | None) -> str | None:
    return value if value and len(value) <= _MAX_VALIDATOR_LENGTH and value.isascii() else None


def parse_changes(record: UrlRecord, outcome: Outcome) -> dict[str, Any]:
    """The part of a URL's record that follows from reading its body."""
    return {
        "reason": outcome.reason,
        "detail": outcome.detail,
        "stored": outcome.has_page or (record.stored and not outcome.removes_page),
        "signature": record.signature if outcome.transient else outcome.signature,
        "bad_links": outcome.bad_links,
    }


def visit_changes(
    record: UrlRecord, outcome: Outcome, schedule: AdaptiveFetchSchedule
) -> dict[str, Any]:
    """Return the changes that close a visit."""
    now = outcome.at
    if not outcome.requested:
        again = schedule.after_refusal(now) if outcome.reason == ROBOTS else None
        return parse_changes(record, outcome) | {"state": State.SKIPPED, "due": again}
    changes: dict[str, Any] = {
        "state": State.UPDATED,
        "status": outcome.status,
        "fetched_at": now,
        "visits": record.visits + 1,
        "failures": record.failures + 1 if outcome.transient else 0,
    }
    if outcome.status == NOT_MODIFIED:
        changes |= {"reason": None if record.stored else "not-modified", "detail": None}
        changes |= {"redirect_to": None} if record.redirect_to else {}
        interval, due = schedule.after_answer(record, now, changed=False)
        return changes | {"interval": interval, "due": due}
    changes |= parse_changes(record, outcome)
    if outcome.has_body and not (outcome.repeated or (outcome.transient and record.stored)):
        changes |= {"body_visit": record.visits + 1, "body_digest": outcome.body_digest}
    if outcome.transient:
        interval, due = schedule.after_failure(record, now)
        return changes | {"interval": interval, "due": due}
    changes |= {
        "redirect_to": outcome.location,
        "sets_cookie": outcome.sets_cookie,
        "etag": outcome.etag,
        "last_modified": outcome.last_modified,
    }
    if outcome.has_body and outcome.reason != SOFT_404:
        changed = outcome.signature != record.signature if record.signature else None
        if changed is not False:
            changes["changed_at"] = now
        interval, due = schedule.after_answer(record, now, changed)
    elif outcome.location:
        interval, due = schedule.after_answer(record, now, changed=None)
    else:
        interval, due = schedule.after_gone(record, now)
    return changes | {"interval": interval, "due": due}
