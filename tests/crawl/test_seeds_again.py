"""A run does not fail over a seed that it has not asked for."""

import pytest

from tests.support.site import Reply, html

pytestmark = pytest.mark.slow


def test_a_stored_seed_is_retried_however_often_it_has_failed(webmine, serve):
    site = serve({"/": html("Home")})
    webmine.crawl(site.url())
    site.routes["/"] = Reply("", 500)
    for _ in range(3):
        webmine.crawl("--refresh", expect=1)
    site.routes["/"] = html("Home")
    assert "No seed" not in webmine.crawl().stderr


def test_a_url_that_was_cut_as_a_trap_is_fetched_as_a_seed(webmine, serve):
    site = serve({f"/cal?m={n}": html("Calendar", f"/cal?m={n + 1}") for n in range(100)})
    webmine.crawl(site.url("/cal?m=0"), "-sTRAP_PAGES=2")
    cut = f"/cal?m={len(site.paths)}"
    assert webmine.json("why", site.url(cut))["reason"] == "trap"
    webmine.crawl(site.url(cut), "-sTRAP_PAGES=2")
    assert cut in site.paths
