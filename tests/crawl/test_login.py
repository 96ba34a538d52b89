"""Crawls behind a login form, or with cookies from a browser."""

import json

import bson
import pytest

from tests.support.members import NOTICE, PASSWORD, PATHS, REFUSALS, Members, form, profile
from tests.support.site import Reply, html, redirect
from tests.support.stored import pages_by_path, record
from webmine.store.pages import iter_pages
from webmine.web.site import Site

pytestmark = pytest.mark.slow

ALL = {"/", *PATHS}


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("MEMBERS_PASSWORD", PASSWORD)


def titles(db):
    return {page.url: page.title for page in iter_pages(db)}


def whole(site):
    return {site.url(path): path for path in PATHS} | {site.url(): "home"}


def everything_in(db):
    names = db.database.list_collection_names()
    return b"".join(bson.encode(each) for name in names for each in db.database[name].find())


def test_sites_are_crawled_whole_through_expiring_sessions(webmine, serve, db, tmp_path):
    sites = [serve(Members(refusal, lifetime=9)) for refusal in REFUSALS]
    options = (*profile(tmp_path, *sites), "-s", "LOG_LEVEL=DEBUG")
    run = webmine.crawl(*(site.url() for site in sites), *options)

    assert titles(db) == {url: title for site in sites for url, title in whole(site).items()}
    # Many requests fail together, and each time there is one login.
    assert all(3 <= site.routes.posts <= 5 for site in sites)
    kept = everything_in(db) + (run.stdout + run.stderr).encode()
    secrets = ["s3cr", *(session for site in sites for session in site.routes.sessions)]
    assert [secret for secret in secrets if secret.encode() in kept] == []


def test_a_page_that_prints_the_session_is_stored_without_it(webmine, serve, db, tmp_path):
    site = serve(Members(pages={"/5": lambda hit: html("Debug", text=hit.headers["Cookie"])}))
    webmine.crawl(site.url(), *profile(tmp_path, site))
    assert pages_by_path(db)["/5"].text == f"id={'*' * 32}"


def test_forbidden_pages_cost_one_login_and_leave_no_login_page(webmine, serve, db, tmp_path):
    closed = {f"/closed/{kind}/{n}": each for kind, each in REFUSALS.items() for n in range(3)}
    box = html("With a login box") + "<form><input name=user><input type=password name=pass></form>"
    pages = closed | {"/box": box, "/0": html("/0", *closed, "/box")}
    site = serve(Members(pages=pages))
    webmine.crawl(site.url(), *profile(tmp_path, site), "-s", "CONCURRENT_REQUESTS=2")

    assert titles(db) == whole(site) | {site.url("/box"): "With a login box"}
    assert site.routes.posts == 2
    reasons = [record(db, site.url(f"/closed/{kind}/0"))["reason"] for kind in REFUSALS]
    assert reasons == ["login", "http-error", "http-error", "login"]

    site.routes.pages["/5"] = Reply("", 403)
    webmine.run("refresh", site.url("/5"), "-s", "INDEX=false", module="webmine")
    assert set(pages_by_path(db)) == ALL - {"/5"} | {"/box"}


def test_several_workers_log_in_for_themselves(webmine, serve, db, tmp_path):
    sites = [serve(Members(lifetime=12)) for _ in range(2)]
    options = ("--delay", 0.02, "--no-index", *profile(tmp_path, *sites), "-s", "ACTIVE_HOSTS=1")
    webmine.run("inject", *(site.url() for site in sites))
    for worker in [webmine.start("crawl", *options) for _ in sites]:
        assert worker.wait() == 0, worker.stderr.read()
    assert titles(db) == whole(sites[0]) | whole(sites[1])


def test_links_that_log_out_or_act_are_not_followed(webmine, serve, db, tmp_path):
    def end_session(hit):
        site.routes.sessions.clear()
        return redirect("/door")

    acts = ["/logout", "/doku.php?do=logout&sectok=1", "/posts/3/delete", "/x?action=remove"]
    links = html("/0", *acts, "/hidden-exit") + '<a href="/leave">Sign out</a>'
    site = serve(Members(pages={"/0": links, "/hidden-exit": end_session}))
    webmine.crawl(site.url(), *profile(tmp_path, site))

    assert titles(db) == whole(site)
    assert not {*acts, "/leave"} & set(site.paths)
    assert "logs out" in webmine.json("why", site.url("/logout"))["verdict"]
    assert "ended the session" in webmine.json("why", site.url("/hidden-exit"))["verdict"]


