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
# A "check" is seldom a cheque, and "tire" may be a verb.
_ONLY_FROM_BRITISH = (("^che", "que", "ck", "s?$|book"), ("^t", "y", "i", "res?$"))
_TO_AMERICAN = [
    (re.compile(f"({start}){uk}(?={end})"), rf"\1{us}")
    for start, uk, us, end in _SPELLINGS + _ONLY_FROM_BRITISH
]
_TO_BRITISH = [
    (re.compile(f"({start}){us}(?={end})"), rf"\1{uk}") for start, uk, us, end in _SPELLINGS
]

_PLURALS = """children:child feet:foot halves:half indices:index knives:knife mice:mouse
    shelves:shelf teeth:tooth wives:wife women:woman"""
# Not those that are other words too: "left", "saw", "found".
_OTHERS = """men:man people:person bought:buy broken:break brought:bring built:build chosen:choose
    drawn:draw forgot:forget forgotten:forget frozen:freeze gave:give grew:grow hidden:hide
    kept:keep lost:lose paid:pay sent:send sold:sell spent:spend stolen:steal taught:teach
    took:take withdrawn:withdraw written:write wrote:write"""
_IRREGULAR = dict(pair.split(":") for pair in f"{_PLURALS} {_OTHERS}".split())
_IRREGULAR |= dict(pair.split(":")[::-1] for pair in _PLURALS.split())


def other_forms(word: str) -> Iterator[str]:
    """Yield those of a folded word. Some are no words, but then no page has them."""
    for rules in (_TO_AMERICAN, _TO_BRITISH):
        other = word
        for pattern, letters in rules:
            other = pattern.sub(letters, other, count=1)
        if other != word:
            yield other
    if word in _IRREGULAR:
        yield _IRREGULAR[word]
