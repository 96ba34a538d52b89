from datetime import UTC, datetime

import networkx as nx
import pytest
from bson import ObjectId

from tests.support.graphs import page, random_graph, rank_of, store_graph, store_redirect, url
from tests.support.pages import store_pages
from webmine.errors import UsageError
from webmine.graph import rank, rank_crawl
from webmine.store.bulk import replace_collection
from webmine.store.pages import find_page, iter_pages
from webmine.store.ranks import Rank, top_ranks
from webmine.urls.normalize import url_id


def test_a_crawls_stored_ranks_agree_with_networkx(db, config):
    graph = store_graph(db, random_graph(1))
    ranking = rank_crawl(db, config)
    expected = nx.pagerank(graph, tol=1e-14, max_iter=1000)
    assert {each.url: each.pagerank for each in iter_pages(db)} == pytest.approx(expected)
    assert (ranking.nodes, ranking.edges) == (len(graph), graph.number_of_edges())
    assert ranking.top == top_ranks(db)
    assert db.note("ranks")["max_pagerank"] == pytest.approx(max(expected.values()))
    by_degree = rank(db, config, by="in_degree", top=0).top
    assert [(each.url, each.in_degree) for each in by_degree] == sorted(
        graph.in_degree, key=lambda pair: (-pair[1], pair[0])
    )


def test_empty_and_one_page_crawls(db, config):
    assert rank_crawl(db, config).top == []
    store_pages(db, [page("only", "only")])
    assert rank_crawl(db, config).top == [Rank(url("only"), 1.0, 0.0, 0.0, 0)]


def test_duplicates_and_redirects_answer_with_their_targets_rank(db, config):
    store_pages(db, [page("a", "copy"), page("b"), page("copy", duplicate_of=url("b"))])
    store_redirect(db, "old", "b")
    best = rank(db, config).top[0]
    assert best.url == url("b")
    assert rank_of(db, url("copy")) == rank_of(db, url("old")) == best
    assert find_page(db, url("copy")).pagerank == best.pagerank
    assert len(top_ranks(db)) == 2


def test_personalised_ranks_follow_aliases_and_warn_of_strangers(db, config):
    graph = store_graph(db, random_graph(2))
    store_redirect(db, "old", 5)
    favourites = [url("old"), url(5), f" {url(9)}#part", url("absent")]
    ranking = rank(db, config, personalize=favourites, damping=0.7, top=0)
    expected = nx.pagerank(graph, 0.7, {url(5): 1, url(9): 1}, tol=1e-14, max_iter=1000)
    assert {each.url: each.pagerank for each in ranking.top} == pytest.approx(expected, abs=1e-9)
    assert ranking.warnings[0].startswith("1 of 4 URLs")


def test_only_the_page_graph_replaces_stored_ranks(db, config):
    store_pages(db, [page("a", "b", "other.example/"), page("b"), page("other.example/")])
    stored = rank(db, config).top
    hosts = rank(db, config, level="host", personalize=["http://other.example/x"])
    assert [(each.url, each.pagerank) for each in hosts.top] == [
        ("other.example", 1),
        ("site.example", 0),
    ]
    rank(db, config, damping=0.1, store=False)
    assert top_ranks(db) == stored
    db.pages.delete_one({"_id": url_id(url("b"))})
    rank(db, config)
    assert rank_of(db, url("b")) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"damping": 1}, "below 1"),
        ({"damping": float("nan")}, "below 1"),
        ({"by": "fame"}, "no score 'fame'"),
        ({"top": -1}, "or more"),
        ({"personalize": [url("absent")]}, "No URL to personalise from"),
        ({"personalize": "no url"}, "is not a URL"),
        ({"level": "host", "feed_frontier": True}, "ranks of pages"),
    ],
)
def test_wrong_arguments_are_refused(db, config, arguments, message):
    with pytest.raises(UsageError, match=message):
        rank(db, config, **arguments)


def test_readers_see_the_old_collection_until_the_new_one_is_whole(db):
    replace_collection(db, "ranks", [{"_id": "old"}])
    db.database.create_collection(
        f"ranks.draft.{ObjectId.from_datetime(datetime(2020, 1, 1, tzinfo=UTC))}"
    )

    def failing():
        yield from ({"_id": number} for number in range(3000))
        assert list(db.ranks.find()) == [{"_id": "old"}]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replace_collection(db, "ranks", failing())
    assert list(db.ranks.find()) == [{"_id": "old"}]
    assert [name for name in db.database.list_collection_names() if "draft" in name] == []
