"""One small crawl, served by the real command, and read by HTTP clients and by Chromium.

The tests share a file so that they share the crawl, its index and the server.
"""

from collections import Counter
from contextlib import suppress
from uuid import uuid4

import jsonschema
import psutil
import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from openapi_spec_validator import validate
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from tests.support.browser import follow, press_enter
from tests.support.campus import LIBRARY, MARKUP, PRIVATE, TRICKY, store_campus
from tests.support.commands import Webmine, wait_until
from tests.support.pages import make_page, store_pages
from tests.support.site import Site
from webmine.config import Config
from webmine.graph import rank_crawl
from webmine.search import drop_index, index_crawl
from webmine.size.endpoints import Endpoint
from webmine.store.database import drop_database, open_database
from webmine.store.inlinks import Target, replace_inlinks
from webmine.urls.normalize import url_id
from webmine.web import create_app

# Wider than the fonts that a machine is likely to have.
WIDEN_FONTS = """for (const each of document.querySelectorAll("body, body *"))
    Object.assign(each.style, {fontFamily: "monospace", letterSpacing: ".15em"})"""


@pytest.fixture(scope="module")
def elsewhere():
    """The server that the cached page would like to reach."""
    site = Site({})
    yield site
    site.close()


@pytest.fixture(scope="module")
def crawl(elsewhere):
    config = Config.load({"WEBMINE_CRAWL": f"t{uuid4().hex[:12]}"})
    db = open_database(config, create=True)
    store_campus(db, elsewhere.url())
    rank_crawl(db, config)
    index_crawl(db, config)
    yield config
    drop_index(db, config)
    drop_database(db)


def start(command, *options):
    process = command.start("serve", "--port", 0, *options)
    line = process.stdout.readline()
    assert line.startswith("Serving on http://127.0.0.1:"), process.communicate()
    return process, line.split()[-1]


@pytest.fixture(scope="module")
def root(crawl):
    with Webmine(crawl["WEBMINE_CRAWL"]) as command:
        yield start(command)[1]


@pytest.fixture
def visit(browser, root):
    """Opens a page, and afterwards checks that it asked no other site and broke no policy."""
    contexts, requested, errors = [], [], []

    def open_page(address, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda said: "Security Policy" in said.text and errors.append(said.text))
        page.goto(root + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert all(url.startswith(root) for url in requested)
    assert not errors


@pytest.fixture
def get(root):
    def ask(path, status=200, **parameters):
        response = requests.get(root + path, parameters)
        assert response.status_code == status, response.text
        return response

    return ask


@pytest.mark.browser
def test_a_whole_search_by_keyboard_without_javascript(visit):
    page = visit("", java_script_enabled=False)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("library hours")
    press_enter(page)
    expect(page.locator(".hits h2")).to_have_text(["The library"])
    expect(page.locator(".hits p mark")).to_have_text(["library", "hours"])
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="The library")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    press_enter(page)
    expect(page.locator("#factors tfoot")).to_contain_text("Score")
    *factors, score = map(float, page.locator("#factors td.number").all_inner_texts())
    assert len(factors) > 1
    assert sum(factors) == pytest.approx(score, abs=0.001)
    follow(page.get_by_role("link", name="Anchors"))
    expect(page.locator("#texts th[scope=row]")).to_have_text(["Reading room", MARKUP])
    follow(page.get_by_role("link", name="Next"))
    expect(page.locator("#inlinks tr")).to_have_count(11)
    follow(page.get_by_role("link", name="Results"))
    expect(page.get_by_role("searchbox")).to_have_value("library hours")


@pytest.mark.browser
def test_facets_sites_and_paging(visit, root):
    page = visit("search?q=library")
    hits = page.locator(".hits > li")
    expect(hits).to_have_count(3)
    follow(page.get_by_role("link", name="Show all"))
    expect(hits).to_have_count(4)
    page.go_back()
    follow(page.get_by_role("link", name="German"))
    expect(hits.locator("h2")).to_have_text(["Bibliothek"])
    follow(page.get_by_role("link", name="remove this filter"))
    follow(page.get_by_role("link", name="More from this site").first)
    expect(page.get_by_role("status")).to_contain_text("3 results")
    expect(hits).to_have_count(3)
    page.goto(f"{root}search?q=campus&limit=50")
    first = hits.locator("h2").all_inner_texts()
    follow(page.get_by_role("link", name="Next"))
    expect(hits).to_have_count(10)
    assert len({*first, *hits.locator("h2").all_inner_texts()}) == 60
    expect(page.get_by_role("link", name="Next")).to_have_count(0)


