"""Anyone's spider runs on the stored frontier as it does on Scrapy's own."""

import json
import pickle
import signal
import subprocess
from itertools import pairwise

import bson
import pytest
import scrapy

from tests.support.commands import wait_until
from tests.support.project import PASSWORD, Project, Shop
from tests.support.site import Reply, html, redirect
from tests.support.stored import pages_by_path
from webmine.store.jobs import job_lock

pytestmark = pytest.mark.slow

SHOP = f"""
from dataclasses import dataclass
from scrapy import FormRequest, Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

@dataclass
class Product:
    name: str
    kind: str

class Shop(CrawlSpider):
    name = "shop"
    rules = (
        Rule(LinkExtractor("/list/")),
        Rule(LinkExtractor(), "product", cb_kwargs={{"kind": "boat"}}, errback="missing"),
    )

    async def start(self):
        yield Request(self.url, self.form, dont_filter=True)

    def form(self, response):
        yield FormRequest.from_response(response, formdata={{"password": "{PASSWORD}"}})

    def product(self, response, kind):
        yield Product(response.css("title::text").get(), kind)

    def missing(self, failure):
        yield Product("/" + failure.request.url.split("/", 3)[3], "failed")
"""


def expected(products):
    items = [(f"/product/{n}", "boat") for n in range(products)]
    items += [("/product/none", "failed"), ("/private/x", "failed")]
    return {json.dumps({"name": name, "kind": kind}) for name, kind in items}


def everything_stored(db):
    names = db.database.list_collection_names()
    return b"".join(bson.encode(each) for name in names for each in db.database[name].find())


def test_a_crawl_spider_logs_in_and_gives_the_same_items_and_its_pages_are_found(
    webmine, serve, db
):
    project, site = Project(webmine, SHOP), serve(Shop(20))
    url = f"-aurl={site.url('/login')}"
    project.crawl("shop", "stock", url, addon=False)
    site.log.clear()
    log = project.crawl("shop", "ours", url).stderr
    assert project.items("ours") == project.items("stock") == expected(20)
    assert "/private/x" not in site.paths
    assert f"Scrapy {scrapy.__version__} started" in log
    assert "downloader/response_status_count/200" in log
    assert "have no effect" not in log
    assert webmine.json("search", "kayak")["total"] == 20
    assert webmine.json("why", site.url("/old"))["redirect_to"] == site.url("/product/3")
    assert webmine.json("why", site.url("/unlinked"))["reason"] is None
    assert db.requests.count_documents({}) == db.cookies.count_documents({}) == 0


def test_killed_twice_and_then_as_two_workers_it_gives_the_same_items(webmine, serve, db):
    project = Project(webmine, SHOP, "CONCURRENT_REQUESTS_PER_DOMAIN = 4\nWEBMINE_INDEX = False")
    site = serve(shop := Shop(300, wait=0.02))
    url = f"-aurl={site.url('/login')}"
    for feed, requests in (("first", 30), ("second", 100)):
        crawler = project.start("shop", feed, url)
        wait_until(lambda: len(site.paths) >= requests)  # noqa: B023
        crawler.kill()
        stored = everything_stored(db)
        assert b"session=open" not in stored
        assert PASSWORD.encode() not in stored
    assert webmine.json("status")["queued"] > 0
    refused = project.crawl("shop", "none", url, "-sWEBMINE_SECRET_KEY=other", expect=1)
    assert "encrypted with another key" in refused.stderr

    workers = [project.start("shop", feed, url) for feed in ("a", "b")]
    assert [worker.wait() for worker in workers] == [0, 0]
    assert project.items("first", "second", "a", "b") == expected(300)
    assert shop.logins == 1
    assert len(site.paths) < 450
    assert sum(path.startswith("/product/") for path in pages_by_path(db)) == 300


