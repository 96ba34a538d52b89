import pytest

from tests.support.profiler import collections_read, named_uri
from tests.support.site import Reply, html, redirect
from tests.support.stored import pages_by_path, record

pytestmark = pytest.mark.slow


def test_the_page_limit_is_exact_counts_only_pages_and_can_be_raised(webmine, serve, db):
    def answer(hit):
        number = int(hit.path[1:] or 0)
        if number % 5 in (1, 2):
            return None if number % 5 == 1 else redirect(f"/{number + 1}")
        return html(number, *(f"/{3 * number + n}" for n in range(1, 30)))

    site = serve(lambda hit: None if hit.path == "/robots.txt" else answer(hit))
    assert "page limit" in webmine.crawl(site.url(), "--max-pages", 37).stdout
    assert len(pages_by_path(db)) == [hit.status for hit in site.log].count(200) == 37

    # With no seed, the crawl keeps the settings that it had, such as no pause.
    webmine.run("crawl", "--max-pages", 300, "--no-index")
    assert len(pages_by_path(db)) == 300
    assert len(site.paths) == len(set(site.paths))

    site.log.clear()
    webmine.run("crawl", "--refresh", "--no-index")
    assert sorted(site.paths) == sorted(pages_by_path(db))


def test_depth_counts_the_shortest_way_whichever_is_found_first(webmine, serve, db):
    links = {"/": ["/long", "/slow"], "/long": ["/longer"], "/longer": ["/hub"], "/slow": ["/hub"]}
    links |= {"/hub": ["/moved"], "/near": ["/far"], "/far": ["/beyond"]}
    routes = {path: html(path, *targets) for path, targets in links.items()}
    site = serve(routes | {"/moved": redirect("/near")})
    webmine.crawl(site.url(), "--depth", 3, "--strategy", "depth", "-s", "CONCURRENT_REQUESTS=1")
    assert site.paths == ["/", "/long", "/longer", "/hub", "/slow", "/moved", "/near"]
    assert record(db, site.url("/far"))["reason"] == "too-deep"

    webmine.crawl(site.url(), "--depth", 4)
    assert site.paths[7:] == ["/far"]


def test_a_wider_scope_takes_up_what_was_skipped_and_each_host_has_its_budget(webmine, serve, db):
    other = serve(lambda hit: Reply(html(hit.path, *(f"/{n}" for n in range(50)))))
    routes = {"/docs/": html("docs", "a", "/blog", other.url()), "/docs/a": html("a")}
    site = serve(routes | {"/blog": html("blog")})
    webmine.crawl(site.url("/docs/"), "--scope", "prefix")
    assert (site.paths, other.log) == (["/docs/", "/docs/a"], [])
    assert "out-of-scope" in webmine.run("why", other.url()).stdout

    webmine.crawl(site.url("/docs/"), "--scope", "any", "--max-pages-per-host", 5)
    assert (site.paths[2:], len(other.paths)) == (["/blog"], 5)
    assert webmine.json("status")["reasons"] == {"host-budget": 46}


def test_a_host_that_has_fallen_below_its_limit_is_filled_again(webmine, serve, db):
    site = serve({"/": html("Home", "/old"), "/old": html("Page"), "/new": html("Page")})
    webmine.crawl(site.url(), "--max-pages-per-host", 2)
    site.routes["/old"] = redirect("/new", 301)
    webmine.crawl("--refresh")
    webmine.crawl()
    assert sorted(pages_by_path(db)) == ["/", "/new"]


def test_a_hosts_limit_makes_no_idle_run_read_every_url(webmine, serve, db, config):
    site = serve({"/": html("Home", "/a")})
    webmine.crawl(site.url(), "--max-pages-per-host", 1)
    webmine.run("generate")
    db.database.command("profile", 2)
    webmine.run("generate", f"-sMONGO_URI={named_uri(config)}")
    db.database.command("profile", 0)
    assert "urls" in collections_read(db)
    assert "urls" not in collections_read(db, planSummary="COLLSCAN")
