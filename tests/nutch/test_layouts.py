import csv
import json
import struct
import time
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.pages import NOON
from webmine.nutch import crawldb, layouts
from webmine.nutch.datum import Datum, Status, status_of
from webmine.nutch.webtable import row_key
from webmine.store.inspection import UrlSummary

DATUM = Datum(
    "http://a.example/?q=1,2",
    Status.db_fetched,
    NOON,
    interval=2592000,
    score=0.5,
    metadata={"=team": 'a "b"\nStatus: c'},
)


@pytest.fixture(autouse=True)
def utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def test_text():
    assert layouts.dump_text(DATUM) == (
        "http://a.example/?q=1,2\tVersion: 7\n"
        "Status: 2 (db_fetched)\n"
        "Fetch time: Thu Jan 01 12:00:00 UTC 2026\n"
        "Modified time: Thu Jan 01 00:00:00 UTC 1970\n"
        "Retries since fetch: 0\n"
        "Retry interval: 2592000 seconds (30 days)\n"
        "Score: 0.5\n"
        "Signature: null\n"
        'Metadata: \n \t=team=a "b" Status: c\n\n'
    )


def test_csv_is_valid_and_holds_no_formula():
    [row] = csv.DictReader(crawldb.dump([DATUM], "csv"))
    assert (row["Url"], row["Retry interval days"]) == (DATUM.url, "30.0")
    assert row["Metadata"] == '\'=team:a "b" Status: c|||'
    assert layouts.dump_csv(DATUM).startswith('"http://a.example/?q=1,2",2,"db_fetched",Thu Jan')


def test_json_has_nutchs_keys_in_order():
    assert " ".join(json.loads(layouts.dump_json(DATUM))) == (
        "url statusCode statusName fetchTime modifiedTime retriesSinceFetch "
        "retryIntervalSeconds retryIntervalDays score signature metadata"
    )


def test_statistics():
    other = Datum(
        "http://b.example/", Status.db_unfetched, NOON + timedelta(2), retries=1, score=1.5
    )
    figures = crawldb.statistics([DATUM, other], by_host=True)
    lines = "".join(crawldb.statistics_lines("db", figures)).splitlines()
    assert [line for line in lines if "quantile" not in line] == [
        "Statistics for CrawlDb: db",
        "TOTAL urls:\t2",
        "shortest fetch interval:\t00:00:00",
        "avg fetch interval:\t15 days, 00:00:00",
        "longest fetch interval:\t30 days, 00:00:00",
        "earliest fetch time:\tThu Jan 01 12:00:00 UTC 2026",
        "avg of fetch times:\tFri Jan 02 12:00:00 UTC 2026",
        "latest fetch time:\tSat Jan 03 12:00:00 UTC 2026",
        "retry 0:\t1",
        "retry 1:\t1",
        "min score:\t0.5",
        "avg score:\t1.0",
        "max score:\t1.5",
        "status 1 (db_unfetched):\t1",
        "   b.example :\t1",
        "status 2 (db_fetched):\t1",
        "   a.example :\t1",
        "CrawlDb statistics: done",
    ]
    assert "score quantile 0.25:\t0.75" in lines
    assert "TOTAL urls:\t0\n" in crawldb.statistics_lines("db", crawldb.statistics([]))


@pytest.mark.parametrize(
    "text", ["0.0", "1.0", "0.33333334", "0.001", "2.5E-4", "2592000.0", "1.0E7"]
)
def test_floats_read_as_in_java(text):
    assert layouts.java_float(float(text)) == text


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_floats_lose_nothing(number):
    assert struct.pack("f", float(layouts.java_float(number))) == struct.pack("f", number)


@pytest.mark.parametrize(
    ("record", "status"),
    [
        ({}, "unfetched"),
        ({"reason": "too-deep"}, "unfetched"),
        ({"stored": True, "fetched_at": 1, "changed_at": 1}, "fetched"),
        ({"stored": True, "fetched_at": 2, "changed_at": 1}, "notmodified"),
        ({"stored": True, "reason": "http-error", "status": 503, "failures": 1}, "fetched"),
        ({"stored": True, "duplicate_of": "http://a.example/"}, "duplicate"),
        ({"reason": "redirect", "status": 301}, "redir_perm"),
        ({"reason": "redirect", "status": 307}, "redir_temp"),
        ({"reason": "robots"}, "gone"),
        ({"reason": "http-error", "status": 403, "visits": 1}, "gone"),
        ({"reason": "timeout", "failures": 2}, "unfetched"),
        ({"reason": "timeout", "failures": 3}, "gone"),
        ({"reason": "encrypted", "status": 200, "visits": 1}, "parse_failed"),
    ],
)
def test_statuses(record, status):
    record = UrlSummary("http://example.org/", **record)
    assert status_of(record) is Status.named(status)


def test_row_keys():
    assert row_key("http://nutch.apache.org/") == "org.apache.nutch:http/"
    assert row_key("https://a.example:8443/b?c") == "example.a:https:8443/b?c"
