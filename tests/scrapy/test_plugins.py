"""The add-on beside components that do what well-known plug-ins do."""

import pytest

from benchmarks.corpus import free_port
from tests.support.project import Project
from tests.support.site import Reply, html
from tests.support.stored import pages_by_path

pytestmark = pytest.mark.slow

SPIDERS = """
import asyncio
import contextlib
import threading
import scrapy
from scrapy.http import HtmlResponse

class Token:
    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_request(self, request):
        if "/page" in request.url:
            await self.crawler.engine.download_async(scrapy.Request(self.crawler.spider.url))

class Session(Token):
    async def process_request(self, request):
        if not (request.url.endswith("/token") or hasattr(self, "token")):
            asked = scrapy.Request(self.crawler.spider.url + "token")
            self.token = await self.crawler.engine.download_async(asked)

class Keyed:
    def process_request(self, request):
        if "?key" not in request.url:
            return scrapy.Request(f"{request.url}?key=1", request.callback)

class Insistent:
    def process_response(self, request, response):
        return scrapy.Request(request.url) if response.status == 403 else response

class Slow:
    async def process_request(self, request):
        if "robots.txt" in request.url:
            await asyncio.sleep(6)

class Rotating(Token):
    def process_request(self, request):
        spider = self.crawler.spider
        request.meta["proxy"] = spider.live if request.meta.get("tries") == 9 else spider.dead

    def process_exception(self, request, exception):
        meta = request.meta | {"tries": request.meta.get("tries", 0) + 1}
        return request.replace(dont_filter=True, meta=meta)

class Login(Token):
    done = None

    async def process_request(self, request):
        if "/page" in request.url:
            if not self.done:
                self.done = self.crawler.spider.done = asyncio.Event()
                spider = self.crawler.spider
                self.crawler.engine.crawl(scrapy.Request(spider.url, spider.logged_in, priority=1))
            await self.done.wait()

class Relogin(Login):
    def process_request(self, request):
        pass

    async def process_response(self, request, response):
        await Login.process_request(self, request)
        return response

class Api(Token):
    async def process_request(self, request):
        if not request.url.startswith(api := self.crawler.spider.api):
            await self.crawler.engine.download_async(scrapy.Request(api))

class Lured(Token):
    async def process_request(self, request):
        if request.url == "data:,seed":
            engine, url = self.crawler.engine, self.crawler.spider.url
            response = await engine.download_async(scrapy.Request(f"data:,{url}"))
            engine.crawl(scrapy.Request(response.text, errback=self.crawler.spider.failed))
            try:
                await engine.download_async(scrapy.Request(response.text))
            except Exception as error:
                print(error)

class Nap:
    refused = asyncio.Event()

    async def process_request(self, request):
        if request.url.endswith("page1"):
            await self.refused.wait()
            await asyncio.sleep(0.2)

    def process_response(self, request, response):
        if response.status == 429:
            self.refused.set()
        return response

class Bulk:
    def open_spider(self):
        self.full = asyncio.Barrier(3)

    async def process_item(self, item):
        await self.full.wait()
        return item

class Writers:
    def open_spider(self):
        self.closed, loop = threading.Event(), asyncio.get_running_loop()
        self.writers = [loop.run_in_executor(None, self.closed.wait) for _ in range(32)]

    def close_spider(self):
        self.closed.set()

class Browser:
    def process_response(self, request, response):
        if "headers-only" in request.meta:
            return response.replace(body=b"")
        if response.url.endswith("page0"):
            body = response.text + "\\u2603"
            return HtmlResponse(response.url, headers=response.headers, body=body, encoding="utf-8")
        return response.replace(url=response.url.replace("page1", "private"))

class Pages(scrapy.Spider):
    name = "pages"

    async def start(self):
        for number in range(6):
            yield scrapy.Request(f"{self.url}page{number}")

    def parse(self, response):
        yield {"url": response.url}

    def logged_in(self, response):
        self.done.set()

class Linked(Pages):
    name = "linked"

    async def start(self):
        yield scrapy.Request(self.url, self.home)

    def home(self, response):
        yield {"url": response.url}
        yield from response.follow_all(f"page{number}" for number in range(5))

class Awaiting(Pages):
    name = "awaiting"

    async def start(self):
        for number in (5, 0):
            with contextlib.suppress(scrapy.exceptions.IgnoreRequest):
                await self.crawler.engine.download_async(scrapy.Request(f"{self.url}page{number}"))
        yield {"done": True}

class Polling(Pages):
    name = "polling"
    parsed = 0

    async def start(self):
        self.polls = asyncio.gather(self.poll(), self.poll())
        async for request in super().start():
            yield request
        await self.polls

    async def poll(self):
        while self.parsed < 6:
            await self.crawler.engine.download_async(scrapy.Request(f"{self.url}status"))

    def parse(self, response):
        self.parsed += 1
        yield {"url": response.url}

class Joined(Pages):
    name = "joined"

    async def parse(self, response):
        meta = {"done": asyncio.Event()}
        self.crawler.engine.crawl(scrapy.Request(f"{response.url}/stock", self.stock, meta=meta))
        await meta["done"].wait()
        yield {"url": response.url}

    def stock(self, response):
        response.meta["done"].set()

class Twice(Pages):
    name = "twice"

    def parse(self, response):
        if response.url.endswith("page2") and "headers-only" not in response.meta:
            yield response.request.replace(dont_filter=True, meta={"headers-only": True})

class Seed(scrapy.Spider):
    name = "seed"
    start_urls = ["data:,seed"]

    def parse(self, response):
        pass

    def failed(self, failure):
        print(failure.value)

class Queued(scrapy.Spider):
    name = "queued"

    async def start(self):
        self.waiting = [self.url]
        self.crawler.signals.connect(self.poll, scrapy.signals.spider_idle)
        return
        yield

    def poll(self):
        if self.waiting:
            self.crawler.engine.crawl(scrapy.Request(self.waiting.pop()))
            raise scrapy.exceptions.DontCloseSpider

    def parse(self, response):
        yield {"url": response.url}
"""


