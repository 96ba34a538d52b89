"""The main text of pages as wikis, blogs and documentation tools write them."""

import pytest

from tests.parse.test_main_text import ARTICLE, CLUTTER, GERMAN, MENU, STORY, TEXT, page, paragraphs
from tests.parse.test_page_parts import scored
from tests.parse.test_structure import stored
from tests.support.documents import parse
from webmine.parse.html import open_html
from webmine.parse.structure import markdown_of

CODE = "for gate in gates:\n    8 * gate"
SCRIPTS = "<script></script>" * 20


def lines(markup):
    return parse(markup).text.split("\n")


def test_a_short_post_is_not_lost_to_its_comments():
    comments = "".join(
        "<li class=comment><article class=comment-body><footer class=comment-meta>Bob says:"
        f"</footer><div class=comment-content><p>{text}</div><div class=reply><a href=/r>Reply</a>"
        "</div></article>"
        for text in STORY
    )
    found = page(
        "<main><article class=post><header><h1>The flood</h1></header><div class=entry-content>"
        "<p>Ford shut</div><footer>Posted in News</footer></article><div class=comments-area>"
        f"<h2>3 comments</h2><ol class=comment-list>{comments}</ol>{CLUTTER}</div></main>"
    )
    assert found.text.split("\n")[:2] == ["The flood", "Ford shut"]
    assert "Posted" not in found.text


def test_a_help_box_does_not_take_the_place_of_a_short_page():
    box = paragraphs(f"Press {key} to move between the chapters of this book." for key in "ABCD")
    found = lines(f"{SCRIPTS}<div id=help-popup>{box}</div><main><h1>Parts</h1>{MENU}</main>")
    assert found == ["Parts", *(f"Section {n}" for n in range(8))]


@pytest.mark.parametrize("name", ["id=siteSub", "class=catlinks", "class=docInfo", "id=altlinks"])
def test_a_wikis_small_print_is_left_out(name):
    assert page(f"<main>{ARTICLE}<div {name}>Last changed by Ann</div></main>").text == TEXT


@pytest.mark.parametrize(
    "markup",
    [
        "<h2 class='anchor anchorWithStickyNavbar_LWe7'>Wanted</h2>",
        "<div id=RequestsCookieJar.get><p>Wanted</div>",
    ],
)
def test_a_name_that_mentions_furniture_makes_none(markup):
    assert "Wanted" in lines(f"<main>{ARTICLE}{markup}<p>End.</main>")


def test_a_page_of_links_in_a_wrapper_that_is_named_for_its_menu():
    assert lines(
        f"<div class=wy-grid-for-nav><nav><p>Guide</p>{MENU * 3}</nav>"
        "<div class=wy-nav-content><div role=main><p>Options come next.</div></div></div>"
    ) == ["Options come next."]


def test_an_api_reference_is_read_by_its_markup(monkeypatch):
    monkeypatch.delattr("webmine.parse.maintext.predict")
    found = lines(
        "<meta name=generator content=rustdoc><main><h1>Gate<button>Copy path</button></h1>"
        "<pre class=item-decl>struct <a href=/g>Gate</a>;</pre>"
        f"<details><div>{paragraphs(STORY)}</div></details><div class=variants>"
        "<section><h3 class=code-header>impl <a href=/s>Send</a></h3></section></div></main>"
    )
    assert found == ["Gate", "struct Gate;", *STORY, "impl Send"]


def test_signatures_with_linked_types_are_no_menu():
    rows = "".join(f"<tr><td>const <a href=/t>TideTableArgument</a><td>t{n}" for n in range(4))
    found = lines(
        f"<meta name=generator content='Doxygen 1.9'>{MENU}<h1>Gate</h1>"
        f"{paragraphs(STORY)}<table>{rows}</table>"
    )
    assert found == ["Gate", *STORY, *(f"const TideTableArgument\tt{n}" for n in range(4))]


@pytest.mark.parametrize("opening", ["<h2>Gauges</h2>", "<p>These have gauges:</p>"])
def test_links_within_the_text_are_no_menu(opening):
    found = lines(f"<div>{ARTICLE}{opening}{MENU}<p>Tell us of others.</p>{MENU}</div>")
    assert found.count("Section 1") == 1


