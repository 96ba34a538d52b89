import base64
import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.documents import parse
from tests.support.site import prose
from webmine.parse.encoding import corrected_type, decode
from webmine.parse.results import MAX_LINKS
from webmine.parse.tree import build_tree
from webmine.urls.normalize import resolve

JAPANESE = (
    "図書館は平日の午前九時から午後八時まで開いています。本は二週間借りることができます。" * 7
)


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("charset", "href", "target"),
    [
        ("gbk", "新闻/list.asp?c=新闻#新", "%E6%96%B0%E9%97%BB/list.asp?c=%D0%C2%CE%C5"),
        ("windows-1251", "?q=мир&x=%D0%BC", "?q=%EC%E8%F0&x=%D0%BC"),
        ("shift_jis", "?q=ア表", "?q=%83A%95%5C"),
        ("iso-8859-1", "?q=é&#1078;", "?q=%E9%26%231078%3B"),
        ("utf-16", "?q=é", "?q=%C3%A9"),
    ],
)
def test_a_query_is_escaped_in_its_pages_encoding(charset, href, target):
    markup = f'<meta http-equiv=refresh content="0;url={href}"><link rel=canonical href="{href}">'
    parsed = parse(f'{markup}<a href="{href}">x'.encode(charset), f"text/html; charset={charset}")
    hrefs = parsed.links[0][0], parsed.canonical, parsed.redirect
    assert {resolve(each, "http://h/") for each in hrefs} == {f"http://h/{target}"}


@pytest.mark.parametrize("charset", ["x-user-defined", "iso-2022-kr", "iso-2022-jp", "big5"])
def test_an_odd_encoding_loses_no_page_over_a_query(charset):
    assert parse(b'<a href="?q=\xff&#x1f9ad;">x', f"text/html; charset={charset}").encoding


def test_html5lib_encodings(shared_data):
    wrong = {}
    for row in rows(shared_data / "encodings/cases.jsonl"):
        _, encoding, source = decode(base64.b64decode(row["bytes_base64"]), markup=True)
        # The set expects windows-1252 where nothing is declared; webmine then detects.
        if ("windows-1252" if source == "detected" else encoding) != row["encoding"]:
            wrong[row["id"]] = encoding
    assert wrong == {}


@pytest.mark.parametrize(
    ("body", "charset", "text", "decided"),
    [
        ("\ufeffGröße".encode(), "iso-8859-1", "Größe", ("utf-8", "bom")),
        ("Größe".encode("utf-32"), "", "Größe", ("utf-32", "bom")),
        (b"<meta charset=utf-8>\x80 5", '"Latin1"', "€ 5", ("windows-1252", "header")),
        ("<meta charset=koi8-r>мир".encode("koi8-r"), "junk", "мир", ("koi8-r", "meta")),
        (JAPANESE.encode("shift_jis"), "", JAPANESE, ("shift_jis", "detected")),
        (JAPANESE.encode()[:-1], "", JAPANESE[:-1] + "\ufffd", ("utf-8", "detected")),
        ("Schöne Grüße".encode("cp1252"), "", "Schöne Grüße", ("windows-1252", "detected")),
    ],
    ids=range(7),
)
def test_bom_then_header_then_meta_then_detection(body, charset, text, decided):
    parsed = parse(body, f"text/html; charset={charset}")
    assert (parsed.text, parsed.garbled) == (text, False)
    assert (parsed.encoding, parsed.encoding_source) == decided


def test_text_in_the_wrong_encoding_is_flagged():
    assert parse(JAPANESE.encode("shift_jis"), "text/html; charset=utf-8").garbled


def test_nutch_outlinks_and_text(shared_data):
    # Images, media, form actions and places on the same page are not links here.
    not_links = ("logo.gif", "test.gif", "movie.mp4", "dummy.jsp", "#bottom")
    for row in rows(shared_data / "nutch/outlinks-html.jsonl"):
        parsed, expected = parse(row["input"]), row["expected"]
        base = resolve(parsed.base or "", row["base_url"])
        links = [(resolve(href, base), text) for href, text, skip, _ in parsed.links if not skip]
        wanted = [link for link in expected["outlinks"] if not link["url"].endswith(not_links)]
        assert [url for url, _ in links] == [resolve(link["url"]) for link in wanted]
        for (_, text), link in zip(links, wanted, strict=True):
            assert text == link.get("anchor", text)
        if "text" in expected:
            assert parsed.title == expected["title"]
            # Nutch puts a space at every tag, even within a word. Browsers do not.
            spaced = parse(re.sub("</(a|i|span)>", r"\g<0> ", row["input"]))
            assert f"{spaced.title} {spaced.full_text}".split() == expected["text"].split()