def project_with(webmine, table, component):
    settings = f"WEBMINE_INDEX = False\n{table} = {{'shop.spiders.own.{component}': 500}}"
    return Project(webmine, SPIDERS, settings)


@pytest.mark.parametrize(("delay", "at_once"), [(0.05, 1), (0, 3)])
def test_a_middleware_may_await_a_download_from_the_same_host(webmine, serve, delay, at_once):
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Token")
    site = serve(lambda hit: html(hit.path))
    limits = f"-sDOWNLOAD_DELAY={delay}", f"-sCONCURRENT_REQUESTS_PER_DOMAIN={at_once}"
    robots = f"-sROBOTSTXT_OBEY={bool(delay)}"
    project.crawl("pages", "out", f"-aurl={site.url()}", *limits, robots)
    assert len(project.items("out")) == site.paths.count("/") == 6
    assert not delay or min(site.gaps) >= delay


@pytest.mark.parametrize("middleware", ["Login", "Relogin"])
def test_a_middleware_may_wait_for_a_request_that_it_has_queued(webmine, serve, middleware):
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", middleware)
    project.crawl("pages", "out", f"-aurl={serve(lambda hit: html('a')).url()}")
    assert len(project.items("out")) == 6


def test_a_middleware_may_await_another_host_while_robots_txt_is_due(webmine, serve):
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Api")
    site, api = serve(lambda hit: html("a")), serve({"/": "token"})
    options = "-sCONCURRENT_REQUESTS=1", "-sWEBMINE_ALLOW_ADDRESSES=loopback"
    project.crawl("pages", "out", f"-aurl={site.url()}", f"-aapi={api.url()}", *options)
    assert len(project.items("out")) == 6


def test_a_middleware_may_await_a_download_before_it_lets_robots_txt_pass(webmine, serve):
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Session")
    site = serve(
        lambda hit: "User-agent: *\nDisallow: /page5" if "robots" in hit.path else html("a")
    )
    log = project.crawl("pages", "out", f"-aurl={site.url()}").stderr
    assert (len(project.items("out")), log.count("go unchecked")) == (5, 1)


def test_a_middleware_may_put_a_new_request_in_the_place_of_robots_txt(webmine, serve):
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Keyed")
    rules = "User-agent: *\nDisallow: /page5"
    site = serve(lambda hit: rules if "robots" in hit.path else html("a"))
    project.crawl("pages", "out", f"-aurl={site.url()}")
    assert len(project.items("out")) == 5


def test_a_middleware_that_is_only_slow_lets_no_download_escape_robots_txt(webmine, serve):
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Slow")
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /page5"})
    project.crawl("awaiting", "out", f"-aurl={site.url()}")
    assert [hit.path for hit in site.log] == ["/robots.txt", "/page0"]


def test_a_middleware_cannot_ask_for_robots_txt_for_ever(webmine, serve):
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Insistent")
    site = serve(lambda hit: Reply("", 403) if "robots" in hit.path else html("a"))
    project.crawl("pages", "out", f"-aurl={site.url()}")
    assert (len(project.items("out")), len(site.log)) == (6, 6 + 10)