def test_a_permalinks_label_for_screen_readers_is_no_text():
    link = "<a href=#use><span><svg></svg></span><span class=sr-only>Section titled Use</span></a>"
    note = "<a href=#n>See<span class=sr-only> below</span></a>"
    assert lines(f"<h2>Use</h2>{link}<p>{note}") == ["Use", "See below"]


@pytest.mark.parametrize(
    "markup",
    [
        "<pre><span class=linenos> 9</span>{}\n<span class=linenos>10</span>{}</pre>",
        "<pre><span style='user-select:none'>1</span>{}\n<span class=ln>2</span>{}</pre>",
        "<table><tr><td class=linenos><div><pre>1\n2</pre></div><td><pre>{}\n{}</pre></table>",
        "<pre><table><tr><td><pre class=lineno>1\n2\n</pre><td><pre>{}\n{}</pre></table></pre>",
        "<span class=lang>py</span><pre>{}\n{}</pre><div class=line-numbers-wrapper>1<br>2</div>",
    ],
)
def test_line_numbers_are_no_part_of_code(markup):
    found = page(f"<main>{ARTICLE}{markup.format(*CODE.splitlines())}</main>")
    assert found.text == f"{TEXT}\n{CODE}"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<pre>1\n2</pre>", "1\n2"),
        ("<table><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>", "1\n2\na\nb"),
        ("<pre data-nosnippet>123456</pre>", "123456"),
        ("<pre>50 x\n<span class=ln>5</span> y</pre>", "50 x\n5 y"),
        ("<pre>10 PRINT\n20 GOTO 10</pre>", "10 PRINT\n20 GOTO 10"),
        ("<table><tr><td><pre>42</pre><td>the answer</table>", "42\nthe answer"),
        ("<table><tr><td><pre>42</pre><td><pre>0x2A</pre></table>", "42\n0x2A"),
    ],
)
def test_numbers_that_are_code_stay(markup, text):
    assert parse(markup).text == text


def test_the_language_of_code_may_be_an_attribute():
    assert markdown_of(*stored("<pre data-language=sh>ls</pre>")).startswith("```sh\n")


def test_the_names_of_tabs_are_separate_words():
    tabs = "<label>Linux</label><label>BSD</label><input type=radio><label>macOS</label>"
    assert parse(f"<div>{tabs}</div>").full_text == "Linux BSD macOS"


def test_the_panels_of_tabs_are_no_menu():
    found = lines(
        f"<main>{ARTICLE}<div class=tabs-container><ul class=tabs><li>Linux<li>BSD</ul>"
        "<div role=tabpanel><p>Use apt.</div><div role=tabpanel hidden><p>Use pkg.</div></div>"
        "<div class=sidebar-tabs><div role=tabpanel><ul><li>Popular</ul></div></div>"
    )
    assert found[-2:] == ["Use apt.", "Use pkg."]


@pytest.mark.parametrize(("outer", "inner"), [("nav-tabContent", "nav-home"), ("x", "menu1")])
@pytest.mark.parametrize("scripts", ["", SCRIPTS], ids=["by markup", "classified"])
def test_bootstraps_panels_are_named_after_their_menu(outer, inner, scripts):
    panel = f"<div class='tab-pane fade' id={inner}><p>{GERMAN[0]}</div>"
    found = lines(f"{scripts}<main>{ARTICLE}<div class=tab-content id={outer}>{panel}</div></main>")
    assert found[-1] == GERMAN[0]


@pytest.mark.parametrize("opening", ["<h2>Sources</h2>", "<p>Further reading:</p>"])
@pytest.mark.parametrize(
    ("site", "is_kept"), [("https://library.example", True), ("", False), ("https://x.com", False)]
)
def test_a_posts_sources_are_kept_and_a_list_of_other_posts_is_not(opening, site, is_kept):
    links = "".join(f"<li><a href={site}/{n}>Tides, volume {n}</a>" for n in range(3))
    found = lines(f"{MENU}<div>{ARTICLE}{opening}<ul>{links}</ul></div>")
    assert ("Tides, volume 2" in found) == is_kept


def tabs(name, panel="<p>Use apt."):
    return (
        f"<div class='{name}'><ul role=tablist><li>Linux</ul><div role=tabpanel>{panel}</div></div>"
    )


