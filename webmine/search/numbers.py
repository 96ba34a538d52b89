"""Finds a long number, such as a phone number or an ISBN, however its digits are grouped.

The dictionary of variants lists a page's numbers under their last digits, which a country code
or a leading zero does not change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from webmine.search.variants import NUMBER, entry
from webmine.search.words import fold

MAX_NUMBERS = 2000

_FEWEST_DIGITS = 7
_KEY_DIGITS = 8
_SAME_LAST_DIGITS = 9
_AFTER_FIRST_DIGIT = r"[\d ()./\u00a0\u202f‐‑–－-]{5,40}\d(?![a-zA-Z\d])"
# A first digit comes before the look back, since a search for that is many times faster.
_GROUPED = re.compile(rf"\d(?<![a-zA-Z\d]\d){_AFTER_FIRST_DIGIT}")
_GROUP = re.compile(r"\d+")
# An IBAN begins with its country's letters.
TYPED_NUMBER = re.compile(rf"(?<!\S)(?:[+(]|[A-Za-z]{{2}}(?=\d\d))?\d{_AFTER_FIRST_DIGIT}")


def number_entries(text: str) -> Iterator[str]:
    for found in islice(_GROUPED.finditer(text), MAX_NUMBERS):
        groups = _groups(found[0])
        if len(digits := "".join(groups)) >= _FEWEST_DIGITS:
            yield entry(digits[-_KEY_DIGITS:], NUMBER, "-".join(groups))


def number_key(typed: str) -> str:
    return _digits(typed)[-_KEY_DIGITS:]


def is_same_number(first: str, second: str) -> bool:
    """Tell whether they differ at most in their grouping and in what comes before an area code."""
    shorter, longer = sorted((_digits(each).lstrip("0") for each in (first, second)), key=len)
    return longer.endswith(shorter[-_SAME_LAST_DIGITS:])


def _groups(text: str) -> list[str]:
    return list(map(fold, _GROUP.findall(text)))


def _digits(text: str) -> str:
    return "".join(_groups(text))
