"""Writes lines as CommonMark, with GitHub's tables and formulas. No other text becomes markup."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import compress, groupby
from os.path import commonprefix

from webmine.parse.lines import Line

_INLINE_MARKUP = re.compile(
    r"[\\`*]|(?<![^\W_])_|_(?![^\W_])|<(?=[\w/!?]|[^\s<>]{1,64}@)|&(?=#?\w+;)|\](?=[(:])|~(?=~)"
)
_BLOCK_MARKUP = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[>|]|[-+=:\s]+$|(?:#+|[-+])(?:\s|$)))")
# TeX must keep its backslashes. One that could hold a tag, a link or code is escaped like text.
_FORMULA = re.compile(
    r"""(?<![\w\\]) ( \$ (?!\s) (?=[^$]{0,2000}?(?:\\[A-Za-z{}|,;!%]|[_^]\{|[)']_))
    (?:(?!\][(:]|&\#?\w+;|~~)[^$<`*]){1,2000} (?<![\s\\]) \$ ) (?![\w({])""",
    re.VERBOSE,
)
_CLOSING_HASH = re.compile(r"(?<=[ \t])#")
_BACKTICKS = re.compile("`+")


def as_markdown(lines: Iterable[Line]) -> str:
    parts: list[str] = []
    previous = Line("")
    for (kind, _), group in groupby(_within_items(lines), lambda line: (line.kind, line.group)):
        same = list(group)
        if kind in ("code", "row"):
            pieces = [(same[0], _fenced(same) if kind == "code" else _table(same))]
        elif same[0].written:
            pieces = [(same[0], [line.written for line in same])]
        else:
            pieces = [
                (line, [_heading(line) if line.level else _escaped(line.text)]) for line in same
            ]
        for line, (first, *rest) in pieces:
            if parts and not (line.marker and previous.marker):
                parts.append(line.indent.rstrip() if line.indent == previous.indent else "")
            parts.append((line.marker or line.indent) + first)
            parts += [(line.indent + each).rstrip() for each in rest]
            previous = line
    return "\n".join(parts)


def _within_items(lines: Iterable[Line]) -> Iterator[Line]:
    """Drop the indent of an item whose bullet was left out: four bare spaces would begin code."""
    before = ""
    shown: list[bool] = []
    for line in lines:
        prefix = line.marker or line.indent
        outer = len(prefix) - len(prefix.lstrip(" >"))
        same = len(commonprefix([before, prefix[:outer]]))  # noqa: RUF071
        shown[same:] = (
            at >= outer or ">" in prefix[max(at - 1, 0) : at + 1] for at in range(same, len(prefix))
        )
        before = line.indent
        indent, marker = ("".join(compress(each, shown)) for each in (line.indent, line.marker))
        yield line._replace(indent=indent, marker=marker)


def _heading(line: Line) -> str:
    return _CLOSING_HASH.sub(r"\\#", f"{'#' * line.level} {_inline(line.text)}")


def _fenced(lines: list[Line]) -> list[str]:
    texts = [line.written or line.text for line in lines]
    fence = "`" * max(3, 1 + max(map(len, _BACKTICKS.findall("\n".join(texts))), default=0))
    return [fence + lines[0].language, *texts, fence]


def _table(lines: list[Line]) -> list[str]:
    """The first row is the header, which has to be as wide as any other."""
    header, *rows = ([_inline(cell).replace("|", "\\|") for cell in line.cells] for line in lines)
    width = max(map(len, [header, *rows]))
    rows = [header + [""] * (width - len(header)), ["---"] * width, *rows]
    return [f"| {' | '.join(row)} |" for row in rows]


def _escaped(text: str) -> str:
    return _BLOCK_MARKUP.sub(r"\g<0>\\", _inline(text.strip()))


def _inline(text: str) -> str:
    pieces = _FORMULA.split(text) if "$" in text else [text]
    pieces[::2] = [_INLINE_MARKUP.sub(r"\\\g<0>", each) for each in pieces[::2]]
    return "".join(pieces)
