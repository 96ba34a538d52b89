"""The ranked index in a real OpenSearch with two shards. One file, so that one server does."""

import json
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from urllib.parse import quote

import pytest

from tests.search import test_matching as matching
from tests.search import test_semantic as semantic
from tests.support.commands import wait_until
from tests.support.indexes import indexed, names, page
from tests.support.network import self_signed
from tests.support.pages import store_pages
from tests.support.search_cluster import Proxy, install, running_opensearch
from tests.support.site import html, prose
from webmine import servers
from webmine.errors import UsageError, WebmineError
from webmine.graph import rank_crawl
from webmine.models import Link
from webmine.search import Searcher, drop_index, index_crawl
from webmine.search.analysis import Analyzer
from webmine.search.backends import open_engine
from webmine.search.engine import Order, Terms
from webmine.store.database import drop_database, open_database
from webmine.store.index_pages import PageStamp
from webmine.store.pages import remove_pages
from webmine.urls.normalize import url_id
from webmine.web import create_app

pytestmark = pytest.mark.jvm
pytest.importorskip("opensearchpy", reason="the extra webmine[opensearch] is not installed")

LOGIN = "zoë:s3cr/t,@word"


@pytest.fixture(scope="module")
def node():
    try:
        install()
    except WebmineError as error:
        pytest.skip(str(error))
    with running_opensearch() as running:
        yield running


@pytest.fixture
def config(config, node):
    return config.replace(WEBMINE_OPENSEARCH_URL=node.url, WEBMINE_MEILI=False)


@pytest.fixture
def proxy(node):
    yield (running := Proxy(node))
    running.close()


@pytest.fixture(scope="module")
def world(node):
    with matching.random_crawl(WEBMINE_OPENSEARCH_URL=node.url) as (samples, config):
        shards = node.ask("GET", f"_cat/shards/webmine_{config['WEBMINE_CRAWL']}?format=json")
        assert len(shards) == 2
        yield samples, config


def through(proxy, config):
    return config.replace(WEBMINE_OPENSEARCH_URL=f"http://{proxy.host}")


def tides(count):
    return [page(number, f"tide {number}") for number in range(count)]


def indexes(node, name):
    return list(node.ask("GET", f"webmine_{name}.*/_alias"))


@pytest.mark.parametrize(("candidates", "queries"), [(1000, 200), (25, 50)])
def test_random_queries_find_what_brute_force_finds(world, candidates, queries):
    matching.test_random_queries_find_what_brute_force_finds(world, candidates, queries)


def test_totals_and_facets_are_exact_beyond_the_candidates(world):
    matching.test_totals_and_facets_are_exact_beyond_the_candidates(world)


def test_meaning_forgiving_dates_and_editors_rules_hold(node, db, config, model):
    semantic.test_editors_rules_and_the_order_by_date_hold(db, config, model)
    assert node.ask("GET", f"webmine_{db.name}/_count?q=host:town.example")["count"] == 0
    assert not list(servers.home(config).glob(f"indexes/{db.name}.*"))


def test_odd_queries_are_no_error(world):
    searcher = Searcher(world[1])
    for text in matching.ODD_QUERIES:
        results = searcher.search(text)
        assert len(results.hits) <= results.total


def test_own_fields_match_as_in_the_embedded_index(db, config):
    authors = ["Jan van Dijk", "Vanessa Ruiz", "図書館"]
    store_pages(db, [page(n, "tide", meta={"author": each}) for n, each in enumerate(authors)])
    index_crawl(db, config.replace(WEBMINE_FIELDS={"author": "meta:author"}))
    for searcher in map(Searcher, (config, config.replace(WEBMINE_OPENSEARCH_URL=[]))):
        queries = ("author:van", 'author:"van dijk"', "author:va*", "-author:va*", "author:図*")
        found = [sorted(names(searcher.search(each))) for each in queries]
        assert found == [["0"], ["0"], ["0", "1"], ["2"], ["2"]]


def test_a_query_that_uses_up_the_clauses_is_still_ranked(db, config):
    store_pages(db, [*tides(30), page("best", "tide storm")])
    # Each of these is a clause in each of six fields.
    excluded = " ".join(f'-"x{n}"' for n in range(166))
    few = Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=1))
    results = few.search(f"storm tide {excluded}", "any", limit=1)
    assert (names(results), results.total) == (["best"], 31)


