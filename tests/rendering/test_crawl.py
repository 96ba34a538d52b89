"""Crawls through a real Chromium."""

import itertools
import json
import time
from contextlib import suppress
from types import SimpleNamespace
from uuid import uuid4

import psutil
import pytest

from tests.support.commands import Webmine, wait_until
from tests.support.documents import found, pages_of, reason_of, sample
from tests.support.network import RESOLVER
from tests.support.project import Project
from tests.support.site import Reply, Site, html, prose, redirect
from webmine.errors import UsageError
from webmine.rendering.chromium import find_chromium

pytestmark = pytest.mark.browser

try:
    find_chromium({"WEBMINE_CHROMIUM": None})
except UsageError:
    pytest.skip("Chromium is not installed", allow_module_level=True)


MENU = "<nav>Home Products Pricing About us Contact Careers Support Blog</nav>"
PRELOADS = (
    "<link rel=preload as=fetch crossorigin href=/preloaded><link rel=prefetch href=/later.js>"
    "<link rel=icon href=/icon.svg>"
)
TOKENS = (
    "{'X-Sent': document.cookie.match(/csrftoken=(.)/)[1] + document.cookie.match(/TOKEN=(.)/)[1]"
    " + r.headers.get('X-Token')}"
)


def app(script, markup=""):
    return f"<!doctype html><title>App</title><div id=root></div>{markup}<script>{script}</script>"


def show(word, more=""):
    """The word is nowhere in the markup, only in the page that the script builds."""
    text = json.dumps(f"<p>{word} {prose(word, 20)}</p>{more}"[::-1])
    return f"root.innerHTML = [...{text}].reverse().join('');"


def fill(path, headers="{}"):
    return f"fetch('{path}', {{headers: {headers}}}).then(r => r.text()).then(t => root.append(t))"


def labelled(body, content_type):
    return Reply(body, headers={"Content-Type": content_type})


def family(process):
    with suppress(psutil.Error):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def browsers(process):
    """The main Chromium processes that a crawler has started."""
    mains = []
    for child in family(process):
        with suppress(psutil.Error):
            command = " ".join(child.cmdline())
            mains += [child] if "--webmine-browser" in command and "--type=" not in command else []
    return mains


def alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture(scope="module")
def crawl():
    other = Site({"/data": labelled("secret", "text/plain")})
    flaky = iter([Reply("", 503), labelled(f"galah {prose(2)}", "text/plain")])
    flaky2 = iter([Reply("", 503), labelled(f"quoll {prose(5)}", "text/plain")])
    heavy = (
        "<img src=/i.png><video src=/v.mp4 autoplay></video><link rel=stylesheet href=/s.css>"
        "<style>@font-face {font-family: f; src: url(/f.woff)} * {font-family: f}</style>"
    )
    routes = {
        "/static": html("Static", head="<script src=/tracker.js></script>"),
        "/inline": app(show("numbat", "<a href=/built>on</a>"), heavy),
        "/fetching": app("fetch('/api').then(r => r.text()).then(t => root.textContent = t)"),
        "/outage": app("fetch('/flaky').then(r => r.text()).then(t => root.textContent = t)"),
        "/module": "<div id=root></div><script type=module src=/app.js></script>",
        "/timer": app(f"alert('Hello'); setTimeout(() => {{ {show('bilby')} }}, 600)"),
        "/shadow": app("root = root.attachShadow({mode: 'open'});" + show("dingo")),
        "/routed": app("history.pushState(0, '', '/deep/');" + show("emu", "<a href=leaf>on</a>")),
        "/get?id=4": labelled(sample("letter.pdf"), "application/pdf"),
        "/legacy": labelled(
            app(show("yak", "<a href=/q?w=&#1103;>on</a>")), "text/html; charset=koi8-r"
        ),
        "/menu/timer": app(f"setTimeout(() => {{ {show('possum')} }}, 800)", MENU),
        "/menu/outage": app(fill("/flaky2"), MENU),
        "/hidden-menu": app(f"fetch('/down'); {show('gecko')}", f"<nav hidden>{prose(6)}</nav>"),
        "/old-map": app(f"function Map() {{}} {show('taipan')}"),
        "/consent": Reply(
            app(f"document.cookie = 'consent=yes'; {fill('/consented')}"),
            headers={"Set-Cookie": "consent=no"},
        ),
        "/sniffed": "<div id=root></div><script src=/plain.js></script>",
        "/preload": PRELOADS + app(fill("/preloaded")),
        "/token": app(f"fetch('/issue').then(r => {fill('/guarded', TOKENS)})"),
        "/slot": app(
            "root.innerHTML = 'Ann'; root.attachShadow({mode: 'open'}).innerHTML = "
            "'By <slot>' + 'nobody'.toUpperCase() + '</slot>'"
        ),
        "/leaves": app("location = '/arrived'"),
        "/to-private": app("location = '/private'"),
        "/to-other": app(f"location = '{other.url('/away')}'"),
        "/side-doors": app(
            "open('/popup'); new WebSocket(`ws://${location.host}/socket`);"
            f"fetch('/hop').then(r => r.text()).then(t => root.append(t)); {show('kiwi')}"
        ),
    }
    site = Site(
        routes
        | {
            "/": Reply(html("Home", *routes), headers={"Set-Cookie": "csrftoken=a"}),
            "/robots.txt": labelled("User-agent: *\nDisallow: /private", "text/plain"),
            "/flaky": lambda hit: next(flaky),
            "/consented": lambda hit: f"bandicoot {prose(7)}" * ("=yes" in hit.headers["Cookie"]),
            "/down": Reply("", 503),
            "/plain.js": Reply(show("skink"), headers={"X-Content-Type-Options": "nosniff"}),
            "/flaky2": lambda hit: next(flaky2),
            "/preloaded": labelled(f"potoroo {prose(3)}", "text/plain"),
            "/issue": Reply("", headers={"Set-Cookie": "XSRF-TOKEN=b", "X-Token": "c"}),
            "/guarded": lambda hit: f"wallaby {prose(4)}" * (hit.headers["X-Sent"] == "abc"),
            "/api": redirect("/api2"),
            "/api2": labelled(f"wombat {prose(1)}", "text/plain"),
            "/app.js": labelled(show("echidna"), "text/javascript"),
            "/hop": redirect(other.url("/data")),
            **{
                path: html(path)
                for path in ("/built", "/arrived", "/private", "/deep/leaf", "/q?w=%D1")
            },
        }
    )
    with Webmine(f"t{uuid4().hex[:12]}") as webmine:
        options = ("--render", "auto", "--delay", 0, "-s", "RENDER_RECYCLE=6")
        process = webmine.start("crawl", site.url(), *options, "-s", "RENDER_TIMEOUT=120")
        started, mains = set(), set()

        while process.poll() is None:
            mains.update(browsers(process))
            started.update(family(process) if mains else ())
            time.sleep(0.5)
        assert process.returncode == 0, process.stderr.read()
        yield SimpleNamespace(
            webmine=webmine, site=site, other=other, mains=mains, started=started | mains
        )
    site.close()
    other.close()


@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("numbat", "/inline"),
        ("wombat", "/fetching"),
        ("galah", "/outage"),
        ("echidna", "/module"),
        ("bilby", "/timer"),
        ("dingo", "/shadow"),
        ("gecko", "/hidden-menu"),
        ("taipan", "/old-map"),
        ("bandicoot", "/consent"),
        ("skink", "/sniffed"),
        ("possum", "/menu/timer"),
        ("quoll", "/menu/outage"),
        ("potoroo", "/preload"),
        ("wallaby", "/token"),
        ("quokka", "/get?id=4"),
        *((prose(path, 1), path) for path in ("/built", "/arrived", "/deep/leaf")),
    ],
)
def test_what_scripts_build_is_found(crawl, word, path):
    assert found(crawl.webmine, word) == {crawl.site.url(path)}


