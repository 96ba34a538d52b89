"""The forms of an English word that its stemmer does not know: "colour" and "color", "mice"."""

from __future__ import annotations

import re
from collections.abc import Iterator

# What stands before, the British letters, the American ones, and what follows.
_SPELLINGS = (
    ("arb|arm|behavi|col|endeav|fav|flav|hon|hum|lab|neighb|od|rum|sav|vap", "our", "or", ""),
    ("[a-z]{3}[iy]", "s", "z", "e[drs]?$|ers$|ing$|ation|able$"),
    ("calib|cent|fib|lit|met|theat", "re", "er", "s?$"),
    ("defen|licen|offen", "c", "s", "e"),
    ("anal|catal|dial", "ogue", "og", "s?$"),
    ("^(?:an|orthop|p)", "ae", "e", "di[ac]|mi[ac]|sth"),
    ("^(?:enro|fulfi|insta)", "l", "ll", "ment"),
    ("^alumin", "ium", "um", ""),
    ("^gr", "ey", "ay", ""),
    ("^jewel", "lery", "ry", ""),
    ("^program", "me", "", "s?$"),
)
_TO_AMERICAN = [(re.compile(f"({a}){uk}(?={z})"), rf"\1{us}") for a, uk, us, z in _SPELLINGS]
_TO_BRITISH = [(re.compile(f"({a}){us}(?={z})"), rf"\1{uk}") for a, uk, us, z in _SPELLINGS]

_PLURALS = dict(
    pair.split(":")
    for pair in """child:children foot:feet half:halves knife:knives mouse:mice shelf:shelves
        tooth:teeth wife:wives woman:women""".split()  # noqa: SIM905
)
_OTHER_NUMBER = _PLURALS | {plural: singular for singular, plural in _PLURALS.items()}
# Not those that are other words too, nor whose verb gives one: "left", "built" and "building".
_VERBS = dict(
    pair.split(":")
    for pair in """bought:buy brought:bring chosen:choose forgot:forget forgotten:forget
        frozen:freeze hidden:hide kept:keep lost:lose paid:pay sent:send sold:sell spent:spend
        stolen:steal taught:teach withdrawn:withdraw wrote:write""".split()  # noqa: SIM905
)


def other_forms(word: str) -> Iterator[str]:
    """Yield those of a folded word. Some are no words.

    They are not for stemming: the stem of "customize" is that of "customer".
    """
    for rules in (_TO_AMERICAN, _TO_BRITISH):
        other = word
        for pattern, letters in rules:
            other = pattern.sub(letters, other, count=1)
        if other != word:
            yield from _inflected(other.removesuffix("s"))
    if word in _OTHER_NUMBER:
        yield _OTHER_NUMBER[word]
    if word in _VERBS:
        yield from _inflected(_VERBS[word])


def _inflected(word: str) -> tuple[str, ...]:
    start = word.removesuffix("e")
    return word, f"{word}s", f"{start}ed", f"{start}ing"