def test_top_tens_agree_with_the_embedded_index(node):
    chance, words = random.Random(3), prose("words", 400).split()
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(most):
        return " ".join(chance.choices(words, cum_weights=zipf, k=chance.randint(1, most)))

    urls = [f"h{number % 40}.example/{number}" for number in range(1200)]
    links = ([Link(f"http://{chance.choice(urls[:200])}", (text(2),))] for _ in urls)
    pages = [page(u, text(150), title=text(5), links=to) for u, to in zip(urls, links, strict=True)]
    with indexed(pages, ranked=True, WEBMINE_OPENSEARCH_URL=node.url) as config:
        local = config.replace(WEBMINE_OPENSEARCH_URL=[])
        remote, embedded, shared, large = Searcher(config), Searcher(local), 0, 0
        for _ in range(40):
            query = text(3)
            ours, theirs = remote.search(query, "any"), embedded.search(query, "any")
            assert (ours.total, ours.facets) == (theirs.total, theirs.facets)
            scores = {hit.url: hit.score for hit in theirs.hits}
            both = [hit for hit in ours.hits if hit.url in scores]
            assert [hit.score for hit in both] == pytest.approx([scores[hit.url] for hit in both])
            shared, large = shared + len(both), large + (ours.total > 400)
        assert large > 20
        assert shared >= 0.9 * 400

        reader = open_engine(open_database(config), config).reader()
        order = Order("score", [(Terms("body_words", (words[0],)), 1.0)])
        records, count = reader.best(Terms("language", ("en",)), order, 5000)
        assert len(set(records)) == count == 1200


def test_updates_and_new_ranks_reach_a_searcher_with_no_local_state(node, db, config):
    store_pages(db, [page(name, f"tide {name}") for name in ("same", "edit", "gone")])
    assert index_crawl(db, config).added == 3
    searcher = Searcher(config)
    assert searcher.search("tide").total == 3
    store_pages(db, [page("edit", "storm", title="Café", links=[Link(page("same").url, ())])])
    remove_pages(db, {url_id(page("gone").url): 1})
    assert (names(searcher.search("tide")), names(searcher.search("sto*"))) == (["same"], ["edit"])
    assert searcher.search("stomr").suggestion == "storm"
    rank_crawl(db, config)
    assert searcher.search("tide", rank="pagerank").hits[0].score > 1
    summary = index_crawl(db, config)
    assert (summary.added, summary.updated, summary.removed, summary.indexed) == (0, 0, 0, 2)
    assert not list(servers.home(config).glob(f"indexes/{db.name}.*"))

    [hit] = node.ask("GET", f"webmine_{db.name}/_search?q=text:storm")["hits"]["hits"]
    readable = {"url": page("edit").url, "title": "Café", "text": "storm", "language": "en"}
    assert readable.items() <= hit["_source"].items()
    assert not any(key.startswith("webmine") for key in hit["_source"])


def test_a_process_that_never_writes_follows_a_crawl_that_is_made_anew(db, config):
    store_pages(db, tides(2))
    index_crawl(db, config)
    engine = open_engine(db, config)
    assert engine.reader().pages == 2
    drop_index(db, config)
    drop_database(db)
    store_pages(open_database(config, create=True), tides(3))
    index_crawl(db, config)
    wait_until(lambda: (reader := engine.reader()) and reader.pages == 3, 5)


def test_a_rebuild_swaps_the_alias_and_a_failed_one_changes_nothing(node, proxy, db, config):
    store_pages(db, tides(5))
    index_crawl(db, config)
    [first], totals = indexes(node, db.name), []
    proxy.fault = lambda path, _: path.startswith("/_aliases") and (500, "{}")
    with pytest.raises(WebmineError, match="status 500"):
        index_crawl(db, through(proxy, config), rebuild=True)
    assert list(node.ask("GET", f"_alias/webmine_{db.name}")) == [first]

    assert len(indexes(node, db.name)) == 2
    index_crawl(db, config)
    assert indexes(node, db.name) == [first]

    proxy.fault = lambda *_: totals.append(Searcher(config).search("tide").total)
    index_crawl(db, through(proxy, config).replace(WEBMINE_OPENSEARCH_SHARDS=1), rebuild=True)
    [second] = indexes(node, db.name)
    assert list(node.ask("GET", f"_alias/webmine_{db.name}")) == [second] != [first]
    assert set(totals) == {5}


