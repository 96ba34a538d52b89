"""Reads an HTML page in one parse and one walk of its elements."""

from __future__ import annotations

from collections.abc import Collection

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmine.content.directives import follow_refresh, obey_robots, read_date
from webmine.content.maintext import BLOCK, HEADING, LINK_END, LINK_START, Layout, plain, within
from webmine.content.nesting import flatten
from webmine.content.parsed import Parsed

MAX_ANCHOR_CHARACTERS = 200
_MAX_META_TAGS = 100

_BLOCK, _CONTAINER, _HEADING, _LINK, _UNSEEN, _HEAD = range(6)
_KINDS = {
    tag: kind
    for kind, tags in {
        _BLOCK: "address blockquote br caption center dd details dt fieldset figcaption figure "
        "hr legend li option p pre rt summary textarea th tr",
        _CONTAINER: "article aside button dialog div dl footer form header main menu nav "
        "noscript ol section select table td ul",
        _HEADING: "h1 h2 h3 h4 h5 h6",
        _LINK: "a area frame iframe link",
        _UNSEEN: "script style noembed noframes datalist",
        _HEAD: "base meta title",
    }.items()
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


def read_html(markup: str, agents: Collection[str] = ()) -> Parsed:
    """*agents* are the lower-case names by which a robots meta tag may address this crawler."""
    tree = LexborHTMLParser(flatten(markup))
    found: list[list[LexborNode]] = [[] for _ in range(6)]
    layout = Layout()
    for node in tree.root.traverse() if tree.root else ():
        if (kind := _KINDS.get(node.tag or "")) is not None:
            found[kind].append(node)
    blocks, containers, headings, links, unseen, head = found

    for node in unseen:
        node.decompose(recursive=False)
    for node in containers:
        layout.add(node, node.tag or "")
    for node in (*blocks, *containers, *headings):
        node.insert_before(BLOCK)
        node.insert_after(BLOCK)

    parsed = Parsed()
    _read_links(parsed, links)
    refreshes = _read_head(parsed, head, agents)
    for node in headings:
        if node.tag == "h1":
            layout.landmarks.append(node)
            parsed.title = parsed.title or _heading_text(node)
        node.insert_before(HEADING)
    if tree.body:
        parsed.text, parsed.full_text = layout.texts(tree.body)
    for value in refreshes:
        follow_refresh(parsed, value)
    return parsed


def _heading_text(node: LexborNode) -> str:
    return plain(node.text().replace(LINK_START, "").replace(LINK_END, ""))


def _read_links(parsed: Parsed, nodes: list[LexborNode]) -> None:
    anchors = []
    for node in nodes:
        tag, attributes = node.tag, node.attributes
        if tag in ("frame", "iframe"):
            href, text = attributes.get("src"), attributes.get("title") or ""
            node.decompose(recursive=False)
        else:
            href, text = attributes.get("href"), ""
        if not href:
            continue
        relations = rel.lower().replace(",", " ").split() if (rel := attributes.get("rel")) else ()
        if tag == "a":
            text = plain(node.text()) or _label(node, attributes)
            anchors.append(node)
        elif tag == "area":
            text = plain(attributes.get("alt") or "")
        elif tag == "link":
            if "canonical" in relations:
                parsed.canonical = parsed.canonical or href
            if _FOLLOWED_RELATIONS.isdisjoint(relations) or "stylesheet" in relations:
                continue
        hreflang = attributes.get("hreflang") or ""
        parsed.links.append((href, text[:MAX_ANCHOR_CHARACTERS], "nofollow" in relations, hreflang))
    for node in anchors:
        node.insert_before(LINK_START)
        node.insert_after(LINK_END)


def _label(anchor: LexborNode, attributes: dict[str, str | None]) -> str:
    """What a screen reader says for a link that has no text."""
    for node in anchor.traverse():
        if node.tag == "img" and (alt := node.attributes.get("alt")):
            return plain(alt)
    return plain(attributes.get("aria-label") or attributes.get("title") or "")


def _read_head(parsed: Parsed, nodes: list[LexborNode], agents: Collection[str]) -> list[str]:
    """Read the title, base and meta tags, wherever they stand. Return the refresh values."""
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
                refreshes.append(content)
            elif name in ("robots", "x-robots-tag") or name in agents:
                obey_robots(parsed, content, agents)
            if name and len(parsed.meta) < _MAX_META_TAGS:
                parsed.meta.setdefault(name, content)
    dates = (read_date(parsed.meta[name]) for name in _DATE_NAMES if name in parsed.meta)
    parsed.date = next(filter(None, dates), None)
    parsed.title = parsed.title or parsed.meta.get("og:title", "")
    return refreshes
