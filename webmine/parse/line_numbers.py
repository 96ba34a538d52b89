"""The line numbers that highlighters print beside code, which are no part of it."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborNode

_MARKED = ".linenos, .lineno, .ln, .lnt, a[data-nosnippet], span[style*='user-select:none']"
_GUTTER = re.compile(r"lineno|gutter")


def without_line_numbers(code: str, pre: LexborNode) -> str:
    """Return the text of a <pre> without its numbers, or "" if it is a column of them."""
    if not code.lstrip()[:1].isdecimal():
        return code
    if "".join(code.split()).isdecimal() and _is_in_gutter(pre):
        return ""
    lines = code.strip("\n").split("\n")
    numbers = [line for node in pre.css(_MARKED) for line in node.text().splitlines()]
    count = len(numbers)
    # A <pre> may hold a whole table, whose first cell has the numbers.
    is_numbered = lines[:count] == numbers or (
        len(lines) == count and all(map(str.startswith, lines, numbers))
    )
    if not (is_numbered and "".join("".join(numbers).split()).isdecimal()):
        return code
    return "\n".join([*map(str.removeprefix, lines, numbers), *lines[count:]])


def _is_in_gutter(pre: LexborNode) -> bool:
    around = (pre.parent, pre.parent and pre.parent.parent)
    cells = (each for each in around if each and each.tag == "td")
    return any(_GUTTER.search(cell.attributes.get("class") or "") for cell in cells)
