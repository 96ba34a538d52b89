"""robots.txt and sitemaps, with one host for each case."""

import gzip
from itertools import chain, repeat

import pytest

from tests.support.crawled import crawled
from tests.support.site import Reply, html, redirect

pytestmark = pytest.mark.slow

RULES = "User-agent: *\nDisallow: /hr\n"
ERROR_PAGE = "<html><body><pre>\nUser-agent: *\nDisallow: /hr\n</pre></body></html>"
WILD = "User-agent: mine\nDisallow: /\n\nUser-agent: *\nDisallow: /\nAllow: /*/list/n=*/$"
BULK = 2000


def site_with(robots):
    return {
        "/robots.txt": robots,
        "/": html("home", "/hr", "/a"),
        "/a": html("a"),
        "/hr": html("hr"),
    }


def in_turn(*replies):
    remaining = chain(replies, repeat(replies[-1]))
    return lambda hit: next(remaining)


def listing(root, entry, urls):
    entries = "".join(f"<{entry}><loc>\n   {url}\n</loc></{entry}>" for url in urls)
    return f'\ufeff\n\n<?xml version="1.0"?><{root}>{entries}</{root}>'


def add_sitemaps(site, outside):
    xml = {"Content-Type": "application/xml"}
    children = ["/index.xml", "/a.xml", "/b.xml.gz", "/c.txt", "/d.rss", "/e.atom", "/missing.xml"]
    bulk = [site.url(f"/hr/{n}") for n in range(BULK)]
    site.routes |= {
        "/robots.txt": f"{RULES}Sitemap: {site.url('/index.xml')}\nSitemap: /a.xml",
        "/index.xml": Reply(
            listing("sitemapindex", "sitemap", map(site.url, children)), headers=xml
        ),
        "/a.xml": Reply(listing("urlset", "url", [site.url("/1"), outside.url()]), headers=xml),
        "/b.xml.gz": Reply(
            gzip.compress(listing("urlset", "url", [*bulk, site.url("/2")]).encode()),
            headers={"Content-Type": "application/octet-stream"},
        ),
        "/c.txt": Reply(site.url("/3\r\n"), headers={"Content-Type": "text/plain"}),
        "/d.rss": Reply("<rss><channel><item><link>/4</link></item></channel></rss>", headers=xml),
        "/e.atom": Reply('<feed><entry><link href="/5"/></entry></feed>', headers=xml),
        **{f"/{n}": html(n) for n in range(1, 6)},
    }


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with crawled(tmp_path_factory) as crawl:
        outside = crawl.serve("outside", {"/rules": RULES, "/": html("outside")})
        cases = {
            "flaky": in_turn(Reply("", 503), Reply("", 503), RULES),
            "500": Reply(ERROR_PAGE, 500),
            "429": Reply("", 429),
            "404": Reply(ERROR_PAGE, 404),
            "403": Reply(ERROR_PAGE, 403),
            "200": ERROR_PAGE,
            "moved": redirect(outside.url("/rules"), 301),
            "looping": redirect("/robots.txt"),
            "endless": lambda hit: Reply(chain([RULES.encode()], repeat(b"# padding\n" * 1000))),
        }
        seeds = [crawl.serve(name, site_with(robots)).url() for name, robots in cases.items()]
        slow = crawl.serve("slow", site_with(Reply(RULES, wait=1)))
        seeds += [slow.url(f"/hr/{n}") for n in range(30)] + [slow.url("/a")]
        wild = crawl.serve("wild", {"/robots.txt": WILD, "/de/list/n=3/": html("list", "/de/")})
        add_sitemaps(crawl.serve("mapped", {"/": html("home")}), outside)
        seeded = crawl.serve("seeded", {"/deep/page": html("deep")})
        seeded.routes["/maps/map.xml"] = listing("urlset", "url", [seeded.url("/deep/page")])
        seeds += [
            wild.url("/de/list/n=3/"),
            crawl.sites["mapped"].url(),
            seeded.url("/maps/map.xml"),
        ]
        crawl.crawl(*seeds, delay=0)
        yield crawl


@pytest.mark.parametrize("name", ["flaky", "200", "moved", "endless"])
def test_rules_that_arrive_are_obeyed(crawl, name):
    site = crawl.sites[name]
    assert site.paths == ["/", "/a"]
    assert crawl.reason(site.url("/hr")) == "robots"
    assert "Disallow: /hr" in crawl.record(site.url("/hr"))["detail"]


def test_an_html_body_is_warned_of(crawl):
    assert any(
        crawl.sites["200"].host in line and "HTML" in line
        for line in crawl.result.stderr.splitlines()
    )


@pytest.mark.parametrize("name", ["500", "429"])
def test_a_failing_robots_txt_defers_the_host_and_keeps_its_urls(crawl, name):
    site = crawl.sites[name]
    assert site.paths == []
    assert 1 < len(site.log) < 10
    assert crawl.record(site.url())["state"] == "queued"
    assert "robots" in crawl.why(site.url())["verdict"]


@pytest.mark.parametrize("name", ["404", "403", "looping"])
def test_no_robots_txt_allows_everything(crawl, name):
    assert crawl.stored(crawl.sites[name]) == {"/", "/a", "/hr"}


def test_many_urls_wait_for_one_slow_robots_txt(crawl):
    assert [hit.path for hit in crawl.sites["slow"].log] == ["/robots.txt", "/a"]


def test_wildcards_and_another_agents_group(crawl):
    assert crawl.sites["wild"].paths == ["/de/list/n=3/"]


def test_every_kind_of_sitemap_is_read_once_and_is_no_page(crawl):
    site = crawl.sites["mapped"]
    assert crawl.stored(site) == {"/", "/1", "/2", "/3", "/4", "/5"}
    assert len(site.paths) == len(set(site.paths))


def test_a_sitemaps_urls_are_checked_like_links(crawl):
    listed = {"url": {"$regex": f"^{crawl.sites['mapped'].url('/hr/')}"}, "reason": "robots"}
    assert crawl.db.urls.count_documents(listed) == BULK
    assert crawl.sites["outside"].paths == ["/rules"]


def test_a_sitemap_as_a_seed(crawl):
    assert crawl.stored(crawl.sites["seeded"]) == {"/deep/page"}
