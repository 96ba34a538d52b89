"""The main text of pages that are built from a design system's or a CSS framework's components."""

import pytest

from tests.parse.test_main_text import ARTICLE, MENU, STORY
from tests.parse.test_site_software import SCRIPTS, lines
from webmine.parse.html import open_html
from webmine.parse.maintext.features import Layout
from webmine.parse.maintext.outline import Outline
from webmine.parse.names import HINTS

FACT = "The hall seats two hundred people."
LINKS = "".join(f"<p><a href=/{n}>{FACT}</a>" for n in range(3))


def in_main(markup, scripts=""):
    return lines(f"{scripts}{MENU}<main>{ARTICLE}{markup}</main>")


@pytest.mark.parametrize(
    "markup",
    [
        "<div class=govuk-tabs><div class='govuk-tabs__panel govuk-tabs__panel--hidden'><p>{}",
        "<div class=tabs-content><div class=tabs-panel><p>{}",
        "<div class=uk-switcher><div><p>{}",
        "<div id=menu><h2>Lunch</h2><p>{}",
        "<div class=menu-item><h3 class=menu-item-title>{}</h3><p class=menu-item-text>With chips",
        "<div class='field field--label-hidden'>{}",
        "<div id=legal-advice><p>{}",
        "<div class=next-steps><p>{}",
        "<div class='dt-container dt-empty-footer'><div>{}",
        "<div class=hidden-xs><p>{}",
        "<div class='hidden p-2 md:block'><p>{}",
    ],
)
def test_a_word_in_a_name_loses_no_prose(markup):
    assert FACT in in_main(markup.format(FACT))


@pytest.mark.parametrize(
    "markup",
    [
        f"<div id=menu>{LINKS}",
        f"<div class=hidden-xs>{LINKS}",
        f"<div class=hidden><p>{FACT}",
        f"<div><div class=sidebar><p>{FACT}",
        f"<nav><p>{FACT}",
        f"<div class=hidden-xs hidden><p>{FACT}",
        f"<div class=breadcrumb><p>{FACT}",
        f"<div class=pagination><p>{FACT}",
        f"<div><div role=complementary><p>{FACT}",
        f"</main><div id=leftmenu><p>{FACT} <a href=/>Up</a>",
        f"</main><div class=legal><p>{FACT}",
    ],
)
def test_the_frame_stays_out(markup):
    assert FACT not in in_main(markup)


def test_a_copy_for_phones_is_kept_once():
    assert (
        in_main(f"<div class=hidden-xs><p>{FACT}</div><p class=visible-xs>{FACT}").count(FACT) == 1
    )


def test_a_subheading_in_a_header_of_its_own():
    frame = f"<div><header><h2>The hall</h2></header><p>{FACT}</div>"
    assert lines(f"{MENU}<div>{ARTICLE}{frame}</div>")[-2:] == ["The hall", FACT]


DETAILS = [
    *("Address", "14 Mill Lane", "Bristol BS1 4QA"),
    *("Phone and email", "0117 496 0123", "ann@club.example"),
]


@pytest.mark.parametrize("tag", ["main", "div"])
def test_a_contact_page_keeps_its_details_beside_a_paragraph(tag):
    address = "<div><h2>{}</h2><p>{}<p>{}</div>".format(*DETAILS[:3])
    links = f"<p><a href=tel:0117>{DETAILS[4]}</a><p><a href=mailto:a@b.example>{DETAILS[5]}</a>"
    beside = "<form><label>Your name</label><input></form><div class=share>Tell a friend</div>"
    content = (
        f"<h1>Contact</h1><p>{STORY[0]} {STORY[1]}</p>{address}<div><h2>{DETAILS[3]}</h2>{links}"
    )
    found = lines(
        f"<title>Contact</title>{SCRIPTS}{MENU}<{tag}>{content}</div>{beside}</{tag}>"
        "<div><p>Made in Bristol<p><a href=tel:999>999</a></div>"
    )
    assert found[2:] == DETAILS


