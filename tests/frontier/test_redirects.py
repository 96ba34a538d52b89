import pytest

from webmine.frontier.redirects import http_target, is_loop, may_leave_loop
from webmine.frontier.url_record import UrlRecord
from webmine.urls.normalize import url_id

A, B = "http://h/a", "http://h/b"


def record(url, **values):
    return UrlRecord(url_id(url), url, **values)


@pytest.mark.parametrize(
    ("status", "location", "target"),
    [(302, "b", B), (200, "b", None), (301, "file:///etc", None), (301, "http://[", None)],
)
def test_only_a_redirect_to_the_web_has_a_target(status, location, target):
    assert http_target(status, location, A) == target


def test_a_loop_is_tried_once_more_if_it_set_a_cookie():
    source, target = record(B, via=[A]), record(A, redirect_to=B)
    assert is_loop(source, target)
    assert not is_loop(record(B), record(A, redirect_to="http://h/c"))
    assert not may_leave_loop(source, target, A, sets_cookie=False)
    assert may_leave_loop(source, target, A, sets_cookie=True)
    target.redirect_retried = True
    assert not may_leave_loop(source, target, A, sets_cookie=True)
