import subprocess
import sys

import pytest

from tests.support.graphs import page, short, short_edges, store_redirect, store_url, url
from tests.support.pages import make_page, store_pages
from webmine.errors import UsageError, WebmineError
from webmine.graph import graph_statistics, load_graph
from webmine.models import Link


def names(graph):
    return [short(name) for name in graph.vs["name"]]


@pytest.fixture
def site(db):
    store_pages(
        db,
        [
            page("a", "a", "b", "copy", "old", "out", "never", Link(url("c"), nofollow=True)),
            page("b", "other.example/x", title="Bee", language="en"),
            page("copy", "c", "b", duplicate_of=url("b")),
            page("c"),
            page("other.example/x", "older"),
        ],
    )
    store_redirect(db, "older", "old")
    store_redirect(db, "old", "copy")
    store_redirect(db, "out", "far.example/")
    return db


def test_aliases_fold_and_loops_repeats_nofollow_and_unfetched_targets_are_dropped(site):
    graph = load_graph(site)
    assert names(graph) == ["other.example/x", "a", "b", "c"]
    assert short_edges(graph) == ["a>b", "b>c", "b>other.example/x", "other.example/x>b"]
    assert graph.vs.find(url("b")).attributes() == {
        "name": url("b"),
        "title": "Bee",
        "language": "en",
    }


def test_each_option_changes_its_own_links(site, config):
    usual = set(short_edges(load_graph(site)))
    assert set(short_edges(load_graph(site, nofollow=True))) ^ usual == {"a>c"}
    assert set(short_edges(load_graph(site, unfetched=True))) ^ usual == {
        "a>never",
        "a>far.example/",
    }
    assert set(short_edges(load_graph(site, internal=False))) ^ usual == {"a>b", "b>c"}
    config = config.replace(WEBMINE_GRAPH_NOFOLLOW=True)
    assert "a>c" in short_edges(load_graph(site, config=config))
    assert "a>c" not in short_edges(load_graph(site, config=config, nofollow=False))


def test_an_option_of_none_leaves_its_setting_in_force(site):
    assert short_edges(load_graph(site, internal=None)) == short_edges(load_graph(site))


def test_without_folding_a_redirect_is_a_node_with_one_edge(site):
    edges = set(short_edges(load_graph(site, fold=False)))
    assert edges >= {"a>old", "older>old", "old>copy", "copy>b", "a>out"}
    assert "out>far.example/" not in edges
    assert "out>far.example/" in short_edges(load_graph(site, fold=False, unfetched=True))


def test_circles_and_lost_targets_lose_no_page(db):
    store_pages(
        db,
        [
            page("a", "loop", "to-orphan", "twin1", "stale"),
            page("orphan", duplicate_of=url("deleted")),
            page("twin1", duplicate_of=url("twin2")),
            page("twin2", duplicate_of=url("twin1")),
            page("stale"),
        ],
    )
    for source, target in [
        ("loop", "pool"),
        ("pool", "loop"),
        ("to-orphan", "orphan"),
        ("stale", "a"),
    ]:
        store_redirect(db, source, target)
    graph = load_graph(db)
    assert names(graph) == ["a", "orphan", "stale", "twin1", "twin2"]
    assert short_edges(graph) == ["a>orphan", "a>stale", "a>twin1"]


def test_two_spellings_of_a_url_are_one_node(db):
    store_pages(db, [page("a", "%7Eb"), page("~b")])
    assert short_edges(load_graph(db, unfetched=True)) == ["a>~b"]


def test_hosts_and_domains(db):
    store_pages(
        db,
        [
            page("www.one.co.uk/1", "www.one.co.uk/2", "blog.one.co.uk:8080/", "two.co.uk/"),
            page("www.one.co.uk/2", "two.co.uk/"),
            page("blog.one.co.uk:8080/", "two.co.uk/"),
            page("two.co.uk/", "three.org/"),
            make_page("file:///notes.html"),
        ],
    )

    def weighted(level, **options):
        graph = load_graph(db, level, **options)
        return {(e.source_vertex["name"], e.target_vertex["name"]): e["links"] for e in graph.es}

    assert weighted("host") == {
        ("www.one.co.uk", "blog.one.co.uk:8080"): 1,
        ("www.one.co.uk", "two.co.uk"): 2,
        ("blog.one.co.uk:8080", "two.co.uk"): 1,
    }
    assert weighted("domain", unfetched=True) == {
        ("one.co.uk", "two.co.uk"): 3,
        ("two.co.uk", "three.org"): 1,
    }
    assert names(load_graph(db, "domain")) == ["file://", "one.co.uk", "two.co.uk"]


def test_a_graph_that_will_not_fit_is_refused_before_it_is_read(db, config):
    store_pages(db, [page(number, *range(200)) for number in range(100)])
    with pytest.raises(WebmineError, match=r"100 pages, about 20,000 links.*--engine spark"):
        load_graph(db, config=config.replace(WEBMINE_GRAPH_MEMORY_MB=1))


def test_unknown_choices_are_named(db):
    with pytest.raises(UsageError, match="no level 'site'"):
        load_graph(db, "site")
    with pytest.raises(UsageError, match="no option 'external'"):
        load_graph(db, external=True)


def test_statistics(db):
    links = {"in": ["x", "tendril"], "x": ["y"], "y": ["z"], "z": ["x", "out1"], "out1": ["out2"]}
    store_pages(
        db, [page(name, *links.get(name, ())) for name in {*links, "out2", "tendril", "island"}]
    )
    facts = graph_statistics(db)
    assert (facts["nodes"], facts["edges"], facts["dangling"]) == (8, 7, 3)
    assert facts["bow_tie"] == {"core": 3, "in": 1, "out": 2, "rest": 2}
    assert facts["in_degree"] == {"mean": 7 / 8, "max": 2, "distribution": [[0, 2], [1, 5], [2, 1]]}
    assert facts["out_degree"]["distribution"] == [[0, 3], [1, 3], [2, 2]]
    assert facts["weak_components"] == {"count": 2, "largest": 7, "distribution": [[1, 1], [7, 1]]}
    assert facts["strong_components"]["distribution"] == [[1, 5], [3, 1]]


def test_statistics_of_an_empty_crawl(db):
    facts = graph_statistics(db)
    assert facts["bow_tie"] == {"core": 0, "in": 0, "out": 0, "rest": 0}
    assert facts["in_degree"] == {"mean": 0, "max": 0, "distribution": []}


def test_broken_links_come_with_the_pages_that_hold_them(db):
    store_pages(
        db,
        [
            page("a", "gone", "moved", "slow", "private", "queued"),
            page("b", Link(url("gone"), nofollow=True)),
            page("c", "moved", "a"),
        ],
    )
    store_url(db, "gone", reason="gone", status=404)
    store_url(db, "unlinked", reason="gone", status=404)
    store_url(db, "slow", reason="timeout", failures=3)
    store_url(db, "private", reason="robots")
    store_url(db, "a", stored=True, status=503, failures=1)
    store_redirect(db, "moved", "gone")
    broken = graph_statistics(db, limit=2)["broken_links"]
    assert (broken["count"], broken["urls"]) == (4, 2)
    assert graph_statistics(db, limit=2, fold=False)["broken_links"] == broken
    assert broken["targets"] == [
        {
            "url": url("gone"),
            "reason": "gone",
            "status": 404,
            "count": 3,
            "pages": [url("a"), url("b")],
        },
        {"url": url("slow"), "reason": "timeout", "status": None, "count": 1, "pages": [url("a")]},
    ]


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, webmine.graph; print({'igraph', 'scipy', 'pyarrow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
