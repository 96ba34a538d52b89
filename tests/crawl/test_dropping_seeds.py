import pytest

from tests.support.site import Reply, html, redirect


@pytest.mark.slow
def test_a_dropped_site_is_left_alone_until_it_is_a_seed_again(webmine, serve):
    old = serve({"/": html("Old", "/a"), "/a": html("Old page")})
    linked = serve({"/b": html("Linked page"), "/": html("Linked")})
    kept = serve({"/": html("Kept", linked.url("/b"))})
    webmine.crawl(old.url(), kept.url())
    assert webmine.run("seeds").stdout.split() == sorted([old.url(), kept.url()])

    said = webmine.run("seeds", "--drop", old.host).stderr
    assert "Dropped 1 seed, and kept 1." in said
    assert "no longer refreshed" in said
    old.log.clear()
    # As many seeds as before, but others.
    webmine.crawl(linked.url(), "--refresh")
    assert (old.paths, sorted(linked.paths)) == ([], ["/", "/b"])
    assert webmine.json("status")["pages"] == 5

    webmine.crawl(old.url(), "--refresh")
    assert sorted(old.paths) == ["/", "/a"]


@pytest.mark.slow
def test_a_mistyped_seed_is_not_tried_again(webmine, serve):
    site = serve({"/": html("Home")})
    webmine.crawl(site.url(), site.url("/hmoe"))
    assert "still in the scope" in webmine.run("seeds", "--drop", site.url("/hmoe")).stderr
    site.log.clear()
    webmine.crawl()
    assert site.paths == []


def test_the_target_of_a_dropped_seed_is_named(webmine, serve):
    new = serve({"/": html("Home")})
    old = serve({"/": redirect(new.url(), 301)})
    webmine.crawl(old.url())
    result = webmine.run("seeds", "--drop", old.url(), "--json")
    assert f"redirects to {new.url()}, which is still a seed" in result.stderr
    assert old.url() not in result.stdout


def test_no_seed_is_dropped_if_one_is_wrong(webmine, tmp_path):
    urls = ["http://127.0.0.1/a", "http://127.0.0.1/b"]
    webmine.run("inject", *urls)
    refusal = webmine.run("seeds", "--drop", urls[0], "http://127.0.0.1/c", expect=2).stderr
    assert "http://127.0.0.1/c is no seed" in refusal
    assert "--drop" in webmine.run("seeds", urls[0], expect=2).stderr
    assert "Name the seed" in webmine.run("seeds", "--drop", expect=2).stderr
    assert webmine.json("seeds") == urls

    (tmp_path / "gone.txt").write_text(f" {urls[0].upper()[:-1]}a \r\n\r\n", "utf-16")
    assert webmine.json("seeds", "--drop", "gone.txt") == urls[1:]


@pytest.mark.parametrize("scope", ["host", "prefix"])
def test_the_sitemap_of_a_dropped_site_is_no_longer_read(webmine, serve, scope):
    old, kept = serve({"/docs/": html("Old")}), serve({"/": html("Kept")})
    old.routes["/robots.txt"] = Reply(f"Sitemap: {old.url('/sitemap.xml')}")
    webmine.crawl(old.url("/docs/"), kept.url(), "--scope", scope)
    assert "/sitemap.xml" in old.paths
    webmine.run("seeds", "--drop", old.url("/docs/"))
    old.log.clear()
    webmine.crawl("--refresh")
    assert old.log == []


def test_a_local_sitemap_does_not_lead_out_of_its_folder(webmine, tmp_path):
    outside, index = tmp_path / "outside.html", tmp_path / "site" / "sitemap.xml"
    outside.write_text(html("Outside"))
    index.parent.mkdir()
    index.write_text(
        '<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
        f"<sitemap><loc>{outside.as_uri()}</loc></sitemap></sitemapindex>"
    )
    webmine.crawl(index.parent.as_uri())
    facts = webmine.json("why", outside.as_uri())
    assert (facts["page"], facts["reason"]) == (None, "out-of-scope")


def test_the_rules_do_not_apply_to_the_parts_of_a_local_sitemap(webmine, tmp_path):
    page, part, index = (tmp_path / name for name in ("a.html", "part.xml", "index.xml"))
    page.write_text(html("A"))
    part.write_text(f"<urlset><url><loc>{page.as_uri()}</loc></url></urlset>")
    index.write_text(f"<sitemapindex><sitemap><loc>{part.as_uri()}</loc></sitemap></sitemapindex>")
    webmine.crawl(index.as_uri(), "--include", r"\.html$")
    assert webmine.json("why", page.as_uri())["page"]
