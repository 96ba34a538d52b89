"""The main text by markup alone: for pages that leave no doubt, and where the classifier fails."""

from __future__ import annotations

import re
from itertools import compress

import numpy as np

from webmine.parse.maintext.features import STOPS, Flags, Layout
from webmine.parse.names import HINTS, any_of

# A page with none of these is a document in a simple frame, as a manual's pages are.
_DOUBTS = any_of("comments related sharing promotion widget author card offer review")
_KNOWN_FRAME = any_of("navigation footer main")
_FRAME = any_of("navigation header footer sidebar overlay comments related sharing")
_FURNITURE = any_of("navigation footer sidebar overlay hidden button")
_MAX_SCRIPTS = 12
_MAX_UNKNOWN_BOXES = 12
_MENU_LINKS = 3
_MENU_LINK_SHARE = 0.6
_DIVISION = re.compile(r"<(?:section|article)|<div (?:section|chapter|appendix|preface|sect\d)\b")
# The main text is next to nothing if it is shorter than this, and than this share of the prose.
_LITTLE_CHARACTERS = 200
_LITTLE_SHARE = 0.25


def leaves_no_doubt(layout: Layout) -> bool:
    """Say whether the markup alone tells the main text."""
    blocks, navigation = layout.blocks, HINTS["navigation"]
    present = set(blocks.hints)
    if len(blocks.scripts) > _MAX_SCRIPTS or any(
        hints & _DOUBTS and not hints & navigation for hints in present
    ):
        return False
    return (
        any(hints & _KNOWN_FRAME for hints in present)
        or sum(name.startswith(("<div", "<td")) for name in blocks.names) <= _MAX_UNKNOWN_BOXES
    )


def by_markup(layout: Layout) -> Flags:
    """Keep <main>, or else the page without its menus. Leave out what is named as furniture."""
    furniture = layout.is_template | (layout.hints & _FURNITURE > 0) & layout.is_named
    for element in np.flatnonzero(furniture).tolist():
        furniture[element] = not (is_call_out(layout, element) or is_question(layout, element))
    kept = ~layout.within(furniture)
    if layout.shows_headline:
        kept[: layout.headline] &= layout.link_share[: layout.headline] < _MENU_LINK_SHARE
    mains = layout.hints & HINTS["main"] > 0
    if mains.any():
        in_main = kept & layout.within(mains)
        is_enough = not is_next_to_nothing(layout, in_main) or _is_notice(layout, in_main)
        if is_enough and not _has_article(layout, kept & ~in_main, in_main):
            return in_main
    return _without_menus(layout, kept)


def is_next_to_nothing(layout: Layout, kept: Flags) -> bool:
    size = np.dot(layout.lengths, kept)
    if size >= _LITTLE_CHARACTERS:
        return False
    return not size or size < _LITTLE_SHARE * np.dot(layout.prose, ~layout.template)


def with_all_prose(layout: Layout, kept: Flags) -> Flags:
    """Where next to nothing is kept, add the prose outside the frame, and then what is hidden."""
    if np.dot(layout.lengths, kept) >= _LITTLE_CHARACTERS or _is_notice(layout, kept):
        return kept
    if is_next_to_nothing(layout, kept):
        kept = kept | ~layout.template
    frame = layout.is_template & (layout.hints & _FRAME > 0)
    hidden = layout.template & ~layout.within(frame)
    is_worth_it = np.dot(layout.prose, hidden) >= _LITTLE_CHARACTERS > np.dot(layout.lengths, kept)
    return kept | hidden if is_worth_it else kept


def _has_article(layout: Layout, outside: Flags, in_main: Flags) -> bool:
    """Say whether the paragraphs outside <main> far outweigh all that is in it."""
    paragraphs = outside & (layout.hints[layout.elements] & HINTS["paragraph"] > 0)
    least = max(2 * np.dot(layout.lengths, in_main), _LITTLE_CHARACTERS)
    return bool(np.dot(layout.prose, paragraphs) > least)


def _is_notice(layout: Layout, kept: Flags) -> bool:
    """A headline with a sentence after it says something, however short it is."""
    if not layout.shows_headline or not kept[at := layout.headline or 0]:
        return False
    following = compress(layout.blocks.texts[at + 1 :], kept[at + 1 :])
    return any(text[-1] in STOPS and not text.endswith("...") for text in following)


def is_call_out(layout: Layout, element: int, link_share: float = 0.5) -> bool:
    """An <aside> or a "sidebar" among paragraphs is a box within the running text."""
    blocks = layout.blocks
    start, end, parent = blocks.starts[element], blocks.ends[element], blocks.parents[element]
    if blocks.hints[element] & _FURNITURE != HINTS["sidebar"] or not parent:
        return False
    neighbours = layout.elements[[max(start - 1, 0), min(end, len(blocks.texts) - 1)]].tolist()
    is_amid_text = (
        blocks.hints[element] & HINTS["note"]
        or _DIVISION.match(blocks.names[parent])
        or any(
            blocks.parents[n] == parent and blocks.hints[n] & HINTS["paragraph"] for n in neighbours
        )
    )
    if not is_amid_text:
        return False
    lengths = layout.lengths[start:end]
    return bool(layout.link_share[start:end].dot(lengths) < link_share * lengths.sum())


def is_question(layout: Layout, element: int) -> bool:
    """A button that asks something, or that unfolds an answer."""
    blocks = layout.blocks
    if not blocks.hints[element] & HINTS["button"]:
        return False
    text = blocks.texts[blocks.starts[element]].rstrip(" +")
    is_heading = blocks.hints[blocks.parents[element]] & any_of("heading question definition")
    return bool(is_heading or text.endswith(("?", "？", "؟")))


def _without_menus(layout: Layout, kept: Flags) -> Flags:
    """Drop runs of blocks that are mostly links, unless they are what the page has to say."""
    is_heading = layout.hints[layout.elements] & HINTS["heading"] > 0
    is_link = kept & (layout.link_share >= _MENU_LINK_SHARE) & ~is_heading
    if not is_link.any():
        return kept
    runs = (kept & ~is_link).cumsum()
    is_menu = is_link & (np.bincount(runs, layout.links * is_link)[runs] >= _MENU_LINKS)
    rest: Flags = kept & ~is_menu
    # A list of links that follows the headline, and outweighs the prose, is the page's content.
    below = np.arange(len(kept)) > (-1 if layout.headline is None else layout.headline)
    listed = np.dot(layout.lengths, is_menu & below)
    prose = np.dot(layout.lengths, rest & ~is_heading)
    if not prose or (
        listed > prose and (layout.headline is not None or prose < _LITTLE_CHARACTERS)
    ):
        return rest | (kept & below) if listed else kept
    return rest
