import json

import pytest

from tests.support.site import Reply, html
from tests.support.stored import pages_by_path, record

pytestmark = pytest.mark.slow

OWN = """
from scrapy.exceptions import DropItem
from webmine import Link

class Pipeline:
    def process_item(self, item):
        if item.title == "drop":
            raise DropItem("not wanted")
        item.fields["words"] = {1} if item.title == "odd" else len(item.text.split())
        item.links = [link for link in item.links if "secret" not in link.url]
        if item.title == "home":
            item.links.append(Link(item.url + "added"))
        return item

class Swallower:
    async def process_spider_output(self, response, result):
        async for item in result:
            if not response.url.endswith("swallowed"):
                yield item
"""


def test_users_add_their_own_stages_and_turn_ours_off(webmine, serve, db):
    text = "The lighthouse stands on the dune and shows the ships their way."
    routes = {"/": html("home", "/drop", "/odd", "/secret", "/swallowed", text=text)}
    routes |= {"/drop": html("drop", "/behind"), "/odd": html("odd"), "/swallowed": html("s")}
    site = serve(routes | {"/behind": html("behind", text=text), "/added": html("added")})
    (webmine.folder / "own.py").write_text(OWN)
    off = dict.fromkeys(
        f"webmine.pipelines.{name}Pipeline" for name in ("Language", "NearDuplicate")
    )
    result = webmine.crawl(
        site.url(),
        f"--set=ITEM_PIPELINES={json.dumps({'own.Pipeline': 500} | off)}",
        '--set=SPIDER_MIDDLEWARES={"own.Swallower": 500}',
        expect=None,
    )
    assert result.returncode == 0, result.stderr
    pages = pages_by_path(db)
    assert set(pages) == {"/", "/behind", "/added"}
    assert (pages["/"].fields, pages["/"].language) == ({"words": 12}, "und")
    assert pages["/behind"].duplicate_of is None
    reasons = [record(db, site.url(path))["reason"] for path in ("/drop", "/odd", "/swallowed")]
    assert reasons == ["dropped", "pipeline-error", "dropped"]


REDACTOR = """
class Pipeline:
    def process_item(self, item):
        for name in ("title", "text", "full_text"):
            setattr(item, name, getattr(item, name).replace("Olsen", "N.").replace("'", "’"))
        return item
"""


def test_what_a_pipeline_takes_out_is_in_no_headline_or_heading(webmine, serve, db):
    menu = "<a href=/>Club</a> <a href=/b>b</a> <a href=/c>c</a>"
    body = "<title>{}</title>" + menu + "<h1>{}</h1><p>She sails.<h2>Boats</h2><p>Two."
    headed = {"/": ("Olsen | Club", "Olsen"), "/b": ("Club", "Olsen"), "/c": ("Club", "Ann's day")}
    site = serve({path: body.format(*each) for path, each in headed.items()})
    (webmine.folder / "own.py").write_text(REDACTOR)
    webmine.crawl(site.url(), '--set=ITEM_PIPELINES={"own.Pipeline": 500}')
    found = {path: (page.headline, page.headings) for path, page in pages_by_path(db).items()}
    headlines = {"/": "N. | Club", "/b": "Club", "/c": "Ann's day"}
    assert found == {path: (headline, ["Boats"]) for path, headline in headlines.items()}


FAULTY = """
from webmine import Link

class Pipeline:
    def __init__(self, crawler):
        self.label = crawler.settings["MY_LABEL"]

    from_crawler = classmethod(lambda cls, crawler: cls(crawler))

    def process_item(self, item):
        item.fields["label"] = self.label
        if item.title == "home":
            item.links += [Link("relative#part"), Link("http://["), Link("mailto:a@b.test")]
        elif item.title == "none":
            item.text = None
        elif item.title == "surrogate":
            item.text = "\\ud800"
        elif item.title == "huge":
            item.text = item.full_text = "word " * 2_000_000
        return item
"""


def test_a_bad_item_costs_that_page_and_a_later_run_has_the_same_pipelines(webmine, serve, db):
    paths = ("/none", "/surrogate", "/huge")
    routes = {path: html(path[1:]) for path in (*paths, "/relative")}
    site = serve(routes | {"/": html("home", *paths)})
    (webmine.folder / "faulty.py").write_text(FAULTY)
    own = ("-sMY_LABEL=ours", "-sMY_API_KEY=hunter2", '-sITEM_PIPELINES={"faulty.Pipeline": 500}')
    assert webmine.crawl(site.url(), *own, expect=None).returncode == 0
    assert set(pages_by_path(db)) == {"/", "/huge", "/relative"}
    assert pages_by_path(db)["/huge"].truncated
    assert [record(db, site.url(p))["reason"] for p in paths[:2]] == [
        "pipeline-error",
        "unstorable",
    ]

    again = webmine.crawl("--refresh", expect=None)
    assert pages_by_path(db)["/"].fields == {"label": "ours"}
    assert "MY_API_KEY" in again.stderr
    assert "hunter2" not in repr(list(db.meta.find()))


def test_a_pipeline_that_fails_on_the_seed_is_blamed_and_not_the_address(webmine, serve):
    (webmine.folder / "own.py").write_text("class P:\n    def process_item(self, item): 1 / 0")
    site = serve({"/": html("home")})
    failed = webmine.crawl(site.url(), '-sITEM_PIPELINES={"own.P": 500}', expect=None)
    assert (failed.returncode, "Check your pipelines" in failed.stderr) == (1, True)


NESTER = """
class Pipeline:
    def process_item(self, item):
        item.fields["parts"] = [{"markdown": item.markdown}]
        for _ in range(60 if item.title == "deep" else 0):
            item.fields["parts"] = [item.fields["parts"]]
        if item.title == "moved":
            item.url += "x"
        return item
"""


def test_a_pipeline_reads_markdown_and_nests_its_fields_within_limits(webmine, serve, db):
    home = html("home", "/deep", "/moved", text="Ships pass the dune.</p><ul><li>One<li>Two</ul>")
    site = serve({"/": home, "/deep": html("deep"), "/moved": html("moved")})
    (webmine.folder / "own.py").write_text(NESTER)
    webmine.crawl(site.url(), '--set=ITEM_PIPELINES={"own.Pipeline": 500}', expect=None)
    [page] = pages_by_path(db).values()
    assert "- One\n- Two" in page.fields["parts"][0]["markdown"]
    assert "may nest 50 deep" in record(db, site.url("/deep"))["detail"]
    assert "may not change an item's url" in record(db, site.url("/moved"))["detail"]


RESENDER = """
class Middleware:
    def process_request(self, request):
        if request.url.endswith("/old"):
            return request.replace(url=request.url.replace("/old", "/secret"))

    def process_response(self, request, response):
        return request.replace(headers={"Token": "1"}) if response.status == 418 else response
"""


def test_a_middleware_may_send_another_request_but_not_past_robots_txt(webmine, serve, db):
    routes = {"/": html("home", "/a", "/old"), "/robots.txt": "User-agent: *\nDisallow: /secret"}
    site = serve(
        routes | {"/a": lambda hit: Reply(html("a"), 200 if hit.headers["Token"] else 418)}
    )
    (webmine.folder / "own.py").write_text(RESENDER)
    webmine.crawl(site.url(), '--set=DOWNLOADER_MIDDLEWARES={"own.Middleware": 500}')
    assert site.paths == ["/", "/a", "/a"]
    assert set(pages_by_path(db)) == {"/", "/a"}
    assert record(db, site.url("/old"))["reason"] == "robots"
