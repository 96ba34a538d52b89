"""The text, headline and terms of pages from converters and from tools for API references."""

import pytest

from tests.parse.test_main_text import ARTICLE, STORY, paragraphs
from tests.support.documents import parse

TYPES = "<a href=a>tide_station</a>", "<a href=b>time_interval</a>", "<a href=c>tide_table</a>"


@pytest.mark.parametrize(
    "opening",
    ["div class='section level2'", "section class=level2", "div class=section", "section"],
)
@pytest.mark.parametrize("subject", ["comments", "cookies"])
def test_a_section_is_kept_whatever_its_heading(opening, subject):
    tag = opening.split()[0]
    heading = f"<h2>On {subject}<a class=headerlink href=#{subject}>¶</a></h2>"
    section = f"<{opening} id={subject}>{heading}<p>Begin one with a hash.</{tag}>"
    text = parse(f"<section id=syntax>{ARTICLE}{section}</section>").text
    assert text.endswith(f"On {subject}\nBegin one with a hash.")


def test_a_blogs_comments_may_be_a_section():
    comments = "<section id=comments><h2>Comments</h2><p>Buy cheap watches.</section>"
    assert "watches" not in parse(f"<section id=main>{ARTICLE}{comments}</section>").text


@pytest.mark.parametrize("form", ["<pre>f({}, {}, {});</pre>", "<p>T = {} | {} | {}"])
def test_a_signature_is_no_menu(form):
    assert "tide_table" in parse(ARTICLE + form.format(*TYPES)).text
    assert "tide_table" not in parse(f"{ARTICLE}<pre>{' | '.join(TYPES)}</pre>").text


def test_odoc_keeps_its_preamble_and_each_declaration():
    found = parse(
        "<meta name=generator content='odoc 2.1'><header class=odoc-preamble><h1>Module Tide</h1>"
        f"<p>See {TYPES[0]}.</header>"
        f"<div class='spec value' id=val-next>val next : {TYPES[1]}</div>" + paragraphs(STORY)
    )
    assert found.text.split("\n")[1:3] == ["See tide_station.", "val next : time_interval"]
    assert found.defined_terms == ["next"]


@pytest.mark.parametrize(
    ("title", "markup", "headline"),
    [
        ("Erlang -- maps", "<div id=content><h1>maps</h1></div>", "maps"),
        ("Erlang -- Types", "<main><h1>6 Types</h1></main>", "6 Types"),
        ("Acme - Fees", "<main><h1>Fees</h1></main>", "Fees"),
        ("First steps guide", "<nav><h1>First steps</h1></nav><h1>Next</h1>", "First steps"),
        ("Staff", "<h3>NAME</h3><p>Ann - Director", "Staff"),
        ("About - Acme", "<div id=content><h1>Acme</h1></div>", "About"),
        ("About - Acme", "<main><header><h1>Acme</h1></header></main>", "About"),
        ("About - Acme", "<main><h1>Acme</h1><h2>About</h2></main>", "About"),
        ("Tide Reference", "<div id=navigation><h1>Tide</h1></div><h1>Module io</h1>", "Module io"),
        ("Our tides", "<nav><h1>Our tides</h1></nav><h1>Spring</h1>", "Our tides"),
    ],
)
def test_the_sites_name_is_no_headline(title, markup, headline):
    assert parse(f"<title>{title}</title>{markup}{paragraphs(STORY)}").headline == headline


def test_a_man_page_is_named_by_its_summary():
    found = parse(f"<h1>NAME</h1><p>tide - show the tides<h1>TIDE_DEBUG</h1>{paragraphs(STORY)}")
    assert (found.title, found.headline) == ("tide - show the tides", "tide")


@pytest.mark.parametrize(
    ("markup", "terms"),
    [
        ("<h4>get(Key, Map) -> Value</h4>", ["get"]),
        ("<h3>(static) Tide.at(time)</h3>", ["at"]),
        ("<h3>Author(s)</h3><h3>grep(1)</h3><h3>Reviews(128)</h3><h3>Tides (2024)</h3>", []),
        ("<dl><dt><a name=split></a><b>split (s, re)</b><dd>Splits.</dl>", ["split"]),
        ("<dl><dt id=sprintf-FORMAT-LIST>sprintf FORMAT, LIST<dd>Formats.</dl>", ["sprintf"]),
    ],
)
def test_a_signature_defines_its_function(markup, terms):
    assert parse(f"<main>{ARTICLE}{markup}<p>What it does.</main>").defined_terms == terms