@pytest.mark.browser
def test_an_empty_result_offers_a_way_on(visit, root):
    page = visit("search?q=librery")
    expect(page.locator(".notice")).to_contain_text("Showing results for library.")
    expect(page.locator(".hits")).to_contain_text("The library")
    follow(page.get_by_role("link", name="Search for exactly librery"))
    follow(page.get_by_role("link", name="library", exact=True))
    expect(page.locator(".hits")).to_contain_text("The library")
    page.goto(f"{root}search?q=campus+minutes&match=all")
    follow(page.get_by_role("link", name="some of the words"))
    expect(page.get_by_role("status")).to_contain_text("61 results with any of the words")


@pytest.mark.browser
def test_suggestions_by_keyboard(visit):
    page = visit("")
    box, options = page.get_by_role("combobox"), page.get_by_role("option")
    box.press_sequentially("trikcy")
    expect(options).to_contain_text([MARKUP])
    box.press("Escape")
    expect(box).to_have_attribute("aria-expanded", "false")
    box.fill("the libr")
    expect(options.first).to_contain_text("The library")
    box.press("ArrowDown")
    expect(box).to_have_attribute("aria-activedescendant", options.first.get_attribute("id"))
    address = options.first.locator("small").inner_text()
    other = page.context.new_page()
    other.route(address, lambda route: route.fulfill(body="arrived"))
    other.goto(page.url)
    other.keyboard.type("the libr")
    expect(other.get_by_role("option").first).to_contain_text("The library")
    for key in ("ArrowDown", "Enter"):
        other.keyboard.press(key)
    expect(other).to_have_url(address)


@pytest.mark.browser
def test_one_character_asks_for_suggestions_where_it_is_a_word(visit):
    page = visit("")
    with page.expect_request(lambda request: "suggest" in request.url) as first:
        page.get_by_role("combobox").fill("港")
    assert first.value.url.endswith("q=%E6%B8%AF")


@pytest.mark.browser
def test_the_chosen_suggestion_stays_in_a_low_window(visit):
    page = visit("search?q=campus", viewport={"width": 640, "height": 200})
    box, last = page.get_by_role("combobox"), page.get_by_role("option").last
    box.fill("campus ")
    expect(last).not_to_be_in_viewport()
    expect(last).to_be_visible()
    box.press("ArrowUp")
    expect(last).to_have_attribute("aria-selected", "true")
    expect(last).to_be_in_viewport()


@pytest.mark.browser
def test_a_cached_page_runs_nothing_and_requests_nothing(visit, elsewhere):
    page = visit("search?q=tricky")
    expect(page.locator(".hits h2")).to_contain_text(MARKUP)
    expect(page.locator(".hits p")).to_contain_text("<img src=x")
    with page.expect_response(lambda response: "/cached?" in response.url) as cached:
        page.get_by_role("link", name="Cached").click()
    page.wait_for_load_state("networkidle")
    copy = page.locator(".copy")
    for text in ("Größe", "A gull", "Quiet", "next"):
        expect(copy).to_contain_text(text)
    assert "<" not in copy.inner_text()
    assert page.title().startswith("Cached: Tricky")
    assert not elsewhere.log
    assert "sandbox" in cached.value.headers["content-security-policy"]
    inside = LexborHTMLParser(cached.value.text()).css(".copy *")
    assert {node.tag for node in inside} == {"h2", "p", "a"}
    attributes = {name: value for node in inside for name, value in node.attributes.items()}
    assert attributes.keys() == {"id", "href", "rel"}
    assert (attributes["id"], attributes["href"]) == ("copy-main", "http://b.test/sub/next#part")


@pytest.mark.browser
def test_every_page_fits_a_phone_and_follows_dark_mode(visit, root):
    page = visit("", viewport={"width": 320, "height": 700}, color_scheme="dark")
    about = f"?q=library&url={LIBRARY}"
    of_a_hit = [name + about for name in ("search", "cached", "explain", "anchors")]
    for address in ("", "help", "status", "report", *of_a_hit):
        assert page.goto(root + address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, address
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, colour[4:-1].split(","))) < 60, address
        page.evaluate(WIDEN_FONTS)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, f"{address}, widened"


