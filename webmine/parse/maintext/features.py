"""Describes each block of a page in numbers. None of them depends on the page's language."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from webmine.parse.blocks import COUNTS
from webmine.parse.maintext.outline import Outline
from webmine.parse.metadata import Metadata
from webmine.parse.names import HINTS
from webmine.utils.text import OTHER_FULL_STOPS

Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]

_ANCESTORS = 4
_PAGE_HINTS = [
    list(HINTS).index(name)
    for name in ("main", "article", "comments", "card", "product", "forum", "code")
]
STOPS = ".!?！？؟" + OTHER_FULL_STOPS
# Each UTF-16 unit has a 1 in one of six bit fields, so that one sum counts all six kinds.
_COUNTED: tuple[slice | str, ...] = (
    slice(0x3040, 0xD7B0),
    STOPS,
    ",;、，،",
    "0123456789",
    "©®|»›→",
    "$€£¥₹₽₩",
)
_FIELD_BITS = 10  # A count of over 1,023 in one block spills into the next field.
_FIELDS = np.arange(len(_COUNTED), dtype=np.uint64)[:, None] * np.uint64(_FIELD_BITS)


def _table(values: Iterable[tuple[slice | str, int]], dtype: type) -> NDArray[Any]:
    table: NDArray[Any] = np.zeros(1 << 16, dtype)
    for units, value in values:
        table[units if isinstance(units, slice) else list(map(ord, units))] = value
    return table


_CHARACTERS = _table(((c, 1 << at * _FIELD_BITS) for at, c in enumerate(_COUNTED)), np.uint64)
_ENDINGS = _table([(STOPS + '"”“)', 1), (":：", 2), ("…]→›»>", 3)], np.uint8)


class Layout:
    """A page's blocks and elements as arrays. Sums over elements take no loop."""

    def __init__(self, outline: Outline, metadata: Metadata) -> None:
        blocks = outline.blocks
        self.outline, self.blocks, self.headline = outline, blocks, outline.headline
        self.metadata = metadata
        counts = _array(blocks.counts).reshape(-1, len(COUNTS)).T
        self.elements: Indexes = counts[0]
        self._counts = counts[1:].astype(np.float32)
        self.starts, self.ends = _array(blocks.starts), _array(blocks.ends)
        self.hints = _array(blocks.hints).copy()
        self.hints[outline.layout_tables()] &= ~HINTS["table"]
        self.lengths = _array(outline.lengths).astype(np.float32)
        self.link_share: Floats = _array(outline.linked).astype(np.float32) / self.lengths
        self.prose = np.array(outline.prose, np.float32)
        self.is_template, self.is_named = (
            np.zeros(len(self.hints), bool),
            np.ones(len(self.hints), bool),
        )
        self.is_template[outline.template], self.is_named[list(outline.wrappers)] = True, False

    def within(self, elements: Flags) -> Flags:
        """Say of each block whether it lies in one of the *elements*."""
        size = len(self.lengths) + 1
        opened = np.bincount(self.starts[elements], minlength=size)
        closed = np.bincount(self.ends[elements], minlength=size)
        return (opened - closed).cumsum()[:-1] > 0

    def totals(self, values: Floats) -> Floats:
        """Sum values of each block, along the last axis, over the blocks of each element."""
        running = _running(values)
        return (running.take(self.ends, -1) - running.take(self.starts, -1)).astype(np.float32)

    @cached_property
    def _characters(self) -> tuple[Floats, NDArray[np.uint8]]:
        """Each block's numbers of the ``_COUNTED`` characters, and the kind of its ending."""
        text = "\0".join(["", *self.blocks.texts, ""])
        units = np.frombuffer(text.encode("utf-16-le"), np.uint16)
        bounds = np.flatnonzero(units == 0)
        sums = np.add.reduceat(_CHARACTERS.take(units), bounds[:-1])
        counts = (sums >> _FIELDS & np.uint64((1 << _FIELD_BITS) - 1)).astype(np.float32)
        last = units[bounds[1:] - 1]
        is_cut = (last == ord(".")) & (units[bounds[1:] - 2] == last)
        return counts, np.where(is_cut, _ENDINGS[ord("…")], _ENDINGS[last])

    @cached_property
    def _is_heading(self) -> Flags:
        return self.hints[self.elements] & HINTS["heading"] > 0

    @cached_property
    def sizes(self) -> Floats:
        """Lengths, in which an East Asian character counts for the letters that it replaces."""
        sizes: Floats = self.lengths + 1.5 * self._characters[0][0]
        return sizes

    @cached_property
    def ancestors(self) -> Indexes:
        """For each block, the nearest elements around it that each hold more blocks."""
        parents, spans = self._parents, self.ends - self.starts
        numbers = np.arange(len(parents))
        # An only child directly follows its parent, so a run of them has one outermost element.
        outermost = np.maximum.accumulate(np.where(spans == spans[parents], 0, numbers))
        larger = outermost[parents[outermost]]
        own = outermost[self.elements]
        found = [np.where(spans[own] > 1, own, larger[own])]
        while len(found) < _ANCESTORS:
            found.append(larger[found[-1]])
        return np.array(found)

    @cached_property
    def copies(self) -> Indexes:
        """A small number for each block, which blocks with the same text share."""
        return _groups(_array(map(hash, self.blocks.texts)))

    @cached_property
    def _parents(self) -> Indexes:
        return _array(self.blocks.parents)

    @cached_property
    def _name_hashes(self) -> Indexes:
        return _array(map(hash, self.blocks.names))

    def features(self) -> Floats:
        """Return a row for each feature and a column for each block."""
        own = self._of_text()
        near = [_shifted(own[:6], by) for by in (-1, 1)] + [_shifted(own[:2], by) for by in (-2, 2)]
        around = self._of_elements().take(self.ancestors, 1).reshape(-1, len(self.lengths))
        hints = self._of_hints()
        page = np.repeat(self._of_page(hints)[:, None], len(self.lengths), 1)
        rows = [hints, own, *near, self._of_position(), around, page]
        return np.concatenate(rows, dtype=np.float32)

    def _of_hints(self) -> Floats:
        """For each hint, whether an element around the block gives it."""
        hints = np.where(self.is_named, self.hints, self.hints & (HINTS["main"] | HINTS["table"]))
        # Each round takes in twice as many ancestors.
        above = self._parents
        while above.any():
            hints, above = hints | hints[above], above[above]
        packed = hints[self.elements].astype("<i8").view(np.uint8).reshape(-1, 8)
        return np.unpackbits(packed, 1, len(HINTS), "little").T.astype(np.float32)

    def _of_text(self) -> Floats:
        texts, sizes, names = self.blocks.texts, self.sizes, self._name_hashes
        _, stops, commas, digits, signs, prices = self._characters[0]
        _, links, labelled, images, controls = self._counts
        endings = self._characters[1]
        # Blocks have one style if their elements, and the parents of those, are named alike.
        styles = _groups((names + 3 * names[self._parents])[self.elements])
        copies = self.copies
        is_described = np.zeros(len(texts))
        if len(opening := self.metadata.description[:40]) == 40:
            is_described[:] = [opening in text for text in texts]
        rows = [
            np.log(sizes) / 3,
            self.link_share,
            endings == 1,
            self._is_heading,
            np.minimum(images, 2),
            np.minimum(controls, 2),
            *(endings == 2, endings == 3, np.minimum(sizes, 400) / 200),
            *np.log1p([stops, commas, links, signs, prices, np.bincount(copies)[copies] - 1]),
            np.sqrt(digits / sizes),
            np.minimum(labelled / self.lengths, 1),
            is_described,
            np.log(np.bincount(styles)[styles]) / 3,
            np.bincount(styles, self.prose)[styles] / self.prose.sum(),
        ]
        return np.array(rows, np.float32)

    def _of_position(self) -> Floats:
        count, running = len(self.lengths), _running(self.prose)
        numbers, before = np.arange(count), running[:-1] / running[-1]
        offsets = numbers - (self.headline or 0)
        known = self.headline is not None
        rows = [
            *(numbers / count, before, running[1:] / running[-1]),
            (offsets < 0) * known,
            (offsets == 0) * known,
            np.log1p(abs(offsets)) / 3 * known,
            (before - before[self.headline or 0]) * known,
        ]
        return np.array(rows, np.float32)

    def _of_page(self, hints: Floats) -> Floats:
        """What kind of page this is: replies are a forum's content, and a blog's boilerplate."""
        prose, sizes = self.prose.sum(), self.sizes
        values = [
            self.headline is not None,
            np.log1p(prose) / 5,
            np.dot(self.prose, sizes > 200) / prose,
            np.sqrt(self._characters[0][5].mean()) * 3,
            *self.metadata.genres,
        ]
        return np.concatenate([values, np.sqrt(hints[_PAGE_HINTS] @ self.prose / prose)])

    def _of_elements(self) -> Floats:
        sizes = self.sizes
        values = [
            sizes,
            sizes * self.link_share,
            *self._counts[3:],
            self._is_heading * self.link_share,
        ]
        size, linked, images, controls, linked_headings = self.totals(np.array(values))
        count, prose = self.ends - self.starts, self.totals(self.prose)
        direct = np.bincount(self.ancestors[0], self.prose, len(count))
        headline = -1 if self.headline is None else self.headline
        siblings = _groups(self._name_hashes + self._parents)
        rows = [
            np.sqrt(prose / prose[0]),
            linked / size,
            np.log(count) / 3,
            np.log(size / count) / 3,
            np.minimum(images / count, 1),
            controls > 0,
            np.sqrt(linked_headings.clip(0) / count),
            direct / direct.max(),
            (self.starts <= headline) & (headline < self.ends),
            np.log(np.bincount(siblings)[siblings]) / 2,
        ]
        return np.array(rows, np.float32)


def _array(numbers: Iterable[int]) -> Indexes:
    """This takes less than half the time of ``np.array``."""
    values = tuple(numbers)
    return np.frombuffer(struct.pack(f"{len(values)}n", *values), np.intp)


def _groups(keys: Indexes) -> Indexes:
    """Give equal keys the same small number."""
    return np.sort(keys).searchsorted(keys)


def _running(values: Floats) -> NDArray[np.float64]:
    """Return the sums of the first 0, 1, 2... values along the last axis."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(-1, np.float64, running[..., 1:])
    return running


def _shifted(values: Floats, by: int) -> Floats:
    """Return the values of the block that lies *by* places on, or of the last one that way."""
    return values.take(np.arange(by, values.shape[-1] + by), -1, mode="clip")
