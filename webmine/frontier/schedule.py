"""When to fetch a URL again: sooner after a change, later after none."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from webmine.config import Config
from webmine.frontier.url_record import UrlRecord

_AFTER_CHANGE = 0.8
_AFTER_NO_CHANGE = 1.4
_AFTER_GONE = 1.5
# A page that has long been unchanged is asked a little early, to close in on its next change.
_SYNC_RATE = 0.3
_PROMPT_RETRIES = 3
_DAY = 86_400
_CENTURY = 36_500 * _DAY


@dataclass(frozen=True)
class AdaptiveFetchSchedule:
    """The revisit policy, with its default, shortest and longest interval in seconds."""

    default: float
    shortest: float
    longest: float

    @classmethod
    def from_config(cls, config: Config) -> AdaptiveFetchSchedule:
        default = config["WEBMINE_REVISIT_SECONDS"]
        return cls(
            default,
            min(default, config["WEBMINE_REVISIT_MIN_SECONDS"]),
            max(default, config["WEBMINE_REVISIT_MAX_SECONDS"]),
        )

    def after_answer(
        self, record: UrlRecord, now: datetime, changed: bool | None
    ) -> tuple[float, datetime]:
        """Return the new interval and due time. *changed* is None where that is unknown."""
        if (fixed := _fixed_interval(record)) is not None:
            return fixed, _later(now, fixed)
        interval, age = self._interval(record), 0.0
        if changed:
            interval *= _AFTER_CHANGE
        elif changed is False:
            age = max(0.0, (now - (record.changed_at or now)).total_seconds())
            interval = max(interval * _AFTER_NO_CHANGE, age)
        interval = min(max(interval, self.shortest), self.longest)
        return interval, _later(now, interval - min(age, interval) * _SYNC_RATE)

    def after_gone(self, record: UrlRecord, now: datetime) -> tuple[float, datetime]:
        interval = _fixed_interval(record)
        if interval is None:
            interval = min(self._interval(record) * _AFTER_GONE, self.longest)
        return interval, _later(now, interval)

    def after_failure(self, record: UrlRecord, now: datetime) -> tuple[float, datetime]:
        """The next few runs try again; then the wait doubles from one day."""
        spent = record.failures + 1 - _PROMPT_RETRIES
        wait = 0 if spent < 0 else min(_DAY * 2 ** min(spent, 20), self.longest)
        return self._interval(record), _later(now, wait)

    def after_refusal(self, now: datetime) -> datetime:
        """When to see whether robots.txt still forbids a URL."""
        return _later(now, min(self.default, _DAY))

    def _interval(self, record: UrlRecord) -> float:
        return self.default if record.interval is None else record.interval


def latest_moment(modified: datetime, now: datetime) -> datetime:
    """A bare date, which reads as midnight, means the end of that day once the day is over."""
    end = modified + timedelta(days=1) if modified.time() == time() and modified < now else modified
    return end if end <= now else modified


def _fixed_interval(record: UrlRecord) -> float | None:
    # Asking a file for its time of change costs next to nothing, so every run does.
    if record.fixed_interval is None and not record.url.startswith("http"):
        return 0.0
    return record.fixed_interval


def _later(now: datetime, seconds: float) -> datetime:
    return now + timedelta(seconds=min(seconds, _CENTURY))
