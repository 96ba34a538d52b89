"""Turns bytes into text as a browser does."""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

from frostwork import encoding as whatwg

_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE)
_UTF_32_BOMS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
_GARBLED_SHARE = 0.1
_GARBLED_MINIMUM = 5


class Decoded(NamedTuple):
    text: str
    encoding: str
    source: str
    """What decided: "bom", "header", "meta" or "detected"."""


def decode(body: bytes, content_type: str | None = None, *, markup: bool = False) -> Decoded:
    """A byte order mark decides first, then the header, then markup's own word, then statistics."""
    if body.startswith(_UTF_32_BOMS):
        return Decoded(body.decode("utf-32", "replace"), "utf-32", "bom")
    encoding, source = _choose(body, content_type, markup)
    return Decoded(whatwg.decode(body, encoding).lstrip("\ufeff"), encoding.lower(), source)


def _choose(body: bytes, content_type: str | None, markup: bool) -> tuple[str, str]:
    if marked := whatwg.bom_encoding(body):
        return marked[0], "bom"
    label = _CHARSET.search(content_type or "")
    if label and (named := whatwg.resolve_label(label[1])):
        return named, "header"
    if markup and (declared := whatwg.declared_encoding(body)):
        return declared, "meta"
    return _detect(body), "detected"


def _detect(body: bytes) -> str:
    # A body cut at the size limit, or one stray byte, must not turn UTF-8 into mojibake.
    text = body.decode("utf-8", "replace")
    whole = len(text) - len(text.encode("ascii", "ignore")) - text.count("\ufffd")
    if whole > 10 * text[:-1].count("\ufffd"):
        return "UTF-8"
    return whatwg.autodetect_encoding(body)


def is_garbled(text: str) -> bool:
    """Say whether so many characters were lost in decoding that the rest is worthless."""
    lost = text.count("\ufffd")
    return lost >= _GARBLED_MINIMUM and lost > len(text) * _GARBLED_SHARE
