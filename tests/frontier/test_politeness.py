from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.frontier.politeness import (
    MAX_RETRY_AFTER_SECONDS,
    PARK_AFTER_FAILURES,
    ParkingPolicy,
    Slot,
    retry_after_seconds,
)
from webmine.frontier.retry import Attempt

PARKING = ParkingPolicy(longest_pause=120, seconds=900)
THEN = "Sun, 06 Nov 1994 08:49:37 GMT"


def pauses(slot, distresses):
    now = 0.0
    for overloaded in distresses:
        slot.begin()
        slot.end(now, overloaded=overloaded)
        yield slot.ready_at - now
        now = slot.ready_at


def test_the_pause_doubles_under_distress_and_halves_back_to_the_delay():
    slot = Slot(delay=2, parallel=1)
    assert list(pauses(slot, [True] * 6 + [False] * 6)) == [
        *(4, 8, 16, 32, 60, 60),
        *(30, 15, 7.5, 3.75, 2, 2),
    ]


def test_an_attempt_that_says_nothing_of_the_server_leaves_the_pause_as_it_is():
    assert list(pauses(Slot(delay=2, parallel=1), [True, None, True, None])) == [4, 4, 8, 8]


def test_the_retries_of_a_few_broken_pages_keep_a_pause_but_park_no_host():
    slot = Slot(delay=0, parallel=1)
    for _ in range(20):
        slot.begin()
        slot.end(now := max(slot.ready_at, 0), overloaded=True, retried=True)
    assert (slot.consecutive_failures, slot.ready_at - now) == (3, 4)


def test_a_burst_of_refusals_is_one_strike_and_ends_parallel_requests_for_a_while():
    slot = Slot(delay=0, parallel=16)
    for _ in range(16):
        slot.begin()
    for number in range(16):
        slot.end(number / 100, overloaded=True)
    assert (slot.consecutive_failures, slot.backoff, slot.limit) == (1, 1, 1)
    slot.ready_at = 0
    assert list(pauses(slot, [False] * 10))[-1] == 0
    assert slot.limit == 16


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        (" 4 ", 4),
        ("1.5", 1.5),
        ("9" * 400, MAX_RETRY_AFTER_SECONDS),
        ("Sun, 06 Nov 1994 08:50:07 GMT", 30),
        ("Sunday, 06-Nov-94 08:50:07 GMT", 30),
        ("Sun Nov  6 08:50:07 1994", 30),
        ("Sat, 05 Nov 1994 08:49:37 GMT", 0),
        *[(junk, 0) for junk in (None, "", "-3", "soon", "²", "inf")],
    ],
)
def test_retry_after_is_read_on_the_servers_clock(header, seconds):
    assert retry_after_seconds(header, THEN) == seconds


def test_without_a_date_our_clock_serves():
    header = format_datetime(datetime.now(UTC) + timedelta(hours=1))
    assert 3000 < retry_after_seconds(header, None) <= 3600


@given(st.text() | st.from_regex(r"\d{1,3} Nov \d{1,5} \d\d:\d\d [+-]\d{1,9}", fullmatch=True))
def test_any_header_gives_a_bounded_wait(text):
    assert 0 <= retry_after_seconds(text, THEN) <= MAX_RETRY_AFTER_SECONDS
    assert 0 <= retry_after_seconds(THEN, text) <= MAX_RETRY_AFTER_SECONDS


def test_a_host_is_parked_after_failures_in_a_row():
    busy = Attempt.of_status(503)
    assert PARKING.after_attempt(busy, PARK_AFTER_FAILURES - 1) is None
    parking = PARKING.after_attempt(busy, PARK_AFTER_FAILURES)
    assert parking == (("http-error", f"HTTP 503, {PARK_AFTER_FAILURES} times in a row"), 900)


def test_a_wait_over_the_longest_pause_parks_the_host_for_as_long_as_it_asks():
    assert PARKING.after_attempt(Attempt.of_status(429, 120), 1) is None
    parking = PARKING.after_attempt(Attempt.of_status(429, 3600), 1)
    assert (parking.failure.reason, parking.seconds) == ("retry-after", 3600)
    assert PARKING.for_crawl_delay(120) is None
    assert PARKING.for_crawl_delay(121).failure.reason == "crawl-delay"
