"""The built-in spiders, as a Scrapy developer extends and configures them."""

import json
from pathlib import Path

import pytest

from tests.support.commands import wait_until
from tests.support.site import Reply, html, prose, redirect
from tests.support.stored import pages_by_path, record

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_fields.py"
QUICK = ("-adelay=0", "-aindex=0", "-Oout.jsonl")
GERMAN = "Der Leuchtturm steht auf der Düne und zeigt den Schiffen in der Nacht ihren Weg."
SUBCLASS = f"""
from scrapy import FormRequest, Request
from webmine.pipelines import LanguagePipeline, NearDuplicatePipeline
from webmine.spiders.strategies import BreadthSpider

class Translate:
    def process_item(self, item):
        if getattr(item, "title", "").startswith("translated"):
            item.title, item.text = "translated", "{GERMAN}"
        return item

class Labels(LanguagePipeline):
    pass

class Copies(NearDuplicatePipeline):
    pass

class Own(BreadthSpider):
    name = "own"
    home = None
    allowed_domains = ["127.0.0.1"]
    custom_settings = {{"ITEM_PIPELINES": {{
        "webmine.pipelines.ParsePipeline": 100, Translate: 150, Labels: 200, Copies: 300,
        "webmine.pipelines.StorePipeline": 800,
    }}}}

    async def start(self):
        yield Request(self.home, self.form)
        login = {{"http_user": "ida", "http_pass": "x"}}
        yield Request(self.home + "private", self.sent, meta=login)

    def form(self, response):
        yield Request(self.home.replace("127.0.0.1", "localhost") + "extra", self.sent)
        yield FormRequest(response.urljoin("/send"), formdata={{"a": "1"}}, callback=self.sent)

    def sent(self, response):
        yield {{"sent": response.css("title::text").get()}}

    def parse(self, response):
        page = super().parse(response)
        page.fields["colour"] = self.colour
        yield page
        if response.url.endswith("/a"):
            yield Request(response.urljoin("/extra"), self.sent, meta=response.meta)
"""


def items(webmine):
    return [json.loads(line) for line in (webmine.folder / "out.jsonl").read_text().splitlines()]


def test_the_example_picks_fields_while_the_pages_are_stored(webmine, serve, db):
    site = serve({"/": html("home", "/a", "/gone") + "<h1>Home</h1>", "/a": html("a")})
    webmine.run("runspider", EXAMPLE, f"-aseeds={site.url()}", *QUICK, module="scrapy")
    assert {item["url"]: item["heading"] for item in items(webmine)} == {
        site.url(): "Home",
        site.url("/a"): None,
    }
    assert set(pages_by_path(db)) == {"/", "/a"}
    assert pages_by_path(db)["/"].pagerank


@pytest.mark.slow
def test_a_subclass_has_its_own_start_requests_arguments_and_pipelines(webmine, serve, db):
    routes = {"/": html("home", "/a", "/b"), "/send": redirect("/thanks", 303)}
    routes |= {f"/{name}": html(f"translated {name}", text=prose(name)) for name in "ab"}
    site = serve(routes | {"/thanks": html("thanks"), "/extra": html("extra")})
    site.routes["/private"] = html("private")
    (webmine.folder / "own.py").write_text(SUBCLASS)
    arguments = (f"-ahome={site.url()}", "-acolour=red", "-smy_own=1", *QUICK)
    assert "found no" not in webmine.run("runspider", "own.py", *arguments, module="scrapy").stderr
    assert {hit.headers["Host"] for hit in site.log} == {site.host}
    referers = {hit.path: hit.headers["Referer"] for hit in site.log}
    assert (referers["/send"], referers["/a"]) == (site.url(), None)
    logins = {hit.path: hit.headers["Authorization"] for hit in site.log}
    assert (logins["/private"], logins["/a"]) == ("Basic aWRhOng=", None)
    sent = {item["sent"] for item in items(webmine) if "sent" in item}
    assert sent == {"thanks", "extra", "private"}
    pages = pages_by_path(db)
    assert {path: page.title for path, page in pages.items()} == {
        "/": "home",
        "/a": "translated",
        "/b": "translated",
        "/thanks": "thanks",
        "/extra": "extra",
        "/private": "private",
    }
    assert (pages["/a"].language, pages["/a"].fields) == ("de", {"colour": "red"})
    assert pages["/b"].duplicate_of == site.url("/a")


@pytest.mark.slow
def test_scrapys_settings_take_effect_or_are_named(webmine, serve, db):
    routes = {"/busy": Reply("", 500), "/odd": Reply("", 418), "/moved": redirect("/new")}
    site = serve(routes | {"/": html("home", *routes), "/new": html("new")})
    settings = ("RETRY_HTTP_CODES=418", "REDIRECT_ENABLED=0", "REFERER_ENABLED=1", "DNS_TIMEOUT=5")
    done = webmine.crawl(site.url(), *(f"-s{each}" for each in settings))
    assert sorted(site.paths) == ["/", "/busy", "/moved", "/odd", "/odd", "/odd"]
    assert site.log[-1].headers["Referer"] == site.url()
    assert record(db, site.url("/moved"))["redirect_to"] == site.url("/new")
    assert "no effect with webmine's spiders: DNS_TIMEOUT." in done.stderr

    site.log.clear()
    webmine.crawl(site.url("/odd"), "-sRETRY_HTTP_CODES=418", "-sRETRY_ENABLED=0", expect=1)
    assert site.paths.count("/odd") == 1


SECTIONS = """
from scrapy import Request
from webmine.spiders.strategies import BreadthSpider

class Sections(BreadthSpider):
    name = "sections"
    home = section = None

    async def start(self):
        for number in range(6):
            yield Request(f"{self.home}{self.section}/{number}", self.entry)

    def entry(self, response):
        yield {"entry": response.css("title::text").get()}
"""


@pytest.mark.slow
def test_a_subclass_with_other_arguments_does_not_resume_a_stopped_job(webmine, serve):
    site = serve(lambda hit: html(hit.path))
    (webmine.folder / "own.py").write_text(SECTIONS)
    warned = []

    def entries(section, *more):
        arguments = (f"-ahome={site.url()}", f"-asection={section}", *QUICK, *more)
        log = webmine.run("runspider", "own.py", *arguments, module="scrapy").stderr
        warned.append("will lack the earlier items" in log)
        return {item["entry"] for item in items(webmine) if "entry" in item}

    first = entries("a", "-sCLOSESPIDER_ITEMCOUNT=1", "-adelay=0.3")
    assert 0 < len(first) < 6
    assert entries("b") == {f"/b/{number}" for number in range(6)}
    assert first | entries("a") == {f"/a/{number}" for number in range(6)}
    assert warned == [False, False, True]


@pytest.mark.slow
def test_the_items_of_a_stored_page_outlive_a_kill(webmine, serve, db):
    released = []

    def answer(hit):
        wait_until(lambda: hit.path != "/last" or released)
        return html(hit.path, "/last")

    site = serve(answer)
    crawler = webmine.start("runspider", EXAMPLE, f"-aseeds={site.url()}", *QUICK, module="scrapy")
    wait_until(lambda: "/last" in site.paths)
    crawler.kill()
    released.append(True)
    assert [item["url"] for item in items(webmine)] == [site.url()]