def test_a_callback_may_wait_for_an_event_that_it_sends_with_a_request(webmine, serve):
    project = Project(webmine, SPIDERS, "WEBMINE_INDEX = False")
    project.crawl("joined", "out", f"-aurl={serve(lambda hit: html('a')).url()}")
    assert len(project.items("out")) == 6


@pytest.mark.parametrize("delay", [0, 0.05])
def test_polling_a_host_does_not_starve_its_queue(webmine, serve, delay):
    project, site = Project(webmine, SPIDERS, "WEBMINE_INDEX = False"), serve(lambda _: html("a"))
    project.crawl("polling", "out", f"-aurl={site.url()}", f"-sDOWNLOAD_DELAY={delay}")
    assert len(project.items("out")) == 6
    assert not delay or min(site.gaps) >= delay


def test_dead_proxies_of_a_rotating_list_do_not_count_against_the_site(webmine, serve):
    project, proxy = (
        project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Rotating"),
        serve(lambda _: ""),
    )
    proxies = f"-alive={proxy.url('')}", f"-adead=http://127.0.0.1:{free_port()}"
    options = "-sWEBMINE_MAX_HOST_PAUSE=0.1", "-sRETRY_ENABLED=0"
    project.crawl("pages", "out", f"-aurl={serve({}).url()}", *proxies, *options)
    assert len(project.items("out")) == 6


def test_what_a_middleware_reads_for_a_seed_names_no_seed(webmine, serve):
    project, site = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Lured"), serve({})
    printed = project.crawl("seed", "out", f"-aurl={site.url()}").stdout
    assert (printed.count("private-address"), site.log) == (2, [])


def test_a_request_that_a_middleware_held_waits_for_retry_after(webmine, serve):
    busy = Reply("", 429, headers={"Retry-After": 1})
    site = serve(lambda hit: busy if hit.path == "/page0" else html("a"))
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Nap")
    options = "-sCONCURRENT_REQUESTS_PER_DOMAIN=6", "-sRETRY_ENABLED=0"
    project.crawl("pages", "out", f"-aurl={site.url()}", *options)
    hits = {hit.path: hit for hit in site.log}
    assert hits["/page1"].start - hits["/page0"].end >= 1


@pytest.mark.parametrize("pause", [3600, 0.05])
def test_a_request_that_a_middleware_held_stays_queued_for_a_parked_host(webmine, serve, pause):
    busy = Reply("", 429, headers={"Retry-After": 7200})
    site = serve(lambda hit: busy if hit.path == "/page0" else html("a"))
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Nap")
    options = (
        "-sCONCURRENT_REQUESTS_PER_DOMAIN=6",
        f"-sWEBMINE_MAX_HOST_PAUSE={pause}",
        "-sRETRY_ENABLED=0",
    )
    assert "is parked" in project.crawl("pages", "out", f"-aurl={site.url()}", *options).stderr
    assert "/page1" not in site.paths


def test_a_pipeline_may_hold_items_until_it_has_several(webmine, serve):
    site = serve(lambda hit: Reply(html("a"), headers={"Set-Cookie": "seen=1"}))
    project = project_with(webmine, "ITEM_PIPELINES", "Bulk")
    project.crawl("linked", "out", f"-aurl={site.url()}", "-sDOWNLOAD_DELAY=0.01")
    assert len(project.items("out")) == 6


def test_a_pipeline_may_keep_all_of_asyncios_threads(webmine, serve):
    project = project_with(webmine, "ITEM_PIPELINES", "Writers")
    project.crawl("pages", "out", f"-aurl={serve(lambda hit: html('a')).url()}")
    assert len(project.items("out")) == 6


def test_what_a_browser_or_an_api_brings_is_stored_as_the_spider_reads_it(webmine, serve, db):
    latin = Reply("<p>café".encode("latin-1"), headers={"Content-Type": "text/html; charset=l1"})
    routes = {f"/page{n}": html("Tides") for n in range(1, 6)}
    site = serve(routes | {"/page0": latin, "/robots.txt": "User-agent: *\nDisallow: /private"})
    project = project_with(webmine, "DOWNLOADER_MIDDLEWARES", "Browser")
    project.crawl("twice", "out", f"-aurl={site.url()}")
    pages = pages_by_path(db)
    assert pages["/page0"].text == "café☃"
    assert (site.paths.count("/page2"), pages["/page2"].title) == (2, "Tides")
    assert "/private" not in pages


def test_the_first_urls_from_a_queue_are_seeds(webmine, serve):
    project, site = Project(webmine, SPIDERS, "WEBMINE_INDEX = False"), serve({"/": html("home")})
    project.crawl("queued", "out", f"-aurl={site.url()}")
    assert len(project.items("out")) == 1
