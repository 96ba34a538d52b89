"""Reads an HTML page in one parse and one walk of its elements."""

from __future__ import annotations

from collections.abc import Collection

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from webmine.content.directives import follow_refresh, obey_robots, read_date
from webmine.content.maintext import BLOCK, HEADING, Layout, plain, within
from webmine.content.nesting import flatten
from webmine.content.parsed import Parsed

MAX_ANCHOR_CHARACTERS = 200
_MAX_META_TAGS = 100

_ITEM, _BLOCK, _CONTAINER, _HEADING, _LINK, _UNSEEN, _HEAD = range(7)
_KINDS = {
    tag: kind
    for kind, tags in {
        # No text directly follows an item, so it needs no mark after it.
        _ITEM: "br caption dd dt hr li option th tr",
        _BLOCK: "address blockquote center details fieldset figcaption figure legend p pre summary",
        _CONTAINER: "article aside button dialog div dl footer form header main menu nav "
        "noscript ol section select table td ul",
        _HEADING: "h1 h2 h3 h4 h5 h6",
        _LINK: "a area frame iframe link",
        _UNSEEN: "script style noembed datalist rp rt textarea",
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


def read_html(markup: str, agents: Collection[str] = (), *, scripted: bool = False) -> Parsed:
    """*agents* are the lower-case names by which a robots meta tag may address this crawler.

    *scripted* says that the page's scripts have run, so what it offers in their place is void.
    """
    # With DOM events on, each <option> costs a pass over all before it.
    tree = LexborHTMLParser(flatten(markup), options=LexborDocumentOptions.WO_EVENTS)
    if scripted:
        tree.strip_tags(["noscript"])
    found: list[list[LexborNode]] = [[] for _ in range(7)]
    layout = Layout()
    for node in tree.root.traverse() if tree.root else ():
        if (kind := _KINDS.get(node.tag or "")) is not None:
            found[kind].append(node)
    items, blocks, containers, headings, links, unseen, head = found

    for node in unseen:
        node.decompose(recursive=False)
    for node in containers:
        layout.add(node, node.tag or "")
    for node in items:
        node.insert_before(BLOCK)
    for node in (*blocks, *containers, *headings):
        node.insert_before(BLOCK)
        node.insert_after(BLOCK)

    parsed = Parsed()
    refreshes = _read_head(parsed, head, agents)
    anchors = _read_links(parsed, links)
    for node in headings:
        if node.tag == "h1":
            layout.landmarks.append(node)
            parsed.title = parsed.title or plain(node.text())
        node.insert_before(HEADING)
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
    """What a screen reader says for a link that has no text."""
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
            if name and len(parsed.meta) < _MAX_META_TAGS:
                parsed.meta.setdefault(name, content)
    dates = (read_date(parsed.meta[name]) for name in _DATE_NAMES if name in parsed.meta)
    parsed.date = next(filter(None, dates), None)
    parsed.title = parsed.title or parsed.meta.get("og:title", "")
    return refreshes
