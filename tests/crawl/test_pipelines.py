import json

from tests.support.site import html
from tests.support.stored import pages_by_path, record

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