def test_bulk_indexing_backs_off_for_a_request_and_for_an_item(proxy, db, config):
    times = []

    def busy(path, body):
        if "_bulk" not in path:
            return None
        times.append(time.monotonic())
        if len(times) != 2:
            return len(times) == 1 and (429, "{}")
        action, _, rest = body.split(b"\n", 2)
        answer = json.loads(proxy.pass_on("POST", path, rest)[1])
        answer["items"].insert(0, {"index": json.loads(action)["index"] | {"status": 429}})
        return 200, json.dumps(answer)

    proxy.fault = busy
    store_pages(db, tides(5))
    assert index_crawl(db, through(proxy, config)).indexed == 5
    assert len(times) == 3
    assert times[1] - times[0] >= 0.25
    assert times[2] - times[1] >= 0.5

    refusals = [(429, "{}")] * 2
    proxy.fault = lambda path, _: "_search" in path and refusals and refusals.pop()
    assert Searcher(through(proxy, config)).search("tide").total == 5
    assert not refusals


def test_bulk_requests_shrink_to_what_a_proxy_takes(proxy, db, config):
    proxy.fault = lambda path, body: "_bulk" in path and len(body) > 5000 and (413, "Too large")
    store_pages(db, tides(20))
    assert index_crawl(db, through(proxy, config)).indexed == 20
    store_pages(db, [page("long", prose("long", 1000))])
    with pytest.raises(WebmineError, match=r"refused http://site\.example/long .*larger requests"):
        index_crawl(db, through(proxy, config))
    proxy.fault = lambda *_: (301, "Moved")
    with pytest.raises(WebmineError, match=r"status 301.*correct WEBMINE_OPENSEARCH_URL"):
        index_crawl(db, through(proxy, config))


def test_a_refused_page_is_named_and_is_sent_again(node, db, config):
    store_pages(db, tides(2))
    index_crawl(db, config)
    store_pages(db, [page("late", "tide late")])
    node.ask("PUT", f"webmine_{db.name}/_settings", **{"index.blocks.write": True})
    with pytest.raises(WebmineError, match=r"refused http://site\.example/late .*blocked"):
        index_crawl(db, config)
    behind = Searcher(config).search("tide")
    assert (behind.total, [note.kind for note in behind.notes]) == (2, ["partial"])
    node.ask("PUT", f"webmine_{db.name}/_settings", **{"index.blocks.write": False})
    assert Searcher(config).search("tide").total == 3


def lose_shards(node, name, *shards):
    [index] = indexes(node, name)
    uuid = node.ask("GET", f"{index}/_settings")[index]["settings"]["index"]["uuid"]
    node.ask("POST", f"{index}/_close?wait_for_active_shards=all")
    for shard in shards:
        shutil.rmtree(node.data / "nodes" / "0" / "indices" / uuid / str(shard) / "index")
    node.ask("POST", f"{index}/_open?wait_for_active_shards=0")
    node.ask("GET", f"_cluster/health/{index}?wait_for_active_shards={2 - len(shards)}")


def test_an_index_that_lost_every_shard_can_be_rebuilt(node, db, config):
    store_pages(db, tides(5))
    index_crawl(db, config)
    lose_shards(node, db.name, 0, 1)
    for fails in (lambda: Searcher(config).search("tide"), lambda: index_crawl(db, config)):
        with pytest.raises(WebmineError, match="--rebuild"):
            fails()
    index_crawl(db, config, rebuild=True)
    assert Searcher(config).search("tide").total == 5


def test_a_lost_shard_gives_a_note_until_the_index_is_rebuilt(node, db, config):
    store_pages(db, tides(20))
    index_crawl(db, config)
    searcher = Searcher(config)
    lose_shards(node, db.name, 1)
    results = searcher.search("tide")
    assert 0 < results.total < 20
    assert (results.total_is_exact, [note.kind for note in results.notes]) == (False, ["partial"])
    with pytest.raises(WebmineError, match="OpenSearch at"):
        index_crawl(db, config)
    index_crawl(db, config, rebuild=True)
    results = searcher.search("tide")
    assert (results.total, results.notes) == (20, [])


