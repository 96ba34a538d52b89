from collections import Counter
from dataclasses import replace
from itertools import count
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.config import Config
from webmine.frontier.host_queue import HostQueue, QueueHead
from webmine.frontier.outcome import Failure
from webmine.frontier.politeness import Parking, Slot
from webmine.frontier.queues import Frontier
from webmine.frontier.retry import Attempt
from webmine.frontier.strategies import Source, load_strategy
from webmine.frontier.url_record import UrlRecord
from webmine.models import Link
from webmine.urls.normalize import host_id
from webmine.urls.traps import HostTraps

SERIAL = count()


def record(key, host=b""):
    number = next(SERIAL)
    return UrlRecord(host + number.to_bytes(8), f"http://h/{number}", key=key, order=number)


class World:
    def __init__(self, strategy="breadth", **options):
        self.now = 0.0
        self.config = Config({"STRATEGY": strategy, "RANDOM_SEED": 1})
        self.strategy = load_strategy(self.config)
        self.frontier = Frontier(self.strategy, lambda: self.now, Random(2), window=8, **options)

    def host(self, name, keys, slot=None):
        host = HostQueue(host_id(name), name, slot or Slot(1.0, 16), HostTraps(self.config))
        self.frontier.add(host)
        self.frontier.load(host, [record(key) for key in keys], complete=True, size=len(keys))
        return host

    def begin(self):
        if (host := self.frontier.next_host()) is None:
            return None, None
        taken = self.frontier.take(host)
        self.frontier.begin_download(host)
        return host, taken

    def end(self, host, taken):
        self.frontier.end_download(host.slot, Attempt.of_status(200), host)
        self.frontier.close(host, taken.id, new_page=False, skipped=False)

    def fetch(self):
        host, taken = self.begin()
        if host:
            self.end(host, taken)
        return host and (host.name, taken.key)


@given(st.lists(st.one_of(st.none(), st.integers(0, 30)), max_size=150))
def test_a_queue_head_never_hides_a_better_url(moves):
    """None takes a URL; a number finds one with that key."""
    head, stored = QueueHead(), []
    for move in moves:
        if move is not None:
            stored.append(new := record(move))
            head.offer(new, capacity=3)
        elif stored:
            stored.sort(key=lambda each: each.sort_key)
            if not head:
                assert not head.complete
                head.load(stored[:3], complete=len(stored) < 3)
            assert head.pop() is stored.pop(0)
        assert len(head) <= 6


def test_the_best_key_among_ready_hosts_goes_first():
    world = World()
    world.host("a", [1, 2])
    world.host("b", [5, 6])
    world.host("c", [3])
    assert [world.fetch() for _ in range(4)] == [("a", 1), ("c", 3), ("b", 5), None]
    assert world.frontier.seconds_to_next_host() == 1
    world.now = 1
    assert [world.fetch() for _ in range(3)] == [("a", 2), ("b", 6), None]


def test_the_pause_counts_from_the_end_of_the_fetch():
    world = World()
    world.host("a", [1, 2])
    running = world.begin()
    world.now = 10
    assert world.fetch() is None
    world.end(*running)
    world.now = 10.99
    assert world.fetch() is None
    world.now = 11
    assert world.fetch() == ("a", 2)


def test_hosts_that_share_a_slot_are_asked_one_at_a_time():
    world, slot = World(), Slot(1.0, 16)
    world.host("a", [1], slot)
    world.host("b", [2], slot)
    assert [world.fetch(), world.fetch()] == [("a", 1), None]
    world.now = 1
    assert world.fetch() == ("b", 2)


@pytest.mark.parametrize(("budget", "at_once"), [(None, 4), (3, 3)])
def test_with_no_pause_several_go_at_once_but_not_past_the_budget(budget, at_once):
    world = World(budget=budget)
    world.host("a", range(10), Slot(0.0, 4))
    assert sum(world.begin()[0] is not None for _ in range(10)) == at_once


