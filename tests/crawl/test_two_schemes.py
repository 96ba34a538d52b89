"""Hosts that are crawled by both http and https, or move from one to the other."""

import pytest

from tests.support.network import self_signed
from tests.support.site import Reply, html, redirect
from webmine.store.pages import iter_pages

pytestmark = pytest.mark.slow

PATHS = [f"/{n}" for n in range(12)]
PAGES = {"/": html("home", *PATHS)} | {path: html(path) for path in PATHS}
SHORT_PAUSES = "-sMAX_HOST_PAUSE=0.2"


@pytest.fixture
def site(serve, tmp_path, monkeypatch):
    site = serve(dict(PAGES))
    site.optional_tls = self_signed(tmp_path / "ca.pem")
    monkeypatch.setenv("WEBMINE_CA_FILE", str(tmp_path / "ca.pem"))
    return site


def stored(db, origin):
    return {p.url.removeprefix(origin) for p in iter_pages(db) if p.url.startswith(origin)}


def test_dead_links_to_https_do_not_park_a_site_that_works_on_http(webmine, site, db):
    site.optional_tls = None
    site.routes["/"] = html("home", *(f"https://{site.host}{path}" for path in PATHS), *PATHS)
    assert "parked" not in webmine.crawl(site.url(), SHORT_PAUSES).stderr
    assert stored(db, site.url("")) == set(PAGES)
    assert (
        f"https://{site.host}/robots.txt" in webmine.json("why", f"https://{site.host}/9")["detail"]
    )


def test_old_pages_on_http_do_not_keep_https_from_being_crawled(webmine, site, db):
    webmine.crawl(site.url())
    site.routes = lambda hit: PAGES.get(hit.path) if hit.is_secure else Reply("", 502)
    webmine.crawl(f"https://{site.host}/", "--refresh", SHORT_PAUSES)
    assert stored(db, f"https://{site.host}") == stored(db, site.url("")) == set(PAGES)


def test_an_outage_of_https_parks_a_site_whose_http_only_redirects(webmine, site):
    def routes(hit):
        if hit.is_secure:
            return Reply("", 502) if is_down else PAGES.get(hit.path)
        return redirect(f"https://{site.host}/", 301) if hit.path == "/" else None

    site.routes, is_down = routes, True
    assert "is parked" in webmine.crawl(site.url(), SHORT_PAUSES, expect=None).stderr
    is_down = False
    webmine.crawl()
    is_down = True
    assert "is parked" in webmine.crawl("--refresh", SHORT_PAUSES, expect=None).stderr


@pytest.mark.parametrize("is_loop", [True, False])
def test_a_redirect_to_a_stored_copy_that_fails_loses_no_page(webmine, site, db, is_loop):
    def routes(hit):
        if hit.path == "/robots.txt" or (hit.is_secure and not is_loop):
            return None
        return redirect((site.url("") if hit.is_secure else secure) + hit.path, 301)

    secure = f"https://{site.host}"
    webmine.crawl(site.url(), f"{secure}/")
    site.routes = routes
    assert "kept from being lost" in webmine.crawl("--refresh", expect=1).stderr
    assert stored(db, site.url("")) == stored(db, secure) == set(PAGES)


def test_a_move_to_https_is_a_loss_only_if_the_pages_are_not_there(webmine, site, db):
    def moved(pages):
        return lambda hit: (
            pages.get(hit.path) if hit.is_secure else redirect(secure + hit.path, 301)
        )

    secure = f"https://{site.host}"
    webmine.crawl(site.url())
    hidden = {path: f"{body}<meta name=robots content=noindex>" for path, body in PAGES.items()}
    for pages in (dict.fromkeys(PAGES, html("It works")), hidden):
        site.routes = moved(pages)
        webmine.crawl("--refresh", expect=1)
        assert stored(db, site.url("")) == set(PAGES)

    site.routes = moved(PAGES)
    webmine.crawl("--refresh")
    assert (stored(db, site.url("")), stored(db, secure)) == (set(), set(PAGES))