def test_nutch_robots_meta(shared_data):
    for row in rows(shared_data / "nutch/robots-meta.jsonl"):
        parsed, expected = parse(row["input"]), row["expected"]
        assert (parsed.noindex, parsed.nofollow) == (expected["noindex"], expected["nofollow"])
        assert parsed.base == expected["base_href"]
        assert not parsed.noarchive  # "Pragma: no-cache" addresses caches, not crawlers.


@pytest.mark.parametrize(
    ("head", "header", "expected"),
    [
        ('<meta name="WebMine" content="NoIndex">', "", "noindex"),
        ('<meta name="googlebot" content="none">', "", ""),
        ("<meta name=robots content=noarchive><meta name=robots content=all>", "", "noarchive"),
        ('<meta name=robots content="max-image-preview:none, nofollow">', "", "nofollow"),
        ("", "noindex nofollow", "noindex nofollow"),
        ("", "otherbot: noindex, nofollow", ""),
        ("", "otherbot: noindex, webmine: noarchive", "noarchive"),
        ("", "unavailable_after: 25 Jun 2010 15:00:00 PST, noindex", "noindex"),
    ],
)
def test_robots_directives(head, header, expected):
    parsed = parse(head, headers=[("X-Robots-Tag", header)])
    flags = ("noindex", "nofollow", "noarchive")
    assert " ".join(flag for flag in flags if getattr(parsed, flag)) == expected


def test_links_are_those_that_a_reader_can_follow():
    parsed = parse(
        """<link rel=stylesheet href=s.css><link rel="alternate stylesheet" href=t.css>
        <link rel=alternate hreflang=de href=/de><link rel=NEXT href=/2><link rel=canonical href=/c>
        <script src=x.js>"<a href=no>"</script><img src=i.png><!-- <a href=no> -->
        <a href=/one><h3>Two</h3><p>blocks</p></a><a href="http://[your-server/">bad</a>
        <a href=/ad rel="sponsored NoFollow"><img alt=Logo></a><a href=#top>up</a><a name=x>x</a>
        <iframe src=/frame><p>No frames</iframe><template><a href=no>t</a></template>"""
    )
    assert parsed.links == [
        ("/de", "", False, "de"),
        ("/2", "", False, ""),
        ("/one", "Two blocks", False, ""),
        ("http://[your-server/", "bad", False, ""),
        ("/ad", "Logo", True, ""),
        ("/frame", "", False, ""),
    ]
    assert parsed.canonical == "/c"
    assert "frames" not in parsed.full_text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<sup>1</sup><span>Prices vary</span>", "1 Prices vary"),
        ("<span><sup>1</sup></span><!----><span><b>Prices</b> vary</span>", "1 Prices vary"),
        ("oars<sup>1</sup><span>, sails</span>", "oars 1, sails"),
        ("<del>39</del><!----><ins>29</ins>", "39 29"),
        ("<label>Linux</label><!----><input type=radio><!----><label>Mac</label>", "Linux Mac"),
    ],
)
def test_comments_and_spans_join_no_words(markup, text):
    assert parse(f"<div>{markup}</div>").full_text == text


@pytest.mark.parametrize(
    ("head", "header", "tag"),
    [
        (
            "<meta name=robots content=all><meta name=robots content=nosnippet>",
            "",
            "nosnippet, all",
        ),
        ("<meta name=robots content='all, NoSnippet'>", "", "all, NoSnippet"),
        ("", "max-snippet: 0", "nosnippet"),
        ("", "max-snippet:-1, otherbot: nosnippet", None),
    ],
)
def test_nosnippet_is_stored_wherever_it_stands(head, header, tag):
    assert parse(head, headers=[("X-Robots-Tag", header)]).meta.get("robots") == tag


