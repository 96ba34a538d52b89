"""Marks where two texts differ, word by word."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from webmine.content.shingles import UNSPACED

_WORD = re.compile(rf"[^\s{UNSPACED}]+ ?|\S ?")
# The comparison takes a bit of memory for each pair of words.
_MAX_WORDS = 30_000
_CONTEXT_CHARACTERS = 60


class Piece(NamedTuple):
    only_in: Literal["kept", "duplicate"] | None
    """None for what both texts have."""
    text: str


def differences(kept: str, duplicate: str) -> Iterator[Piece]:
    """Yield the two texts as one, in reading order. Long pieces lose their middle."""
    first, second = _words(kept), _words(duplicate)
    ours = theirs = 0
    for block in Indel.opcodes(first, second).as_matching_blocks():
        if ours < block.a:
            yield Piece("kept", _shortened(first[ours : block.a]))
        if theirs < block.b:
            yield Piece("duplicate", _shortened(second[theirs : block.b]))
        ours, theirs = block.a + block.size, block.b + block.size
        if block.size:
            yield Piece(None, _shortened(first[block.a : ours]))


def _words(text: str) -> list[str]:
    return _WORD.findall(" ".join(text.split()) + " ")[:_MAX_WORDS]


def _shortened(words: list[str]) -> str:
    text = "".join(words).strip()
    if len(text) <= 3 * _CONTEXT_CHARACTERS:
        return text
    head, tail = text[:_CONTEXT_CHARACTERS], text[-_CONTEXT_CHARACTERS:]
    return f"{head.rsplit(' ', 1)[0]} […] {tail.split(' ', 1)[-1]}"