HABITS = """
import scrapy.dupefilters
from scrapy.spiders import SitemapSpider

class Stamp:
    def process_request(self, request):
        request.headers["X-Stamp"] = "mine"

class Habits(scrapy.Spider):
    name = "habits"

    async def start(self):
        yield scrapy.Request(self.url, meta={"note": {1, 2}})

    async def parse(self, response):
        yield {"note": sorted(response.meta["note"])}
        self.state["seen"] = "home"
        for priority in (1, 3, 2):
            yield response.follow(f"/p{priority}", self.page, priority=priority)
        for _ in range(2):
            yield response.follow("/twice", self.page, dont_filter=True)
            yield response.follow("/once", self.page, cookies={"mine": "1"})
        yield response.follow("/unstorable", lambda response: {"lambda": True})
        yield response.follow("/flaky", self.page)
        yield response.follow("/cut#end", self.cut, meta={"download_fail_on_dataloss": False})
        yield response.follow("/cut?whole", errback=self.lost, meta={"dont_retry": True})
        yield {"file_urls": [response.urljoin(p) for p in ("/f1", "/f2", "/private/f")]}

    def page(self, response):
        yield {"title": response.css("title::text").get()}

    def cut(self, response):
        yield {"cut": response.url.rpartition("/")[2]}

    def lost(self, failure):
        yield {"lost": bool(failure.check(scrapy.exceptions.ResponseDataLossError))}

class Filter(scrapy.dupefilters.BaseDupeFilter):
    def open(self):
        self.seen = {"/seen"}

    def request_seen(self, request):
        return request.url.endswith(tuple(self.seen))

    def close(self, reason):
        print("filter closed:", reason)

class Daily(scrapy.Spider):
    name = "daily"
    custom_settings = {"DUPEFILTER_CLASS": Filter, "CONCURRENT_REQUESTS": 1}

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(["/seen", "/old"])
        raise scrapy.exceptions.CloseSpider("up to date")

class Lured(scrapy.Spider):
    name = "lured"
    start_urls = ["data:,a page that is on no network"]

    async def parse(self, response):
        yield scrapy.Request(self.url, errback=lambda failure: {"lambda": str(failure.value)})
        yield scrapy.Request(self.url + "queued", errback=self.failed)
        try:
            await self.crawler.engine.download_async(scrapy.Request(self.url + "direct"))
        except Exception as error:
            yield {"direct": str(error)}

    def failed(self, failure):
        yield {"queued": str(failure.value)}

class Mapped(SitemapSpider):
    name = "mapped"

    def __init__(self, url):
        self.sitemap_urls = [url]
        super().__init__()

    def parse(self, response):
        yield {"url": response.url}
"""


def test_scrapys_habits_hold_and_every_download_is_polite(webmine, serve):
    answers = iter([Reply("", 500), html("flaky")])
    routes = {f"/{name}": html(name) for name in ("p1", "p2", "p3", "twice", "once", "unstorable")}
    routes |= {"/robots.txt": "User-agent: *\nDisallow: /private", "/": html("home")}
    half = Reply("half", headers={"Content-Length": 8, "Connection": "close"})
    routes |= {"/cut": half, "/cut?whole": half}
    site = serve(routes | {"/f1": "1", "/f2": "2", "/flaky": lambda hit: next(answers)})
    settings = """
DOWNLOAD_DELAY = 0.1
WEBMINE_INDEX = False
JOBDIR = "job"
REFERER_ENABLED = False
FILES_STORE = "files"
ITEM_PIPELINES = {"scrapy.pipelines.files.FilesPipeline": 1}
DOWNLOADER_MIDDLEWARES = {"shop.spiders.own.Stamp": 500}
"""
    project = Project(webmine, HABITS, settings)
    done = project.crawl("habits", "out", f"-aurl={site.url()}", expect=None)
    items = [json.loads(line) for line in (project.folder / "out.jsonl").read_text().splitlines()]
    titles = [item["title"] for item in items if "title" in item]
    assert sorted(titles) == ["flaky", "once", "p1", "p2", "p3", "twice", "twice"], done.stderr
    assert [title for title in titles if title.startswith("p")] == ["p3", "p2", "p1"]
    for item in ({"note": [1, 2]}, {"lambda": True}, {"cut": "cut"}, {"lost": True}):
        assert item | {"files": []} in items
    assert [len(item["files"]) for item in items if "file_urls" in item] == [2]
    assert "/private/f" not in site.paths
    assert min(site.gaps) >= 0.1
    assert {hit.headers["X-Stamp"] for hit in site.log} == {"mine"}
    assert not any(hit.headers["Referer"] for hit in site.log)
    assert next(hit for hit in site.log if hit.path == "/once").headers["Cookie"] == "mine=1"
    assert "no effect with webmine.Addon: JOBDIR" in done.stderr
    assert pickle.loads((project.folder / "job" / "spider.state").read_bytes())["seen"] == "home"