def test_a_diagrams_links_are_read():
    parsed = parse('<svg><a xlink:href="gate.html"><text>Gate</text></a></svg>')
    assert parsed.links == [("gate.html", "Gate", False, "")]


def test_refresh_is_a_redirect_only_when_there_is_nothing_to_read():
    refresh = "<noscript><meta http-equiv=refresh content=\"0; URL='/real'\"></noscript>"
    article = parse(f"{refresh}<p>{prose(1)}")
    assert (article.text, article.redirect, article.links[0][0]) == (prose(1), None, "/real")
    assert parse(f"{refresh}<p>The library is closed today.").redirect is None
    assert parse(refresh).redirect == "/real"
    assert parse(f"<link rel=canonical href=/real>{refresh}<p>Go on").redirect == "/real"
    assert parse("<meta http-equiv=refresh content='2;url=/new'>We moved.").redirect == "/new"
    assert parse("Moved", headers=[("Refresh", "0;url=/new")]).redirect == "/new"
    assert parse("<meta http-equiv=refresh content='900;url=/logout'>Hi").redirect is None
    assert parse("<meta http-equiv=refresh content=30>").links == []
    assert parse(refresh, rendered=True).links == []


@pytest.mark.parametrize(
    "markup",
    [
        "<script>window.location.href = '/de/';</script>",
        '<script type="text/javascript"><!--\ntop.location="\\/de\\/"\n//--></script>Wait',
        "<script>/* moved */ location.replace(`/de/` + location.search + location.hash);</script>",
        "<body onload=\"document.location.assign('/de/')\">",
    ],
)
def test_a_script_that_only_navigates_is_a_redirect(markup):
    parsed = parse(markup)
    assert (parsed.redirect, [link[0] for link in parsed.links]) == ("/de/", ["/de/"])
    assert parse(markup, rendered=True).links == parse(f"{markup}<p>{prose(1)}").links == []


@pytest.mark.parametrize(
    "start", ["<script nomodule>", "<script type=text/vbscript>", "<body><noscript><script>"]
)
def test_a_script_that_no_current_browser_runs_gives_no_link(start):
    assert parse(f"{start}location = '/old-browser'</script>").links == []


def test_a_script_does_not_spoil_a_refresh():
    refresh = "<meta http-equiv=refresh content='0;url=/new'>"
    parsed = parse(f"{refresh}<script>if (small) location = '/m/'</script>")
    assert (parsed.redirect, [link[0] for link in parsed.links]) == ("/new", ["/new"])


def test_a_scripts_choice_of_targets_gives_links():
    parsed = parse("<script>if (de) location = '/de/'; else location = 'http://a.test/';</script>")
    assert (parsed.redirect, [link[0] for link in parsed.links]) == (
        None,
        ["/de/", "http://a.test/"],
    )


@pytest.mark.parametrize(
    "code",
    [
        "location.href = '/' + language",
        "location = '/x'.concat(language)",
        "location.href = `/${language}/`",
        "if (location.href == '/a') start()",
        "var location = 'Berlin'; event.location = 'Bonn'; geolocation = 'on'",
        "// location = '/old'",
        "location = '#top'",
        "location = '{{url}}'",
        "var a=1,location='Berlin'",
        "document.cookie = 'ok=1'; location.href = '/?try=2'",
        "location = '/login';" + "start();" * 300,
    ],
)
def test_other_scripts_give_no_link(code):
    assert parse(f"<script>{code}</script>").links == []


def test_a_marquee_is_a_line_of_its_own():
    assert parse("Roads<marquee>Snow today</marquee>").full_text == "Roads\nSnow today"


def test_title_date_and_canonical():
    modified = ("Last-Modified", "Tue, 02 Jan 2024 03:04:05 GMT")
    link = ("Link", '</a.css>; rel=preload, </c>; rel="canonical"')
    parsed = parse(
        "<svg><title>Icon</title></svg><h1>Opening\n hours</h1>", headers=[modified, link]
    )
    assert (parsed.title, parsed.canonical) == ("Opening hours", "/c")
    assert parsed.date == datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)
    answered = ("Date", "Tue, 02 Jan 2024 03:04:06 GMT")
    assert parse("<p>Made just now", headers=[modified, answered]).date is None
    stated = parse("<meta property=article:modified_time content=2020-05-06>", headers=[modified])
    assert stated.date == datetime(2020, 5, 6, tzinfo=UTC)


