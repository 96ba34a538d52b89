import pytest

from tests.support.duplicates import SITE, arrive, chain, marks, page
from tests.support.site import prose
from webmine.dedup.lsh import LshParams
from webmine.dedup.recluster import recluster_all
from webmine.graph import rank_crawl
from webmine.search import Searcher, drop_index, index_crawl
from webmine.store.ranks import top_ranks

ARTICLE = prose("article", 400)


@pytest.fixture
def stored(db, config):
    first, second = chain(2)
    near = page("near", f"{ARTICLE} Friday\x1b[2J")
    arrive(db, config, page("a", f"{ARTICLE} Monday"), page("copy", f"{ARTICLE} Monday"), near)
    arrive(db, config, page("x", first), page("y", second))


@pytest.mark.usefixtures("stored")
def test_each_mode_marks_anew_and_ranks_and_index_follow(webmine, db, config):
    rank_crawl(db, config)
    index_crawl(db, config)
    shared_word = chain(2)[1].split()[100]
    assert Searcher(config).search(shared_word, per_host=0).total == 2
    result = webmine.json("dedup", "--threshold", 0.8)
    assert [result[key] for key in ("pages", "duplicates", "clusters", "changed")] == [5, 3, 2, 1]
    assert marks(db) == {"copy": "a", "near": "a", "y": "x"}
    assert {rank.url for rank in top_ranks(db)} == {SITE + "a", SITE + "x"}
    assert [hit.url for hit in Searcher(config).search(shared_word).hits] == [SITE + "x"]
    drop_index(db, config)
    assert "Duplicates: 1 (exact copies)" in webmine.run("dedup", "--exact", "--no-index").stdout
    assert marks(db) == {"copy": "a"}
    webmine.run("dedup", "--no-index")
    assert marks(db) == {"copy": "a", "near": "a"}


@pytest.mark.usefixtures("stored")
def test_the_index_follows_a_run_that_stopped_after_marking(webmine, db, config):
    index_crawl(db, config)
    recluster_all(db, config, LshParams(0.8))
    assert webmine.json("dedup", "--threshold", 0.8)["changed"] == 0
    assert Searcher(config).search(chain(2)[1].split()[100], per_host=0).total == 1
    drop_index(db, config)


@pytest.mark.usefixtures("stored")
def test_a_sample_shows_the_pairs_that_differ_first(webmine):
    shown = webmine.run("dedup", "--sample", 1).stdout
    assert f"kept       {SITE}a\nduplicate  {SITE}near  (similarity 0.99" in shown
    assert shown.endswith("[-Monday-] {+Friday\ufffd[2J+}\n")
    pairs = webmine.json("dedup", "--sample", 5)["sample"]
    assert [pair["identical"] for pair in pairs] == [False, True]
    assert {"only_in": "kept", "text": "Monday"} in pairs[0]["pieces"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--threshold", 80], "from 0.1 to 1"),
        (["--threshold", 0.8, "--exact"], "not both"),
    ],
)
def test_a_wrong_call_gets_one_line(webmine, arguments, cause):
    (line,) = webmine.run("dedup", *arguments, expect=2).stderr.splitlines()
    assert cause in line
