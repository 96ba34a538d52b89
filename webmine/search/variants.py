"""The other forms under which a page's word is found: its parts, joined, transliterated.

Each page adds entries ``key|kind value`` to a dictionary column, and a query looks its words up
there. So variants take no positions, and leave the index with the last page that has them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import regex

from webmine.search.words import INVISIBLE, LONGEST_WORD, fold, is_unspaced, spelling, stem

SPELLING = "="
"""Under a folded word: how it is written."""
SAME_STEM = "~"
"""Under the stem that a word has without its accents: the stem that it has with them."""
WORDS = ">"
"""Under a stem: the word, or the words joined by "_", that stand for it too; and its language."""
NUMBER = "#"
"""Under the last digits of a long number: its groups of digits."""
COMPOUND = "<"
"""Before a long stem written backwards, so that its last part can be looked up as a start."""

COMPOUNDING = frozenset({"af", "da", "de", "et", "fi", "hu", "is", "nl", "no", "sv"})
SHORTEST_PART = 4

_PART = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{N}+|[\p{Lo}\p{M}]+")
_JOINED = regex.compile(
    rf"[\p{{L}}\p{{N}}\p{{M}}{INVISIBLE}]++(*SKIP)(?:[-‐‑'’/.][\p{{L}}\p{{N}}\p{{M}}]+)+"
)
_JOINERS = re.compile(r"[-‐‑'’/.]")
# The same for ASCII, several times as fast.
_ASCII_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_ASCII_JOINED = re.compile(r"[a-zA-Z0-9]++(?:[-'/.][a-zA-Z0-9]+)+")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}")
_MOST_JOINED = 3
_MOST_PARTS = 6
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_HEBREW_PREFIXES = regex.compile("[ובהכלמש]{1,3}")


def entry(key: str, kind: str, value: str = "") -> str:
    return f"{key}|{kind}{value}"


def word_entries(written: str, word: str, word_stem: str, language: str) -> Iterator[str]:
    """*word* is *written*, folded."""
    if is_unspaced(word):
        return
    if not written.isascii() and (lower := spelling(written)) != word:
        yield entry(word, SPELLING, lower.capitalize() if written.istitle() else lower)
        if (unaccented := stem(word, language)) != word_stem:
            yield entry(unaccented, SAME_STEM, f"{word_stem}/{language}")
    for other in _other_forms(written, word):
        yield entry(stem(other, language), WORDS, f"{word}/{language}")
    if language in COMPOUNDING and len(word_stem) >= 2 * SHORTEST_PART:
        yield f"{COMPOUND}{language}:{word_stem[::-1]}"


def joined_entries(piece: str, language: str) -> Iterator[str]:
    """Yield an entry for each "Wi-Fi" or "O’Dwyer" in a piece of text between spaces."""
    pattern = _ASCII_JOINED if piece.isascii() else _JOINED
    for found in pattern.findall(piece[: 2 * LONGEST_WORD]) if _JOINERS.search(piece) else ():
        words = _JOINERS.split(found)
        is_number = found[0].isdigit() and found[-1].isdigit()
        if len(words) <= _MOST_JOINED and not is_number and not any(map(is_unspaced, words)):
            joined = stem(spelling("".join(words)), language)
            yield entry(joined, WORDS, f"{'_'.join(map(fold, words))}/{language}")


def is_in_thousands(words: Sequence[str]) -> bool:
    return _THOUSANDS.fullmatch(",".join(words)) is not None


def _other_forms(written: str, word: str) -> Iterator[str]:
    """Yield an identifier's parts, a word's umlauts as two letters, and Hebrew without prefixes."""
    is_plain = written.isalpha() and (written.islower() or written.istitle())
    if not is_plain and 1 < len(parts := _parts(written)) <= _MOST_PARTS:
        yield from (spelling(part) for part in parts if len(part) > 1 or part.isdigit())
    if not written.isascii():
        lower = spelling(written)
        if (plain := transliterated(lower)) != lower:
            yield plain
        if prefixes := _HEBREW_PREFIXES.match(word):
            yield from (word[at:] for at in range(1, min(prefixes.end(), len(word) - 3) + 1))


def _parts(written: str) -> list[str]:
    return _ASCII_PART.findall(written) if written.isascii() else _PART.findall(written)


def transliterated(word: str) -> str:
    return word.translate(_UMLAUTS)


def splits(written: str) -> Iterator[Sequence[str]]:
    """Yield the ways in which a query's word may be two words, or its parts, on a page."""
    if 1 < len(parts := _parts(written)) <= _MOST_PARTS:
        yield [fold(part) for part in parts]
    if not (word := fold(written)).isdigit():
        yield from ((word[:at], word[at:]) for at in range(2, len(word) - 1))
    elif word.isdecimal():
        groups = f"{int(word):,}".split(",")
        if is_in_thousands(groups) and "".join(groups) == word:
            yield groups
