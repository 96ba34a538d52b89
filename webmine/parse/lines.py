"""Says what each line of an HTML page's text is: a heading, an item, code, a row or a paragraph."""

from __future__ import annotations

import re
from collections import Counter
from itertools import islice
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from webmine.parse.blocks import Blocks

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight)-(?!default|none|text|plain)([\w+#]+)")
_NUMBER = re.compile(r"[0-9]{1,8}")
_MAX_HEADING_LINES = 3
_MAX_BROKEN_HEADING = 120
_MAX_INDENT = 60
_MAX_LANGUAGE = 40
_MAX_ANCHOR_NODES = 30


class Line(NamedTuple):
    """One line of the main text, and what it is."""

    text: str
    kind: Literal["paragraph", "heading", "item", "code", "row"] = "paragraph"
    level: int = 0
    """A heading's rank, from 1 to 6."""
    anchor: str = ""
    """The element id that leads to a heading."""
    indent: str = ""
    """The Markdown prefix of the lists and quotations around the line."""
    marker: str = ""
    """The same prefix with the bullet or number, if the line begins an item."""
    group: int = 0
    """A number that the lines of one table, heading or piece of code share."""
    cells: tuple[str, ...] = ()
    language: str = ""
    """The language of code, if the page names it."""
    written: str = ""
    """The line as a Markdown file has it, with its indent."""


class _Stated(NamedTuple):
    """What an element's attributes say about the lines in and near it."""

    target: str | None
    start: int
    language: str


class _AttributeReader:
    """Reads each element's attributes once, however many of its children ask."""

    def __init__(self) -> None:
        self._known: dict[int, _Stated] = {}

    def __call__(self, node: LexborNode) -> _Stated:
        if (stated := self._known.get(node.mem_id)) is None:
            get = node.attributes.get
            start = get("start") or ""
            language = _LANGUAGE.search(f"{get('class')} lang-{get('data-language') or ''}")
            stated = self._known[node.mem_id] = _Stated(
                get("id") or (get("name") if node.tag == "a" else None),
                int(start) if _NUMBER.fullmatch(start) else 1,
                language[1][:_MAX_LANGUAGE] if language else "",
            )
        return stated


def describe(blocks: Blocks) -> list[list[Line]]:
    """Return the lines of each block. Only code has several."""
    inherited = [Line("")]
    items: Counter[int] = Counter()
    read = _AttributeReader()
    for element in range(1, len(blocks.nodes)):
        node, parent = blocks.nodes[element], blocks.parents[element]
        line, tag = inherited[parent], node.tag
        if blocks.starts[element] != blocks.starts[parent]:
            line = _continued(line)
        if tag in _HEADINGS:
            level, anchor = _HEADINGS[tag], _anchor(node, read)
            line = line._replace(kind="heading", level=level, anchor=anchor, group=element)
        elif tag == "pre":
            language = _language(node, read)
            line = line._replace(kind="code", level=0, group=element, language=language)
        elif tag == "table":
            line = line._replace(group=element)
        elif tag in ("li", "blockquote") and len(line.indent) < _MAX_INDENT:
            own = _bullet(blocks.nodes[parent], items[parent], read) if tag == "li" else "> "
            items[parent] += tag == "li"
            line = line._replace(
                kind="item" if tag == "li" else line.kind,
                indent=line.indent + (" " * len(own) if tag == "li" else own),
                marker=(line.marker or line.indent) + own if line.marker or tag == "li" else "",
            )
        inherited.append(line)
    found = []
    for block, (text, element) in enumerate(zip(blocks.texts, blocks.elements, strict=True)):
        line = inherited[element]
        if block != blocks.starts[element] and not _is_broken_heading(blocks, element):
            line = _continued(line)
        if block in blocks.cells:
            line = line._replace(kind="row", level=0, cells=tuple(blocks.cells[block]))
        found.append([line._replace(text=each) for each in text.split("\n")])
    return found


def _is_broken_heading(blocks: Blocks, element: int) -> bool:
    """Tell a heading with line breaks from one that holds a paragraph too."""
    start, end = blocks.starts[element], blocks.ends[element]
    if end - start > _MAX_HEADING_LINES or blocks.nodes[element].tag not in _HEADINGS:
        return False
    return sum(map(len, blocks.texts[start:end])) <= _MAX_BROKEN_HEADING


def _continued(line: Line) -> Line:
    """Only an element's first block has its bullet, or is its heading."""
    kind = "paragraph" if line.kind == "heading" else line.kind
    return line._replace(kind=kind, level=0, anchor="", marker="")


def _bullet(parent: LexborNode, before: int, read: _AttributeReader) -> str:
    return f"{read(parent).start + before}. " if parent.tag == "ol" else "- "


def _anchor(heading: LexborNode, read: _AttributeReader) -> str:
    """Look in the heading, then at the section that it opens and the empty anchor before it."""
    for node in islice(heading.traverse(), _MAX_ANCHOR_NODES):
        if name := read(node).target:
            return name
    node = heading
    for _ in range(5):
        previous = node.prev
        for _ in range(_MAX_ANCHOR_NODES):
            if previous is None or previous.text().strip():
                break
            if name := read(previous).target:
                return name
            previous = previous.prev
        if previous is not None or (parent := node.parent) is None or parent.tag == "body":
            break
        if name := read(node := parent).target:
            return name
    return ""


def _language(pre: LexborNode, read: _AttributeReader) -> str:
    parent = pre.parent
    for node in (pre.first_child, pre, parent, parent and parent.parent):
        if node and (language := read(node).language):
            return language
    return ""
