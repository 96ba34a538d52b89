"""Rich Text Format, through striprtf."""

from __future__ import annotations

import re
from datetime import datetime

from striprtf.striprtf import rtf_to_text

from webmine.models import Fetch
from webmine.parse.directives import read_date
from webmine.parse.documents.office import HYPERLINK_FIELD
from webmine.parse.documents.text import describe_with, document
from webmine.parse.results import Parsed

_HEADER_CHARACTERS = 1000
_CODE_PAGE = re.compile(r"\\ansicpg\d+")
# Only at the start of a group does this mean "skip it", but striprtf obeys it anywhere.
_STRAY_SKIP = re.compile(r"(?<![{\\\s])\\\*")
_PICTURE_DATA = re.compile(r"(?<=\s)[0-9a-fA-F]{64}[0-9a-fA-F\r\n]{1000,}")
# Text whose deletion is tracked: up to the end of its group, its cell or the mark.
_DELETED = re.compile(
    r"(\\\\)|\\deleted(?![a-z0])(?:[^{}\\]++|\\(?!deleted0|plain|cell\b|row\b).)*+", re.DOTALL
)
_PROPERTIES = {
    "author": "author",
    "subject": "subject",
    "keywords": "keywords",
    "doccomm": "description",
}


def parse_rtf(fetch: Fetch) -> Parsed:
    # Pictures are most of a file's bytes, and striprtf would walk them one at a time.
    source = _PICTURE_DATA.sub("", fetch.body.decode("cp1252", "replace"))
    source = _STRAY_SKIP.sub("", source[max(source.find("{"), 0) :])
    source = _DELETED.sub(r"\1", source)
    hrefs = [_unescaped(each, source) for each in HYPERLINK_FIELD.findall(source)]
    text = _plain(source.replace("HYPERLINK ", "").replace("\\cell", "\\tab\\cell"))
    parsed = document(text.replace("\t|", "\t"), _property(source, "title"), hrefs)
    describe_with(parsed, **{name: _property(source, key) for key, name in _PROPERTIES.items()})
    parsed.published, parsed.date = _time(source, "creatim"), _time(source, "revtim")
    return parsed


def _plain(source: str) -> str:
    text: str = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    # Characters beyond the first plane are written as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _time(source: str, name: str) -> datetime | None:
    day = re.search(r"\{\\" + name + r" ?\\yr(\d{4}) ?\\mo(\d\d?) ?\\dy(\d\d?)", source)
    return read_date(f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}") if day else None


def _property(source: str, name: str) -> str:
    # A value may come twice, and the Unicode one is last.
    values = re.findall(r"\{\\" + name + r"\b ?([^{}]*)\}", source)
    return _unescaped(values[-1], source) if values else ""


def _unescaped(value: str, source: str) -> str:
    code_page = _CODE_PAGE.search(source, 0, _HEADER_CHARACTERS)
    return _plain(f"{{{code_page[0] + ' ' if code_page else ''}{value}}}")
