"""A spider that stops neither loses nor repeats an item."""

import json
import signal

import pytest
import scrapy

from tests.support.commands import wait_until
from tests.support.project import Project
from tests.support.site import Reply, html
from tests.support.stored import pages_by_path

pytestmark = pytest.mark.slow
needs_fast_stop = pytest.mark.skipif(scrapy.version_info < (2, 20), reason="needs Scrapy 2.20")

SPIDERS = """
import time
from scrapy import Request, Spider
from scrapy.exceptions import CloseSpider
from webmine.spiders.strategies import BreadthSpider

async def awaited(spider, url):
    return (await spider.crawler.engine.download_async(Request(url))).status

class Pages(BreadthSpider):
    name = "pages"
    url = None

    async def parse(self, response):
        yield {"status": await awaited(self, self.url + "slow")}

class One(Spider):
    name = "one"

    async def start(self):
        yield Request(self.url + "slow", errback=self.failed)

    def parse(self, response):
        yield {"status": response.status}

    def failed(self, failure):
        yield {"failed": failure.type.__name__}

class Unstored(One):
    name = "unstored"

    async def start(self):
        yield Request(self.url + "slow", lambda each: self.parse(each), errback=self.failed)

class Closing(One):
    name = "closing"

    async def start(self):
        yield Request(self.url + "slow")
        yield Request(self.other, self.last)

    def last(self, response):
        raise CloseSpider("enough")

def slow_text(html):
    time.sleep(0.02)

def long_text(html):
    time.sleep(6)

def endless_text(html):
    time.sleep(3600)

class Many(Spider):
    name = "many"

    async def start(self):
        yield Request(self.url)

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a")

class Far(Spider):
    name = "far"

    async def start(self):
        yield Request(self.url)
        yield Request(self.other + "queued", self.queued)

    async def parse(self, response):
        await awaited(self, self.url + "slow")
        yield {"status": await awaited(self, self.other)}

    def queued(self, response):
        pass

class Rotate:
    def process_exception(self, request, exception):
        if "again" not in request.meta:
            return request.replace(dont_filter=True, meta=request.meta | {"again": True})
"""
SETTINGS = "WEBMINE_INDEX = False\nDOWNLOAD_DELAY = 0\nCONCURRENT_REQUESTS_PER_DOMAIN = 8"
ITEM = json.dumps({"status": 200})


@pytest.fixture
def project(webmine):
    return Project(webmine, SPIDERS, SETTINGS)


def slow_once(seconds):
    waits = iter([seconds])
    return lambda hit: Reply(html("slow"), wait=next(waits, 0))


def interrupt(project, job, when, times=1):
    log, crawler = project.folder / "log", project.start(*job)
    wait_until(when)
    for sent in range(times):
        crawler.send_signal(signal.SIGINT)
        wait_until(lambda: log.read_text().count("Received SIGINT") > sent)  # noqa: B023
    wait_until(lambda: crawler.poll() is not None, seconds=60)


def lines(project):
    return (project.folder / "out.jsonl").read_text().splitlines()


def test_a_page_whose_callback_outlasts_a_limit_is_stored(project, serve, db):
    site = serve({"/": html("home"), "/slow": slow_once(5)})
    arguments = (f"-aurl={site.url()}", f"-aseeds={site.url()}", "-sCLOSESPIDER_PAGECOUNT=2")
    project.crawl("pages", "out", *arguments)
    assert (lines(project), set(pages_by_path(db))) == ([ITEM], {"/"})


@pytest.fixture
def lagging_parser(serve, db):
    """A site of 302 pages, and a job whose downloads run ahead of its parser."""

    def links(hit):
        wait_until(lambda: pages_by_path(db))  # The parser has started.
        return html("links", *(f"/{n}" for n in range(300)))

    routes = {f"/{n}": html(f"page {n}") for n in range(300)}
    site = serve(routes | {"/": html("home", "/links"), "/links": links})
    slow = "-sWEBMINE_TEXT_EXTRACTOR=shop.spiders.own.slow_text", "-sWEBMINE_PARSE_PROCESSES=1"
    return site, ("many", "out", f"-aurl={site.url()}", *slow)


def test_a_limit_repeats_no_item_of_the_pages_that_wait_for_the_parser(project, lagging_parser):
    _, job = lagging_parser
    project.crawl(*job, "-sCLOSESPIDER_PAGECOUNT=280")
    project.crawl(*job)
    assert len(lines(project)) == len(set(lines(project))) == 302