MENU = "".join(f"<li><a href=/{n}>Language {n}</a>" for n in range(40))
OWN = "<h1>Notice</h1><p>Closed <a href=/why>today</a>.</p>"


@pytest.mark.parametrize(
    "layout",
    [
        "<nav>{template}</nav><main>{own}</main><div>{template}</div>",
        "<header>{template}</header>{own}<aside>{template}</aside><footer>{template}</footer>",
        "<div id=sidebar>{template}</div>{own}<div class='x site-footer'>{template}</div>",
        "<div><ul>{menu}</ul></div><div>{own}</div>",
        "<table><tr><td><a href=a>A</a> | <a href=b>B</a> | <a href=c>C</a><td>{own}</table>",
        "<div class=has-sidebar>{own}<div style='display: none'>{template}</div></div>",
        "<div class=content-sidebar-wrap><main>{own}</main><aside>{template}</aside></div>",
        "<nav><a href=/>Home</a><main>{own}</main>",
        "<article><header>{own}</header></article><noscript>{template}</noscript>",
    ],
)
def test_main_text_leaves_out_the_template(layout):
    parsed = parse(layout.format(own=OWN, menu=MENU, template=prose("template", 300)))
    assert parsed.text == "Notice\nClosed today."
    assert (prose("template", 300) in parsed.full_text) == ("{template}" in layout)


def test_main_text_is_never_empty_when_the_page_has_text():
    assert parse("<footer>Only this</footer>").text == "Only this"
    assert parse("<main></main><p>Outside").text == "Outside"
    assert parse(f"<h1>Index</h1><ul>{MENU}</ul>").text.count("\n") == 40


def test_blocks_are_lines_and_inline_markup_splits_no_word():
    parsed = parse(
        "a<div>b<b>c</b> \n d&nbsp;e<br>f&shy;g</div>h<ul><li>i<li>j</ul>k<style>x</style>"
    )
    assert parsed.text == "a\nbc d e\nfg\nh\ni\nj\nk"


def test_pathological_markup_keeps_its_text_and_links():
    deep = "<div><b>" * 20_000 + "<a href=/x>bottom</a>"
    assert len(build_tree(deep).css("*")) < 300
    assert (parse(deep).text, parse(deep).links[0][0]) == ("bottom", "/x")
    assert len(build_tree("".join(f"<x{n}>" for n in range(9999))).css("body *")) == 500
    assert len(parse("<a href=x>x</a>" * (MAX_LINKS + 1)).links) == MAX_LINKS


@pytest.mark.parametrize("tag", ["a", "B", "font"])
@pytest.mark.parametrize("paragraph", ["<p>x", "<p>x</p>"])
def test_a_long_tag_that_is_left_open_is_not_cloned_into_every_paragraph(tag, paragraph):
    markup = f'<p><{tag} href=/x class="{"a> " * 400}">first' + paragraph * 600
    assert [node.text() for node in build_tree(markup).css(tag)] == ["first"]
    assert parse(markup).full_text == "first" + "\nx" * 600


def test_a_long_link_that_is_closed_keeps_all_its_text():
    markup = f'<a href=/x class="{"a " * 600}">one <b>two</b></a>' + "<p>x</p>" * 600
    assert [link[:2] for link in parse(markup).links] == [("/x", "one two")]


def test_markup_in_a_script_is_not_taken_for_deep_nesting():
    script = "<SCRIPT>variants = [" + r'"<div>In stock<\/div>",' * 300 + "]</SCRIPT>"
    assert parse(f"{script}<div>Boots</div><div>Laces</div>").full_text == "Boots\nLaces"
    assert len(build_tree(script + "<div>" * 20_000).css("*")) < 300


@pytest.mark.parametrize(
    "start", ["<!-- <script> -->", "<title>The <script> tag</title>", '<a title="<script>">x</a>']
)
def test_what_only_looks_like_a_script_does_not_hide_deep_nesting(start):
    assert len(build_tree(start + "<div>" * 20_000).css("*")) < 300


