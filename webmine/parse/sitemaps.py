"""Reads sitemaps: URL sets, indexes, RSS and Atom feeds and plain lists, gzipped or not.

Everything is streamed, and a broken file yields the entries that can be read.
"""

from __future__ import annotations

import codecs
import gzip
import html
import io
import logging
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Literal

from webmine.config import DEFAULTS
from webmine.models import SitemapEntry
from webmine.parse.directives import read_date
from webmine.urls.normalize import resolve, resolve_page

logger = logging.getLogger(__name__)

#: The protocol allows 50 MiB, unpacked.
MAX_SITEMAP_BYTES = 128 * 1024**2

Kind = Literal["urlset", "index", "feed", "text"]

_CHUNK_BYTES = 64 * 1024
_SNIFF_BYTES = 4096
_MAX_TOKEN = 1024**2
_MAX_URL = 64 * 1024
_GZIP = b"\x1f\x8b"
_KINDS: dict[str, Kind] = {
    "urlset": "urlset",
    "sitemapindex": "index",
    "rss": "feed",
    "feed": "feed",
    "rdf": "feed",
}
_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?>)*+<(?:[\w.-]+:)?(\w+)", re.S | re.I
)
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_URL_LINE = re.compile(r"https?://\S+", re.I)
# Real sitemaps hold bare ampersands and stray bytes. An XML parser stops at the first, or in
# its recovery mode drops parts of URLs, so the few elements that matter are picked out here.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<!\[CDATA\[(?P<raw>.*?)(?:\]\]>|\Z)"
    r"|<(?P<closing>/?)(?P<prefix>[\w.-]+:|)(?P<name>[\w.-]++)(?P<attributes>[^<>]*+)>"
    r"|<[^<>]*+>?"
    r"|(?P<text>[^<]+)",
    re.S,
)
_ATTRIBUTE = re.compile(r"""\s([\w:]+)\s*=\s*(["'])(.*?)\2""", re.S)
# Only with the semicolon: "&copy=1" in a careless URL is a parameter.
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_FEED_ENTRIES = ("item", "entry")
_SITEMAP_ENTRIES = ("url", "sitemap")


def sitemap_kind(body: bytes) -> Kind | None:
    """Return the kind of sitemap that a body is, judged by its first few kilobytes."""
    head = next(_texts(body, _SNIFF_BYTES, lambda cause: None), "")
    if root := _ROOT.match(head):
        kind = _KINDS.get(root[1].lower())
        return None if root[1].lower() == "rdf" and "purl.org/rss" not in head else kind
    lines = [line for line in map(str.strip, head.splitlines()) if line and line[0] != "#"]
    # The last line may have been cut.
    return "text" if lines and all(map(_URL_LINE.fullmatch, lines[:-1] or lines)) else None


def size_limit(head: bytes, limit: int) -> int:
    """Return the limit for a body that starts with *head* and has passed DOWNLOAD_MAXSIZE.

    A sitemap may be larger than that setting's default. A lower limit is the user's, and holds.
    """
    excepted = limit >= DEFAULTS["DOWNLOAD_MAXSIZE"] and sitemap_kind(head)
    return max(limit, MAX_SITEMAP_BYTES) if excepted else limit


def warn_of_cut(url: str, cause: str) -> None:
    logger.warning("Only part of the sitemap %s is read: %s.", url, cause)


def read_sitemap(body: bytes, url: str) -> Iterator[SitemapEntry]:
    """Yield the resolved URLs that a sitemap lists, in its order."""
    kind = sitemap_kind(body)
    if kind is None:
        return
    texts = _texts(body, _CHUNK_BYTES, partial(warn_of_cut, url))
    entries = _FEED_ENTRIES if kind == "feed" else _SITEMAP_ENTRIES
    plain = ((href, url, None) for href in _listed(texts))
    for href, base, modified in plain if kind == "text" else _locations(texts, entries, url):
        try:
            yield SitemapEntry(resolve_page(href, base), kind == "index", read_date(modified))
        except ValueError:
            continue