def test_random_is_uniform_between_old_and_new_urls_and_between_hosts():
    world = World("random")

    def draw(host):
        return host.clock + world.strategy.key(Link("http://h/"), Source(None, 0, 0, 0))

    sizes = {"small": 100, "large": 300}
    waiting = {}
    for name, size in sizes.items():
        host = world.host(name, [], Slot(0.0, 1))
        waiting[name] = [record(draw(host), host.id) for _ in range(size)]
        world.frontier.offer((each, True) for each in waiting[name])
    picks = Counter()
    for _ in range(8000):
        host, taken = world.begin()
        queue = waiting[host.name]
        picks[host.name] += 1
        picks["newest tenth"] += taken in queue[-len(queue) // 10 :]
        queue.remove(taken)
        queue.append(record(draw(host), host.id))
        world.frontier.offer([(queue[-1], True)])
        world.end(host, taken)
    assert picks["small"] == pytest.approx(2000, rel=0.08)
    assert picks["newest tenth"] == pytest.approx(800, rel=0.12)


def test_a_retry_goes_before_new_urls_and_is_returned_when_its_host_leaves():
    world = World()
    host = world.host("a", [1])
    world.host("b", [0])
    world.frontier.add_followup(host, "retry")
    assert world.frontier.next_host() is host
    assert world.frontier.leave(host) == ["retry"]
    assert [world.fetch(), world.fetch()] == [("b", 0), None]


def test_no_url_is_taken_while_robots_txt_is_awaited():
    world = World()
    host = world.host("a", [1])
    world.frontier.await_robots(host, True)
    assert (world.fetch(), host.idle) == (None, False)
    world.frontier.await_robots(host, False)
    assert world.fetch() == ("a", 1)


def test_a_parked_host_keeps_its_urls_and_stores_when_it_may_be_asked_again():
    world = World()
    host, failure = world.host("a", [1]), Failure("timeout")
    world.frontier.park(host, Parking(failure, 600))
    assert world.fetch() is None
    assert (len(host.head), host.state().ready_at, host.state().parked) == (1, 600, failure)


def test_a_host_is_handed_over_between_its_failures_and_with_its_backoff():
    host = World().host("a", [1, 2])
    host.closed, slot = 1, host.slot
    for now, overloaded in ((0, True), (10, False)):
        slot.begin()
        slot.end(now, overloaded=overloaded)
        assert host.runs_smoothly != overloaded
    assert host.state().backoff == 1


def failing(world, paths):
    """Return a host with these paths, of which the first three have just got a 503."""
    host = world.host("h", [])
    records = [replace(record(key), url=f"http://h{path}") for key, path in enumerate(paths)]
    world.frontier.load(host, records, complete=True)
    for _ in range(3):
        world.now += 100
        _, taken = world.begin()
        world.frontier.end_download(host.slot, busy := Attempt.of_status(503), host)
        world.frontier.note_answer(host, taken.url, busy)
        world.frontier.close(host, taken.id, new_page=False, skipped=False)
    return host


@pytest.mark.parametrize("broken", ["/app/{}", "/site/app/{}/view", "/app.php?id={}"])
def test_a_folder_that_keeps_failing_comes_last_until_it_answers(broken):
    world, paths = World(), [broken.format(n) for n in range(6)]
    host = failing(world, [*paths, "/site/apples"])
    assert host.head.peek().url == "http://h/site/apples"
    assert world.frontier.passes_retry(host, f"http://h{paths[2]}")
    world.frontier.note_answer(host, f"http://h{paths[2]}", Attempt.of_status(200))
    assert host.head.peek().url == f"http://h{paths[3]}"


def test_failures_all_over_a_site_change_no_order():
    host = failing(world := World(), [f"/{n}/page" for n in range(6)])
    assert host.head.peek().url == "http://h/3/page"
    assert not world.frontier.passes_retry(host, "http://h/2/page")