@pytest.mark.parametrize("name", ["tabs tabs-secondary", "side-tabs", "tabs btn-tabs"])
@pytest.mark.parametrize(
    "layout",
    [f"<main>{ARTICLE}<div>{{}}</div></main>", f"<article><div>{ARTICLE}</div>{{}}</article>"],
    ids=["among paragraphs", "in the article"],
)
def test_tabs_in_the_text_are_kept_whatever_their_style(name, layout):
    assert lines(layout.format(tabs(name)))[-1] == "Use apt."


@pytest.mark.parametrize(
    "markup",
    [
        f"<div>{ARTICLE}</div>{tabs('side-tabs')}",
        f"{ARTICLE}<aside>{MENU}{tabs('tabs')}</aside>",
        ARTICLE + tabs("sidebar-tabs"),
        ARTICLE + tabs("side-tabs", MENU),
    ],
    ids=["beside the text", "in an aside", "named as a sidebar", "of links"],
)
def test_tabs_of_a_sidebar_are_not(markup):
    assert parse(f"<main>{markup}</main>").text == TEXT


def test_a_row_of_links_at_the_top_of_a_manual_is_a_menu():
    head, story = "<meta name=generator content='Doxygen 1.9'>", paragraphs(STORY)
    row = "<table><tr><td><a href=/>Tide</a><td><a href=/g>Gate</a><td><a href=/v>Valve</a></table>"
    assert lines(head + row + story) == STORY
    assert "Tide\tGate\tValve" in lines(f"{head}<div class=header>Classes</div>{row}{story}")
    assert "const Tide\tGate\tValve" in lines(head + row.replace("<td>", "<td>const ", 1) + story)


def dokuwiki(title, content, sidebar=False, main="main"):
    aside = (
        "<nav id=dokuwiki__aside><h3>Sidebar</h3><h1 class=sectionedit1>Navigation</h1>"
        "<ul><li><a href=?id=faq>faq</a></ul></nav>"
    )
    return parse(
        f"<meta name=generator content=DokuWiki><title>{title} [Valley]</title>"
        "<div class='site dokuwiki showSidebar'><header><h1 class=logo><a href=?id=start>Valley</a>"
        "</h1><ul><li class='action login'><a href=?do=login>Log In</a></ul></header>"
        f"<div class=wrapper>{aside * sidebar}<{main} id=dokuwiki__content>"
        f"<div class=pageId><span>faq</span></div><div class='page group'>{content}</div>"
        f"<div class=docInfo>faq.txt</div></{main}></div></div>"
    )


@pytest.mark.parametrize("main", ["main", "div"])
@pytest.mark.parametrize("sidebar", [False, True])
@pytest.mark.parametrize("title", ["faq", "news:洪水", "The flood"])
def test_a_dokuwiki_page_is_headed_by_its_first_heading(title, sidebar, main):
    found = dokuwiki(title, f"{ARTICLE}<h2>FAQ</h2><p>Ask the water board.", sidebar, main)
    assert found.headline == "The flood"
    assert found.text.startswith(TEXT)


def test_a_dokuwiki_page_with_no_heading_does_not_take_the_sidebars():
    assert dokuwiki("faq", paragraphs(STORY), sidebar=True).headline == "faq"
    assert dokuwiki("nginx", f"{paragraphs(STORY)}<h2>Installation</h2>").headline == "nginx"


@pytest.mark.parametrize(
    ("title", "root", "content", "headline"),
    [
        ("Vite + Vue", "id=app", ARTICLE, "The flood"),
        ("React App", "id=root", f"<article>{ARTICLE}</article>", "The flood"),
        ("Opening hours", "id=page", ARTICLE, "Opening hours"),
        ("Opening hours | Library", "id=app", ARTICLE, "Opening hours"),
        ("What the water board advises", "id=app", ARTICLE, "What the water board advises"),
        ("港口办公室每天早上八点开门", "id=app", ARTICLE, "港口办公室每天早上八点开门"),
        ("Footbridge", "id=app", ARTICLE, "Footbridge"),
        ("ssl_read", "id=app", "<h1>NAME</h1><p>Reads.<h1>SYNOPSIS</h1>", "ssl_read"),
        ("Fees", "id=app", "<p>None.</main><h1>Valley Council</h1>", "Fees"),
    ],
)
def test_an_app_with_one_title_is_headed_by_its_route(title, root, content, headline):
    markup = f"<title>{title}</title><div {root}><nav>{MENU}</nav><main>{content}"
    assert parse(markup, rendered=True).headline == headline


