"""The parser registry: chooses a parser by media type and bounds the size of its result."""

from __future__ import annotations

import logging
import pkgutil
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from webmine.config import Config
from webmine.errors import ParseError, UsageError
from webmine.models import Fetch
from webmine.parse import mediatypes
from webmine.parse.directives import (
    canonical_in,
    follow_refresh,
    modified_date,
    obey_robots,
    read_date,
)
from webmine.parse.encoding import is_garbled, with_query_in
from webmine.parse.html import read_html_in_stages
from webmine.parse.maintext import Selectors
from webmine.parse.recent import RecentBodies
from webmine.parse.results import MAX_LINKS, MAX_TEXT_BYTES, Parsed
from webmine.parse.xhtml import decode_page, is_xhtml
from webmine.urls.robots import agent_names
from webmine.utils.plugins import load_plugin
from webmine.utils.stages import Staged, run_through
from webmine.utils.text import encodable

logger = logging.getLogger(__name__)

__all__ = ["Parsed", "Parsers"]

Parser = Callable[[Fetch], Any]
"""It returns a ``Parsed``, a mapping of its fields, or the text."""

# The first pattern that matches decides. Names are under webmine.parse.documents.
_DOCUMENTS = {
    "application/pdf": "pdf:parse_pdf",
    mediatypes.DOCX: "office:parse_ooxml",
    mediatypes.PPTX: "office:parse_ooxml",
    mediatypes.XLSX: "spreadsheets:parse_xlsx",
    "application/vnd.oasis.opendocument.*": "office:parse_opendocument",
    "application/vnd.sun.xml.*": "office:parse_opendocument",
    "application/msword": "doc:parse_doc",
    "application/vnd.ms-powerpoint": "ppt:parse_ppt",
    "application/vnd.ms-excel": "spreadsheets:parse_xls",
    mediatypes.EPUB: "epub:parse_epub",
    "*/rtf": "rtf:parse_rtf",
    "image/*": None,
    "*[/+]xml": "markup:parse_xml",
    "text/css": None,
    "text/*script": None,
    "text/markdown": "markdown:parse_markdown",
    "text/csv": "text:parse_csv",
    "text/*": "text:parse_text",
}
_CONTROLS_AS_SPACES = dict.fromkeys(range(32), " ")
_MAX_TITLE_CHARACTERS = 500
_MAX_META_CHARACTERS = 2000
_MAX_HEADINGS = 1000
_LONGEST_HEADING = 200
_MAX_TAGS = 100
_MAX_TERMS = 5000
_LONGEST_TAG = 100


class Parsers:
    """The built-in and the user's parsers, by media type."""

    def __init__(self, config: Config) -> None:
        self._agents = agent_names(config)
        self._selectors = Selectors.of(config)
        path = config["WEBMINE_TEXT_EXTRACTOR"]
        self._extractor = _load(path, "WEBMINE_TEXT_EXTRACTOR") if path else None
        self._own = {
            pattern.strip().lower(): _load(path, "WEBMINE_PARSERS") if path else None
            for pattern, path in config["WEBMINE_PARSERS"].items()
        }
        self._parser_for = lru_cache(maxsize=256)(self._find)
        self._recent = RecentBodies()

    def parse(self, fetch: Fetch) -> Parsed:
        """Read a body, or raise ``ParseError``."""
        return run_through(self.parse_in_stages(fetch))

    def parse_in_stages(self, fetch: Fetch) -> Staged[Parsed]:
        kind = mediatypes.media_type(fetch)
        if (parser := self._parser_for(kind)) is None:
            if kind == mediatypes.ENCRYPTED:
                raise ParseError("encrypted", "the document needs a password")
            raise ParseError("unsupported-type", encodable(kind[:100]))
        is_html = parser == self._parse_html
        try:
            parsed = (yield from parser(fetch)) if is_html else _as_parsed(parser(fetch))
            parsed.content_type = kind[:100]
            parsed.date = parsed.date or parsed.published
            self._obey_headers(parsed, fetch)
            _bound(parsed)
            if not is_html:
                _complete(parsed, fetch)
        except (KeyboardInterrupt, SystemExit, GeneratorExit, ParseError):
            raise
        except BaseException as error:  # A panic in a Rust library is no Exception.
            # Damaged documents are common. There is no such thing as HTML that cannot be read.
            level = logging.ERROR if is_html else logging.DEBUG
            logger.log(level, "The parser failed on %s:", fetch.url, exc_info=True)
            if fetch.truncated:
                raise ParseError("too-large", "cut short: raise DOWNLOAD_MAXSIZE") from error
            raise ParseError(
                "broken", encodable(f"{type(error).__name__}: {error}"[:200])
            ) from error
        parsed.headline = parsed.headline or parsed.title
        parsed.garbled = is_garbled(parsed.text)
        return parsed

    def _find(self, kind: str) -> Parser | None:
        for pattern in sorted(self._own, key=lambda pattern: "*" in pattern):
            if fnmatchcase(kind, pattern):
                return self._own[pattern]
        if kind in (mediatypes.HTML, mediatypes.XHTML):
            return self._parse_html
        name = next((name for key, name in _DOCUMENTS.items() if fnmatchcase(kind, key)), None)
        return pkgutil.resolve_name(f"webmine.parse.documents.{name}") if name else None

    def _parse_html(self, fetch: Fetch) -> Staged[Parsed]:
        key = self._recent.key(fetch)
        if (parsed := self._recent.get(key)) is None:
            parsed = yield from self._read_html(fetch)
            self._recent.put(key, parsed)
        return parsed

    def _read_html(self, fetch: Fetch) -> Staged[Parsed]:
        text, encoding, source = decode_page(fetch)
        is_utf8 = encoding == "utf-8" and "\ufffd" not in text and fetch.body[:1] != b"\xef"
        markup = fetch.body if is_utf8 and not is_xhtml(fetch) else text
        yield
        parsed = yield from read_html_in_stages(
            markup,
            self._agents,
            scripted=fetch.rendered,
            url=fetch.url,
            selectors=self._selectors,
            fetched_at=fetch.fetched_at,
        )
        if self._extractor and (extracted := encodable(self._extractor(text) or "").strip()):
            lines = set(extracted.splitlines())
            parsed.text = extracted
            parsed.headings = [heading for heading in parsed.headings if heading in lines]
        yield
        parsed.encoding, parsed.encoding_source = encoding, source
        if encoding != "utf-8":
            _encode_queries(parsed, encoding)
        return parsed

    def _obey_headers(self, parsed: Parsed, fetch: Fetch) -> None:
        parsed.full_text = parsed.full_text or parsed.text
        for name, value in fetch.headers:
            match name.lower():
                case "x-robots-tag":
                    obey_robots(parsed, value, self._agents)
                case "refresh":
                    follow_refresh(parsed, encodable(value))
                case "link":
                    parsed.canonical = parsed.canonical or canonical_in(encodable(value))
                case "last-modified":
                    parsed.date = parsed.date or modified_date(value, fetch.header("date"))
                case "tdm-reservation":
                    parsed.opted_out |= value.strip() == "1"
        # The indexes read this directive from the stored tag.
        if parsed.nosnippet and "nosnippet" not in (tag := parsed.meta.get("robots", "")).lower():
            parsed.meta = parsed.meta | {"robots": f"nosnippet, {tag}".removesuffix(", ")}


