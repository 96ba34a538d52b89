import signal
from datetime import UTC, datetime

import pytest

from tests.support.commands import wait_until
from tests.support.pages import NOON
from tests.support.site import Reply, html
from tests.support.stored import pages_by_path, record
from webmine import steps
from webmine.crawl.updater import FrontierUpdater
from webmine.crawl.visit import Steps, Visit
from webmine.crawl.writer import VisitWriter
from webmine.errors import WebmineError
from webmine.frontier.outcome import Outcome
from webmine.models import Fetch, Link, PackedLinks
from webmine.store.batches import finish_rounds, unfinished_rounds
from webmine.store.urls import find_records
from webmine.store.workers import running_step
from webmine.urls.normalize import url_id
from webmine.urls.seeds import Seed


@pytest.mark.slow
def test_wrong_fields_given_to_inject_stop_no_later_command(webmine, serve):
    site = serve({"/": html("home", text="A wombat.") + "<meta name=author content=Ann>"})
    webmine.crawl(site.url())
    webmine.run("index", '-sFIELDS={"by": "meta:author"}')
    webmine.run("inject", site.url(), '-sFIELDS={"title": "meta:author"}')
    assert "are dropped" in webmine.run("index").stderr
    assert "are dropped" not in webmine.run("index").stderr
    assert webmine.json("search", "wombat")["hits"][0]["fields"] == {"by": ["Ann"]}


@pytest.mark.slow
def test_own_fields_wait_for_the_process_that_indexes(webmine, serve):
    site = serve({"/": html("home", text="A wombat.") + "<meta name=author content=Ann>"})
    webmine.run("crawl", site.url(), "--delay=0", "--no-index", '-sFIELDS={"by": "meta:author"}')
    webmine.run("index")
    assert webmine.json("search", "wombat")["hits"][0]["fields"] == {"by": ["Ann"]}
    webmine.run("index", '-sFIELDS={"who": "meta:author"}')
    webmine.run("index")
    assert webmine.json("search", "wombat")["hits"][0]["fields"] == {"who": ["Ann"]}


@pytest.mark.slow
def test_steps_can_be_interrupted_repeated_and_left_for_the_continuous_crawl(webmine, serve, db):
    stalled = {"/b"}

    def answer(hit):
        wait_until(lambda: hit.path not in stalled)
        return Reply(html(hit.path, *{"/a": ["/c", "/d"], "/c": ["/e"]}.get(hit.path, ())))

    site = serve(answer)
    (webmine.folder / "seeds.txt").write_text(f"{site.url('/a')}\tteam=red\n{site.url('/b')}\n")
    assert "2 new URLs" in webmine.run("inject", "seeds.txt", "--delay=0").stdout
    batch = webmine.run("generate").stdout.strip()
    assert f"webmine fetch {batch}" in webmine.run("parse", expect=1).stderr

    fetcher = webmine.start("fetch")
    wait_until(lambda: record(db, site.url("/a"))["state"] == "fetched")
    fetcher.send_signal(signal.SIGTERM)
    fetcher.communicate()
    stalled.clear()
    webmine.run("fetch", batch)
    assert sorted(site.paths) == ["/a", "/b", "/b"]
    assert f"webmine parse {batch}" in webmine.run("updatedb", expect=1).stderr
    webmine.run("parse")
    assert pages_by_path(db)["/a"].fields == {"team": "red"}
    assert record(db, site.url("/c")) is None
    assert "2 pages" in webmine.run("updatedb").stdout
    assert record(db, site.url("/c"))["score"] == 0.5

    webmine.run("generate", "--top-n", 1)
    webmine.run("fetch", "--all")
    webmine.run("crawl", "--no-index")
    assert sorted(site.paths) == ["/a", "/b", "/b", "/c", "/d", "/e"]
    assert len(pages_by_path(db)) == 5
    assert webmine.json("generate", "--add-days", 31, "--top-n", 2)["urls"] == 2
    assert webmine.json("status")["states"] == {"updated": 3, "generated": 2}
    webmine.run("crawl", "--no-index")
    assert "Nothing is due before" in webmine.run("generate").stderr


def test_looking_ahead_keeps_a_refresh_that_waits(webmine, serve):
    site = serve({"/": html("home", "/a", "/b"), "/a": html("a"), "/b": html("b")})
    webmine.crawl(site.url(), "--no-index")
    webmine.run("generate", "--refresh", "--top-n", 1)
    webmine.run("generate", "--add-days", 1, "--top-n", 1)
    assert webmine.json("status")["states"] == {"queued": 1, "generated": 2}


