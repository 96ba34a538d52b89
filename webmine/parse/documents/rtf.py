"""Rich Text Format, through striprtf."""

from __future__ import annotations

import re

from striprtf.striprtf import rtf_to_text

from webmine.models import Fetch
from webmine.parse.documents.office import HYPERLINK_FIELD
from webmine.parse.documents.text import document
from webmine.parse.results import Parsed

_CODE_PAGE = re.compile(r"\\ansicpg\d+")
# Only at the start of a group does this mean "skip it", but striprtf obeys it anywhere.
_STRAY_SKIP = re.compile(r"(?<![{\\\s])\\\*")
_PICTURE_DATA = re.compile(r"(?<=\s)[0-9a-fA-F]{64}[0-9a-fA-F\r\n]{1000,}")


def parse_rtf(fetch: Fetch) -> Parsed:
    # Pictures are most of a file's bytes, and striprtf would walk them one at a time.
    source = _PICTURE_DATA.sub("", fetch.body.decode("cp1252", "replace"))
    source = _STRAY_SKIP.sub("", source[max(source.find("{"), 0) :])
    hrefs = HYPERLINK_FIELD.findall(source)
    text = _plain(source.replace("HYPERLINK ", "").replace("\\cell", "\\tab\\cell"))
    parsed = document(text.replace("\t|", "\t"), _property(source, "title"), hrefs)
    parsed.meta = {name: _property(source, name) for name in ("author", "subject", "keywords")}
    return parsed


def _plain(source: str) -> str:
    text: str = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    # Characters beyond the first plane are written as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _property(source: str, name: str) -> str:
    # A value may come twice, and the Unicode one is last.
    values = re.findall(r"\{\\" + name + r"\b ?([^{}]*)\}", source)
    code_page = _CODE_PAGE.search(source)
    return _plain(f"{{{code_page[0] + ' ' if code_page else ''}{values[-1]}}}") if values else ""
