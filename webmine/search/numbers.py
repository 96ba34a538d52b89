"""Finds a long number, such as a phone number or an ISBN, however its digits are grouped.

The dictionary of variants lists a page's numbers under their last digits, which a country code
or a leading zero does not change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, product

from webmine.search.variants import NUMBER, entry
from webmine.search.words import fold

MAX_NUMBERS = 2000

_KEY_DIGITS = 7
_LONGEST_COUNTRY_CODE = 3
_MARKS = r" ./\u00a0\u202f‐‑–－\-"
_SEPARATOR = rf"(?:[{_MARKS}]| [/–-] | ?[(（]\d{{1,5}}[)）][ -]?)"
_AFTER_FIRST_DIGIT = (
    rf"(?=[\d()（）{_MARKS}]{{6}})\d{{0,33}}+(?:[)）][ -]?\d{{1,12}}+)?"
    rf"(?:{_SEPARATOR}\d{{1,12}}+){{0,10}}(?![a-zA-Z\d])"
)
# A first digit comes before the look back, since a search for that is many times faster.
_GROUPED = re.compile(rf"\d(?<![a-zA-Z\d]\d){_AFTER_FIRST_DIGIT}")
# An IBAN begins with its country's letters.
_TYPED = re.compile(rf"(?<!\S)(?:[+(]|[A-Za-z]{{2}}(?=\d\d))?\d{_AFTER_FIRST_DIGIT}")
_GROUP = re.compile(r"\d+")


def number_entries(text: str) -> Iterator[str]:
    for found in islice(_GROUPED.finditer(text), MAX_NUMBERS):
        # A slash may follow an area code, or stand between two numbers.
        parts = found[0].split(" / ")
        for number in parts if all(map(number_key, parts)) else filter(number_key, [found[0]]):
            yield entry(number_key(number), NUMBER, hyphenated(number))


def typed_numbers(query: str) -> Iterator[re.Match[str]]:
    for found in _TYPED.finditer(query):
        if number_key(found[0]) and found[0].count("(") == found[0].count(")"):
            yield found


def hyphenated(number: str) -> str:
    return "-".join(_groups(number))


def number_key(number: str) -> str:
    """Return the last digits, or "" for a short number."""
    digits = "".join(_groups(number))
    return digits[-_KEY_DIGITS:] if len(digits) >= _KEY_DIGITS else ""


def is_same_number(typed: str, written: str) -> bool:
    """The page may have an area code that was not typed, and either may have a country code."""
    return any(
        theirs.endswith(ours)
        or (ours.endswith(theirs) and len(ours) - len(theirs) <= _LONGEST_COUNTRY_CODE)
        for ours, theirs in product(_readings(typed), _readings(written))
    )


def _readings(number: str) -> set[str]:
    """Return the digits with and without a zero as in +44 (0)20."""
    groups = _groups(number)
    return {"".join(each).lstrip("0") for each in (groups, filter("0".__ne__, groups))}


def _groups(number: str) -> list[str]:
    return list(map(fold, _GROUP.findall(number)))
