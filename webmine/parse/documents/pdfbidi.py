"""Puts a PDF's right-to-left text in reading order, by where its characters stand on the page.

PDFium's own order depends on how the file was written: from Chromium, most words come backwards.
"""

from __future__ import annotations

import math
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

from webmine.parse.documents.pdfobjects import characters, is_lone_space
from webmine.parse.documents.pdfwords import BREAK

_R, _L = r"\p{Bidi_Class=R}\p{Bidi_Class=AL}", r"\p{Bidi_Class=L}"
RIGHT_TO_LEFT = regex.compile(f"[{_R}]")
_LEFT_TO_RIGHT = regex.compile(f"[{_L}]")
_NUMBER = r"\d+(?:[-.,:/٫٬]\d+)*"
_LEFT_TO_RIGHT_RUN = regex.compile(rf"\d*[{_L}](?:[^{_R}]*[{_L}\d])?|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = regex.compile(rf"[{_R}](?:[^{_L}]*[{_R}])?\p{{M}}*")
_CLUSTER = regex.compile(r"\P{M}\p{M}*")
_BRACKET = regex.compile(r"[][()]")
_MIRRORED = str.maketrans("()[]", ")(][")
_ALEFS, _LAM = "اأإآ", "ل"
# The gap that ends a word, as a share of the line's height. Some files print their spaces.
_WORD_GAP, _GAP_BESIDE_SPACES = 0.13, 0.22
_BOTTOM = attrgetter("bottom")


class Glyph(NamedTuple):
    """A character on a page, and the box that it takes in its line."""

    text: str
    left: float
    right: float
    bottom: float
    top: float
    upright: bool

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


# It takes no room, so it parts words only in a line that is not put in order.
_SEAM = Glyph(" ", 0, 0, 0, 0, upright=True)


def reading_order(page: pdfium.PdfTextPage) -> str:
    glyphs = list(_glyphs(page))
    spaces = sorted(_lone_spaces(page), key=_BOTTOM)
    printed = len(spaces) + sum(map(_is_printed_space, glyphs))
    # LibreOffice prints a few of its spaces, beside punctuation.
    prints_spaces = printed * 4 > sum(glyph.text == " " for glyph in glyphs)
    gap = _GAP_BESIDE_SPACES if prints_spaces else _WORD_GAP
    text = "\n".join(_read_line(line, spaces, gap) for line in _lines(glyphs))
    return text.replace(BREAK + "\n", BREAK)


def _lines(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """PDFium also ends a line at a vowel mark, so pieces that stand side by side are joined."""
    pieces: list[list[Glyph]] = [[]]
    for glyph in glyphs:
        if glyph.text not in "\r\n":
            pieces[-1].append(glyph)
        if glyph.text in ("\n", BREAK):
            pieces.append([])
    lines: list[list[Glyph]] = []
    level = math.inf
    for piece in filter(None, pieces):
        bottom, top = _extent(piece)
        if bottom < level < top:
            lines[-1] += [_SEAM, *piece]
        else:
            lines.append(piece)
            level = (bottom + top) / 2
    return lines


def _glyphs(page: pdfium.PdfTextPage) -> Iterator[Glyph]:
    box, handle = raw.FS_RECTF(), page.raw
    for index, text in characters(page):
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        upright = math.cos(raw.FPDFText_GetCharAngle(handle, index)) > 0.9
        yield Glyph(text, box.left, box.right, box.bottom, box.top, upright)


def _lone_spaces(page: pdfium.PdfTextPage) -> Iterator[Glyph]:
    # A form's objects have coordinates of their own.
    for space in filter(is_lone_space, page.page.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=1)):
        left, bottom, _, top = space.get_bounds()
        yield Glyph(" ", left, left + 1, bottom, top, upright=True)


def _read_line(line: list[Glyph], spaces: list[Glyph], gap: float) -> str:
    text = "".join(glyph.text for glyph in line)
    backwards = len(RIGHT_TO_LEFT.findall(text))
    if not backwards or not all(glyph.upright for glyph in line if glyph.text.isalpha()):
        return text
    first, last = (bisect(spaces, level, key=_BOTTOM) for level in _extent(line))
    shown = _as_shown(line + spaces[first:last], gap)
    if backwards < len(_LEFT_TO_RIGHT.findall(text)):
        return _RIGHT_TO_LEFT_RUN.sub(lambda run: _from_the_right(run[0]), shown)
    return _from_the_right(shown)


def _as_shown(line: list[Glyph], gap: float) -> str:
    """Return the line from left to right, with each mark after its letter."""
    letters = sorted(
        (glyph for glyph in line if _takes_room(glyph)),
        # The parts of a ligature can share one box. Lam and alef is the one that Arabic requires.
        key=lambda glyph: (glyph.middle, glyph.text == _LAM, glyph.text not in _ALEFS),
    )
    texts = [glyph.text for glyph in letters]
    middles = [glyph.middle for glyph in letters]
    for mark in filter(_is_mark, line) if letters else ():
        at = max(bisect(middles, mark.middle) - 1, 0)
        texts[at + (at + 1 < len(letters) and mark.middle > letters[at].right)] += mark.text
    bottom, top = _extent(line)
    for at, (before, after) in enumerate(pairwise(letters)):
        turns = len(RIGHT_TO_LEFT.findall(before.text + after.text)) == 1
        if after.left - before.right > (_WORD_GAP if turns else gap) * (top - bottom):
            texts[at] += " "
    return "".join(texts)


def _from_the_right(shown: str) -> str:
    """Reverse a text, except for its numbers and its left-to-right words."""
    text = _reverse(_LEFT_TO_RIGHT_RUN.sub(lambda run: _reverse(run[0]), shown))
    first = _BRACKET.search(text)
    return text.translate(_MIRRORED) if first and first[0] in ")]" else text


def _reverse(text: str) -> str:
    return "".join(reversed(_CLUSTER.findall(text)))


def _is_mark(glyph: Glyph) -> bool:
    return unicodedata.category(glyph.text) == "Mn"


def _is_printed_space(glyph: Glyph) -> bool:
    return glyph.text == " " and glyph.right > glyph.left


def _takes_room(glyph: Glyph) -> bool:
    return _is_printed_space(glyph) or not (glyph.text.isspace() or _is_mark(glyph))


def _extent(line: list[Glyph]) -> tuple[float, float]:
    shown = [glyph for glyph in line if glyph.text.strip()] or line
    return min(glyph.bottom for glyph in shown), max(glyph.top for glyph in shown)
