import gzip
import json
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.documents import parse
from webmine.parse import sitemaps
from webmine.parse.sitemaps import read_sitemap, sitemap_kind

SITE = "http://example.org"


def urlset(*locations):
    return "<urlset>" + "".join(f"<url><loc>{each}</loc></url>" for each in locations) + "</urlset>"


def paths(body):
    body = body.encode() if isinstance(body, str) else body
    return [entry.url.removeprefix(SITE) for entry in read_sitemap(body, f"{SITE}/sitemap.xml")]


def test_the_crawler_commons_samples(shared_data):
    cases = [json.loads(line) for line in (shared_data / "sitemaps/expected.jsonl").open()]
    assert len(cases) == 19
    for case in cases:
        body = (shared_data / "sitemaps" / case["file"]).read_bytes()
        entries = list(read_sitemap(body, f"{SITE}/"))
        kind = {"rss": "feed", "atom": "feed"}.get(case["kind"], case["kind"])
        assert (sitemap_kind(body), len(entries)) == (kind, case["count"]), case["file"]
        assert {entry.is_sitemap for entry in entries} == {kind == "index"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_preamble_white_space_and_encodings(encoding, pack):
    declared = encoding.removesuffix("-sig")
    text = f'\n\n<?xml version="1.0" encoding="{declared}"?>\n' + urlset(f"\n  {SITE}/é\n  ")
    assert paths(pack(text.encode(encoding))) == ["/%C3%A9"]


def test_careless_markup_loses_nothing_else():
    body = urlset(
        "/a?x=1&copy=2", "/b?x=1&amp;y=&#50;", "<![CDATA[/c?&amp;]]>", "http://[", "", "/d"
    )
    body = body.replace("</urlset>", "<!-- <url><loc>/hidden</loc></url> --><url><loc>/cut")
    assert paths(body) == ["/a?x=1&copy=2", "/b?x=1&y=2", "/c?&amp;", "/d"]


def test_an_images_location_is_no_page():
    image = "<pic:image><pic:loc>/a.jpg</pic:loc></pic:image>"
    assert paths(f"<urlset><url>{image}<loc>/a</loc></url><url>{image}</url></urlset>") == ["/a"]


def test_feeds_give_their_entries_and_not_their_own_links():
    atom = (
        "<feed><link href='/'/><entry><link rel='edit' href='/e'/><link href='/a?b&amp;c'/></entry>"
    )
    rss = "<rss><image><url>http://example.org/i</url></image><item><link>/a</link></item></rss>"
    assert (paths(atom), paths(rss)) == (["/a?b&c"], ["/a"])


@pytest.mark.parametrize(
    ("feed", "wanted"),
    [
        (
            "<feed xml:base='blog/'><entry xml:base='2026/'><link href='a'/></entry>"
            "<entry><link href='b'/></entry></feed>",
            ["/blog/2026/a", "/blog/b"],
        ),
        ("<feed><entry><source><link href='/'/></source><link href='/a'/></entry></feed>", ["/a"]),
        ("<rss><channel><item><source url='/f'/><link>/a</link></item></channel></rss>", ["/a"]),
    ],
)
def test_a_feed_has_the_same_entries_as_a_seed_and_as_a_page(feed, wanted):
    assert paths(feed) == wanted
    assert [urlsplit(link[0]).path for link in parse(feed, "text/xml").links] == wanted


def test_a_videos_source_hides_no_link():
    assert paths("<rss><item><video><source src=a></video><link>/a</link></item></rss>") == ["/a"]


def test_entities_are_never_expanded():
    doctype = '<!DOCTYPE urlset [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>'
    assert paths(doctype + urlset("/&b;")) == ["/&b;"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<!doctype html><html>",
        b"<svg/>",
        b"http://example.org/ is down",
        b"\x1f\x8bjunk",
        b"%PDF",
    ],
)
def test_other_documents_are_no_sitemaps(body):
    assert sitemap_kind(body) is None
    assert paths(body) == []


def test_a_list_of_long_urls_is_read_across_chunks():
    listed = [f"/{n}/{'x' * 500}" for n in range(300)]
    assert paths("\r\n".join(SITE + path for path in listed)) == listed


def test_every_member_of_an_archive_is_read(caplog):
    text = urlset("/a", "/b").encode()
    assert paths(gzip.compress(text[:-30]) + gzip.compress(text[-30:]) + b"<!---->") == ["/a", "/b"]
    assert not caplog.text


def test_unpacking_stops_at_the_limit(monkeypatch, caplog):
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_BYTES", 1024**2)
    assert paths(gzip.compress(urlset("/a", " " * 2 * 1024**2, "/b").encode())) == ["/a"]
    assert "unpacks to over 1 MiB" in caplog.text


def test_a_cut_archive_gives_what_it_holds(caplog):
    packed = gzip.compress(urlset(*range(5000)).encode())
    got = paths(packed[: len(packed) // 2])
    assert len(got) > 1000
    assert "damaged or incomplete" in caplog.text
    assert got == [f"/{n}" for n in range(len(got))]


pieces = [
    "<url>",
    "</url>",
    "<loc>",
    "</loc>",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "&amp;",
    *"<>é/a",
]


@given(st.lists(st.sampled_from([*pieces, "<url><loc>a", "</loc></url>"])), st.integers(10, 30))
def test_where_the_chunks_end_changes_nothing(parts, size):
    body = "<urlset>" + "".join(parts)
    whole = paths(body)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sitemaps, "_CHUNK_BYTES", size)
        assert paths(body) == whole