@pytest.mark.parametrize("void", ["<br>", "<BR>", "<IMG SRC=a>"])
def test_many_void_tags_are_not_taken_for_deep_nesting(void):
    """Only a pathological page loses formatting that is nested so deep."""
    assert len(build_tree("<b>" * 12 + "text" + void * 900).css("b")) == 12


@pytest.mark.parametrize("between", ["<tr><td>cell</td></tr>", "<TR>", "<!-- -->"])
def test_stray_text_in_a_table_is_not_joined_into_one_node(between):
    """Joining takes memory that is quadratic in the node's length."""
    markup = "<table>" + f"{between}a line of stray text " * 8000
    nodes = build_tree(markup).body.traverse(include_text=True)
    assert max(len(node.text_content or "") for node in nodes) < 1000
    assert parse(markup).full_text.count("a line of stray text") == 8000


PIECES = re.split(
    " +",
    "<p> </p> <a\thref=x> </a> <nav> </nav> <main> <table> <td> <svg> <title> </title> <select> "
    "<option> <frameset> <frame\tsrc=y> <h1> <template> <iframe> <noscript> <b> </b> <body> "
    "<script> </script> <meta\tname=date\tcontent=0001-01-01T00:00+23:00> &#1; &#4; &#7; \0 "
    "&#xd800; word <pre> <tr> <sup>1 <math> <mfrac> <noframes> "
    "<x-y> <div\tclass=share> <button> <aside> <time> <li> <br>",
)


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_markup_gives_clean_and_repeatable_text(pieces):
    markup = "<html>" + "".join(pieces)
    parsed = parse(markup)
    assert parsed == parse(markup)
    assert not re.search("[\x00-\x07\ud800-\udfff]", parsed.text + parsed.full_text)
    assert bool(parsed.text) == bool(parsed.full_text)


def test_a_label_is_looked_for_only_near_the_start_of_a_link():
    markup = f"<a href=/x title=Near>{'<br>' * 2000}<img alt=Far></a>"
    assert [link[1] for link in parse(markup).links] == ["Near"]


@pytest.mark.parametrize("link", ["Next<br>Garlic", "<div>Next</div><div>Garlic</div>"])
@pytest.mark.parametrize("before", ["Other  words ", "<a href=/a>Previous<br>Bees</a> ", "x"])
def test_a_link_of_several_lines_has_only_its_own_text(before, link):
    assert parse(f"<div>{before}<a href=/b>{link}</a></div>").links[-1][1] == "Next Garlic"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<span>Petzl</span><span>Tikka</span>", "Petzl Tikka"),
        ("<b>2025</b><span><i>Über</i> uns</span>", "2025 Über uns"),
        ("<span>Petzl</span><!--]--><!----><span>Tikka</span>", "Petzl Tikka"),
        ("<span>Mc</span><span>Donald</span>", "McDonald"),
        ("Java<span>Script</span>", "JavaScript"),
        ("<span>Hash</span><wbr><span>Map</span>", "HashMap"),
        ("<span>light</span><span>house</span>", "lighthouse"),
        ("<code><span>Hash</span><span>Map</span></code>", "HashMap"),
        ("Java<a name=here></a><span>Script</span>", "JavaScript"),
        ("<b>Note</b><span>s<br>Java<b>Script</b></span>", "Notes\nJavaScript"),
        ("<pre><span>get</span><span>Name</span></pre>", "getName"),
    ],
)
def test_touching_elements_are_two_words_if_the_second_has_a_capital(markup, text):
    assert parse(f"<div>{markup}</div>").full_text == text


@pytest.mark.parametrize(
    ("actual", "stated", "label", "corrected"),
    [
        ("utf-8", "koi8-r", "utf-8", "UTF-8"),
        ("cp1251", "utf-8", "cp1251", "windows-1251"),
        ("cp1251", "cp1251", "utf-8", "cp1251"),
        ("utf-8", "utf-8", "cp1251", "utf-8"),
    ],
)
def test_a_declaration_is_corrected_only_if_the_bytes_agree(actual, stated, label, corrected):
    found = corrected_type("Приливы".encode(actual), f"text/html; charset={stated}", label)
    assert found == f"text/html; charset={corrected}"
