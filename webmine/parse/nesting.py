"""Bounds how deep markup nests, since building its tree takes time quadratic in the depth."""

from __future__ import annotations

import re
from collections import Counter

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


def flatten(markup: str) -> str:
    """Drop the tags of elements nested absurdly deep. Text and links stay."""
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