def test_writers_take_turns_and_one_that_lost_its_lease_overwrites_nothing(node, proxy, db, config):
    store_pages(db, tides(3))
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: Searcher(config).search("tide").total, range(3))) == {3}
    assert len(indexes(node, db.name)) == 1

    def overtake(path, _):
        if "_bulk" in path:
            db.meta.update_one({"_id": "lock:opensearch"}, {"$set": {"holder": "", "until": None}})
            store_pages(db, [page(0, "tide newer")])
            index_crawl(db, config)

    proxy.fault = overtake
    engine, older = open_engine(db, through(proxy, config)), page(0, "tide older")
    with engine.writer(wait=True) as writer:
        with open_engine(db, config).writer(wait=False) as second:
            assert second is None
        writer.put(Analyzer().analyze(older, PageStamp(url_id(older.url), b"", 1, []), {}))
        with pytest.raises(WebmineError, match="took over"):
            writer.commit(engine.reader().state)
    node.ask("POST", f"webmine_{db.name}/_refresh")
    assert [Searcher(config).search(word).total for word in ("older", "newer")] == [0, 1]


def test_the_commands_work_behind_tls_and_a_login(node, webmine, config, serve, tmp_path):
    proxy = Proxy(node, self_signed(tmp_path / "ca.pem"), LOGIN)
    address = f"https://{quote(LOGIN, safe=':')}@{proxy.host}"
    secure = {"WEBMINE_OPENSEARCH_URL": address, "WEBMINE_CA_FILE": str(tmp_path / "ca.pem")}
    flags = [word for item in secure.items() for word in ("-s", "=".join(item))]
    flags += ["-s", "MEILI=0"]
    held = []

    def slow(_request):
        deadline = time.monotonic() + 60
        while not held and time.monotonic() < deadline:
            time.sleep(0.2)
            count = node.ask("GET", f"webmine_{webmine.name}.*/_count")["count"]
            held.extend([count] * count)
        return html("Slow", text=f"tide {prose(2)}")

    site = serve({"/": html("Home", "/slow", text=f"tide {prose(1)}"), "/slow": slow})
    quick = ("--delay", 0, "-s", "INDEX_INTERVAL=0.2", "-s", "LOG_LEVEL=DEBUG")
    shown = webmine.run("crawl", site.url(), *quick, *flags).stderr
    assert held == [1]
    assert node.ask("GET", f"webmine_{webmine.name}/_count")["count"] == 2
    assert webmine.json("search", "tide", *flags)["total"] == 2
    served = create_app(config.replace(**secure)).test_client().get("/search?q=tide")
    assert site.url("/slow") in served.text

    for wrong, message in [
        (f"OPENSEARCH_URL={address.replace('s3cr', 's3cr3')}", "refuses the login"),
        (f"OPENSEARCH_URL=https://{LOGIN}@{proxy.host}", "percent-encoded"),
        ("CA_FILE=", "name its certificate authority in WEBMINE_CA_FILE"),
        (f"OPENSEARCH_URL={site.url()}", "correct WEBMINE_OPENSEARCH_URL"),
    ]:
        done = webmine.run("search", "tide", *flags, "-s", wrong, expect=None)
        assert (bool(done.returncode), done.stderr.count("\n")) == (True, 1), done.stderr
        assert message in done.stderr
        shown += done.stderr
    database = open_database(config).database
    stored = [list(database[each].find()) for each in database.list_collection_names()]
    assert "s3cr" not in shown + repr(stored)

    webmine.run("crawls", "delete", webmine.name, "--yes", *flags)
    assert indexes(node, webmine.name) == []
    proxy.close()


def test_a_cluster_that_is_down_is_named_and_another_node_is_tried(node, db, config):
    (down := Proxy(node)).close()
    with pytest.raises(WebmineError, match=f"^OpenSearch at {down.host} does not answer"):
        index_crawl(db, config.replace(WEBMINE_OPENSEARCH_URL=f"http://me:secret@{down.host}"))
    store_pages(db, tides(2))
    both = config.replace(WEBMINE_OPENSEARCH_URL=f"http://{down.host},{node.url}")
    assert Searcher(both).search("tide").total == 2


def test_a_missing_extra_is_named(db, config, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    with pytest.raises(UsageError, match=r"pip install 'webmine\[opensearch\]'"):
        Searcher(config)