def test_a_filled_slot_hides_its_own_text(crawl):
    text = pages_of(crawl.webmine)[crawl.site.url("/slot")]["full_text"]
    assert text.split() == ["By", "Ann"]


def test_a_query_keeps_the_encoding_of_its_page(crawl):
    assert [path for path in crawl.site.paths if path.startswith("/q?")] == ["/q?w=%D1"]


def test_each_page_is_fetched_once_and_nothing_needless_at_all(crawl):
    paths = crawl.site.paths
    assert {path for path in paths if paths.count(path) > 1} == {
        "/outage",
        "/flaky",
        "/menu/outage",
        "/flaky2",
    }
    unwanted = {"/tracker.js", "/i.png", "/v.mp4", "/f.woff", "/s.css", "/popup", "/socket"}
    assert unwanted.isdisjoint(paths)
    assert {"/later.js", "/icon.svg"}.isdisjoint(paths)
    assert all(hit.headers["User-Agent"].startswith("webmine") for hit in crawl.site.log)


def test_navigation_obeys_robots_and_scope(crawl):
    assert "/private" not in crawl.site.paths
    assert reason_of(crawl.webmine, crawl.site.url("/private")) == "robots"
    assert "/away" not in crawl.other.paths
    assert reason_of(crawl.webmine, crawl.other.url("/away")) == "out-of-scope"


def test_a_redirect_does_not_open_another_sites_data(crawl):
    assert found(crawl.webmine, "kiwi") == {crawl.site.url("/side-doors")}
    assert found(crawl.webmine, "secret") == set()


def test_browsers_are_replaced_and_none_is_left(crawl):
    assert len(crawl.mains) >= 2
    wait_until(lambda: not any(map(alive, crawl.started)), 10)


def test_hanging_pages_and_a_killed_browser_cost_a_retry(serve, webmine):
    tries = itertools.count()

    def kill_once(hit):
        if next(tries) == 0:
            for main in browsers(process):
                main.kill()
        return labelled(show("wombat"), "text/javascript")

    hanging = ["/hang/1", "/hang/2"]
    wait = "x = new XMLHttpRequest; x.open('GET', '/wait', false); x.send()"
    endless = f"while (true) try {{ {wait} }} catch {{}}"
    site = serve(
        {
            "/": html("Home", *hanging, "/good"),
            **dict.fromkeys(hanging, app(endless)),
            "/wait": Reply("", wait=1),
            "/good": app("fetch('/script').then(r => r.text()).then(eval)"),
            "/script": kill_once,
        }
    )
    limits = ("-s", "RENDER_PAGES=1", "-s", "RENDER_TIMEOUT=12")
    options = ("--render", "auto", "--delay", 0.01, "--no-index")
    process = webmine.start("crawl", site.url(), *options, *limits)
    errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors) == (0, False), errors
    assert {reason_of(webmine, site.url(path)) for path in hanging} == {"render-timeout"}
    assert reason_of(webmine, site.url("/good")) is None
    assert pages_of(webmine)[site.url("/good")]["text"].startswith("wombat")
    assert site.paths.count("/script") == 2


