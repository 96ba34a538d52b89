import json
import re
from uuid import uuid4

import pytest
from click.testing import CliRunner

from tests.support.commands import Webmine
from tests.support.site import Reply, Site, html
from webmine.cli import load_commands
from webmine.cli.output import print_table
from webmine.errors import WebmineError


@pytest.fixture(scope="module")
def crawled():
    """A crawl that has run twice; the page /news changed in between."""
    site = Site(
        {
            "/": html("Home", "/news", "/missing", "/data", "http://elsewhere.example/"),
            "/news": html("Monday", "/", text="old \x1b[2J words"),
            "/data": Reply(b"\x00\x01" * 50, headers={"Content-Type": "application/x-thing"}),
        }
    )
    with Webmine(f"t{uuid4().hex[:12]}") as webmine:
        webmine.crawl(site.url())
        site.routes["/news"] = html("Tuesday", "/")
        webmine.crawl(site.url(), "--refresh")
    site.close()
    return site, webmine.name


@pytest.fixture
def site(crawled):
    return crawled[0]


@pytest.fixture
def run(crawled):
    """Runs a command in this process: these only read, and there are many."""

    def invoke(*arguments, expect=0):
        words = [*map(str, arguments), "--name", crawled[1]]
        result = CliRunner().invoke(load_commands(), words, catch_exceptions=False)
        assert result.exit_code == expect, result.stderr
        return json.loads(result.stdout) if arguments[-1] == "--json" else result.stdout

    return invoke


def dumped(run, *filters):
    lines = run("readdb", "--format", "json", *filters).splitlines()
    return [json.loads(line)["url"] for line in lines]


def test_readdb_statistics(run, site):
    figures = run("readdb", "--by-host", "--json")
    once = ("db_fetched", "db_gone", "db_notmodified", "db_parse_failed")
    assert figures["statuses"] == dict.fromkeys(once, 1)
    assert figures["hosts"]["db_gone"] == {site.host: 1}
    assert "TOTAL urls:\t5\n" in run("readdb", "--rejected")


def test_readdb_filters(run, site, tmp_path):
    assert dumped(run) == [site.url(path) for path in ("/", "/data", "/missing", "/news")]
    assert dumped(run, "--status", "gone,2") == [site.url("/missing"), site.url("/news")]
    assert dumped(run, "--regex", r".*/\p{Lower}{4}") == [site.url("/data"), site.url("/news")]
    assert dumped(run, "--host", "elsewhere.example", "--rejected") == ["http://elsewhere.example/"]
    assert dumped(run, "--retries", 1) == dumped(run, "--sample", 0) == []
    run("readdb", "--dump", "-o", tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text().startswith("Url,Status code,")


def test_readdb_top_and_url(run, site):
    [best] = run("readdb", "--top", 1, "--json")
    assert best["url"] == site.url()
    assert run("readdb", "--top", 9, "--min-score", best["score"]).endswith(f"\t{site.url()}\n")
    assert len(run("readdb", "--top", 9, "--min-score", best["score"], "--json")) == 1
    assert "Status: 3 (db_gone)" in run("readdb", "--url", site.url("/missing?utm_source=x#top"))
    assert run("readdb", "--url", site.url("/other"), expect=1).endswith("not found\n")


def test_readlinkdb(run, site):
    line = f"fromUrl: {site.url()} anchor: link\n"
    assert run("readlinkdb", "--url", site.url("/news")) == line
    assert run("readlinkdb", "--regex", ".*news") == f"{site.url('/news')}\tInlinks:\n {line}\n"
    assert run("readlinkdb", "--url", site.url("/other")) == " - no link information.\n"
    assert run("readlinkdb", "--regex", ".*news", "--json")["inlinks"][0]["anchors"] == ["link"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("readdb --dump --top 3", "Choose one"),
        ("readdb --status fine", "no status 'fine'"),
        ("readdb --dump --regex (", "not a regular expression"),
        ("readdb --url mailto:a@b.example", "not a URL"),
        ("readseg 123", "no batch '123'"),
        ("readseg --dump --without pictures", "no part"),
        ("readseg --get http://a.example/", "hold nothing"),
        ("prune", "Say what to remove"),
        ("prune --older-than nan", "number of days"),
    ],
)
def test_a_wrong_call(run, arguments, cause):
    with pytest.raises(WebmineError, match=cause):
        run(*arguments.split())


def test_an_empty_name_is_no_batch(run):
    with pytest.raises(WebmineError, match="no batch ''"):
        run("prune", "", "--dry-run")


def test_broken_links_as_json_and_in_a_file(run, site, tmp_path):
    [link] = run("broken-links", "-o", tmp_path / "links.csv", "--json")
    assert link["link"] == site.url("/missing")
    assert link["link"] in (tmp_path / "links.csv").read_text()
    with pytest.raises(WebmineError, match="keep one"):
        run("broken-links", "-o", "-", "--json")


def test_batches_from_listing_to_removal(run, site):
    news = site.url("/news")
    first, second = (each["id"] for each in run("readseg", "--json"))
    old = run("readseg", first, "--get", news)
    headings = ["Content", "Crawl Generate", "Crawl Fetch", "ParseData", "ParseText"]
    assert re.findall(r"(?m)^([\w ]+)::$", old) == headings
    assert "Title: Monday\nOutlinks: 1\n" in old
    assert "\x1b" not in old
    assert run("readseg", "latest", "--get", news, "--json")["title"] == "Tuesday"

    dump = run("readseg", first, "--dump")
    assert "(100 bytes of application/x-thing)" in dump
    assert (
        "URL:: http://elsewhere.example/\n\nCrawlDatum::\nVersion: 7\nStatus: 67 (linked)" in dump
    )
    bare = run("readseg", first, "--dump", "--without", "content,generate,parse,parsetext")
    assert re.findall(r"Recno:: (\d+)", bare) == list("0123")
    assert set(re.findall(r"(?m)^(\w+)::$", bare)) == {"CrawlDatum", "ParseData"}

    merged = run("mergesegs").strip()
    assert re.findall("Title: (.*day)", run("readseg", merged, "--dump")) == ["Tuesday"]
    assert run("prune", "--older-than", 1, "--json")["batches"] == []
    assert run("prune", "--bodies", "--json")["bodies"] >= 1
    assert "Content:\n(pruned)" in run("readseg", first, "--get", news)
    assert run("prune", "--keep", 1, "--json")["batches"] == [first, second]
    last = run("mergesegs", "--remove").strip()
    assert [each["id"] for each in run("readseg", "--json")] == [last]
    assert "<title>Tuesday" in run("readseg", "--get", news)


def test_json_keeps_a_titles_direction_marks_and_drops_its_controls(webmine, serve):
    site = serve({"/": html("\u202bTide\x01table\u202c")})
    webmine.crawl(site.url(), "--no-index")
    printed = webmine.run("why", site.url(), "--json").stdout
    assert printed.isascii()
    assert json.loads(printed)["page"]["title"] == "\u202bTide table\u202c"


def test_the_root_folder_as_a_seed_gets_a_warning(webmine):
    assert "whole disk" in webmine.run("inject", "file:///").stderr


def test_a_table_stays_aligned_with_wide_characters(capsys):
    print_table(None, [("図書館", 1), ("Library", 20)])
    assert capsys.readouterr().out.splitlines() == ["図書館    1", "Library  20"]