@pytest.mark.browser
def test_the_status_page_follows_a_crawl_without_reloading(visit, db):
    page = visit("status")
    page.evaluate("window.stayed = true")
    pages = page.locator(f'[data-live="{db.name}"] dd').first
    expect(pages).to_have_text("0")
    store_pages(db, [make_page(LIBRARY)])
    expect(pages).to_have_text("1")
    assert page.evaluate("window.stayed")


@pytest.mark.browser
def test_the_status_page_can_be_paused(visit):
    page = visit("help")
    page.clock.install()
    page.goto(page.url.replace("help", "status"))
    page.get_by_label("Keep up to date").uncheck()
    page.evaluate("window.asked = 0; window.fetch = async () => { window.asked++ }; undefined")
    page.clock.run_for(10_000)
    assert page.evaluate("window.asked") == 0
    page.get_by_label("Keep up to date").check()
    page.wait_for_function("() => window.asked > 0")


@pytest.mark.browser
def test_matches_and_the_chosen_suggestion_show_in_forced_colours(visit):
    page = visit("search?q=library", forced_colors="active", color_scheme="dark")
    expect(page.locator("mark").first).to_have_css("background-color", "rgb(255, 255, 0)")
    page.get_by_role("combobox").fill("the libr")
    expect(page.locator("[aria-live]")).to_contain_text("Suggested pages")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option").first).to_have_css("outline-style", "solid")


def test_a_crawl_that_cannot_be_opened_does_not_hide_the_others(get, crawl, db):
    db.set_note("format", version=999)
    names = [each["name"] for each in get("api/status").json()["crawls"]]
    assert crawl["WEBMINE_CRAWL"] in names
    assert db.name not in names


def test_noarchive_and_noindex_are_honoured(get):
    assert "Cached" not in get("search", q="minutes").text
    assert "nutch:cache" not in get("opensearch", q="minutes").text
    assert "minutes" not in get("cached", 403, url=PRIVATE).text
    get("cached", 404, url="http://b.test/hidden")


def test_a_document_is_cached_as_its_text(get):
    copy = LexborHTMLParser(get("cached", url="http://a.test/a.pdf").text).css_first(".copy")
    assert MARKUP in copy.text()


def test_the_api_answers_as_its_description_says(get):
    described = get("api/openapi.json").json()
    validate(described)
    asked = {"/search": {"q": "library", "explain": 1}, "/anchors": {"url": LIBRARY}, "/status": {}}
    asked["/suggest"] = {"q": "libr"}
    assert asked.keys() == described["paths"].keys()
    answers = {path: get(f"api{path}", **asked[path]).json() for path in asked}
    for path, answer in answers.items():
        content = described["paths"][path]["get"]["responses"]["200"]["content"]
        schema = content["application/json"]["schema"] | {"components": described["components"]}
        jsonschema.validate(answer, schema)
    results, schemas = answers["/search"], described["components"]["schemas"]
    assert results.keys() == schemas["Results"]["properties"].keys()
    assert results["hits"][0].keys() == schemas["Hit"]["properties"].keys()
    assert answers["/status"]["crawls"][0].keys() == schemas["Crawl"]["properties"].keys()
    assert (results["total"], results["hits"][0]["url"]) == (4, LIBRARY)
    assert answers["/anchors"]["total"] == 61


def test_rss_has_nutchs_parameters_and_layout(get):
    def channel(**parameters):
        return etree.fromstring(get("opensearch", **parameters).content).find("channel")

    found = channel(query="campus", start=10, hitsPerPage=5, hitsPerSite="", lang="en-GB")
    assert found.findtext("opensearch:totalResults", namespaces=found.nsmap) == "60"
    assert found.findtext("{http://a9.com/-/spec/opensearch/1.1/}startIndex") == "10"
    assert "offset=15" in found.findtext("nutch:nextPage", namespaces=found.nsmap)
    assert len(found.findall("item")) == 5
    [item] = channel(q="tricky").findall("item")
    assert item.findtext("link") == TRICKY
    assert item.findtext("description").startswith("<b>tricky</b> &lt;img")
    for name in ("cache", "explain"):
        assert requests.get(item.findtext(f"nutch:{name}", namespaces=item.nsmap)).ok


