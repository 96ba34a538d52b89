import pytest

from webmine.errors import FetchError
from webmine.frontier.politeness import PARK_AFTER_FAILURES
from webmine.frontier.retry import Attempt, RetryPolicy

TIMEOUT = Attempt.of_error(FetchError("timeout", retry=True))
REFUSED = Attempt.of_error(FetchError("connection", retry=True, host_wide=True))
CERTIFICATE = Attempt.of_error(FetchError("certificate", host_wide=True))


@pytest.mark.parametrize(
    ("attempt", "consecutive_failures", "attempts"),
    [
        (Attempt.of_status(200), 0, 0),
        (Attempt.of_status(404), 0, 0),
        (CERTIFICATE, 0, 0),
        (Attempt.of_status(500), 0, 3),
        (Attempt.of_status(408), 0, 3),
        (Attempt.of_status(429), 7, 6),
        (TIMEOUT, 2, 3),
        (TIMEOUT, 3, 1),
        (REFUSED, 7, 3),
    ],
)
def test_attempts_depend_on_the_failure_and_the_host(attempt, consecutive_failures, attempts):
    assert RetryPolicy(retries=2).max_attempts(attempt, consecutive_failures) == attempts


def test_only_some_failures_show_overload():
    overloaded = [TIMEOUT, REFUSED, Attempt.of_status(429), Attempt.of_status(503)]
    assert all(attempt.overloaded for attempt in overloaded)
    assert not any(attempt.overloaded for attempt in (CERTIFICATE, Attempt.of_status(500)))


@pytest.mark.parametrize("attempt", [TIMEOUT, Attempt.of_status(503), Attempt.of_status(429)])
def test_one_broken_page_cannot_park_its_host_however_many_retries_it_has(attempt):
    policy, failures = RetryPolicy(retries=20), 1
    assert policy.max_attempts(attempt, failures) > 20
    while failures < policy.max_attempts(attempt, failures):
        failures += 1
    assert failures < PARK_AFTER_FAILURES
