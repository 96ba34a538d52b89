"""Documents and awkward HTML, from a web server to a search."""

import json
import pickle
from types import SimpleNamespace
from uuid import uuid4

import pytest

from tests.support.commands import Webmine
from tests.support.documents import SAMPLES, found, pages_of, reason_of, sample
from tests.support.site import Reply, Site, html, prose
from webmine import open_crawl

pytestmark = pytest.mark.slow

JAPANESE = "図書館は平日の午前九時から午後八時まで開いています。返却は入口の箱へどうぞ。" * 8
NOSCRIPT = "<noscript><meta http-equiv=refresh content='0;url={}'></noscript>"
STAFF = [f"/staff/{number}" for number in range(20)]
PLUGINS = """
import os, time
def hang(fetch): time.sleep(600)
def die(fetch): os._exit(1)
def read(fetch): return fetch.body.decode()
"""


def labelled(body, content_type):
    return Reply(body, headers={"Content-Type": content_type})


def templated(own, stamp="10:00"):
    return f"<div id=sidebar>{prose('template', 600)}</div><p>{prose(own, 40)}<footer>{stamp}"


ROUTES = {
    **{f"/get?f={name}&v=1": labelled(sample(name), "application/download") for name in SAMPLES},
    "/encrypted.pdf": labelled(sample("encrypted.pdf"), "application/pdf"),
    "/broken.pdf": labelled(sample("letter.pdf")[:900], "application/pdf"),
    "/huge.pdf": labelled(b"%PDF-1.4\n" + b" " * 1_000_000, "application/pdf"),
    "/slow": labelled("slow", "text/x-slow"),
    "/fatal": labelled("fatal", "text/x-fatal"),
    "/own": labelled("cassowary", "application/x-own"),
    "/notes.txt": labelled("Größe des Wombats".encode("utf-16"), "text/plain"),
    "/stock.xml": labelled("<stock><item>numbat</item></stock>", "text/xml"),
    "/feed": labelled(
        "<rss><channel><item><link>/news</link>"
        "<description>Bilby</description></item></channel></rss>",
        "application/rss+xml",
    ),
    "/news": html("News"),
    "/bom": labelled("\ufeff<p>Größenordnung".encode(), "text/html; charset=iso-8859-1"),
    "/sjis": labelled(f"<p>{JAPANESE}".encode("shift_jis"), "text/html"),
    "/garbled": Reply(f"<p>dingo {JAPANESE}".encode("shift_jis")),
    "/article": html("Article", head=NOSCRIPT.format("/need-js")),
    "/stub": NOSCRIPT.format("/real"),
    "/guide": "<title>Tides | Harbour</title><meta name=author content=Ann>"
    "<h1>Tides</h1><ol><li>Ebb",
    "/real": html("Real"),
    "/frames": "<base href=/deep/><frameset><frame src=left></frameset>",
    "/deep/left": html("Left"),
    **{path: templated(path) for path in STAFF},
    "/later": templated(STAFF[0], "10:01"),
}
LINKED_ELSEWHERE = ("/news", "/real", "/deep/left")
PARSERS = json.dumps({"text/x-slow": "parsers:hang", "text/x-fatal": "parsers:die"})


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    (folder / "parsers.py").write_text(PLUGINS)
    links = [path for path in ROUTES if path not in LINKED_ELSEWHERE]
    site = Site(ROUTES | {"/": html("Home", *links)})
    with Webmine(f"t{uuid4().hex[:12]}", folder) as webmine:
        limits = ("-s", "DOWNLOAD_MAXSIZE=900000", "-s", "PARSE_SECONDS=15")
        options = ("--delay", 0, "-s", f"PARSERS={PARSERS}", *limits)
        run = webmine.run("crawl", site.url(), *options, env={"PYTHONPROFILEIMPORTTIME": "1"})
        yield SimpleNamespace(
            webmine=webmine, site=site, url=site.url, pages=pages_of(webmine), imports=run.stderr
        )
    site.close()


def test_a_stored_page_has_its_metadata_and_markdown(crawl):
    page = open_crawl(crawl.webmine.name).page(crawl.url("/guide"))
    assert (page.headline, page.author, page.headings) == ("Tides", "Ann", ["Tides"])
    assert page.markdown == pickle.loads(pickle.dumps(page)).markdown == "# Tides\n\n1. Ebb"


def test_every_format_is_read_and_its_twins_are_marked(crawl):
    pages = [crawl.pages[crawl.url(f"/get?f={name}&v=1")] for name in SAMPLES]
    assert all("quokka" in page["text"] for page in pages)
    assert len({page["content_type"] for page in pages}) == len(SAMPLES)
    kept = {page["url"] for page in pages if not page["duplicate_of"]}
    assert found(crawl.webmine, "quokka") == kept
    assert 0 < len(kept) < len(SAMPLES)


@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("Wombats", "/notes.txt"),
        ("numbat", "/stock.xml"),
        ("bilby", "/feed"),
        ("Größenordnung", "/bom"),
        ("返却", "/sjis"),
        *((prose(title, 1), f"/{title.lower()}") for title in ("News", "Article", "Real")),
        (prose("Left", 1), "/deep/left"),
    ],
)
def test_a_word_inside_is_found(crawl, word, path):
    assert found(crawl.webmine, word) == {crawl.url(path)}


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/encrypted.pdf", "encrypted"),
        ("/broken.pdf", "broken"),
        ("/huge.pdf", "too-large"),
        ("/slow", "parser-timeout"),
        ("/fatal", "parser-died"),
        ("/stub", "redirect"),
    ],
)
def test_a_bad_file_costs_itself_alone(crawl, path, reason):
    assert reason_of(crawl.webmine, crawl.url(path)) == reason
    assert crawl.url(path) not in crawl.pages


def test_a_crawl_that_does_not_render_loads_no_browser_code(crawl):
    assert "aiohttp" in crawl.imports
    assert "playwright" not in crawl.imports


def test_garbled_text_stays_out_of_the_index(crawl):
    assert "dingo" in crawl.pages[crawl.url("/garbled")]["text"]
    assert found(crawl.webmine, "dingo") == set()


def test_a_shared_template_makes_no_duplicates(crawl):
    marked = [path for path in (*STAFF, "/later") if crawl.pages[crawl.url(path)]["duplicate_of"]]
    assert marked in (["/later"], [STAFF[0]])


def test_stored_bodies_are_parsed_again_with_new_settings(crawl):
    assert reason_of(crawl.webmine, crawl.url("/own")) == "unsupported-type"
    asked = len(crawl.site.log)
    parsers = '{"application/x-own": "parsers:read"}'
    crawl.webmine.run("parse", "--all", "-s", f"PARSERS={parsers}")
    assert found(crawl.webmine, "cassowary") == {crawl.url("/own")}
    assert len(crawl.site.log) == asked
    again = pages_of(crawl.webmine)
    assert {url: again[url]["text"] for url in crawl.pages} == {
        url: page["text"] for url, page in crawl.pages.items()
    }


def test_two_parsers_that_start_early_give_the_same_pages_as_one(webmine, serve):
    paths = [f"/{number}" for number in range(60)]
    site = serve(lambda hit: html(hit.path, *paths))
    crawls = {count: f"{webmine.name}-{count}" for count in (1, 2)}
    for count, name in crawls.items():
        webmine.crawl(site.url(), "--name", name, f"--set=PARSE_PROCESSES={count}")
    one, two = ({p.url: p.text for p in open_crawl(name).pages()} for name in crawls.values())
    assert (len(two), two) == (61, one)