def test_a_page_from_the_server_has_a_title_of_its_own():
    assert (
        parse(f"<title>Privacy policy</title><div id=app><main>{ARTICLE}").headline
        == "Privacy policy"
    )


@pytest.mark.parametrize(
    ("title", "content", "headline"),
    [
        ("Stations - tidelog - Code", "<p>anna / <a href=/t>tidelog</a>", "Stations"),
        ("Opinion - tidelog - Code", "<p>Opinion", "tidelog"),
        ("Opinion - tidelog - Code", "<h1><a href=/t>tidelog</a></h1>", "tidelog"),
        ("Opinion - tidelog - Code", "<div><a href=/t>tidelog</a></div>", "tidelog"),
        ("tidelog - Tools - Code", "<p>anna / <a href=/t>tidelog</a>", "tidelog"),
    ],
)
def test_an_og_title_may_be_the_sections(title, content, headline):
    head = "<meta property=og:title content=tidelog><meta property=og:site_name content=Code>"
    assert parse(f"<title>{title}</title>{head}{content}").headline == headline


@pytest.mark.parametrize(
    ("markup", "headline"),
    [
        ("<title>Valve</title><h1>Class Valve</h1><h3>Valve</h3>", "Class Valve"),
        ("<title>ssl_read</title><h1>NAME</h1>", "ssl_read"),
        ("<meta name=generator content=DokuWiki><title>it:mail [Wiki]</title><p>Text", "it:mail"),
    ],
)
def test_the_headline_of_a_reference_page(markup, headline):
    assert parse(markup).headline == headline


@pytest.mark.parametrize(
    "markup",
    [
        "<span class=lang>Since 3.8</span><pre>x</pre>",
        "<a href=#use><svg></svg><span class='sr-only md:not-sr-only'>Since 3.8</span></a>",
        "<a href=#!/new><svg></svg><span class=sr-only>Since 3.8</span></a>",
    ],
)
def test_text_that_only_looks_like_a_label_stays(markup):
    assert "Since 3.8" in parse(markup).full_text


def test_the_versions_of_a_docusaurus_page_have_one_text():
    banner = (
        "<div class='theme-doc-version-banner alert' role=alert>This is no longer maintained.</div>"
        "<span class='theme-doc-version-badge badge'>Version: 1.0</span>"
    )
    text = parse(
        f"<meta name=generator content='Docusaurus v3'><main>{banner}<h1>Hens</h1><h2>Bird flu</h2>"
        "<p>Keep them in.<div class=theme-doc-toc-desktop><a href=#flu>Bird flu</a></div></main>"
    ).text
    assert text == "Hens\nBird flu\nKeep them in."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<div class=sl-banner>Release 4 is out. Read the notes.</div>", ""),
        ("", "<aside class=md-source-file><span>June 20, 2025</span></aside>"),
    ],
)
def test_what_a_manuals_theme_prints_on_every_page_is_left_out(before, after):
    markup = f"<main>{before}<article><h1>Hens</h1><p>Keep them in.</p>{after}</article></main>"
    assert parse(markup).text == "Hens\nKeep them in."


def test_an_mdbook_is_read_by_its_markup():
    page = "<head>\n{}\n<title>Types</title></head><main><h1>Types</h1>"
    assert open_html(page.format("<!-- Book generated using mdBook -->")).metadata.is_manual
    assert not open_html(page.format("<!-- A book -->")).metadata.is_manual


def test_the_only_post_of_a_pelican_tag_is_not_its_headline():
    parsed = parse(
        "<title>Club - bees</title><h1><a href=/>Club</a></h1><article><h1><a href=/bees.html>"
        f"Keeping bees here</a></h1><p>{'Members may keep two hives. ' * 9}</article>",
        name="tag/bees.html",
    )
    assert parsed.headline == "bees"
    assert parsed.teaser_share > 0.9


def test_a_man_page_of_asciidoc_keeps_its_summary():
    text = parse(
        "<title>git-clean(1)</title><div id=header><h1>git-clean(1) Manual Page</h1><h2>NAME</h2>"
        "<div><p>git-clean - Remove untracked files</div></div>"
        f"<div id=content><p>{'Cleans the working tree. ' * 20}</div><div id=footer>Updated</div>"
    ).text
    assert "Remove untracked files" in text