def test_a_spider_that_closes_itself_starts_afresh_and_its_own_filter_is_used(webmine, serve, db):
    project, site = Project(webmine, HABITS, "WEBMINE_INDEX = False"), serve({"/": html("home")})
    done = project.crawl("daily", "out", f"-aurl={site.url()}")
    assert done.stdout == "filter closed: up to date\n"
    assert "/seen" not in site.paths
    assert "The next run starts afresh" in done.stderr
    assert db.requests.count_documents({}) == 0


LISTING = """
import scrapy

class Listing(scrapy.Spider):
    name = "listing"

    def __init__(self, url, section, **others):
        self.start_urls, self.section = [url], section

    def parse(self, response):
        for number in range(6):
            yield response.follow(f"/{self.section}/{number}", self.page)

    def page(self, response):
        yield {"title": response.css("title::text").get()}

class Lambdas(Listing):
    name = "lambdas"

    def parse(self, response):
        for request in super().parse(response):
            yield request.replace(callback=lambda response: self.page(response))

class Paged(Listing):
    name = "paged"

    def parse(self, response, page=0):
        for number in range(3):
            yield response.follow(f"/{page}/{number}", lambda response: self.detail(response))
        if page < 2:
            yield response.follow(f"/page/{page + 1}", cb_kwargs={"page": page + 1})

    def detail(self, response):
        yield scrapy.Request(f"{response.url}/more", lambda response: self.page(response))

class Polling(Listing):
    name = "polling"

    def parse(self, response):
        yield from super().parse(response)
        yield from self.poll(0)

    def poll(self, times):
        if self.crawler.stats.get_value("item_scraped_count", 0) < 6 and times < 500:
            url = self.start_urls[0].replace("127.0.0.1", "localhost") + f"poll/{times}"
            yield scrapy.Request(url, lambda response: self.poll(times + 1))
"""


def titles(section):
    return {json.dumps({"title": f"/{section}/{number}"}) for number in range(6)}


def test_stored_requests_do_not_wait_for_those_in_memory(webmine, serve):
    project = Project(webmine, LISTING, "WEBMINE_INDEX = False")
    site = serve(lambda hit: html(hit.path))
    project.crawl("polling", "out", f"-aurl={site.url()}", "-asection=a", "-sDOWNLOAD_DELAY=0.02")
    assert project.items("out") == titles("a")
    assert "/poll/0" in site.paths
    assert "/poll/499" not in site.paths


def test_requests_that_cannot_be_stored_are_not_lost_in_a_crash(webmine, serve, db):
    project = Project(webmine, LISTING, "WEBMINE_INDEX = False")
    site = serve(lambda hit: html(hit.path))
    arguments = (f"-aurl={site.url()}", "-asection=a")
    crawler = project.start("lambdas", "first", *arguments, "-sDOWNLOAD_DELAY=0.3")
    wait_until(lambda: len(site.paths) >= 4)
    crawler.kill()
    assert "cannot be stored" in project.crawl("lambdas", "second", *arguments).stderr
    assert project.items("second") == titles("a")
    assert db.requests.count_documents({}) == 0


def test_a_crash_in_the_first_moments_keeps_the_seeds_addresses_allowed(webmine, serve):
    released = []

    def answer(hit):
        wait_until(lambda: not hit.path.startswith("/a/") or released)
        return html(hit.path)

    project, site = Project(webmine, LISTING, "WEBMINE_INDEX = False"), serve(answer)
    job = ("listing", "out", f"-aurl={site.url()}", "-asection=a")
    crawler = project.start(*job)
    wait_until(lambda: any(path.startswith("/a/") for path in site.paths))
    crawler.kill()
    released.append(True)
    project.crawl(*job)
    assert project.items("out") == titles("a")


