"""One crawl of a site whose answers are oddly packed or outsize."""

import gzip

import pytest

from tests.support.site import Reply, html


@pytest.mark.slow
def test_a_packed_robots_txt_a_big_sitemap_and_huge_headers(serve, webmine):
    rules = gzip.compress(b"User-agent: *\nDisallow: /private\nSitemap: /map.xml\n")
    entries = [f"<url><loc>/{name}</loc></url>" for name in ("first", "last")]
    site = serve(
        {
            "/robots.txt": Reply(rules, headers={"Content-Encoding": "x-gzip"}),
            "/map.xml": f"<urlset>{(' ' * 41_000_000).join(entries)}</urlset>",
            "/": html("Home", "/private", "/huge"),
            "/huge": Reply(html("Huge"), headers={f"X-{n}": "a" * 60_000 for n in range(150)}),
            **{f"/{name}": html(name) for name in ("first", "last", "private")},
        }
    )
    webmine.crawl(site.url(), "-s", "RETRY_TIMES=0")
    assert sorted(site.paths) == ["/", "/first", "/huge", "/last", "/map.xml"]
    assert webmine.json("why", site.url("/huge"))["detail"] == "the headers are over 256 KiB"


@pytest.mark.slow
def test_nothing_is_fetched_past_a_robots_txt_that_cannot_be_decoded(serve, webmine):
    rules = Reply(b"\x1f\x9d\x90\x55\xe6", headers={"Content-Encoding": "compress"})
    site = serve({"/robots.txt": rules, "/": html("Home")})
    assert "robots.txt cannot be decoded" in webmine.crawl(site.url(), expect=1).stderr
    assert site.paths == []
