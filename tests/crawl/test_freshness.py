import json
from datetime import UTC, datetime
from itertools import cycle

import pytest

from tests.support.site import Reply, html, prose, redirect
from tests.support.stored import pages_by_path, record
from webmine.search import Searcher

pytestmark = pytest.mark.slow

MODIFIED = "Mon, 05 Jan 2026 10:00:00 GMT"


def unless_unchanged(body, sent, asked, value):
    def reply(hit):
        return Reply(b"", 304) if hit.headers[asked] == value else Reply(body, 200, {sent: value})

    return reply


def worded(word):
    return html(word, text=f"{word} {prose(word)}")


def test_a_second_crawl_fetches_what_is_due_and_the_index_follows(webmine, serve, db, config):
    def found(word):
        return [hit.url.removeprefix(site.url("")) for hit in Searcher(config).search(word).hits]

    routes = {f"/{word}": worded(word) for word in ("edited", "gone", "moved", "busy", "kept")}
    routes["/kept-copy"] = routes["/kept"]
    routes["/tagged"] = unless_unchanged(worded("tagged"), "ETag", "If-None-Match", '"1"')
    routes["/dated"] = unless_unchanged(
        worded("dated"), "Last-Modified", "If-Modified-Since", MODIFIED
    )
    routes["/flaky"] = Reply("", 500)
    site = serve(routes | {"/": html("home", *routes), "/new": worded("moved")})
    crawl = ("crawl", site.url(), "--delay=0", "-s", "RETRY_TIMES=0")
    webmine.run(*crawl)
    assert (found("gone"), found("kept"), found("flaky")) == (["/gone"], ["/kept"], [])
    interval = record(db, site.url("/edited"))["interval"]

    site.log.clear()
    site.routes |= {"/flaky": worded("flaky"), "/edited": worded("rewritten")}
    site.routes |= {"/gone": Reply("", 410), "/moved": redirect("/new", 301), "/kept": None}
    site.routes["/busy"] = Reply("", 503)
    webmine.run(*crawl)
    assert (site.paths, found("flaky")) == (["/flaky"], ["/flaky"])

    site.log.clear()
    assert webmine.json(*crawl, "--refresh")["run"]["unchanged"] == 2
    assert {hit.path for hit in site.log if hit.status == 304} == {"/tagged", "/dated"}
    assert {word: found(word) for word in ("rewritten", "gone", "moved", "busy", "kept")} == {
        "rewritten": ["/edited"],
        "gone": [],
        "moved": ["/new"],
        "busy": ["/busy"],
        "kept": ["/kept-copy"],
    }
    assert found("tagged") == ["/tagged"]
    assert "/gone" not in pages_by_path(db)
    intervals = [record(db, site.url(path))["interval"] for path in ("/edited", "/tagged", "/")]
    assert intervals[0] < interval < intervals[1] == intervals[2]
    assert "http-error" in webmine.json("why", site.url("/busy"))["verdict"]


def test_apaches_tag_of_a_compressed_page_is_sent_without_its_suffix_too(webmine, serve):
    def reply(hit):
        is_known = '"1"' in hit.headers.get("If-None-Match", "").split(", ")
        return Reply(b"", 304) if is_known else Reply(html("home"), 200, {"ETag": '"1-gzip"'})

    site = serve({"/": reply})
    for _ in range(2):
        webmine.crawl(site.url(), "--refresh")
    assert [hit.status for hit in site.log if hit.path == "/"] == [200, 304]


def test_a_page_that_was_cut_comes_whole_once_the_limit_is_raised(webmine, serve, db):
    body = html("long", text=f"{prose(1, 600)} ending")
    site = serve({"/": unless_unchanged(body, "ETag", "If-None-Match", '"1"')})
    webmine.crawl(site.url(), "-sDOWNLOAD_MAXSIZE=2000")
    assert "ending" not in pages_by_path(db)["/"].text
    for _ in range(2):
        webmine.crawl(site.url(), "--refresh")
    assert "ending" in pages_by_path(db)["/"].text
    assert [hit.status for hit in site.log if hit.path == "/"] == [200, 200, 304]


def test_refresh_fetches_a_seed_whole_whatever_the_depth_limit(webmine, serve):
    site = serve({"/": unless_unchanged(html("home"), "ETag", "If-None-Match", '"1"')})
    webmine.crawl(site.url(), "--depth", 0)
    webmine.run("refresh", site.url(), "--no-index")
    assert [hit.status for hit in site.log if hit.path == "/"] == [200, 200]


