"""Users' own rules, scorer and parser. The first three are taken from the manual as printed."""

import re
from pathlib import Path

import pytest

from tests.support.commands import wait_until
from tests.support.crawled import crawled
from tests.support.site import Reply, html
from webmine import Strategy

MANUAL = Path(__file__).parents[2] / "docs" / "urls.md"
# More than go out at once, so the last ones are sent only after the first were answered.
OTHERS = [f"/{n}" for n in range(20)]


def stuck_parser(fetch):
    """Ends only when the crawler has gone on fetching without it."""
    Path("parsing").touch()
    wait_until(Path("fetched").exists)
    return "at last"


class Careless(Strategy):
    def key(self, link, source):
        return None if source.url else 0


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with crawled(tmp_path_factory) as crawl:
        folder = crawl.webmine.folder
        for source, name in re.findall(
            r"```python\n(# (\w+\.py)\n.*?)```", MANUAL.read_text(), re.S
        ):
            (folder / name).write_text(source)

        def while_parsing(hit):
            wait_until((folder / "parsing").exists)
            if len(busy.paths) == len(OTHERS):
                (folder / "fetched").touch()

        links = ["/news", "/About", "/about", "/drafts/1", "/manual/a"]
        pages = {path: html(path) for path in (*links, "/manual/b")}
        pages["/manual/a"] = html("a", "/manual/b")
        robots = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.01"}
        ruled = crawl.serve("ruled", pages | robots | {"/": html("home", *links)})
        stuck = crawl.serve("stuck", {"/": Reply("x", headers={"Content-Type": "text/x-stuck"})})
        busy = crawl.serve("busy", dict.fromkeys(OTHERS, while_parsing))
        crawl.crawl(
            *(ruled.url(), stuck.url(), *map(busy.url, OTHERS)),
            delay=0,
            url_filters="myrules.no_drafts",
            url_normalizers="myrules.lower_case",
            strategy="myscorer.ManualFirst",
            parsers=f'{{"text/x-stuck": "{__name__}.stuck_parser"}}',
        )
        yield crawl


def test_a_filter_gives_its_own_reason(crawl):
    story = crawl.why(crawl.sites["ruled"].url("/drafts/1"))
    assert story["verdict"] == "Not fetched: filtered (a draft)."


def test_a_normaliser_merges_and_a_scorer_orders(crawl):
    assert crawl.sites["ruled"].paths == ["/", "/manual/a", "/manual/b", "/news", "/about"]


def test_a_slow_parser_holds_up_no_download(crawl):
    assert crawl.page(crawl.sites["stuck"].url()).text == "at last"
    assert sorted(crawl.sites["busy"].paths) == sorted(OTHERS)


def test_a_failing_scorer_stops_the_crawl_in_one_line_and_loses_nothing(webmine, serve, db):
    site = serve({"/": html("home", "/a")})
    result = webmine.crawl(site.url(), "--strategy", f"{__name__}.Careless", expect=1)
    assert f"Careless.key failed on {site.url('/a')}" in result.stderr
    assert [each["state"] for each in db.urls.find()] == ["queued"]
