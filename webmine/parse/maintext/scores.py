"""Turns the classifier's scores of single blocks into a main text that hangs together."""

from __future__ import annotations

import numpy as np

from webmine.parse.maintext.features import Flags, Floats, Layout
from webmine.parse.maintext.markup import is_call_out, is_question
from webmine.parse.names import HINTS, any_of

_NEVER_TEXT = any_of("overlay comments related sharing")
_CLUTTER = _NEVER_TEXT | any_of("promotion widget author navigation")
_ADORNMENT = _CLUTTER | any_of(
    "header footer sidebar hidden button date details caption form contents"
)
_RESTORED = any_of("heading button code sidebar note")
_REFERENCE = any_of("code definition")
_MAX_ANSWER_BLOCKS = 10
_SHORTEST_COPY = 40
_DIALOGS_OVER_MAIN = 3


def by_scores(layout: Layout, scores: Floats) -> Flags:
    scores = _smoothed(layout, scores)
    scores *= ~layout.within(layout.is_template & (layout.hints & _NEVER_TEXT > 0))
    scores *= ~_in_overlay_outside_main(layout)
    kept = scores > _threshold(scores, layout.lengths)
    if not kept.any():
        return kept
    is_manual = bool((layout.hints[layout.elements[kept]] & _REFERENCE).any())
    kept = _restored(layout, _without_gaps(layout, scores, kept, is_manual))
    return kept if is_manual else _without_copies(layout, kept)


def _in_overlay_outside_main(layout: Layout) -> Flags:
    """The headline shows that <main> has the text, if it stands in it or above it."""
    in_main = layout.within(layout.hints & HINTS["main"] > 0)
    if layout.headline is None or not in_main[layout.headline :].any():
        return np.zeros(len(in_main), bool)
    is_overlay = layout.hints & any_of("overlay article content") == HINTS["overlay"]
    before = layout.within(is_overlay & (layout.ends <= layout.headline)) & ~in_main
    after = layout.within(is_overlay & (layout.starts > np.flatnonzero(in_main)[-1]))
    # A page of names or pictures may have all that it says of them in dialogs.
    is_content = layout.prose[after].sum() > _DIALOGS_OVER_MAIN * layout.prose[in_main].sum()
    return before if is_content else before | after


def _smoothed(layout: Layout, scores: Floats) -> Floats:
    """Move each score towards its siblings' mean: most of the way in a list or a table."""
    parents, sizes = layout.ancestors[0], np.minimum(layout.lengths, 200)
    means = np.bincount(parents, scores * sizes)[parents] / np.bincount(parents, sizes)[parents]
    is_listed = layout.hints[layout.elements] & any_of("item definition") > 0
    is_listed |= layout.hints[parents] & HINTS["table"] > 0
    return np.asarray(scores + np.where(is_listed, 0.75, 0.1) * (means - scores), np.float32)


def _threshold(scores: Floats, lengths: Floats) -> float:
    """Return the score above which a block raises the page's expected F1: half of the best F1.

    So where the classifier is unsure of a whole page, more of it is kept.
    """
    order = np.argsort(-scores)
    right = (scores * lengths)[order].cumsum()
    return float((right / (lengths[order].cumsum() + right[-1])).max())


def _without_gaps(layout: Layout, scores: Floats, kept: Flags, is_manual: bool) -> Flags:
    """Fill the element that holds the text. In a manual, whose lines are short, fill all of it."""
    found, size = layout.totals(np.array([layout.lengths * kept, layout.lengths]))
    element = np.flatnonzero(found >= 0.95 * found[0])[-1]
    if found[element] < (0.5 if is_manual else 0.8) * size[element]:
        return kept
    first, last = np.flatnonzero(kept)[[0, -1]]
    inside = slice(max(first, layout.starts[element]), layout.ends[element] if is_manual else last)
    plain = ~layout.within((layout.hints & _ADORNMENT > 0) & layout.is_named)
    kept[inside] |= (plain if is_manual else plain & (scores > 0.15))[inside]
    return kept


def _restored(layout: Layout, kept: Flags) -> Flags:
    """Add what belongs to the kept text: its headings, code, call-outs and questions."""
    blocks = layout.blocks
    missing = ~kept & ~layout.within((layout.hints & _CLUTTER > 0) & layout.is_named)
    for element in np.flatnonzero((layout.hints & _RESTORED > 0) & missing[layout.starts]).tolist():
        hints, start, end = blocks.hints[element], blocks.starts[element], blocks.ends[element]
        before, after = start and kept[start - 1], end < len(kept) and kept[end]
        if not (before or after):
            continue
        if hints & HINTS["code"]:
            kept[start] = True
        elif hints & HINTS["sidebar"]:
            kept[start:end] |= bool(before) and is_call_out(layout.outline, element, 0.2)
        elif is_question(blocks, element):
            end = min(blocks.ends[layout.ancestors[0, start]], end + _MAX_ANSWER_BLOCKS)
            kept[start:end] |= missing[start:end] & (layout.link_share[start:end] < 0.5)
        elif before and after and not hints & HINTS["button"]:
            kept[start:end] |= layout.link_share[start:end].mean() < 0.5
    return kept


def _without_copies(layout: Layout, kept: Flags) -> Flags:
    """Drop a quoted post, or a copy for small screens. A refrain or a card's line stays."""
    long = np.flatnonzero(kept & (layout.lengths >= _SHORTEST_COPY))
    copies, parents = layout.copies[long], layout.ancestors[0, long]
    names, outer = layout.blocks.names, layout.blocks.parents
    first: dict[int, int] = {}
    for block, copy, parent in zip(long.tolist(), copies.tolist(), parents.tolist(), strict=True):
        other = first.setdefault(copy, parent)
        is_in_series = (names[other], outer[other]) == (names[parent], outer[parent])
        if not is_in_series:
            kept[block] = False
    return kept
