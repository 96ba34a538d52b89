"""Items, buttons, options, hidden copies and other products, each beside pages that look alike."""

from itertools import compress

import numpy as np
import pytest

from tests.parse.test_main_text import ARTICLE, CLUTTER, GERMAN, STORY, TEXT, page, paragraphs
from tests.support.documents import parse
from webmine.parse.html import open_html
from webmine.parse.maintext import MainText, choose
from webmine.parse.maintext.additions import add_table_rows
from webmine.parse.maintext.outline import Outline

ROPES = [f"Braided rope, {n} mm" for n in (6, 8, 10)]
CARDS = [
    f"<div class=pod><h3><a href=/{n}>{name}</a></h3><p>£3{n}.50<p>In stock</div>"
    for n, name in enumerate(ROPES)
]
SHELF = f"<ul>{''.join(f'<li>{card}' for card in CARDS)}</ul>"
PRODUCT = f"<h1>Fog horn</h1><p>£100.50<p>{STORY[0]}"


def lines(markup):
    return parse(markup).text.split("\n")


def scored(markup, is_text):
    """Return the main text's lines, where the classifier is sure that *is_text* tells them."""
    _, blocks, metadata, *_ = open_html("<script></script>" * 20 + markup)
    scores = np.array([0.95 if is_text(each) else 0.01 for each in blocks.texts], np.float32)
    kept = choose(Outline(blocks, metadata.headline), metadata, scores)
    return MainText(blocks, kept).text.split("\n")


@pytest.mark.parametrize("title", ["h3", "div class=item-title", "div class=product-name"])
def test_an_item_keeps_its_title_with_its_details(title):
    items = "".join(
        f"<div><{title}><a href=/r>{name}</a></{title.split()[0]}><p>{text}</div>"
        for name, text in zip(ROPES, STORY, strict=True)
    )
    found = scored(f"<h1>Rope</h1>{items}", STORY.__contains__)
    assert (found[1::2], found[2::2]) == (ROPES, STORY)


@pytest.mark.parametrize(
    "markup",
    [
        ARTICLE + SHELF,
        ARTICLE + SHELF.replace("In stock", "Sold out until the next delivery"),
        "<h1>Rope</h1><div>"
        + "".join(f"<h3><a href=/r>{name}</a></h3>" for name in ROPES)
        + f"{paragraphs(STORY)}</div>",
        "<h1>Rope</h1>"
        + "".join(
            f"<div><div class=username><a href=/u>{name}</a></div><p>{text}</div>"
            for name, text in zip(ROPES, STORY, strict=True)
        ),
    ],
    ids=["teasers under an article", "dropped items", "links before the text", "posters"],
)
def test_other_links_are_not_brought_back(markup):
    found = scored(markup, lambda text: text in STORY or text[0] == "£" or text == "In stock")
    assert set(found).isdisjoint(ROPES)


def sections(attributes="aria-expanded=false", paths=("/stations", "/search", "/login")):
    return "".join(
        f"<div id=get_{path[1:]}><button {attributes}><span>GET</span><div>{path}</div></button>"
        "</div>"
        for path in paths
    )


@pytest.mark.parametrize("clutter", ["", CLUTTER])
def test_buttons_that_head_sections_are_text(clutter):
    found = page(f"<main>{ARTICLE}<div>{sections()}</div></main>{clutter}").text
    assert found == f"{TEXT}\nGET\n/stations\nGET\n/search\nGET\n/login"


@pytest.mark.parametrize(
    "markup",
    [
        sections("type=submit"),
        sections("aria-expanded=false aria-haspopup=menu"),
        sections(paths=["/stations"]),
        sections(paths=["/stations"] * 3),
        f"<div class=filters>{sections()}</div>",
        f"<footer>{sections()}</footer>",
        "<button aria-expanded=false>Show more</button><button aria-expanded=false>Share</button>",
    ],
)
def test_buttons_that_are_controls_are_not(markup):
    assert page(f"<main>{ARTICLE}{markup}</main>").text == TEXT


def test_options_are_no_main_text():
    form = "<form><p>Sold by the metre.</p><select><option>norsk<option>svenska</select></form>"
    other = "<select-box><p>Cut to length.</p></select-box>"
    markup = f"<h1>Rope</h1>{form}{other}"
    assert scored(markup, bool) == ["Rope", "Sold by the metre.", "Cut to length."]
    assert "svenska" in parse(markup).full_text


POST = (
    "<div><p>It <b>drifts</b>: see <a href=/m>the manual</a>.<ol><li>Lower it.<li>Wait.</ol></div>"
)


@pytest.mark.parametrize("name", ["tw-hidden", "u-hide", "is-hidden", "d-none"])
def test_a_posts_hidden_source_is_dropped(name):
    source = "It **drifts**: see [the manual](/m).\n\n1. Lower it.\n2. Wait.\n![plot](/p.png)"
    found = scored(f"{ARTICLE}<div>{POST}<div class='raw {name}'>{source}</div></div>", bool)
    assert found[4:] == ["It drifts: see the manual.", "Lower it.", "Wait."]


