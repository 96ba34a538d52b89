"""Rich Text Format, through striprtf."""

from __future__ import annotations

import re
from datetime import datetime

from striprtf.striprtf import rtf_to_text

from webmine.models import Fetch
from webmine.parse.directives import read_date
from webmine.parse.documents.office import HYPERLINK_FIELD
from webmine.parse.documents.rtfsource import HEADER_CHARACTERS, readable_source
from webmine.parse.documents.text import describe_with, document
from webmine.parse.results import Parsed
from webmine.utils.text import with_surrogates_joined

_CODE_PAGE = re.compile(r"\\ansicpg(874|93[26]|949|950|125[0-8])(?!\d)")
_PROPERTIES = {
    "author": "author",
    "subject": "subject",
    "keywords": "keywords",
    "doccomm": "description",
}


def parse_rtf(fetch: Fetch) -> Parsed:
    source = readable_source(fetch.body)
    hrefs = [_plain(f"{{{each}}}", source) for each in HYPERLINK_FIELD.findall(source)]
    text = _plain(source.replace("HYPERLINK ", ""), source)
    parsed = document(text, _property(source, "title"), hrefs)
    describe_with(parsed, **{name: _property(source, key) for key, name in _PROPERTIES.items()})
    parsed.published, parsed.date = _time(source, "creatim"), _time(source, "revtim")
    return parsed


def _plain(part: str, source: str) -> str:
    """Return the text of a group, in the code page of the document that it is from."""
    page = _CODE_PAGE.search(source, 0, HEADER_CHARACTERS)
    encoding = f"cp{page[1] if page else 1252}"
    text: str = rtf_to_text(part, encoding, "replace")  # type: ignore[no-untyped-call]
    return with_surrogates_joined(text)


def _time(source: str, name: str) -> datetime | None:
    day = re.search(r"\{\\" + name + r" ?\\yr(\d{4}) ?\\mo(\d\d?) ?\\dy(\d\d?)", source)
    return read_date(f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}") if day else None


def _property(source: str, name: str) -> str:
    # A value may come twice, and the Unicode one is last.
    values = re.findall(r"\{\\" + name + r"\b ?([^{}]*)\}", source)
    return _plain(f"{{{values[-1]}}}", source) if values else ""
