"""The editors' pages, the widget and the monitor's verdict, on one real crawl."""

import re
import shutil
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import pytest
import requests
import time_machine
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from benchmarks.corpus import free_port
from tests.support.browser import follow, press_enter
from tests.support.commands import Webmine, wait_until
from tests.support.pages import NOON, make_page, store_pages
from tests.support.site import Site, prose
from webmine.config import Config
from webmine.demo import serve_site
from webmine.models import Fetch
from webmine.report.plots import _decades
from webmine.store import queries
from webmine.store.database import open_database
from webmine.store.health import end_watch, report_watch
from webmine.store.jobs import job_lock
from webmine.store.metadata import mark_as_demo
from webmine.store.seeds import add_seeds
from webmine.web import create_app
from webmine.web.cached import sanitized_copy
from webmine.web.params import SearchParams
from webmine.web.secret import admin_secret
from webmine.web.templating import direction

DOCS = Path(__file__).parents[2] / "docs" / "site-search.md"
TABS = ("queries", "removed", "pins", "synonyms", "links")


@pytest.fixture(scope="module")
def campus():
    def html(title, body=""):
        return (
            f"<title>{title}</title><h2>{title}</h2><p>{title} on campus. {prose(title)}</p>{body}"
        )

    links = "".join(f'<a href="/{to}">{to}</a>' for to in ("canteen", "rota", "map", "gone"))
    routes = {f"/{name}": html(name.title()) for name in ("canteen", "rota", "map")}
    site = Site(routes | {"/": html("Home", links)})
    yield site
    site.close()


@pytest.fixture(scope="module")
def command(campus):
    with Webmine(f"t{uuid4().hex[:12]}") as webmine:
        webmine.run("crawl", campus.url(), "--delay", 0, "-s", "MEILI=false")
        yield webmine
        webmine.run("crawls", "delete", webmine.name, "--yes")


@pytest.fixture(scope="module")
def crawl(command):
    return Config.load({"WEBMINE_CRAWL": command.name, "WEBMINE_MEILI": False})


