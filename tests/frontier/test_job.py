"""Which runs of a spider leave its job open."""

import pytest

from webmine.frontier.job import JobProgress, job_owner

SITE, OTHER = b"site", b"other"


@pytest.mark.parametrize(
    ("reason", "start_done", "answered", "queued", "resumes"),
    [
        ("finished", True, {SITE}, set(), False),
        ("finished", True, {SITE}, {SITE}, True),
        ("finished", True, {SITE}, {OTHER}, False),
        ("finished", True, set(), {SITE}, True),
        ("closespider_itemcount", True, {SITE}, {SITE}, True),
        ("closespider_itemcount", True, {SITE}, set(), False),
        ("closespider_timeout", False, {SITE}, set(), True),
        ("up to date", True, {SITE}, {SITE}, False),
    ],
)
def test_only_unfinished_work_keeps_a_job_open(reason, start_done, answered, queued, resumes):
    assert JobProgress(start_done, answered).resumes(reason, queued) == resumes


def test_a_job_belongs_to_the_arguments_values_and_does_not_show_them():
    assert job_owner("shop", {"_job": "1"}) == "shop"
    first, second = ({"password": "hunter2", "sink": object(), "tags": {"a", "b"}} for _ in "12")
    assert job_owner("shop", first) == job_owner("shop", dict(reversed(second.items())))
    assert job_owner("shop", first) != job_owner("shop", first | {"tags": {"a"}})
    assert "hunter2" not in job_owner("shop", first)