def test_a_section_of_sqlites_manual_is_not_its_headline():
    sections = "".join(f"<h1>{each}</h1><p>Text." for each in ("Syntax", "Use", "How VACUUM works"))
    assert parse(f"<title>VACUUM</title><div>VACUUM</div>{sections}").headline == "VACUUM"
    menu = "<title>VACUUM</title><div><a href=/vacuum>VACUUM</a></div>"
    assert parse(menu + sections).headline == "How VACUUM works"


@pytest.mark.parametrize("line", ["น้ำขึ้นให้รีบตัก ก่อนเรือจะออกจากท่า", "the tide goes out"])
def test_text_without_full_stops_at_an_archives_address_is_no_list(line):
    markup = "<h1>Tide</h1>" + "".join(f"<p>{line} {n}" for n in range(9)) + "<p><a href=/>Home</a>"
    assert parse(markup, name="category/tide/").teaser_share == 0


def test_javadoc_has_its_class_as_the_headline():
    head = "<head><!-- Generated by javadoc --><title>Valve (Harbour Tools 2.1 API)</title></head>"
    body = f"<main><div class=header><h2>Class Valve</h2></div>{paragraphs(STORY)}</main>"
    found = parse(head + body)
    assert found.headline == found.text.split("\n")[0] == "Class Valve"


def test_doxygens_title_area_is_left_out():
    head = "<meta name=generator content='Doxygen 1.9.4'><title>Tools: Valves</title>"
    top = "<div id=top><div id=titlearea><div id=projectname>Tools 2.1</div></div></div>"
    assert lines(f"{head}{top}<div class=title>Valves</div>{paragraphs(STORY)}")[0] == "Valves"


def test_a_list_does_not_take_the_author_of_its_first_item():
    items = "".join(
        f"<article><h2><a href=/{n}>Post {n}</a></h2><p class=author>Ann Lee<p>{text}</article>"
        for n, text in enumerate(STORY)
    )
    assert parse(f"<title>News</title><main><h1>News</h1>{items}</main>").author == ""


@pytest.mark.parametrize(
    ("generator", "title"),
    [
        ("makeinfo", "Valves (Harbour (Tools) 5.4 Manual)"),
        ("GAPDoc2HTML", "Tools (ref) - Valves"),
        ("DocBook XSL Stylesheets", "Valves: Tools Reference Manual"),
    ],
)
def test_a_generators_way_to_name_the_manual_is_no_part_of_the_headline(generator, title):
    head = f"<meta name=generator content='{generator}'><title>{title}</title>"
    assert parse(head + paragraphs(STORY)).headline == "Valves"


def test_a_sections_id_says_nothing_of_its_kind():
    section = f"<div class=subsection id=Next-steps><h4>Next steps</h4><p>{STORY[0]}</div>"
    assert STORY[0] in lines(f"<h1>Valves</h1>{paragraphs(STORY[1:])}{section}")


def test_sphinx_keeps_its_bibliography_whatever_the_theme_calls_its_pager():
    notes = "<dl class=citation><dt><a href=#r1>Lee</a><dd><p>Lee, A. Valves. 2001.</dl>"
    pager = "<footer><div class=related-pages><a href=next.html>Next</a></div></footer>"
    found = scored(f"<article role=main>{ARTICLE}{notes}</article>{pager}", STORY.__contains__)
    assert found[-2:] == ["Lee", "Lee, A. Valves. 2001."]


def test_a_sentence_full_of_links_is_no_menu():
    links = [f"<a href=#{name}>g_node_{name}()</a>" for name in ("insert", "append", "prepend")]
    found = lines(f"{ARTICLE}<p>To add one, use {', '.join(links)}.<p>{' | '.join(links)}<p>End.")
    assert [line.split()[0] for line in found[-2:]] == ["To", "End."]
    menu = "".join(f"<p><a href=/{name}>{name}</a>" for name in ("Home", "Contact"))
    assert "Home" not in lines(
        f"{ARTICLE}<p>Page kept by <a href=/w>the sailing club's own webmaster</a>.{menu}"
    )


