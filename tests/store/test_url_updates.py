"""Closing many visits at once."""

from datetime import UTC, datetime

from webmine.frontier.url_record import State, UrlRecord
from webmine.store.urls import UrlUpdates, find_records, insert_records
from webmine.urls.normalize import url_id


def test_each_url_gets_its_own_values_as_text_unless_a_later_lease_has_written(db):
    urls = [f"http://a.test/{number}" for number in range(300)]
    ids = list(map(url_id, urls))
    insert_records(db, [UrlRecord(key, url, depth=4) for key, url in zip(ids, urls, strict=True)])
    later = UrlUpdates()
    later.close(ids[0], 8, {"detail": "by the next worker"})
    later.write(db)

    changes, now = UrlUpdates(), datetime(2026, 1, 2, tzinfo=UTC)
    for number, key in enumerate(ids[:-1]):
        values = {"state": State.UPDATED, "detail": "$url", "visits": number, "fetched_at": now}
        changes.close(key, 7, values)
    changes.write(db)

    fenced, *closed, untouched = map(find_records(db, ids).get, ids)
    assert (fenced.state, fenced.detail) == (State.QUEUED, "by the next worker")
    assert (untouched.state, untouched.detail) == (State.QUEUED, None)
    assert [(each.url, each.visits) for each in closed] == [(urls[n], n) for n in range(1, 299)]
    assert {(e.state, e.detail, e.fetched_at, e.depth) for e in closed} == {
        (State.UPDATED, "$url", now, 4)
    }


def test_values_that_together_exceed_a_command_are_all_written(db):
    records = [UrlRecord(url_id(url := f"http://a.test/{n}"), url) for n in range(100)]
    insert_records(db, records)
    changes, long = UrlUpdates(), "a" * 200_000
    for record in records:
        changes.close(record.id, 1, {"redirect_to": record.url + long})
    changes.write(db)
    stored = find_records(db, [record.id for record in records]).values()
    assert [each.redirect_to == each.url + long for each in stored] == [True] * 100
