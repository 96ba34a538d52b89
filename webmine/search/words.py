"""Text into words: splitting, folding and stemming, the same for pages and for queries."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

import regex
import Stemmer

# Scripts that put no space between words, or (Korean) glue endings to them. Each of their
# characters is a word here, so a run of them is a phrase.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ]"
_LETTER = r"[\p{L}\p{N}]"
WORD = regex.compile(
    rf"""(?xV1)
      [a-zA-Z] (?:\+\+|\#) (?!{_LETTER}(?<!{_UNSPACED}))
    | [{_LETTER}--{_UNSPACED}] [[{_LETTER}\p{{M}}\u00ad\u200c\u200d]--{_UNSPACED}]*
    | (?={_LETTER}) \X
    """
)
_ASCII_WORD = re.compile(r"[a-zA-Z](?:\+\+|#)(?![a-zA-Z0-9])|[a-zA-Z0-9]+")
_FIRST_UNSPACED = "\u0e00"
_STARTS_UNSPACED = regex.compile(_UNSPACED)

# Accents, Hebrew and Arabic vowel signs, and invisible characters. Russian й is its own letter.
_IGNORED = re.compile(
    "(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670"
    "\u00ad\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})

_STEMMED = frozenset(
    "ar ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr sv "  # noqa: SIM905
    "ta tr yi".split()
)
LONGEST_WORD = 100

STOP_WORDS = frozenset(
    """a about above after again all also am an and any anyone anything are as at be because been
    before being below between both but by can could d did do does doing done during each either
    else etc far few for from further had has have having he her here hers him his how however i
    if in into is it its itself just ll m may me might more most much must my neither no nor not
    of off on once only onto or other others ought our ours out over own re s same shall she should
    since so some such t than that the their theirs them then there these they this those though
    through thus to too under until up upon us ve very via was we were what when where whether
    which while who whom whose why will with within without would yet you your yours
    """.split()  # noqa: SIM905
)


def find_words(text: str) -> list[str]:
    """Return what ``WORD`` finds, by a quicker way for most pieces of text."""
    if text.isalnum() and (text.isascii() or max(text) < _FIRST_UNSPACED):
        return [text]
    return _ASCII_WORD.findall(text) if text.isascii() else WORD.findall(text)


def split_words(text: str) -> list[str]:
    return [fold(word) for word in find_words(text)]


def fold(word: str) -> str:
    """Remove the differences of case, accents and width."""
    if word.isascii():
        return word.lower()
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", _IGNORED.sub("", apart).translate(_STROKED)) or word


def is_unspaced(word: str) -> bool:
    return word >= _FIRST_UNSPACED and _STARTS_UNSPACED.match(word) is not None


def stem(word: str, language: str) -> str:
    """Return the stem of a folded word."""
    if len(word) > LONGEST_WORD or is_unspaced(word):
        return word
    return _stemmer(language).stemWord(word) or word


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    # The Latin words on a Japanese page, or on one too short to label, are most often English.
    # Without its cache a stemmer keeps no state between calls, so threads can share it.
    code = language.partition("-")[0]
    return Stemmer.Stemmer(code if code in _STEMMED else "en", 0)


def stemming_version() -> str:
    return str(Stemmer.version())
