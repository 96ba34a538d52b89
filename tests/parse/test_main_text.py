import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.documents import parse
from webmine.errors import UsageError
from webmine.parse.maintext import markup as markup_rules
from webmine.parse.names import HINTS, hints_of, name_of

STORY = [
    "The river rose by two metres overnight, and by morning the lower meadow was a lake. "
    "Farmers had moved their herds the day before, on the advice of the water board.",
    "By noon the footbridge was closed. The school, which stands on higher ground, stayed open, "
    "although a third of its pupils could not reach it and were taught by telephone.",
    "Engineers expect the level to fall by Friday. They will then inspect the old weir, where a "
    "crack was found last spring, and decide whether it can stand another winter.",
]
GERMAN = [
    "Der Fluss stieg über Nacht um zwei Meter, und am Morgen war die untere Wiese ein See. Die "
    "Bauern hatten ihre Herden schon am Vortag auf den Hang getrieben.",
    "Gegen Mittag wurde der Steg gesperrt. Die Schule blieb geöffnet, obwohl ein Drittel der "
    "Kinder sie nicht erreichen konnte.",
]
JAPANESE = [
    "川の水位は一晩で二メートル上がり、朝には下の牧草地が湖になっていた。農家は前日に家畜を移していた。",
    "昼までに歩道橋は閉鎖された。高台にある学校は開いていたが、生徒の三分の一は登校できなかった。",
]
ARABIC = [
    "ارتفع منسوب النهر مترين خلال الليل، وفي الصباح تحول المرج السفلي إلى بحيرة، "
    "وكان المزارعون قد نقلوا قطعانهم.",
    "وعند الظهر أغلق جسر المشاة، وبقيت المدرسة مفتوحة "
    "رغم أن ثلث تلاميذها لم يتمكنوا من الوصول إليها.",
]
MENU = "<ul>" + "".join(f"<li><a href=/{n}>Section {n}</a>" for n in range(8)) + "</ul>"
BANNER = (
    "<div id=cookie-law-info-bar><span>This website uses cookies to improve your experience. We "
    "will assume that you agree with this, but you can opt out if you wish.</span></div>"
)
CLUTTER = """
<div class=share-buttons><a href=/f>Share on Facebook</a> <a href=/m>Share by mail</a></div>
<div class=related-posts><h3>You may also like</h3>
<div><a href=/a>The harvest came early</a><p>Growers say that it was the best in years...</div>
<div><a href=/b>A new ferry for the island</a><p>The old one has been sold for scrap...</div></div>
<div id=respond class=comment-respond><h3>Leave a Reply</h3><form><p>Your email address will not be
published. Required fields are marked.<p><label>Comment</label><textarea></textarea></form></div>"""


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


ARTICLE = f"<h1>The flood</h1>{paragraphs(STORY)}"
TEXT = "\n".join(["The flood", *STORY])


def page(content, **options):
    return parse(
        f"<title>The flood | Valley News</title><a href=#n class=skip-link>Jump to navigation</a>"
        f"<nav>{MENU}</nav>{content}<footer>© Valley News</footer>{BANNER}",
        **options,
    )


@pytest.fixture(params=["", CLUTTER], ids=["by markup", "by the classifier"])
def clutter(request, monkeypatch):
    """What makes a page doubtful. A page with it must not be judged by its markup."""
    if request.param:
        monkeypatch.delattr(markup_rules, "by_markup")
    return request.param


@pytest.mark.parametrize(
    "layout",
    [
        "<div class=content-sidebar-wrap><div>{article}</div>{clutter}</div>",
        "<div class=layout-right-sidebar>{article}{clutter}</div>",
        "<h1>The flood</h1><div class='entry themeform share'>{story}</div>{clutter}",
        "<main></main><div>{article}</div>{clutter}",
        "<main>Loading...</main><div hidden id='S:0'>{article}{clutter}</div>",
        "<news-story><template shadowrootmode=open>{article}</template></news-story>{clutter}",
    ],
)
def test_the_article_is_found_wherever_it_is(layout, clutter):
    text = page(layout.format(article=ARTICLE, story=paragraphs(STORY), clutter=clutter)).text
    assert text.removeprefix("Loading...\n") == TEXT


