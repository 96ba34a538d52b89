"""Rewrites XHTML as HTML. A browser reads it as XML, where ``<script/>`` is a whole element."""

from __future__ import annotations

import html
import re

from webmine.models import Fetch
from webmine.parse.encoding import Decoded, decode
from webmine.parse.mediatypes import HTML, stated_type

_VOID = "area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr"
_ATTRIBUTES = r"""(?:\s++[^\s<>=]++\s*+=\s*+(?:"[^<"]*+"|'[^<']*+'))*+\s*+"""
_XML_SYNTAX = re.compile(
    rf"""<(?!(?:{_VOID})[\s/])(?P<empty>[a-z][\w:.-]*+)(?P<attributes>{_ATTRIBUTES})/>
    | <!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)
    | (?P<kept><!--.*?(?:-->|\Z) | <(?P<raw>script|style)[\s>].*?(?:</(?P=raw)|\Z))""",
    re.DOTALL | re.VERBOSE,
)
_DECLARATIONS = re.compile(r"\A((?>\s|<\?.*?>|<!--.*?-->)*+<!DOCTYPE[^<>\[]*+)\[.*?\]\s*+>", re.S)


def is_xhtml(fetch: Fetch) -> bool:
    return is_served_as_xhtml(fetch.content_type, fetch.url)


def is_served_as_xhtml(content_type: str, url: str) -> bool:
    """Tell whether a page is served as XML, or is named so and not served as HTML."""
    kind = stated_type(content_type)
    return kind.endswith("xml") or (kind != HTML and url.endswith(".xhtml"))


def decode_page(fetch: Fetch) -> Decoded:
    """Return a page's markup as HTML."""
    decoded = decode(fetch.body, fetch.content_type, markup=True)
    return decoded._replace(text=as_html(decoded.text)) if is_xhtml(fetch) else decoded


def as_html(markup: str) -> str:
    """Give empty elements their end tags, escape CDATA, and drop the DOCTYPE's declarations."""
    return _XML_SYNTAX.sub(_rewritten, _DECLARATIONS.sub(r"\1>", markup))


def _rewritten(found: re.Match[str]) -> str:
    if name := found["empty"]:
        return f"<{name}{found['attributes']}></{name}>"
    return found["kept"] or html.escape(found["text"], quote=False)
