"""Titles, properties and whole words of PDF, Word and EPUB files."""

import io
import json
import zipfile
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.documents import edited, parse, pdf_of_pages, sample
from webmine.errors import ParseError
from webmine.parse.documents.pdf import page_texts
from webmine.parse.documents.pdfwords import join_broken_words


def pdf(*lines, info="", fields=(), alphabet=""):
    """A page of Helvetica. A line is text, or the array of a TJ operator.

    The letters of *alphabet* are read for a, b, c and so on.
    """
    shown = "".join(f"[{each if each[0] == '(' else f'({each})'}] TJ T* " for each in lines)
    content = f"BT /F 12 Tf 14 TL 50 700 Td {shown}ET"
    annotations = " ".join(f"{7 + number} 0 R" for number in range(len(fields)))
    font = "/Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding/ToUnicode 6 0 R"
    codes = "".join(f"<{code:x}> <{ord(each):04x}> " for code, each in enumerate(alphabet, 97))
    cmap = f"{len(alphabet)} beginbfchar {codes}endbfchar"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{annotations}]>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[{annotations}]"
        f"/Resources<</Font<</F <<{font}>>>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        f"<<{info}>>",
        f"<</Length {len(cmap)}>>stream\n{cmap}\nendstream",
        *(f"<</Type/Annot/Rect[50 50 200 70]{each}>>" for each in fields),
    ]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 5 0 R>>\n%%EOF".encode("cp1252")


@pytest.mark.parametrize(
    "title",
    [
        "MARSH_A5_print-v3.indd",
        "MARSH_A5_print-v3",
        "Layout 1",
        "Sheet1",
        "No Slide Title",
        "Document1",
        "final report.ODT",
        "Microsoft Word - marsh",
        r"C:\\Users\\ann\\marsh",
        "about:blank",
    ],
)
def test_a_title_that_a_program_left_gives_way_to_the_first_line(title):
    assert parse(pdf("Marsh plants", "Glasswort", info=f"/Title({title})")).title == "Marsh plants"


@pytest.mark.parametrize("line", ["W", "- 2 -", "17.05.2023", "Page 1 of 3"])
def test_a_first_line_that_names_nothing_gives_way_to_the_files_name(line):
    assert parse(pdf(line, "Glasswort"), name="marsh.pdf").title == "marsh.pdf"


@pytest.mark.parametrize(
    "title", ["Learning Node.js", "1984", "Book 12", "The pthread_create call"]
)
def test_a_real_title_stays(title):
    assert parse(pdf("Marsh plants", info=f"/Title({title})")).title == title


@pytest.mark.parametrize(
    ("header", "title"),
    [
        ('attachment; filename="Tide table.txt"', "Tide table.txt"),
        ("inline; filename=a.txt; filename*=UTF-8''Gr%C3%B6%C3%9Fe.txt", "Größe.txt"),
        ('attachment; filename="../../tides.txt"', "tides.txt"),
        ("attachment", "get.php"),
    ],
)
def test_an_untitled_download_is_named_as_a_browser_would_save_it(header, title):
    headers = [("Content-Disposition", header)]
    assert parse("High water", "text/plain", name="get.php?id=7", headers=headers).title == title


def test_properties_give_author_description_and_dates():
    info = "/Author(Ann Reed)/Subject(A field guide)/CreationDate(D:20200102)/ModDate(D:20210304)"
    parsed = parse(pdf("Marsh plants", info=info))
    assert (parsed.author, parsed.description) == ("Ann Reed", "A field guide")
    assert (parsed.published.year, parsed.date.year) == (2020, 2021)
    assert parse(pdf("Marsh plants", info="/Author(Administrator)")).author == ""


@pytest.mark.parametrize("suffix", ["doc", "docx", "odt", "rtf"])
def test_word_processors_give_author_and_day(suffix):
    parsed = parse(sample(f"letter.{suffix}"))
    assert (parsed.author, str(parsed.published.date())) == ("Library", "2013-12-23")


def test_a_hyphen_at_the_end_of_a_line_is_read_both_ways_where_in_doubt():
    parsed = parse(pdf("It is salt-", "resistant and com-", "mon in North-", "Holland."))
    assert parsed.text == "It is salt-resistant and common in North-Holland."
    assert parsed.full_text == f"{parsed.text}\nsaltresistant com-mon"


