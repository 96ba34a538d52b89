import signal

import pytest

from tests.support.commands import wait_until
from tests.support.site import Reply, html
from tests.support.stored import pages_by_path

pytestmark = pytest.mark.slow


def test_parsing_anew_keeps_the_rewrite_that_a_stopped_crawl_has_held(webmine, serve, db):
    site = serve({"/": html("Home", "/a", "/slow"), "/a": html("Old"), "/slow": html("Slow")})
    webmine.crawl(site.url())
    site.routes |= {"/a": html("New"), "/slow": Reply(html("Slow"), wait=120)}
    crawl = webmine.start("crawl", "--refresh", "--no-index")
    wait_until(lambda: "not applied yet" in webmine.json("why", site.url("/a"))["verdict"])
    crawl.send_signal(signal.SIGINT)
    crawl.wait()

    webmine.run("parse", "--all", "-sINDEX=0")
    assert pages_by_path(db)["/a"].title == "New"