def test_a_failed_login_or_a_missing_secret_stops_the_run(
    webmine, serve, db, tmp_path, monkeypatch
):
    site, other = serve(Members()), serve({})
    site.routes.pages["/0"] = html("/0", other.url())
    options = profile(tmp_path, site)
    webmine.crawl(site.url(), *options, "--scope", "any")
    assert [hit.headers["Cookie"] for hit in other.log] == [None, None]

    def refused(status):
        site.log.clear()
        message = webmine.crawl("--refresh", "--scope", "host", expect=status).stderr
        assert titles(db) == whole(site)
        assert not ALL & set(site.paths)
        return message.splitlines()[-1]

    site.routes.password = "another"
    assert "check the name and the password" in refused(1)
    site.routes.action = other.url("/session")
    assert f"the password would go to {other.url('')}" in refused(1)
    assert "/session" not in other.paths
    monkeypatch.delenv("MEMBERS_PASSWORD")
    assert "MEMBERS_PASSWORD" in refused(2)
    options[1].unlink()
    assert "made behind a login" in refused(2)


def test_a_broken_page_after_the_login_does_not_fail_it(webmine, serve, db, tmp_path):
    members, broken = Members("403"), {"/welcome"}
    site = serve(lambda hit: Reply("", 500) if hit.path in broken else members(hit))
    assert "HTTP 500" in webmine.crawl(site.url(), *profile(tmp_path, site)).stderr
    assert titles(db) == whole(site)
    members.lifetime = 0
    assert "is still refused" in webmine.crawl("--refresh", expect=1).stderr
    broken.add("/session")
    assert "/session gave" in webmine.crawl("--refresh", expect=1).stderr
    assert titles(db) == whole(site)


@pytest.mark.parametrize("is_single_sign_on", [False, True])
def test_a_broken_step_before_the_session_fails_the_login(
    webmine, serve, db, tmp_path, is_single_sign_on
):
    site = serve({"/": html("For guests"), "/callback": Reply("", 502)})
    door = serve({}) if is_single_sign_on else site
    cookie = {"Set-Cookie": "sso=1"} if is_single_sign_on else {}
    door.routes["/door"] = "<form method=post action=/in><input name=user></form>"
    door.routes["/in"] = Reply("", 303, {"Location": site.url("/callback"), **cookie})
    (path := tmp_path / "site.toml").write_text(
        f'[login."{site.url("")}"]\npage = "{door.url("/door")}"\nfields = {{ user = "ann" }}'
    )
    assert "/callback gave" in webmine.crawl(site.url(), "--config", path, expect=1).stderr
    assert "/" not in site.paths


def test_a_login_that_fails_silently_removes_nothing(webmine, serve, db, tmp_path):
    site = serve(Members("403"))
    webmine.crawl(site.url(), *profile(tmp_path, site))
    site.routes.lifetime, site.routes.posts = 0, 0
    assert "is still refused" in webmine.crawl("--refresh", expect=1).stderr
    assert titles(db) == whole(site)
    assert site.routes.posts <= 3


def test_rounds_log_in_politely_and_serve_warns(webmine, serve, db, config, tmp_path, caplog):
    site = serve(Members(lifetime=3))
    webmine.run("inject", *map(site.url, PATHS[:4]), "--delay", 0.05, *profile(tmp_path, site))
    for step in ("generate", "fetch", "parse"):
        webmine.run(step)
    assert set(pages_by_path(db)) == set(PATHS[:4])
    assert site.routes.posts == 2
    assert min(site.gaps) >= 0.049

    Site(config).check()
    assert "behind a login" not in caplog.text
    Site(config.replace(WEBMINE_SERVE_HOST="0.0.0.0")).check()
    assert "behind a login" in caplog.text


def test_cookies_from_a_browser_serve_until_they_expire(webmine, serve, db, tmp_path):
    site = serve(Members(pages={"/3": REFUSALS["redirect"]}))
    site.routes.sessions["saved"] = 1000
    (tmp_path / "cookies.txt").write_text("#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tsaved\n")
    options = profile(tmp_path, site, fields="")
    webmine.crawl(site.url(), *options, "-s", "COOKIES_FILE=cookies.txt")
    assert set(pages_by_path(db)) == ALL - {"/3"}

    site.routes.sessions.clear()
    assert "save them again" in webmine.crawl("--refresh", expect=1).stderr
    assert set(pages_by_path(db)) == ALL - {"/3"}