def test_a_client_finds_the_feed_from_the_front_page(root, crawl):
    answer = Endpoint(crawl.replace(DOWNLOAD_DELAY=0), root).search("campus", 1000)
    assert (answer.total, len(answer.urls)) == (60, 60)


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("api/search", 400, "Give the query"),
        ("api/search?q=a&limit=-1", 400, "limit must be"),
        ("api/search?q=a&offset=9999", 400, "offset must be"),
        ("search?q=a&rank=best", 400, "rank must be one of"),
        ("opensearch?q=a&crawl=none", 404, "no crawl named"),
        ("cached?url=mailto:a", 400, "whole address"),
        (f"explain?q=campus&url={PRIVATE}", 404, "not among the results"),
        ("static/..%2Fapp.py", 404, "not found"),
    ],
)
def test_a_wrong_request_is_explained(get, path, status, message):
    assert message in get(path, status).text


@settings(max_examples=25)
@given(st.lists(st.sampled_from([*'"()-*~: <&\x00', "OR", "library", "site:"]) | st.text()))
def test_no_query_gives_a_server_error(root, pieces):
    for path in ("search", "opensearch", "api/search"):
        assert requests.get(root + path, {"q": "".join(pieces)}).status_code == 200


def test_a_foreign_host_name_is_refused_on_loopback(root):
    assert requests.get(root, headers={"Host": "rebound.test"}).status_code == 400
    assert requests.get(root, headers={"Host": "localhost:1"}).ok


def test_a_lone_surrogate_from_an_earlier_inversion_fails_no_answer(db, config):
    target, links = "http://c.test/", [("http://c.test/a", ["z\ud800"], False)]
    store_pages(db, [make_page(target)])
    replace_inlinks(db, [Target(url_id(target), target, links, Counter())], [], 1)
    client = create_app(config).test_client()
    assert client.get(f"api/anchors?url={target}").json["inlinks"][0]["anchors"] == ["z\ud800"]
    assert "<bdi>z?</bdi>" in client.get(f"anchors?url={target}").text


def test_a_feed_describes_the_query_as_text(crawl):
    feed = create_app(crawl).test_client().get("opensearch", query_string={"q": '<i>"a" & b'})
    about = etree.fromstring(feed.data).findtext("channel/description")
    assert about.startswith('Search results for: &lt;i&gt;"a" &amp; b')


def test_a_public_site_shows_only_its_own_crawl(crawl, db):
    store_pages(db, [make_page("http://c.test/", "secret")])
    public = {"SITE_URL": "https://a.test/find/", "SITE_ORIGINS": "https://www.a.test"}
    client = create_app(crawl.replace(**public)).test_client()
    for path in ("status", "api/status", "report", f"cached?url=http://c.test/&in={db.name}"):
        assert client.get(path).status_code == 404
    assert client.get(f"search?q=secret&crawl={db.name}").status_code == 404
    assert "https://a.test/find/opensearch?q=" in client.get("opensearch.xml").text
    for origin, allowed in (("https://www.a.test", "https://www.a.test"), ("https://c.test", None)):
        answer = client.get("api/search?q=library", headers={"Host": "a.test", "Origin": origin})
        assert (answer.status_code, answer.access_control_allow_origin) == (200, allowed)


def test_a_crawl_without_an_index_gets_one(get, db):
    assert get("api/search", q="a", crawl=db.name).json()["total"] == 0


@pytest.mark.slow
def test_several_processes_answer_are_replaced_and_end_with_the_server(crawl):
    def workers():
        with suppress(psutil.Error):
            children = psutil.Process(server.pid).children()
            return [each for each in children if "spawn_main" in " ".join(each.cmdline())]
        return []

    with Webmine(crawl["WEBMINE_CRAWL"]) as command:
        server, address = start(command, "--processes", 2)
        first = wait_until(lambda: len(found := workers()) == 2 and found)
        first[0].kill()
        assert requests.get(f"{address}api/search?q=campus").json()["total"] == 60
        wait_until(lambda: len(found := workers()) == 2 and first[0] not in found)
        taken = command.run("serve", "--port", address.strip("/").split(":")[2], expect=1)
        assert "is in use" in taken.stderr
        server.terminate()
        # The pipes close only when every process that holds them has ended.
        server.communicate(timeout=120)
