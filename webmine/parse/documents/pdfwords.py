"""Restores the words that a PDF holds in pieces: broken over two lines, or with loose accents."""

from __future__ import annotations

import re
import unicodedata

import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

# PDFium writes U+FFFE for a hyphen at the end of a line, and joins the two lines.
BREAK = "\ufffe"
# Asked for single characters, it gives this instead.
HYPHEN = "\x02"
_WORD = regex.compile(r"\w+")
_HYPHENATED = regex.compile(r"\b(\w++)-(?=(\w+))")
_BROKEN = regex.compile(r"\b(\w++)\ufffe(\w+)")
_SHORTEST_COMPOUND_PART = 4

_ACCENTS = {
    "`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306",
    "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327",
    "˛": "\u0328",
}  # fmt: skip
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_ALSO_QUOTES = "`´"


def join_broken_words(text: str) -> tuple[str, list[str]]:
    """Decide whether each hyphen at the end of a line belongs to its word.

    The document's other words are the dictionary. Where they leave doubt, the reading that was
    not chosen is returned too.
    """
    if BREAK not in text:
        return text, []
    whole = _BROKEN.sub(" ", text).lower()
    words, compounds = set(_WORD.findall(whole)), set(_HYPHENATED.findall(whole))
    # Browsers and word processors break a line only at a hyphen that is there anyway.
    hyphenates = any((start + end).lower() in words for start, end in _BROKEN.findall(text))
    others: dict[str, None] = {}

    def read(match: regex.Match[str]) -> str:
        start, end = match.groups()
        parts = start.lower(), end.lower()
        joined, compound = start + end, f"{start}-{end}"
        if joined.lower() in words:
            return joined
        if parts in compounds or not joined.isalpha() or (end.istitle() and not start.isupper()):
            return compound
        long = min(map(len, parts)) >= _SHORTEST_COMPOUND_PART
        is_compound = long and (words.issuperset(parts) or not hyphenates)
        others[joined if is_compound else compound] = None
        return compound if is_compound else joined

    return _BROKEN.sub(read, text).replace(BREAK, "-"), list(others)


def with_accents(text: str, page: pdfium.PdfTextPage) -> str:
    """Put each accent that TeX prints as a character of its own on its letter."""
    if not _ACCENT.search(text):
        return text
    characters = list(text)
    for match in _ACCENT.finditer(text):
        at, accent = match.start(), match[0]
        after = at + 2 if text[at + 1 : at + 2] == " " else at + 1
        near = [each for each in (after, at - 1) if _accented(text[each : each + 1], accent)]
        under = [each for each in near if _overlap(page, at, each)]
        if not under and accent not in _ALSO_QUOTES and at + 1 in near:
            under = [at + 1]
        if under:
            characters[under[0]] = _accented(text[under[0]], accent)
            characters[at] = ""
            # PDFium takes the step back from the accent for a gap between words.
            if after == at + 2 and (under[0] == after or _touch(page, at - 1, after)):
                characters[at + 1] = ""
    return "".join(characters)


def _accented(letter: str, accent: str) -> str:
    """Return the letter with the accent, or nothing if there is no such letter."""
    composed = unicodedata.normalize("NFC", letter.replace("ı", "i") + _ACCENTS[accent])
    return composed if letter.isalpha() and len(composed) == 1 else ""


def _span(page: pdfium.PdfTextPage, at: int) -> tuple[float, float]:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(page, raw.FPDFText_GetCharIndexFromTextIndex(page, at), box)
    return box.left, box.right


def _overlap(page: pdfium.PdfTextPage, accent: int, letter: int) -> bool:
    left, right = _span(page, letter)
    return left < sum(_span(page, accent)) / 2 < right


def _touch(page: pdfium.PdfTextPage, first: int, second: int) -> bool:
    left, right = _span(page, first)
    return _span(page, second)[0] - right < (right - left) / 5
