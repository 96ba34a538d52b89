import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import meilisearch
import pytest

from tests.support.indexes import names, page
from tests.support.pages import store_pages
from webmine import servers
from webmine.errors import UsageError, WebmineError
from webmine.graph import rank_crawl
from webmine.models import Link
from webmine.search import Searcher, drop_index, index_crawl
from webmine.search.engine import Engine
from webmine.search.results import NotIndexedError
from webmine.store.index_state import IndexLease, live_state
from webmine.urls.normalize import url_id


def sizes(page):
    if "poison" in page.text:
        raise ValueError("unreadable")
    return ["long" if len(page.text) > 10 else "short", len(page.links)]


def changes(summary):
    return summary.added, summary.updated, summary.removed, summary.indexed


def meili_indexes(db, config):
    client = meilisearch.Client(*servers.meili_servers(config)[0])
    return [uid for uid in client.get_all_stats()["indexes"] if db.name in uid]


def scores(config, query):
    return [(hit.url, hit.score) for hit in Searcher(config).search(query, "any").hits]


def test_an_empty_crawl_can_be_indexed_and_searched(db, config):
    assert changes(index_crawl(db, config)) == (0, 0, 0, 0)
    assert Searcher(config).search("tide OR -sand").total == 0


def test_only_changes_are_indexed_and_the_result_equals_a_rebuild(db, config):
    store_pages(db, [page(name, f"tide {name}") for name in ("same", "edit", "gone", "copy", "to")])
    rank_crawl(db, config)
    assert changes(index_crawl(db, config)) == (5, 0, 0, 5)
    assert changes(index_crawl(db, config)) == (0, 0, 0, 5)

    new = page("new", "tide", links=[Link(page("to").url, ("lighthouse",))])
    copy = page("copy", "tide", duplicate_of=new.url)
    store_pages(db, [page("edit", "tide and a longer storm"), copy, new])
    db.pages.delete_one({"_id": url_id(page("gone").url)})
    rank_crawl(db, config)
    assert changes(index_crawl(db, config)) == (1, 2, 2, 4)
    assert sorted(names(Searcher(config).search("tide"))) == ["edit", "new", "same", "to"]
    assert names(Searcher(config).search("lighthouse")) == ["to"]

    stepwise = scores(config, "tide storm lighthouse")
    assert index_crawl(db, config, rebuild=True).rebuilt
    assert scores(config, "tide storm lighthouse") == stepwise
    assert meili_indexes(db, config) == [live_state(db).uid]


def test_searches_see_one_whole_version_while_the_index_changes(db, config):
    def publish(version):
        store_pages(db, [page(number, f"tide v{version}") for number in range(20)])
        index_crawl(db, config, rebuild=version % 2 == 0)

    publish(0)
    searcher, seen = Searcher(config), set()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [publish(version) for version in (1, 2, 3)])
        while not writing.done():
            results = searcher.search("tide", limit=50)
            assert (results.total, len(results.hits)) == (20, 20)
            seen.add(searcher.search("v1").total)
        writing.result()
    assert seen <= {0, 20}
    assert searcher.search("v3").total == 20


def test_two_indexers_take_turns(db, config):
    store_pages(db, [page(number, "tide") for number in range(20)])
    with ThreadPoolExecutor(2) as pool:
        summaries = list(pool.map(lambda _: index_crawl(db, config), range(2)))
    assert sorted(summary.added for summary in summaries) == [0, 20]


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_failed_task_leaves_the_live_index_alone(db, config, monkeypatch, rebuild):
    store_pages(db, [page("a", "tide")])
    index_crawl(db, config)
    store_pages(db, [page("a", "storm"), page("b", "storm")])
    add = Engine.add

    def add_with_a_bad_id(engine, documents):
        add(engine, documents)
        add(engine, [{"key": "http://no.id/"}])

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "add", add_with_a_bad_id)
        with pytest.raises(WebmineError, match="Meilisearch failed a task"):
            index_crawl(db, config, rebuild)
    assert (Searcher(config).search("tide").total, Searcher(config).search("storm").total) == (1, 0)
    assert meili_indexes(db, config) == [live_state(db).uid]
    assert changes(index_crawl(db, config)) == (1, 1, 0, 2)


