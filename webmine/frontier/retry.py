"""Retries: which failed downloads are tried again, and how often."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from webmine.config import Config
from webmine.errors import FetchError
from webmine.frontier.outcome import Failure, is_transient_status

TOO_MANY_REQUESTS = 429
OVERLOAD_STATUSES = (TOO_MANY_REQUESTS, 503)
ROBOTS_ATTEMPTS = 4
# "Too many requests" blames the pace and not the URL, so the URL gets more attempts.
_EXTRA_ATTEMPTS_FOR_429 = 3
# With more retries, one broken page would park its host in every run, and stay first in its queue.
_FAILURES_NEAR_PARKING = 6
_RETRIES_NEAR_PARKING = 2


class Attempt(NamedTuple):
    """How one download ended, as far as retries and politeness are concerned."""

    failure: Failure
    status: int | None = None
    transient: bool = False
    """Another attempt may succeed."""
    host_wide: bool = False
    """The host's other URLs would fail in the same way."""
    overloaded: bool | None = False
    """None where the attempt says nothing of the server."""
    retry_after: float = 0.0
    retried: bool = False
    """Scrapy's RetryMiddleware sent it, so the fault may lie with this URL alone."""

    @classmethod
    def of_status(cls, status: int, retry_after: float = 0.0) -> Attempt:
        failure, transient = Failure("http-error", f"HTTP {status}"), is_transient_status(status)
        return cls(failure, status, transient, False, status in OVERLOAD_STATUSES, retry_after)

    @classmethod
    def of_error(cls, error: FetchError) -> Attempt:
        overloaded = error.retry and (error.host_wide or error.reason == "timeout")
        failure = Failure(error.reason, error.detail)
        return cls(failure, None, error.retry, error.host_wide, overloaded)


@dataclass(frozen=True)
class RetryPolicy:
    """The number of attempts that a page gets in one run."""

    retries: int
    statuses: frozenset[int] | None = None
    """The statuses to retry, in place of the transient ones."""

    @classmethod
    def from_config(cls, config: Config) -> RetryPolicy:
        if not config["RETRY_ENABLED"]:
            return cls(0, frozenset())
        codes = config["RETRY_HTTP_CODES"]
        return cls(config["RETRY_TIMES"], None if codes is None else frozenset(codes))

    def max_attempts(self, attempt: Attempt, consecutive_failures: int) -> int:
        """*consecutive_failures* are the host's. The result is 0 for a permanent failure."""
        attempts = 1 + self.retries
        if consecutive_failures >= _FAILURES_NEAR_PARKING and not attempt.host_wide:
            attempts = min(attempts, 1 + _RETRIES_NEAR_PARKING)
        if self.statuses is not None and attempt.status:
            if attempt.status not in self.statuses:
                return int(attempt.transient)
        elif not attempt.transient:
            return 0
        if attempt.status == TOO_MANY_REQUESTS:
            return attempts + _EXTRA_ATTEMPTS_FOR_429
        # A failing host's last chances go to other URLs, or a few broken pages would park it.
        return 1 if consecutive_failures >= attempts and not attempt.host_wide else attempts
