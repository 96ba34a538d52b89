"""Joins the words that a PDF breaks over two lines."""

from __future__ import annotations

import regex

# PDFium writes U+FFFE for a hyphen at the end of a line, and joins the two lines.
BREAK = "\ufffe"
_WORD = regex.compile(r"\w+")
_HYPHENATED = regex.compile(r"\b(\w++)-(?=(\w+))")
_BROKEN = regex.compile(r"\b(\w++)\ufffe(\w+)")
_SHORTEST_COMPOUND_PART = 4
# PDFium knows only "-" for a hyphen. Chromium and WeasyPrint print U+2010.
_OTHER_BREAK = regex.compile(r"(?<=\w)[\u2010\xad]\r?\n(?=\w)")


def join_broken_words(text: str) -> tuple[str, list[str]]:
    """Decide whether each hyphen at the end of a line belongs to its word.

    The document's other words are the dictionary. Where they leave doubt, the reading that was
    not chosen is returned too.
    """
    text = _OTHER_BREAK.sub(BREAK, text)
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