@pytest.mark.parametrize("story", [GERMAN, JAPANESE, ARABIC], ids=["de", "ja", "ar"])
def test_any_script(story, clutter):
    text = page(f"<div><h1>The flood</h1>{paragraphs(story)}</div>{clutter}").text
    assert text.split("\n")[1:] == story


def test_content_that_looks_like_furniture_is_kept(clutter):
    lines = page(
        f"<article>{ARTICLE}<aside>Never wade into flood water.</aside><p>{GERMAN[0]}</p>"
        f"<div><button>Is the ford open?</button><div>{GERMAN[1]}</div></div></article>{clutter}"
    ).text.split("\n")
    assert lines[4:] == ["Never wade into flood water.", GERMAN[0], "Is the ford open?", GERMAN[1]]


def test_a_short_notice_and_a_list_of_links_keep_their_content():
    notice = page(f"<div><h1>The flood</h1><p>The ford is closed.</p></div>{CLUTTER}")
    assert notice.text == "The flood\nThe ford is closed."
    links = "".join(f"<li><a href=/r{n}>Report of {1990 + n}</a>" for n in range(30))
    for clutter in ("", CLUTTER):
        listing = page(
            f"<div><h1>The flood</h1><p>Past reports:</p><ul>{links}</ul></div>{clutter}"
        )
        assert listing.text.count("Report of") == 30
        assert "Section 1" not in listing.text


def test_an_article_outside_main_that_has_a_teaser():
    assert (
        STORY[2] in page(f"<main><h1>The flood</h1><p>A wet week.</main>{paragraphs(STORY)}").text
    )


def test_a_copy_for_small_screens_is_dropped():
    text = page(f"<article>{ARTICLE}<div>{paragraphs(STORY[:2])}</div></article>{CLUTTER}").text
    assert text == TEXT


def test_a_reference_page_keeps_its_short_lines():
    entries = "".join(
        f"<dt>level_{n}(gauge)<dd><p>In metres.</p><pre>level_{n}(g)</pre>" for n in range(9)
    )
    text = page(f"<main>{ARTICLE}<dl>{entries}</dl></main>{CLUTTER}").text
    assert text.startswith(TEXT)
    assert (text.count("level_"), text.count("In metres.")) == (18, 9)


@pytest.mark.parametrize(
    "attributes",
    [
        "role=tabpanel hidden",
        "hidden=until-found",
        "role=region aria-labelledby=ford hidden",
        "class=accordion-body style='display: none'",
        "class='faq__answer closed' hidden",
        "class=faq-answer-box hidden",
        "class=tab-pane id=results hidden",
        "class='faq-answer has-feedback' hidden",
        "id=faq-school-uniform hidden",
        "id=faq-autocorrect hidden",
        "class='tab-pane results' hidden",
        "class='accordion-collapse not-empty' hidden",
        "id=faq_application_form hidden",
    ],
)
def test_a_closed_tab_or_accordion_is_content(attributes, clutter):
    closed = f"<h2>The ford</h2><div {attributes}><p>{GERMAN[0]}</p></div>"
    assert GERMAN[0] in page(f"<main>{ARTICLE}{closed}</main>{clutter}").text


@pytest.mark.parametrize(
    "name",
    [
        *("faq-feedback-thanks", "faq-no-results", "answer-success", "faq-no-match"),
        *("'answer wrong'", "'answer Wrong'", "'answer correct'", "'faq-answer loading'"),
        *("answer-incorrect-box", "faq-form-wrapper", "faq-feedback-thanks id=faq-thx"),
    ],
)
def test_a_hidden_message_beside_them_counts_as_hidden(name):
    node = LexborHTMLParser(f"<div class={name} hidden>Thank you.</div>").css_first("div")
    assert hints_of(name_of(node)) & HINTS["hidden"]


def test_a_page_is_not_lost_for_being_hidden():
    assert STORY[2] in page(f"<p>Loading...</p><div style='display:none'>{ARTICLE}</div>").text


