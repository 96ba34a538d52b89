"""Pages that share nearly all their text: which are copies, and which are things of their own."""

from textwrap import fill

import pytest

from tests.support.site import prose
from webmine.dedup.memory import NearDuplicateIndex

SHARED = prose("shared", 400)
SHOP = "https://shop.example/"


def merged(first, second, urls=(SHOP + "1", SHOP + "2")):
    index = NearDuplicateIndex()
    index.add(urls[0], *first)
    return index.add(urls[1], *second) == urls[0]


@pytest.mark.parametrize(
    "titles",
    [
        ("Oak table", "Elm table"),
        ("Oak table | Shop", "Elm table | Shop"),
        ("Shop: Oak table", "Shop: Elm table"),
        ("Shop", "Oak table | Shop"),
        ("Phone 15", "Phone 15 Pro"),
        ("Shirt", "Shirt – Red"),
        ("Shirt | Shop", "Shirt (XL) | Shop"),
        ("Shirt - Linen", "Shirt - Wool"),
        ("Canvas", "Canvas print"),
        ("C", "C++"),
        ("Minutes 2026-03-04", "Minutes 2026-03-11"),
        ("Concert, 4 March 2026 19:30", "Concert, 11 March 2026 19:30"),
        ("Стол дубовый", "Стол сосновый"),
        ("木の机", "木の椅子"),
        ("طاولة خشب", "كرسي خشب"),
    ],
)
def test_pages_that_differ_only_in_title_are_distinct(titles):
    assert not merged(*((SHARED, title) for title in titles))


@pytest.mark.parametrize(
    "titles",
    [
        ("Tides", "Print: Tides"),
        ("Tides | Harbour", "Printer-friendly version - Tides | Harbour"),
        ("Tides", "Tides (Druckansicht)"),
        ("Tides", "Tides - Harbour News"),
        ("Tides | Harbour", "Harbour | TIDES"),
        ("Tides", ""),
        ("Mar\u00e9es", "Mare\u0301es"),
        ("Tides 2026-03-04 10:22:01", "Tides 2026-03-05 11:03:44"),
        ("潮汐", "潮汐【印刷用】"),
        ("Приливы", "Приливы — версия для печати"),
    ],
)
def test_a_title_may_name_a_view_a_site_or_the_time(titles):
    assert merged(*((SHARED, title) for title in titles))


def test_a_reply_is_no_copy_of_the_mail_that_it_quotes():
    reply = f"{SHARED}\nThat fails here.", "[list] Re: Tides"
    assert not merged((SHARED, "[list] Tides"), reply)
    assert not merged((f"{SHARED}\nIt works here.", reply[1]), reply)
    assert merged(reply, (reply[0].replace("fails", "Fails "), reply[1]))
    assert merged(*((f"{SHARED}\n{each}", "re — Patterns") for each in ("Good", "Fine")))


@pytest.mark.parametrize(
    ("title", "is_reply"),
    [
        ("PostgreSQL: Re: Tides", True),
        ("'Re: Tides' - MARC", True),
        ("Re[2]: Tides", True),
        ("Hardware: tide gauges", False),
        ("Hamburger SV: tides", False),
        ("re::compile", False),
    ],
)
def test_an_archive_may_put_a_name_before_the_subject(title, is_reply):
    assert merged(*((f"{SHARED}\n{each}", title) for each in ("Good", "Fine"))) != is_reply


def test_sites_and_translations_have_names_of_their_own():
    mirrors = "https://a.example/tides", "https://b.example/tides"
    assert merged((SHARED, "Tides | Post"), (SHARED, "Tides | Courier"), mirrors)
    assert not merged((SHARED, "Oak | Shop"), (SHARED, "Elm | Shop"), mirrors)
    assert merged((SHARED, "Tides"), (SHARED, "Gezeiten"), (SHOP + "en/t", SHOP + "de-DE/t"))
    assert not merged((SHARED, "Oak"), (SHARED, "Elm"), (SHOP + "xs/t", SHOP + "xl/t"))


@pytest.mark.parametrize(
    ("names", "are_copies"),
    [
        (("chen.docx", "haddad.docx"), False),
        (("chen/offer.PDF", "haddad/offer.docx"), False),
        (("chen.pdf?v=1", "haddad.pdf?v=1"), False),
        (("offer.pdf?id=1", "offer.pdf?id=2"), False),
        (("offer.docx", "offer.pdf"), True),
        (("chen.html", "haddad.html"), True),
    ],
)
def test_form_letters_are_distinct_documents(names, are_copies):
    letters = [(placed(f"for {name} alone", "within"), "Offer") for name in ("Chen", "Haddad")]
    urls = [SHOP + name for name in names]
    assert merged(*letters, urls) == are_copies
    assert merged(letters[0], letters[0], urls)


