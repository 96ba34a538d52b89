"""What workers agree on through MongoDB, at the moments that a whole crawl seldom hits."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pymongo.errors import AutoReconnect

from webmine.crawl.leases import HostLeases
from webmine.crawl.writer import VisitWriter
from webmine.frontier.url_record import UrlRecord
from webmine.store import hosts, leases
from webmine.store.urls import insert_records
from webmine.store.workers import WorkerLease
from webmine.urls.normalize import host_id, url_id


@pytest.fixture
def join(db, config):
    return lambda: HostLeases(db, config, VisitWriter(db, config), hosts.QUEUE)


def exchange(leasing):
    return leasing.exchange({}, {}, (), None)


def announce(db, *names):
    hosts.mark_pending(db, hosts.QUEUE, dict.fromkeys(names, 0.0))
    return [host_id(name) for name in names]


def test_hosts_taken_just_before_an_outage_are_not_forgotten(db, join, monkeypatch):
    def claim_and_lose_the_answer(*arguments):
        monkeypatch.undo()
        leases.claim(*arguments)
        raise AutoReconnect

    ids, leasing = announce(db, "a.test", "b.test"), join()
    monkeypatch.setattr(leases, "claim", claim_and_lose_the_answer)
    with pytest.raises(AutoReconnect):
        exchange(leasing)
    assert sorted(each["_id"] for each in exchange(leasing).claimed) == sorted(ids)
    assert exchange(leasing).claimed == []


def test_a_url_whose_finder_died_before_announcing_it_is_found(db, join):
    leasing = join()
    assert not leasing.find_work()
    insert_records(db, [UrlRecord(url_id("http://a.test/"), "http://a.test/")])
    assert not exchange(leasing).pending
    assert leasing.find_work()
    assert [each["name"] for each in exchange(leasing).claimed] == ["a.test"]


def test_a_worker_waits_for_one_that_is_still_preparing_the_queue(join):
    first, second = join(), join()
    assert exchange(second).pending
    first.worker.renew(lane=hosts.QUEUE.name)
    assert not exchange(second).pending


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
    leases.claim(db, "one", [a], 1)
    (taken,) = leases.claim(db, "two", [b], 1)

    first = leases.join_groups(db, "one", {a: "192.0.2.1"})["192.0.2.1"]
    assert (first["foreign"], first["ready_at"]) == (False, taken["ready_at"])
    assert leases.join_groups(db, "two", {b: "192.0.2.1"})["192.0.2.1"]["foreign"]