def test_what_a_frameset_shows_without_frames_is_read_as_markup():
    inner = "<body><p>See the <a href=plain.html>plain version</a>.<noframes>Not this</body>"
    inner += "</noframes><noframes>Nor this"
    found = parse(f"<frameset><frame src=a.html><noframes>{inner}</noframes></frameset>")
    assert found.text == "See the plain version."
    assert any("plain.html" in str(link) for link in found.links)


def test_a_converters_page_keeps_its_short_lines():
    markup = f"<meta name=generator content='hevea 2.36'>{ARTICLE}<div class=center>f(2)</div>"
    assert scored(markup, STORY.__contains__)[-1] == "f(2)"


def test_typedoc_keeps_its_signatures_and_comments():
    body = (
        "<header class=tsd-page-toolbar><a href=/>tools</a></header><h1>Function open</h1>"
        "<div class=tsd-signature>open(valve): void</div><div class=tsd-comment><p>Opens it.</div>"
    )
    assert scored(body, lambda _: False) == ["Function open", "open(valve): void", "Opens it."]


def test_rdoc_keeps_a_method_whatever_its_name():
    method = (
        "<div id=method-i-skip_lines class=method-detail><div><span>skip_lines()</span> "
        "<span class=method-click-advice>click to toggle source</span></div><p>Skips them.</div>"
    )
    assert lines(f"<main>{ARTICLE}{method}</main>")[-2:] == ["skip_lines()", "Skips them."]


def test_a_forum_that_calls_its_posts_comments_keeps_them_all():
    fix = "https://example.org/fix"
    posts = "".join(
        f"<div class=comment><div class=comment__info>ann</div><div class=comment__text><p>{text}"
        "<p><a href=/reply>Reply</a></div><div class=comment__footer>share</div></div>"
        for text in (STORY[0], "Thanks, that fixed it.", f"<a href={fix}>{fix}</a>")
    )
    thread = f"<div class=comments_list>{posts}</div>"
    found = scored(f"<h1>The flood</h1>{thread}", STORY.__contains__)
    assert found == ["The flood", STORY[0], "Thanks, that fixed it.", fix]
    found = scored(f"<h1>The flood</h1>{paragraphs(STORY[1:])}{thread}", STORY[1:].__contains__)
    assert found == ["The flood", *STORY[1:]]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# Tide tables #\n\nText.", "Tide tables"),
        ("Tide tables\r\n====\r\nText.", "Tide tables"),
        ('---\ndate: 2024\ntitle: "Tide tables"\n---\n# Other', "Tide tables"),
        ("---\ndate: 2024\n---\n\n# Tide tables\n", "Tide tables"),
        ("---\nimage:\n  title: A photo\ntitle: >-\n  Long\n---\n# Tide tables", "Tide tables"),
        ('---\ntitle: On "Dune"\n---\n', 'On "Dune"'),
        ("# [Tide](t.md) tables [![CI](ci.svg)](ci) <img src=a>", "Tide tables"),
        ("# The `<dialog>` *element*", "The <dialog> element"),
        ("# Vec<T> and<br><b>more</b>", "Vec<T> and more"),
        ("<!-- x -->\n\n[![CI](ci.svg)](ci)\n\n# Tide tables", "Tide tables"),
        ("\n--- \ntitle: Vec<T>  \n" + "key: a long value\n" * 200 + "...", "Vec<T>"),
        ("# <center>__init__.py", "__init__.py"),
        ("<h1 align=center>Tide</h1>\n\n# Installation", "Tide"),
        ("<img src=logo.png>\n\n## Installation", "notes.md"),
        ("<!-- licence -->\n\n## __Tide__ tables", "Tide tables"),
        ("<h1><svg><style>a{}</style></svg><b>T</b>ide<br>tables</h1>", "Tide tables"),
        ("```\n# art\n```\n\n# Tide", "Tide"),
        ("> # Warning", "notes.md"),
        ("Text.\n\n# Later\ntitle: no\n", "notes.md"),
    ],
)
def test_markdown_has_its_own_title(text, title):
    assert parse(text, "text/markdown", name="notes.md").title == title


