"""Reads a PDF's page in an Indic or South-East Asian script, whose words PDFium breaks.

A syllable is drawn as several glyphs, which share one ActualText. PDFium measures only the first
and takes the others for a space, or sorts them among their neighbours and repeats the text.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

from webmine.parse.documents.pdfobjects import actual_text, characters, identity, is_lone_space
from webmine.parse.documents.pdfwords import BREAK
from webmine.utils.text import with_surrogates_joined

# From Devanagari to Myanmar, and Khmer.
CLUSTERED = regex.compile("[\u0900-\u109f\u1780-\u17ff]")
# As shares of the font's size. Some files print their spaces.
_WORD_GAP, _GAP_BESIDE_SPACES, _LINE_STEP = 0.15, 0.4, 0.7
_GAP_THAT_PDFIUM_SEES = 0.22
_DEEPEST_FORM = 64


@dataclass(slots=True)
class _Text:
    """What PDFium reads of one text object, and the white space that it puts before it."""

    characters: str
    before: str = ""
    place: int | None = None
    """Its number in PDFium's order."""


@dataclass(slots=True)
class _Run:
    """A text object, or all those that share an ActualText, and the room that its ink takes."""

    text: _Text
    actual_text: int | None
    left: float
    right: float
    baseline: float
    size: float
    upright: bool


def drawing_order(page: pdfium.PdfTextPage) -> str:
    runs = _runs(page)
    prints_spaces = any(" " in (run.text.characters[:1], run.text.characters[-1:]) for run in runs)
    gap = _GAP_BESIDE_SPACES if prints_spaces else _WORD_GAP
    parts = [run.text.characters for run in runs[:1]]
    for before, after in pairwise(runs):
        if not (between := _between(before, after, gap)):
            # A vowel mark ends short of its letter.
            after.right = max(before.right, after.right)
        parts += between, after.text.characters
    return with_surrogates_joined("".join(parts).replace(BREAK + "\n", BREAK))


def _between(before: _Run, after: _Run, gap: float) -> str:
    first, second = before.text, after.text
    follows = first.place is not None and second.place == first.place + 1
    is_clustered = CLUSTERED.search(first.characters[-1:] + second.characters[:1])
    if not after.upright or (follows and not is_clustered):
        return second.before
    gap = min(gap, _GAP_THAT_PDFIUM_SEES) if follows and second.before else gap
    size = max(before.size, after.size)
    if abs(after.baseline - before.baseline) > _LINE_STEP * size:
        return "\n"
    if after.left - before.right > gap * size or after.right < before.left - size:
        return " "
    # PDFium measures a run of several letters well, and may drop the space that ends it.
    return second.before if follows and first.characters[1:] and not before.actual_text else ""


def _runs(page: pdfium.PdfTextPage) -> list[_Run]:
    texts = _texts(page)
    runs: list[_Run] = []
    for drawn in page.page.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=_DEEPEST_FORM):
        left, _, right, _ = drawn.get_bounds()
        text = texts.get(identity(drawn.raw)) or _Text(" " * is_lone_space(drawn))
        if (mark := actual_text(drawn)) and runs and (run := runs[-1]).actual_text == mark:
            run.left, run.right = min(run.left, left), max(run.right, right)
            run.text = run.text if run.text.characters else text
        else:
            matrix = drawn.get_matrix()
            size = drawn.get_font_size() * math.hypot(matrix.c, matrix.d)
            runs.append(_Run(text, mark, left, right, matrix.f, size, matrix.a > abs(matrix.b)))
    return runs


def _texts(page: pdfium.PdfTextPage) -> dict[int | None, _Text]:
    texts: dict[int | None, _Text] = {}
    generated, handle = "", page.raw
    for index, character in characters(page):
        if character.isspace() and raw.FPDFText_IsGenerated(handle, index):
            generated += character
            continue
        drawn = identity(raw.FPDFText_GetTextObject(handle, index))
        if drawn in texts:
            texts[drawn].characters += generated + character
        else:
            texts[drawn] = _Text(character, generated, len(texts))
        generated = ""
    return texts