def test_the_documents_other_words_decide_a_hyphen():
    lines = ("An inter-", "national co-", "op, international as any co-op, and trans-", "parent.")
    expected = "An international co-op, international as any co-op, and transparent."
    assert parse(pdf(*lines)).text == expected


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("(Schl) -110 (¨) 445 (ussel)", "Schlüssel"),
        ("(d) -110 (´) 445 (ecembre, gar) -80 (¸) 415 (con)", "décembre, garçon"),
        ("(e) 445 (´) -110 (clair)", "éclair"),
        ("Schl¨ussel", "Schlüssel"),
        ("(Verfugung) 2669 (¨)", "Verfügung"),
        ("It´s `ls` and d´un", "It´s `ls` and d´un"),
    ],
)
def test_an_accent_goes_on_the_letter_under_it(line, text):
    assert parse(pdf(line)).text == text


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("(T) -300 (I) -300 (D) -300 (E) -800 (M) -300 (A) -300 (P)", "TIDE MAP"),
        ("(AX) -300 (BX) -300 (CX) -300 (DX)", "AX BX CX DX"),
        ("A B C D", "A B C D"),
    ],
)
def test_a_letter_spaced_heading_is_words(line, text):
    assert parse(pdf(line)).text == text


def test_a_raised_number_is_no_part_of_a_word():
    line = "(sha256 of radium)] TJ 5 Ts [(23"
    assert parse(pdf(line + ")")).text == "sha256 of radium 23"


def test_a_unicode_hyphen_ends_a_line_too():
    assert join_broken_words("com\u2010\r\nmon")[0] == "common"


def test_right_to_left_text_printed_by_chromium_is_in_reading_order():
    lines = parse(sample("right-to-left.pdf")).text.splitlines()
    assert lines == [
        "تفتح المكتبة العامة أبوابها للقراء كل يوم، ولا تغلق إلا في الأعياد.",
        "السلام في عام 2024 مع Python Linux للأطفال",
        "הספרייה פתוחה היום לכל הקוראים (כולם).",
        "کتابخانه عمومی هر روز باز است",
        "The words مكتبة عامة mean public library.",
    ]


def test_letters_that_chromium_draws_as_clusters_stay_whole_words():
    assert parse(sample("clusters.pdf")).text.splitlines() == [
        "पुस्तकालय हर दिन खुला रहता है, छुट्टियों में नहीं।",
        "நூலகம் தினமும் திறந்திருக்கும்",
        "ห้องสมุดอยู่ใกล้ร้านกาแฟ",
        "The office lends किताबें in 2024.",
        "جاء القارئ من العالم الواسع بالكتاب والقانون",
    ]


def test_one_printed_space_does_not_make_persian_words_run_together():
    line = "(ab) -200 (cd) -200 " * 2 + "(ab cd)"
    assert parse(pdf(line, alphabet="رسزم")).text == "مز سر مز سر مز سر"


def test_a_narrow_gap_parts_a_persian_cell_from_a_number():
    assert parse(pdf("(ab cd) -200 (12)", alphabet="رسزم")).text == "12 مز سر"


def test_a_narrow_gap_parts_a_hindi_cell_from_a_number():
    line = "(ab )] TJ [(c)] TJ [(d)] TJ [-250 (23)"
    assert parse(pdf(line, alphabet="कमघर")).text == "कम घर 23"


def test_filled_form_fields_are_text():
    fields = [
        "/Subtype/Widget/FT/Tx/T(name)/V(Ann Reed)",
        "/Subtype/Widget/FT/Ch/Ff 131072/T(boat)/V(canoe)/Opt[(canoe)(kayak)]",
        "/Subtype/Widget/FT/Btn/T(member)/V/Yes",
        "/Subtype/Widget/FT/Tx/Ff 8192/T(password)/V(secret)",
        "/Subtype/Widget/FT/Tx/F 2/T(hidden)/V(token)",
        "/Subtype/FreeText/Contents(typed)",
    ]
    assert parse(pdf("Permit", fields=fields)).text == "Permit\nAnn Reed\ncanoe\ntyped"


def test_ruby_readings_do_not_break_a_word():
    ruby = "<w:r><w:ruby><w:rt><w:r><w:t>{}</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>{}</w:t></w:r>"
    ruby += "</w:rubyBase></w:ruby></w:r>"
    word = f"<w:body><w:p>{ruby.format('さん', '桟')}{ruby.format('ばし', '橋')}</w:p>"
    body = edited("letter.docx", "word/document.xml", b"<w:body>", word.encode())
    assert parse(body).text.startswith("桟橋\n")
    field = "\x13EQ \\o\\ad(\\s\\up 9(さんばし),桟橋)\x15"
    old = "The quokka may borrow three books."[: len(field)]
    body = sample("letter.doc").replace(old.encode("utf-16-le"), field.encode("utf-16-le"))
    assert "\n桟橋" in parse(body).text
    ruby = "<text:ruby><text:ruby-base>{}</text:ruby-base><text:ruby-text>{}</text:ruby-text>"
    ruby += "</text:ruby>"
    word = ruby.format("桟", "さん") + ruby.format("橋", "ばし")
    assert (
        "The 桟橋 may" in parse(edited("letter.odt", "content.xml", b"quokka", word.encode())).text
    )


PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>The Marsh</dc:title>
<dc:creator>Ann Reed</dc:creator><dc:creator>Bo Sedge</dc:creator><dc:date>1998</dc:date>
<dc:description>&lt;p&gt;A field guide&lt;/p&gt;</dc:description><dc:rights>CC0</dc:rights>
<meta property="dcterms:modified">2021-03-04T00:00:00Z</meta></metadata>
<manifest><item id="a" href="text/a%20b.xhtml" media-type="application/xhtml+xml"/>
<item id="z" href="../z.xhtml" media-type="application/xhtml+xml"/></manifest>
<spine><itemref idref="z"/><itemref idref="lost"/><itemref idref="a"/><itemref idref="z"/></spine>
</package>"""


def epub(locked="book/font.otf", mimetype="mimetype", package=PACKAGE):
    parts = {
        mimetype: "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/p.opf"/></container>',
        "META-INF/encryption.xml": f'<encryption><CipherReference URI="{locked}"/></encryption>',
        "book/p.opf": package,
        "book/text/a b.xhtml": "<p><ruby>桟<rt>さん</rt>橋<rt>ばし</rt></ruby></p>".encode(
            "utf-16"
        ),
        "z.xhtml": "<html><head><title/></head><body><h1>Größe</h1><p>See <a href='a.xhtml'>a</a>"
        " and <a href='https://example.org/tides'>tides</a>.</p></body></html>",
    }
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return result.getvalue()


@pytest.mark.parametrize("mimetype", ["mimetype", "misplaced"])
def test_a_book_is_read_in_the_order_of_its_spine(mimetype):
    parsed = parse(epub(mimetype=mimetype), "application/zip")
    assert (parsed.content_type, parsed.title) == ("application/epub+zip", "The Marsh")
    assert parsed.text == "Größe\nSee a and tides.\n桟橋"
    assert [link[0] for link in parsed.links] == ["https://example.org/tides"]
    stated = (parsed.author, parsed.description, parsed.license)
    assert stated == ("Ann Reed, Bo Sedge", "A field guide", "CC0")
    assert (parsed.published, parsed.date.year) == (datetime(1998, 1, 1, tzinfo=UTC), 2021)


def test_a_book_with_drm_is_encrypted():
    with pytest.raises(ParseError) as caught:
        parse(epub(locked="z.xhtml"))
    assert caught.value.reason == "encrypted"


@pytest.mark.parametrize("title", ["Reed & Sedge", "Reed&nbsp;Sedge", "Reed\vSedge"])
def test_a_book_with_a_malformed_title_is_read(title):
    parsed = parse(epub(package=PACKAGE.replace("The Marsh", title)))
    assert parsed.title.startswith("Reed")
    assert parsed.text == parse(epub()).text


def test_a_book_with_a_malformed_list_of_encrypted_files_is_read():
    assert parse(epub(locked="<")).text == parse(epub()).text


@pytest.mark.parametrize("prolog", [b"<!-- made by a script -->", b"<?mso-application x?>"])
def test_a_part_may_begin_with_a_comment_or_an_instruction(prolog):
    body = edited("letter.docx", "word/document.xml", b"<w:document", prolog + b"<w:document")
    assert parse(body).text == parse(sample("letter.docx")).text


def test_a_damaged_chapter_is_left_out():
    body = epub().replace(b"<h1>", b"<h2>")
    assert parse(body).text == "桟橋"
    with pytest.raises(ParseError, match="no chapter"):
        parse(body.replace("ruby".encode("utf-16-le"), b"damaged!"))


def test_a_damaged_page_is_left_out_and_keeps_its_number():
    body = pdf_of_pages(["one"], ["two"], ["three"]).replace(b" 5 0 R", b" 99 0 R")
    assert parse(body).text == "one\nthree"
    assert list(page_texts(body)) == ["one", "", "three"]


def test_missing_pages_are_not_looked_for_without_end():
    body = pdf_of_pages(["one"]).replace(b"/Count 1", b"/Count 999999")
    assert list(page_texts(body)) == ["one"] + [""] * 100


def test_a_pdf_with_no_readable_page_is_broken():
    with pytest.raises(ParseError, match="broken"):
        parse(pdf_of_pages(["one"]).replace(b"[3 0 R", b"[99 0 R"))


@settings(max_examples=60)
@given(
    st.sampled_from([epub(), sample("right-to-left.pdf"), sample("clusters.pdf")]),
    st.randoms(use_true_random=True),
)
def test_damage_gives_storable_text_or_a_reason(body, chance):
    body = bytearray(body)
    for _ in range(chance.choice((1, 5))):
        body[chance.randrange(len(body))] = chance.randrange(256)
    with suppress(ParseError):
        parsed = parse(bytes(body), None)
        assert json.dumps([parsed.title, parsed.full_text], ensure_ascii=False).encode()
