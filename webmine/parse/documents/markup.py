"""XML, and the feeds RSS and Atom."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from html.entities import html5

from lxml import etree

from webmine.errors import ParseError
from webmine.models import Fetch
from webmine.parse.directives import read_date
from webmine.parse.documents.text import tidy
from webmine.parse.documents.urls import links_of
from webmine.parse.encoding import decode
from webmine.parse.html import read_html
from webmine.parse.results import MAX_ANCHOR_CHARACTERS, Parsed
from webmine.urls.normalize import resolve_page

_DECLARATION = re.compile(r"^\s*<\?xml[^>]*>")
_AMPERSAND = re.compile(
    r"(?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#x?[0-9a-fA-F]++;)(?P<name>[\w.-]++;)?", re.DOTALL
)
# Unlike the "Option<String>" of a plain title.
_MARKUP = re.compile(r"</|<!--|<(?:br|p|hr|div|li)\b|<\w+\s+[\w-]+=", re.IGNORECASE)
_ATTACHMENT = "{http://search.yahoo.com/mrss/}content"
_MEDIA_GROUP = "{http://search.yahoo.com/mrss/}group"
_HREFS = ("href", "{http://www.w3.org/1999/xlink}href")
_DATES = ("updated", "lastBuildDate", "modified", "pubDate", "date", "issued")
_SUMMARIES = ("encoded", "content", "description", "summary", "subtitle")


def parse_xml(fetch: Fetch) -> Parsed:
    text, encoding, source = decode(fetch.body, fetch.content_type, markup=True)
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    text = _AMPERSAND.sub(_as_numbers, _DECLARATION.sub("", text, count=1))
    root = etree.fromstring(text.lstrip().encode(), parser, base_url=fetch.url)
    if root is None:
        raise ParseError("broken", "no XML element")
    etree.strip_tags(root, etree.Entity)
    is_feed = local_name(root) in ("rss", "feed") or root.find("{*}channel") is not None
    parsed = _read_feed(root) if is_feed else _read_any(root)
    parsed.encoding, parsed.encoding_source = encoding, source
    return parsed


def _as_numbers(found: re.Match[str]) -> str:
    """Write an entity of HTML's as numbers. After a file's first fault, libxml2 drops names."""
    characters = html5.get(found["name"], "") if found["name"] else "&"
    return found["cdata"] or "".join(f"&#{ord(each)};" for each in characters) or found[0]


def local_name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _read_any(root: etree._Element) -> Parsed:
    text = tidy("\n".join(root.itertext()))
    hrefs = (element.get(name) for element in root.iter("*") for name in _HREFS)
    return Parsed(title=root.findtext(".//{*}title") or "", text=text, links=links_of(text, hrefs))


def _read_feed(root: etree._Element) -> Parsed:
    channel = root.find("{*}channel")
    channel = root if channel is None else channel
    parsed = Parsed(title=_text_of(channel, "title"))
    blocks = []
    for entry in (channel, *root.iter("{*}item", "{*}entry")):
        title = _text_of(entry, "title")
        summaries = (_text_of(each, *_SUMMARIES) for each in (entry, *entry.iterfind(_MEDIA_GROUP)))
        blocks += [title, next(filter(None, summaries), "")]
        if entry is not channel:
            parsed.links += [(to, title[:MAX_ANCHOR_CHARACTERS], False, "") for to in _links(entry)]
    parsed.text = tidy("\n".join(blocks))
    parsed.date = read_date(_text_of(channel, *_DATES))
    return parsed


def _links(entry: etree._Element) -> Iterator[str]:
    for link in entry.iterfind("{*}link"):
        href = (link.get("href") or link.text or "").strip()
        if href and link.get("rel", "alternate") == "alternate":
            yield _with_base(href, link)
    guid = entry.find("guid") if entry.find("{*}link") is None else None
    if guid is not None and guid.get("isPermaLink") != "false":
        yield from (link[0] for link in links_of(guid.text or ""))


def _with_base(href: str, link: etree._Element) -> str:
    """Apply the ``xml:base`` that holds at a link, if there is one."""
    with suppress(ValueError):
        if link.base != link.getroottree().docinfo.URL:
            return resolve_page(href, link.base)
    return href


def _text_of(parent: etree._Element, *names: str) -> str:
    """Return the first of these children that has text. Feeds escape HTML into them."""
    for name in names:
        for child in parent.iterfind("{*}" + name):
            if child.tag != _ATTACHMENT and (text := " ".join(child.itertext()).strip()):
                return read_html(text).full_text if _MARKUP.search(text) else html.unescape(text)
    return ""