def _load(path: str, setting: str) -> Callable[[Any], Any]:
    function: Callable[[Any], Any] = load_plugin(path, setting)
    if not callable(function):
        raise UsageError(f"{setting} names {path!r}, which is not a function: give module.name.")
    return function


def _as_parsed(result: Parsed | Mapping[str, Any] | str) -> Parsed:
    if isinstance(result, Parsed):
        return result
    values: dict[str, Any] = {"text": result} if isinstance(result, str) else dict(result)
    values["links"] = [(str(href), "", False, "") for href in values.get("links", ())]
    values["meta"] = {str(key): str(value) for key, value in values.get("meta", {}).items()}
    for name in ("date", "published"):
        values[name] = read_date(str(values.get(name) or ""))
    return Parsed(**{key: value for key, value in values.items() if value is not None})


def _encode_queries(parsed: Parsed, encoding: str) -> None:
    parsed.links = [(with_query_in(encoding, link[0]), *link[1:]) for link in parsed.links]
    parsed.canonical = parsed.canonical and with_query_in(encoding, parsed.canonical)
    parsed.redirect = parsed.redirect and with_query_in(encoding, parsed.redirect)


def _bound(parsed: Parsed) -> None:
    """Keep a page within what one MongoDB document holds."""
    parsed.title = _line(parsed.title, _MAX_TITLE_CHARACTERS)
    parsed.headline = _line(parsed.headline, _MAX_TITLE_CHARACTERS)
    parsed.author = _line(parsed.author, _MAX_TITLE_CHARACTERS)
    parsed.license = _line(parsed.license, _MAX_TITLE_CHARACTERS)
    parsed.description = _line(parsed.description, _MAX_META_CHARACTERS)
    parsed.headings = [
        encodable(line) for line in parsed.headings[:_MAX_HEADINGS] if len(line) <= _LONGEST_HEADING
    ]
    parsed.tags = [_line(tag, _LONGEST_TAG) for tag in parsed.tags if len(tag) <= _LONGEST_TAG]
    del parsed.tags[_MAX_TAGS:]
    parsed.defined_terms = [_line(each, _LONGEST_TAG) for each in parsed.defined_terms[:_MAX_TERMS]]
    parsed.meta = {
        name[:100].replace("\0", ""): value[:_MAX_META_CHARACTERS]
        for name, value in parsed.meta.items()
        if value
    }
    del parsed.links[MAX_LINKS:]
    if len(parsed.full_text) > MAX_TEXT_BYTES // 4:
        parsed.text, parsed.full_text = _cut(parsed.text), _cut(parsed.full_text)


def _complete(parsed: Parsed, fetch: Fetch) -> None:
    """Name an untitled document after its file, and replace invalid Unicode."""
    parsed.title = _line(parsed.title or mediatypes.file_name(fetch), _MAX_TITLE_CHARACTERS)
    parsed.text, parsed.full_text = encodable(parsed.text), encodable(parsed.full_text)
    parsed.meta = {encodable(name): encodable(value) for name, value in parsed.meta.items()}
    parsed.links = [
        (encodable(href), encodable(anchor), nofollow, encodable(hreflang))
        for href, anchor, nofollow, hreflang in parsed.links
    ]


def _line(text: str, characters: int) -> str:
    return encodable(" ".join(text[:characters].translate(_CONTROLS_AS_SPACES).split()))


def _cut(text: str) -> str:
    return text[:MAX_TEXT_BYTES].encode(errors="replace")[:MAX_TEXT_BYTES].decode(errors="ignore")