def _chunks(body: bytes, size: int, on_cut: Callable[[str], object]) -> Iterator[bytes]:
    if not body.startswith(_GZIP):
        yield from (body[at : at + size] for at in range(0, len(body), size))
        return
    room = MAX_SITEMAP_BYTES
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            while chunk := file.read1(size):
                if room <= 0:
                    on_cut(f"it unpacks to over {MAX_SITEMAP_BYTES // 1024**2} MiB")
                    return
                room -= len(chunk)
                yield chunk
    except gzip.BadGzipFile:
        return  # A wrong checksum, or bytes after the end. All has been read by then.
    except (EOFError, zlib.error):
        on_cut("its archive is damaged or incomplete")


def _texts(body: bytes, size: int, on_cut: Callable[[str], object]) -> Iterator[str]:
    chunks = _chunks(body, size, on_cut)
    first = next(chunks, b"")
    decoder = codecs.getincrementaldecoder(_encoding(first))("replace")
    for chunk in chain([first], chunks):
        yield decoder.decode(chunk).replace("\ufeff", "")


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    declared = _DECLARED_ENCODING.match(head)
    try:
        # A declaration that could be read as ASCII cannot be right about UTF-16.
        if declared and b"<?xml".decode(declared[1].decode(), "replace") == "<?xml":
            return declared[1].decode()
    except (LookupError, ValueError):
        pass
    return "utf-8"


def _listed(texts: Iterable[str]) -> Iterator[str]:
    rest = ""
    for text in chain(texts, "\n"):
        *lines, rest = (rest[:_MAX_URL] + text).replace("\r", "\n").split("\n")
        yield from filter(_URL_LINE.match, map(str.strip, lines))


def _tokens(texts: Iterable[str]) -> Iterator[re.Match[str]]:
    """Yield XML tokens. A chunk's last may be incomplete, so it is read again with the next."""
    held = None
    for text in texts:
        rest = held[0] if held else ""
        if len(rest) > _MAX_TOKEN:
            rest = rest[:16] + rest[-16:]
        held = None
        for token in _TOKEN.finditer(rest + text):
            if held:
                yield held
            held = token
    if held:
        yield held


def _elements(texts: Iterable[str]) -> Iterator[tuple[re.Match[str], str, str]]:
    """Yield each tag with its name and the text before it."""
    text, in_source = "", False
    for token in _tokens(texts):
        if not token["name"]:
            text = (text + (token["raw"] or _unescaped(token["text"] or "")))[:_MAX_URL]
            continue
        name = token["name"].lower()
        # A source describes the feed that an entry was copied from. A video's has no end tag.
        if name == "source" and "src" not in token["attributes"]:
            in_source = not (token["closing"] or token["attributes"].endswith("/"))
        elif not in_source or name in (*_FEED_ENTRIES, *_SITEMAP_ENTRIES):
            in_source = False
            yield token, name, text.strip()
        text = ""


def _locations(
    texts: Iterable[str], entries: tuple[str, ...], url: str
) -> Iterator[tuple[str, str, str | None]]:
    """Yield each entry's best address, its base, and when it says that it was modified."""
    found: dict[str, str] | None = None
    prefix, base, feed_base = "", url, url
    for token, name, value in _elements(texts):
        if name in entries:
            if found is not None:
                bare = [each for each in (found.get("guid", ""), value) if _URL_LINE.match(each)]
                if href := found.get("loc") or found.get("link") or next(iter(bare), None):
                    yield href, base, found.get("lastmod") or found.get("updated")
            found = None if token["closing"] else {}
            prefix, base = token["prefix"], _base_of(token, feed_base)
        elif name in ("feed", "rss", "channel") and feed_base == url:
            feed_base = _base_of(token, url)
        elif found is None or token["prefix"] != prefix:
            # An extension, such as an image with a <loc> of its own.
            continue
        elif token["closing"]:
            if value and name in ("loc", "link", "guid", "lastmod", "updated"):
                found.setdefault(name, value)
        elif name == "link" and "entry" in entries:
            attributes = _attributes(token)
            if "href" in attributes and attributes.get("rel", "alternate") == "alternate":
                found.setdefault("link", attributes["href"])


def _attributes(token: re.Match[str]) -> dict[str, str]:
    return {key: _unescaped(value) for key, _, value in _ATTRIBUTE.findall(token["attributes"])}


def _base_of(token: re.Match[str], outer: str) -> str:
    if "xml:base" in token["attributes"]:
        with suppress(ValueError):
            return resolve(_attributes(token).get("xml:base", ""), outer)
    return outer


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
