import gc
import multiprocessing
import os
import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import quote

import meilisearch
import pytest

from tests.support.indexes import names, page
from tests.support.pages import store_pages
from tests.support.profiler import collections_read, named_uri
from tests.support.project import Project
from tests.support.site import html, prose
from webmine import servers
from webmine.crawl.postprocess import finish
from webmine.errors import UsageError, WebmineError
from webmine.graph import rank_crawl
from webmine.models import Link
from webmine.search import Searcher, drop_index, index_crawl
from webmine.search.backends import open_engine
from webmine.search.embedded import TantivyWriter
from webmine.search.engine import IndexState
from webmine.search.follower import follow
from webmine.search.indexing import catch_up
from webmine.search.suggestions import Suggester
from webmine.store import changes as feed
from webmine.store.database import open_database
from webmine.store.index_state import writer_lease
from webmine.store.pages import remove_pages
from webmine.store.sketches import set_marks
from webmine.urls.normalize import url_id

SPIDER = """
import scrapy

def size(page):
    return str(len(page.text))

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def sizes(page):
    if "poison" in page.text:
        raise ValueError("unreadable")
    return ["long" if len(page.text) > 10 else "short", len(page.links)]


def changes(summary):
    return summary.added, summary.updated, summary.removed, summary.indexed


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
    assert changes(index_crawl(db, config)) == (1, 3, 2, 4)  # One is for its new rank.
    assert sorted(names(Searcher(config).search("tide"))) == ["edit", "new", "same", "to"]
    assert names(Searcher(config).search("lighthouse")) == ["to"]

    stepwise = scores(config, "tide storm lighthouse")
    assert index_crawl(db, config, rebuild=True).rebuilt
    assert scores(config, "tide storm lighthouse") == stepwise


def test_the_end_of_a_run_compares_only_the_pages_that_changed(db, config):
    config = config.replace(WEBMINE_MONGO_URI=named_uri(config))
    db = open_database(config)
    store_pages(db, [page(name, f"tide {name}") for name in ("same", "edit", "gone")])
    assert finish(db, config) == 3
    db.database.command("profile", 2)
    assert finish(db, config, changed=False) == 3
    db.database.command("profile", 0)
    read = collections_read(db)
    assert "changes" in read
    assert not read & {"ranks", "inlinks"}

    store_pages(db, [page("edit", "storm", title="Storm")])
    remove_pages(db, {url_id(page("gone").url): 0})
    seen = []
    assert changes(index_crawl(db, config, progress=seen.append, by_feed=True)) == (0, 1, 1, 2)
    assert seen == [1]
    suggested = Suggester(config, Searcher(config)).suggest("storn")
    assert [each.title for each in suggested] == ["Storm"]


def test_removed_pages_barely_move_a_common_word_s_idf_and_never_a_total(db, config):
    store_pages(db, [page(n, "tide" if n < 1100 else "sand") for n in range(1500)])
    index_crawl(db, config)
    db.pages.delete_many({"_id": {"$in": [url_id(page(n).url) for n in range(1100, 1140)]}})
    index_crawl(db, config)
    searcher = Searcher(config)
    assert [searcher.search(text).total for text in ("tide", "sand")] == [1100, 360]
    assert searcher.search("tide ebb").any_total == 1100
    for word, least, most in (("tide", 1100 * 0.95, 1100 * 1.05), ("sand", 360, 360)):
        [hit] = searcher.search(word, limit=1, explain=True).hits
        assert least <= hit.explanation[0].parts["pages_with_word"] <= most


@pytest.mark.parametrize("folder", ["docs", "Ünï/日本語", "a.b+(c)", "x" * 1500])
def test_a_site_filter_takes_its_path_as_plain_text(db, config, folder):
    paths = [f"{folder}/in", f"{folder[:-1]}_/out", f"other/{folder}/out"]
    store_pages(db, [page(f"site.example/{quote(path)}", "tide") for path in paths])
    [hit] = Searcher(config).search(f'tide site:"site.example/{folder}/"').hits
    assert hit.url.endswith("/in")


def test_searches_see_one_whole_version_while_the_index_changes(db, config):
    def publish(version):
        store_pages(db, [page(number, f"tide v{version}") for number in range(20)])
        index_crawl(db, config, rebuild=version % 2 == 0)

    publish(0)
    searcher, seen = Searcher(config, follow=False), set()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [publish(version) for version in (1, 2, 3)])
        while not writing.done():
            results = searcher.search("tide", limit=50)
            assert (results.total, len(results.hits)) == (20, 20)
            seen.add(searcher.search("v1").total)
        writing.result()
    assert seen <= {0, 20}
    assert searcher.search("v3").total == 20


def test_an_old_version_of_the_index_is_freed_without_a_collection(db, config):
    store_pages(db, [page("a", "tide")])
    searcher = Searcher(config)
    gc.disable()
    try:
        assert searcher.search("tide").total == 1
        old = weakref.ref(searcher._latest.readers[0])
        store_pages(db, [page("b", "tide moon")])
        assert searcher.search("tide").total == 2
        assert old() is None
    finally:
        gc.enable()


def test_two_indexers_take_turns(db, config):
    store_pages(db, [page(number, "tide") for number in range(20)])
    with ThreadPoolExecutor(2) as pool:
        summaries = list(pool.map(lambda _: index_crawl(db, config), range(2)))
    assert sorted(summary.added for summary in summaries) == [0, 20]


def index_until_killed(config):
    TantivyWriter.commit = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    index_crawl(open_database(config), config.replace(WEBMINE_MEILI=False))


@pytest.mark.slow
def test_what_a_killed_indexer_wrote_is_never_seen(db, config):
    store_pages(db, [page("a", "tide")])
    index_crawl(db, config)
    store_pages(db, [page("a", "storm"), page("b", "storm")])
    process = multiprocessing.get_context("spawn").Process(target=index_until_killed, args=[config])
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert names(Searcher(config, follow=False).search("tide OR storm")) == ["a"]
    assert [Searcher(config).search(word).total for word in ("tide", "storm")] == [0, 2]


def die_with_the_lease(config):
    with writer_lease(open_database(config), threading.Event(), wait=True):
        os.kill(os.getpid(), signal.SIGKILL)


def test_a_writers_lease_ends_with_its_process(db, config, caplog):
    process = multiprocessing.get_context("spawn").Process(target=die_with_the_lease, args=[config])
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    (stopped := threading.Event()).set()
    with writer_lease(db, stopped, wait=True) as first:
        assert (bool(first), caplog.text) == (True, "")
        with writer_lease(db, stopped, wait=True) as second:
            assert second is None
    assert "Another process is indexing" in caplog.text


def test_a_search_follows_writes_removals_marks_and_links(db, config):
    searcher = Searcher(config)
    store_pages(db, [page(name, "tide") for name in "abc"])
    assert names(searcher.search("tide")) == ["a", "b", "c"]
    remove_pages(db, {url_id(page("a").url): 0})
    set_marks(db, {url_id(page("b").url): page("c").url})
    store_pages(db, [page("d", "tide", links=[Link(page("c").url, ("moon",))])])
    assert sorted(names(searcher.search("tide"))) == ["c", "d"]
    rank_crawl(db, config)
    assert names(searcher.search("moon")) == ["c"]


def test_the_feed_names_a_slow_write_again_and_notices_a_rollback(db):
    slow, quick = b"s" * 16, b"q" * 16
    start, _ = feed.changes_since(db, None)
    with feed.recording(db, [slow]):
        with feed.recording(db, [quick]):
            pass
        during, ids = feed.changes_since(db, start)
        assert ids == {slow, quick}
    after, ids = feed.changes_since(db, during)
    assert (ids, feed.has_changed(db, after)) == ({slow}, False)
    db.database.changes.delete_one({"_id": 2})
    with feed.recording(db, [slow]):
        pass
    assert feed.changes_since(db, after)[1] is None


def test_a_damaged_index_is_built_anew(db, config):
    store_pages(db, [page("a", "tide")])
    index_crawl(db, config)
    [meta] = (servers.home(config) / "indexes").glob(f"{db.name}.*/*/meta.json")
    meta.write_text("{")
    assert Searcher(config).search("tide").total == 1


def test_the_first_release_s_index_is_replaced_and_cleared_away(db, config):
    store_pages(db, [page("a", "tide", meta={"author": "Zoe"})])
    uid = f"webmine_{db.name}_{db.uid}_0123abcd"
    client = meilisearch.Client(*servers.meili_servers(config)[0])
    client.wait_for_task(client.create_index(uid).task_uid, timeout_in_ms=120_000)
    db.database.index_0123abcd_entries.insert_one({})
    db.set_note("index", builds=[uid], live={"uid": uid, "fields": {"by": "meta:author"}})
    assert names(Searcher(config).search("tide by:zoe")) == ["a"]
    assert uid not in client.get_all_stats()["indexes"]
    assert "index_0123abcd_entries" not in db.database.list_collection_names()


@pytest.mark.slow
@pytest.mark.parametrize("in_project", [False, True])
def test_the_index_follows_a_running_crawl(webmine, db, config, serve, in_project):
    engine, held = open_engine(db, config), []

    def slow(_request):
        deadline = time.monotonic() + 30
        while not (engine.reader() and engine.reader().pages) and time.monotonic() < deadline:
            time.sleep(0.1)
        held.append(engine.reader() and engine.reader().pages)
        return html("Slow", text=prose(2))

    site = serve({"/": html("Home", "/slow", text=prose(1)), "/slow": slow})
    if in_project:
        # From a subfolder, as in an egg, only the crawler's own path has the field's function.
        project = Project(webmine, SPIDER, "WEBMINE_INDEX_INTERVAL = 0.2")
        webmine.run("inject", site.url())
        webmine.run("index", '-sFIELDS={"size": "shop.spiders.own.size"}', module="webmine")
        webmine.folder /= "shop"
        project.crawl("own", "out", f"-aurl={site.url()}")
    else:
        webmine.run("crawl", site.url(), "--delay", 0, "-s", "INDEX_INTERVAL=0.2")
    assert held == [1]


@pytest.mark.parametrize("address", ["localhost:7700", "http://127.0.0.1:port", "http://["])
def test_a_wrong_address_is_named(db, config, address):
    with pytest.raises(UsageError, match="write http://HOST:PORT"):
        index_crawl(db, config.replace(WEBMINE_MEILI_URL=address))
    assert index_crawl(db, config).rebuilt


def test_dropping_leaves_nothing(db, config):
    store_pages(db, [page("a", "tide")])
    index_crawl(db, config)
    drop_index(db, config)
    client = meilisearch.Client(*servers.meili_servers(config)[0])
    assert f"webmine_{db.name}" not in client.get_all_stats()["indexes"]
    assert not list((servers.home(config) / "indexes").glob(f"{db.name}.*"))


def open_until(is_done, config):
    db = open_database(config)
    while not is_done.is_set():
        open_engine(db, config).reader()


@pytest.mark.slow
def test_an_index_can_be_dropped_while_a_status_page_opens_it(db, config):
    spawn, engine = multiprocessing.get_context("spawn"), open_engine(db, config)
    is_done, state = spawn.Event(), IndexState(feed.changes_since(db, None)[0], {})
    (looking := spawn.Process(target=open_until, args=[is_done, config], daemon=True)).start()
    try:
        for _ in range(200):
            with engine.writer(wait=True) as writer:
                writer.commit(state)
            engine.drop()
    finally:
        is_done.set()
    looking.join()
    assert (looking.exitcode, engine.reader()) == (0, None)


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


def test_a_search_that_waits_for_the_first_index_keeps_its_fields(db, config, monkeypatch):
    config = config.replace(WEBMINE_MEILI=False)
    store_pages(db, [page("a", "tide", meta={"by": "Zoe"})])
    engine = open_engine(db, config)
    writer = engine.writer

    @contextmanager
    def after_the_command(*, wait):
        index_crawl(db, config.replace(WEBMINE_FIELDS={"by": "meta:by"}))
        with writer(wait=wait) as ours:
            yield ours

    monkeypatch.setattr(engine, "writer", after_the_command)
    catch_up(db, config, engine)
    assert engine.reader().state.fields == {"by": "meta:by"}


def test_following_outlives_any_failure_and_reports_it_once():
    outcomes = iter([OSError("full"), OSError("full"), None, WebmineError("Down."), SystemExit()])

    def work():
        if error := next(outcomes):
            raise error

    with pytest.raises(SystemExit):
        follow(work, 0, (warnings := []).append)
    assert warnings == ["The index could not be updated (OSError: full).", "Down."]
