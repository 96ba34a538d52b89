"""Reads an HTML page in one parse and one walk of its elements."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from webmine.parse.boilerplate import BLOCK, HEADING, Layout, plain, within
from webmine.parse.directives import follow_refresh, obey_robots, read_date
from webmine.parse.results import MAX_ANCHOR_CHARACTERS, Parsed

_MAX_META_TAGS = 100

_GROUPS = {
    # No text directly follows an item, so it needs no mark after it.
    "items": "br caption dd dt hr li option th",
    "cells": "td",
    "blocks": "address blockquote center details fieldset figcaption figure legend p pre summary",
    "containers": "article aside button dialog div dl footer form header main menu nav noscript "
    "ol section select table ul",
    "headings": "h1 h2 h3 h4 h5 h6",
    "links": "a area frame iframe link",
    "unseen": "script style noembed datalist rp rt textarea",
    "head": "base meta title",
}
_GROUP_OF_TAG_ID = {
    LexborHTMLParser("").create_node(tag).tag_id: group
    for group, tags in _GROUPS.items()
    for tag in tags.split()
}
_FOLLOWED_RELATIONS = frozenset({"alternate", "next", "prev", "previous"})
_DATE_NAMES = (
    "article:modified_time",
    "dcterms.modified",
    "last-modified",
    "article:published_time",
    "dc.date",
    "date",
)

_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)[^<>]*+>")
_NEVER_NEST = frozenset({
    "a", "area", "base", "body", "br", "col", "dd", "dt", "embed", "frame", "hr", "html", "img",
    "input", "li", "link", "meta", "option", "p", "param", "source", "tbody", "td", "th", "tr",
    "track", "wbr",
})  # fmt: skip
# Each of these that is left open is cloned into every later paragraph.
_FORMATTING = frozenset({
    "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u",
})  # fmt: skip
_MAX_OPEN = 256
_MAX_NAMES = 500
_MAX_OPEN_FORMATTING = 8
_HARMLESS_UNCLOSED_TAGS = 500
_HARMLESS_TAGS = 50_000


def read_html(markup: str, agents: Collection[str] = (), *, scripted: bool = False) -> Parsed:
    """Extract a page's title, text, links and meta tags.

    *agents* are the lower-case names by which a robots meta tag may address this crawler.
    *scripted* says that the page's scripts have run, so ``<noscript>`` is ignored.
    """
    # With DOM events on, each <option> costs a pass over all before it.
    tree = LexborHTMLParser(flatten(markup), options=LexborDocumentOptions.WO_EVENTS)
    if scripted:
        tree.strip_tags(["noscript"])
    found: dict[str, list[LexborNode]] = {group: [] for group in _GROUPS}
    for node in tree.root.traverse() if tree.root else ():
        if (tag_id := node.tag_id) in _GROUP_OF_TAG_ID:
            found[_GROUP_OF_TAG_ID[tag_id]].append(node)

    layout = Layout()
    for node in found["unseen"]:
        node.decompose(recursive=False)
    for node in found["containers"] + found["cells"]:
        layout.add(node)
    for node in found["items"] + found["cells"]:
        node.insert_before(BLOCK)
    for node in found["blocks"] + found["containers"]:
        node.insert_before(BLOCK)
        node.insert_after(BLOCK)
    for node in found["headings"]:
        node.insert_before(BLOCK + HEADING)
        node.insert_after(BLOCK)

    parsed = Parsed()
    refreshes = _read_head(parsed, found["head"], agents)
    anchors = _read_links(parsed, found["links"])
    for node in found["headings"]:
        if node.tag == "h1":
            layout.landmarks.append(node)
            parsed.title = parsed.title or plain(node.text())
    if tree.body:
        parsed.text, parsed.full_text = layout.texts(tree.body, anchors)
    for value, in_noscript in refreshes:
        follow_refresh(parsed, value, in_noscript=in_noscript)
    return parsed


def _read_links(parsed: Parsed, nodes: list[LexborNode]) -> list[LexborNode]:
    """Collect the links that lead off the page. Return every <a> that is a link."""
    anchors = []
    for node in nodes:
        tag, attributes = node.tag, node.attributes
        if tag in ("frame", "iframe"):
            href, text = attributes.get("src"), attributes.get("title") or ""
            node.decompose(recursive=False)
        else:
            href, text = attributes.get("href"), ""
        if href and tag == "a":
            anchors.append(node)
        if not href or (href[0] == "#" and not parsed.base):
            continue
        relations = rel.lower().replace(",", " ").split() if (rel := attributes.get("rel")) else ()
        if tag == "a":
            text = plain(node.text()) or _label(node, attributes)
            if not text and parsed.links and parsed.links[-1][0] == href:
                continue  # The parser repeats an unclosed <a> in each block that follows.
        elif tag == "area":
            text = plain(attributes.get("alt") or "")
        elif tag == "link":
            if "canonical" in relations:
                parsed.canonical = parsed.canonical or href
            if _FOLLOWED_RELATIONS.isdisjoint(relations) or "stylesheet" in relations:
                continue
        hreflang = attributes.get("hreflang") or ""
        parsed.links.append((href, text[:MAX_ANCHOR_CHARACTERS], "nofollow" in relations, hreflang))
    return anchors


def _label(anchor: LexborNode, attributes: dict[str, str | None]) -> str:
    """Return the accessible name of a link that has no text."""
    for node in anchor.traverse():
        if node.tag == "img" and (alt := node.attributes.get("alt")):
            return plain(alt)
    return plain(attributes.get("aria-label") or attributes.get("title") or "")


def _read_head(
    parsed: Parsed, nodes: list[LexborNode], agents: Collection[str]
) -> list[tuple[str, bool]]:
    """Read the title, base and meta tags, wherever they stand. Return the refreshes."""
    refreshes = []
    for node in nodes:
        attributes = node.attributes
        if node.tag == "title":
            if not within(node, ("svg",)):
                parsed.title = parsed.title or plain(node.text())
            node.decompose(recursive=False)
        elif node.tag == "base":
            parsed.base = parsed.base or attributes.get("href") or None
        elif content := attributes.get("content"):
            key = attributes.get("name") or attributes.get("property")
            name = (key or attributes.get("http-equiv") or "").strip().lower()
            if name == "refresh":
                refreshes.append((content, within(node, ("noscript",))))
            elif name in ("robots", "x-robots-tag") or name in agents:
                obey_robots(parsed, content, agents)
            elif name == "tdm-reservation":
                parsed.opted_out |= content.strip() == "1"
            if name and len(parsed.meta) < _MAX_META_TAGS:
                parsed.meta.setdefault(name, content)
    dates = (read_date(parsed.meta[name]) for name in _DATE_NAMES if name in parsed.meta)
    parsed.date = next(filter(None, dates), None)
    parsed.title = parsed.title or parsed.meta.get("og:title", "")
    return refreshes


def flatten(markup: str) -> str:
    """Drop the tags of very deeply nested elements, keeping their text and links.

    Building the tree takes time quadratic in the depth.
    """
    tags = markup.count("<")
    if tags < _HARMLESS_TAGS and tags - 2 * markup.count("</") < _HARMLESS_UNCLOSED_TAGS:
        return markup
    depths: Counter[str] = Counter()

    def keep_if_shallow(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if name in _NEVER_NEST or name in ("script", "style"):
            return tag[0]
        if name not in depths and len(depths) >= _MAX_NAMES:
            return " "
        if tag[1]:
            depth = depths[name]
            depths[name] = max(depth - 1, 0)
        else:
            depth = depths[name] = depths[name] + 1
        if name in _FORMATTING:
            return tag[0] if depth <= _MAX_OPEN_FORMATTING else ""
        return tag[0] if depth <= _MAX_OPEN else " "

    return _TAG.sub(keep_if_shallow, markup)