@pytest.mark.parametrize(
    ("shown", "name", "other"),
    [
        (STORY[0], "hidden md:block", GERMAN[0]),
        (STORY[0][:-20], "tw-hidden", STORY[0]),
        ("The mooring costs £10.", "tw-hidden", "The mooring costs £100."),
        ("Row, row, row.", "overflow-hidden", "Row, row, row!"),
        ("Row, row, row.", "line", "Row, row, row!"),
    ],
    ids=["for wide screens", "read more", "another tab", "a style", "a refrain"],
)
def test_text_that_is_no_hidden_copy_stays(shown, name, other):
    markup = f"<h1>Tides</h1><div><p>{shown}</p><p class='{name}'>{other}</p></div>"
    assert scored(markup, bool) == ["Tides", shown, other]


def test_a_hidden_copy_stays_where_it_is_the_only_one_kept():
    markup = f"{ARTICLE}<div><nav>Row, row.</nav><p class=d-none>Row, row!</p></div>"
    assert lines(markup)[4:] == ["Row, row!"]


@pytest.mark.parametrize(
    "shelf",
    [
        f"<div><h2>Products you recently viewed</h2></div>{SHELF}",
        f"<h2>Recommended items</h2>{SHELF}<h2>Kunden kauften auch</h2>{SHELF}",
        f"<section><h2>Customers also bought</h2>{''.join(CARDS)}</section>",
    ],
)
def test_other_products_are_no_part_of_a_product(shelf):
    found = lines(f"<main>{PRODUCT}{shelf}<h2>Care</h2><p>Rinse it.</main>")
    assert found == ["Fog horn", "£100.50", STORY[0], "Care", "Rinse it."]


@pytest.mark.parametrize(
    "markup",
    [
        f"<h1>Recently viewed</h1>{SHELF}",
        f"<h1>Rope</h1><p>{STORY[0]} Post is free over £50.<h2>Recommended products</h2>{SHELF}",
        f"<h1>Rope</h1><p>Free delivery over £50<h2>Recommended products</h2>{SHELF}",
        f"<h1>Rope</h1><p>12.03.2024<p>{STORY[0]}<h2>Recommended products</h2>{SHELF}",
        f"{PRODUCT}<h2>In this kit</h2>{SHELF}",
        f"{PRODUCT}<h2>Similar products</h2>{SHELF.replace('In stock', STORY[1])}",
        f"{PRODUCT}<h2>Recently viewed</h2><div id=filled-by-script></div>"
        "<div><h3>Spares</h3><p><a href=/r>Reed</a><p>£30.50</div>",
    ],
    ids=[
        "the page's subject",
        "a category",
        "a banner",
        "a date",
        "a kit",
        "a comparison",
        "an empty shelf",
    ],
)
def test_a_pages_own_products_stay(markup):
    assert "£30.50" in lines(f"<main>{markup}</main>")


@pytest.mark.parametrize("line", ["Max price: £200", "Version 1.100.20"])
def test_a_filter_or_a_version_is_no_price_of_the_pages_own(line):
    markup = f"<main><h1>Rope</h1><p>{STORY[0]}<p>{line}<h2>Recommended products</h2>{SHELF}"
    assert "£30.50" in lines(markup)


@pytest.mark.parametrize(
    "price", ["Online price £100.50", "Prix habituel 100,50 €", "CHF 1,299.00", "1.299,00 kr"]
)
def test_a_price_may_have_a_label_or_thousands(price):
    found = lines(f"<main><h1>Horn</h1><p>{price}<p>{STORY[0]}<h2>Related products</h2>{SHELF}")
    assert found == ["Horn", price, STORY[0]]


def test_the_details_after_other_products_stay():
    shelf = "<h2>Related products</h2><p><a href=/reed>Spare reed</a><p>£3.50"
    found = lines(f"<main>{PRODUCT}{shelf}<p>Weight: 2 kg</main>")
    assert found == ["Fog horn", "£100.50", STORY[0], "Weight: 2 kg"]


@pytest.mark.parametrize(("description", "is_kept"), [("A record year.", True), ("News", False)])
def test_the_lead_is_kept_if_it_is_the_description(description, is_kept):
    head = f"<title>Seals</title><meta name=description content='{description}'>"
    markup = f"{head}<h1>Seals</h1><p>By Ann<p>A record year.<p>{STORY[0]}<p>{STORY[1]}"
    lead = ["A record year."] * is_kept
    assert scored(markup, STORY.__contains__) == ["Seals", *lead, *STORY[:2]]


def test_notes_in_wiki_markup_are_kept_outside_sidebars():
    markup = (
        f"<title>Chain</title><h1>Chain</h1><div class=wiki><p>{STORY[0]}<p>{STORY[1]}</div>"
        "<div class=journal><h4>Updated by Bob</h4><div class=wiki><p>Use a shackle.</div></div>"
        "<div id=sidebar><div class=wiki><p>Start here.</div></div>"
        "<div class=comments><div class=markdown-body><p>Nice.</div></div>"
    )
    assert scored(markup, STORY.__contains__) == ["Chain", *STORY[:2], "Use a shackle."]


