import random
import subprocess

import pytest

from benchmarks.corpus import free_port, wait_for_port
from tests.support.indexes import page
from tests.support.pages import store_pages
from webmine.errors import WebmineError
from webmine.search import Searcher, index_crawl
from webmine.search.results import NotIndexedError
from webmine.servers.programs import MEILISEARCH, find_program

KEY = "a key of sixteen bytes or more".replace(" ", "-")
QUERIES = ["w0", "w1 w2", '"w0 w1"', "w3 OR w30 -w2", "w2*"]


@pytest.fixture
def servers(tmp_path):
    """Two Meilisearch processes, by address."""
    started = {}
    for name in "ab":
        address = f"127.0.0.1:{(port := free_port())}"
        command = [find_program(MEILISEARCH)[0], "--no-analytics", "--log-level=OFF"]
        command += [f"--db-path={name}", f"--http-addr={address}", f"--master-key={KEY}"]
        process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
        started[f"http://{address}"] = process
        wait_for_port(port, process)
    yield started
    for process in started.values():
        process.kill()
        process.wait()


def answers(config):
    searcher = Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=100))
    found = [searcher.search(query, per_host=0) for query in QUERIES]
    return [(each.total, each.facets, each.hits) for each in found]


def test_two_servers_answer_as_one_and_say_when_one_is_down(db, config, servers):
    chance = random.Random(0)

    def text():
        return " ".join(f"w{int(chance.paretovariate(0.5)) - 1}" for _ in range(20))

    store_pages(db, [page(f"h{number % 12}.example/{number}", text()) for number in range(300)])
    one = config.replace(WEBMINE_MEILI_URL=list(servers)[:1], WEBMINE_MEILI_KEY=KEY)
    two = one.replace(WEBMINE_MEILI_URL=list(servers))
    index_crawl(db, one)
    expected = answers(one)
    with pytest.raises(NotIndexedError, match="not 2"):
        Searcher(two).search("w0")
    assert index_crawl(db, two).rebuilt
    assert answers(two) == expected
    with pytest.raises(WebmineError, match="correct WEBMINE_MEILI_KEY"):
        Searcher(two.replace(WEBMINE_MEILI_KEY="wrong")).search("w0")

    searcher = Searcher(two)
    assert searcher.search("date:2026").total == 300
    first, second = servers.values()
    second.kill()
    second.wait()
    partial = searcher.search("date:2026")
    assert partial.notes[0].kind == "partial"
    assert not partial.total_is_exact
    assert 0 < partial.total < 300
    assert {site.count for site in partial.facets["site"]} == {25}
    with pytest.raises(WebmineError, match="does not answer"):
        index_crawl(db, two, rebuild=True)
    assert searcher.search("date:2026").total == partial.total

    first.kill()
    first.wait()
    with pytest.raises(WebmineError, match="does not answer"):
        searcher.search("w0")