@pytest.fixture(scope="module")
def root(command, tmp_path_factory):
    """The public address of the site, behind nginx with the documented ``location``."""
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed")
    port = free_port()
    address, folder = f"http://127.0.0.1:{port}/find/", tmp_path_factory.mktemp("nginx")
    settings = (f"-sSITE_URL={address}", "-sSITE_ADMIN=true", "-sMEILI=false")
    served = command.start("serve", "--port", 0, *settings).stdout.readline().split()[-1]
    location = re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.S)[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {} http { access_log off; "
        + "".join(f"{kind}_temp_path {kind}; " for kind in kinds)
        + f"server {{ listen 127.0.0.1:{port}; "
        + location.replace("http://127.0.0.1:8080/", served)
        + "} }"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        wait_until(lambda: (folder / "pid").exists() or proxy.poll() is not None)
        yield address
        proxy.terminate()


def client_of(crawl, **settings):
    return create_app(crawl.replace(**settings)).test_client()


def texts(response, selector):
    return [" ".join(e.text().split()) for e in LexborHTMLParser(response.text).css(selector)]


@pytest.mark.browser
def test_an_editors_day_behind_nginx_without_javascript(browser, root, campus, command):
    page = browser.new_page(java_script_enabled=False, viewport={"width": 320, "height": 640})
    page.set_default_timeout(120_000)

    def search(query):
        page.goto(root)
        page.get_by_role("searchbox").fill(query)
        press_enter(page)
        return page.locator(".hits h2")

    def send(tab, button, **fields):
        page.goto(f"{root}admin/{tab}")
        for name, value in fields.items():
            page.locator(f"main [name={name}]").fill(value)
        follow(page.get_by_role("button", name=button))

    expect(search("Mensa")).to_have_count(0)
    send("", "Sign in", secret=command.run("admin").stdout)
    # The query may still wait in another process.
    wait_until(lambda: page.reload() and "mensa" in page.locator("#unanswered").inner_text())
    assert [each["path"] for each in page.context.cookies()] == ["/find/admin"]
    follow(page.locator("#unanswered tr", has_text="mensa").get_by_text("Synonym"))
    page.get_by_role("textbox").fill(page.get_by_role("textbox").input_value() + "canteen")
    follow(page.get_by_role("button", name="Add"))
    expect(page.get_by_role("status")).to_contain_text("mensa, canteen")
    send("pins", "Pin", query="mensa", urls=campus.url() + "nowhere")
    expect(page.get_by_role("alert")).to_contain_text("not in the index")
    expect(page.get_by_label("Query", exact=True)).to_have_value("mensa")
    send("pins", "Pin", query="mensa", urls=campus.url() + "map")
    expect(page.get_by_role("status")).to_contain_text("Pinned")
    expect(search("mensa")).to_contain_text(["Map", "Canteen"])
    expect(page.locator(".hits h2 a").first).to_have_attribute("href", campus.url() + "map")
    follow(page.get_by_role("link", name="Explain").first)
    expect(page.locator("#factors")).to_contain_text(re.compile("pinned.*synonym", re.S))

    send("removed", "Remove", urls=f" {campus.url()}ro*\n\n")
    expect(page.get_by_role("status")).to_contain_text("Removed 1 page")
    assert "Rota" not in search("rota").all_inner_texts()
    for address in ("cached", "anchors", "api/anchors"):
        assert requests.get(root + address, {"url": campus.url() + "rota"}).status_code == 404
    for tab in TABS:
        assert page.goto(f"{root}admin/{tab}").ok
        assert page.locator("html").evaluate("each => each.scrollWidth") <= 320, tab
    expect(page.locator(".broken")).to_contain_text("/gone")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert f"{campus.url()}gone,gone,404" in download.value.path().read_text()
    for tab, button in (("removed", "Undo"), ("pins", "Unpin"), ("synonyms", "Delete")):
        send(tab, button)
        expect(page.locator("#rules tr")).to_have_count(0)
    expect(search("rota").first).to_have_text("Rota")
    expect(search("campus")).to_have_count(4)
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the filters")).to_be_focused()
    send("queries", "Sign out")
    expect(page.get_by_label("Secret")).to_be_visible()
    page.close()


@pytest.mark.browser
def test_one_script_tag_gives_a_search_box_with_suggestions(browser, root, campus):
    campus.routes["/box"] = (
        f'<style>ul{{display:none}}</style><script src="{root}widget.js"></script>'
    )
    page = browser.new_page()
    page.goto(campus.url() + "box")
    page.get_by_role("combobox").press_sequentially("cant")
    follow(page.get_by_role("option", name="Canteen"))
    expect(page).to_have_url(campus.url() + "canteen")
    page.go_back()
    page.get_by_role("combobox").fill("map")
    press_enter(page)
    expect(page).to_have_url(f"{root}search?q=map")
    other = requests.get(f"{root}api/suggest?q=map", headers={"Origin": "http://other.test"})
    assert "Access-Control-Allow-Origin" not in other.headers
    page.close()


def test_admin_needs_the_secret_and_its_own_forms(crawl, command):
    client, form = client_of(crawl), {"terms": "boat, ship"}
    for tab in (*TABS, "broken-links.csv"):
        assert client.get(f"admin/{tab}").status_code == 403
    assert client.post("admin/synonyms", data=form).status_code == 403
    signed_in = client.post("admin/sign-in", data={"secret": admin_secret(crawl)})
    assert "HttpOnly; SameSite=Strict" in signed_in.headers["Set-Cookie"]
    page = LexborHTMLParser(client.get("admin?said=Hello").text)
    assert not page.css(".notice")
    own = form | {"token": page.css_first("[name=token]").attributes["value"]}
    for data, origin in ((form, "same-origin"), (own, "cross-site"), (own, "same-site")):
        answer = client.post("admin/synonyms", data=data, headers={"Sec-Fetch-Site": origin})
        assert answer.status_code == 403
    assert command.json("synonyms") == []
    assert client.post("admin/queries", data=own | {"days": "x"}).status_code == 400
    with time_machine.travel(datetime.now(UTC) + timedelta(hours=13)):
        assert client.get("admin").status_code == 403
    assert client.get("admin").status_code == 200
    command.run("admin", "--new-secret")
    assert client.get("admin").status_code == 403


def test_a_removal_holds_in_every_crawl_that_the_site_serves(crawl, campus, db, webmine):
    url, both = campus.url() + "rota", f"{db.name},{crawl['WEBMINE_CRAWL']}"
    store_pages(db, [make_page(url, "The rota of last year.", title="Rota")])
    client = client_of(crawl, CRAWL=both)
    client.post("admin/sign-in", data={"secret": admin_secret(crawl)})
    token = LexborHTMLParser(client.get("admin").text).css_first("[name=token]").attributes["value"]

    def shown():
        hits = client.get("api/search?q=rota").json["hits"]
        return url in [hit["url"] for hit in hits], client.get(f"cached?url={url}").status_code

    form = {"token": token, "urls": f"{url}?utm_source=letter#top\n{url}x"}
    page = client.get("admin/" + client.post("admin/removed", data=form).location)
    removed, unmatched = texts(page, ".notice")
    assert removed == f"Removed 1 page: {url}"
    assert unmatched.startswith(f"No stored page matches {url}x.")
    assert (shown(), len(texts(page, "#rules tr"))) == ((False, 404), 2)
    undone = webmine.run("remove", "--undo", url, f"{url}x", "--name", both, "-sMEILI=false")
    assert "1 page back" in undone.stderr
    assert shown() == (True, 200)


def test_pins_and_the_logs_days_reach_every_crawl_that_the_site_serves(crawl, campus, db):
    second = open_database(crawl)
    client = client_of(crawl, CRAWL=f"{db.name},{second.name}")
    client.post("admin/sign-in", data={"secret": admin_secret(crawl)})
    token = LexborHTMLParser(client.get("admin").text).css_first("[name=token]").attributes["value"]
    client.post("admin/pins", data={"token": token, "query": "way", "urls": campus.url("/map")})
    assert client.get("opensearch?q=way").text.count(f"<link>{campus.url('/map')}") == 1
    client.post("admin/queries", data={"token": token, "days": 29})
    assert (queries.log_days(db), queries.log_days(second)) == (29, 29)
    queries.set_log_days(second, queries.DEFAULT_DAYS)


def test_the_log_keeps_the_case_that_has_a_meaning(db):
    queries.log_queries(db, [("Nine  OR Ten site:a.test/Docs", 2)])
    assert queries.commonest_queries(db, 1)[0].query == "nine OR ten site:a.test/Docs"


def test_crawlers_are_kept_out_without_robots_txt(crawl, campus):
    client = client_of(crawl)
    assert client.get("/").headers["X-Robots-Tag"] == "nofollow"
    for path in ("/?q=map", "search?q=map", f"cached?url={campus.url()}", "opensearch?q=map"):
        assert client.get(path).headers["X-Robots-Tag"] == "noindex, nofollow"
        assert client.get(path).headers["Cache-Control"] == "no-cache"


def test_guessing_is_stopped(crawl):
    client = client_of(crawl)
    guesses = [*"äbcde", admin_secret(crawl)]
    statuses = [client.post("admin/sign-in", data={"secret": e}).status_code for e in guesses]
    assert statuses == [403] * 5 + [429]


@pytest.mark.parametrize("query", ['"campus', "campus OR"])
def test_the_language_parameter_narrows_an_unfinished_query(crawl, campus, query):
    def total(q, lang):
        return client_of(crawl).get("api/search", query_string={"q": q, "lang": lang}).json["total"]

    [hit, *_] = client_of(crawl).get("api/search?q=campus").json["hits"]
    language = hit["language"]
    assert total(query, language) == total("campus", language) > total(query, "ja")


def test_a_public_site_has_no_admin_and_may_hide_the_tools(crawl, campus):
    client = client_of(crawl, SITE_URL="https://a.test/", SITE_TOOLS=False)
    about = f"?q=campus&url={campus.url()}"
    for path in ("admin", "explain", "anchors", "api/anchors"):
        assert client.get(path + about).status_code == 404
    assert client.get("api/search?q=campus&explain=1").status_code == 404
    assert client.post("admin/sign-in", data={"secret": admin_secret(crawl)}).status_code == 404
    assert client.get("api/search?q=campus&rank=text").json["rank"] == "combined"
    for path in ("search", "cached", "help", "opensearch"):
        assert (answer := client.get(path + about)).status_code == 200
        assert not re.search("explain|anchors|pagerank|editors", answer.text, re.I), path


def wait_for_query_logs():
    """Wait until the searches so far, those of earlier tests too, are in the store."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.function.__name__ == "flush":
            thread.join()


def test_queries_are_counted_expire_and_can_be_switched_off(crawl, command):
    client, db = client_of(crawl), open_database(crawl)
    wait_for_query_logs()
    command.run("queries", "--keep", 0)
    client.get("search?q=secret")
    wait_for_query_logs()
    command.run("queries", "--keep", 2)
    for path in ("search?q=Map", "api/search?q=map+", "search?q=map&offset=1", "search?q=xqzzy"):
        assert "Set-Cookie" not in client.get(path).headers
    for widened in ("map+xqzzy", "cantene"):
        assert texts(client.get(f"search?q={widened}"), ".hits h2")
    client.get("api/suggest?q=cant")
    wait_for_query_logs()
    assert [(e["query"], e["searches"]) for e in command.json("queries")] == [
        ("map", 2),
        ("cantene", 1),
        ("map xqzzy", 1),
        ("xqzzy", 1),
    ]
    unanswered = [each["query"] for each in command.json("queries", "--unanswered")]
    assert unanswered == ["cantene", "map xqzzy", "xqzzy"]
    log = db.database["queries"]
    assert log.find_one().keys() == {"_id", "query", "day", "expires", "results", "searches"}
    assert log.index_information()["expires_1"]["expireAfterSeconds"] == 0
    with time_machine.travel(datetime.now(UTC) + timedelta(days=2)):
        assert not queries.commonest_queries(db, 10)


def test_a_monitor_gets_one_verdict(crawl):
    db, public = open_database(crawl), client_of(crawl, SITE_URL="https://a.test/")
    answer = public.get("api/status?check=1")
    assert (answer.status_code, answer.json["ok"]) == (200, True)
    report_watch(db, "The site is down.", ran=True)
    answer = public.get("api/status?check=1")
    assert (answer.status_code, answer.json) == (503, {"ok": False, "problems": [], "crawls": []})
    with job_lock(db, crawl, "indexing"):
        [card] = texts(client_of(crawl).get("status"), f"[data-live={db.name}]")
    for text in ("Indexing", "Needs attention", "The site is down.", "Indexed4", "4 of 4 pages"):
        assert text in card
    assert client_of(crawl).get("api/status").json["problems"] == [f"{db.name}: The site is down."]
    end_watch(db)


def test_a_site_with_no_pages_is_not_well(crawl, db):
    answer = client_of(crawl, CRAWL=db.name).get("api/status?check=1")
    assert answer.status_code == 503
    assert "has no pages" in answer.json["problems"][0]


def test_the_error_page_needs_no_crawl(config):
    client = client_of(config)
    answer = client.get("search?q=lens")
    assert (answer.status_code, "no crawl named" in answer.text) == (503, True)
    assert client.get("help?q=lens").status_code == 200


def test_the_query_and_crawl_outlast_an_error_and_the_report(crawl, db):
    client, name = client_of(crawl), crawl["WEBMINE_CRAWL"]
    form = LexborHTMLParser(client.get(f"search?q=map&crawl={name}&rank=best").text)
    assert [each.attributes["value"] for each in form.css(".box input")] == ["map", name]
    assert f'href="search?q=map&amp;crawl={name}"' in client.get(f"report?q=map&crawl={name}").text
    assert db.name in texts(client.get("search?q=map"), ".facets a")
    assert "RSS" in texts(client.get("search?q=map"), "footer a")


def test_explain_says_what_its_figures_mean(crawl, campus):
    page = client_of(crawl).get(f"explain?q=map+campus+map&url={campus.url()}map")
    shown = {each.rpartition(" ")[0] for each in texts(page, ".parts > span")}
    assert {"idf", "pagerank", "in heading"} <= shown == set(texts(page, "#glossary th"))


@pytest.mark.parametrize(
    ("query", "filters"),
    [
        ("time lang:de zone", {("language", "de"): "time zone"}),
        ('"a lang:de" (type:pdf) -site:a b OR lang:en', {}),
        ("“see site:a.org here”", {}),
    ],
)
def test_a_filter_is_shown_wherever_it_stands(query, filters):
    assert SearchParams(query).filters() == filters


@pytest.mark.parametrize("href", ["#", "#top"])
def test_a_cached_copy_keeps_its_way_back_to_the_top(href):
    url, body = "http://a.test/p", f'<a href="{href}">Up</a>'.encode()
    copy = sanitized_copy(make_page(url), Fetch(url, 200, NOON, body=body), "")
    assert LexborHTMLParser(str(copy.body)).css("a")[0].attributes["href"] == href


def test_a_cached_copy_names_a_link_that_was_an_icon():
    url, body = "http://a.test/p", b'<a href="/" aria-label="&lt;Home>"><svg></svg></a>'
    copy = sanitized_copy(make_page(url), Fetch(url, 200, NOON, body=body), "")
    assert LexborHTMLParser(str(copy.body)).css_first("a").text() == "<Home>"


def test_a_cached_copy_keeps_its_contents_links_and_marks_the_query():
    url = "http://a.test/p"
    body = b'<a href="p#tides" lang="> tide">Tides</a> &amp; amp <a href="q#tide">the ebb</a>'
    page, fetch = make_page(url, language="en"), Fetch(url, 200, NOON, body=body)
    copy = LexborHTMLParser(str(sanitized_copy(page, fetch, "the tide amp -ebb").body))
    assert [each.text() for each in copy.css("mark")] == ["Tides", "amp"]
    assert [e.attributes["href"] for e in copy.css("a")] == ["#copy-tides", "http://a.test/q#tide"]


@pytest.mark.parametrize(
    ("query", "text", "marks"),
    [
        ("パッケージ", "ケーブルとパッケージ", ["パッケージ"]),
        ("软件包 apt", "软盘和apt软件包", ["apt", "软件包"]),
        ("callgr* Größe", "Callgrind calls GRÖSSE", ["Callgrind", "GRÖSSE"]),
    ],
)
def test_a_copy_marks_whole_runs_of_characters_and_prefixes(query, text, marks):
    page = make_page("http://a.test/", full_text=text, language="de")
    copy = LexborHTMLParser(str(sanitized_copy(page, None, query).body))
    assert ([each.text() for each in copy.css("mark")], copy.text()) == (marks, text)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Debian هو نظام تشغيل", "rtl"),
        ("GPL " * 2000 + "نظام " * 4000, "rtl"),
        ("שלום is Hebrew for peace", "ltr"),
    ],
    ids=range(3),
)
def test_a_texts_direction_is_not_that_of_its_first_letter(text, wanted):
    assert direction(text) == wanted


def test_a_cached_copy_in_arabic_runs_from_the_right(db, config):
    store_pages(db, [page := make_page("http://a.test/", "نظام تشغيل", language="ar")])
    client = create_app(config.replace(WEBMINE_MEILI=False)).test_client()
    copy = LexborHTMLParser(client.get(f"/cached?url={page.url}").text).css_first("article")
    assert copy.attributes["dir"] == "rtl"


def test_a_table_with_stray_text_is_cached_whole():
    body = b"<table>" + b"<tr><td>cell</td></tr>a stray line of text\n" * 10_000
    fetch = Fetch("http://a.test/", 200, NOON, body=body)
    copy = sanitized_copy(make_page(fetch.url), fetch, "stray").body
    assert copy.count("stray") == copy.count("<td>cell") == 10_000


@pytest.mark.parametrize("values", [[0.02, 0.3], [3], [0.5, 0.9]])
def test_a_log_axis_takes_in_two_powers_of_ten(values):
    low, high = _decades(values)
    assert sum(low < 10.0**power < high for power in range(-5, 5)) >= 2


def test_serving_the_demo_serves_its_site_again(webmine, db):
    with serve_site() as url:
        add_seeds(db, [url])
    mark_as_demo(db)
    assert webmine.start("serve", "--port", 0).stdout.readline().startswith("Serving")
    assert requests.get(url).ok
