"""Bodies that never end, and bodies that no MongoDB document can hold."""

import gzip
import random
import threading
import time
from itertools import count

import pytest

from tests.support.crawled import crawled
from tests.support.site import Reply, html
from webmine.store.fetches import fetch_of_page

pytestmark = pytest.mark.slow

CAP = 18_000_000


class Trickle:
    def __init__(self):
        self.closed = threading.Event()

    def __call__(self, hit):
        return Reply(self.drip())

    def drip(self):
        try:
            for _ in count():
                yield b"x"
                time.sleep(0.2)
        finally:
            self.closed.set()


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with crawled(tmp_path_factory) as crawl:
        noise = random.Random(0).randbytes(17_000_000).replace(b"-", b" ")
        routes = {
            "/trickle": Trickle(),
            "/bomb": Reply(
                iter([gzip.compress(html("bomb").encode() + b" " * 100_000_000, 1)]),
                headers={"Content-Encoding": "gzip"},
            ),
            "/large": html("large", "/after").encode() + b"<!--" + noise + b"-->",
            "/small": html("small"),
        }
        site = crawl.serve("site", routes | {"/": html("home", *routes), "/after": html("after")})
        mute = crawl.serve("mute", {"/robots.txt": Trickle(), "/": html("mute")})
        crawl.crawl(
            site.url(),
            mute.url(),
            delay=0,
            download_timeout=12,
            download_maxsize=CAP,
            retry_times=0,
        )
        yield crawl


def test_an_endless_page_is_given_up_with_its_reason(crawl):
    site = crawl.sites["site"]
    assert crawl.reason(site.url("/trickle")) == "timeout"
    assert site.routes["/trickle"].closed.wait(60)


def test_an_endless_robots_txt_defers_its_host(crawl):
    site = crawl.sites["mute"]
    assert site.paths == []
    assert crawl.record(site.url())["state"] == "queued"


def test_a_bomb_is_cut_and_marked(crawl):
    page = crawl.page(crawl.sites["site"].url("/bomb"))
    assert (page.title, page.truncated) == ("bomb", True)


def test_a_body_over_16_mb_is_stored_whole_among_the_rest(crawl):
    site = crawl.sites["site"]
    assert crawl.stored(site) == {"/", "/bomb", "/large", "/small", "/after"}
    assert fetch_of_page(crawl.db, site.url("/large")).body == site.routes["/large"]
