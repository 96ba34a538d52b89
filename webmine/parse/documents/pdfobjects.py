"""A PDF page's single characters and text objects, which say more than PDFium's text does."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from webmine.parse.documents.pdfwords import BREAK

# Asked for single characters, PDFium gives this for a hyphen at the end of a line.
_HYPHEN = "\x02"


def characters(page: pdfium.PdfTextPage) -> Iterator[tuple[int, str]]:
    """Yield each character with its index."""
    handle = page.raw
    for index in range(page.count_chars()):
        if 0 < (code := raw.FPDFText_GetUnicode(handle, index)) <= 0x10FFFF:
            yield index, chr(code).replace(_HYPHEN, BREAK)


def actual_text(drawn: pdfium.PdfObject) -> int | None:
    """Return the identity of the ActualText that an object is part of, if it has one."""
    for number in range(raw.FPDFPageObj_CountMarks(drawn)):
        mark = raw.FPDFPageObj_GetMark(drawn, number)
        if raw.FPDFPageObjMark_GetParamValueType(mark, b"ActualText"):
            return identity(mark)
    return None


def is_lone_space(drawn: pdfium.PdfObject) -> bool:
    """Tell a space that is an object by itself, as Chromium's are. PDFium passes over it."""
    left, _, right, _ = drawn.get_bounds()
    return left == right and not actual_text(drawn)


def identity(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value
