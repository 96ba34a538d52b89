"""What workers agree on through MongoDB, at the moments that a whole crawl seldom hits."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pymongo.errors import AutoReconnect

from webmine.crawl.leases import HostLeases
from webmine.frontier.url_record import QUEUE, UrlRecord
from webmine.store import hosts, leases
from webmine.store.urls import insert_records
from webmine.store.workers import WorkerLease
from webmine.urls.normalize import host_id, url_id


@pytest.fixture
def join(db, config):
    return lambda: HostLeases(db, config, QUEUE)


def sync(held):
    return held.sync({}, {}, ())


def announce(db, *names):
    hosts.mark_pending(db, QUEUE, dict.fromkeys(names, 0.0))
    return [host_id(name) for name in names]


def test_hosts_taken_just_before_an_outage_are_not_forgotten(db, join, monkeypatch):
    def claim_and_lose_the_answer(*arguments):
        monkeypatch.undo()
        leases.claim(*arguments)
        raise AutoReconnect

    ids, held = announce(db, "a.test", "b.test"), join()
    monkeypatch.setattr(leases, "claim", claim_and_lose_the_answer)
    with pytest.raises(AutoReconnect):
        sync(held)
    assert sorted(each.id for each in sync(held).claimed) == sorted(ids)
    assert sync(held).claimed == []


def test_a_url_whose_finder_died_before_announcing_it_is_found(db, join):
    held = join()
    assert not held.find_work()
    insert_records(db, [UrlRecord(url_id("http://a.test/"), "http://a.test/")])
    assert not sync(held).pending
    assert held.find_work()
    assert [each.name for each in sync(held).claimed] == ["a.test"]


def test_a_worker_waits_for_one_that_is_still_preparing_the_queue(join):
    first, second = join(), join()
    assert sync(second).pending
    first.worker.renew(fetch_list=QUEUE.name)
    assert not sync(second).pending


def test_workers_that_ask_at_once_never_reserve_more_than_the_page_limit(db):
    workers = [WorkerLease(db, 300) for _ in range(4)]
    db.pages.insert_many({"_id": number} for number in range(40))
    with ThreadPoolExecutor(len(workers)) as threads:
        for _ in range(20):
            granted = threads.map(lambda worker: worker.allow_pages(100, 0, 1)[0], workers)
            assert sum(granted) <= 60
            db.workers.update_many({}, {"$set": {"allowance": 0}})
    assert workers[0].allow_pages(100, 0, 1) == (60, False)
    assert workers[1].allow_pages(40, 0, 1) == (0, True)


def test_hosts_of_one_address_go_to_one_worker_with_their_last_pause(db):
    a, b = announce(db, "a.test", "b.test")
    db.hosts.update_many({}, [{"$set": {"group": "192.0.2.1", "in_group": True}}])
    db.hosts.update_one({"_id": b}, [{"$set": {"ready_at": "$$NOW"}}])
    one, two = WorkerLease(db, 300), WorkerLease(db, 300)
    leases.claim(db, one, [a], 1)
    leases.claim(db, two, [b], 1)
    ready_at = one.local_time(db.hosts.find_one({"_id": b})["ready_at"])

    first = leases.join_groups(db, one, {a: "192.0.2.1"})["192.0.2.1"]
    assert (first.foreign, first.ready_at) == (False, ready_at)
    assert leases.join_groups(db, two, {b: "192.0.2.1"})["192.0.2.1"].foreign