def test_cookies_from_a_browser_outlast_a_site_that_sets_many(webmine, serve, db, tmp_path):
    paths = [f"/{n}" for n in range(40)]

    def routes(hit):
        if "sid=ann" not in hit.headers.get("Cookie", ""):
            return Reply("", 403)
        return Reply(html(hit.path, *paths), headers={"Set-Cookie": f"seen{len(site.log)}=1"})

    site = serve(routes)
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tann\n")
    webmine.crawl(site.url(), "-sCOOKIES_FILE=cookies.txt", "--delay", 0.001)
    assert len(list(iter_pages(db))) == 41


def test_a_notice_that_only_links_to_the_form_is_no_page(webmine, serve, db, tmp_path):
    guide = '<title>Login</title><p>Use <a href="/door?login">the form</a> on the front page.'
    site = serve(Members(lifetime=9, pages={"/7": guide}))
    site.routes.refuse = lambda hit: Reply(NOTICE)
    webmine.crawl(site.url(), *profile(tmp_path, site))
    assert titles(db) == whole(site) | {site.url("/7"): "Login"}


def test_a_public_home_page_does_not_hide_a_failed_login(webmine, serve, db, tmp_path):
    site = serve(members := Members())
    members.public = {"/"}
    options = (*profile(tmp_path, site), "-s", "CONCURRENT_REQUESTS=1")
    webmine.crawl(site.url(), *options)

    members.pages |= {"/5": Reply("", 403), "/0": html("/0", "/0/a"), "/0/a": html("/0/a")}
    webmine.run("refresh", site.url("/5"), site.url("/0"), "-s", "INDEX=false")
    webmine.crawl()
    members.pages["/0"] = members.pages["/0/a"] = Reply("", 403)
    webmine.run("refresh", site.url("/0/a"), "-s", "INDEX=false")
    assert set(pages_by_path(db)) == ALL - {"/5"}

    members.lifetime, members.posts = 0, 0
    assert "account is locked" in webmine.crawl("--refresh", expect=1).stderr
    assert (set(pages_by_path(db)), members.posts) == (ALL - {"/5"}, 2)


@pytest.mark.parametrize("refusal", ["redirect", "form"])
def test_cookies_need_no_table_to_be_found_expired(webmine, serve, db, tmp_path, refusal):
    site = serve(members := Members(refusal))
    members.sessions["saved"], members.public = 1000, {"/"}
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tsaved\n")
    webmine.crawl(site.url(), "-s", "COOKIES_FILE=cookies.txt")

    members.pages["/3"] = Reply("", 403)
    webmine.run("refresh", site.url("/3"), "-s", "INDEX=false")
    members.sessions.clear()
    assert "save them again" in webmine.run("refresh", site.url("/4"), expect=1).stderr
    assert set(titles(db).values()) == {"home", *PATHS} - {"/3"}


def test_a_token_that_is_wrong_or_not_given_again_costs_no_page(webmine, serve, db):
    pages, rejected = Members().pages, []

    def answer(hit):
        if (token := hit.headers["Authorization"]) == "Bearer good":
            return pages.get(hit.path)
        rejected.extend(filter(None, [token]))
        return Reply("", 401)

    def token(value):
        headers = json.dumps({site.host: {"Authorization": f"Bearer {value}"}})
        return "-s", f"HOST_HEADERS={headers}", "-s", "CONCURRENT_REQUESTS=1"

    site = serve(answer)
    assert "Check the credentials" in webmine.crawl(site.url(), *token("bad"), expect=1).stderr
    webmine.crawl(*token("good"))
    assert "give them again" in webmine.run("refresh", site.url("/1"), expect=1).stderr
    rejected.clear()
    assert "password or token" in webmine.crawl("--refresh", *token("bad"), expect=1).stderr
    assert titles(db) == whole(site)
    assert len(rejected) == 4

    pages["/2"], pages["/3"] = Reply("", 401), html("news")
    webmine.crawl(*token("good"))
    assert set(titles(db).values()) == {"home", "news", *PATHS} - {"/2", "/3"}
    webmine.crawl("--refresh", "--accept-losses", expect=1)
    assert titles(db) == {}


