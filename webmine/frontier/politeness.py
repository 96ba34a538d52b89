"""Politeness: when a server may next be asked."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

MAX_BACKOFF_SECONDS = 60.0
# No new run overrides a Retry-After, so a mistaken one must not shut a host out for years.
MAX_RETRY_AFTER_SECONDS = 86_400.0
_FIRST_BACKOFF_SECONDS = 1.0
_NEGLIGIBLE_SECONDS = 0.02


@dataclass(slots=True, eq=False, weakref_slot=True)
class Slot:
    """The right to ask one server. Hosts of one domain or address may share it."""

    delay: float
    parallel: int
    """Requests at once while there is no pause to keep."""
    active: int = 0
    ready_at: float = -math.inf
    backoff: float = 0.0
    consecutive_failures: int = 0
    """Signs of distress in a row."""

    @property
    def limit(self) -> int:
        return 1 if self.delay or self.backoff else self.parallel

    @property
    def busy(self) -> bool:
        return self.active >= self.limit

    def begin(self) -> None:
        self.active += 1

    def cancel(self) -> None:
        """Give back a turn on which nothing was sent."""
        self.active -= 1

    def end(
        self,
        now: float,
        *,
        overloaded: bool = False,
        retry_after: float = 0.0,
        longest_pause: float = math.inf,
    ) -> None:
        self.active -= 1
        # Answers to requests sent before the current pause began say nothing new.
        if now >= self.ready_at:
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
