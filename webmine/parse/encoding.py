"""Character encoding detection and decoding, after the WHATWG standards."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from frostwork import encoding as whatwg
from w3lib.encoding import resolve_encoding

_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE | re.ASCII)
_LABEL = re.compile(r"\s*[\w.:-]+\s*", re.ASCII)
_UTF_32_BOMS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
_ATTRIBUTE = re.compile(
    r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+)))?+""", re.ASCII
)
_COMMENT_OR_TAG = re.compile(
    rf"<!(?=--).*?(?:-->|\Z)|<(/?[a-z][^\s/>]*+)((?:[\s/]++|{_ATTRIBUTE.pattern})*+)(?P<end>>?)"
    r"|<[!/?][^>]*+",
    re.ASCII | re.DOTALL,
)
_CHARSET_IN_CONTENT = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""")
_XML_DECLARATION = re.compile(r"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
# Markup that could be read as ASCII is in none of these, whatever it says.
_READ_AS = {"UTF-16LE": "UTF-8", "UTF-16BE": "UTF-8", "x-user-defined": "windows-1252"}
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_PRESCAN_BYTES = 16 * 1024
_GARBLED_SHARE = 0.1
_GARBLED_MINIMUM = 5


class Decoded(NamedTuple):
    """A decoded body, with its encoding and how that was determined."""

    text: str
    encoding: str
    source: str
    """What decided: "bom", "header", "meta" or "detected"."""


def decode(body: bytes, content_type: str | None = None, *, markup: bool = False) -> Decoded:
    """Decode by the byte order mark, else the header, else a declaration, else detection."""
    if body.startswith(_UTF_32_BOMS):
        return Decoded(body.decode("utf-32", "replace"), "utf-32", "bom")
    encoding, source = _stated(body, content_type, markup) or (_detect(body), "detected")
    return Decoded(whatwg.decode(body, encoding).lstrip("\ufeff"), encoding.lower(), source)


def with_query_in(encoding: str, href: str) -> str:
    """Escape a link's query in its page's encoding, as a browser does. A path stays in UTF-8."""
    if href.isascii() or encoding.startswith("utf-") or not (codec := resolve_encoding(encoding)):
        return href
    url, jump, fragment = href.partition("#")
    path, mark, query = url.partition("?")
    query = _NON_ASCII.sub(
        lambda found: quote_from_bytes(found[0].encode(codec, "xmlcharrefreplace"), ""), query
    )
    return path + mark + query + jump + fragment


def corrected_type(body: bytes, content_type: str, label: str) -> str:
    """Return a Content-Type that overrules a page's declaration, if it is in *label* instead."""
    true, stated = whatwg.resolve_label(label), _stated(body, content_type, markup=True)
    if not true or not stated or stated[0] == true or "\ufffd" in whatwg.decode(body, true):
        return content_type
    # Other bytes are seldom valid UTF-8, but most encodings can read any.
    is_wrong = true == "UTF-8" or "\ufffd" in whatwg.decode(body, stated[0])
    return f"{content_type.partition(';')[0]}; charset={true}" if is_wrong else content_type


def _stated(body: bytes, content_type: str | None, markup: bool) -> tuple[str, str] | None:
    if marked := whatwg.bom_encoding(body):
        return marked[0], "bom"
    label = _CHARSET.search(content_type or "")
    if label and (named := whatwg.resolve_label(label[1])):
        return named, "header"
    if markup and (declared := _declared(body[:_PRESCAN_BYTES].lower().decode("latin-1"))):
        return declared, "meta"
    return None


def _declared(start: str) -> str | None:
    for label in _labels(start):
        if _LABEL.fullmatch(label) and (name := whatwg.resolve_label(label.strip())):
            return _READ_AS.get(name, name)
    return None


def _labels(start: str) -> Iterator[str]:
    """The HTML Standard's prescan for <meta>, then the XML declaration."""
    for tag in _COMMENT_OR_TAG.finditer(start) if "charset" in start else ():
        if tag[1] != "meta" or not tag["end"]:
            continue
        found = {name: "".join(value) for name, *value in reversed(_ATTRIBUTE.findall(tag[2]))}
        if "charset" in found:
            yield found["charset"]
        elif found.get("http-equiv") == "content-type":
            yield from map("".join, _CHARSET_IN_CONTENT.findall(found.get("content", "")))
    if declaration := _XML_DECLARATION.match(start):
        yield declaration[1]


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
