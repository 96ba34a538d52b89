"""The text, headline and terms of pages from converters and from tools for API references."""

import pytest

from tests.parse.test_main_text import ARTICLE, STORY, paragraphs
from tests.support.documents import parse

MENU = "<nav><h2>Links</h2><a href=a>Home</a></nav>"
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


@pytest.mark.parametrize("link", ["headerlink href=a.html#comments", "toc-backref href=#toc-1"])
def test_docutils_links_the_heading_of_a_section(link):
    section = f"<section id=comments><h2><a class={link}>Comments</a></h2><p>Begin with a hash."
    assert "hash" in parse(f"<section id=syntax>{ARTICLE}{section}</section></section>").text


def test_the_discussion_of_a_function_is_no_comment():
    entry = "<h3>free{0}</h3><h4 class=discussion>Discussion</h4><p class=discussion>Frees {0}."
    text = parse(ARTICLE + "".join(map(entry.format, range(5)))).text
    assert text.count("Discussion\nFrees") == 5


def test_a_tables_rows_stay_though_some_are_mostly_links():
    rows = [f"<tr><td>{n}<td>The header for the tides of day {n}" for n in range(3)]
    rows += [f"<tr><td>{n}<td>{each}" for n, each in enumerate(TYPES)]
    assert "tide_table" in parse(f"{ARTICLE}<table>{''.join(rows)}</table>").text


def test_a_table_that_lays_out_the_page_does_not_keep_its_menu():
    menu = "<tr>" + "".join(f"<td>{each}" for each in TYPES)
    text = parse(f"<table>{menu}<tr><td>{ARTICLE}<tr><td>Acme<td>2024</table>").text
    assert "tide_table" not in text


def test_a_page_without_a_title_is_named_by_the_heading_that_opens_it():
    assert parse("<title></title><h2>Tides</h2><p>They come and go.").title == "Tides"
    assert parse("<p>They come and go.<h2>See also</h2>").title != "See also"
    assert parse("<p class=MsoTitle>Minutes<h1>Apologies</h1><p>None.").title == "Minutes"


@pytest.mark.parametrize(
    ("line", "author"),
    [
        ("This opens the <span class=writer>Styles Deck</span> on the right.", ""),
        ("May 5, 2024 | <span class=author>Ann Smith</span> | 10:30 a.m.", "Ann Smith"),
        ("By our correspondent <span class=author>Ann Smith</span> in New York.", "Ann Smith"),
        ("By default, this opens the <span class=writer>Styles Deck</span> on the right.", ""),
        ("Choose View - <span class=writer>Styles Deck</span> to open the panel.", ""),
        ("The prize went to <span class=author>Ann Smith</span> on 5 May 2023 in London.", ""),
        ("By staff writer <span class=author>Ann Smith</span> for the Post.", "Ann Smith"),
        ("May 5, 2024 - <span class=author>Ann Smith</span> - 5 min. read time.", "Ann Smith"),
        ("The author of <span class=author>Moby Dick</span> was born in New York.", ""),
        ("Story by reporter <span class=author>Ann Smith</span> for the Post.", "Ann Smith"),
        ("di(j) = |t(j) - t(i)|", ""),
        ("This guide is by <span class=author>Ann Smith</span> and her class.", "Ann Smith"),
    ],
)
def test_a_name_in_a_sentence_or_a_formula_is_no_author(line, author):
    assert parse(f"<title>Tides</title><h1>Tides</h1><p>{line}</p>").author == author


def test_a_blogs_comments_may_be_a_section():
    comments = "<section id=comments><h2>Comments</h2><p>Buy cheap watches.</section>"
    assert "watches" not in parse(f"<section id=main>{ARTICLE}{comments}</section>").text


@pytest.mark.parametrize(
    "form", ["<pre>f({}, {}, {});</pre>", "<p>T = {} | {} | {}", "<p>type t = {} | {} | {}"]
)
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
        ("Acme - Fees", "<div id=__next><main><h1>Fees</h1></main></div>", "Fees"),
        ("Acme - Fees", "<article><header class=entry-header><h1>Fees</h1></header>", "Fees"),
        ("Acme - Fees", "<div id=content><h1>Fees</h1></div>", "Fees"),
        ("About - Acme", "<main><div class=hero><h1>Acme</h1></div></main>", "About"),
        ("About - Acme", "<main><div class=Home_hero__x1><h1>Acme</h1></div></main>", "About"),
        ("Acme - Fees", "<div class=no-hero><div id=content><h1>Fees</h1></div></div>", "Fees"),
        ("About - Acme", "<header><div class=content><h1>Acme</h1></div></header>", "About"),
        ("Acme - Fees", "<div id=__next><div id=content><h1>Fees</h1></div></div>", "Fees"),
        ("Acme - A - B", f"<header><h1>Acme</h1></header>{MENU}<h2>A - B</h2>", "A - B"),
        ("Acme (2.1) - Fees", f"<header><h1>Acme</h1></header>{MENU}<h2>Fees</h2>", "Fees"),
        (
            "Fees - Acme",
            f"<header><h1>Fees</h1></header>{MENU}<aside><h2>Acme</h2></aside>",
            "Fees",
        ),
        ("Fees - Acme", f"<article><header><h1>Fees</h1></header>{MENU}<h2>Acme</h2>", "Fees"),
        ("Tide 2.1", "<div id=navigation><h1>Tide</h1></div><h1>Module io</h1>", "Module io"),
        ("DUP2(2)", "<h1>NAME</h1><p>dup, dup2 — copy a descriptor", "dup, dup2"),
        ("", "<h1>NAME</h1><p>tide show - print a table", "tide show"),
        (
            "Tide: io.h File",
            "<meta name=generator content='Doxygen 1.9'><div>io.h File</div>",
            "io.h File",
        ),
        ("", "<h1><a href=a>Tide</a><span class=sep></span>get_time</h1>", "Tide get_time"),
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
