"""The graph of a real crawl, and its way back into the frontier."""

import pytest

from tests.support.site import html, redirect
from webmine import open_crawl

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("first_strategy", ["breadth", "best"])
def test_best_follows_the_ranks_that_were_fed_back(webmine, serve, first_strategy):
    """By the order of finding and by OPIC, the left page's links would come first."""
    links = {"/": ["/left", "/right"], "/left": ["/l1", "/l2"], "/right": ["/r1", "/r2", "/r3"]}
    site = serve(lambda hit: html(hit.path, *links.get(hit.path, ())))
    webmine.crawl(site.url(), "--strategy", first_strategy, "--max-pages", 3)
    assert sorted(site.paths) == sorted(links)
    open_crawl(webmine.name).rank(personalize=site.url("/right"), feed_frontier=True)
    webmine.crawl(site.url(), "--strategy", "best", "--max-pages", 6)
    assert sorted(site.paths[3:]) == links["/right"]


def test_redirects_fold_and_failures_are_broken_links(webmine, serve):
    dead = serve({})
    dead.close()
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/": html("home", "/old", "/missing", "/moved", "/circle", "/nowhere", "/private"),
            "/old": redirect("/new", 301),
            "/new": html("new", "/", "/missing", dead.url("/page")),
            "/moved": redirect("/missing"),
            "/circle": redirect("/round"),
            "/round": redirect("/circle"),
            "/nowhere": redirect("http://["),
        }
    )
    webmine.crawl(site.url(), "--scope", "any", "-s", "RETRY_TIMES=0")
    crawl = open_crawl(webmine.name)
    graph = crawl.graph()
    assert graph.vs["name"] == [site.url("/"), site.url("/new")]
    assert graph.get_edgelist() == [(0, 1), (1, 0)]
    assert crawl.inlinks(site.url("/new")).anchors == [("link", 1)]
    broken = crawl.graph_statistics()["broken_links"]["targets"]
    assert {each["url"]: each["pages"] for each in broken} == {
        site.url("/missing"): [site.url("/"), site.url("/new")],
        dead.url("/page"): [site.url("/new")],
        site.url("/circle"): [site.url("/")],
        site.url("/nowhere"): [site.url("/")],
    }


def test_a_deleted_page_that_redirects_to_the_front_page_is_a_broken_link(webmine, serve):
    deleted = ["/2019/regatta/", "/de/news/1203", "/mooring-fees.html"]
    aliases = [
        "/home/",
        "/index.php",
        "/en-gb/",
        "/zh-hans/",
        "/home-2/",
        "/front-page",
        "/wiki/Main_Page",
        "/node/1",
        "/?p=2",
    ]
    routes = dict.fromkeys([*deleted, *aliases], redirect("/", 301))
    routes |= {"/theme/dark": redirect("/", 302), "/old": redirect("/new", 301)}
    site = serve(routes | {"/": html("home", *routes), "/new": html("new")})
    webmine.crawl(site.url())
    assert {*deleted, "/home/", "/theme/dark"} <= set(site.paths)
    assert [(each["link"], each["reason"]) for each in webmine.json("broken-links")] == [
        (site.url(path), "redirect-to-front-page") for path in deleted
    ]