def test_a_document_with_other_line_breaks_is_a_copy():
    text = " ".join(prose(n) for n in range(10))
    copies = [(f"Report\n{fill(text, width)}", "Report") for width in (70, 80)]
    assert merged(*copies, (SHOP + "a4.pdf", SHOP + "letter.pdf"))


def placed(line, where):
    return {"first": f"{line}\n{SHARED}", "last": f"{SHARED}\n{line}"}.get(
        where, f"{SHARED[:1400]} {line} {SHARED[1400:]}"
    )


@pytest.mark.parametrize("where", ["first", "within", "last"])
@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("Article number: {}", ("48213", "48214")),
        ("Art.-Nr. {} (12 views)", (7, 8)),
        ("{}", ("AB-1234", "AB-1235")),
        ("{}", ("A100", "B100")),
        ("Order online: {} visitors love it", ("SKU 1700000001", "SKU 1700000002")),
        ("ISBN {}", ("978-3-16-148410-0", "978-3-16-148411-7")),
        ("Tuotenumero {}", (48213, 48214)),
        ("商品番号{}です", ("４８２１３", "４８２１４")),
        ("رقم المنتج {}", ("٤٨٢١٣", "٤٨٢١٤")),
        ("Item {}", (2019, 2020)),
        ("Size: {}", ("M", "XL")),
        ("Größe {}", (42, 43)),
        ("A bolt of {} mm", (40, 45)),
        ("Memory: {} GB", (16, 32)),
        ("It comes in {}.", ("red", "blue")),
        ("Цвет: {}", ("индиго", "охра")),
        ("颜色：{}", ("红", "蓝")),
    ],
)
def test_pages_that_differ_only_in_an_identifying_word_are_distinct(line, values, where):
    assert not merged(*((placed(line.format(each), where), "Shop") for each in values))


def test_a_heading_or_a_property_identifies_a_page_with_a_common_title():
    assert not merged((f"Oak table\n{SHARED}", "Shop"), (f"Elm chair\n{SHARED}", "Shop"))
    assert not merged((f"{SHARED}\nWood: oak", "Shop"), (f"{SHARED}\nWood: elm", "Shop"))
    assert merged((f"Tides\n{SHARED}", "News"), (f"Back to the site\nTides\n{SHARED}", "News"))


@pytest.mark.parametrize("where", ["first", "within", "last"])
@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("{}", ("2026-03-04T10:22:01Z", "2026-03-05T11:03:44Z")),
        ("{}", ("Tue, 03 Mar 2026 10:22:01 GMT", "Wed, 01 Apr 2026 09:03:44 GMT")),
        ("Stand: {}", ("4. März 2026, 10:22 Uhr", "5. April 2026, 9:03 Uhr")),
        ("{}", ("March 4, 2026 at 9:15 am", "April 15, 2026 at 10:01 pm")),
        ("{}", ("2026-03-04 10:22:01.123456+00:00", "2026-03-04 10:22:02.654321+00:00")),
        ("{}", ("2026年3月4日 10時22分", "2026年3月5日 11時03分")),
        ("Time {}", (1772619721, 1772619799)),
        ("Generated in {} seconds", (0.48, 0.512)),
        ("Posted {} minutes ago", (115, 117)),
        ("Session: {}", ("a81f3c", "77b0e2")),
        ("{}", ("9f86d081884c7d659a2feaa0c55ad015", "e3b0c44298fc1c149afbf4c8996fb924")),
        ("{}", ("123e4567-e89b-12d3-a456-426614174000", "f47ac10b-58cc-4372-a567-0e02b2c3d479")),
        ("You are visitor number {}", ("10,482", "10,483")),
        ("This page has been read {} times", (482, 483)),
        ("This article: {} views", (482, 483)),
        ("Просмотров: {}", (482, 483)),
        ("あなたは{}人目の訪問者です", (482, 483)),
        ("Served by {}", ("web01", "web02")),
        ("Printed from https://a.example/{}", (4711, 4712)),
    ],
)
def test_copies_may_differ_in_what_changes_with_each_request(line, values, where):
    assert merged(*((placed(f"{line.format(each)}", where), "Tides") for each in values))


def test_each_of_many_products_is_kept_and_a_copy_finds_its_own():
    index = NearDuplicateIndex()
    texts = {f"{SHOP}{at}": f"{SHARED} Article number {10_000 + at}" for at in range(200)}
    assert not any(index.add(url, text, "Shop") for url, text in texts.items())
    for url, text in list(texts.items())[::20]:
        assert index.add(f"{url}?print", f"{text}\n2026-03-04 10:22", "Print: Shop") == url
