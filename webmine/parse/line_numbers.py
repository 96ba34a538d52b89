"""The line numbers that highlighters print beside code, which are no part of it."""

from __future__ import annotations

from collections import deque

from selectolax.lexbor import LexborNode

_MARKED = ".linenos, .lineno, .ln, .line-number, [data-nosnippet], [style*='user-select:none']"


def without_line_numbers(code: str, pre: LexborNode) -> str:
    """Return the text of a <pre> without its numbers, or "" if it is a column of them."""
    if not code.lstrip()[:1].isdecimal():
        return code
    if _is_gutter(code, pre):
        return ""
    marked = (line for node in pre.css(_MARKED) for line in node.text().splitlines())
    numbers = deque(each for each in marked if each.strip().isdecimal())
    return "\n".join(
        line.removeprefix(numbers.popleft()) if numbers and line.startswith(numbers[0]) else line
        for line in code.split("\n")
    )


def _is_gutter(code: str, pre: LexborNode) -> bool:
    """Numbers alone, in the cell before the one with the code."""
    if not "".join(code.split()).isdecimal() or (cell := pre.parent) is None:
        return False
    if cell.tag == "div" and cell.parent:
        cell = cell.parent
    cells = list(cell.parent.iter()) if cell.tag == "td" and cell.parent else []
    if len(cells) != 2 or cells[0].mem_id != cell.mem_id or not cells[1].css_first("pre"):
        return False
    numbers = [int(each[:9]) for each in code.split()]
    is_one_value = len(numbers) == 1 and numbers != [1]
    return numbers == list(range(numbers[0], numbers[0] + len(numbers))) and not is_one_value
