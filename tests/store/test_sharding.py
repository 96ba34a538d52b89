"""Crawls through a real mongos in front of two shards."""

import pytest

from benchmarks.farm import Farm
from tests.support.cluster import Cluster
from tests.support.commands import wait_until
from webmine.config import Config
from webmine.store.database import connect, open_database
from webmine.urls.normalize import host_id, host_of

pytestmark = pytest.mark.cluster

HOSTS, PAGES, DELAY = 24, 5, 0.2


@pytest.fixture
def cluster(tmp_path):
    servers = Cluster(tmp_path)
    try:
        servers.start()
        yield servers
    finally:
        servers.stop()


def shard_of(url):
    return "a" if host_id(host_of(url))[0] < 0x80 else "b"


def test_each_host_keeps_to_one_shard_and_a_failover_loses_nothing(cluster, webmine, tmp_path):
    webmine.env["WEBMINE_MONGO_URI"] = cluster.uri
    config, database = Config({"MONGO_URI": cluster.uri}), f"webmine_{webmine.name}"
    # The shard that fails has the leases too.
    connect(config).admin.command("enableSharding", database, primaryShard="a")
    db = open_database(config, webmine.name, create=True)
    other = cluster.primary("b")[database]
    other.command("profile", 1, filter={"command.find": "urls", "command.sort.key": 1})

    with Farm(HOSTS, PAGES, mirrored=True) as farm:
        farm.stalled = True
        crawl = webmine.start("crawl", farm.write_seeds(tmp_path / "seeds.txt"), "--delay", DELAY)
        wait_until(lambda: len(farm.page_hits) == HOSTS)
        farm.stalled = False
        wait_until(lambda: len(farm.page_hits) > HOSTS)
        farm.stalled = True
        cluster.kill_primary("a")
        assert len(farm.page_hits) < len(farm.urls)
        farm.stalled = False
        _, log = crawl.communicate()
    assert crawl.returncode == 0, log
    assert farm.repeats == []
    assert farm.shortest_pause >= DELAY

    asked_about = set(other["system.profile"].distinct("command.filter.host"))
    assert asked_about == {host_id(host_of(url)) for url in farm.urls if shard_of(url) == "b"}
    for name in "ab":
        shard = cluster.primary(name)[database]
        for collection in (shard.urls, shard.pages, shard.fetches):
            assert set(collection.distinct("url")) == {u for u in farm.urls if shard_of(u) == name}
    assert db.pages.count_documents({"duplicate_of": None}) == PAGES
    assert db.ranks.count_documents({}) == len(farm.urls)
    assert webmine.json("search", db.pages.find_one()["text"].split()[0])["total"] > 0