def test_advice_names_the_crawl_that_was_named(webmine):
    webmine.run("inject", "http://127.0.0.1/")
    refused = webmine.run("fetch", "x", "--name", webmine.name, expect=1)
    assert f"`webmine readseg --name {webmine.name}`" in refused.stderr


@pytest.mark.parametrize("step", ["fetch", "updatedb"])
def test_a_batch_together_with_all_is_refused(webmine, step):
    assert "--all takes every" in webmine.run(step, "123", "--all", expect=2).stderr


def test_generate_takes_the_best_with_a_cap_for_each_host(db, config):
    assert "inject" in steps.generate(db, config).why_empty
    with pytest.raises(WebmineError, match="generate"):
        steps.fetch(config)
    seeds = [Seed(f"http://{host}.test/{n}", score=n) for host in "ab" for n in range(1, 5)]
    steps.inject(db, config, [*seeds, Seed("http://c.test/", score=0.5)])
    first = steps.generate(db, config, top_n=4, per_host=2)
    assert {each["url"][7:] for each in db.urls.find({"batch": first.id})} == {
        f"{host}.test/{n}" for host in "ab" for n in (3, 4)
    }
    second = steps.generate(db, config)
    assert (second.size, second.id > first.id) == (5, True)
    assert "webmine fetch all" in steps.generate(db, config).why_empty


def test_injecting_again_changes_a_known_url_only_on_request(db, config):
    def stored():
        found = record(db, "http://a.test/")
        return found["score"], found["metadata"]

    steps.inject(db, config, [Seed("http://a.test/", {"a": "1"}, score=2)])
    again = [Seed("http://a.test/", {"b": "2"})]
    assert steps.inject(db, config, again) == (0, 1)
    assert stored() == (2, {"a": "1"})
    steps.inject(db, config, again, update=True)
    assert stored() == (2, {"a": "1", "b": "2"})
    steps.inject(db, config, again, overwrite=True)
    assert stored() == (1, {"b": "2"})


def test_a_write_that_is_repeated_after_a_crash_pays_no_score_twice(db, config):
    urls = ["http://a.test/1", "http://a.test/2"]
    steps.inject(db, config, map(Seed, urls))
    links = PackedLinks.of([Link("http://a.test/target")])
    entries = find_records(db, map(url_id, urls)).values()
    for _ in range(2):
        outcomes = [Outcome.of_fetch(Fetch(url, 200, NOON)) for url in urls]
        for outcome in outcomes:
            outcome.links = links
        visits = [Visit(e, Steps.UPDATE, o) for e, o in zip(entries, outcomes, strict=True)]
        best = config.replace(STRATEGY="best")
        VisitWriter(db, best, FrontierUpdater(db, best)).write(visits)
        assert record(db, "http://a.test/target")["score"] == 2


def answer_in_batch(db, config, url, *taken):
    """Write a 404 for the URL as each of these steps would, from its record as it is now."""
    [found], fetch = find_records(db, [url_id(url)]).values(), Fetch(url, 404, datetime.now(UTC))
    for each in taken:
        visit = Visit(found, each, Outcome.of_fetch(fetch))
        VisitWriter(db, config, FrontierUpdater(db, config)).write([visit])


def test_a_step_that_comes_late_does_not_move_a_url_back(db, config):
    steps.inject(db, config, [Seed(url := "http://a.test/")])
    steps.generate(db, config)
    answer_in_batch(db, config, url, Steps.FETCH)
    answer_in_batch(db, config, url, Steps.PARSE | Steps.UPDATE, Steps.PARSE)
    assert record(db, url)["state"] == "updated"


def test_a_batch_with_a_waiting_url_stays_unfinished_until_it_expires(db, config, webmine, caplog):
    steps.inject(db, config, [Seed(f"http://a.test/{n}") for n in range(3)])
    batch = steps.generate(db, config).id
    answer_in_batch(db, config, "http://a.test/0", Steps.FETCH | Steps.PARSE)
    answer_in_batch(db, config, "http://a.test/1", Steps.FETCH)
    finish_rounds(db, [batch])
    assert (unfinished_rounds(db), steps.generate(db, config).id) == ([batch], None)
    with pytest.raises(WebmineError, match=f"webmine parse {batch}"):
        steps.refresh(config, ["http://a.test/1"])

    at_once = config.replace(WEBMINE_BATCH_EXPIRY_SECONDS=0)
    with running_step(db, 60):
        assert steps.generate(db, at_once).id is None
    later = steps.generate(db, at_once)
    assert record(db, "http://a.test/0")["reason"] == "gone"
    assert (unfinished_rounds(db), later.size) == ([later.id], 2)
    assert "2 URLs went back to the queue" in caplog.text
    assert "2 for `webmine fetch all`" in webmine.run("status").stdout


