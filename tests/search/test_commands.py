import os
import pty
import subprocess
import sys

import pytest

from tests.support.indexes import indexed, names, page
from tests.support.site import Reply, html, prose, redirect
from webmine.search import Searcher


@pytest.fixture(scope="module")
def crawl():
    pages = [page(f"a.example/{number}", f"The ferry leaves at {number}.") for number in range(3)]
    pages += [page("b.example/", "A ferry \x1b[2J for seals.", title="Harbour \x1b]0;x\x07 ferry")]
    with indexed(pages) as config:
        yield config["WEBMINE_CRAWL"]


@pytest.fixture
def search(webmine, crawl):
    return lambda *words, **options: webmine.run("search", "--name", crawl, *words, **options)


def test_hits_go_to_stdout_and_crawled_text_stays_text(search):
    done = search("ferries", "--explain")
    assert done.stdout.startswith(" 1. Harbour \ufffd]0;x\ufffd ferry\n    http://b.example/")
    assert "\x1b" not in done.stdout
    assert "word ferries (in title 1, in body 1" in done.stdout
    assert "More from this site: --per-host 0 'ferries site:a.example'" in done.stdout
    assert done.stderr.endswith("Hits 1 to 3 of 4 pages.\n")


def test_json_and_exclusions_that_look_like_options(webmine, crawl):
    found = webmine.json("search", "ferry", "-seals", "-1", "--per-host", 0, "--name", crawl)
    assert (found["query"], found["total"]) == ("ferry -seals -1", 2)
    assert {"url", "title", "snippet", "score"} <= found["hits"][0].keys()


def test_piped_queries_and_what_is_offered_when_nothing_matches(search):
    done = search(stdin="\ufeffharbour leaves\r\n\r\nferyy\r\n")
    assert done.stdout == ""
    assert "--match any finds 4 pages" in done.stderr
    assert "Did you mean: ferry\n" in done.stderr


def test_a_terminal_gets_a_prompt_and_colours(crawl):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "webmine", "search", "--name", crawl]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        screen = b""
        for prompts, typed in enumerate([b"seals\n", b"\n"], 1):
            while screen.count(b"search> ") < prompts:
                screen += os.read(ours, 4096)
            os.write(ours, typed)
    os.close(ours)
    assert process.returncode == 0
    assert b"\x1b[1mseals\x1b[0m" in screen


@pytest.mark.slow
def test_a_second_crawl_updates_removes_and_keeps(webmine, config, serve):
    paths = ["/edit", "/gone", "/moved", "/busy"]
    routes = {path: html(path, text=f"tide {prose(path)}") for path in paths}
    site = serve(routes | {"/": html("Home", *paths)})
    webmine.crawl(site.url())
    assert webmine.json("index")["added"] == 5
    assert Searcher(config).search("tide anchor:link").total == 4

    site.routes["/edit"] = html("Edited", text=f"tide storm {prose(1)}")
    site.routes |= {"/gone": Reply("", 410), "/moved": redirect("/", 301), "/busy": Reply("", 503)}
    webmine.run("crawl", site.url(), "--delay", 0, "--refresh", "-s", "RETRY_TIMES=0")
    found = Searcher(config).search("tide")
    assert sorted(names(found)) == [f"{site.host}/busy", f"{site.host}/edit"]
    assert names(Searcher(config).search("storm")) == [f"{site.host}/edit"]
