import pytest

from webmine.config import Config
from webmine.models import Link, unpack_links
from webmine.parse.links import MAX_PACKED_BYTES, LinkReader
from webmine.parse.results import Parsed

READER = LinkReader(Config({"stock_rules": False}))


def read(*links, base="http://h/a/b?x=1/2", **values):
    raw = [(link, "", False, "") if isinstance(link, str) else link for link in links]
    packed, bad = READER.read(Parsed(links=raw, **values), base)
    assert sum(map(len, packed)) <= MAX_PACKED_BYTES
    return unpack_links(packed.links), bad


def test_links_to_one_url_become_one_with_their_anchors_and_count():
    links, _ = read(
        ("/p#1", "One", True, ""), ("../%70", "Two", False, "de"), ("/p", "One", True, "")
    )
    assert links == [Link("http://h/p", ("One", "Two"), 3, False, "de")]


@pytest.mark.parametrize(
    ("href", "path"), [("c", "/a/c"), ("?y", "/a/{}?y"), (" ?y#z", "/a/{}?y"), ("", "/a/{}?x")]
)
def test_an_href_that_was_seen_on_a_neighbour_is_resolved_against_this_page(href, path):
    for page in ("first", "second"):
        assert read(href, base=f"http://h/a/{page}?x")[0][0].url == "http://h" + path.format(page)


def test_what_is_no_url_is_counted_and_what_cannot_be_fetched_is_left_out():
    links, bad = read("/one", "http://[your-server/", "mailto:a@h", "#top", "/" + "x" * 20_000)
    assert ([link.url for link in links], bad) == (["http://h/one"], 2)


def test_a_page_can_forbid_all_its_links():
    assert read("/one", nofollow=True)[0][0].nofollow


@pytest.mark.parametrize(
    ("page", "href", "text", "is_source"),
    [
        ("/tides/", "index.md", "Source", True),
        ("/tides/", "/tides.md", "View as Markdown", True),
        ("/tides.html", "tides.rst", "Source", True),
        ("/tides/index.html", "index.html.md", "", True),
        ("/tides/", "index.md", "index.md", False),
        ("/tides/", "index.md", "index.md 3 KB", False),
        ("/source/", "/source.md", "source.md", False),
        ("/spec/", "/spec.md", "Read the full specification", False),
        ("/tides/", "moon.md", "The moon", False),
    ],
)
def test_a_pages_own_source_is_not_followed(page, href, text, is_source):
    parsed = Parsed(links=[(href, text, False, "")])
    [link] = unpack_links(LinkReader(Config()).read(parsed, f"http://h{page}")[0].links)
    assert link.nofollow == is_source
