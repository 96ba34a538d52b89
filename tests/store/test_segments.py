import os
from datetime import timedelta

import pytest

from tests.support.pages import NOON, make_page
from webmine.errors import UsageError, WebmineError
from webmine.models import Fetch, compress
from webmine.store import fetches, segments
from webmine.store.batches import new_batch
from webmine.store.fetches import FetchWrite, fetch_id, fetch_of_page, save_fetches
from webmine.store.inspection import visits
from webmine.store.losses import hold_pages
from webmine.store.pages import PageWrite, save_pages
from webmine.urls.normalize import url_id

# Each path's status in three batches. The page of the last 200 is current, unless a 404 follows.
HISTORY = {"changed": (200, 200, 200), "same": (200, 304, 425), "down": (200, 200, 503)}
HISTORY["gone"] = (200, 404)
CURRENT = {"changed": 3, "same": 1, "down": 2}


def url(path):
    return f"http://a.example/{path}"


def held(db, *batches):
    found = (each.fetch for each in visits(db, list(batches)))
    return sorted((each.url.rpartition("/")[2], each.fetched_at.day) for each in found)


@pytest.fixture
def batches(db, monkeypatch):
    monkeypatch.setattr(fetches, "_PART_BYTES", 100)
    ids = [new_batch(db, "crawl") for _ in range(3)]
    for path, statuses in HISTORY.items():
        for day, status in enumerate(statuses):
            body = os.urandom(150) if status == 200 else b""
            fetch = Fetch(url(path), status, NOON + timedelta(day), body=body, batch=ids[day])
            save_fetches(db, [FetchWrite(fetch, day + 1, compress(body))])
    for path, visit in CURRENT.items():
        source = fetch_id(url_id(url(path)), visit)
        save_pages(db, [PageWrite(make_page(url(path)), fetch_id=source)])
    return ids


def assert_pages_keep_their_bodies(db):
    assert [len(fetch_of_page(db, url(path)).body) for path in CURRENT] == [150] * 3


@pytest.mark.parametrize("prune", [segments.prune_bodies, segments.remove_batches])
def test_a_held_page_keeps_its_body(db, batches, prune):
    write = PageWrite(make_page(url("changed")), fetch_id=fetch_id(url_id(url("changed")), 2))
    hold_pages(db, [write])
    prune(db, batches)
    save_pages(db, [write])
    assert_pages_keep_their_bodies(db)


def test_listing(db, batches):
    listed = segments.list_segments(db)
    assert [(each.id, each.fetched, each.parsed) for each in listed] == [
        (batches[0], 4, 4),
        (batches[1], 4, 2),
        (batches[2], 3, 1),
    ]
    assert listed[1].fetch_end == NOON + timedelta(1)


def test_merging_keeps_each_newest_version_and_the_sources(db, batches):
    [merged] = segments.merge_batches(db)
    newest = [("changed", 3), ("down", 2), ("gone", 2), ("same", 1)]
    assert held(db, merged) == newest
    assert len(held(db, *batches)) == 11
    segments.remove_batches(db, batches)
    assert list(segments.batch_states(db)) == [merged]
    assert held(db) == held(db, merged) == newest
    segments.remove_batches(db, [merged])
    assert held(db) == sorted(CURRENT.items())
    assert_pages_keep_their_bodies(db)


def test_slices(db, batches):
    sizes = segments.merge_batches(db, batches[:1], slice_size=3)
    assert list(sizes.values()) == [len(held(db, each)) for each in sizes] == [3, 1]


def test_removing_spares_what_pages_need_until_they_do_not(db, batches):
    planned = segments.remove_batches(db, batches[:1], dry_run=True)
    assert len(held(db)) == 11
    assert segments.remove_batches(db, batches[:1]) == planned
    assert (planned.fetches, planned.kept) == (3, 1)
    assert planned.freed_bytes > 3 * 150
    assert_pages_keep_their_bodies(db)
    db.pages.delete_one({"url": url("same")})
    assert segments.remove_batches(db, []).fetches == 1
    assert db.body_parts.count_documents({}) == 3


def test_pruning_bodies_keeps_the_records(db, batches):
    db.urls.insert_one({"_id": url_id(url("down")), "stored": True, "body_visit": 1, "visits": 3})
    assert segments.prune_bodies(db, batches).bodies == 3
    assert segments.prune_bodies(db, batches).bodies == 0
    assert len(held(db)) == 11
    assert sum(each.pruned for each in visits(db, [])) == 3
    assert_pages_keep_their_bodies(db)


@pytest.mark.parametrize("work", [segments.remove_batches, segments.prune_bodies])
def test_a_fetch_whose_page_is_not_stored_yet_stays(db, work):
    batch, body = new_batch(db, "import"), b"<p>New"
    db.urls.insert_one({"_id": url_id(url("new"))})
    fetch = Fetch(url("new"), 200, NOON, body=body, batch=batch)
    save_fetches(db, [FetchWrite(fetch, 1, compress(body))])
    work(db, [batch])
    assert [each.fetch.body for each in visits(db, [])] == [body]


def test_a_merged_batch_can_be_archived(db, batches):
    [merged] = segments.merge_batches(db)
    assert len(list(fetches.archivable_fetches(db, merged))) == len(HISTORY)


def test_choosing_old_batches(db, batches):
    new_batch(db, "round")
    assert segments.old_batches(db, None, keep=0) == batches
    assert segments.old_batches(db, None, keep=2) == batches[:2]
    assert segments.old_batches(db, None, keep=9) == []
    assert segments.old_batches(db, NOON + timedelta(0.5), keep=0) == batches[:1]


@pytest.mark.parametrize("work", ["merge_batches", "remove_batches", "prune_bodies"])
def test_unknown_and_unfinished_batches_are_refused(db, work):
    with pytest.raises(UsageError, match="no batch '1'"):
        getattr(segments, work)(db, ["1"])
    with pytest.raises(WebmineError, match="run `webmine fetch"):
        getattr(segments, work)(db, [new_batch(db, "round")])
