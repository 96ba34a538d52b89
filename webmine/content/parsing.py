"""Chooses a parser for each body, and gives every parser's result the same guarantees."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from webmine.content.decoding import decode, is_garbled
from webmine.content.directives import canonical_in, follow_refresh, obey_robots, read_date
from webmine.content.html import read_html
from webmine.content.mediatypes import HTML, XHTML, media_type
from webmine.content.parsed import Parsed
from webmine.errors import ParseError
from webmine.records import Fetch

__all__ = ["Parsed", "Parsers"]


class Parsers:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self._agents = {"webmine"}

    def parse(self, fetch: Fetch) -> Parsed:
        kind = media_type(fetch)
        if kind not in (HTML, XHTML):
            raise ParseError("unsupported-type", kind)
        decoded = decode(fetch.body, fetch.header("content-type"), markup=True)
        parsed = read_html(decoded.text, self._agents)
        parsed.encoding, parsed.encoding_source = decoded.encoding, decoded.source
        parsed.content_type = kind
        parsed.garbled = is_garbled(parsed.text)
        self._obey_headers(parsed, fetch)
        return parsed

    def _obey_headers(self, parsed: Parsed, fetch: Fetch) -> None:
        for name, value in fetch.headers:
            match name.lower():
                case "x-robots-tag":
                    obey_robots(parsed, value, self._agents)
                case "refresh":
                    follow_refresh(parsed, value)
                case "link":
                    parsed.canonical = parsed.canonical or canonical_in(value)
                case "last-modified":
                    parsed.date = parsed.date or read_date(value)
