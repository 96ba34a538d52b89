"""Links and redirects are read as a browser reads them."""

import pytest

from tests.support.crawled import crawled
from tests.support.site import Reply, html, prose, redirect

AS_WRITTEN = [
    *("/wiki.php?/staff/list", "/doc?print", "/aid/50%25", "/course/C%23", "/a%3Bb", "/a%2Fb"),
    *("/labs/", "/p?docId=7", "/Map", "/map", "/%7eann", "/a|b", "/t?tag=a&tag=b", "/s?sid=1"),
    *("/s?sid=2", "/" + "x" * 1500 + "1", "/" + "x" * 1500 + "2"),
]
STATUSES = (301, 302, 303, 307, 308)
JAPANESE = "図書館は月曜日から金曜日まで開いています。本は二週間まで借りられます。" * 9
ODD_ANSWERS = {
    "/no-location": (Reply("", 302), "http-error"),
    "/empty-location": (redirect(""), "redirect"),
    "/to-mail": (redirect("mailto:ann@example.org"), "bad-redirect"),
    "/to-long": (redirect("/" + "y" * 60_000), "redirect"),
    "/unasked-304": (Reply("", 304), "not-modified"),
    "/status-999": (Reply("", 999), "http-error"),
    "/not-gzip": (Reply("plain", headers={"Content-Encoding": "gzip"}), "bad-response"),
    "/odd-headers": (Reply(html("odd"), headers={"$a.b": "\xff\x01", "ETag": "\xe9"}), None),
    "/image": (Reply(b"GIF89a\0", headers={"Content-Type": "image/gif"}), "unsupported-type"),
}
GATES = "/gate", "/hall", "/porch", "/lobby", "/reload"
REFRESH = '<noscript><meta http-equiv="refresh" content="0; url={}"></noscript>'


def setting(cookie, body):
    return Reply(body, headers={"Set-Cookie": cookie})


def behind_cookie(name, otherwise):
    return lambda hit: html(hit.path) if name in (hit.headers["Cookie"] or "") else otherwise


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with crawled(tmp_path_factory) as crawl:
        secret = crawl.webmine.folder / "secret.html"
        secret.write_text(html("secret"))
        outside = crawl.serve("outside", {"/": html("outside")})
        linked = {path: html(path) for path in AS_WRITTEN} | {
            "/bad": html("bad", "/one", "http://[your-server/", "mailto:a@example.org", "/two"),
            "/bom": Reply("\ufeffGröße", headers={"Content-Type": "text/html; charset=iso-8859-1"}),
            "/sjis": Reply(JAPANESE.encode("shift_jis"), headers={"Content-Type": "text/html"}),
            "/copy": html("copy", text=prose("/one"), head='<link rel="canonical" href="/one">'),
            **{path: reply for path, (reply, _) in ODD_ANSWERS.items()},
            "/base": html("base", "leaf", head='<base href="/deep/">'),
            "/frames": '<frameset><frame src="/framed"></frameset>',
            "/article": html("article", head=REFRESH.format("/need-js")),
            "/choice": '<meta http-equiv="refresh" content="0; url=/en"><a href="/de">de</a>',
            "/stub": REFRESH.format("/real"),
            "/header": Reply("", headers={"Refresh": "0; url=/by-header"}),
            "/to-excluded": redirect("/private/x"),
            "/to-disallowed": redirect("/hr/x"),
            "/to-outside": redirect(outside.url()),
            "/to-file": redirect(secret.as_uri()),
            "/to-nowhere": redirect("http://[oops/"),
            "/to-utf8": redirect("/größe".encode().decode("latin-1")),
            "/to-latin1": redirect("/größe"),
            "/loop": redirect("/loop-back"),
            "/gate": behind_cookie("a=1", redirect("/gate", **{"Set-Cookie": "a=1"})),
            "/hall": behind_cookie("b=1", redirect("/desk")),
            "/porch": behind_cookie("c=1", redirect("/bell")),
            "/lobby": behind_cookie("d=1", redirect("/clerk")),
            "/reload": behind_cookie("e=1", setting("e=1", REFRESH.format("/reload"))),
            "/slash": redirect("/slash/", 301),
            "/session": redirect("/session-page;jsessionid=AB12"),
            "/polite": html("polite", head='<meta name="robots" content="noindex,nofollow">')
            + '<a href="/unfollowed">x</a>',
            "/tagged": Reply(html("tagged", "/unfollowed"), headers={"X-Robots-Tag": "none"}),
            "/rel": html("rel") + '<a rel="nofollow" href="/unfollowed">x</a>',
            **{f"/{status}": redirect(f"after-{status}#top", status) for status in STATUSES},
        }
        targets = "/one /two /deep/leaf /framed /real /by-header /slash/ /session-page /unfollowed"
        targets += " /private/x /hr/x /gr%C3%B6%C3%9Fe /gr%F6%DFe"
        routes = linked | {
            "/": html("home", *linked, "/~ann#top", "/labs", "/hop/0", secret.as_uri()),
            "/robots.txt": "User-agent: *\nDisallow: /hr",
            "/loop-back": redirect("/loop"),
            "/desk": redirect("/hall", **{"Set-Cookie": "b=1"}),
            "/bell": redirect("/check", **{"Set-Cookie": "c=1"}),
            "/check": redirect("/porch"),
            "/clerk": setting("d=1", REFRESH.format("/lobby")),
            **{path: html(path) for path in targets.split()},
            **{f"/after-{status}": html(status) for status in STATUSES},
            **{f"/hop/{n}": redirect(f"/hop/{n + 1}") for n in range(100)},
        }
        site = crawl.serve("site", routes)
        moved = crawl.serve("moved", {"/": redirect(site.url(), 301)})
        crawl.crawl(moved.url(), delay=0, exclude="/private/")
        yield crawl