def test_marks_after_headings_are_no_text():
    parsed = parse(
        "<h1>Rivers<a class=headerlink href=#rivers>¶</a></h1><h2>Floods<span class=mw-editsection>"
        "<span>[</span><a href=?edit>edit</a><span>]</span></span></h2><p>See § 4."
    )
    assert (parsed.text, parsed.headings) == ("Rivers\nFloods\nSee § 4.", ["Rivers", "Floods"])


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<a href=/c>canoes</a><a href=/k>kayaks</a>", "canoes kayaks"),
        ("<span class=tag>canoes</span><span class=tag>kayaks</span>", "canoes kayaks"),
        ("<a href=/c>canoe</a>s", "canoes"),
        ("cormorants<sup>1</sup> dive", "cormorants 1 dive"),
        ("10<sup>3</sup> m<sup>2</sup>", "10^3 m^2"),
        ("<sup>1</sup>Institute", "1 Institute"),
        ("<del>£40</del><ins>£30</ins> colo<del>u</del>r", "£40 £30 colour"),
        ("on <del>Monday</del><ins>Tuesday</ins>", "on Monday Tuesday"),
        ("通常価格<del>4000</del><ins>3000</ins>円", "通常価格4000 3000円"),
        ("un<s>believ</s><b>able</b>", "unbelievable"),
        ("the 1<sup>st</sup> H<sub>2</sub>O", "the 1st H2O"),
        ("<pre>if x:\n    <b>y</b>\n\nz</pre>", "if x:\n    y\n\nz"),
        ("<table><tr><th>Day<th>Level<tr><td><p>Monday<td>2 m</table>", "Day\tLevel\nMonday\t2 m"),
    ],
)
def test_words_lines_and_rows(markup, text):
    assert parse(markup).text == text


def test_links_in_shadow_roots_and_embedded_documents():
    parsed = parse(
        "<div><template shadowrootmode=open><a href=/in>In</a></template></div><embed src=a.pdf>"
        "<object type=application/pdf data=/get?id=7></object><embed src=film.mp4>"
    )
    assert [link[0] for link in parsed.links] == ["/in", "a.pdf", "/get?id=7"]


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"WEBMINE_TEXT_ONLY": "b, footer"}, "Stay safe.\n© Valley News"),
        ({"WEBMINE_TEXT_ONLY": "#absent"}, f"{TEXT}\nStay safe. Call 112."),
        ({"WEBMINE_TEXT_KEEP": "footer"}, f"{TEXT}\nStay safe. Call 112.\n© Valley News"),
        ({"WEBMINE_TEXT_DROP": "p a, b"}, TEXT),
        ({"WEBMINE_TEXT_DROP": "*"}, ""),
        ({"WEBMINE_TEXT_EXTRACTOR": "tests.parse.test_main_text.last_word"}, "wish.</span></div>"),
    ],
)
def test_users_overrule_the_main_text_alone(settings, text):
    content = f"{ARTICLE}<p><b>Stay safe.</b> <a href=/help>Call 112.</a>"
    parsed, usual = page(content, settings=settings), page(content)
    assert parsed.text == text
    assert (parsed.full_text, parsed.links) == (usual.full_text, usual.links)


@pytest.mark.parametrize("drop", ["#absent", "footer"])
def test_a_selector_does_not_move_the_headline_to_a_menu(drop):
    markup = (
        "<title>Tides of May | Harbour</title><nav><p><a href=/>Home</a><p>Tides of May</nav>"
        f"<main><h1>Tides of May</h1><p>{'The tide comes in twice a day. ' * 9}</main>"
        "<footer>Harbour</footer>"
    )
    assert parse(markup, settings={"WEBMINE_TEXT_DROP": drop}).text == parse(markup).text


def last_word(html):
    return html.split()[-1]


@pytest.mark.parametrize("drop", [".tags", ".fn", "article"])
def test_what_a_selector_drops_still_gives_metadata(drop):
    markup = (
        "<title>Tides</title><article><h1>Tides</h1>"
        "<p class=byline><a class=fn href=/ann>Ann Smith</a></p>"
        f"<p>{'The tide comes in twice a day. ' * 9}</p>"
        "<p class=tags><a rel=tag href=/tag/sea>sea</a></p></article>"
    )
    parsed = parse(markup, settings={"WEBMINE_TEXT_DROP": drop})
    assert (parsed.author, parsed.tags) == ("Ann Smith", ["sea"])


def test_a_bad_selector_is_refused():
    with pytest.raises(UsageError, match=r"WEBMINE_TEXT_DROP is 'div\[', which is no CSS selector"):
        parse("", settings={"WEBMINE_TEXT_DROP": "div["})
