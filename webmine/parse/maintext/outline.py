"""Where a page's prose lies, and which of its elements are the site's frame.

Most pages need no more than this. It uses lists, which for so few values are quicker than arrays.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, compress

from webmine.parse.blocks import COUNTS, Blocks
from webmine.parse.headline import Headline
from webmine.parse.names import HINTS, POST

Mask = list[bool]
"""A flag for each block."""
MAX_ITEM_BLOCKS = 12
NEAR_BLOCKS = 3
ARTICLE = re.compile(r"<article(?: |$)")

# An element with this share of the page's prose is a wrapper, whatever its name says.
_WRAPPER_SHARE = 0.9
_DESCRIPTION = re.compile(r"<header odoc-preamble|<div class-description.*")


class Outline:
    """The sizes of a page's blocks, its wrappers and its template. The page has a block."""

    def __init__(self, blocks: Blocks, headline: Headline) -> None:
        self.blocks, self.headline = blocks, headline.block
        self.shows_headline = self.headline is not None and headline.text.startswith(
            blocks.texts[self.headline]
        )
        self.elements, linked, self.links = (blocks.counts[at :: len(COUNTS)] for at in range(3))
        self.lengths = list(map(len, blocks.texts))
        # What stands between two links, such as " | ", counts as linked.
        self.linked = [
            min(own + 3 * (links - 1), length) if links > 1 else own if own < length else length
            for own, links, length in zip(linked, self.links, self.lengths, strict=True)
        ]
        self.prose = [
            0.1 * plain + 0.01 if plain < 28 else plain - 25 if plain < 1500 else 1475
            for plain in map(int.__sub__, self.lengths, self.linked)
        ]
        """The size of each block's running text: what is no link, and no short label."""
        self.mains = blocks.with_hints(HINTS["main"])
        holders, wrappers = self._large_elements()
        marked = blocks.with_hints(HINTS["template"])
        self.template = [e for e in marked if e not in holders and not self._is_own_header(e)]
        """The elements that are beyond doubt a part of the site's frame, such as its footer."""
        self.wrappers = (holders | wrappers).difference(self.template)
        """The elements whose names say nothing about their blocks."""

    @cached_property
    def repeated(self) -> set[str]:
        """The texts that several blocks have."""
        return {text for text, times in Counter(self.blocks.texts).items() if times > 1}

    def within(self, elements: Iterable[int], *, inside: bool = True) -> Mask:
        """Flag the blocks inside the *elements*, or those outside. The elements come in order."""
        found, done = [not inside] * len(self.lengths), 0
        for element in elements:
            if (end := self.blocks.ends[element]) > done:
                start, done = max(self.blocks.starts[element], done), end
                found[start:end] = [inside] * (end - start)
        return found

    def drop(self, kept: Mask, element: int) -> None:
        start, end = self.blocks.starts[element], self.blocks.ends[element]
        kept[start:end] = [False] * (end - start)

    def is_heading(self, block: int) -> bool:
        return bool(self.blocks.hints[self.elements[block]] & HINTS["heading"])

    def announces(self, block: int) -> bool:
        """Whether it is a heading, or ends in a colon."""
        return self.is_heading(block) or self.blocks.texts[block][-1] in ":："

    def has_links(self, element: int) -> bool:
        return any(self.links[self.blocks.starts[element] : self.blocks.ends[element]])

    def link_share(self, start: int, end: int) -> float:
        """Return how much of the text of these blocks is links."""
        return sum(self.linked[start:end]) / sum(self.lengths[start:end])

    def layout_tables(self) -> list[int]:
        """Return the tables that lay out the page: they hold its headline, and few rows of data."""
        blocks, found = self.blocks, []
        for table in (each for each in self.wrappers if blocks.hints[each] & HINTS["table"]):
            lines = range(blocks.starts[table], blocks.ends[table])
            has_headline = self.headline is None or self.headline in lines
            if has_headline and not blocks.are_rows(lines):
                found.append(table)
        return found

    def size_of(self, chosen: Iterable[bool]) -> int:
        return sum(compress(self.lengths, chosen))

    def prose_of(self, chosen: Iterable[bool]) -> float:
        return sum(compress(self.prose, chosen))

    def _large_elements(self) -> tuple[set[int], set[int]]:
        """Return those with most prose and the headline or <main>, and those with nearly all.

        An unclosed <nav> may hold the article, and so may a wrapper named for its sidebar.
        """
        blocks, running = self.blocks, [0, *accumulate(self.prose)]
        first_main = blocks.starts[self.mains[0]] if self.mains else -1
        landmark = first_main if self.headline is None else self.headline
        around_main = set(blocks.ancestors(self.mains[0])) if self.mains else set()
        holders, wrappers = set(), set()
        # Whatever has over half of the prose has its middle.
        element = self.elements[bisect_left(running, running[-1] / 2) - 1]
        while True:
            start, end = blocks.starts[element], blocks.ends[element]
            share = (running[end] - running[start]) / running[-1]
            if share > 0.5 and (start <= landmark < end or element in around_main):
                holders.add(element)
            if share >= _WRAPPER_SHARE:
                wrappers.add(element)
            if not element:
                return holders, wrappers
            element = blocks.parents[element]

    def _is_own_header(self, element: int) -> bool:
        """A <header> in the article is its own. So is one with a subheading or a description."""
        hints = self.blocks.hints
        if not hints[element] & HINTS["header"]:
            return False
        if any(map(_DESCRIPTION.fullmatch, self.blocks.names[element : element + 4])):
            return True
        start, end = self.blocks.starts[element], self.blocks.ends[element]
        is_heading = end == start + 1 and self.is_heading(start)
        if is_heading and self.shows_headline and start > (self.headline or 0):
            return True
        return any(hints[each] & POST for each in self.blocks.ancestors(element))
