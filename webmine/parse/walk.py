"""Cuts a parsed page into blocks of text, in one walk that also collects its links.

This is most of the time that parsing takes, so the common paths avoid calls.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmine.parse import formulas
from webmine.parse.blocks import COUNTS, Attributes, Blocks, name_elements
from webmine.parse.line_numbers import without_line_numbers
from webmine.parse.names import HINTS, any_of, hints_of, is_hidden
from webmine.parse.tables import MAX_CELL_BLOCKS, Cell, Table
from webmine.parse.tree import build_tree, node_after, node_before
from webmine.urls.normalize import is_jump

_MAX_DEPTH = 200
_MAX_NEXT_NODES = 6
_INVISIBLE = dict.fromkeys([*range(9), *range(14, 28), 0x7F, 0xAD, 0xFEFF])
_LABELS = any_of("author date details caption hidden sharing button navigation promotion related")
_PERMALINKS = frozenset({"¶", "#", "§", "🔗", "⚓", "∞", "◆", "\u200b", "\uf0c1"})
_NOT_TEXT = re.compile(r"edit-?section|section-?edit|doc-version-badge|method-click-advice")
_FOR_SCREEN_READERS = re.compile(r"^(?!.*not-sr-only).*(?:sr-only|visually-?hidden|screen-reader)")

# A flex container's classes in Bootstrap and Tailwind.
_SPREAD = re.compile(r"justify-(?:content-)?between")

_Reader = Callable[["_Walker", LexborNode, int], None]


def read_blocks(root: LexborNode) -> Blocks:
    walker = _Walker()
    walker.block(root, 0)
    found = walker.found
    if walker.elements:
        columns = map(list, zip(*walker.elements, strict=True))
        found.nodes, found.parents, found.starts, found.ends = columns
        name_elements(found, walker.titles)
    return found


def _tidy(text: str) -> str:
    """Return text with single spaces and no control characters, or "" if none of it shows."""
    if (text := " ".join(text.split())).isprintable():
        return text
    text = " ".join(text.translate(_INVISIBLE).split())
    return text if text.strip("\u200b\u200c\u200d ") else ""


def _is_skip_link(attributes: Attributes) -> int:
    """Such as "Skip to content"."""
    return hints_of((attributes["class"] or "")[:200]) & HINTS["template"]


def _is_unseen_label(node: LexborNode | None, text: str) -> bool:
    """Whether all the *text* of a permalink's icon is for screen readers."""
    is_span = node and node.tag == "span"
    return bool(node and is_span and _is_for_screen_readers(node) and node.text() == text.strip())


def _is_for_screen_readers(node: LexborNode) -> bool:
    return _FOR_SCREEN_READERS.search(node.attributes.get("class") or "") is not None


def _is_before_word(node: LexborNode) -> bool:
    """Whether the next text starts with a letter or a digit, in whichever inline element."""
    after = node_after(node) or (node.parent and node_after(node.parent))
    for each in islice(after.traverse(include_text=True), _MAX_NEXT_NODES) if after else ():
        if text := each.text_content:
            return text[0].isalnum()
    return False


def _is_unread(span: LexborNode, name: str) -> bool:
    """Whether it names the language of the code that follows, or draws a formula."""
    if name == "lang":
        return bool((after := node_after(span)) and after.tag == "pre") and " " not in span.text()
    return ("katex" in name or "MathJax" in name) and formulas.is_drawing(span, name)


def _begins_word(span: LexborNode, before: str, text: str) -> bool:
    """Tell whether a style sheet sets it apart from the element that it touches, as a brand is."""
    end, start = before[-3:], text[:3]
    if start[:1].isalnum() or start.startswith(("£", "€", "$")):
        names = span.parent and span.parent.attributes.get("class")
        if names and _SPREAD.search(names):
            return True
    if not (len(both := end + start) == 6 and both.isalnum() and start.istitle()):
        return False
    other = node_before(span)
    if end[-1].isupper() or not (other and other.is_element_node and other.first_child):
        return False
    return not (span.parent and span.parent.tag == "code")


