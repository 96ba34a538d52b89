"""Politeness: the delay between requests to a server, back-off, and parking."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from webmine.config import Config
from webmine.frontier.outcome import Failure
from webmine.frontier.retry import Attempt

RETRY_AFTER = "retry-after"
PARK_AFTER_FAILURES = 8
MAX_BACKOFF_SECONDS = 60.0
# No new run overrides a Retry-After, so a mistaken one must not shut a host out for years.
MAX_RETRY_AFTER_SECONDS = 86_400.0
_FIRST_BACKOFF_SECONDS = 1.0
_NEGLIGIBLE_SECONDS = 0.02
_FAILURES_OF_RETRIES = 3


@dataclass(slots=True, eq=False)
class Slot:
    """One server's delay and concurrency. Hosts of one domain or address may share it."""

    delay: float
    parallel: int
    """Requests at once while there is no pause to keep."""
    active: int = 0
    waiting: int = 0
    """Downloads from outside the queue."""
    ahead: int = 1
    """How many of those go before the next queued URL, which so takes its place in their line."""
    ready_at: float = -math.inf
    backoff: float = 0.0
    consecutive_failures: int = 0
    """Answers in a row that showed overload."""

    @property
    def limit(self) -> int:
        return 1 if self.delay or self.backoff else self.parallel

    @property
    def busy(self) -> bool:
        return self.active + min(self.waiting, self.ahead) >= self.limit

    def begin(self) -> None:
        self.active += 1

    def cancel(self) -> None:
        """Give back a place for which nothing was sent."""
        self.active -= 1

    def end(
        self,
        now: float,
        *,
        overloaded: bool | None = False,
        retried: bool = False,
        retry_after: float = 0.0,
        longest_pause: float = math.inf,
    ) -> None:
        self.active -= 1
        # Answers to requests sent before the current pause began say nothing new.
        # Nor do a spider's retries, which all come last: a few broken pages would park the host.
        known = overloaded and retried and self.consecutive_failures >= _FAILURES_OF_RETRIES
        if now >= self.ready_at and not known and overloaded is not None:
            if overloaded:
                self.consecutive_failures += 1
                doubled = max(2 * self.backoff, 2 * self.delay, _FIRST_BACKOFF_SECONDS)
                self.backoff = min(doubled, MAX_BACKOFF_SECONDS, longest_pause)
            else:
                self.consecutive_failures = 0
                self.backoff = self.backoff / 2 if self.backoff > _NEGLIGIBLE_SECONDS else 0.0
        self.wait_until(now + max(self.delay, self.backoff, min(retry_after, longest_pause)))

    def wait_until(self, moment: float) -> None:
        self.ready_at = max(self.ready_at, moment)


class Parking(NamedTuple):
    """Why a host is left alone, and for how long. Its URLs stay queued."""

    failure: Failure
    seconds: float


@dataclass(frozen=True)
class ParkingPolicy:
    """The rules for parking a host that fails, or asks for more than the longest pause."""

    longest_pause: float
    seconds: float

    @classmethod
    def from_config(cls, config: Config) -> ParkingPolicy:
        return cls(config["WEBMINE_MAX_HOST_PAUSE"], config["WEBMINE_PARK_SECONDS"])

    def after_attempt(self, attempt: Attempt, consecutive_failures: int) -> Parking | None:
        if (wait := attempt.retry_after) > self.longest_pause:
            detail = f"the server asks for {wait:g} s of rest (WEBMINE_MAX_HOST_PAUSE)"
            return Parking(Failure(RETRY_AFTER, detail), wait)
        if consecutive_failures >= PARK_AFTER_FAILURES:
            failure = attempt.failure.within(f"{consecutive_failures} times in a row")
            return Parking(failure, self.seconds)
        return None

    def for_crawl_delay(self, delay: float) -> Parking | None:
        if delay <= self.longest_pause:
            return None
        detail = f"Crawl-delay: {delay:g} is over WEBMINE_MAX_HOST_PAUSE"
        return Parking(Failure("crawl-delay", detail), self.seconds)

    def without_robots(self, attempt: Attempt) -> Parking:
        failure = attempt.failure.within("for robots.txt")
        return self.after_attempt(attempt, 0) or Parking(failure, self.seconds)


def retry_after_seconds(retry_after: str | None, date: str | None) -> float:
    """Read a response's Retry-After, in seconds or as a date. Junk counts as none.

    A date is measured from the response's own Date, since the server's clock may be wrong.
    """
    text = (retry_after or "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", text):
        seconds = float(text)
    elif moment := _moment(text):
        seconds = (moment - (_moment(date or "") or datetime.now(UTC))).total_seconds()
    else:
        return 0.0
    return min(max(seconds, 0.0), MAX_RETRY_AFTER_SECONDS)


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