@pytest.fixture
def site(crawl):
    return crawl.sites["site"]


def test_a_seed_that_redirects_brings_its_target_into_scope(crawl, site):
    assert {"/", "/one"} <= crawl.stored(site)


def test_links_are_fetched_as_written_and_once(crawl, site):
    assert set(AS_WRITTEN) <= crawl.stored(site)
    assert "/~ann" not in site.paths
    repeated = {path for path in site.paths if site.paths.count(path) > 1}
    assert repeated == {*GATES, "/not-gzip", "/status-999"}
    assert crawl.reason(site.url("/labs")) == "gone"


def test_a_bad_link_costs_only_itself(crawl, site):
    assert [link.url for link in crawl.page(site.url("/bad")).links] == [
        site.url("/one"),
        site.url("/two"),
    ]
    assert crawl.record(site.url("/bad"))["bad_links"] == 1


@pytest.mark.parametrize("path", ODD_ANSWERS)
def test_an_odd_answer_ends_with_its_reason(crawl, site, path):
    record = crawl.record(site.url(path))
    assert (record["state"], record["reason"]) == ("updated", ODD_ANSWERS[path][1])


def test_encodings(crawl, site):
    marked, bare = (crawl.page(site.url(path)) for path in ("/bom", "/sjis"))
    assert (marked.text, marked.encoding_source) == ("Größe", "bom")
    assert bare.text == JAPANESE


def test_base_urls_and_frames(crawl, site):
    assert {"/deep/leaf", "/framed"} <= crawl.stored(site)


def test_a_refresh_keeps_an_article_and_follows_a_stub(crawl, site):
    assert {"/article", "/real", "/by-header", "/choice"} <= crawl.stored(site)
    assert "/stub" not in crawl.stored(site)
    assert {"/en", "/de"} <= set(site.paths)
    assert crawl.page(site.url("/article")).duplicate_of is None


@pytest.mark.parametrize("status", STATUSES)
def test_a_redirect_is_followed_and_kept_as_an_edge(crawl, site, status):
    assert crawl.record(site.url(f"/{status}"))["redirect_to"] == site.url(f"/after-{status}")
    assert crawl.stored(site) & {f"/{status}", f"/after-{status}"} == {f"/after-{status}"}


def test_each_hop_is_checked(crawl, site):
    assert crawl.reason(site.url("/private/x")) == "filtered"
    assert crawl.reason(site.url("/hr/x")) == "robots"
    assert crawl.reason(crawl.sites["outside"].url()) == "out-of-scope"
    assert not {"/private/x", "/hr/x"} & set(site.paths)
    assert crawl.sites["outside"].log == []
    assert crawl.record(site.url("/to-excluded"))["redirect_to"] == site.url("/private/x")


def test_the_web_cannot_lead_to_a_file(crawl):
    assert crawl.db.pages.count_documents({"url": {"$regex": "^file:"}}) == 0


def test_a_redirects_target_is_normalised(crawl, site):
    assert {"/session-page", "/slash/"} <= crawl.stored(site)


def test_a_locations_bytes_are_sent_back_as_they_came(crawl, site):
    assert {"/gr%C3%B6%C3%9Fe", "/gr%F6%DFe"} <= crawl.stored(site)


def test_loops_and_endless_chains_end_with_a_reason(crawl, site):
    assert site.paths.count("/loop") == 1
    assert max(int(path[5:]) for path in site.paths if path.startswith("/hop/")) == 20
    assert crawl.reason(site.url("/hop/21")) == "too-many-redirects"
    assert crawl.reason(site.url("/to-nowhere")) == "bad-redirect"


@pytest.mark.parametrize("path", GATES)
def test_a_site_that_insists_on_a_cookie(crawl, site, path):
    assert path in crawl.stored(site)


def test_noindex_and_nofollow(crawl, site):
    assert [crawl.page(site.url(path)).excluded for path in ("/polite", "/tagged")] == [
        "noindex"
    ] * 2
    assert "/unfollowed" not in site.paths


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("/two#top", "Stored, and nothing keeps it from the index."),
        ("/copy", "Stored, but not indexed: it is a duplicate of {}/one."),
        ("/polite", "Stored, but not indexed: it asks not to be indexed."),
        ("/301", "Redirects to {}/after-301 (HTTP 301)."),
        ("/loop-back", "Redirects to {}/loop (in a loop)."),
        ("/labs", "Gave no page: gone (HTTP 404 Not Found)."),
        ("/hr/x", "Not fetched: robots (Disallow: /hr)."),
        ("/unfollowed", "Not fetched: nofollow"),
        ("/private/y", "Not known: no fetched page links to it. It would be skipped: filtered"),
    ],
)
def test_why_tells_the_story(crawl, site, path, verdict):
    assert crawl.why(site.url(path))["verdict"].startswith(verdict.format(site.url("")))


def test_the_summary_counts_the_reasons(crawl):
    [line] = [line for line in crawl.result.stdout.splitlines() if line.startswith("Left out")]
    assert {"robots 1", "filtered 2", "noindex 2"} <= set(line[8:].strip().split(", "))
