"""What Scrapy 2.20 added works on the stored frontier too."""

import gzip
import json
import signal
from pathlib import Path

import pytest
import scrapy

from tests.support.commands import wait_until
from tests.support.project import Project
from tests.support.site import Reply, html, redirect
from tests.support.stored import pages_by_path

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(scrapy.version_info < (2, 20), reason="needs Scrapy 2.20"),
]

SPIDERS = """
import os
from scrapy import Request, Spider
from scrapy.exceptions import CloseSpider
from webmine.spiders.strategies import BreadthSpider

class News:
    async def start(self):
        yield Request(self.url, self.home)

    async def home(self, response):
        sizes = [len((await response.follow(f"/large/{n}")).body) for n in range(4)]
        yield {"awaited": sizes}
        yield response.follow("/late", self.page, meta={"delay": 1})
        yield response.follow("/archive", self.saved, meta={"body_file": "saved.gz"})
        small = {"body_file": True, "download_maxsize": 9}
        yield response.follow("/archive?cut", self.saved, errback=self.failed, meta=small)
        yield response.follow("/flaky", self.page)

    def page(self, response):
        yield {"title": response.css("title::text").get()}

    def saved(self, response):
        yield {"file": response.body_file}

    def failed(self, failure):
        yield {"failed": failure.type.__name__}
        yield Request(self.url + "instead", self.page)

class Plain(News, Spider):
    name = "plain"

class BuiltIn(News, BreadthSpider):
    name = "built-in"
    url = None

class Awaiting(Spider):
    name = "awaiting"

    async def start(self):
        yield Request(self.url + "0")

    async def parse(self, response):
        await Request(self.url + "1")
        yield {"title": (await Request(self.elsewhere)).css("title::text").get()}

class AwaitingPages(BreadthSpider):
    name = "awaiting-pages"
    url = elsewhere = None
    parse = Awaiting.parse

class Ban:
    def process_response(self, request, response):
        if request.url.endswith(os.environ["BAN_AT"]):
            raise CloseSpider("banned", error=True)
        return response

class Listing(Spider):
    name = "listing"

    async def start(self):
        for number in range(4):
            yield Request(f"{self.url}{number}", errback=self.failed)

    def parse(self, response):
        yield {"title": response.css("title::text").get()}

    def failed(self, failure):
        yield {"failed": failure.request.url}
"""
SETTINGS = "WEBMINE_INDEX = False"
LISTED = {json.dumps({"title": f"/{number}"}) for number in range(4)}


@pytest.mark.parametrize("spider", ["plain", "built-in"])
def test_awaited_delayed_saved_and_retried_requests(webmine, serve, db, spider):
    packed, answers = gzip.compress(b"tide tables"), iter([Reply("", 500), redirect("/")])
    archive = Reply(packed, headers={"Content-Encoding": "gzip"})
    routes = {f"/{name}": html(name) for name in ("", "late", "instead")}
    routes |= {f"/large/{n}": "x" * 1000 for n in range(4)}
    routes |= {"/archive": archive, "/archive?cut": archive, "/flaky": lambda hit: next(answers)}
    project, site = Project(webmine, SPIDERS, SETTINGS), serve(routes)
    options = ["-sRESPONSE_MAX_ACTIVE_SIZE=2500", "-sDOWNLOAD_DELAY=0"]
    options.append("-sCONCURRENT_REQUESTS_PER_DOMAIN=0")
    log = project.crawl(spider, "out", f"-aurl={site.url()}", *options).stderr
    assert "DeprecationWarning" not in log
    assert "bypass_count" not in log
    # A built-in spider may also fetch the redirect's target as a page of its own.
    assert {each for each in project.items("out") if '"url"' not in each} == {
        json.dumps({key: value})
        for key, value in (
            ("awaited", [1000] * 4),
            ("title", "late"),
            ("file", "saved.gz"),
            ("failed", "DownloadCancelledError"),
            ("title", "instead"),
        )
    }
    assert Path(project.folder, "saved.gz").read_bytes() == packed
    hits = {hit.path: hit for hit in site.log}
    assert hits["/late"].start - hits["/large/3"].start >= 1
    assert site.paths.count("/flaky") == 2
    assert site.paths.count("/") == 1 or spider == "built-in"
    assert set(pages_by_path(db)) == {"/", "/late", "/instead"}


