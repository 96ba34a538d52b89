"""Whatever stops a crawl, the same command finishes it as if nothing had happened."""

import signal
import socket
from collections import Counter

import psutil
import pytest

from tests.support.commands import wait_until
from tests.support.site import Reply, html, prose
from tests.support.stored import link_graph, pages_by_path, record
from webmine.config import Config
from webmine.servers import local_servers
from webmine.store.database import open_database

pytestmark = pytest.mark.slow

PAGES = 1000
PARSER = """
import os, time

def parse(fetch):
    if fetch.url.endswith("die"):
        os.abort()
    while fetch.url.endswith("hang"):
        time.sleep(1)
    print("noise on stdout")
    return fetch.body.decode()
"""


def targets(number):
    return list(
        dict.fromkeys(f"/{n % PAGES}" for n in (2 * number + 1, 2 * number + 2, 7 * number))
    )


def numbered(hit):
    return html(hit.path, *targets(int(hit.path[1:]))) if hit.path[1:].isdigit() else None


def whole_graph(site):
    return {site.url(f"/{n}"): [site.url(path) for path in targets(n)] for n in range(PAGES)}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start(webmine, site):
    return webmine.start("crawl", site.url("/0"), "--delay=0", "--no-index")


def test_after_sigkill_and_ctrl_c_the_pages_and_links_are_those_of_an_unbroken_run(
    webmine, serve, db
):
    site = serve(numbered)
    for requests in (1, 100, 600):
        crawler = start(webmine, site)
        wait_until(lambda: len(set(site.paths)) >= requests)  # noqa: B023
        parsers = psutil.Process(crawler.pid).children()
        crawler.kill()
        crawler.communicate()
        wait_until(lambda: all(map(has_ended, parsers)))  # noqa: B023
    done = {each["url"] for each in db.urls.find({"state": "updated"})}
    assert len(done) < PAGES
    site.log.clear()

    crawler = start(webmine, site)
    wait_until(lambda: site.paths)
    crawler.send_signal(signal.SIGINT)
    _, stderr = crawler.communicate()
    assert (crawler.returncode, "Traceback" in stderr) == (130, False)
    assert webmine.json("status")["workers"] == []

    webmine.crawl(site.url("/0"))
    assert link_graph(db) == whole_graph(site)
    assert not done & set(map(site.url, site.paths))
    assert db.fetches.count_documents({}) == PAGES
    assert db.pages.count_documents({"duplicate_of": None}) == PAGES


def test_the_crawl_outlives_a_killed_mongodb(webmine, serve, tmp_path, name):
    webmine.env["WEBMINE_HOME"] = home = str(tmp_path / "home")
    config = Config.load({"WEBMINE_HOME": home, "WEBMINE_CRAWL": name})
    mongo = local_servers(config)[0]
    site = serve(numbered)
    try:
        crawler = start(webmine, site)
        wait_until(lambda: len(site.paths) > 300)
        psutil.Process(mongo.folder.server.pid).kill()
        _, stderr = crawler.communicate()
        assert (crawler.returncode, "Traceback" in stderr) == (0, False), stderr
        assert "MongoDB has restarted" in stderr
        assert link_graph(open_database(config)) == whole_graph(site)
    finally:
        mongo.stop()


def test_a_parser_that_dies_or_hangs_costs_that_one_page(webmine, serve, db):
    paths = [f"/{n}" for n in range(30)]
    routes = {"/": html("home", *paths[:10], "/die", *paths[10:20], "/hang", *paths[20:])}
    own = {"Content-Type": "text/x-own"}
    site = serve(routes | {p: Reply(prose(p), headers=own) for p in (*paths, "/die", "/hang")})
    (webmine.folder / "own.py").write_text(PARSER)
    webmine.crawl(site.url(), "-s", 'PARSERS={"text/x-own": "own.parse"}', "-s", "PARSE_SECONDS=15")
    assert set(pages_by_path(db)) == {"/", *paths}
    assert record(db, site.url("/die"))["reason"] == "parser-died"
    assert record(db, site.url("/hang"))["reason"] == "parser-timeout"
    assert max(Counter(site.paths).values()) == 1


def test_a_parser_that_dies_in_a_refresh_deletes_no_page(webmine, serve, db):
    site = serve({"/die": html("good")})
    webmine.crawl(site.url("/die"))
    site.routes["/die"] = Reply("changed", headers={"Content-Type": "text/x-own"})
    (webmine.folder / "own.py").write_text(PARSER)
    webmine.crawl("--refresh", "-s", 'PARSERS={"text/x-own": "own.parse"}', expect=1)
    assert pages_by_path(db)["/die"].title == "good"
    assert record(db, site.url("/die"))["reason"] == "parser-died"


def test_a_retry_after_outlasts_a_killed_crawler(webmine, serve, db):
    site = serve({"/0": Reply("", 429, {"Retry-After": 6})})
    crawler = start(webmine, site)
    wait_until(lambda: site.paths and db.hosts.find_one({"ready_at": {"$exists": True}}))
    crawler.kill()
    crawler.communicate()
    site.routes["/0"] = html("at last")
    webmine.crawl(site.url("/0"))
    assert site.gaps[1] >= 6


def test_a_full_disk_stops_the_crawl_and_it_resumes(webmine, serve, db):
    site = serve({"/": html("home", "/a"), "/a": html("a")})
    result = webmine.crawl(site.url(), "-s", f"MIN_FREE_MB={10**12}", expect=1)
    assert "disk is nearly full" in result.stderr
    assert site.paths == []
    webmine.crawl(site.url())
    assert set(pages_by_path(db)) == {"/", "/a"}


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def test_an_unreachable_database_is_named(webmine, serve, closed_port):
    uri = f"mongodb://127.0.0.1:{closed_port}/?serverSelectionTimeoutMS=200"
    result = webmine.crawl(serve({}).url(), env={"WEBMINE_MONGO_URI": uri}, expect=1)
    assert result.stderr.startswith("webmine: MongoDB is unreachable")


def test_a_crawl_with_no_good_seed_fails_and_says_why_for_each(webmine, serve, closed_port):
    forbidden = serve({"/robots.txt": "User-agent: *\nDisallow: /"})
    seeds = (serve({}).url(), forbidden.url(), f"http://127.0.0.1:{closed_port}/")
    line = webmine.crawl(*seeds, expect=1).stderr.splitlines()[-1]
    for cause in ("No seed could be fetched", "HTTP 404", "Disallow: /", "Connection refused"):
        assert cause in line