class _Walker:
    """The state of one walk. Each public method reads one kind of element."""

    def __init__(self) -> None:
        self.found = Blocks()
        self.elements: list[tuple[LexborNode, int, int, int] | None] = []
        self.titles: list[int] = []
        """The blocks at which an <h1> begins."""
        self._texts = self.found.texts
        self._parts: list[str] = []
        self._element = self._landmarks = 0
        self._linked = self._links = self._labelled = self._images = self._controls = 0
        self._in_link = self._in_code = self._has_noframes = False
        self._table = Table()
        self._label_end = -1
        self._link_start, self._before_link = 0, ""

    def inline(self, node: LexborNode, depth: int) -> None:
        if depth > _MAX_DEPTH:
            self._read_flat(node)
            return
        parts, child = self._parts, node.first_child
        while child is not None:
            if (tag_id := child.tag_id) != _TEXT:
                _reader_of(tag_id, _CUSTOM)(self, child, depth + 1)
            elif parts or not child.is_empty_text_node:
                parts.append(child.text_content or "")
            child = child.next

    def block(self, node: LexborNode, depth: int, read: _Reader = inline) -> None:
        parts, texts, elements = self._parts, self._texts, self.elements
        if parts:
            if self._in_code:
                self._block_in_code(node, depth)
                return
            self._end_block()
        parent, start = self._element, len(texts)
        self._element = element = len(elements)
        elements.append(None)
        read(self, node, depth)
        if parts:
            self._end_block()
        self._element = parent
        if (end := len(texts)) > start:
            elements[element] = node, parent, start, end
        else:
            elements.pop()

    def landmark(self, node: LexborNode, depth: int) -> None:
        """An element that a table holds only if it lays out the page."""
        self._landmarks += 1
        self.block(node, depth)

    def title(self, node: LexborNode, depth: int) -> None:
        self.titles.append(len(self._texts))
        self.landmark(node, depth)

    def table(self, node: LexborNode, depth: int) -> None:
        outer, self._table = self._table, Table()
        self.landmark(node, depth)
        self._table = outer

    def row(self, node: LexborNode, depth: int) -> None:
        self.block(node, depth, _Walker._read_row)

    def code(self, node: LexborNode, depth: int) -> None:
        self._landmarks += 1
        self.block(node, depth, _Walker._read_code)

    def custom(self, node: LexborNode, depth: int) -> None:
        """An unknown element is inline, unless it begins with a block."""
        child = None if self._parts else next(node.iter(include_text=True, skip_empty=True), None)
        if child is not None and _reader_of(child.tag_id, _CUSTOM) in _HOLD_BLOCKS:
            self.block(node, depth)
        else:
            self.inline(node, depth)

    def span(self, node: LexborNode, depth: int) -> None:
        if self._in_code:
            self.inline(node, depth)
            return
        attributes, parts = node.attributes, self._parts
        start, first = len(parts), len(self._texts)
        name = attributes and (attributes.get("itemprop") or attributes.get("class"))
        if name and (hints := hints_of(name[:200]) & _LABELS):
            self._read_label(node, depth, hints)
        elif (
            name
            and ("edit" in name or "badge" in name or "advice" in name)
            and _NOT_TEXT.search(name)
        ) or (attributes and "itemscope" in attributes and is_hidden(attributes)):
            self.inline(node, depth)
            del parts[start:]
        elif name in ("sep", "separator") and node.first_child is None:
            parts.append(" ")  # A style sheet draws it.
        elif not (name and _is_unread(node, name)):
            self.inline(node, depth)
        touches = 0 < start < len(parts) and parts[start - 1][-1:].isalnum()
        if (
            touches
            and first == len(self._texts)
            and _begins_word(node, *parts[start - 1 : start + 1])
        ):
            parts[start] = f" {parts[start]}"

    def label(self, node: LexborNode, depth: int) -> None:
        """Keep it apart from the next one, as the names of tabs need."""
        self.span(node, depth)
        if (after := node_after(node)) and after.tag == "input":
            after = node_after(after)
        if self._parts and after and after.tag == "label":
            self._parts.append(" ")

    def time(self, node: LexborNode, depth: int) -> None:
        self._read_label(node, depth, HINTS["date"])

    def anchor(self, node: LexborNode, depth: int) -> None:
        attributes, parts = node.attributes, self._parts
        if not (href := attributes.get("href")):
            # SVG 1.1 has a name of its own for it.
            if not (href := attributes.get("xlink:href")):
                self.inline(node, depth)
                return
            attributes["href"] = href
        if "class" in attributes and is_jump(href) and _is_skip_link(attributes):
            self.block(node, depth)
            return
        # Links that touch are separate words, which a style sheet sets apart.
        if self._label_end == (start := len(parts)) and not self._in_code:
            parts.append(" ")
        child = node.first_child
        if child is not None and (text := child.text_content) and child.next is None:
            parts.append(text)
        else:
            first, was_in_link, self._in_link = len(self._texts), self._in_link, True
            self._link_start, self._before_link = start, ""
            self.inline(node, depth)
            self._in_link = was_in_link
            if len(self._texts) == first:
                text = "".join(parts[start:])
                if is_jump(href) and _is_unseen_label(node.last_child, text):
                    del parts[start:]
                    text = ""
            else:
                text = " ".join([*self._texts[first : first + 20], "".join(parts)])
                text = text.removeprefix(_tidy(self._before_link))
        if not (text := text.strip()).isprintable() or "  " in text:
            text = " ".join(text.split())
        self.found.links.append((node, attributes, text))
        if text in _PERMALINKS and "#" in href and not self._in_code:
            del parts[start:]
        elif parts and text:
            self._linked += len(text)
            self._links += 1
            self._label_end = len(parts)

    def superscript(self, node: LexborNode, depth: int) -> None:
        """Keep an exponent or a footnote's number apart from its word, unlike the "st" of 1st."""
        parts, start = self._parts, len(self._parts)
        self.inline(node, depth)
        text = "".join(parts[start:])
        if (
            marked := formulas.superscript(parts[start - 1] if text and start else "", text)
        ) != text:
            parts[start:] = [marked]
            if _is_before_word(node):
                parts.append(" ")

    def deleted(self, node: LexborNode, depth: int) -> None:
        """Keep an old price or word apart from the new one."""
        parts, start = self._parts, len(self._parts)
        is_after_letter = bool(parts) and parts[-1][-1:].isalpha()
        self.inline(node, depth)
        is_in_word = is_after_letter and not any(map(str.isdigit, "".join(parts[start:])))
        is_replaced = (following := node_after(node)) is not None and following.is_element_node
        if parts and is_replaced and not (is_in_word or self._in_code):
            parts.append(" ")

    def line_break(self, node: LexborNode, depth: int) -> None:
        if self._in_code:
            self._parts.append("\n")
        elif self._parts:
            self._end_block()

    def template(self, node: LexborNode, depth: int) -> None:
        if not {"shadowrootmode", "shadowroot"}.isdisjoint(node.attributes):
            for content in node.template_fragments()[:1]:
                self.inline(content, depth)

    def drawing(self, node: LexborNode, depth: int) -> None:
        if node.text(strip=True):
            self.inline(node, depth)

    def image(self, node: LexborNode, depth: int) -> None:
        if formula := formulas.of_image(node.attributes):
            self._parts.append(formula)
        else:
            self._images += 1

    def formula(self, node: LexborNode, depth: int) -> None:
        self._parts.append(formulas.of_mathml(node))

    def noframes(self, node: LexborNode, depth: int) -> None:
        """The parser leaves its markup as text. Only the first is read, as a tree is large."""
        if not self._has_noframes and (body := build_tree(node.text()).body):
            self._has_noframes, head = True, len(self.found.head)
            self.block(body, depth)
            # A refresh in it is for browsers without frames.
            del self.found.head[head:]

    def control(self, node: LexborNode, depth: int) -> None:
        self._controls += node.attributes.get("type") != "hidden"

    def reference(self, node: LexborNode, depth: int) -> None:
        self.found.links.append((node, node.attributes, ""))
        if node.tag == "object":
            self.inline(node, depth)

    def head(self, node: LexborNode, depth: int) -> None:
        self.found.head.append(node)

    def script(self, node: LexborNode, depth: int) -> None:
        if formula := formulas.of_script(node):
            self._parts.append(formula)
        else:
            self.found.scripts.append(node)

    def unseen(self, node: LexborNode, depth: int) -> None:
        pass

    def _end_block(self, code: str | None = None) -> None:
        text = "".join(self._parts).strip() if code is None else code
        if self._in_link and self._link_start:
            self._link_start, self._before_link = 0, "".join(self._parts[: self._link_start])
        self._parts.clear()
        if code is None and (not text.isprintable() or "  " in text):
            text = _tidy(text)
        if text:
            self._texts.append(text)
            self.found.counts += (
                self._element,
                len(text) if self._in_link else self._linked,
                self._links,
                self._labelled,
                self._images,
                self._controls,
            )
            self._images = self._controls = 0
        self._linked = self._links = self._labelled = 0
        self._label_end = -1

    def _read_label(self, node: LexborNode, depth: int, hints: int) -> None:
        parts, start = self._parts, len(self._parts)
        self.found.labelled.append((len(self._texts), node, hints))
        if self._label_end == start and not self._in_code:
            parts.append(" ")
        self.inline(node, depth)
        if len(parts) > start:
            text = "".join(parts[start:]).strip()
            is_unseen = hints & HINTS["hidden"] and _is_for_screen_readers(node)
            if is_unseen and self._in_link and text[:1] + text[-1:] == "()":
                # Such as "(opens in a new tab)".
                parts[start:] = [" "] if parts[-1].endswith(" ") else []
                return
            if is_unseen and len(text) > 1 and _is_before_word(node):
                parts.append(" ")
            self._labelled += len(text)
            self._label_end = len(parts)

    def _read_code(self, node: LexborNode, depth: int) -> None:
        self._in_code = True
        self._parts.append("")  # White space after a part is kept.
        self.inline(node, depth)
        self._in_code = False
        code = without_line_numbers("".join(self._parts), node).replace("\xa0", " ")
        lines = (line.rstrip() for line in code.splitlines())
        kept = (line if line.isprintable() else line.translate(_INVISIBLE) for line in lines)
        self._end_block("\n".join(kept).lstrip("\n").rstrip())

    def _block_in_code(self, node: LexborNode, depth: int) -> None:
        if node.tag != "button":
            self.inline(node, depth)
            if not self._parts[-1].endswith("\n"):
                self._parts.append("\n")

    def _read_row(self, node: LexborNode, depth: int) -> None:
        """Join a row's cells into one block, unless the table lays out the page."""
        texts, first, landmarks = self._texts, len(self._texts), self._landmarks
        cells: list[Cell] = []
        for cell in node.iter():
            if (tag_id := cell.tag_id) in _CELLS:
                self._table.has_header |= _CELLS[tag_id]
                start = len(texts)
                self.block(cell, depth + 1)
                cells.append((cell, texts[start : start + MAX_CELL_BLOCKS + 1]))
            else:
                _reader_of(tag_id, _CUSTOM)(self, cell, depth + 1)
        has_landmark = self._landmarks != landmarks
        is_bare = len(self.elements) <= self._element + 2
        if columns := self._table.columns(node, cells, has_landmark=has_landmark, is_bare=is_bare):
            at, width = first * len(COUNTS), len(COUNTS)
            counts = self.found.counts
            counts[at:] = self._element, *[sum(counts[at + n :: width]) for n in range(1, width)]
            self.found.cells[first] = columns
            texts[first:] = ["\t".join(filter(None, columns))]
            del self.elements[self._element + 1 :]

    def _read_flat(self, node: LexborNode) -> None:
        """Read what lies too deep for recursion: the text and links, without the structure."""
        for each in islice(node.traverse(include_text=True), 1, None):
            reader = _reader_of(each.tag_id, _CUSTOM)
            if reader is _Walker.anchor:
                self.found.links.append((each, each.attributes, " ".join(each.text().split())))
            elif reader in (_Walker.block, _Walker.landmark, _Walker.title, _Walker.line_break):
                self.line_break(each, 0)
            elif (text := each.text_content) and (parent := each.parent):
                unseen = (_Walker.head, _Walker.script, _Walker.unseen)
                self._parts += [] if _reader_of(parent.tag_id, _CUSTOM) in unseen else [text]


