"""The links of documents, and the parts that stand beside their running text."""

import io
import struct
import zipfile

import olefile
import pytest

from tests.parse.test_documents import hrefs, reason
from tests.support.documents import parse, sample
from webmine.parse.documents.ppt import _records
from webmine.parse.documents.urls import links_of

A, B = "https://a.test/x", "https://b.test/y"


def package(parts, start=None):
    body = io.BytesIO(sample(start) if start else b"")
    with zipfile.ZipFile(body, "a") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return body.getvalue()


def docx(paragraph):
    return package({"[Content_Types].xml": "<a/>", "word/document.xml": f"<p>{paragraph}</p>"})


@pytest.mark.parametrize(
    "text", [f"«{A}»", f"(see ({A}))", f"{A}।", f"【{A}】", f"{A}…", f"詳細は{A}を参照", f"[{A}]"]
)
def test_a_url_ends_before_the_sentence_goes_on(text):
    assert hrefs(parse(text, "text/plain; charset=utf-8")) == [A]


@pytest.mark.parametrize("url", [f"{A}/(S(lit3))/a.aspx", f"{A}?q=ひらがな&x[]=1", f"{A}/東京の川"])
def test_a_url_keeps_its_brackets_and_its_kana(url):
    assert hrefs(parse(f"See {url}.", "text/plain; charset=utf-8")) == [url]


def test_the_first_line_of_a_wrapped_hyperlink_is_no_link():
    found = links_of(f"See https://a.\ntest/x, or https://a.test and {B}\n", [A])
    assert [link[0] for link in found] == [A, "https://a.test", B]


def test_a_url_ends_with_its_cell():
    table = f'Members\nAnn,{A},Bonn\nBob,{B};2,Köln\nEve,"{A},1",Ulm'
    assert hrefs(parse(table, "text/csv")) == [A, f"{B};2", f"{A},1"]
    assert hrefs(parse(f"Ann;{A},1;Bonn", "text/csv")) == [f"{A},1"]


def test_markdowns_links():
    source = f"[![CI]({A})]({B}) [guide](docs/a.md) [top](#top) [t]({{{{base}}}}/t)"
    source += " `[no](code)` [up][1]\n\n[1]: ../b"
    assert hrefs(parse(source, "text/markdown")) == [B, "docs/a.md", "../b", A]


@pytest.mark.parametrize(
    "body",
    [
        sample("tracked.doc"),
        r"{\rtf1 The fee is {\f1\deleted\revauthdel1 2\{5\}}{\revised 30} euros.}",
        r"{\rtf1 The fee is \deleted 25\deleted0 30 \deleted a\\plain\plain euros.}",
    ],
    ids=["doc", "rtf", "rtf without groups"],
)
def test_text_whose_deletion_is_tracked_is_left_out(body):
    assert parse(body, "application/msword").text == "The fee is 30 euros."


@pytest.mark.parametrize(
    "aside",
    [
        r"{\footnote\pard aside}",
        r"{\*\annotation {\b aside}}",
        r"{\headerl aside}{\headerr aside}",
        r"{\shp{\*\shpinst{\shptxt aside}}}",
    ],
)
def test_what_stands_beside_an_rtf_body_follows_it(aside):
    source = rf"{{\rtf1 High{aside} water \{{}}"
    assert parse(source, "application/rtf").text == "High water {\naside"


@pytest.mark.parametrize(
    ("page", "fonts", "text"),
    [
        (1251, r"{\f0\fcharset204 Arial;}", r"\f0 мир"),
        (1252, r"{\f0\fcharset204 Arial;}", r"\plain \'ec\'e8\'f0"),
        (1251, r"{\f0\fnil Arial;}{\f1\fcharset2 Symbol;}", r"\f0 \'ec\'e8\'f0"),
        (1251, r"{\f0\fcharset1 Arial;}", r"\f0 \'ec\'e8\'f0"),
    ],
)
def test_rtf_is_read_in_the_code_page_of_its_font_or_document(page, fonts, text):
    source = rf"{{\rtf1\ansi\ansicpg{page}\deff0{{\fonttbl{fonts}}}{text}}}"
    assert parse(source.encode("cp1251"), "application/rtf").text == "мир"


def test_the_second_byte_of_an_rtf_character_may_be_plain():
    source = r"{\rtf1\ansicpg932 \'83e\'83X\'83g \'95\\}"
    assert parse(source, "application/rtf").text == "テスト 表"


def test_the_cells_of_nested_rtf_tables_are_words():
    assert parse(r"{\rtf1 a\nestcell b\cell c\\cell}", "application/rtf").text == r"a b c\cell"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Библиотека открыта каждый день.", "cp1251"), ("Le café de la bibliothèque.", "cp1252")],
)
def test_word_95_is_read_in_its_code_page(text, encoding):
    body = io.BytesIO(sample("tracked.doc"))
    with olefile.OleFileIO(body, write_mode=True) as storage:
        size = storage.get_size("WordDocument")
        header = struct.pack("<2xH20xII", 0x65, 32, 32 + len(text))
        storage.write_stream("WordDocument", (header + text.encode(encoding)).ljust(size))
    assert parse(body.getvalue(), "application/msword").text == text


