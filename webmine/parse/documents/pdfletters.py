"""Mends a PDF's words by where their letters stand: loose accents, raised numbers, wide spacing."""

from __future__ import annotations

import ctypes
import re
import unicodedata
from statistics import median_high
from typing import Any

import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

_ACCENTS = {
    "`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306",
    "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327",
    "˛": "\u0328",
}  # fmt: skip
ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_ALSO_QUOTES = "`´"
_LONGEST_LINE = 150
_BEYOND_FIRST_PLANE = re.compile("[\U00010000-\U0010ffff]")
_BESIDE_NUMBER = regex.compile(r"(?<=\p{L}{3})\d|(?<=\d)\p{L}(?=\p{L}{2})")
# Kerning keeps some pairs together.
_SPACED = regex.compile(r"\b(?:\p{Lu}{1,2} ){3,}\p{Lu}{1,2}\b")
# As shares of a line's height.
_RAISED, _WIDER_THAN_USUAL, _WIDEST_SPACING = 0.2, 0.14, 0.6


def mended(text: str, page: pdfium.PdfTextPage) -> str:
    # PDFium counts a character beyond the first plane, such as an emoji, as two.
    text = _BEYOND_FIRST_PLANE.sub("\\g<0>\0", text)
    characters = list(text)
    for mend in (_place_accents, _part_note_marks, _close_spaced_words):
        mend(text, characters, page)
    return "".join(characters).replace("\0", "")


def _place_accents(text: str, characters: list[str], page: pdfium.PdfTextPage) -> None:
    """Put each accent that TeX prints as a character of its own on its letter."""
    for match in ACCENT.finditer(text):
        at, accent = match.start(), match[0]
        after = at + 2 if text[at + 1 : at + 2] == " " else at + 1
        near = [each for each in (after, at - 1) if _accented(text[each : each + 1], accent)]
        under = [each for each in near if _overlap(page, at, each)]
        if not under and accent != "`":
            # PDFium sorts an accent after the whole run of text in which its letter stands.
            under = _earlier_letter(text, page, at)
        if not under and accent not in _ALSO_QUOTES and at + 1 in near:
            under = [at + 1]
        if under:
            characters[under[0]] = _accented(text[under[0]], accent)
            characters[at] = ""
            # PDFium takes the step back from the accent for a gap between words.
            if after == at + 2 and (under[0] == after or _touch(page, at - 1, after)):
                characters[at + 1] = ""
            if under[0] == after and text[at - 1 : at] == " " and _touch(page, at - 2, after):
                characters[at - 1] = ""


def _earlier_letter(text: str, page: pdfium.PdfTextPage, at: int) -> list[int]:
    level, height = _baseline(page, at), _height(page, at)
    for each in range(at - 1, max(at - _LONGEST_LINE, -1), -1):
        if (
            _accented(text[each], text[at])
            and abs(_baseline(page, each) - level) < height / 2
            and _overlap(page, at, each)
        ):
            return [each]
    return []


def _accented(letter: str, accent: str) -> str:
    """Return the letter with the accent, or nothing if there is no such letter."""
    composed = unicodedata.normalize("NFC", letter.replace("ı", "i") + _ACCENTS[accent])
    return composed if letter.isalpha() and len(composed) == 1 else ""


def _part_note_marks(text: str, characters: list[str], page: pdfium.PdfTextPage) -> None:
    """Put a space between a word and a raised number."""
    for match in _BESIDE_NUMBER.finditer(text):
        at = match.start()
        letter, digit = (at - 1, at) if match[0].isdigit() else (at, at - 1)
        rise = _baseline(page, digit) - _baseline(page, letter)
        is_upright = not raw.FPDFText_GetCharAngle(page, _index(page, letter))
        if is_upright and rise > _RAISED * _height(page, letter):
            characters[at] = " " + characters[at]


def _close_spaced_words(text: str, characters: list[str], page: pdfium.PdfTextPage) -> None:
    """Drop the spaces in "A N N U A L R E P O R T", except the wider one between the words."""
    for match in _SPACED.finditer(text):
        if median_high(map(len, match[0].split())) > 1:
            continue
        spaces = [at for at in range(*match.span()) if text[at] == " "]
        gaps = [_box(page, at + 1).left - _box(page, at - 1).right for at in spaces]
        height = _height(page, match.start())
        widest = min(median_high(gaps) + _WIDER_THAN_USUAL * height, _WIDEST_SPACING * height)
        for at, gap in zip(spaces, gaps, strict=True):
            if gap < widest and raw.FPDFText_IsGenerated(page, _index(page, at)):
                characters[at] = ""


def _overlap(page: pdfium.PdfTextPage, accent: int, letter: int) -> bool:
    above, below = _box(page, accent), _box(page, letter)
    return bool(below.left < (above.left + above.right) / 2 < below.right)


def _touch(page: pdfium.PdfTextPage, first: int, second: int) -> bool:
    box = _box(page, first)
    return bool(_box(page, second).left - box.right < (box.right - box.left) / 5)


def _height(page: pdfium.PdfTextPage, at: int) -> float:
    box = _box(page, at)
    return float(box.top - box.bottom)


def _baseline(page: pdfium.PdfTextPage, at: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(page, _index(page, at), x, y)
    return y.value


def _box(page: pdfium.PdfTextPage, at: int) -> Any:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(page, _index(page, at), box)
    return box


def _index(page: pdfium.PdfTextPage, at: int) -> int:
    """PDFium's text leaves out some of the characters that it counts."""
    return int(raw.FPDFText_GetCharIndexFromTextIndex(page, at))
