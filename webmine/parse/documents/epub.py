"""EPUB 2 and 3: a ZIP file of XHTML chapters, with a package document that lists them."""

from __future__ import annotations

import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from urllib.parse import unquote
from zipfile import BadZipFile

from lxml import etree

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.directives import read_date
from webmine.parse.documents.office import OfficePackage
from webmine.parse.documents.text import describe_with, document
from webmine.parse.encoding import decode
from webmine.parse.html import read_html
from webmine.parse.results import MAX_TEXT_BYTES, Parsed
from webmine.parse.xhtml import as_html

_ENCRYPTION = "META-INF/encryption.xml"
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_READING = re.compile(r"<(r[tp])(?:\s[^<>]*)?>[^<]*</\1>")
_ABSOLUTE = re.compile(r"(?:https?|ftp)://", re.IGNORECASE)


def parse_epub(fetch: Fetch) -> Parsed:
    package = OfficePackage(fetch.body)
    root_file = package.tree("META-INF/container.xml", recover=True).find(".//{*}rootfile")
    if root_file is None:
        raise ParseError("broken", "the book names no package document")
    path = root_file.get("full-path", "")
    book = package.tree(path, recover=True)
    texts: list[str] = []
    hrefs: list[str] = []
    headings: list[str] = []
    size = 0
    for chapter in _chapters(package, book, posixpath.dirname(path)):
        texts.append(chapter.full_text)
        headings += chapter.headings
        hrefs += [link[0] for link in chapter.links if _ABSOLUTE.match(link[0])]
        if (size := size + len(chapter.full_text)) > MAX_TEXT_BYTES:
            break
    if not texts:
        raise ParseError("broken", "the book has no chapter in it")
    parsed = document("\n".join(texts), next(_stated(book, "title"), ""), hrefs)
    parsed.headings = headings
    _describe(parsed, book)
    return parsed


def _chapters(package: OfficePackage, book: etree._Element, folder: str) -> Iterator[Parsed]:
    """Yield the undamaged chapters in reading order, each once."""
    present = set(package.names(".*"))
    locked: set[str] = set()
    # Fonts are listed here too, in books that anyone can read.
    with suppress(etree.XMLSyntaxError):
        locked.update(unquote(each.get("URI", "")) for each in package.elements(_ENCRYPTION))
    files = {
        item.get("id"): posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))
        for item in book.iterfind("{*}manifest/{*}item")
        if "html" in item.get("media-type", "html")
    }
    spine = (files.get(each.get("idref"), "") for each in book.iterfind("{*}spine/{*}itemref"))
    names = [name for name in dict.fromkeys(spine) if name in present]
    if locked.intersection(names):
        raise ParseError("encrypted", "the book is protected by DRM")
    package.check_size(names)
    for name in names:
        try:
            data = package.start(name, 4 * MAX_TEXT_BYTES)
        except (BadZipFile, zlib.error):
            continue
        markup = decode(data, None, markup=True).text
        yield read_html(_READING.sub("", as_html(markup)))


def _describe(parsed: Parsed, book: etree._Element) -> None:
    summary = read_html(next(_stated(book, "description"), "")).full_text
    describe_with(
        parsed,
        author=", ".join(_stated(book, "creator")),
        description=summary,
        keywords=", ".join(_stated(book, "subject")),
    )
    parsed.license = next(_stated(book, "rights"), "")
    parsed.published = _day(next(_stated(book, "date"), ""))
    parsed.date = read_date(book.findtext(".//{*}meta[@property='dcterms:modified']"))
    reservation = book.findtext(".//{*}meta[@property='tdm:reservation']") or ""
    parsed.opted_out = reservation.strip() == "1"


def _stated(book: etree._Element, name: str) -> Iterator[str]:
    return filter(None, ((each.text or "").strip() for each in book.iter(_DUBLIN_CORE + name)))


def _day(value: str) -> datetime | None:
    """A book's date may be a year or a month alone. Calibre writes the year 101 for none."""
    date = read_date(value + "-01-01"[len(value) - 4 :] if len(value) in (4, 7) else value)
    return date if date and date.year > 1000 else None
