import networkx as nx
import pytest

from tests.support.graphs import (
    page,
    random_graph,
    short,
    store_graph,
    store_redirect,
    store_url,
    url,
)
from tests.support.pages import store_pages
from webmine.graph import invert_links, links_to, query_hits, rank, spill
from webmine.models import Link
from webmine.store.inlinks import Inlink, anchors_of, count_inlinks, inlinks, iter_inlinks
from webmine.urls.normalize import url_id


def link(name, *anchors, nofollow=False):
    return Link(url(name), anchors, nofollow=nofollow)


def test_in_links_carry_anchors_and_follow_aliases(db, config):
    store_pages(
        db,
        [
            page(
                "a",
                link("b", "Bee", ""),
                link("old", "Old", "Bee"),
                link("far.example/", "x" * 999),
            ),
            page("b", link("b", "self"), link("copy", "print")),
            page("copy", link("a", "home"), duplicate_of=url("b")),
            page("c", link("copy", "Bee")),
            page("spam", link("b", "pills", nofollow=True)),
        ],
    )
    store_redirect(db, "old", "b")
    inversion = invert_links(db, config)
    assert (inversion.targets, inversion.links) == (3, 5)
    for name in ("b", "old", "copy"):
        assert inlinks(db, url(name)) == [
            Inlink(url("a"), ("Bee", "Old"), False),
            Inlink(url("c"), ("Bee",), False),
            Inlink(url("spam"), ("pills",), True),
        ]
    ids = [url_id(url(name)) for name in ("b", "old", "a", "c")]
    votes = [("Bee", 2), ("Old", 1)]
    assert anchors_of(db, ids) == {ids[0]: votes, ids[1]: votes, ids[2]: []}
    assert inlinks(db, url("far.example/"))[0].anchors == ("x" * 300,)
    assert (inlinks(db, url("c")), count_inlinks(db, url("c"))) == ([], 0)


def test_a_lone_surrogate_in_a_stored_anchor_is_replaced(db, config):
    several = link("c", "z\ud800", "z\udfff", "soft\xadhyphen")
    store_pages(db, [page("a", link("c", "z\ud800")), page("b", several)])
    invert_links(db, config)
    assert [each.anchors for each in inlinks(db, url("c"))] == [("z?",), ("z?", "soft\xadhyphen")]
    assert links_to(db, config, url("c")).anchors == [("z?", 2), ("soft\xadhyphen", 1)]


def test_a_target_that_is_linked_only_through_aliases_has_its_own_name(db, config):
    store_pages(db, [page("a", "old", "copy"), page("b"), page("copy", duplicate_of=url("b"))])
    store_redirect(db, "old", "new")
    invert_links(db, config)
    assert sorted(short(target) for target, _ in iter_inlinks(db)) == ["b", "new"]


def test_any_slice_of_many_in_links(db, config):
    store_pages(db, [page(number, link("popular", "here")) for number in range(2300)])
    found = links_to(db, config, "HTTP://SITE.example/popular#top", limit=3)
    assert (found.total, found.anchors, len(found.links)) == (2300, [("here", 2300)], 3)
    every = sorted(url(number) for number in range(2300))
    for skip, limit in [
        (0, None),
        (499, 2),
        (500, 500),
        (990, 1100),
        (2290, 50),
        (2300, 1),
        (7, 0),
    ]:
        assert [each.url for each in inlinks(db, url("popular"), limit, skip)] == every[skip:][
            :limit
        ]


def test_inversion_through_the_disk_gives_the_same(db, config, monkeypatch):
    graph = store_graph(db, random_graph(3))
    monkeypatch.setattr(spill, "RECORDS_PER_PART", 10)
    invert_links(db, config)
    assert {target: [each.url for each in links] for target, links in iter_inlinks(db)} == {
        node: sorted(graph.pred[node]) for node in graph if graph.pred[node]
    }


def test_query_hits_scores_the_base_set(db, config):
    graph = store_graph(db, random_graph(4, most_links=8))
    invert_links(db, config)
    root = [url(number) for number in range(5)]
    base = graph.subgraph({*root}.union(*(nx.all_neighbors(graph, node) for node in root)))
    hubs, authorities = nx.hits(base, max_iter=10_000, tol=1e-14)
    found = query_hits(db, root)
    assert len(base) < len(graph)
    assert found.authority == pytest.approx(authorities, abs=1e-9)
    assert found.hub == pytest.approx(hubs, abs=1e-9)
    assert query_hits(db, []).authority == query_hits(db, [url("absent")]).authority == {}


def test_query_hits_caps_in_links_folds_aliases_and_drops_navigation(db, config):
    fans = [page(f"fan{number}.example/", "old") for number in range(30)]
    store_pages(db, [*fans, page("root", "menu", "unfetched"), page("menu")])
    store_redirect(db, "old", "root")
    invert_links(db, config)
    found = query_hits(db, [url("root")], max_inlinks=10)
    assert (len(found.authority), found.edges, found.internal) == (12, 10, False)
    assert found.authority[url("root")] == 1
    assert found == query_hits(db, [url("old")], max_inlinks=10)
    assert query_hits(db, [url("root")], max_inlinks=10, internal=True).edges == 11


def test_a_typed_route_names_its_own_page_if_the_crawl_has_it(db, config):
    root, route = url(""), url("site.example/#/guide")
    store_pages(db, [page("", "site.example/#/guide"), page("site.example/#/guide"), page("a", "")])
    store_url(db, "site.example/#/guide")
    assert [each.url for each in links_to(db, config, f"{route}#setup").links] == [root]
    assert rank(db, config, personalize=route, store=False).top[0].url == route
    assert links_to(db, config, f"{root}#/other").url == root
