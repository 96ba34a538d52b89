"""Text into words: splitting, folding and stemming, the same for pages and for queries."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from typing import cast

import regex
import Stemmer

from webmine.utils.text import with_ascii_digits

# Scripts that put no space between words, or (Korean) glue endings to them. Each of their
# characters is a word here, so a run of them is a phrase.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ]"
_LETTER = r"[\p{L}\p{N}]"
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
WORD = regex.compile(
    rf"""(?xV1)
      [a-zA-Z] (?:\+\+|\#) (?!{_LETTER}(?<!{_UNSPACED}))
    | [{_LETTER}--{_UNSPACED}] [[{_LETTER}\p{{M}}{INVISIBLE}]--{_UNSPACED}]*
    | (?={_LETTER}) \X
    | [\p{{Extended_Pictographic}}&&[\u231a-\u23ff\u2600-\u2b55\U0001f000-\U0001ffff]]
    | \p{{Regional_Indicator}}{{2}}
    """
)
_ASCII_WORD = re.compile(r"[a-zA-Z](?:\+\+|#)(?![a-zA-Z0-9])|[a-zA-Z0-9]+")
_FIRST_UNSPACED = "\u0e00"
_STARTS_UNSPACED = regex.compile(_UNSPACED)

# Accents, Hebrew and Arabic vowel signs, and invisible characters. Russian й is its own letter.
_IGNORED = re.compile(
    "(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670"
    f" {INVISIBLE}\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_VISIBLE = str.maketrans("", "", INVISIBLE)
_ALIKE = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
    # Persian and Urdu keyboards have their own kaf, yeh and heh.
    | {"\u06a9": "\u0643", "\u06cc": "\u064a", "\u0649": "\u064a", "\u06c1": "\u0647"}
    # Japanese names are written with either.
    | {"\ufa11": "崎", "髙": "高", "ヶ": "ケ"}
)

STEMMED = frozenset(
    "ar ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr sv "  # noqa: SIM905
    "ta tr yi".split()
)
_SCRIPT_OF = {
    "el": "greek",
    **dict.fromkeys(("be", "bg", "kk", "ky", "mk", "mn", "ru", "sr", "tg", "uk"), "cyrillic"),
    **dict.fromkeys(("ar", "fa", "ps", "ug", "ur"), "arabic"),
    **dict.fromkeys(("hi", "hy", "ne", "ta", "yi"), "other"),
}
LONGEST_WORD = 100
"""Only so many characters of a word are compared."""


def find_words(text: str) -> list[str]:
    """Return what ``WORD`` finds, by a quicker way for most pieces of text."""
    if text.isalnum() and (text.isascii() or max(text) < _FIRST_UNSPACED):
        return [text]
    return _ASCII_WORD.findall(text) if text.isascii() else WORD.findall(text)


def word_pattern(text: str) -> regex.Pattern[str]:
    """Return the quickest pattern that finds in this text what ``WORD`` finds."""
    return cast("regex.Pattern[str]", _ASCII_WORD) if text.isascii() else WORD


def split_words(text: str) -> list[str]:
    return [fold(word) for word in find_words(text)]


def fold(word: str) -> str:
    """Remove the differences of case, accents, width, keyboard and script of digits."""
    word = word[:LONGEST_WORD]
    if word.isascii():
        return word.lower()
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold())
    if (plain := _IGNORED.sub("", apart)).isascii():
        return plain or word
    if not plain.isalpha():
        plain = with_ascii_digits(plain)
    return unicodedata.normalize("NFC", plain.translate(_ALIKE))


def spelling(word: str) -> str:
    """Return a word in lower case, with its accents."""
    word = word[:LONGEST_WORD].lower()
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", word if word.isalnum() else word.translate(_VISIBLE))


def is_unspaced(word: str) -> bool:
    return word >= _FIRST_UNSPACED and _STARTS_UNSPACED.match(word) is not None


def stem(word: str, language: str) -> str:
    """Return the folded stem of a word's ``spelling``. The stemmers need the accents."""
    if is_unspaced(word):
        return fold(word)
    code = _stemmed_as(language, _script(word))
    # The English stemmer takes an accented vowel for a consonant: "máy" would be "mái".
    found = _stemmer(code).stemWord(fold(word) if code == "en" else word)
    # Turkish "üye" would be "u".
    return fold(found if len(found) > 1 else word)


def _script(word: str) -> str:
    if word < "\u0370":
        return "latin"
    if "\u0600" <= word < "\u0700":
        return "arabic"
    return "greek" if word < "\u0400" else "cyrillic" if word < "\u0530" else "other"


@cache
def _stemmed_as(language: str, script: str) -> str:
    """A word in another script than its page's is taken for English, Greek, Russian or Arabic."""
    code = language.partition("-")[0]
    if script != _SCRIPT_OF.get(code, "latin") and (code, script) != ("sr", "latin"):
        code = {"latin": "en", "greek": "el", "cyrillic": "ru", "arabic": "ar"}.get(script, code)
    return code if code in STEMMED else "en"


@cache
def _stemmer(code: str) -> Stemmer.Stemmer:
    # Without its cache a stemmer keeps no state between calls, so threads can share it.
    return Stemmer.Stemmer(code, 0)
