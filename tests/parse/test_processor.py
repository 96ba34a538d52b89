from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.support.languages import TEXTS
from tests.support.site import prose
from webmine.config import Config
from webmine.models import Fetch
from webmine.parse.processor import PageProcessor
from webmine.parse.recent import REPEATS_NEEDED
from webmine.parse.results import ParseOptions


def test_a_copy_gets_the_result_that_it_would_get_alone():
    def processor():
        return PageProcessor(Config(), ParseOptions(language=True, sketch=True))

    text, headers = f"<p>{prose('tides')}</p>", [("Content-Type", "text/html")]
    first = Fetch("http://a.test/1", 200, datetime.now(UTC), headers)
    bodies = [
        f"<meta name=robots content=noindex><title>Tides</title>{text}",
        f"<title>Tides</title>{text}",
        f"<title>Moons</title>{text}",
        f"<title>Tides</title><meta name=robots content=noindex>{text}",
    ]
    fetches = [replace(first, body=body.encode()) for body in bodies]
    shared = processor()
    results = [shared.analyse(each, listed=False) for each in fetches]
    assert results == [processor().analyse(each, listed=False) for each in fetches]
    assert [bool(each.sketch) for each in results] == [False, True, True, False]
    assert results[1].sketch != results[2].sketch


@pytest.mark.parametrize(
    ("text", "menu", "language"),
    [
        ("Borland Makefiles. Generates Borland makefiles.", "en", "en"),
        ("Borland Makefiles. Generates Borland makefiles.", "none", "da"),
        ("Die Bibliothek bleibt am Montag zu.", "en", "de"),
    ],
)
def test_menus_settle_the_language_of_a_short_and_doubtful_text(text, menu, language):
    footer = f"<p>{TEXTS.get(menu, '')}</p>" * 6
    body = f"<main><p>{text}</p></main><footer>{footer}</footer>".encode()
    fetch = Fetch("http://a.test/", 200, datetime.now(UTC), [("Content-Type", "text/html")], body)
    result = PageProcessor(Config(), ParseOptions(language=True, sketch=False)).analyse(
        fetch, False
    )
    assert (result.page["text"], result.language[0]) == (text, language)


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        ("Boots<br>£107.50<br>In stock<br>Add to basket", "en-GB", "en"),
        ("Boots<br>£107.50<br>In stock<br>Add to basket", "fi", "sv"),
        ("Hotel in Berlin Mitte", "en", "de"),
    ],
)
def test_the_lang_attribute_settles_only_what_the_text_leaves_open(text, declared, language):
    body = f"<html lang={declared}><p>{text}</p>".encode()
    fetch = Fetch("http://a.test/", 200, datetime.now(UTC), [("Content-Type", "text/html")], body)
    processor = PageProcessor(Config(), ParseOptions(language=True, sketch=False))
    assert processor.analyse(fetch, False).language[0] == language


def test_a_body_at_several_urls_gets_what_each_url_and_its_headers_say():
    article = f"<title>Harbour | Tides</title><p>{prose('tides')}</p><a href=next>Next</a>"
    html, licensed = ("Content-Type", "text/html"), article + "<a rel=license href=terms>Terms</a>"
    served = [
        ("http://a.test/x/1", article, [("X-Robots-Tag", "noindex"), ("Refresh", "60; url=/r")]),
        ("http://a.test/y/1", article, []),
        ("http://a.test/2024/05/06/1", article, []),
        ("http://harbour.test/x/1", article, []),
        ("http://a.test/x/2", licensed, []),
        ("http://a.test/y/2", licensed, []),
    ]
    fetches = [
        Fetch(url, 200, datetime.now(UTC), [html, *headers], body.encode())
        for url, body, headers in served
    ]
    options = ParseOptions(language=False, sketch=False)
    shared = PageProcessor(Config(), options)
    for _ in range(REPEATS_NEEDED + 1):
        shared.analyse(replace(fetches[0], body=b"<p>Again"), listed=False)
    results = [shared.analyse(each, listed=False) for each in fetches]
    assert results == [PageProcessor(Config(), options).analyse(e, listed=False) for e in fetches]
    pages = [each.page for each in results]
    assert [page["excluded"] for page in pages[:2]] == ["noindex", None]
    assert (pages[1]["published"], pages[2]["published"].year) == (None, 2024)
    assert (pages[1]["headline"], pages[3]["headline"]) == ("Harbour", "Tides")
    assert [page["license"] for page in pages[4:]] == [f"http://a.test/{f}/terms" for f in "xy"]
