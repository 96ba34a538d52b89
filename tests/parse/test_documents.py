import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.documents import SAMPLES, edited, fetched, parse, sample
from webmine.errors import ParseError, UsageError
from webmine.parse.documents import office
from webmine.parse.mediatypes import media_type
from webmine.parse.results import MAX_TEXT_BYTES, Parsed


def hrefs(parsed):
    return [link[0] for link in parsed.links]


def reason(*arguments, **options):
    with pytest.raises(ParseError) as caught:
        parse(*arguments, **options)
    return caught.value.reason


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_text_title_and_links_whatever_its_label(name):
    parsed = parse(sample(name), "text/html", name="get?id=4")
    assert parsed.title == "Bücherei handbook"
    assert parsed.text.startswith("Lending rules\nThe quokka may borrow three books. Größe, библи")
    assert "図書館" in parsed.text
    assert {"left", "right"} <= set(parsed.text.split())
    assert "HYPERLINK" not in parsed.text
    assert "Click to edit" not in parsed.text
    assert set(hrefs(parsed)) == {"https://example.org/rules"}
    assert parsed.full_text == parsed.text


@pytest.mark.parametrize("name", ["sheet.xls", "sheet.xlsx", "sheet.ods"])
def test_cells_read_as_they_are_shown(name):
    assert "left right 42 0.1 2024-02-29" in " ".join(parse(sample(name)).text.split())


def test_a_sheet_that_reaches_the_far_corner_still_gives_its_words():
    body = edited("sheet.xlsx", "xl/worksheets/sheet1.xml", b'ref="A1:E3"', b'ref="A1:XFD1048576"')
    assert "quokka" in parse(body).text


def test_a_text_box_is_read_once():
    run = b"<w:p><w:r><w:t>boxed</w:t></w:r></w:p>"
    box = b"<mc:Choice>%s</mc:Choice><mc:Fallback>%s</mc:Fallback>" % (run, run)
    body = edited("letter.docx", "word/document.xml", b"<w:body>", b"<w:body>" + box)
    assert parse(body).text.count("boxed") == 1


def test_nutch_documents(shared_data):
    folder = shared_data / "nutch"
    for row in map(json.loads, (folder / "documents.jsonl").read_text().splitlines()):
        parsed = parse((folder / row["input"]).read_bytes(), None)
        assert parsed.content_type == row["content_type"]
        expected, text = row["expected"], " ".join(parsed.text.split())
        assert text
        if "embedded" in row["input"]:  # Embedded objects are not read.
            expected = {"text_contains": ["embed_0"]}
        assert all(words in text for words in expected.get("text_contains", ()))
        assert text.startswith(expected.get("text_starts_with", ""))
        assert text == expected.get("text_equals", text)
        assert parsed.title == expected.get("title", parsed.title)
        for key in expected.keys() & {"keywords", "subject"}:
            assert parsed.meta[key] == expected[key]
        for key in expected.keys() & {"outlink_set", "entry_urls"}:
            assert sorted(hrefs(parsed)) == sorted(expected[key])
    reference = (folder / "documents/ootest.txt").read_text("utf-8-sig").replace("?????", "")
    found = parse((folder / "documents/ootest.odt").read_bytes()).text
    assert set(reference.split()) <= set(found.split())


def test_nutch_links_in_plain_text(shared_data):
    for line in (shared_data / "nutch/outlinks-plaintext.jsonl").read_text().splitlines():
        row = json.loads(line)
        assert hrefs(parse(row["input"], "text/plain")) == row["expected"]


def test_plain_text_is_named_after_its_file_and_its_urls_lose_punctuation():
    text = "Größe\r\n\r\nsee (http://a.org/x), http://a.org/B_(c). [d](http://a.org/d)"
    parsed = parse(text.encode("utf-16"), None, name="my%20notes.txt")
    assert (parsed.title, parsed.text[:9]) == ("my notes.txt", "Größe\nsee")
    assert hrefs(parsed) == ["http://a.org/x", "http://a.org/B_(c)", "http://a.org/d"]


def test_atom_feed():
    parsed = parse(
        """\n<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>
        <updated>2024-03-01T12:00:00+01:00</updated><entry><title>First</title>
        <link href="/1"/><link rel="enclosure" href="/1.mp3"/>
        <content type="html">&lt;p>Fish &amp;amp; chips&lt;/p></content></entry></feed>"""
    )
    assert (parsed.title, parsed.text) == ("News", "News\nFirst\nFish & chips")
    assert parsed.links == [("/1", "First", False, "")]
    assert parsed.date == datetime(2024, 3, 1, 11, tzinfo=UTC)


def test_xml_does_not_expand_entities(tmp_path):
    (tmp_path / "note").write_text("private")
    body = (
        f'<!DOCTYPE r [<!ENTITY x SYSTEM "{(tmp_path / "note").as_uri()}">]>'
        '<r><title>Stock</title><item href="more.xml">bolts &x;</item></r>'
    )
    parsed = parse(body, "application/xml")
    assert (parsed.title, parsed.text, hrefs(parsed)) == ("Stock", "Stock\nbolts", ["more.xml"])