def test_two_refreshes_that_take_turns_on_a_host_do_not_undo_each_others_retries(
    webmine, serve, db
):
    site = serve({"/": html("home", "/a", "/b"), "/a": html("a"), "/b": html("b")})
    webmine.crawl(site.url(), "-sRETRY_TIMES=1")
    site.log.clear()
    # The first answer comes after a turn's five seconds.
    site.routes = {
        path: lambda hit: Reply("", 500, wait=6 * (site.paths.count(hit.path) == 1))
        for path in ("/a", "/b")
    }
    both = [webmine.start("refresh", site.url(path), "--no-index") for path in site.routes]
    for each in both:
        each.wait()
    assert sorted(site.paths) == ["/a", "/a", "/b", "/b"]


def test_a_page_is_followed_to_a_url_that_gave_none_before(webmine, serve, db):
    others = {f"/{n}": html(n) for n in range(6)}
    home = html("home", "/a", "/draft", "/mid", *others)
    others["/mid"] = redirect("/final")
    site = serve(others | {"/": home, "/a": redirect("/b"), "/b": html("b"), "/draft": html("d")})
    webmine.crawl(site.url())
    moved = {
        "/a": html("b"),
        "/b": redirect("/a"),
        "/draft": redirect("/mid"),
        "/final": html("d"),
    }
    site.routes |= moved
    webmine.run("refresh", site.url("/b"), site.url("/draft"), "--no-index")
    assert set(pages_by_path(db)) == {"/", "/a", "/final", *others} - {"/mid"}
    assert webmine.json("broken-links") == []


@pytest.mark.parametrize(("word", "field"), [("noindex", "excluded"), ("noai", "opted_out")])
def test_a_robots_header_counts_although_the_body_is_not_modified(webmine, serve, db, word, field):
    marked = {"/lifted"}

    def answer(hit):
        headers = {"ETag": '"1"'} | ({"X-Robots-Tag": word} if hit.path in marked else {})
        is_known = hit.headers["If-None-Match"] == '"1"'
        return Reply(b"", 304, headers) if is_known else Reply(html(hit.path), 200, headers)

    site = serve({"/": html("home", "/added", "/lifted"), "/added": answer, "/lifted": answer})
    webmine.crawl(site.url())
    marked = {"/added"}
    webmine.crawl("--refresh")
    assert [path for path, page in pages_by_path(db).items() if getattr(page, field)] == ["/added"]


def test_a_validator_that_cannot_be_sent_stops_no_refresh(webmine, serve, db):
    site = serve({"/": Reply(html("old"), headers={"ETag": '"a\x01"'})})
    webmine.crawl(site.url(), "--no-index")
    site.routes["/"] = html("new")
    webmine.crawl("--refresh", "--no-index")
    assert pages_by_path(db)["/"].title == "new"


def test_a_url_that_is_no_longer_checked_is_no_broken_link(webmine, serve):
    site = serve({"/": html("home", "/gone")})
    webmine.crawl(site.url())
    assert len(webmine.json("broken-links")) == 1
    webmine.crawl("--refresh", "--exclude", "gone")
    assert webmine.json("broken-links") == []


def test_a_move_is_followed_over_its_present_hops_and_within_the_rules(webmine, serve, db):
    others = {f"/{n}": html(n) for n in range(9)}
    home = html("home", "/a", "/b", "/c", "/a2/", "/private", "/c2", "/gone", *others)
    moving = {path: html(path) for path in ("/a", "/b", "/c")}
    site = serve(others | moving | {"/": home, "/c2": redirect("/gone")})
    webmine.crawl(site.url())
    site.routes |= {"/a": redirect("/a2"), "/a2": redirect("/a2/"), "/a2/": moving["/a"]}
    site.routes |= {"/b": redirect("/private"), "/private": moving["/b"]}
    site.routes |= {"/c": redirect("/c2"), "/c2": moving["/c"]}
    due = {"$set": {"due": datetime(2020, 1, 1, tzinfo=UTC)}}
    db.urls.update_many({"url": {"$in": list(map(site.url, moving))}}, due)
    site.log.clear()
    webmine.crawl("--exclude", "private")
    assert set(pages_by_path(db)) == {"/", "/a2/", "/c2", *others}
    assert not {"/private", "/gone"} & set(site.paths)


