"""PDF, through PDFium."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.directives import read_date
from webmine.parse.documents.pdfbidi import RIGHT_TO_LEFT, reading_order
from webmine.parse.documents.pdfclusters import CLUSTERED, drawing_order
from webmine.parse.documents.pdfletters import ACCENT, mended
from webmine.parse.documents.pdfwords import join_broken_words
from webmine.parse.documents.text import describe_with, document, tidy
from webmine.parse.results import MAX_TEXT_BYTES, Parsed

_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?([+-]\d\d)?'?(\d\d)?")
_PROPERTIES = ("Author", "Subject", "Keywords")
_TEXT_FIELDS = (
    raw.FPDF_FORMFIELD_TEXTFIELD,
    raw.FPDF_FORMFIELD_COMBOBOX,
    raw.FPDF_FORMFIELD_LISTBOX,
)
_PASSWORD = 1 << 13
_MAX_DAMAGED_PAGES = 100


def parse_pdf(fetch: Fetch) -> Parsed:
    try:
        pdf = pdfium.PdfDocument(fetch.body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ParseError("encrypted", "the PDF needs a password") from None
        raise
    texts: list[str] = []
    hrefs: list[str] = []
    size = 0
    with closing(pdf):
        if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
            pdf.init_forms()
        for page in filter(None, _pages(pdf)):
            with closing(page), closing(page.get_textpage()) as text:
                texts.append("\n".join([_text(text), *_filled_in(pdf, page)]))
                hrefs += _link_targets(pdf, page)
            if (size := size + len(texts[-1])) > MAX_TEXT_BYTES:
                break
        properties = _properties(pdf)
    joined, other_readings = join_broken_words("\n".join(texts))
    parsed = document(joined, properties.get("Title", ""), hrefs)
    if other_readings:
        parsed.full_text = f"{parsed.text}\n{tidy(' '.join(other_readings))}"
    parsed.published = _date(properties.get("CreationDate", ""))
    parsed.date = _date(properties.get("ModDate", ""))
    describe_with(parsed, **{key.lower(): properties.get(key, "") for key in _PROPERTIES})
    return parsed


def page_texts(body: bytes) -> Iterator[str]:
    """Yield the text of each page of a PDF that has been parsed before."""
    with closing(pdfium.PdfDocument(body)) as pdf:
        for page in _pages(pdf):
            if page is None:
                yield ""
                continue
            with closing(page), closing(page.get_textpage()) as text:
                yield _text(text)


def _pages(pdf: pdfium.PdfDocument) -> Iterator[pdfium.PdfPage | None]:
    """Yield each page, or None for a damaged one. Raise an error if all are damaged."""
    damaged = tried = 0
    # A file may claim a million pages, and each that is missing costs a search.
    while tried < len(pdf) and damaged < _MAX_DAMAGED_PAGES:
        try:
            page = pdf[tried]
        except pdfium.PdfiumError:
            page, damaged = None, damaged + 1
        tried += 1
        yield page
    if damaged == tried:
        raise pdfium.PdfiumError("No page can be read.")


def _text(page: pdfium.PdfTextPage) -> str:
    text: str = page.get_text_range()
    backwards, clustered = len(RIGHT_TO_LEFT.findall(text)), len(CLUSTERED.findall(text))
    if clustered > max(backwards, len(ACCENT.findall(text))):
        return drawing_order(page)
    return reading_order(page) if backwards else mended(text, page)


def _filled_in(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    """Yield the values of a page's form fields, and text that was typed onto the page."""
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        shown = not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        value = ""
        if shown and kind == raw.FPDF_ANNOT_FREETEXT:
            value = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif shown and kind == raw.FPDF_ANNOT_WIDGET:
            value = _field_value(pdf, annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        yield value


def _field_value(pdf: pdfium.PdfDocument, widget: Any) -> str:
    if not (form := pdf.formenv):
        # An XFA form, or pages cut from a form. A button's value is a name, not a string.
        is_text = raw.FPDFAnnot_GetValueType(widget, b"V") == raw.FPDF_OBJECT_STRING
        return _string(raw.FPDFAnnot_GetStringValue, widget, b"V") if is_text else ""
    is_text = raw.FPDFAnnot_GetFormFieldType(form, widget) in _TEXT_FIELDS
    if not is_text or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(read: Callable[..., int], *arguments: Any) -> str:
    size = read(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    read(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _properties(pdf: pdfium.PdfDocument) -> dict[str, str]:
    try:
        return dict(pdf.get_metadata_dict())
    except UnicodeDecodeError:
        return {}


def _link_targets(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(pdf, action, None, 0)):
            target = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, target, size)
            yield target.value.decode(errors="replace")


def _date(value: str) -> datetime | None:
    if not (match := _DATE.match(value)):
        return None
    day, time, hours, minutes = match.groups()
    return read_date(f"{day}T{time or '000000'}{hours or '+00'}{minutes or '00'}")