@pytest.mark.parametrize(
    ("body", "header", "name", "expected"),
    [
        ("<!DOCTYPE html><p>Not found", "application/pdf", "a.pdf", "text/html"),
        ("<table><tr><td>1", "application/vnd.ms-excel", "a.xls", "text/html"),
        ("a,b\n1,2", "application/vnd.ms-excel", "a.csv", "text/plain"),
        ("<p>Hello", None, "page", "text/html"),
        ("<br><b>Warning</b>", "charset=utf-8", "a.php", "text/html"),
        ("tide: high", "", "a.yaml", "text/plain"),
        ("<p>Hello", "text/html charset=utf-8", "page", "text/html"),
        ("# Hello", "charset=utf-8;text/markdown", "page", "text/markdown"),
        ("<p> starts a paragraph", "text/plain", "a", "text/plain"),
        ("Hello", "TEXT/HTML; charset=utf-8", "a.txt", "text/html"),
        ("# Hello", "application/octet-stream", "A.MD", "text/markdown"),
        ("Hello", None, "README", "text/plain"),
        ('<?xml version="1.0"?><!-- c --><rss>', "text/html", "a", "application/rss+xml"),
        ("<stock/>", None, "a", "application/xml"),
        (b"\x89PNG\r\n\x1a\n", "text/html", "a", "image/png"),
        (bytes(range(256)), "text/plain", "a.txt", "application/octet-stream"),
    ],
)
def test_bytes_decide_the_type_then_header_then_suffix(body, header, name, expected):
    assert media_type(fetched(body, header, name=name)) == expected


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("text/html; charset=iso-8859-1", "text/html; charset=koi8-r"),
        ("text/plain; charset=koi8-r", "text/html"),
    ],
)
def test_the_last_content_type_overrules(first, last):
    parsed = parse("<p>мир".encode("koi8-r"), last, headers=[("Content-Type", first)])
    assert (parsed.text, parsed.encoding_source) == ("мир", "header")


def test_reasons(monkeypatch):
    assert reason(sample("encrypted.pdf")) == "encrypted"
    entry = b"<manifest:file-entry"
    locked = edited(
        "letter.odt", "META-INF/manifest.xml", entry, b"<manifest:encryption-data/>" + entry
    )
    assert reason(locked) == "encrypted"
    word = bytearray(sample("letter.doc"))
    word[word.index(b"\xec\xa5") + 11] |= 1
    assert reason(bytes(word)) == "encrypted"
    assert reason(sample("letter.pdf")[:500]) == "broken"
    assert reason(sample("letter.docx")[:500], None, name="a.docx") == "broken"
    assert reason(sample("letter.pdf")[:500], truncated=True) == "too-large"
    assert reason("p {}", "text/css") == "unsupported-type"
    assert reason("<svg/>", None) == "unsupported-type"
    monkeypatch.setattr(office, "MAX_UNPACKED_BYTES", 1000)
    assert reason(sample("letter.docx")) == "too-large"


def test_damaged_properties_do_not_cost_the_text():
    body = sample("letter.doc")
    title = body.index("Bücherei handbook".encode())
    endless_list = b"\x1e\x10\0\0\xff\xff\xff\x7f"
    parsed = parse(body[: title - 8] + endless_list + body[title:])
    assert (parsed.title, "quokka" in parsed.text) == ("Lending rules", True)


def test_long_text_is_cut_between_characters():
    parsed = parse("図" * (MAX_TEXT_BYTES // 3 + 10), "text/plain; charset=utf-8")
    assert parsed.text == parsed.full_text == "図" * (MAX_TEXT_BYTES // 3)


def read_json(fetch):
    return json.loads(fetch.body)


def read_broken_link(fetch):
    return Parsed(text="a", links=[("/b\ud800", "c\ud800", True, "d\ud800")])


def test_no_part_of_a_link_has_a_lone_surrogate():
    own = {"PARSERS": {"application/json": f"{__name__}:read_broken_link"}}
    assert parse("{}", "application/json", settings=own).links == [("/b?", "c?", True, "d?")]


def test_a_parser_of_ones_own():
    own = {"PARSERS": {"application/*json": f"{__name__}:read_json", "application/pdf": ""}}
    body = '{"title": "T", "text": "a \\ud800", "links": ["/b"], "date": "2024-01-02"}'
    parsed = parse(body, "application/ld+json", settings=own)
    assert (parsed.title, parsed.full_text, hrefs(parsed)) == ("T", "a ?", ["/b"])
    assert parsed.date == datetime(2024, 1, 2, tzinfo=UTC)
    assert parse('"words"', "application/json", settings=own).text == "words"
    for bad in ("{", '{"text": 5}', '{"colour": 1}'):
        assert reason(bad, "application/json", settings=own) == "broken"
    assert reason(sample("letter.pdf"), settings=own) == "unsupported-type"
    with pytest.raises(UsageError, match="WEBMINE_PARSERS names"):
        parse("", settings={"PARSERS": {"a/b": "no.such"}})


@settings(max_examples=150)
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=True))
def test_a_damaged_document_gives_storable_text_or_a_reason(name, chance):
    body = bytearray(sample(name))
    for _ in range(chance.choice((1, 5, 50))):
        body[chance.randrange(len(body))] = chance.randrange(256)
    with suppress(ParseError):
        parsed = parse(bytes(body), None, name=name)
        assert json.dumps([parsed.title, parsed.text, parsed.links], ensure_ascii=False).encode()
