"""The blocks of text that an HTML page is cut into."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count

from selectolax.lexbor import LexborNode

from webmine.parse.names import HINTS, any_of, hints_of, name_of

Attributes = dict[str, str | None]

COUNTS = ("element", "linked", "links", "labelled", "images", "controls")

_LINKED_SHARE = 0.9
_MENU_LINK_SHARE = 0.7
_MAX_BYLINE_BLOCKS = 8
_FRAME = any_of("navigation footer overlay form")


@dataclass
class Blocks:
    """A page's blocks of text, and the elements that hold them. Both are in document order.

    A block is a line, a table row with tabs between its cells, or preformatted lines.
    Element 0 is the whole page. Parallel lists become arrays faster than objects would.
    """

    texts: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    """The ``COUNTS`` of each block: its element, its characters in links, its links, its characters
    in labelled inline elements, and the images and form controls since the block before."""
    cells: dict[int, list[str]] = field(default_factory=dict)
    """The cells of the blocks that are table rows."""

    nodes: list[LexborNode] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    hints: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    """An element holds the blocks from its start up to its end."""

    labelled: list[tuple[int, LexborNode, int]] = field(default_factory=list)
    """Inline elements such as dates and bylines: the block, the node and its hints."""
    links: list[tuple[LexborNode, Attributes, str]] = field(default_factory=list)
    """Elements that may lead to another URL, with their attributes and text."""
    head: list[LexborNode] = field(default_factory=list)
    """The title, base and meta elements, wherever they stand."""
    scripts: list[LexborNode] = field(default_factory=list)

    @property
    def elements(self) -> list[int]:
        """The innermost element of each block."""
        return self.counts[:: len(COUNTS)]

    def with_hints(self, hints: int) -> list[int]:
        """The elements whose names give one of the *hints*."""
        found: list[int] = []
        for given, elements in self._by_hints.items():
            if given & hints:
                found += elements
        return sorted(found)

    @cached_property
    def _by_hints(self) -> dict[int, list[int]]:
        """The elements with each set of hints. A page has few such sets."""
        found: dict[int, list[int]] = {}
        for element in compress(count(), self.hints):
            found.setdefault(self.hints[element], []).append(element)
        return found

    def named(self, test: Callable[[str], object]) -> list[int]:
        """The elements whose names pass the *test*, which is asked once for each name."""
        if not (names := set(filter(test, set(self.names)))):
            return []
        return list(compress(count(), map(names.__contains__, self.names)))

    def ancestors(self, element: int) -> Iterator[int]:
        """Yield the elements around one, from the inside out, without the whole page."""
        while element := self.parents[element]:
            yield element

    def closest(self, element: int, test: Callable[[str], object]) -> int:
        """The element or the nearest one around it whose name passes the *test*; or else 0."""
        while element and not test(self.names[element]):
            element = self.parents[element]
        return element

    def article_of(self, element: int) -> int:
        """The <article> that is the element or lies nearest around it; or else 0."""
        return self.closest(element, lambda name: name.startswith("<article"))

    def is_linked(self, block: int) -> bool:
        """Whether the block is a link, with little else."""
        return self.counts[block * len(COUNTS) + 1] >= _LINKED_SHARE * len(self.texts[block])

    def are_rows(self, blocks: range) -> bool:
        """Whether most of these blocks are the rows of a table of data."""
        return 2 * sum(map(self.cells.__contains__, blocks)) > len(blocks)

    def heading_blocks(self, element: int) -> range:
        """The blocks of a heading. One that was left open holds more than its own words."""
        start, end = self.starts[element], self.ends[element]
        return range(start, end if end - start <= 2 else start + 1)


def name_elements(found: Blocks, titles: list[int]) -> None:
    """Fill in the names and hints. *titles* are the blocks at which an <h1> begins.

    The elements within menus and footers stay unnamed: they are half of many a page's.
    """
    nodes, starts, ends = found.nodes, found.starts, found.ends
    names = found.names = [""] * len(nodes)
    hints = found.hints = [0] * len(nodes)
    element = 1
    while element < len(nodes):
        names[element] = name = name_of(nodes[element])
        hints[element] = given = hints_of(name)
        if given & _FRAME and (end := ends[element]) - (start := starts[element]) > 1:
            has_title = bisect_left(titles, start) != bisect_left(titles, end)
            if not has_title and _is_frame(found, given, start, end):
                element = bisect_left(starts, end, element) - 1
        element += 1


def _is_frame(found: Blocks, hints: int, start: int, end: int) -> bool:
    if hints & HINTS["template"] and not hints & HINTS["navigation"]:
        return end - start > _MAX_BYLINE_BLOCKS
    if not hints & HINTS["navigation"]:
        return False
    linked = sum(found.counts[start * len(COUNTS) + 1 : end * len(COUNTS) : len(COUNTS)])
    return linked > _MENU_LINK_SHARE * sum(map(len, found.texts[start:end]))
