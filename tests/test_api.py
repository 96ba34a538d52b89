import re
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

import webmine
from tests.support.graphs import page, short, short_edges, store_url, url
from tests.support.pages import store_pages
from webmine.models import Link
from webmine.search import index_crawl

ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs" / "python.md").read_text()


@pytest.fixture
def crawl(db):
    store_pages(
        db,
        [
            page("a", Link(url("b"), ("Bee",)), "never", text="Ant", language="en"),
            page("b", "c", language="de", language_confidence=0.9),
            page("c", "b", language="zh"),
            page("copy", language="de", duplicate_of=url("b")),
        ],
    )
    return webmine.open_crawl(db.name)


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], text=True, capture_output=True, **options)


def test_pages_are_whole_and_can_be_chosen(crawl):
    def chosen(**selection):
        return sorted(short(each.url) for each in crawl.pages(**selection))

    assert chosen() == ["a", "b", "c", "copy"]
    assert chosen(language="DE", duplicates=False) == chosen(min_confidence=0.5) == ["b"]
    assert chosen(language=["en", "zh"]) == chosen(language="en, zh_CN") == ["a", "c"]
    [found] = crawl.pages(language="en")
    assert (found.text, found.links[0]) == ("Ant", webmine.Link(url("b"), ("Bee",)))
    assert crawl.page(" HTTP://site.example/a#top") == found
    assert crawl.page(url("never")) is None


def test_a_route_names_its_own_page_if_the_crawl_has_it(db, crawl):
    store_pages(db, [page(""), page("site.example/#/guide")])
    store_url(db, "site.example/#/guide")
    assert crawl.page(url("site.example/#/guide")).url.endswith("/#/guide")
    assert crawl.page(url("site.example/#/other")).url == url("")


def test_the_graph_its_scores_and_its_in_links(crawl, tmp_path):
    assert short_edges(crawl.graph()) == ["a>b", "b>c", "c>b"]
    assert crawl.graph("host").vs["name"] == ["site.example"]
    assert crawl.page(url("a")).pagerank is None
    assert crawl.rank(top=1, by="in_degree").top[0].url == url("b")
    assert crawl.page(url("a")).pagerank == pytest.approx(0.15 / 3)
    assert crawl.query_hits(url("b")).authority == {url("a"): 0, url("b"): 1, url("c"): 0}
    assert [each.url for each in crawl.inlinks(url("copy"), limit=0, offset=1).links] == [url("c")]
    assert crawl.graph_statistics(unfetched=True)["bow_tie"]["rest"] == 1
    assert crawl.export_graph(tmp_path / "site.csv", unfetched=True).edges == 4


def test_in_links_say_when_they_are_outdated(crawl, db):
    assert not crawl.inlinks(url("b")).outdated
    store_pages(db, [page("late", "b")])
    before = crawl.inlinks(url("b"))
    crawl.invert_links()
    after = crawl.inlinks(url("b"))
    assert [(each.total, each.outdated) for each in (before, after)] == [(2, True), (3, False)]


def test_search_builds_the_index_that_it_lacks(crawl):
    [hit] = crawl.search("ants zebra", match="any", explain=True).hits
    assert (hit.url, hit.snippet) == (url("a"), "Ant")
    assert sum(factor.value for factor in hit.explanation) == pytest.approx(hit.score)
    assert crawl.search("ants zebra").total == 0


def test_settings_come_from_arguments_then_the_environment(crawl, monkeypatch):
    monkeypatch.setenv("WEBMINE_CRAWL", crawl.name)
    monkeypatch.setenv("WEBMINE_GRAPH_UNFETCHED", "true")
    assert webmine.open_crawl().graph().vcount() == 4
    undamped = webmine.open_crawl(graph_unfetched=False, damping=0)
    assert [each.pagerank for each in undamped.rank().top] == pytest.approx([1 / 3] * 3)


def test_faults_are_webmine_errors(crawl):
    with pytest.raises(webmine.WebmineError, match="no crawl named 'absent'"):
        webmine.open_crawl("absent")
    with pytest.raises(webmine.UsageError, match="did you mean WEBMINE_DAMPING"):
        webmine.open_crawl(crawl.name, dampin=0.5)
    for call in (
        lambda: crawl.inlinks(url("b"), offset=-1),
        lambda: crawl.graph_statistics(limit=-1),
        lambda: crawl.query_hits([url("b")], max_inlinks=2.5),
    ):
        with pytest.raises(webmine.UsageError, match="whole number, 0 or more"):
            call()


def test_the_example_script(crawl, tmp_path):
    done = python(ROOT / "examples" / "link_graph.py", crawl.name, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[:2] == [
        "3 pages, 3 links. The highest PageRank:",
        f"  {0.05 * 2.7 / (1 - 0.85**2):.4f}  {url('b')}",
    ]
    assert "2 pages link to the first. Their anchor texts: [('Bee', 1)]" in done.stdout
    assert nx.read_graphml(tmp_path / f"{crawl.name}.graphml").number_of_edges() == 3


def test_the_manuals_examples(crawl, db, config, tmp_path):
    store_pages(db, [page("tower", text="A lighthouse", language="en")])
    index_crawl(db, config)
    blocks = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    code = "".join(blocks).replace('"default"', repr(crawl.name))
    done = python("-c", code, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "4 pages, diameter 2" in done.stdout
    assert url("tower") in done.stdout


def test_importing_webmine_loads_nothing_else():
    code = "import sys, webmine; print([name for name in sys.modules if 'webmine.' in name])"
    assert python("-c", code).stdout == "[]\n"


def test_every_public_name_exists_and_is_documented():
    methods = [name for name in vars(webmine.Crawl) if not name.startswith("_")]
    for name in (*webmine.__all__, *methods):
        assert re.search(rf"`(webmine\.)?{name}\b", MANUAL), name
    assert [getattr(webmine, name).__name__ for name in webmine.__all__] == webmine.__all__
    assert set(webmine.__all__) < set(dir(webmine))
    assert not hasattr(webmine, "open")