@pytest.mark.slow
def test_a_crawl_beside_a_fetch_ranks_and_leaves_it_its_batch(webmine, serve, db):
    stalled = {"/b"}

    def answer(hit):
        wait_until(lambda: hit.path not in stalled)
        return html(hit.path)

    slow, other = serve(answer), serve({"/": html("other")})
    webmine.run("inject", slow.url("/a"), slow.url("/b"), "--delay=0")
    batch = webmine.run("generate").stdout.strip()
    fetcher = webmine.start("fetch", "-sIDLE_TIMEOUT=120", "-sDOWNLOAD_TIMEOUT=120")
    wait_until(lambda: db.workers.find_one({"lane": f"batch {batch}"}) and "/b" in slow.paths)
    # Or the crawl would wait for its turn, to find that the host has nothing queued.
    db.hosts.update_many({}, {"$pull": {"pending": "queue"}})
    assert "Ranking" in webmine.crawl(other.url()).stderr
    assert fetcher.poll() is None
    assert "being fetched now" in webmine.run("refresh", slow.url("/b"), expect=1).stderr
    stalled.clear()
    assert fetcher.wait() == 0
    webmine.run("parse", "all")
    assert "Unfinished batches hold" in webmine.run("parse", "--all", "--no-index").stderr
    assert set(pages_by_path(db)) == {"/", "/a", "/b"}


def test_open_batches_count_towards_the_page_limit(webmine):
    urls = [f"http://127.0.0.1/{n}" for n in range(5)]
    webmine.run("inject", *urls, "-s", "MAX_PAGES=3")
    assert "Generated 2 URLs" in webmine.run("generate", "--top-n", 2).stderr
    assert "Generated 1 URL." in webmine.run("generate").stderr
    assert "Earlier batches hold 3 URLs" in webmine.run("generate").stderr
    assert sorted(webmine.json("why", url)["verdict"] for url in urls) == [
        *["In a batch that waits for `webmine fetch`."] * 3,
        *["Queued: its turn has not come yet."] * 2,
    ]


def test_a_new_score_moves_a_queued_url_to_the_front(webmine, db):
    urls = [f"http://127.0.0.1/{n}" for n in range(3)]
    lines = (f"{url}\tnutch.score={3 - n}\n" for n, url in enumerate(urls))
    webmine.run("inject", "-", stdin="".join(lines))
    webmine.run("inject", "-", "--update", stdin=f"{urls[2]}\tnutch.score=9\n")
    webmine.run("generate", "--top-n", 1)
    assert [record(db, url)["state"] for url in urls] == ["queued", "queued", "generated"]


@pytest.mark.slow
def test_a_later_lastmod_makes_a_page_due_in_rounds(webmine, serve):
    site = serve({"/new": html("new"), "/old": html("old")})

    def list_pages(**modified):
        urls = "".join(
            f"<url><loc>{site.url(f'/{name}')}</loc><lastmod>{when}</lastmod></url>"
            for name, when in modified.items()
        )
        xml = {"Content-Type": "application/xml"}
        site.routes["/map.xml"] = Reply(f"<urlset>{urls}</urlset>", headers=xml)

    list_pages(new="2020-01-01", old="2020-01-01")
    webmine.run("crawl", site.url("/map.xml"), "--delay=0", "--no-index")
    webmine.run("inject", site.url("/map.xml"), "--overwrite")
    list_pages(new=datetime.now(UTC).isoformat(), old="2020-01-01")
    for step in ("generate", "fetch", "parse", "updatedb"):
        webmine.run(step)
    site.log.clear()
    assert webmine.json("generate")["urls"] == 1
    webmine.run("fetch")
    assert site.paths == ["/new"]


@pytest.mark.slow
def test_a_strategy_given_only_to_generate_orders_every_round(webmine, serve):
    links = {"/": ["/a", "/b"], "/a": ["/a/1", "/a/2"], "/b": ["/b/1", "/b/2"]}
    site = serve({path: html(path, *targets) for path, targets in links.items()})
    webmine.run("inject", site.url(), "--delay=0")
    for _ in range(3):
        webmine.run("generate", "--strategy", "depth", "--top-n", 1)
        for step in ("fetch", "parse", "updatedb"):
            webmine.run(step)
    assert site.paths == ["/", "/a", "/a/1"]