def test_what_a_killed_indexer_wrote_is_never_seen(db, config, monkeypatch):
    store_pages(db, [page("a", "tide")])
    index_crawl(db, config)
    store_pages(db, [page("a", "storm"), page("b", "storm")])
    with monkeypatch.context() as patch:
        patch.setattr(IndexLease, "publish", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            index_crawl(db, config)
    assert names(Searcher(config).search("tide OR storm")) == ["a"]

    store_pages(db, [page("a", "tide"), page("b", "calm")])
    assert changes(index_crawl(db, config)) == (1, 0, 0, 2)
    assert [Searcher(config).search(word).total for word in ("tide", "storm", "calm")] == [1, 0, 1]


def test_an_index_that_meilisearch_lost_is_named_and_rebuilt(db, config):
    store_pages(db, [page("a", "tide")])
    index_crawl(db, config)
    Engine(servers.meili_servers(config)[0], live_state(db).uid).drop()
    with pytest.raises(WebmineError, match="run `webmine index"):
        Searcher(config).search("tide")
    assert index_crawl(db, config).rebuilt
    assert Searcher(config).search("tide").total == 1


def test_a_proxy_that_is_set_for_crawling_sees_no_indexing(db, config, serve, monkeypatch):
    proxy = serve({})
    monkeypatch.setenv("http_proxy", proxy.url())
    monkeypatch.setenv("no_proxy", "intranet.example")
    store_pages(db, [page("a", "tide")])
    assert index_crawl(db, config).added == 1
    assert proxy.log == []


@pytest.mark.parametrize("address", ["localhost:7700", "http://127.0.0.1:port", "http://["])
def test_a_wrong_address_is_named(db, config, address):
    with pytest.raises(UsageError, match="write http://HOST:PORT"):
        index_crawl(db, config.replace(WEBMINE_MEILI_URL=address))
    assert index_crawl(db, config).rebuilt


def test_dropping_leaves_nothing(db, config):
    store_pages(db, [page("a", "tide")])
    index_crawl(db, config)
    drop_index(db, config)
    assert meili_indexes(db, config) == []
    assert not [name for name in db.database.list_collection_names() if "index" in name]
    with pytest.raises(NotIndexedError):
        Searcher(config).search("tide")


def test_own_fields(db, config):
    first = page("a", "tide", meta={"dc.creator": "Zoë van Dijk"}, fields={"shelf": [7, "B-12"]})
    store_pages(db, [first, page("b", "about van dijk", links=[first.url])])
    fields = {"Author": "meta:DC.Creator", "shelf": "field:shelf", "size": f"{__name__}.sizes"}
    index_crawl(db, config.replace(WEBMINE_FIELDS=fields))
    searcher = Searcher(config)
    for query in ("author:zoe", 'author:"van dijk"', "author:di*", "shelf:b-12", "size:short"):
        assert names(searcher.search(query)) == ["a"], query
    for query in ("dijk", "-author:zoe", "size:1 size:long"):
        assert names(searcher.search(query)) == ["b"], query
    assert searcher.search('author:"dijk van" OR auth* OR shelf:"7 b"').total == 0
    assert searcher.search("tide").hits[0].fields["shelf"] == ["7", "B-12"]

    store_pages(db, [replace(first, text="poison")])
    with pytest.raises(WebmineError, match=r"field 'size' failed on http://site\.example/a"):
        index_crawl(db, config)
    assert names(searcher.search("tide author:zoe")) == ["a"]


@pytest.mark.parametrize("fields", [{"site": "meta:x"}, {"a b": "meta:x"}, {"x": "no.such.thing"}])
def test_a_wrong_field_is_refused(db, config, fields):
    with pytest.raises(UsageError, match="WEBMINE_FIELDS"):
        index_crawl(db, config.replace(WEBMINE_FIELDS=fields))
