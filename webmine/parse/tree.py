"""Builds a page's tree, in bounded time and memory even if its markup is pathological."""

from __future__ import annotations

import re
from collections import Counter
from itertools import count

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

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
_VOID = re.compile(rb"<(?:!--|(?:br|hr|img|input|link|meta|source)[\s/>])", re.IGNORECASE)

# Text after one of these may be joined to earlier text, as a table's stray text is.
_BEFORE_STRAY_TEXT = re.compile(
    rb"""<(?:/(?:t[dh]|caption|script|style|template)|/?(?:tr|tbody|thead|tfoot|col|colgroup)
    |body|html|head|form|frame|input|!)(?![a-z])[^<>]*+>(?=[ \t\r\n]*+[^<])""",
    re.IGNORECASE | re.VERBOSE,
)
_MAX_JOINS = 32
# The same tags by their first two letters, which can be counted quickly.
_MAY_JOIN = np.zeros((256, 256), bool)
for _start in b"td th tr tb tf te ca co sc st bo ht he fo fr in !-".split():
    _MAY_JOIN[*_start] = True
_HARMLESS_COPYING = 1_000_000_000

_LONG_TAG_BYTES = 1000
# A link or a formatting tag that none of the next 200 tags closes, and its first text.
_LEFT_OPEN = re.compile(
    rb"""<(a|%b)([\s/](?:="[^<"]*+"|='[^<']*+'|[^<>])*+)>[^<]*+
    (?!(?:[^<]*+<){1,200}?/\1[\s>])"""
    % "|".join(_FORMATTING).encode(),
    re.IGNORECASE | re.VERBOSE,
)


def build_tree(markup: str | bytes) -> LexborHTMLParser:
    """Parse any markup in linear time and memory, with all its text and links. Bytes are UTF-8."""
    data = markup if isinstance(markup, bytes) else markup.encode(errors="replace")
    # With DOM events on, each <option> costs a pass over all before it.
    return LexborHTMLParser(_bounded(data), options=LexborDocumentOptions.WO_EVENTS)


def node_before(node: LexborNode) -> LexborNode | None:
    """Return the previous sibling that is no comment. Vue and React put many between elements."""
    other = node.prev
    while other is not None and other.is_comment_node:
        other = other.prev
    return other


def node_after(node: LexborNode) -> LexborNode | None:
    """Return the next sibling that is no comment."""
    other = node.next
    while other is not None and other.is_comment_node:
        other = other.next
    return other


def _bounded(markup: bytes) -> bytes:
    data = np.frombuffer(markup, np.uint8)
    opens = data[:-3] == ord("<")
    tags = int(np.count_nonzero(opens))
    if tags < _HARMLESS_UNCLOSED_TAGS and tags * len(data) < _HARMLESS_COPYING:
        return markup
    starts = np.flatnonzero(opens)
    markup = _with_long_tags_closed(markup, starts)
    if tags * len(data) >= _HARMLESS_COPYING:
        names = starts + 1
        names += data[names] == ord("/")
        may_join = _MAY_JOIN[data[names] | 0x20, data[names + 1] | 0x20]
        if np.count_nonzero(may_join) * len(data) >= _HARMLESS_COPYING:
            markup = _with_stray_text_split(markup)
    unclosed = tags - 2 * int(np.count_nonzero(opens & (data[1:-2] == ord("/"))))
    if unclosed >= _HARMLESS_UNCLOSED_TAGS:
        unclosed -= len(_VOID.findall(markup))
    if tags < _HARMLESS_TAGS and unclosed < _HARMLESS_UNCLOSED_TAGS:
        return markup
    return _without_deep_tags(markup.decode()).encode()


def _with_long_tags_closed(markup: bytes, starts: NDArray[np.intp]) -> bytes:
    """A tag that is left open is cloned into every later paragraph, with all its attributes."""
    pieces: list[bytes] = []
    done = 0
    for start in starts[:-1][starts[1:] - starts[:-1] > _LONG_TAG_BYTES].tolist():
        if (tag := _LEFT_OPEN.match(markup, start)) and len(tag[2]) > _LONG_TAG_BYTES:
            pieces += markup[done : tag.end()], b"</%b>" % tag[1]
            done = tag.end()
    return b"".join([*pieces, markup[done:]])


def _with_stray_text_split(markup: bytes) -> bytes:
    """Each time the parser adds to a text node it copies it, and frees no copy until the end."""
    joins = count(1)
    return _BEFORE_STRAY_TEXT.sub(
        lambda tag: tag[0] if next(joins) % _MAX_JOINS else tag[0] + b"<wbr>", markup
    )


def _without_deep_tags(markup: str) -> str:
    """Building the tree takes time quadratic in the depth."""
    # The markup in a script's strings opens nothing, and JSON escapes its end tags. It is counted
    # apart and not skipped, since a "<script>" in a comment or an attribute begins no script.
    depths = in_page = Counter[str]()
    in_scripts = Counter[str]()

    def keep_if_shallow(tag: re.Match[str]) -> str:
        nonlocal depths
        name = tag[2].lower()
        if name == "script":
            depths = in_page if tag[1] else in_scripts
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
