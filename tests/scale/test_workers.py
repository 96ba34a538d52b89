"""Three workers on one crawl of 50 hosts, judged from the web server's log."""

import signal
from datetime import timedelta

import pytest

from benchmarks.farm import Farm
from tests.support.commands import wait_until
from webmine.store.stats import crawl_status
from webmine.store.workers import live_workers

pytestmark = pytest.mark.slow

HOSTS, PAGES, DELAY, IN_FLIGHT = 50, 6, 0.2, 4
AGENTS = ("one", "two", "three")


@pytest.fixture
def farm():
    with Farm(HOSTS, PAGES, latency=0.02, mirrored=True) as sites:
        yield sites


@pytest.fixture
def start_workers(farm, webmine, db, tmp_path):
    """Takes each worker's environment, and returns once all are at work."""
    seeds = farm.write_seeds(tmp_path / "seeds.txt")

    def start(*environments):
        workers, farm.stalled = {}, True
        for agent, env in zip(AGENTS, environments, strict=False):
            workers[agent] = webmine.start(
                *("crawl", "breadth", "--loglevel=WARNING", f"-aseeds={seeds}", f"-adelay={DELAY}"),
                *("-aindex=false", "-aparse_processes=1", f"-sCONCURRENT_REQUESTS={IN_FLIGHT}"),
                *(f"-sUSER_AGENT={agent}", "-sDOWNLOAD_TIMEOUT=300"),
                module="scrapy",
                env={"SCRAPY_SETTINGS_MODULE": "webmine.settings", **env},
            )
            # The first takes every host, so the others get work only if it hands some over.
            wait_until(lambda: farm.log)
        wait_until(lambda: farm.in_flight.keys() == workers.keys())
        wait_until(lambda: min(each.hosts for each in live_workers(db)) >= HOSTS // 4)
        assert {each["pid"] for each in crawl_status(db)["workers"]} == {
            each.pid for each in workers.values()
        }
        farm.stalled = False
        return workers

    return start


def finish(*workers):
    log = "".join(worker.communicate()[1] for worker in workers)
    assert not any(worker.returncode for worker in workers), log
    assert "Traceback" not in log, log
    return log


def stored(db):
    return {page["url"] for page in db.pages.find({}, {"url": True})}


def done(db):
    return {url["url"] for url in db.urls.find({"state": "updated"})}


def fetched_by(farm, agent):
    return {hit.url for hit in farm.page_hits if hit.agent == agent}


def clock_off_by(hours, folder):
    """The environment of a process whose calendar clock is wrong."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(
        f"import time, time_machine\ntime_machine.travel(time.time() + {hours} * 3600).start()"
    )
    return {"PYTHONPATH": str(folder)}


def test_each_page_once_with_every_pause_and_one_kept_copy(farm, start_workers, db):
    workers = start_workers({}, {}, {})
    finish(*workers.values())

    assert sorted(hit.url for hit in farm.page_hits) == sorted(farm.urls)
    assert stored(db) == farm.urls
    assert farm.shortest_pause >= DELAY
    kept = {page["url"]: page["title"] for page in db.pages.find({"duplicate_of": None})}
    assert len(kept) == PAGES
    for copy in db.pages.find({"duplicate_of": {"$ne": None}}):
        assert kept[copy["duplicate_of"]] == copy["title"]
    assert db.ranks.count_documents({}) == len(farm.urls)
    assert crawl_status(db)["workers"] == []


def test_the_page_limit_and_pauses_hold_though_clocks_differ(farm, start_workers, db, tmp_path):
    limit = {"WEBMINE_MAX_PAGES": "200"}
    ahead, behind = clock_off_by(3, tmp_path / "ahead"), clock_off_by(-3, tmp_path / "behind")
    workers = start_workers(ahead | limit, behind | limit)
    finish(*workers.values())

    assert len(farm.page_hits) == len(stored(db)) == 200
    assert farm.shortest_pause >= DELAY
    times = db.pages.distinct("fetched_at")
    assert max(times) - min(times) > timedelta(hours=5)


def test_a_killed_and_a_frozen_worker_lose_nothing_and_only_their_work_in_flight_is_repeated(
    farm, start_workers, db
):
    workers = start_workers({}, {"WEBMINE_LEASE_SECONDS": "8"}, {})
    wait_until(lambda: len(farm.page_hits) > len(farm.urls) / 4)
    farm.stalled = True
    wait_until(lambda: farm.in_flight == dict.fromkeys(AGENTS, IN_FLIGHT))
    for agent in ("one", "two"):
        workers[agent].send_signal(signal.SIGSTOP)
    of_killed, of_frozen = (fetched_by(farm, agent) - done(db) for agent in ("one", "two"))
    farm.stalled = False
    wait_until(lambda: "one" not in farm.in_flight)
    workers["one"].kill()

    # It wakes holding answers that the third has since fetched again and stored.
    wait_until(lambda: of_frozen <= done(db))
    redone = {"url": {"$in": list(of_frozen)}}
    before = list(db.pages.find(redone, ["fetched_at", "token"]).sort("_id"))
    workers["two"].send_signal(signal.SIGCONT)
    assert "silent for longer than its lease" in finish(workers["two"], workers["three"])

    assert list(db.pages.find(redone, ["fetched_at", "token"]).sort("_id")) == before
    assert stored(db) == done(db) == farm.urls
    assert set(farm.repeats) & of_killed
    assert set(farm.repeats) & of_frozen
    assert set(farm.repeats) <= of_killed | of_frozen
    assert farm.shortest_pause >= DELAY
    assert db.pages.count_documents({"duplicate_of": None}) == PAGES
