import pytest

from tests.support.graphs import page, store_url, url
from tests.support.pages import store_pages
from webmine.models import Link


@pytest.fixture(autouse=True)
def site(db):
    hostile = Link(url("b"), ("\x1b[2Jclear",))
    store_pages(db, [page("a", hostile, "gone"), page("b", "c"), page("c", "b")])
    store_url(db, "gone", reason="gone", status=404)


def test_rank(webmine, tmp_path):
    done = webmine.run("rank", "--top", 1)
    header, best = (line.split() for line in done.stdout.splitlines())
    assert header == ["pagerank", "hub", "authority", "in-degree", "url"]
    assert best[1:] == ["0", "1", "2", url("b")]
    assert "3 pages and 3 links" in done.stderr

    (tmp_path / "list.txt").write_text(f"# mine\r\n\r\n {url('c')} \r\n", "utf-16")
    found = webmine.json("rank", "--personalize", "list.txt", "--damping", 0.5, "--unfetched")
    assert found["nodes"] == 4
    assert (found["top"][0]["url"], found["top"][0]["pagerank"]) == (url("c"), pytest.approx(2 / 3))
    assert "below 1" in webmine.run("rank", "--damping", 85, expect=2).stderr


def test_a_removal_reaches_ranks_that_were_made_without_an_index(webmine):
    webmine.run("rank")
    webmine.run("remove", url("b"))
    webmine.run("report", "-o", "report.html")
    assert url("b") not in (webmine.folder / "report.html").read_text()


def test_a_removed_page_is_no_unfetched_target(webmine, db):
    store_url(db, "old", reason="redirect", status=301, redirect_to=url("b"))
    webmine.run("rank", "--feed-frontier")
    webmine.run("remove", url("b"))
    top = webmine.json("report")["crawls"][0]["top_pages"]
    assert {each["url"] for each in top} == {url("a"), url("c"), url("gone")}
    for fold in ("--fold", "--no-fold"):
        pairs = webmine.run("export", "graph", "--unfetched", fold).stdout
        assert pairs.split() == [url("a"), url("gone")]


def test_the_report_hides_a_page_that_was_removed_after_the_last_ranking(webmine, db):
    webmine.run("rank")
    db.pages.update_one({"url": url("b")}, {"$set": {"excluded": "removed"}})
    top = webmine.json("report")["crawls"][0]["top_pages"]
    assert {each["url"] for each in top} == {url("a"), url("c")}


def test_inlinks(webmine, db):
    assert "\x1b" not in (shown := webmine.run("inlinks", url("b")).stdout)
    assert "[2Jclear" in shown
    store_pages(db, [page("d", "b")])
    assert "run `webmine invertlinks`" in webmine.run("inlinks", url("b")).stderr
    assert "5 in-links for 3 URLs" in webmine.run("invertlinks").stderr
    found = webmine.json("inlinks", url("b"), "--limit", 1, "--offset", 2)
    assert found["total"] == 3
    assert found["inlinks"] == [{"url": url("d"), "anchors": [], "nofollow": False}]


def test_a_graph_that_will_not_fit_does_not_stop_the_index(webmine, db):
    webmine.run("rank")
    store_pages(db, [page(number, *range(200)) for number in range(100)])
    for command in (("index",), ("remove", url(7)), ("dedup",)):
        said = webmine.run(*command, "-sGRAPH_MEMORY_MB=1", "-sMEILI=false").stderr
        assert "Updated the ranks" not in said
    assert "Updated the search index" in said


def test_graph_stats(webmine):
    shown = webmine.run("graph-stats").stdout
    assert "core 2, in 1, out 0, rest 0" in shown
    assert f"{url('gone')} (404, gone), linked from\n  {url('a')}\n" in shown


def test_export_graph(webmine, tmp_path):
    pairs = [f"{url(source)}\t{url(target)}" for source, target in ("ab", "bc", "cb")]
    assert webmine.run("export", "graph").stdout.splitlines() == pairs
    webmine.run("export", "graph", "--format", "ascii", "-o", "site", "--no-internal")
    assert (tmp_path / "site.graph-txt").read_text() == "3\n\n\n\n"
    assert "-o" in webmine.run("export", "graph", "--format", "bvgraph", expect=2).stderr


def test_index_ranks_a_new_page_although_a_redirect_has_a_rank(webmine, db):
    store_url(db, "old", reason="redirect", status=301, redirect_to=url("b"))
    webmine.run("rank")
    store_pages(db, [page("d", "b")])
    webmine.run("index", "-s", "MEILI=false")
    assert "null" not in webmine.run("export", "pages", "--fields", "url,pagerank").stdout


def test_index_keeps_personalised_ranks_although_a_page_is_removed(webmine):
    webmine.run("remove", url("a"))
    webmine.run("rank", "--personalize", url("c"))
    before = webmine.run("export", "pages", "--fields", "url,pagerank").stdout
    webmine.run("index", "-s", "MEILI=false")
    assert webmine.run("export", "pages", "--fields", "url,pagerank").stdout == before