@needs_fast_stop
def test_a_second_ctrl_c_repeats_none_of_those_items_either(project, lagging_parser):
    site, job = lagging_parser
    interrupt(project, job, lambda: len(site.paths) > 280, times=2)
    project.crawl(*job)
    assert len(lines(project)) == len(set(lines(project))) == 302


def test_a_limit_waits_for_a_page_that_takes_some_seconds_to_parse(project, serve, db):
    job = "many", "out", f"-aurl={serve({'/': html('home')}).url()}", "-sCLOSESPIDER_PAGECOUNT=2"
    project.crawl(*job, "-sWEBMINE_TEXT_EXTRACTOR=shop.spiders.own.long_text")
    assert set(pages_by_path(db)) == {"/"}


def test_a_limit_does_not_wait_for_a_page_that_is_stuck_in_the_parser(project, serve, db):
    site = serve({"/": html("home")})
    job = "many", "out", f"-aurl={site.url()}", "-sWEBMINE_PARSE_SECONDS=3600"
    stuck = "-sWEBMINE_TEXT_EXTRACTOR=shop.spiders.own.endless_text"
    project.crawl(*job, stuck, "-sCLOSESPIDER_PAGECOUNT=2")
    assert not pages_by_path(db)
    project.crawl(*job)
    assert set(pages_by_path(db)) == {"/"}


def test_a_spider_that_closes_itself_gets_the_responses_that_are_under_way(project, serve):
    def last(hit):
        wait_until(lambda: "/slow" in site.paths)
        return "last"

    site = serve({"/slow": slow_once(3.5)})
    project.crawl("closing", "out", f"-aurl={site.url()}", f"-aother={serve({'/': last}).url()}")
    assert lines(project) == [ITEM]


def test_a_middleware_that_retries_a_cancelled_download_adds_no_request(project, serve):
    site = serve({"/slow": slow_once(4)})
    rotate = '-sDOWNLOADER_MIDDLEWARES={"shop.spiders.own.Rotate": 610}'
    job = ("one", "out", f"-aurl={site.url()}", rotate)
    interrupt(project, job, lambda: "/slow" in site.paths)
    project.crawl(*job)
    assert lines(project) == [ITEM]


def test_ctrl_c_spares_the_robots_txt_that_a_callback_is_about_to_need(project, serve):
    site = serve({"/": html("home"), "/slow": slow_once(3)})
    other = serve({"/robots.txt": slow_once(5), "/": "far"})
    job = ("far", "out", f"-aurl={site.url()}", f"-aother={other.url()}")
    interrupt(project, job, lambda: "/slow" in site.paths)
    assert lines(project) == [ITEM]


@needs_fast_stop
def test_a_second_ctrl_c_calls_no_errback_of_a_request_in_memory(project, serve):
    site = serve({"/slow": slow_once(5)})
    job = ("unstored", "out", f"-aurl={site.url()}")
    interrupt(project, job, lambda: "/slow" in site.paths, times=2)
    project.crawl(*job)
    assert lines(project) == [ITEM]


@needs_fast_stop
def test_a_second_ctrl_c_does_not_wait_for_the_next_try_at_robots_txt(project, serve, db):
    site = serve({"/": html("home"), "/slow": "quick"})
    other = serve({"/robots.txt": Reply("", 503, {"Retry-After": "110"})})
    job = ("far", "out", f"-aurl={site.url()}", f"-aother={other.url()}")
    interrupt(project, job, lambda: other.log and "/slow" in site.paths, times=2)
    assert (len(other.log), db.requests.count_documents({})) == (1, 2)


def test_ctrl_c_during_a_login_is_no_failed_login(webmine, serve):
    form = Reply("<form method=post><input name=password></form>", wait=4)
    site = serve({"/": html("home"), "/login": form})
    login = {site.url(""): {"page": site.url("/login"), "fields": {"password": "x"}}}
    crawler = webmine.start("crawl", site.url(), "--no-index", f"-sLOGIN={json.dumps(login)}")
    wait_until(lambda: "/login" in site.paths)
    crawler.send_signal(signal.SIGINT)
    assert "login" not in crawler.communicate()[1]
    assert crawler.returncode == 130
