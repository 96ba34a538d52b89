"""A project's own request classes, fingerprints and relays give what they do in Scrapy alone."""

from urllib.parse import parse_qs

import pytest

from tests.support.project import Project
from tests.support.site import Reply, html, redirect
from tests.support.stored import pages_by_path

pytestmark = pytest.mark.slow

SPIDERS = """
import asyncio
from urllib.parse import urlencode, urlsplit

import scrapy
from scrapy.dupefilters import RFPDupeFilter

class Base(scrapy.Spider):
    def parse(self, response):
        yield {"title": response.text.partition("</title>")[0], **own_values(response.request)}

def own_values(request):
    wait, page = getattr(request, "wait", None), request.meta.get("number")
    return {"class": type(request).__name__, "wait": wait, "page": page}

class Undeclared(scrapy.Request):
    def __init__(self, *arguments, wait=None, **options):
        super().__init__(*arguments, **options)
        self.wait = wait

class Declared(Undeclared):
    attributes = (*scrapy.Request.attributes, "wait")

class ByNumber(scrapy.Request):
    def __init__(self, site, number):
        super().__init__(f"{site}product/{number}")

class InEnglish(scrapy.Request):
    def __init__(self, url, **options):
        super().__init__(f"{url}/en", **options)

class Paged(scrapy.Request):
    def __init__(self, url, number=1, **options):
        super().__init__(url, **options)
        self.meta["number"] = number

class Subclasses(Base):
    name = "subclasses"

    async def start(self):
        yield Undeclared(f"{self.url}undeclared", wait=10)
        yield Declared(f"{self.url}declared", wait=20)
        yield Undeclared(f"{self.url}slow", wait=30, callback=lambda each: self.parse(each))
        yield Paged(f"{self.url}list", number=7)
        yield ByNumber(self.url, 7)
        yield InEnglish(f"{self.url}about")
        yield scrapy.http.JsonRequest(f"{self.url}api", data={"page": 1})

class Counting(Base):
    name = "counting"
    page = 0

    @property
    def next_url(self):
        self.page += 1
        return f"{self.url}{self.page}"

    async def start(self):
        for _ in range(3):
            yield scrapy.Request(self.next_url, self.parse)

class Switching(Base):
    name = "switching"

    async def start(self):
        self.handler = self.parse
        yield scrapy.Request(f"{self.url}a", self.handler)
        self.handler = self.other
        yield scrapy.Request(f"{self.url}b", self.parse)

    def other(self, response):
        yield {"other": response.url}

class Waiting(Base):
    name = "waiting"

    async def start(self):
        for number in range(12):
            while len(self.crawler.engine.scheduler) > 2:
                await asyncio.sleep(0.02)
            yield scrapy.Request(f"{self.down}{number}")
        yield scrapy.Request(self.url)

class ByPath:
    def fingerprint(self, request):
        return urlsplit(request.url).path.encode()

class Mirrors(Base):
    name = "mirrors"
    custom_settings = {"REQUEST_FINGERPRINTER_CLASS": ByPath}

    async def start(self):
        for site in (self.url, self.url.replace("127.0.0.1", "localhost")):
            yield scrapy.Request(f"{site}product")

class Telling(RFPDupeFilter):
    def log(self, request, spider):
        spider.filtered += 1

class Watching(Base):
    name = "watching"
    custom_settings = {"DUPEFILTER_CLASS": Telling}
    filtered = 0

    async def start(self):
        yield scrapy.Request(self.url, self.home)

    def home(self, response):
        before = len(self.crawler.engine.scheduler)
        for path in "aabc":
            self.crawler.engine.crawl(response.follow(path))
        yield {"queued": [before, len(self.crawler.engine.scheduler)], "filtered": self.filtered}

class Relay:
    def __init__(self, crawler):
        self.crawler = crawler

    from_crawler = classmethod(lambda cls, crawler: cls(crawler))

    def process_request(self, request):
        if "page" in request.meta or request.url.endswith("robots.txt"):
            return None
        return request.replace(
            url=self.crawler.spider.api,
            method="POST",
            body=urlencode({"url": request.url}),
            meta=request.meta | {"page": request.url},
        )

    def process_response(self, request, response):
        return response.replace(url=request.meta.get("page", response.url))

class Relayed(Base):
    name = "relayed"
    custom_settings = {"DOWNLOADER_MIDDLEWARES": {Relay: 725}}

    async def start(self):
        for path in ("a", "b", "c", "screenshot"):
            yield scrapy.Request(f"{self.url}{path}")
        yield scrapy.FormRequest(f"{self.url}form", formdata={"size": "9"})
"""