@pytest.mark.parametrize(
    ("opening", "box", "is_kept"),
    [
        ("", "<div>", True),
        ("<p><time>5 May</time>", "<div>", False),
        ("", "<div class=widget>", False),
    ],
    ids=["a page", "a post", "a widget"],
)
def test_the_short_lines_around_a_post_or_in_a_widget_are_no_facts(opening, box, is_kept):
    short = "".join(f"<div>{each}</div>" for each in DETAILS[:4])
    found = lines(f"{SCRIPTS}<main><h1>Ford</h1>{opening}<p>{STORY[0]} {STORY[1]}</p>{box}{short}")
    assert (DETAILS[2] in found) == is_kept


def test_a_word_of_a_documents_name_does_not_make_a_link_one():
    pages = files(".html").replace("</a>", " news</a>")
    assert "Form 2 news" not in in_main(f"{pages}</main><footer>{files('.pdf')}", SCRIPTS)


def test_a_page_builders_accordion_keeps_its_titles():
    titles = ["Parking", "Referrals", "What to bring", "Cancelling"]
    items = "".join(
        f"<div class=accordion-item><div role=button>{title}</div><p>{FACT} {title}.</div>"
        for title in titles
    )
    found = lines(f"{SCRIPTS}<main><h1>FAQ</h1><p>{STORY[0]}<div class=elementor-widget>{items}")
    assert found[2::2] == titles


def table(head):
    rows = "".join(f"<tr><td><a href=/{n}>Ann {n}</a><td><a href=/w{n}>Ward</a>" for n in range(4))
    return f"<h2>Councillors</h2><table>{head}<tbody>{rows}</table>"


def files(suffix):
    items = "".join(f"<li><a href=/form{n}{suffix}>Form {n}</a>" for n in range(3))
    return f"<div class=grid-row><h2>Documents</h2><ul>{items}</ul></div>"


@pytest.mark.parametrize(
    ("markup", "line", "is_kept"),
    [
        (table("<thead><tr><th>Name<th>Ward"), "Ann 3\tWard", True),
        (table(""), "Ann 3\tWard", False),
        (files(".pdf"), "Form 2", True),
        (files(".pdf"), "Documents", True),
        (files(".html"), "Form 2", False),
        (f"<div class=related>{files('.pdf')}</div>", "Form 2", False),
        (f"<div class=advert>{table('<thead><tr><th>Name<th>Ward')}</div>", "Ann 3\tWard", False),
        (files(".pdf").replace("<li", "<div").replace("</a>", "</a></div>"), "Form 2", True),
    ],
    ids=[
        "data",
        "layout",
        "documents",
        "their heading",
        "pages",
        "related",
        "advert",
        "file blocks",
    ],
)
def test_linked_tables_and_documents_are_kept(markup, line, is_kept):
    assert (line in in_main(markup, SCRIPTS)) == is_kept


def test_each_card_keeps_a_line_that_another_has_too():
    when = "Meets on Mondays from half past three to half past four in the main hall."
    cards = "".join(
        f"<div class=club><h3>{name}</h3><p>{when}</div>" for name in ("Chess", "Choir")
    )
    assert in_main(f"<div>{cards}</div>", SCRIPTS).count(when) == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [("d-flex justify-content-between", "Table for 2 45.00"), ("price", "Table for 245.00")],
)
def test_spans_that_a_flex_box_spreads_are_apart(name, text):
    assert lines(f"<p class='{name}'><span>Table for 2</span><span>45.00</span>") == [text]


def test_a_post_of_two_links_does_not_get_its_comment_form():
    found = lines(
        f"{SCRIPTS}{MENU}<main><h1>Suppliers</h1><ul><li><a href=//a.test>Harris</a>"
        "<li><a href=//b.test>Northern</a></ul><div class=wp-block-comments>"
        "<div class=comment-respond><h3>Leave a Reply</h3><form class=comment-form><p>Your email "
        "address will not be published. Required fields are marked with a star.<p>Name <input>"
    )
    assert found == ["Suppliers", "Harris", "Northern"]


def test_a_table_that_lays_out_the_page_counts_as_any_box_does():
    def features(opening):
        _, blocks, metadata, *_ = open_html(f"{opening}{MENU}{ARTICLE}<p>{FACT}")
        return Layout(Outline(blocks, metadata.headline), metadata).features()[: len(HINTS)]

    assert (features("<table><tr><td>") == features("<div>")).all()
