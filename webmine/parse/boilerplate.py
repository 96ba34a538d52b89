"""Tells a page's main text from its menus, sidebars and footers.

Walking text nodes in Python is slow. So control characters are planted in the tree to mark where
blocks, links and boilerplate begin and end, and the text is then read out in one call.
"""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np
from selectolax.lexbor import LexborNode

BLOCK = "\x00"
_LINK_START, _LINK_END = "\x01", "\x02"
HEADING = "\x03"
# This mark is followed by one of the next four, since splitting at one character is fastest.
_REGION = "\x04"
_BOILERPLATE_START, _BOILERPLATE_END = "\x05", "\x06"
_MAIN_START, _MAIN_END = "\x07", "\x08"
_MARKS_WITHIN_BLOCKS = bytes(range(1, 9))
_TO_SPACE = bytes.maketrans(b"\n\t\r\f", b"    ")

_BOILERPLATE_TAGS = frozenset({"nav", "aside", "footer", "noscript", "select", "button", "dialog"})
_BOILERPLATE_ROLES = frozenset({
    "navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "dialog",
    "alertdialog", "toolbar",
})  # fmt: skip
_BOILERPLATE_NAME = re.compile(
    r"""(?:^|\s)(?!(?:has|with|without|no|is|not|show|hide|tag|category)[-_])
    (?:[a-z0-9]+[-_]+){0,2}
    (?:[a-z]{0,6}nav(?:bar|igation|header|footer)?|(?:main|top|sub|side)?menu(?:bar)?
      |[a-z]{0,6}(?:sidebar|footer)|breadcrumbs?|masthead|pagination|pager|toolbar|topbar
      |(?:site|page|global)[-_]?header|cookie[-_]?(?:banner|notice|consent|bar)|skip[-_]?links?
      |advert(?:isement)?|ads|share|sharing|social|related|toplang|bottomlang
      |lang(?:uage)?[-_]?(?:switch(?:er)?|select(?:or)?|list))
    (?:[-_]+(?:\d+|wrap(?:per)?|container|inner|area|bar|box|links|list|left|right|top|bottom
      |main|primary|secondary|buttons|posts|widgets?))?(?=\s|$)
    |(?:^|\s)(?:header|banner|copyright)(?=\s|$)""",
    re.VERBOSE,
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_TEXT_DIVISIONS = frozenset({"section", "chapter", "appendix", "preface", "sect1", "sect2"})
_MENU_LINKS = 3
_MENU_LINK_SHARE = 0.6


class Layout:
    """Collects a page's containers, then reads its text."""

    def __init__(self) -> None:
        self.landmarks: list[LexborNode] = []
        self._mains: list[LexborNode] = []
        self._boilerplate: list[LexborNode] = []

    def add(self, node: LexborNode) -> None:
        tag, attributes = node.tag or "", node.attributes
        if tag == "main" or (attributes and attributes.get("role") == "main"):
            self._mains.append(node)
        elif tag == "article":
            self.landmarks.append(node)
        elif tag == "header":
            if not within(node, ("article", "main", "section")):
                self._boilerplate.append(node)
        elif tag in _BOILERPLATE_TAGS or (
            attributes and _is_boilerplate(tag, attributes) and not _is_call_out(node, attributes)
        ):
            self._boilerplate.append(node)

    def texts(self, body: LexborNode, anchors: list[LexborNode]) -> tuple[str, str]:
        """Return the main text and the full text."""
        self._mark_regions(body)
        for node in () if self._mains else anchors:
            node.insert_before(_LINK_START)
            node.insert_after(_LINK_END)
        main: list[str] = []
        unadorned: list[str] = []
        everything: list[str] = []
        in_main = in_boilerplate = 0
        for piece in _single_spaced(body.text()).split(_REGION):
            edge = piece[:1]
            in_main += (edge == _MAIN_START) - (edge == _MAIN_END)
            in_boilerplate += (edge == _BOILERPLATE_START) - (edge == _BOILERPLATE_END)
            everything.append(lines := _unmarked(piece))
            if lines and in_boilerplate <= 0:
                if in_main > 0:
                    main.append(lines)
                else:
                    unadorned.append(piece.lstrip(_BOILERPLATE_END + _MAIN_END))
        full_text = "\n".join(filter(None, everything))
        text = "\n".join(main) or _unmarked(_without_menus(BLOCK.join(unadorned)))
        return text or full_text, full_text

    def _mark_regions(self, body: LexborNode) -> None:
        around_content = _ancestors(self.landmarks + self._mains) if self._boilerplate else set()
        page_size = 0
        for node in self._boilerplate:
            if node.mem_id in around_content:
                # An unclosed <nav>, or a wrapper named for the sidebar that it also holds.
                page_size = page_size or len(body.text())
                if node.css_first("main, [role=main]") or len(node.text()) > page_size / 2:
                    continue
            node.insert_before(_REGION + _BOILERPLATE_START)
            node.insert_after(_REGION + _BOILERPLATE_END)
        for node in self._mains:
            node.insert_before(_REGION + _MAIN_START)
            node.insert_after(_REGION + _MAIN_END)


def plain(marked: str) -> str:
    """Return an element's text on one line, without marks."""
    return " ".join(marked.replace(BLOCK, " ").replace(HEADING, " ").split())


def _single_spaced(text: str) -> str:
    """NumPy does this in a third of a regular expression's time."""
    spaced = text.replace("\xa0", " ").replace("\xad", "").encode().translate(_TO_SPACE)
    data = np.frombuffer(b" " + spaced, np.uint8)
    is_visible = data != ord(" ")
    return str(data[1:][is_visible[1:] | is_visible[:-1]].tobytes(), "utf-8")


def _is_boilerplate(tag: str, attributes: dict[str, str | None]) -> bool:
    for name, value in attributes.items():
        # Sections take their ids from their headings, and so from the page's subject.
        if name == "class" or (name == "id" and tag != "section"):
            found = bool(value and _names_boilerplate(value[:200]))
        elif name == "role":
            found = value in _BOILERPLATE_ROLES
        elif name == "style":
            found = bool(value and _HIDDEN_STYLE.search(value))
        else:
            found = name == "hidden"
        if found:
            return True
    return False


def _is_call_out(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    """In books and manuals, a "sidebar" is a box within the running text."""
    if attributes.get("class") != "sidebar" or (parent := node.parent) is None:
        return False
    return not _TEXT_DIVISIONS.isdisjoint((parent.tag, parent.attributes.get("class")))


@lru_cache(maxsize=8192)
def _names_boilerplate(names: str) -> bool:
    return _BOILERPLATE_NAME.search(names.lower()) is not None


def within(node: LexborNode, tags: tuple[str, ...]) -> bool:
    parent = node.parent
    while parent is not None and parent.tag not in tags:
        parent = parent.parent
    return parent is not None


def _ancestors(nodes: list[LexborNode]) -> set[int]:
    found: set[int] = set()
    for node in nodes:
        parent = node.parent
        while parent is not None and parent.mem_id not in found:
            found.add(parent.mem_id)
            parent = parent.parent
    return found


def _without_menus(marked: str) -> str:
    """Drop runs of blocks that are mostly links, unless the page is nothing but such a list."""
    kept: list[str] = []
    run: list[str] = []
    links = 0
    for block in filter(str.strip, marked.split(BLOCK)):
        if _LINK_START in block and HEADING not in block and _is_mostly_links(block):
            run.append(block)
            links += block.count(_LINK_START)
            continue
        if run:
            kept += run if links < _MENU_LINKS else ()
            run, links = [], 0
        kept.append(block)
    kept += run if links < _MENU_LINKS else ()
    has_prose = any(HEADING not in block and _unmarked(block) for block in kept)
    return BLOCK.join(kept) if has_prose else marked


def _is_mostly_links(block: str) -> bool:
    before, *parts = block.split(_LINK_START)
    linked, unlinked = 0, len(before.strip())
    for part in parts:
        anchor, _, after = part.partition(_LINK_END)
        linked += len(anchor)
        unlinked += len(after.strip(" |·•,-/>»"))
    return linked >= (linked + unlinked) * _MENU_LINK_SHARE


def _unmarked(marked: str) -> str:
    blocks = marked.encode().translate(None, _MARKS_WITHIN_BLOCKS).decode().split(BLOCK)
    return "\n".join(filter(None, map(str.strip, blocks)))