def test_on_a_public_site_cookies_delay_a_removal_but_stop_nothing(webmine, serve, db, tmp_path):
    box = "<form><input name=user><input type=password name=pass></form>"
    closed = [f"/closed/{n}" for n in range(16)]
    routes = {"/": html("home", "/a", "/b", *closed) + box, "/a": html("a") + box, "/b": html("b")}
    site = serve(routes | dict.fromkeys(closed, Reply("", 403)))
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tconsent\tyes\n")
    webmine.crawl(site.url(), "-s", "COOKIES_FILE=cookies.txt", "-s", "CONCURRENT_REQUESTS=1")
    assert site.paths.count("/a") <= 6

    site.routes["/b"] = Reply("", 403)
    refresh = ("refresh", site.url("/b"), "-s", "INDEX=false")
    assert "no other page shows" in webmine.run(*refresh).stderr
    assert set(pages_by_path(db)) == {"/", "/a", "/b"}
    db.urls.update_one({"url": site.url("/b")}, {"$set": {"failures": 5}})
    webmine.run(*refresh)
    assert set(pages_by_path(db)) == {"/", "/a"}


def header(site, name):
    return "-s", f"HOST_HEADERS={json.dumps({site.host: {name: 'key'}})}"


def test_a_host_that_never_had_credentials_has_no_login_to_lose(webmine, serve, db):
    ours, other = serve(Members().pages), serve({"/": html("other")})
    webmine.crawl(ours.url(), other.url(), *header(ours, "Authorization"))
    other.routes["/"] = Reply("", 403)
    webmine.crawl("--refresh")
    assert titles(db) == whole(ours)


def test_a_few_withdrawn_pages_stop_no_crawl_of_a_public_site(webmine, serve, db):
    paths = [f"/{n}" for n in range(5)]
    site = serve({"/": html("home", *paths)} | {path: html(path) for path in paths})
    options = (*header(site, "X-Crawler-Key"), "-s", "CONCURRENT_REQUESTS=1")
    webmine.crawl(site.url(), *options)
    site.routes |= dict.fromkeys(paths[:2], Reply("", 403))
    site.routes |= {"/": html("home", "/new", *paths), "/new": html("new")}
    assert "no other page shows" in webmine.crawl("--refresh", *options).stderr
    assert set(pages_by_path(db)) == {"/", "/new", *paths}


def test_a_brief_page_named_login_is_kept_while_the_login_works(webmine, serve, db):
    pages = {"/": html("home", "/a"), "/a": html("Login", "/login?next=/a", text="See below.")}
    site = serve(lambda hit: pages.get(hit.path) if hit.headers["X-Key"] else Reply("", 401))
    webmine.crawl(site.url(), *header(site, "X-Key"))
    assert set(pages_by_path(db)) == set(pages)


def test_no_forbidden_page_is_tried_as_the_probe(webmine, serve):
    paths = ("/private", "/heavy", "/gone", "/a")
    site = serve({"/": html("home", *paths)} | {path: html(path) for path in paths})
    webmine.crawl(site.url(), *header(site, "X-Key"))
    site.routes |= {"/robots.txt": "User-agent: *\nDisallow: /private", "/gone": Reply("", 403)}
    site.log.clear()
    webmine.run(
        "refresh", site.url("/gone"), "--no-index", *header(site, "X-Key"), '-sEXCLUDE=["heavy"]'
    )
    assert set(site.paths) == {"/", "/a", "/gone"}


def test_a_session_is_renewed_after_several_forbidden_pages(webmine, serve, db, tmp_path):
    def last(hit):
        members.sessions.clear()
        return html("last", "/members")

    pages = {f"/{n}": html(n, f"/admin/{n}", f"/{n + 1}") for n in range(5)}
    pages |= {"/": html("home", "/0"), "/5": None, "/members": html("members")}
    members = Members(pages=pages | {f"/admin/{n}": Reply("", 403) for n in range(5)})
    members.public = set(pages) - {"/members"}
    site = serve(lambda hit: last(hit) if hit.path == "/5" else members(hit))
    webmine.crawl(site.url(), *profile(tmp_path, site), "-s", "CONCURRENT_REQUESTS=1")
    assert set(pages_by_path(db)) == set(pages)
    assert record(db, site.url("/admin/0"))["reason"] == "http-error"