def test_always_keeps_the_guard_and_the_pause_and_dies_with_the_crawler(
    serve, webmine, pytestconfig
):
    # Only the proxy knows the seed's name, so the seed opens no loopback address.
    inner = serve({})
    probes = (
        f"<script src={inner.url('/a.js')}></script><iframe src={inner.url()}></iframe><script>"
        f"fetch('{inner.url('/b')}'); fetch('/hop'); new WebSocket('ws://{inner.host}/c')</script>"
    )
    site = "http://public.invalid"
    proxy = serve(
        {
            f"{site}/": html("Home", head="<script>location = '/second'</script>"),
            f"{site}/second": html("Second", "/third", head=probes),
            f"{site}/hop": redirect(inner.url("/d")),
            f"{site}/third": Reply("", wait=60),
        }
    )
    options = ("--render", "always", "--delay", 1.5, "-s", f"PROXY={proxy.url()}")
    env = {"WEBMINE_RESOLVER": RESOLVER, "PYTHONPATH": str(pytestconfig.rootpath)}
    process = webmine.start("crawl", site, *options, env=env)
    wait_until(lambda: f"{site}/third" in proxy.paths)
    paths = ("/robots.txt", "/", "/second", "/hop", "/third")
    assert (proxy.paths, inner.log) == ([site + path for path in paths], [])
    to_home, to_second, _, to_third = proxy.gaps
    assert min(to_home, to_second, to_third) >= 1.5

    assert browsers(process)
    started = family(process)
    process.kill()
    wait_until(lambda: not any(map(alive, started)), 60)


@pytest.mark.parametrize("in_rounds", [False, True])
def test_a_page_that_is_not_modified_is_rendered_once_that_is_asked_for(serve, webmine, in_rounds):
    def shell(hit):
        is_known = hit.headers["If-None-Match"]
        return Reply("", 304) if is_known else Reply(app(show("wombat")), headers={"ETag": '"1"'})

    site = serve({"/": shell})
    webmine.crawl(site.url())
    if in_rounds:
        for step in ("generate --add-days 99", "fetch -sRENDER=auto", "parse", "updatedb"):
            webmine.run(*step.split())
    else:
        webmine.crawl(site.url(), "--refresh", "--render", "auto")
    assert pages_of(webmine)[site.url()]["text"].startswith("wombat")


def test_a_login_stays_with_its_origin_and_out_of_scripts_reach(serve, webmine):
    other = serve({"/direct": "", "/hop": ""})
    calls = f"fetch('{other.url('/direct')}', {{credentials: 'include'}}); fetch('/away');"
    script = f"document.cookie = 'lang=de'; {calls} {fill('/api')}; root.append(document.cookie)"
    site = serve(
        {
            "/": Reply(html("Home", "/app"), headers={"Set-Cookie": "_csrf=secret; HttpOnly"}),
            "/app": Reply(app(script), headers={"Set-Cookie": "session=secret; HttpOnly"}),
            "/api": labelled(prose(1), "text/plain"),
            "/away": redirect(other.url("/hop")),
        }
    )
    login = json.dumps({site.host: {"Cookie": "sid=1"}})
    webmine.crawl(site.url(), "--render", "auto", "--no-index", "-s", f"HOST_HEADERS={login}")
    [sent] = [hit.headers["Cookie"].split("; ") for hit in site.log if hit.path == "/api"]
    assert sorted(sent) == ["_csrf=secret", "lang=de", "session=secret", "sid=1"]
    assert [hit.headers["Cookie"] for hit in other.log] == [None, None]
    assert "secret" not in pages_of(webmine)[site.url("/app")]["full_text"]


def test_scripts_do_not_send_a_cookie_that_the_server_has_replaced(serve, webmine):
    def with_cookie(body, cookie):
        return Reply(body, headers={"Set-Cookie": cookie})

    site = serve(
        {
            "/": with_cookie(app(show("wombat", "<a href=/in>in</a>")), "id=guest"),
            "/in": redirect("/app", **{"Set-Cookie": "id=ann"}),
            "/app": app(f"fetch('/renew').then(() => {fill('/api')})"),
            "/renew": with_cookie("", "id=renewed"),
            "/api": labelled(prose(1), "text/plain"),
        }
    )
    webmine.crawl(site.url(), "--render", "auto")
    assert [hit.headers["Cookie"] for hit in site.log[-2:]] == ["id=ann", "id=renewed"]


