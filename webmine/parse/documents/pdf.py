"""PDF, through PDFium."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime

import pypdfium2 as pdfium
from pypdfium2 import raw

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.directives import read_date
from webmine.parse.documents.text import document
from webmine.parse.results import MAX_TEXT_BYTES, Parsed

_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?([+-]\d\d)?'?(\d\d)?")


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
        for number in range(len(pdf)):
            with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
                texts.append(text.get_text_range())
                hrefs += _link_targets(pdf, page)
            if (size := size + len(texts[-1])) > MAX_TEXT_BYTES:
                break
        properties = _properties(pdf)
    parsed = document("\n".join(texts), properties.get("Title", ""), hrefs)
    parsed.date = _date(properties.get("ModDate") or properties.get("CreationDate", ""))
    parsed.meta = {
        key.lower(): properties.get(key, "") for key in ("Author", "Subject", "Keywords")
    }
    return parsed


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