def test_a_page_is_done_when_its_own_requests_in_memory_have_run(webmine, serve, db):
    project = Project(
        webmine, LISTING, "WEBMINE_INDEX = False\nCONCURRENT_REQUESTS_PER_DOMAIN = 16"
    )
    waits = {"/0": 0.3, "/1": 1.2, "/2": 1.2}

    def answer(hit):
        # Items do not wait for the parser, which may still be starting.
        if hit.path[:2] in waits:
            wait_until(lambda: "/" in pages_by_path(db))
        return Reply(html(hit.path), wait=waits.get(hit.path[:2], 0))

    site = serve(answer)
    arguments = (f"-aurl={site.url()}", "-asection=a")
    project.crawl("paged", "out", *arguments, "-sCLOSESPIDER_ITEMCOUNT=4")
    waits.clear()
    site.log.clear()
    project.crawl("paged", "out", *arguments)
    assert not {"/", "/0/0"} & set(site.paths)
    wanted = (f"/{page}/{number}/more" for page in range(3) for number in range(3))
    assert project.items("out") == {json.dumps({"title": each}) for each in wanted}


def test_other_arguments_make_another_job_and_the_log_is_scrapys(webmine, serve):
    project = Project(webmine, LISTING, "WEBMINE_INDEX = False")
    site = serve(lambda hit: html(hit.path))
    url = f"-aurl={site.url()}"
    limit = ("-sCLOSESPIDER_ITEMCOUNT=1", "-sDOWNLOAD_DELAY=0.3")
    project.crawl("listing", "a", url, "-asection=a", "-a_job=1", *limit)
    assert project.items("a") < titles("a")
    log = project.crawl("listing", "b", url, "-asection=b", "-sLOG_LEVEL=DEBUG").stderr
    assert project.items("b") == titles("b")
    assert "[pymongo" not in log
    assert "Resuming" in project.crawl("listing", "a", "-asection=a", url, "-a_job=2").stderr
    assert project.items("a") == titles("a")


def test_another_project_has_another_job_and_overwriting_a_feed_is_warned_of(webmine, serve):
    project = Project(webmine, LISTING, "WEBMINE_INDEX = False")
    arguments = (f"-aurl={serve(lambda hit: html(hit.path)).url()}", "-asection=a")
    project.crawl("listing", "a", *arguments, "-sCLOSESPIDER_ITEMCOUNT=1", "-sDOWNLOAD_DELAY=0.3")
    assert "Resuming" not in project.crawl("listing", "b", *arguments, "-sBOT_NAME=other").stderr
    assert project.items("b") == titles("a")
    feed = '-sFEEDS={"c.jsonl": {"format": "jsonl", "overwrite": true}}'
    command = ("crawl", "listing", '-sADDONS={"webmine.Addon": 0}', feed, *arguments)
    assert "will lack the earlier items" in webmine.run(*command, module="scrapy").stderr


def test_resuming_a_compressed_feed_is_warned_of(webmine, serve):
    gzip = "{'format': 'jsonl', 'postprocessing': ['scrapy.extensions.postprocessing.GzipPlugin']}"
    project = Project(webmine, LISTING, f"WEBMINE_INDEX = False\nFEEDS = {{'a.gz': {gzip}}}")
    url = f"-aurl={serve(lambda hit: html(hit.path)).url()}"
    command = ("crawl", "listing", '-sADDONS={"webmine.Addon": 0}', url, "-asection=a")
    limits = ("-sCLOSESPIDER_ITEMCOUNT=1", "-sDOWNLOAD_DELAY=0.3")
    assert "a.gz lacks" not in project.webmine.run(*command, *limits, module="scrapy").stderr
    assert "a.gz lacks its items" in project.webmine.run(*command, module="scrapy").stderr


MIDDLEMEN = """
import scrapy
from scrapy.http import Response

class Middleman:
    def process_request(self, request):
        return Response(request.url) if request.url.endswith("skipped") else None

    def process_response(self, request, response):
        return response.replace(url=response.url.replace("clicked", "reached"))

class Own(scrapy.Spider):
    name = "own"
    custom_settings = {"DOWNLOADER_MIDDLEWARES": {Middleman: 543}}

    async def start(self):
        for path in ("skipped", "clicked"):
            yield scrapy.Request(self.url + path)

    def parse(self, response):
        yield {"url": response.url}
"""