def test_a_rest_that_a_scripts_request_is_told_holds_for_the_host(serve, webmine):
    calls = "fetch('/api/1').then(() => fetch('/api/2'));"
    page = app(show("wombat", "<a href=/next>next</a>") + calls)
    site = serve({"/": page, "/next": html("next"), "/api/1": Reply("", 429, {"Retry-After": 600})})
    webmine.crawl(site.url(), "--render", "auto", "--no-index", expect=None)
    assert site.paths == ["/", "/api/1"]
    assert pages_of(webmine)[site.url()]["text"].startswith("wombat")


def test_a_page_cannot_borrow_scrapys_login_for_another_site(serve, webmine):
    other = serve({"/data": ""}, address="127.0.0.2")
    site = serve({"/": app(show("wombat") + fill(other.url("/data")))})
    login = ("-sHTTPAUTH_USER=ann", "-sHTTPAUTH_PASS=secret", "-sHTTPAUTH_DOMAIN=127.0.0.2")
    webmine.crawl(site.url(), "--render", "auto", *login)
    assert [hit.headers["Authorization"] for hit in other.log] == [None]


def test_a_script_that_tries_again_at_once_waits_for_a_short_rest(serve, webmine):
    script = f"fetch('/busy').then(() => {fill('/api')})"
    busy, api = Reply("", 429, {"Retry-After": 1}), labelled(prose(1), "text/plain")
    site = serve({"/": app(script), "/busy": busy, "/api": api})
    webmine.crawl(site.url(), "--render", "auto", "--no-index")
    assert site.paths == ["/", "/busy", "/api"]
    assert site.log[-1].start - site.log[-2].start >= 1


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_an_empty_script_element_hides_nothing_of_an_xhtml_page(serve, webmine, mode):
    page = (
        '<html xmlns="http://www.w3.org/1999/xhtml"><head><title>X</title><script src="/a.js"/>'
        f"</head><body><p>Grüße {prose(1)}</p></body></html>"
    )
    site = serve({"/": labelled(page, "application/xhtml+xml"), "/a.js": ""})
    webmine.crawl(site.url(), "--render", mode)
    assert pages_of(webmine)[site.url()]["text"].startswith("Grüße")
    assert ("/a.js" in site.paths) == (mode == "always")


def test_a_script_cannot_lift_a_robots_tag(serve, webmine):
    script = show("wombat", "<a href=/next>next</a>") + "document.querySelector('meta').remove()"
    site = serve({"/": app(script, "<meta name=robots content=none>")})
    webmine.crawl(site.url(), "--render", "auto", "--no-index", expect=None)
    assert site.paths == ["/"]
    assert pages_of(webmine)[site.url()]["excluded"] == "noindex"


def test_the_page_that_robots_txt_redirects_to_is_not_rendered(serve, webmine):
    routes = {"/robots.txt": redirect("/app"), "/app": app(fill("/api")), "/api": Reply("", 500)}
    site = serve(routes | {"/": html("Home")})
    webmine.crawl(site.url(), "--render", "auto")
    assert site.paths == ["/app", "/"]


def test_a_missing_or_broken_browser_is_named(serve, webmine):
    site = serve({"/": app(show("wombat"))})
    missing = webmine.crawl(site.url(), "--render", "auto", "-s", "CHROMIUM=/no/such", expect=2)
    assert "WEBMINE_CHROMIUM" in missing.stderr
    assert site.log == []
    broken = webmine.crawl(site.url(), "--render", "auto", "-s", "CHROMIUM=false", expect=1)
    assert "does not start" in broken.stderr


def test_a_broken_browser_fails_a_spiders_run_and_keeps_its_request(serve, webmine, db):
    site = serve({"/": app(show("wombat"))})
    spider = f"import scrapy\nclass S(scrapy.Spider): name, start_urls = 's', [{site.url()!r}]"
    project = Project(webmine, spider, "WEBMINE_RENDER = 'auto'\nWEBMINE_CHROMIUM = 'false'")
    assert "does not start" in project.crawl("s", "out", expect=1).stderr
    assert webmine.json("status")["queued"] == 1
