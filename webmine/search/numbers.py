"""Finds a long number, such as a phone number or an ISBN, however its digits are grouped.

The dictionary of variants lists a page's numbers under their last digits, which a country code
or a leading zero does not change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

from webmine.search.variants import NUMBER, entry
from webmine.search.words import fold

MAX_NUMBERS = 2000

_KEY_DIGITS = 7
_LONGEST_COUNTRY_CODE = 3
# Shorter numbers with the same end are often dates or amounts: 11.03.2024 and 1.03.2024.
_TELLING_DIGITS = 9
# How a call abroad begins in North America, and a call within Russia.
_DIALLED = re.compile(r"^(?:011(?=\d{10})|8(?=\d{10}$))")
_MARKS = r" ./\u00a0\u202f‐‑–－\-"
_SPACE = r"[ \u00a0\u202f]"
# In a query, a minus after a space excludes what follows.
_SEPARATOR = (
    rf"(?:[{_MARKS}]|(?! -\d){_SPACE}?[/–-]{_SPACE}?|{_SPACE}?[(（]\d{{1,5}}[)）][{_MARKS}]?)"
)
_AFTER_FIRST_DIGIT = (
    rf"(?=[\d()（）{_MARKS}]{{6}})\d{{0,33}}+(?:[)）][{_MARKS}]?\d{{1,12}}+)?"
    rf"(?:{_SEPARATOR}\d{{1,12}}+){{0,10}}(?![a-zA-Z\d])"
)
# A first digit comes before the look back, since a search for that is many times faster.
_GROUPED = re.compile(rf"\d(?<![a-zA-Z\d]\d){_AFTER_FIRST_DIGIT}")
# An IBAN begins with its country's letters.
_TYPED = re.compile(rf"(?<!\S)(?:[+(]|[A-Za-z]{{2}}(?=\d\d))?\d{_AFTER_FIRST_DIGIT}")
_SLASH_OR_DASH = re.compile(r"/|\s[–-]")
_YEAR = re.compile(r"(?:19|20)\d\d")
_GROUP = re.compile(r"\d+")


def number_entries(text: str) -> Iterator[str]:
    for found in islice(_GROUPED.finditer(text), MAX_NUMBERS):
        # A slash may follow an area code, stand between two numbers, or come before "24 hours".
        parts = _SLASH_OR_DASH.split(found[0])
        whole = [] if all(map(number_key, parts)) else [found[0]]
        for number in filter(number_key, whole + parts):
            yield entry(number_key(number), NUMBER, hyphenated(number))


def typed_numbers(query: str) -> Iterator[re.Match[str]]:
    for found in _TYPED.finditer(query):
        if number_key(found[0]) and found[0].count("(") == found[0].count(")"):
            yield found


def has_number(query: str) -> bool:
    """Tell whether it has a long number that is not just a row of years, as 2023-2024 is."""
    return any(not all(map(_YEAR.fullmatch, _groups(each[0]))) for each in typed_numbers(query))


def hyphenated(number: str) -> str:
    return "-".join(_groups(number))


def number_key(number: str) -> str:
    """Return the last digits, or "" for a short number."""
    digits = "".join(_groups(number))
    return digits[-_KEY_DIGITS:] if len(digits) >= _KEY_DIGITS else ""


def same_numbers(typed: str, numbers: Sequence[str]) -> list[str]:
    """Return those with the same digits, or else those that differ by a country or area code."""
    ours = _readings(_groups(typed))
    equal = [each for each in numbers if ours & _readings(_groups(each))]
    return equal or [each for each in numbers if _differs_by_code(typed, each)]


def _differs_by_code(typed: str, written: str) -> bool:
    groups = _groups(written)
    local = {each for at in range(1, len(groups)) for each in _readings(groups[at:])}
    is_from_abroad = typed.startswith(("+", "00"))
    # Some countries' numbers have eight digits, and +4722334455 shows no end of its code.
    fewest = _TELLING_DIGITS - (len(groups) == 1)
    return any(
        ours in local
        or (theirs.endswith(ours) and len(ours) >= fewest)
        or (
            ours.endswith(theirs)
            and len(ours) - len(theirs) <= _LONGEST_COUNTRY_CODE
            and (is_from_abroad or len(theirs) >= _TELLING_DIGITS)
        )
        for ours, theirs in product(_readings(_groups(typed)), _readings(groups))
    )


def _readings(groups: Sequence[str]) -> set[str]:
    """Return the digits with and without a zero as in +44 (0)20, or what is dialled first."""
    digits = "".join(groups)
    forms = digits, "".join(filter("0".__ne__, groups)), _DIALLED.sub("", digits)
    return {each.lstrip("0") for each in forms}


def _groups(number: str) -> list[str]:
    return list(map(fold, _GROUP.findall(number)))
