from datetime import UTC, datetime, timedelta

import pytest

from webmine.config import Config
from webmine.frontier.outcome import Outcome, visit_changes
from webmine.frontier.schedule import AdaptiveFetchSchedule
from webmine.frontier.url_record import UrlRecord
from webmine.models import Fetch

DAY = 86_400
NOW = datetime(2026, 3, 1, tzinfo=UTC)
SCHEDULE = AdaptiveFetchSchedule.from_config(Config())


def after(status, signature=None, reason=None, **known):
    stored = {"stored": True, "signature": b"old", "interval": 10 * DAY, "changed_at": NOW}
    record = UrlRecord(b"", "http://h/", **stored | known)
    outcome = Outcome.of_fetch(Fetch(record.url, status, NOW))
    outcome.signature, outcome.reason = signature, reason or outcome.reason
    return visit_changes(record, outcome, SCHEDULE)


@pytest.mark.parametrize(
    ("status", "signature", "days"),
    [(200, b"new", 8), (200, b"old", 14), (304, None, 14), (404, None, 15), (503, None, 10)],
)
def test_the_interval_follows_how_the_text_changes(status, signature, days):
    assert after(status, signature)["interval"] == pytest.approx(days * DAY)


def test_a_soft_404_waits_as_a_real_one_does():
    assert after(200, reason="soft-404")["interval"] == after(404)["interval"]


def test_a_long_unchanged_page_waits_as_long_and_is_asked_a_little_early():
    changes = after(304, changed_at=NOW - timedelta(days=40))
    assert changes["interval"] == 40 * DAY
    assert changes["due"] == NOW + timedelta(days=28)


def test_the_interval_keeps_to_its_bounds_and_a_fixed_one_never_moves():
    assert after(200, b"new", interval=61)["interval"] == 60
    assert after(304, interval=89 * DAY)["interval"] == 90 * DAY
    assert after(200, b"new", fixed_interval=5)["due"] == NOW + timedelta(seconds=5)


@pytest.mark.parametrize(
    ("status", "stays"), [(503, True), (429, True), (410, False), (403, False)]
)
def test_only_a_lasting_fault_removes_the_page(status, stays):
    assert after(status)["stored"] is stays


def test_a_failed_url_is_due_at_once_at_first_and_then_ever_later():
    waits = [(after(503, failures=n)["due"] - NOW).days for n in range(6)]
    assert waits == [0, 0, 1, 2, 4, 8]