def test_refresh_reaches_a_target_that_was_gone_or_forbidden(webmine, serve, db):
    others = {f"/{n}": html(n) for n in range(6)}
    routes = {"/": html("home", "/old", "/a", "/staged", *others), "/a": html("a")}
    routes |= {"/old": redirect("/mid"), "/mid": redirect("/new"), "/staged": html("a")}
    site = serve(others | routes | {"/robots.txt": "User-agent: *\nDisallow: /staged"})
    webmine.crawl(site.url())
    site.routes |= {"/robots.txt": "", "/new": html("new"), "/a": redirect("/staged", 301)}
    site.log.clear()
    webmine.run("refresh", site.url("/old"), site.url("/a"), "--no-index")
    assert set(pages_by_path(db)) == {"/", "/new", "/staged", *others}
    assert sorted(site.paths) == ["/a", "/mid", "/new", "/old", "/staged"]


def test_refresh_fails_if_only_the_target_of_its_url_answers(webmine, serve):
    other = serve({"/new": html("new")})
    site = serve({"/": html("home", "/out"), "/out": redirect(other.url("/new"))})
    webmine.crawl(site.url(), "--scope", "domain", "-s", "RETRY_TIMES=0")
    site.close()
    other.log.clear()
    result = webmine.run("refresh", site.url("/out"), "--no-index", expect=1)
    assert "stay queued" in result.stderr
    assert other.paths == ["/new"]


def test_refresh_follows_redirects_in_one_run_with_its_cookies(webmine, serve, db, tmp_path):
    def gate(hit):
        return html("gated") if hit.headers["Cookie"] else redirect("/set")

    others = {f"/{n}": html(n) for n in range(6)}
    routes = {"/": html("home", "/a", "/gated", *others), "/a": html("a"), "/gated": gate}
    site = serve(others | routes | {"/set": redirect("/gated", **{"Set-Cookie": "ok=1"})})
    webmine.crawl(site.url())
    site.routes |= {"/a": redirect("/mid"), "/mid": redirect("/new"), "/new": html("a")}
    site.routes["/1"] = html("changed")
    feed = '-sFEEDS={"out.json": {"format": "json", "fields": ["url"]}}'
    webmine.run("refresh", *map(site.url, ("/1", "/a", "/gated")), "--no-index", feed)
    assert set(pages_by_path(db)) == {"/", "/new", "/gated", *others}
    exported = {each["url"] for each in json.loads((tmp_path / "out.json").read_text())}
    assert exported >= {site.url("/1"), site.url("/new")}


@pytest.mark.parametrize("hops", [["/a", "/b", "/c"], ["/a"], ["/b", "/a"]])
def test_redirects_that_alternate_or_loop_do_not_keep_rounds_going(webmine, serve, hops):
    turns, cookie = cycle(hops), {"Set-Cookie": "ok=1"} if len(hops) < 3 else {}
    site = serve({"/": html("home", "/a")})
    site.routes |= dict.fromkeys(("/a", "/b", "/c"), lambda hit: redirect(next(turns), **cookie))
    webmine.run("inject", site.url(), "--delay", 0)
    for _ in range(10):
        if not webmine.run("generate").stdout:
            break
        for step in ("fetch", "parse", "updatedb"):
            webmine.run(step)
    else:
        pytest.fail(f"the rounds do not end: {site.paths}")


def test_a_higher_depth_limit_follows_no_nofollow_link(webmine, serve):
    site = serve({"/": html("home", "/a") + "<a rel=nofollow href=/no>no</a>", "/a": html("a")})
    webmine.crawl(site.url(), "--depth", 0, "--no-index")
    webmine.crawl("--depth", 3, "--no-index")
    assert site.paths == ["/", "/a"]


@pytest.mark.parametrize("setting", ["IGNORE_ROBOTS_META=127.0.0.1", "CMS_RULES=false"])
def test_a_refresh_follows_the_links_that_a_new_setting_allows(webmine, serve, setting):
    home = html("Home", "/?sort=name&order=asc", "/?sort=size&order=asc")
    if "META" in setting:
        home = html("Home", "/?sort=size&order=asc", head='<meta name="robots" content="nofollow">')
    site = serve({"/": unless_unchanged(home, "ETag", "If-None-Match", '"1"')})
    webmine.crawl(site.url())
    assert "/?sort=size&order=asc" not in site.paths
    webmine.crawl("--refresh", "-s", setting)
    assert "/?sort=size&order=asc" in site.paths

    site.log.clear()
    webmine.crawl("--refresh")
    assert [hit.status for hit in site.log if hit.path == "/"] == [304]
