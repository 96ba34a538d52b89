"""Reads an HTML page in one parse and one walk of its tree."""

from __future__ import annotations

import re
from collections.abc import Collection
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webmine.models import LIST_SHARE
from webmine.parse.blocks import Attributes, Blocks
from webmine.parse.definitions import defined_terms
from webmine.parse.directives import follow_refresh, obey_robots
from webmine.parse.generators import man_page_names
from webmine.parse.maintext import NO_SELECTORS, Selectors, main_text
from webmine.parse.metadata import Metadata, meta_name
from webmine.parse.names import HINTS
from webmine.parse.results import MAX_ANCHOR_CHARACTERS, Parsed
from webmine.parse.script_redirects import follow_scripts
from webmine.parse.tags import own_tags
from webmine.parse.teasers import teaser_share
from webmine.parse.tree import build_tree
from webmine.parse.walk import read_blocks
from webmine.urls.normalize import is_jump
from webmine.utils.stages import Staged, run_through

_MAX_META_TAGS = 100
_MAX_LABEL_NODES = 1000
_FOLLOWED_RELATIONS = frozenset({"alternate", "next", "prev", "previous"})
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_EMBEDDED_DOCUMENT = re.compile(r"/pdf |text/html |\.(?:pdf|html?)(?:$|[?#])", re.IGNORECASE)


class HtmlPage(NamedTuple):
    """A page that has been walked, before its main text is chosen."""

    root: LexborNode
    blocks: Blocks
    metadata: Metadata
    parsed: Parsed
    """With the title, meta tags and directives."""
    refreshes: list[tuple[str, bool]]


def open_html(
    markup: str | bytes, agents: Collection[str] = (), *, scripted: bool = False, url: str = ""
) -> HtmlPage:
    tree = build_tree(markup)
    if scripted:
        tree.strip_tags(["noscript"])
    assert tree.root
    blocks, parsed = read_blocks(tree.root), Parsed()
    parsed.declared_language = tree.root.attributes.get("lang") or ""
    refreshes = _read_head(parsed, blocks.head, agents)
    metadata = Metadata(blocks, parsed.title, parsed.meta, url, scripted=scripted)
    return HtmlPage(tree.root, blocks, metadata, parsed, refreshes)


def read_html(markup: str | bytes) -> Parsed:
    return run_through(read_html_in_stages(markup))


def read_html_in_stages(
    markup: str | bytes,
    agents: Collection[str] = (),
    *,
    scripted: bool = False,
    url: str = "",
    selectors: Selectors = NO_SELECTORS,
    fetched_at: datetime | None = None,
) -> Staged[Parsed]:
    """Extract a page's title, text, links and metadata.

    *markup* as bytes is valid UTF-8.
    *agents* are the lower-case names by which a robots meta tag may address this crawler.
    *scripted* says that the page's scripts have run, so ``<noscript>`` is ignored.
    """
    root, blocks, metadata, parsed, refreshes = open_html(
        markup, agents, scripted=scripted, url=url
    )
    _read_links(parsed, blocks.links)
    yield
    parsed.full_text = "\n".join(blocks.texts)
    parsed.headline, parsed.description = metadata.headline.text, metadata.description
    parsed.date = metadata.modified()
    parsed.license = metadata.license()
    parsed.title = parsed.title or parsed.meta.get("og:title") or _shown_title(blocks)
    yield
    # Selectors change the tree, so what it shows is read before they are applied.
    if has_selectors := selectors != NO_SELECTORS:
        _read_byline(parsed, blocks, metadata, fetched_at, is_list=False)
    main = main_text(root, blocks, metadata, selectors)
    parsed.text, parsed.headings = main.text, main.headings
    parsed.defined_terms = defined_terms(main)
    parsed.teaser_share = teaser_share(main, parsed.title, parsed.headline, metadata.url_facts)
    is_list = parsed.teaser_share > LIST_SHARE
    if is_list or not has_selectors:
        _read_byline(parsed, blocks, metadata, fetched_at, is_list=is_list)
    for value, in_noscript in refreshes:
        follow_refresh(parsed, value, in_noscript=in_noscript)
    if not (scripted or parsed.redirect):
        follow_scripts(parsed, root, blocks.scripts)
    return parsed


