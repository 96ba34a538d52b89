"""What a crawl makes of a wiki or a blog with default options, and of an owner's overrides."""

import pytest

from tests.support.site import Reply, html
from tests.support.stored import pages_by_path, record

pytestmark = pytest.mark.slow

EDIT = "/index.php?title=Tides&action=edit"
FEED = Reply(
    "<rss><channel><title>News</title></channel></rss>",
    headers={"Content-Type": "application/rss+xml"},
)


def feeds(*paths):
    return "".join(f'<link rel=alternate type="application/rss+xml" href="{p}">' for p in paths)


def test_a_new_crawl_skips_tool_pages_until_the_rules_are_turned_off(webmine, serve, db):
    site = serve(
        {
            "/blog/": html("home", "post/", "api/feed/", EDIT, "/data", head=feeds("feed/")),
            "/blog/post/": html("post", head=feeds("/blog/feed/", "feed/")),
            "/blog/api/feed/": html("The feed API"),
            "/blog/feed/": FEED,
            "/data": Reply("{}", headers={"Content-Type": "application/json"}),
            EDIT: html("editor"),
        }
    )
    run = webmine.json("crawl", site.url("/blog/"), "--delay", 0, "--no-index")["run"]
    assert set(pages_by_path(db)) == {"/blog/", "/blog/post/", "/blog/api/feed/", "/blog/feed/"}
    assert run["errors"] == 0
    for path in (EDIT, "/blog/post/feed/"):
        assert path not in site.paths
        assert "WEBMINE_CMS_RULES" in webmine.json("why", site.url(path))["verdict"]

    webmine.crawl("-s", "CMS_RULES=false", "--refresh")
    assert {EDIT, "/blog/post/feed/"} <= set(site.paths)


def test_a_crawl_from_format_1_goes_on_refreshing_what_it_holds(webmine, serve, db):
    db.meta.update_one({"_id": "format"}, {"$set": {"version": 1}, "$unset": {"first_version": 1}})
    site = serve({"/": html("home", EDIT), EDIT: html("editor")})
    webmine.crawl(site.url())
    assert "saved settings" not in webmine.crawl(site.url(), "--refresh").stderr
    webmine.run("refresh", site.url(EDIT), "-s", "INDEX=false", module="webmine")
    assert site.paths.count(EDIT) == 3


def test_an_owner_can_ignore_robots_meta_tags_on_named_hosts(webmine, serve, db):
    routes = {
        "/": html("home", "/a", head='<meta name="robots" content="noindex, nofollow">'),
        "/a": Reply(html("a") + '<a rel=nofollow href="/b">b</a>', 200, {"X-Robots-Tag": "none"}),
        "/b": html("b", "/private"),
        "/robots.txt": "User-agent: *\nDisallow: /private",
    }
    own, other = serve(routes), serve(routes)
    webmine.crawl(own.url(), other.url(), "-s", f"IGNORE_ROBOTS_META={own.host}")
    assert (own.paths, other.paths) == (["/", "/a", "/b"], ["/"])
    assert [p["url"] for p in db.pages.find({"excluded": "noindex"})] == [other.url()]

    webmine.run("parse", "--all", "-s", "IGNORE_ROBOTS_META=127.0.0.1", "-s", "INDEX=false")
    assert db.pages.count_documents({"excluded": "noindex"}) == 0
    webmine.crawl("-s", "IGNORE_ROBOTS_META=127.0.0.1")
    assert other.paths == ["/", "/a", "/b"]


@pytest.mark.parametrize(
    ("robots", "links", "hint"),
    [
        ("noindex", (), "needs a login"),
        ("nofollow", ("/a",), "IGNORE_ROBOTS_META="),
        ("all", (), "--render always"),
        ("all", ("/gone",), None),
    ],
)
def test_a_crawl_that_ends_at_its_first_page_says_why(webmine, serve, robots, links, hint):
    site = serve({"/": html("home", *links, head=f"<meta name=robots content={robots}>")})
    said = webmine.crawl(site.url()).stderr
    assert (hint in said) if hint else ("only page" not in said)


def test_a_page_that_turns_noindex_is_named_and_soon_visited_again(webmine, serve, db):
    site = serve({"/": html("home", "/a", "/b"), "/a": html("a"), "/b": html("b")})
    webmine.crawl(site.url())
    site.routes["/a"] = html("a", head="<meta name=robots content=noindex>")
    assert (
        f"1 page out of the search, such as {site.url('/a')}" in webmine.crawl("--refresh").stderr
    )
    visited = record(db, site.url("/a"))
    assert (visited["due"] - visited["fetched_at"]).days <= 7