def test_a_page_is_stored_where_it_was_found_and_a_placeholder_not_at_all(webmine, serve, db):
    project = Project(webmine, MIDDLEMEN, "WEBMINE_INDEX = False")
    site = serve(lambda hit: html(hit.path))
    slots = '-sDOWNLOAD_SLOTS={"a.test": {"delay": 0, "concurrency": 99}}'
    log = project.crawl("own", "out", f"-aurl={site.url()}", "-sDOWNLOAD_DELAY=0.01", slots).stderr
    assert (len(project.items("out")), set(pages_by_path(db))) == (2, {"/reached"})
    assert "DOWNLOAD_SLOTS (a delay under" in log
    assert "DOWNLOAD_SLOTS (a concurrency over" in log
    assert "no spider has stored" in webmine.json("why", site.url("/other"))["verdict"]


INHERITING = """
from webmine.settings import *
SPIDER_MODULES = ["shop.spiders"]
DOWNLOAD_DELAY = 0
WEBMINE_INDEX = False
ITEM_PIPELINES["shop.spiders.own.Mark"] = 500
"""
MARKED = """
import scrapy

class Mark:
    def process_item(self, item):
        return item | {"marked": True}

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"heading": response.css("title::text").get()}
"""


def test_a_project_that_inherits_webmines_settings_keeps_its_own_pipeline(webmine, serve):
    site = serve({"/": redirect("/home"), "/home": html("home")})
    project = Project(webmine, MARKED, INHERITING)
    project.crawl("own", "out", f"-aurl={site.url()}", addon=False)
    assert project.items("out") == {json.dumps({"heading": "home", "marked": True})}


def test_it_needs_asyncio_but_no_reactor(webmine, serve):
    project, site = Project(webmine, MARKED, "WEBMINE_INDEX = False"), serve({"/": html("home")})
    job = ("own", "out", f"-aurl={site.url()}")
    done = project.crawl(*job, "-sTWISTED_REACTOR_ENABLED=0")
    assert project.items("out") == {json.dumps({"heading": "home"})}
    assert "AiohttpDownloadHandler" not in done.stderr
    reactor = "-sTWISTED_REACTOR=twisted.internet.selectreactor.SelectReactor"
    refused = project.crawl(*job, reactor, expect=None)
    assert (refused.returncode, "set TWISTED_REACTOR" in refused.stderr) == (1, True)


def test_a_wrong_setting_and_a_failed_store_end_in_a_message_and_status_1(webmine, serve, db):
    project, site = Project(webmine, MARKED), serve({"/": html("home")})
    job = ("own", "out", f"-aurl={site.url()}")
    wrong = project.crawl(*job, "-sWEBMINE_TEXT_ONLY=<main>", expect=1)
    assert "which is no CSS selector" in wrong.stderr
    db.database.create_collection("pages", validator={"no_such_field": {"$exists": True}})
    assert "ERROR: MongoDB" in project.crawl(*job, expect=1).stderr


@pytest.mark.parametrize("robots", [0, 1])
def test_the_address_guard_holds_for_every_request(webmine, serve, robots):
    project, site = Project(webmine, HABITS, "WEBMINE_INDEX = False"), serve({})
    project.crawl("lured", "out", f"-aurl={site.url()}", f"-sROBOTSTXT_OBEY={robots}")
    assert ["private-address" in item for item in project.items("out")] == [True] * 3
    assert site.log == []


SCRIPT = """
import sys
from scrapy.crawler import CrawlerProcess
from own import Mapped

process = CrawlerProcess({
    "ADDONS": {"webmine.Addon": 0}, "DOWNLOAD_DELAY": 0, "LOG_LEVEL": "WARNING",
    "DOWNLOAD_MAXSIZE": 1e7,
    "HTTPCACHE_ENABLED": True, "AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 0.4,
    "DOWNLOAD_DELAY_JITTER": 0, "FEEDS": {"out.jsonl": {"format": "jsonlines"}},
})
process.crawl(Mapped, url=sys.argv[1])
process.start()
"""