_TAGS: dict[_Reader, str] = {
    _Walker.block: "address aside blockquote button caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer header legend li main marquee menu noscript ol option p "
    "section select summary td th ul",
    _Walker.landmark: "article form h2 h3 h4 h5 h6 nav",
    _Walker.title: "h1",
    _Walker.inline: "b bdi big body code em font head i ins kbd mark picture q samp strong "
    "sub tbody tfoot thead tt u var",
    _Walker.deleted: "del s strike",
    _Walker.drawing: "svg",
    _Walker.span: "abbr cite small span",
    _Walker.label: "label",
    _Walker.time: "time",
    _Walker.anchor: "a",
    _Walker.superscript: "sup",
    _Walker.line_break: "br hr",
    _Walker.table: "table",
    _Walker.row: "tr",
    _Walker.code: "pre",
    _Walker.template: "template",
    _Walker.image: "img",
    _Walker.formula: "math",
    _Walker.noframes: "noframes",
    _Walker.control: "input textarea",
    _Walker.reference: "area embed frame iframe link object",
    _Walker.head: "base meta title",
    _Walker.script: "script",
    _Walker.unseen: "datalist desc noembed path rp rt source style wbr",
}
_CUSTOM: _Reader = _Walker.custom
_HOLD_BLOCKS = (_Walker.block, _Walker.landmark, _Walker.title, _Walker.table, _Walker.template)
_SAMPLE = LexborHTMLParser("text<!---->")
_TEXT, _COMMENT = (node.tag_id for node in _SAMPLE.css("body")[0].iter(include_text=True))
_CELLS = {_SAMPLE.create_node(tag).tag_id: tag == "th" for tag in ("td", "th")}
"""Whether each kind of cell is a header."""
_READERS = {
    _SAMPLE.create_node(tag).tag_id: reader
    for reader, tags in _TAGS.items()
    for tag in tags.split()
}
_reader_of = (_READERS | {_COMMENT: _Walker.unseen}).get