def _read_byline(
    parsed: Parsed,
    blocks: Blocks,
    metadata: Metadata,
    fetched_at: datetime | None,
    *,
    is_list: bool,
) -> None:
    parsed.published = metadata.published(fetched_at, is_list=is_list)
    parsed.author = metadata.author(is_list=is_list)
    parsed.tags = [] if is_list else own_tags(blocks, metadata)


def _shown_title(blocks: Blocks) -> str:
    if man_page := man_page_names(blocks):
        return blocks.texts[man_page[1]]
    for name, start, end in zip(blocks.names, blocks.starts, blocks.ends, strict=True):
        if name.startswith(("<h1", "<p MsoTitle")):
            return " ".join(blocks.texts[start:end])
    headings = blocks.with_hints(HINTS["heading"])
    return blocks.texts[0] if headings and not blocks.starts[headings[0]] else ""


def _read_links(parsed: Parsed, found: list[tuple[LexborNode, Attributes, str]]) -> None:
    """Collect the links that lead off the page."""
    links = parsed.links
    for node, attributes, text in found:
        href = attributes.get("href")
        if href and text and "rel" not in attributes:
            if not is_jump(href) or parsed.base:
                hreflang = attributes.get("hreflang") or ""
                links.append((href, text[:MAX_ANCHOR_CHARACTERS], False, hreflang))
            continue
        if (tag := node.tag) in ("frame", "iframe", "embed", "object"):
            href, text = _embedded(tag, attributes), attributes.get("title") or ""
        if not href or (is_jump(href) and not parsed.base):
            continue
        relations = (attributes.get("rel") or "").lower().replace(",", " ").split()
        if tag == "link":
            if "canonical" in relations:
                parsed.canonical = parsed.canonical or href
            if _FOLLOWED_RELATIONS.isdisjoint(relations) or "stylesheet" in relations:
                continue
            if attributes.get("type") in _FEED_TYPES:
                parsed.feeds.append(href)
        elif tag in ("a", "area"):
            text = text or _plain(_label(node, attributes))
            if not text and tag == "a" and links and links[-1][0] == href:
                continue  # The parser repeats an unclosed <a> in each block that follows.
        hreflang = attributes.get("hreflang") or ""
        links.append((href, text[:MAX_ANCHOR_CHARACTERS], "nofollow" in relations, hreflang))


def _embedded(tag: str | None, attributes: Attributes) -> str | None:
    """Return the source of a frame, or of an embedded document. Media are no links."""
    source = attributes.get("data" if tag == "object" else "src")
    if tag in ("frame", "iframe") or _EMBEDDED_DOCUMENT.search(
        f"{attributes.get('type')} {source}"
    ):
        return source
    return None


def _label(anchor: LexborNode, attributes: Attributes) -> str:
    """Return the accessible name of a link that has no text."""
    for node in islice(anchor.traverse(), _MAX_LABEL_NODES):
        if node.tag in ("img", "area") and (label := node.attributes.get("alt")):
            return label
        if node.tag == "title" and (label := node.text()):
            return label
    return attributes.get("aria-label") or attributes.get("title") or ""


def _read_head(
    parsed: Parsed, nodes: list[LexborNode], agents: Collection[str]
) -> list[tuple[str, bool]]:
    """Read the title, base and meta tags. Return the refreshes."""
    refreshes = []
    for node in nodes:
        if (tag := node.tag) == "title":
            if not parsed.title and not _within(node, "svg"):
                parsed.title = _plain(node.text())
        elif tag == "base":
            parsed.base = parsed.base or node.attributes.get("href") or None
        elif tag == "meta" and (content := (attributes := node.attributes).get("content")):
            if (name := meta_name(attributes)) == "refresh":
                refreshes.append((content, _within(node, "noscript")))
            elif name in ("robots", "x-robots-tag") or name in agents:
                obey_robots(parsed, content, agents)
            elif name == "tdm-reservation":
                parsed.opted_out |= content.strip() == "1"
            elif (item := attributes.get("itemprop") or "").startswith("date"):
                name = name or item.lower()
            if name and len(parsed.meta) < _MAX_META_TAGS:
                parsed.meta.setdefault(name, content)
    return refreshes


def _within(node: LexborNode, tag: str) -> bool:
    parent = node.parent
    while parent is not None and parent.tag != tag:
        parent = parent.parent
    return parent is not None


def _plain(text: str) -> str:
    return " ".join(text.split())