def test_a_second_ctrl_c_loses_no_request_and_a_feed_that_cannot_grow_is_refused(webmine, serve):
    released = []

    def answer(hit):
        wait_until(lambda: hit.path in ("/robots.txt", "/0") or released)
        return html(hit.path)

    project, site = Project(webmine, SPIDERS, SETTINGS), serve(answer)
    job, log = ("listing", "out", f"-aurl={site.url()}"), project.folder / "log"
    crawler = project.start(*job)
    wait_until(lambda: "/1" in site.paths)
    crawler.send_signal(signal.SIGINT)
    wait_until(lambda: "Received SIGINT" in log.read_text())
    crawler.send_signal(signal.SIGINT)
    crawler.wait()
    released.append(True)
    named = (job[0], "%(_feed)s", *job[2:], "-a_feed=out")
    refused = project.crawl(*named, "-sFEED_MODE=create", expect=1)
    assert "added to out.jsonl: give -s FEED_MODE=append" in refused.stderr
    project.crawl(*job)
    assert project.items("out") == LISTED


@pytest.mark.parametrize(
    ("spider", "interrupts"), [("awaiting", 1), ("awaiting", 2), ("awaiting-pages", 2)]
)
def test_stopping_loses_no_item_whose_callback_awaits_a_request(webmine, serve, spider, interrupts):
    released = []

    def slow(hit):
        wait_until(lambda: released or interrupts == 1)
        return Reply(html("1"), wait=0 if released else 3)

    site, other = serve({"/0": html("0"), "/1": slow}), serve({"/": html("far")})
    project, log = Project(webmine, SPIDERS, SETTINGS), webmine.folder / "log"
    job = (spider, "out", f"-aurl={site.url()}", f"-aelsewhere={other.url()}")
    job += (f"-aseeds={site.url('/0')}", "-sDOWNLOAD_DELAY=0")
    crawler = project.start(*job)
    wait_until(lambda: "/1" in site.paths)
    for signals_sent in range(interrupts):
        crawler.send_signal(signal.SIGINT)
        wait_until(lambda: log.read_text().count("Received SIGINT") > signals_sent)  # noqa: B023
    crawler.wait()
    if interrupts == 2:
        assert not project.items("out")
        released.append(True)
        project.crawl(*job)
    assert project.items("out") == {json.dumps({"title": "far"})}


def test_a_refusal_while_stopping_does_not_keep_a_job_open(webmine, serve, db):
    site = serve({"/0": html("0"), "/1": Reply(html("1"), wait=3)})
    other = serve({"/robots.txt": "User-agent: *\nDisallow: /"})
    job = ("awaiting", "out", f"-aurl={site.url()}", f"-aelsewhere={other.url()}")
    Project(webmine, SPIDERS, SETTINGS).crawl(*job, "-sCLOSESPIDER_PAGECOUNT=2", expect=None)
    assert [hit.path for hit in other.log] == ["/robots.txt"]
    assert db.requests.count_documents({}) == 0


@pytest.mark.parametrize("path", ["/robots.txt", "/1"])
def test_a_middleware_may_close_the_crawl_in_an_error(webmine, serve, path):
    Project(webmine, SPIDERS)
    site = serve({"/": html("home", "/1"), "/1": html("1")})
    ban = '-sDOWNLOADER_MIDDLEWARES={"shop.spiders.own.Ban": 500}'
    closed = webmine.crawl(site.url(), ban, env={"BAN_AT": path}, expect=1)
    assert "closed in an error (banned)" in closed.stderr
    assert ("/" in site.paths) == (path == "/1")


CLOSING_SCRIPT = """
from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import CloseSpider

class Closing(Spider):
    name, start_urls = "closing", ["data:,tide"]

    def parse(self, response):
        self.seen = response.text
        raise CloseSpider("banned", error=True)

process = AsyncCrawlerProcess({"ADDONS": {"webmine.Addon": 0}, "WEBMINE_INDEX": False})
process.crawl(crawler := process.create_crawler(Closing))
process.start()
print(crawler.spider.seen)
"""


def test_a_script_still_has_its_spider_after_a_close_in_error(webmine):
    (webmine.folder / "script.py").write_text(CLOSING_SCRIPT)
    assert webmine.run(module="script").stdout == "tide\n"


def test_a_login_in_the_url_is_sent_and_not_stored(webmine, serve, db):
    project, site = Project(webmine, SPIDERS, SETTINGS), serve(lambda hit: html(hit.path))
    project.crawl("listing", "out", f"-aurl=http://ann:sesame@{site.host}/", "-sROBOTSTXT_OBEY=0")
    assert project.items("out") == LISTED
    assert {hit.headers["Authorization"] for hit in site.log} == {"Basic YW5uOnNlc2FtZQ=="}
    for name in db.database.list_collection_names():
        assert "sesame" not in str(list(db.database[name].find()))
