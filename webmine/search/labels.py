"""What `site:`, `lang:`, `type:` and `date:` compare, of a page and of a query."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
_TYPE_NAMES = {
    "application/xhtml+xml": "html",
    "text/plain": "txt",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.ms-powerpoint": "ppt",
    f"{_OFFICE}wordprocessingml.document": "docx",
    f"{_OFFICE}spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}presentationml.presentation": "pptx",
    f"{_OPEN_DOCUMENT}text": "odt",
    f"{_OPEN_DOCUMENT}spreadsheet": "ods",
    f"{_OPEN_DOCUMENT}presentation": "odp",
}
_NOT_IN_A_NAME = re.compile(r"[^a-z0-9.-]+")
_DAY = re.compile(r"([0-9]{4})(?:[-/.]?(0[1-9]|1[0-2])(?:[-/.]?(0[1-9]|[12][0-9]|3[01]))?)?")
_EARLIEST, _LATEST = 0, 9999_99_99


def plain_name(text: str) -> str:
    """Return a language or type in a form that is safe in a query and in a filter."""
    return _NOT_IN_A_NAME.sub("-", text.lower())[:50] or "unknown"


def type_name(content_type: str) -> str:
    subtype = content_type.rpartition("/")[2].partition("+")[0].removeprefix("x-")
    return _TYPE_NAMES.get(content_type) or plain_name(subtype)


def site_name(host: str) -> str:
    """Return a host as the user typed it in the form that URLs have."""
    host = host.lower().removeprefix("*").strip(".")
    if not host.isascii():
        from ada_url import idna_to_ascii

        with suppress(ValueError):
            return str(idna_to_ascii(host).decode())
    return host


def page_labels(host: str, language: str, content_type: str) -> Iterator[str]:
    yield f"site:{host}"
    name = re.sub(r":[0-9]+$", "", host)
    parts = [name] if name[-1:].isdigit() else name.split(".")
    yield from (f"site:{'.'.join(parts[at:])}" for at in range(len(parts)))
    yield from (f"lang:{code}" for code in (language, language.partition("-")[0]))
    names = (type_name(content_type), content_type, *content_type.split("/"))
    yield from (f"type:{each}" for each in names)


def day_number(day: date) -> int:
    return day.year * 10_000 + day.month * 100 + day.day


def date_range(text: str) -> tuple[int, int] | None:
    """Read a year, month or day; a range of them, either end open; or a comparison."""
    if compared := re.fullmatch(r"([<>])(=?)(.+)", text):
        if not (days := _period(compared[3])):
            return None
        if compared[1] == ">":
            return (days[0] if compared[2] else days[1] + 1), _LATEST
        return _EARLIEST, (days[1] if compared[2] else days[0] - 1)
    ends = re.fullmatch(r"(.*)\.\.(.*)", text) or re.fullmatch(r"([0-9]{4,})-([0-9]{4,})", text)
    if not ends:
        return _period(text)
    first = _period(ends[1]) if ends[1] else (_EARLIEST, _EARLIEST)
    last = _period(ends[2]) if ends[2] else (_LATEST, _LATEST)
    return (min(first[0], last[0]), max(first[1], last[1])) if first and last else None


def _period(text: str) -> tuple[int, int] | None:
    if not (found := _DAY.fullmatch(text)):
        return None
    digits = "".join(found.groups(""))
    return int(digits.ljust(8, "0")), int(digits.ljust(8, "9"))
