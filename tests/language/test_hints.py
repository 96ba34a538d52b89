import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.language import hinted_confidence, language_code
from webmine.models import Link

PLAIN = "https://example.org/page"
TO_GERMAN = [
    Link(PLAIN, hreflang="de-CH"),
    Link("https://example.org/de/page"),
    Link("https://example.org/docs/de_DE/page"),
    Link("https://example.org/page.de.html"),
    Link("https://example.org/page.html.de"),
    Link("https://example.org/page?id=3&lang=de"),
    Link("https://de.example.org/page"),
    Link("https://example.de/page"),
    Link(PLAIN, ("Deutsch",)),
    Link(PLAIN, ("DE",)),
    Link(PLAIN, ("German version",)),
    Link(PLAIN, ("Öffnungszeiten und Anfahrt",)),
]


@pytest.mark.parametrize("link", TO_GERMAN)
def test_a_cue_raises_its_language_and_lowers_the_others(link):
    assert hinted_confidence(link, "ja", 0.5) < 0.5 < hinted_confidence(link, "de", 0.5)


@pytest.mark.parametrize(
    "link",
    [
        Link(PLAIN),
        Link(PLAIN, ("Next",), hreflang="x-default"),
        Link("https://example.org/design/js/index.html?de=1"),
        Link("http://127.0.0.1:8000/"),
        Link("file:///srv/notes.txt"),
    ],
)
def test_without_a_cue_the_pages_confidence_stands(link):
    assert hinted_confidence(link, "de", 0.4) == 0.4


def test_the_german_link_of_an_english_page_beats_the_english_link_of_a_german_page():
    german, english = (Link(f"https://example.org/{code}/") for code in ("de", "en"))
    assert hinted_confidence(german, "de", 0) > hinted_confidence(english, "de", 1)


def test_the_path_outweighs_the_country():
    assert hinted_confidence(Link("https://example.de/en/page"), "de", 0.5) < 0.5


@given(st.text(), st.text(), st.text(), st.floats(0, 1))
def test_any_link_gets_a_confidence(path, anchor, hreflang, confidence):
    link = Link(f"https://example.org/{path}", (anchor,), hreflang=hreflang)
    assert 0 <= hinted_confidence(link, "de", confidence) <= 1


@pytest.mark.parametrize(
    ("tag", "code"),
    [
        *[(" DE ", "de"), ("pt-BR", "pt"), ("zh_CN", "zh"), ("nb-NO", "no"), ("gun", "gun")],
        *[("German", "de"), ("中文", "zh"), ("Scottish Gaelic", "gd")],
    ],
)
def test_tags_become_labels(tag, code):
    assert language_code(tag) == code