def test_a_charts_labels_are_text_and_its_numbers_are_not():
    cells = "<strCache><v>Ebb</v><v>Flood</v></strCache><numCache><v>3</v></numCache>"
    chart = {"ppt/charts/chart1.xml": f"<chart><p><t>Tides</t></p>{cells}</chart>"}
    assert parse(package(chart, "slides.pptx"), None).text.endswith("\nTides\nEbb\nFlood")


def test_a_cells_comment_is_text():
    notes = "<l><comment><t>Ebb</t></comment><comment><t>Flood</t></comment></l>"
    text = parse(package({"xl/comments1.xml": notes}, "sheet.xlsx"), None).text
    assert text.endswith("\nEbb\nFlood")


def test_an_rtf_path_is_no_deletion():
    assert parse(r"{\rtf1 In C:\\deleted files}", "application/rtf").text == r"In C:\deleted files"


def test_an_rtf_link_loses_its_escapes():
    source = r"""{\rtf1{\field{\*\fldinst HYPERLINK "/stra\u223\'dfe"}{\fldrslt Weg}}}"""
    assert hrefs(parse(source, "application/rtf")) == ["/straße"]


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Q&A", "Q&A"),
        ("Caf&eacute;&nbsp;1", "Café 1"),
        ("a\x0bb", "ab"),
        ("A&lt;I>", "A<I>"),
        ("A &lt;a href='/'>cut", "A cut"),
    ],
)
def test_a_fault_in_a_feed_spoils_no_later_item(title, shown):
    parsed = parse(
        f"<rss><channel><item><title>{title}</title></item><item><link>/?p=3&amp;q=4</link>"
        "<description>&lt;p>Hello&lt;/p></description></item></channel></rss>"
    )
    assert (parsed.text, hrefs(parsed)) == (f"{shown}\nHello", ["/?p=3&q=4"])


def test_a_feeds_date_may_be_dublin_cores():
    date = "<date xmlns='http://purl.org/dc/elements/1.1/'>2024-05-06</date>"
    assert f"{parse(f'<rss><channel>{date}</channel></rss>').date:%F}" == "2024-05-06"


def test_a_feeds_item_has_its_summary_and_its_permalink():
    parsed = parse(
        '<rss xmlns:m="http://search.yahoo.com/mrss/"><channel><item><m:content><m:credit>Ann'
        f"</m:credit></m:content><description><![CDATA[R&D]]></description><guid>{A}</guid></item>"
        f'<item><guid isPermaLink="false">{B}</guid></item></channel></rss>'
    )
    assert (parsed.text, hrefs(parsed)) == ("R&D", [A])


@pytest.mark.parametrize(
    "between", ["<ptab/>", "<cNvSpPr/>", "<moveFrom><t>gone</t></moveFrom><tab/>"]
)
def test_words_parts_stay_apart(between):
    assert parse(docx(f"<t>left</t>{between}<t>right</t>")).text == "left right"


def test_a_simple_field_is_a_link():
    field = f"<fldSimple instr='HYPERLINK \"{A}\"'><t>here</t></fldSimple>"
    assert hrefs(parse(docx(field))) == [A]


def test_opendocuments_notes_and_comments_join_no_words():
    content = (
        '<d xmlns:dc="http://purl.org/dc/elements/1.1/"><body><p>tide<note><note-citation>1'
        "</note-citation><p>Low</p></note> moon<annotation><dc:creator>Ann</dc:creator>"
        "<dc:date>2024-01-01</dc:date><p>Full</p></annotation></p></body></d>"
    )
    body = package({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})
    assert parse(body).text.split() == ["tide", "Low", "moon", "Full"]


def test_a_sheets_text_box_is_read():
    body = package({"xl/drawings/drawing9.xml": "<p><t>Draft</t></p>"}, "sheet.xlsx")
    assert parse(body).text.endswith("\nDraft")


def test_a_workbook_with_a_password_is_encrypted():
    body = sample("sheet.xls")
    second_record = body.index(b"\x09\x08\x10\0") + 20
    assert reason(body[:second_record] + b"\x2f\0" + body[second_record + 2 :]) == "encrypted"


def test_slides_are_read_without_masters_and_past_a_false_container():
    def record(kind, content, options=0):
        return struct.pack("<HHI", options, kind, len(content)) + content

    def sheet(kind, first_field, text, before=b""):
        atom = record(kind + 1, struct.pack("<I", first_field))
        return record(kind, atom + before + record(0x0FA8, text), 0xF)

    stream = sheet(0x03F0, 1 << 31, b"notes master") + sheet(0x03EE, 2, b"title master")
    stream += sheet(0x03EE, 1, b"slide", record(0x0428, b"\x7e" * 20, 0xF))
    stream += sheet(0x03F0, 256, b"notes")
    assert [text for kind, _, text in _records(stream) if kind == 0x0FA8] == [b"slide", b"notes"]


def test_a_video_feed_keeps_its_descriptions():
    group = "<m:group><m:description>About tides</m:description></m:group>"
    names = 'xmlns="http://www.w3.org/2005/Atom" xmlns:m="http://search.yahoo.com/mrss/"'
    feed = f"<feed {names}><title>Films</title><entry><title>Ebb</title>{group}</entry></feed>"
    assert parse(feed, "application/xml").text == "Films\nEbb\nAbout tides"