@pytest.fixture
def project(webmine):
    return Project(webmine, SPIDERS, "WEBMINE_INDEX = False")


@pytest.mark.parametrize(
    ("spider", "items", "in_memory"),
    [
        ("subclasses", 7, 1),
        ("counting", 3, 0),
        ("switching", 2, 0),
        ("mirrors", 1, 0),
        ("watching", 4, 0),
    ],
)
def test_the_items_are_those_of_scrapy_alone(project, serve, spider, items, in_memory):
    url = f"-aurl={serve(lambda hit: html(hit.path)).url()}"
    project.crawl(spider, "stock", url, addon=False)
    log = project.crawl(spider, "ours", url).stderr
    assert project.items("ours") == project.items("stock")
    assert len((project.folder / "ours.jsonl").read_text().splitlines()) == items
    assert (f"'scheduler/unserializable': {in_memory}," in log) == bool(in_memory)


def test_pages_from_a_rendering_api_keep_their_sites_delay_and_are_stored(project, serve, db):
    def render(hit):
        asked = parse_qs(hit.headers.get_payload() or "").get("url")
        if asked and asked[0].endswith("screenshot"):
            return Reply("{}", headers={"Content-Type": "application/json"})
        return asked and html(asked[0].rpartition("/")[2])

    site, api = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.5"}), serve(render)
    address = api.url().replace("127.0.0.1", "localhost")
    project.crawl("relayed", "out", f"-aurl={site.url()}", f"-aapi={address}")
    assert len(project.items("out")) == 5
    times = [hit.start for hit in api.log if hit.path == "/"]
    assert times[-1] - times[0] >= 0.5
    assert {path: page.title for path, page in pages_by_path(db).items()} == {
        f"/{each}": each for each in "abc"
    }
    assert not db.urls.find_one({"url": site.url("/screenshot")})


def test_a_cached_redirect_to_another_host_waits_for_no_delay(project, serve):
    target = serve(lambda hit: html(hit.path)).url("").replace("127.0.0.1", "localhost")
    site = serve(lambda hit: None if "robots" in hit.path else redirect(f"{target}{hit.path}"))
    arguments = (f"-aurl={site.url()}", "-sHTTPCACHE_ENABLED=1")
    project.crawl("counting", "fetched", *arguments)
    project.crawl(
        "counting", "cached", *arguments, "-sDOWNLOAD_DELAY=60", "-sCLOSESPIDER_TIMEOUT=20"
    )
    assert len(project.items("cached")) == 3


def test_a_parked_hosts_requests_do_not_count_as_queued(project, serve):
    busy = Reply("", 503, {"Retry-After": "9999"})
    down = serve(lambda hit: None if "robots" in hit.path else busy)
    arguments = (f"-aurl={serve(lambda hit: html(hit.path)).url()}", f"-adown={down.url()}")
    project.crawl("waiting", "out", *arguments, "-sCLOSESPIDER_TIMEOUT=20")
    assert len(project.items("out")) == 1


LISTING = """
import scrapy

class Listing(scrapy.Spider):
    name = "listing"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from (response.follow(f"/{n}", self.product) for n in range(200))

    def product(self, response):
        pass
"""


def test_requests_that_no_longer_fit_the_code_are_logged_once(webmine, serve):
    project, site = Project(webmine, LISTING), serve(lambda hit: html(hit.path))
    arguments = ("listing", "items", "-a", f"url={site.url()}")
    project.crawl(*arguments, "-s", "CLOSESPIDER_PAGECOUNT=5")
    (project.folder / "shop/spiders/own.py").write_text(LISTING.replace("product", "item"))
    log = project.crawl(*arguments).stderr
    assert log.count("is dropped") == 1
    assert "'scheduler/unrestorable': 1" in log
