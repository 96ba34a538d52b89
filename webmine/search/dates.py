"""A query's date in the other ways in which pages write it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from webmine.search.query import Query
from webmine.search.spelling import replaced

_MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
}
_MONTH_OF = {
    name.lower(): at for names in _MONTHS.values() for at, name in enumerate(names.split(), 1)
}
_DAY, _YEAR = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th|er)?", r"(?P<year>(?:19|20)[0-9][0-9])"
_NAME = f"(?P<name>{'|'.join(_MONTH_OF)})"
_FORMS = [
    re.compile(rf"(?<!\S){form}(?=[?.,]?(?:\s|$))", re.IGNORECASE)
    for form in (
        rf"{_DAY}[./](?P<month>[01]?[0-9])[./]{_YEAR}",
        rf"{_YEAR}-(?P<month>[01][0-9])-{_DAY}",
        rf"{_DAY}\.?\s+(?:of\s+)?{_NAME}(?:,?\s+{_YEAR})?",
        rf"{_NAME}\s+{_DAY}(?:,?\s+{_YEAR})?",
    )
]
_ORDINALS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


def is_date(hyphenated: str) -> bool:
    return any(form.fullmatch(hyphenated.replace("-", " ").rstrip("?.,")) for form in _FORMS)


def with_other_dates(text: str, query: Query, languages: Collection[str]) -> Iterator[str]:
    """Yield the query with its date in each other form. In figures, the day comes first."""
    found = next(filter(None, (form.search(text) for form in _FORMS)), None)
    if not found or not any(found.start() <= start < found.end() for start, _ in query.loose_words):
        return
    parts = found.groupdict()
    # The pattern takes the Turkish İ for an i, and lower() does not.
    month = _MONTH_OF.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
    if 1 <= month <= 12:
        for date in _written(int(parts["day"]), month, parts["year"] or "", languages):
            yield replaced(text, {found.span(): date})


def _written(day: int, month: int, year: str, languages: Collection[str]) -> Iterator[str]:
    """Hyphens make the parts a phrase, and leave the rest of the query loose."""
    for language in filter(languages.__contains__, _MONTHS):
        name = _MONTHS[language].split()[month - 1]
        forms = list(dict.fromkeys([f"{day}-{name}", f"{day:02}-{name}"]))
        if (language, day) == ("fr", 1):
            forms.append(f"1er-{name}")
        if language == "en":
            ordinal = f"{day}{_ORDINALS.get(day, 'th')}"
            forms += f"{name}-{day}", f"{ordinal}-{name}", f"{name}-{ordinal}"
        yield from (f"{form}-{year}" if year else form for form in forms)
    if year:
        yield from (f"{day:02}.{month:02}.{year}", f"{year}-{month:02}-{day:02}")