def test_a_wrapper_of_main_is_no_menu_though_the_headline_stands_above_it():
    content = "".join(f"<p>{text}<pre>gate[{n}] = 8</pre>" for n, text in enumerate(STORY))
    markup = (
        "<title>Flood</title><header class=title-block><h1>Flood</h1><p class=author>Ann</header>"
        f"<div class='page-columns page-navbar'><main>{content}</main></div>"
    )
    assert parse(markup).text.count("gate[") == len(STORY)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<span class=screen-reader-only>Tip</span>Solution", "Tip Solution"),
        ("<span class=sr-only>Note</span>: rain", "Note: rain"),
        ("See <a href=/map>it<span class=sr-only>(opens in a new tab)</span></a>.", "See it."),
        ("<span class=sr-only>O</span>nce", "Once"),
        ("<a href=/call>Call <span class=sr-only>(555) 123</span></a>", "Call (555) 123"),
        ("Fees<span class=sr-only> (per day)</span>", "Fees (per day)"),
    ],
)
def test_text_for_screen_readers(markup, text):
    assert parse(f"<p>{markup}").full_text == text


def test_each_author_may_have_a_meta_tag():
    names = ("Smith, Ann", "Di Stefano, Bo", "Smith, Ann", "https://ann.example", "www.ann.example")
    tags = "".join(f"<meta name=citation_author content='{name}'>" for name in names)
    assert parse(tags + ARTICLE).author == "Smith, Ann; Di Stefano, Bo"


@pytest.mark.parametrize(
    ("names", "author"),
    [
        (["By Ann Smith", "Ann Smith", "By Bob Jones"], "Ann Smith; Bob Jones"),
        (["Di Wang", "Bo Li"], "Di Wang; Bo Li"),
        (["von Neumann, John", "Von Miller"], "von Neumann, John; Von Miller"),
        (["Di Mario Rossi"], "Mario Rossi"),
    ],
)
def test_a_stated_name_loses_its_by_and_no_more(names, author):
    tags = "".join(f"<meta name=author content='{name}'>" for name in names)
    assert parse(tags + ARTICLE).author == author


ANN, BOB = "<a href=/author/ann/>Ann Smith</a>", "<a href=/authors/bob.html>Bob Jones</a>"


@pytest.mark.parametrize(
    ("opening", "closing", "author"),
    [
        (f"<ul><li>{ANN}<li>5 May 2023</ul>", "", "Ann Smith"),
        (f"<p>{ANN} och {BOB}", "", "Ann Smith; Bob Jones"),
        (f"<p class=post-author>29. Juni 2017<p>{ANN}", "", "Ann Smith"),
        ("<p>Ann Smith's new novel<p class=byline>By Bob Jones", ANN, "Bob Jones"),
        ("", f"<article><address>{BOB}</address></article>", ""),
        ("", f"<footer><address>By {BOB}</address></footer>", "Bob Jones"),
        (f"<p>Photo: {BOB}<p class=byline>By Ann Smith", "", "Ann Smith"),
        (f"<p class=byline>By {ANN} | Edited by {BOB}", "", "Ann Smith"),
        (f"<p class=byline>By {ANN} and Bob Jones", "", "Ann Smith and Bob Jones"),
        (f"<p>{ANN} <a href=/author/ann>View all posts</a>", "", "Ann Smith"),
        (f"<p>{ANN}", "<a href=/author/a>Ann</a>", "Ann Smith"),
        ("", f"</article><address>{BOB}</address>", ""),
        (f"<p>We have asked {ANN} about her new book on tides.", "", ""),
        ("<p><a href=/authors/ann.xml>RSS feed</a>", "", ""),
    ],
)
def test_a_link_to_an_authors_page_is_a_byline(opening, closing, author):
    post = f"<article><h1>The flood</h1>{opening}{paragraphs(STORY)}{closing}"
    assert parse(f"<title>The flood</title>{post}").author == author


def test_an_empty_byline_on_an_empty_page():
    assert parse("<span class=author></span><div id=app></div>").author == ""


def test_a_dialog_after_main_is_no_text():
    source = paragraphs(f"Source: {text}" for text in STORY)
    modal = f"<div class='modal fade'><div class=modal-body>{source}</div></div>{SCRIPTS}"
    assert page(f"<h1>The flood</h1><main>{paragraphs(STORY)}</main>{modal}").text == TEXT


def test_dialogs_may_have_nearly_all_of_a_pages_text():
    modals = "".join(f"<div class=modal><div class=modal-body><p>{e}</div></div>" for e in STORY)
    found = page(f"<main><h1>The flood</h1><p>Three reports.</main>{modals}{SCRIPTS}").text
    assert all(each in found for each in STORY)