def test_a_script_with_a_sitemap_spider_autothrottle_and_the_cache(webmine, serve):
    site = serve({f"/{n}": html(f"heron {n}") for n in range(2)})
    listed = "".join(f"<url><loc>{site.url(f'/{n}')}</loc></url>" for n in range(2))
    xml = {"Content-Type": "application/xml"}
    site.routes["/sitemap.xml"] = Reply(f"<urlset>{listed}</urlset>", headers=xml)
    (webmine.folder / "own.py").write_text(HABITS)
    (webmine.folder / "script.py").write_text(SCRIPT)
    for _ in range(2):
        webmine.run(site.url("/sitemap.xml"), module="script")
    assert sorted(site.paths) == ["/0", "/1", "/sitemap.xml"]
    assert min(b.start - a.start for a, b in pairwise(site.log)) > 0.03
    assert len((webmine.folder / "out.jsonl").read_text().splitlines()) == 4
    assert webmine.json("search", "heron")["total"] == 2


def test_a_cache_without_robots_txt_is_replayed(webmine, serve):
    site = serve({"/": html("heron")})
    spider = """
import scrapy

class Cached(scrapy.Spider):
    name = "cached"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"title": response.css("title::text").get()}

class DropAll:
    def process_response(self, request, response):
        raise scrapy.exceptions.IgnoreRequest
"""
    Project(webmine, spider, "HTTPCACHE_ENABLED = True")
    options = {"module": "scrapy", "env": {"SCRAPY_SETTINGS_MODULE": "shop.settings"}}
    crawl = ("crawl", "cached", f"-aurl={site.url()}")
    webmine.run(*crawl, "-sROBOTSTXT_OBEY=0", **options)
    replay = ('-sADDONS={"webmine.Addon": 0}', "-sHTTPCACHE_IGNORE_MISSING=1", "-o-:jsonlines")
    assert json.loads(webmine.run(*crawl, *replay, **options).stdout) == {"title": "heron"}
    assert site.paths == ["/"]
    # A robots.txt that is dropped in any other way may well have had rules.
    dropping = '-sDOWNLOADER_MIDDLEWARES={"shop.spiders.own.DropAll": 1}'
    webmine.run(*crawl, replay[0], dropping, "-sHTTPCACHE_ENABLED=0", "--nolog", **options)
    assert site.paths == ["/"]


@pytest.mark.parametrize("settings", ["shop.settings", "webmine.settings"])
def test_shell_fetch_and_parse_work_and_store_nothing(webmine, serve, settings):
    site = serve({"/": html("home")})
    Project(webmine, HABITS, 'ADDONS = {"webmine.Addon": 0}')
    options = {"module": "scrapy", "env": {"SCRAPY_SETTINGS_MODULE": settings}}
    title = "response.css('title::text').get()"
    assert webmine.run("shell", site.url(), "-c", title, **options).stdout == "home\n"
    assert webmine.run("fetch", site.url(), **options).stdout.strip() == html("home")
    if settings == "shop.settings":
        parsed = webmine.run("parse", site.url(), "--spider=habits", "-cpage", **options)
        assert "'title': 'home'" in parsed.stdout
    assert webmine.name not in webmine.run("crawls").stdout


ENDLESS = """
import scrapy

class Endless(scrapy.Spider):
    name = "endless"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="main a, nav a")
"""


def test_a_crawl_leaves_a_spiders_pages_and_their_links_alone(webmine, serve, db):
    project = Project(webmine, ENDLESS, "WEBMINE_INDEX = False")
    site = serve({"/": html("member") + "<a href=/delete>x</a>"})
    project.crawl("endless", "items", f"-aurl={site.url()}")
    site.routes["/"] = html("guest")
    site.log.clear()
    webmine.crawl(site.url())
    assert not site.paths
    assert pages_by_path(db)["/"].title == "member"


def test_two_jobs_take_turns_on_a_host(webmine, serve):
    def answer(hit):
        return (
            html(hit.path, f"/{int(hit.path[1:]) + 1}") if hit.path[1:].isdigit() else html("end")
        )

    project, site = Project(webmine, ENDLESS, "WEBMINE_INDEX = False"), serve(answer)
    endless = project.start("endless", "long", f"-aurl={site.url('/0')}", "-sDOWNLOAD_DELAY=0.1")
    wait_until(lambda: site.paths)
    project.crawl("endless", "short", f"-aurl={site.url('/short')}")
    assert (len(project.items("short")), endless.poll()) == (1, None)
    so_far = len(site.paths)
    wait_until(lambda: len(site.paths) > so_far)


