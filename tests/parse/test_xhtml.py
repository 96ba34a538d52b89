import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.documents import fetched, parse
from webmine.models import Page
from webmine.parse.structure import markdown_of
from webmine.parse.xhtml import as_html
from webmine.web.cached import sanitized_copy

XHTML = "application/xhtml+xml"
PAGE = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE html [ <!ENTITY nbsp "&#xA0;"> ]>
<html xmlns="http://www.w3.org/1999/xhtml"><head><title>Knots</title>
<script type="text/javascript" src="a.js?x=1>2"/><style/></head>
<body><a id="top"/><h1>The&nbsp;bowline</h1><iframe src="map.html" /><textarea/>
<p>It holds <![CDATA[if a <b> & c]]>.<br/>See <a href="hitch.xhtml">hitches</a>.</p></body></html>
"""
TEXT = "The bowline\nIt holds if a <b> & c.\nSee hitches."


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (f"{XHTML}; charset=utf-8", "knots"),
        ("text/xml", "knots.xml"),
        ("application/octet-stream", "knots.xhtml"),
    ],
)
def test_xhtml_reads_as_in_a_browser(kind, name):
    parsed = parse(PAGE, kind, name=name)
    assert (parsed.title, parsed.full_text) == ("Knots", TEXT)
    assert [link[0] for link in parsed.links] == ["map.html", "hitch.xhtml"]


def test_its_markdown_and_its_cached_copy_are_whole():
    fetch = fetched(PAGE, XHTML)
    page = Page(fetch.url, fetch.fetched_at, text=TEXT, content_type="text/html")
    assert markdown_of(page, fetch).startswith("# The bowline")
    assert "hitches</a>" in sanitized_copy(page, fetch).body


def test_in_html_a_slash_ends_nothing():
    assert parse('<a href="/knots"/>Knots</a>').links[0][1] == "Knots"


@pytest.mark.parametrize(
    "markup",
    [
        "<script>//<![CDATA[\nif (a < b) $('<div/>')\n//]]></script>",
        "<!-- <title/> -->",
        '<br/><img src="a.png" /><link href="a"/>',
    ],
)
def test_scripts_comments_and_void_elements_stay(markup):
    assert as_html(markup) == markup


@given(st.text().filter(lambda text: "]]>" not in f"{text}]]"))
def test_cdata_never_becomes_markup(text):
    assert "<" not in as_html(f"<![CDATA[{text}]]>")