def test_boxes_moves_and_closed_pages_stop_no_crawl_with_a_form(webmine, serve, db, tmp_path):
    paths = ("/shop", "/forum", "/talks/a", "/c", "/d")
    pages = {"/": html("home", *paths)} | {path: html(path) for path in paths}
    site = serve(members := Members(pages=pages | {p: html(p) + form() for p in paths[:2]}))
    members.public = {*pages, "/cas/a"}
    webmine.crawl(site.url(), *profile(tmp_path, site))
    members.pages |= {"/talks/a": redirect("/cas/a", 301), "/cas/a": pages["/talks/a"]}
    members.pages |= dict.fromkeys(("/c", "/d"), redirect("/door"))
    webmine.crawl("--refresh")
    assert set(pages_by_path(db)) == {"/", "/shop", "/forum", "/cas/a", "/c", "/d"}


@pytest.mark.parametrize(("status", "target"), [(301, "/auth/start"), (302, "/auth{}")])
def test_a_redirect_that_looks_like_a_move_may_end_a_session(
    webmine, serve, db, tmp_path, status, target
):
    site = serve(members := Members(lifetime=9))
    members.refuse = lambda hit: redirect(target.format(hit.path), status)
    webmine.crawl(site.url(), *profile(tmp_path, site))
    assert titles(db) == whole(site)


def test_a_refusal_under_the_pages_own_title_costs_no_page(webmine, serve, db, tmp_path):
    site = serve(members := Members())
    denied = "<meta name=robots content=noindex><h1>Permission denied</h1><h1>Login</h1>"
    denied += form().partition("</title>")[2]
    members.refuse = lambda hit: Reply(f"<title>{hit.path}</title>{denied}")
    members.sessions["saved"], members.public = 1000, {"/", *PATHS[2:]}
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tsaved\n")
    webmine.crawl(site.url(), "-s", "COOKIES_FILE=cookies.txt")
    members.sessions.clear()
    assert "save them again" in webmine.run("refresh", site.url("/1"), "-sINDEX=false").stderr
    assert "denied" not in pages_by_path(db)["/1"].text


def test_forbidden_links_do_not_each_cost_a_login(webmine, serve, db, tmp_path):
    closed = {f"/admin/{n}": Reply("", 403) for n in range(30)}
    site = serve(members := Members(pages={"/": html("home", *closed)} | closed))
    members.public = {"/"}
    run = webmine.crawl(site.url(), *profile(tmp_path, site), "-s", "CONCURRENT_REQUESTS=1")
    assert run.stderr.count("refuses many links") == 1
    assert set(closed) <= set(site.paths)
    assert members.posts < 15
    # These were refused with no new login, so the next run asks again.
    webmine.crawl(*profile(tmp_path, site))
    assert all(site.paths.count(path) > 1 for path in closed)


def test_a_seed_that_leads_to_a_login_page_asks_for_credentials(webmine, serve):
    site = serve({"/": redirect("/wp-login.php?redirect_to=/")})
    assert "Check the credentials" in webmine.crawl(site.url(), expect=1).stderr


@pytest.mark.parametrize(
    ("path", "reply", "cause", "times"),
    [
        ("/door", Reply("", 404), "it gives HTTP 404: check `page`", 1),
        ("/door", "Welcome", "it has no form with those fields", 1),
        ("/door", redirect("/door"), "over 10 redirects", 10),
        ("/session", Reply("", 403), "the form was answered with HTTP 403", 1),
        ("/session", Reply("", 429), "HTTP 429", 1),
    ],
)
def test_a_broken_login_is_named_and_the_password_is_not_repeated(
    webmine, serve, tmp_path, path, reply, cause, times
):
    members = Members()
    site = serve(lambda hit: reply if hit.path == path else members(hit))
    assert cause in webmine.crawl(site.url(), *profile(tmp_path, site), expect=1).stderr
    assert site.paths.count(path) == times
    assert not ALL & set(site.paths)


def test_a_login_outlasts_a_brief_error(webmine, serve, db, tmp_path):
    members, errors = Members(), {"/session": Reply("", 503)}
    site = serve(lambda hit: errors.pop(hit.path, None) or members(hit))
    webmine.crawl(site.url(), *profile(tmp_path, site))
    assert titles(db) == whole(site)


def test_a_crawl_that_is_given_its_seed_again_keeps_its_cookies(webmine, serve, db, tmp_path):
    site = serve(Members())
    site.routes.sessions["abc"] = 1000
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tabc\n")
    webmine.crawl(site.url(), "-s", "COOKIES_FILE=cookies.txt", "--max-pages", 2)
    webmine.crawl(site.url())
    assert titles(db) == whole(site)