def test_hidden_data_for_machines_is_no_text_but_dates_the_page():
    markup = (
        "<title>Open day</title><span itemscope style='display: none'><span itemprop=image>"
        "/logo.svg</span><span itemprop=datePublished>2026-02-03</span></span><h1>Open day</h1>"
        "<ul class=hiddenStructure><li>/events/open-day<li>2027-02-10T14:00:00+00:00</ul>"
        f"<p>{STORY[0]} <span style='display: none'>Read on.</span><p>2027-02-11T09:00:00Z"
    )
    text = ["Open day", f"{STORY[0]} Read on.", "2027-02-11T09:00:00Z"]
    assert scored(markup, lambda _: True) == text
    assert parse(markup).published.date().isoformat() == "2026-02-03"


@pytest.mark.parametrize(
    "part",
    [
        "<section class=footnotes><ol><li><p>At Wisley.</ol></section>",
        "<div class=footnote><hr><ol><li><p>At Wisley.</ol></div>",
        "<section class=footnotes><ol><li><a href=/trial>At Wisley.</a></ol></section>",
        "<div role=doc-endnotes><ol><li><p>At Wisley.</ol></div>",
        "<div class=panel-tabset><div role=tabpanel><p>At Wisley.</div></div>",
    ],
)
def test_footnotes_and_tabs_belong_to_the_text_before_them(part):
    assert "At Wisley." in scored(f"<h1>Slugs</h1>{paragraphs(STORY)}{part}", STORY.__contains__)
    apart = f"<h1>Slugs</h1>{paragraphs(STORY)}<div>{'<p>Shop' * 9}{part}</div>"
    assert "At Wisley." not in scored(apart, STORY.__contains__)


def test_a_call_for_javascript_is_no_main_text():
    markup = "<h1>Tides</h1><p>2024</p><noscript><div>{}</div></noscript>"
    assert scored(markup.format("Works best with JavaScript enabled"), bool) == ["Tides", "2024"]
    question = "How do I sort dates in JavaScript?"
    assert scored(markup.format(question), bool)[-1] == question


def test_a_table_that_is_kept_in_part_is_kept_whole():
    rows = [f"Trap {n}\t{n} slugs" for n in range(4)]
    table = "".join(f"<tr><td>{row.replace(chr(9), '<td>')}" for row in rows)
    markup = f"<h1>Slugs</h1>{paragraphs(STORY)}<table>{table}</table>"
    _, blocks, metadata, *_ = open_html(markup)
    page = Outline(blocks, metadata.headline)
    for chosen, found in ((rows[2:3], rows), ([], [])):
        kept = [text in chosen for text in page.blocks.texts]
        add_table_rows(page, kept)
        assert list(compress(page.blocks.texts, kept)) == found


def test_the_sites_footer_does_not_join_a_short_post():
    markup = f"<main><h1>Frost</h1><p>Minus four.</main><footer class=site-footer><p>{STORY[0]}"
    assert scored(markup, bool) == ["Frost", "Minus four."]


@pytest.mark.parametrize(
    ("ending", "is_kept"),
    [
        ("<p>Bring these:<ul><li>Wanted<li>and rope</ul>", True),
        ("<div class='kg-card kg-callout-card'><div>!</div><div>Wanted</div></div>", True),
        ("<div class=toggle><h4>Is it far?</h4><div><p>Wanted</div></div>", True),
        ("<p>Bring these.<ul><li>Wanted<li>and rope</ul>", False),
        ("<p>Bring these:<ul><li><a href=/a>Wanted</a><li><a href=/b>and rope</a></ul>", False),
        ("<div class='newsletter callout-box'><div>Wanted</div></div>", False),
        ("<div class=callout><h5>Subscribe today</h5><div>Wanted</div></div>", False),
        ("<p>Bring friends:<ul><li><button>Wanted</button><li><button>Print</button></ul>", False),
        ("<details><summary>Was this page helpful?</summary><p>Wanted</details>", False),
        ("<div class=toggle><h4>Menu</h4><div>Wanted</div></div>", False),
    ],
)
def test_a_post_keeps_the_box_that_closes_it(ending, is_kept):
    post = f"<article><h1>The flood</h1><section>{paragraphs(STORY)}{ending}</section></article>"
    found = scored(post, lambda text: text in STORY or text.startswith("Bring"))
    assert ("Wanted" in found) is is_kept


def test_a_post_for_members_does_not_take_the_text_of_the_next_ones():
    cards = "".join(
        f"<article><a href=/{n}><h3>Post {n}</h3><p>{text}</p></a></article>"
        for n, text in enumerate(STORY)
    )
    post = "<h1>The flood</h1><aside><h2>For members only</h2></aside>"
    post = f"<meta property=og:type content=article><main><article>{post}</article></main>"
    found = scored(post + cards, STORY.__contains__)
    assert found[0] == "The flood"
    assert set(found).isdisjoint(STORY)
    updates = cards.replace("</h3>", "</h3></a>")
    for markup in (f"<main><article><h1>News</h1></article></main>{cards}", post + updates):
        assert set(STORY) <= set(scored(markup, STORY.__contains__))
