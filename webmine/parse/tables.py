"""Puts the cells of an HTML table into columns, and tells rows of data from a page's layout."""

from __future__ import annotations

from selectolax.lexbor import LexborNode

MAX_CELL_BLOCKS = 12

_MAX_SPANNED = 30

Cell = tuple[LexborNode, list[str]]
"""A cell, and its blocks of text."""


class Table:
    """What the rows of one table so far mean for the next."""

    def __init__(self) -> None:
        self.has_header = False
        self._section = 0
        self._spans: dict[int, int] = {}
        """The columns that a cell above covers, and for how many more rows."""
        self._spans_data = False

    def columns(
        self, row: LexborNode, cells: list[Cell], *, has_landmark: bool, is_bare: bool
    ) -> list[str] | None:
        """Return the text in each column of the next row, or None if the row lays out the page.

        *is_bare* says that the row has no more than one element with text.
        """
        if self._spans and self._section != _section_of(row):
            self._spans, self._spans_data = {}, False
        columns, covered = self._place(row, cells)
        # With no header, a cell that spans rows beside single cells is a page's menu, unless it
        # began in a row of data.
        is_data = self.has_header or (is_bare and self._spans_data)
        if has_landmark or len(columns) - (0 if is_data else covered) < 2:
            return None
        if not 0 < max(map(len, columns)) <= (MAX_CELL_BLOCKS if self.has_header else 1):
            return None
        self._spans_data = bool(self._spans)
        return list(map(" ".join, columns))

    def _place(self, row: LexborNode, cells: list[Cell]) -> tuple[list[list[str]], int]:
        """Return the blocks in each column, and how many of these a cell above covers."""
        columns: list[list[str]] = []
        above, covered = self._spans, 0
        if above:
            self._spans = {column: rows - 1 for column, rows in above.items() if rows > 1}
        for cell, blocks in cells:
            while (first := len(columns)) in above:
                columns.append([])
                covered += 1
            columns.append(blocks)
            if attributes := cell.attributes:
                columns += [[]] * min(_more(attributes.get("colspan")), _MAX_SPANNED - len(columns))
                if rows := _more(attributes.get("rowspan")):
                    spanned = range(first, min(len(columns), _MAX_SPANNED))
                    self._spans = self._spans | dict.fromkeys(spanned, rows)
                    self._section = _section_of(row)
        return columns, covered


def _more(span: str | None) -> int:
    """Return how many rows or columns a cell covers besides its own."""
    return max(int(span[:2]) - 1, 0) if span and span[:2].isdecimal() else 0


def _section_of(row: LexborNode) -> int:
    return row.parent.mem_id if row.parent else 0