def test_a_spider_does_not_unpark_the_hosts_of_a_running_crawl(webmine, serve, db):
    busy = serve(lambda hit: Reply("", 404 if "robots" in hit.path else 429), address="127.0.0.3")
    other = serve(lambda hit: html(hit.path, f"{hit.path}1"), address="127.0.0.2")
    seeds = [other.url("/0"), *(busy.url(f"/{n}") for n in range(30))]
    webmine.start("crawl", *seeds, "--delay", 0.3, "--no-index", "-sWEBMINE_MAX_HOST_PAUSE=0.5")
    wait_until(lambda: db.hosts.count_documents({"parked.reason": {"$exists": True}}))
    so_far, site = len(busy.log), serve({"/": html("home")})
    Project(webmine, ENDLESS, "WEBMINE_INDEX = False").crawl("endless", "i", f"-aurl={site.url()}")
    assert db.hosts.count_documents({"parked.reason": {"$exists": True}})
    assert len(busy.log) == so_far


def test_refreshing_works_while_another_spider_runs(webmine, serve):
    project = Project(webmine, ENDLESS, "WEBMINE_INDEX = False")
    other = serve(lambda hit: html(hit.path, f"{hit.path}1"), address="127.0.0.2")
    site = serve({"/": html("home", "/a"), "/a": html("a", "/b"), "/b": html("b")})
    url = f"-aurl={site.url('/')}"
    project.crawl("endless", "part", url, "-sCLOSESPIDER_PAGECOUNT=1", "-sDOWNLOAD_DELAY=1")
    webmine.crawl(site.url("/"), "--no-index")
    endless = project.start("endless", "long", f"-aurl={other.url('/0')}", "-sDOWNLOAD_DELAY=1")
    wait_until(lambda: other.paths)
    site.log.clear()
    webmine.crawl(site.url("/"), "--no-index", "--refresh")
    assert "/" in site.paths
    project.crawl("endless", "whole", url, "-sWEBMINE_REFRESH=1")
    assert (len(project.items("whole")), endless.poll()) == (3, None)


def test_ctrl_c_while_it_ranks_lets_the_ranking_end(webmine, serve, db, config):
    project, site = Project(webmine, ENDLESS, "WEBMINE_INDEX = False"), serve({"/": html("home")})
    log = project.folder / "log"
    with job_lock(db, config, "ranking"):
        crawler = project.start("endless", "out", f"-aurl={site.url()}")
        wait_until(lambda: log.exists() and "waiting for it" in log.read_text())
        crawler.send_signal(signal.SIGINT)
        wait_until(lambda: "Received SIGINT" in log.read_text())
        if scrapy.version_info < (2, 20):
            wait_until(lambda: "The crawl is complete" in log.read_text())
        with pytest.raises(subprocess.TimeoutExpired):
            crawler.wait(1)
    assert crawler.wait() == 0
    assert pages_by_path(db)["/"].pagerank


AWAITING = """
import asyncio
from scrapy import Request, Spider

class Awaiting(Spider):
    name = "awaiting"
    custom_settings = {"ADDONS": {"webmine.Addon": 0}, "DOWNLOAD_DELAY": 0, "WEBMINE_INDEX": False}

    async def start(self):
        yield Request(self.seed)

    async def parse(self, response):
        requests = map(Request, response.css("a::attr(href)").getall())
        downloads = map(self.crawler.engine.download_async, requests)
        await asyncio.gather(*downloads, return_exceptions=True)
"""


def test_awaited_downloads_keep_another_hosts_crawl_delay(webmine, serve):
    slow, closed = (serve({"/robots.txt": f"User-agent: *\nCrawl-delay: {n}"}) for n in (0.2, 9999))
    site = serve({"/": html("home", slow.url("/a"), slow.url("/b"), closed.url("/a"))})
    (webmine.folder / "awaiting.py").write_text(AWAITING)
    webmine.run("runspider", "awaiting.py", f"-aseed={site.url()}", module="scrapy")
    assert (sorted(slow.paths), closed.paths) == (["/a", "/b"], [])
    assert min(slow.gaps) >= 0.199
