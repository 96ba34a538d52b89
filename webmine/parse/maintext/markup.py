"""The main text by markup alone: for pages that leave no doubt, and where the classifier fails."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import compress
from operator import and_, gt, or_

from webmine.parse.blocks import Blocks
from webmine.parse.maintext.features import STOPS
from webmine.parse.maintext.outline import Mask, Outline
from webmine.parse.names import HINTS, POST, any_of

# A page with none of these is a document in a simple frame, as a manual's pages are.
_DOUBTS = any_of("comments related sharing promotion widget author card offer review")
_KNOWN_FRAME = any_of("navigation footer main")
_FRAME = any_of("navigation header footer sidebar overlay comments related sharing")
_FURNITURE = any_of("navigation footer sidebar overlay hidden button")
_DOXYGENS_HEADER = "<div  titlearea"
_MAX_SCRIPTS = 12
_MAX_UNKNOWN_BOXES = 12
# The first panel is among so many elements.
_TAB_ELEMENTS = 100
_BESIDE_TEXT = re.compile(r"sidebar|footer|widget|modal|popup|drawer|offcanvas", re.IGNORECASE)
# Tabs have a rule of their own.
_SURELY_FRAME = re.compile(
    rf"^<(?:nav|menu|aside)|tabs|{_BESIDE_TEXT.pattern}|complementary|secondary$"
    r"|copyright|pagina|pager|breadcrumb|navbar|@hidden",
    re.IGNORECASE,
)
_TAB_PANEL = re.compile(r"tabpanel|tabs?[-_]+pane")
_WIDE_SCREENS = re.compile(
    r" (?:hidden|hide)-(?:for-|on-)?(?:xs|sm|small|mobile|phone|print)\b"
    r"| hidden(?= )(?:.* )(?:sm|md|lg|xl):(?:block|flex|grid|table)\b"
)
_NEAR_BLOCKS = 20
_TEXT_LINK_SHARE = 0.2
_MENU_LINKS = 3
_MENU_LINK_SHARE = 0.6
_SHORTEST_SENTENCE = 10
_EQUATION = re.compile(r"(?:\S+ ){1,3}= ")
_BRACKET_IN_CODE = re.compile(r"\w ?[({<]|;")
_DIVISION = re.compile(r"<(?:section|article)|<div (?:section|chapter|appendix|preface|sect\d)\b")
# The main text is next to nothing if it is shorter than this, and than this share of the prose.
_LITTLE_CHARACTERS = 200
_LITTLE_SHARE = 0.25


def leaves_no_doubt(blocks: Blocks) -> bool:
    """Say whether the markup alone tells the main text."""
    present, navigation = set(blocks.hints), HINTS["navigation"]
    if len(blocks.scripts) > _MAX_SCRIPTS or any(
        hints & _DOUBTS and not hints & navigation for hints in present
    ):
        return False
    return (
        any(hints & _KNOWN_FRAME for hints in present)
        or sum(name.startswith(("<div", "<td")) for name in blocks.names) <= _MAX_UNKNOWN_BOXES
    )


def by_markup(page: Outline, *, is_manual: bool = False) -> Mask:
    """Keep <main>, or else the page without its menus. Leave out what is named as furniture."""
    kept = page.within(_furniture(page, is_manual=is_manual), inside=False)
    if page.shows_headline:
        for block in compress(range(page.headline or 0), kept):
            kept[block] = page.linked[block] / page.lengths[block] < _MENU_LINK_SHARE
    elif is_manual and page.links[0] >= _MENU_LINKS and page.linked[0] == page.lengths[0]:
        kept[0] = False  # A row of nothing but links, at the very top, is no signature.
    if page.mains:
        in_main = list(map(and_, kept, page.within(page.mains)))
        is_enough = not is_next_to_nothing(page, in_main) or _is_notice(page, in_main)
        if is_enough and not _has_article(page, _without(kept, in_main), in_main):
            return in_main
    # A manual's menus are named, and its lists of members and its signatures are mostly links.
    return kept if is_manual else _without_menus(page, kept)


def _furniture(page: Outline, *, is_manual: bool) -> Iterator[int]:
    """Yield the outermost elements that are named as furniture, and are that."""
    blocks = page.blocks
    named = {*blocks.with_hints(_FURNITURE)} - page.wrappers
    named.update(blocks.named(_DOXYGENS_HEADER.__eq__) if is_manual else ())
    misnamed, done = set(), 0
    for element in sorted(named.union(page.template)):
        if blocks.ends[element] <= done or is_call_out(page, element):
            continue
        if is_question(blocks, element) or _holds_tab_panels(page, element):
            continue
        # A dish's "menu-item-title" goes with its "menu-item".
        parent, hints = blocks.parents[element], blocks.hints[element] & _FURNITURE
        is_part = parent in misnamed and blocks.hints[parent] & _FURNITURE == hints
        if not is_manual and (is_part or _is_misnamed(page, element)):
            misnamed.add(element)
        else:
            done = blocks.ends[element]
            yield element


def with_post(page: Outline, kept: Mask) -> Mask:
    """Bring back a short post that its comments have outweighed."""
    if not page.shows_headline:
        return kept
    blocks, at = page.blocks, page.headline or 0
    element = blocks.closest(page.elements[at], lambda name: name.startswith(("<article", "<main")))
    end = blocks.ends[element]
    if not element or any(kept[at + 1 : end]):
        return kept
    comments = (each for each in blocks.with_hints(HINTS["comments"]) if blocks.starts[each] >= end)
    if any(_without(kept, page.within(comments))[end:]):
        return kept
    return kept[: at + 1] + by_markup(page)[at + 1 : end] + kept[end:]


def is_next_to_nothing(page: Outline, kept: Mask) -> bool:
    if (size := page.size_of(kept)) >= _LITTLE_CHARACTERS:
        return False
    own = page.within(page.template, inside=False)
    return not size or size < _LITTLE_SHARE * page.prose_of(own)


def with_all_prose(page: Outline, kept: Mask) -> Mask:
    """Where next to nothing is kept, add the prose outside the frame, and then what is hidden."""
    if page.size_of(kept) >= _LITTLE_CHARACTERS or _is_notice(page, kept):
        return kept
    if is_next_to_nothing(page, kept):
        kept = union(kept, page.within(page.template, inside=False))
    frame = (each for each in page.template if page.blocks.hints[each] & _FRAME)
    hidden = _without(page.within(page.template), page.within(frame))
    is_worth_it = page.prose_of(hidden) >= _LITTLE_CHARACTERS > page.size_of(kept)
    return union(kept, hidden) if is_worth_it else kept


def union(first: Mask, second: Mask) -> Mask:
    return list(map(or_, first, second))


def _without(first: Mask, second: Mask) -> Mask:
    return list(map(gt, first, second))


def _has_article(page: Outline, outside: Mask, in_main: Mask) -> bool:
    """Say whether the paragraphs outside <main> far outweigh all that is in it."""
    blocks = compress(zip(page.prose, page.elements, strict=True), outside)
    prose = sum(size for size, element in blocks if page.blocks.hints[element] & HINTS["paragraph"])
    return prose > max(2 * page.size_of(in_main), _LITTLE_CHARACTERS)


def _is_notice(page: Outline, kept: Mask) -> bool:
    """A headline with a sentence after it says something, however short it is."""
    if not page.shows_headline or not kept[at := page.headline or 0]:
        return False
    following = compress(page.blocks.texts[at + 1 :], kept[at + 1 :])
    return any(text[-1] in STOPS and not text.endswith("...") for text in following)


def is_call_out(page: Outline, element: int, link_share: float = 0.5) -> bool:
    """An <aside> or a "sidebar" among paragraphs is a box within the running text."""
    blocks = page.blocks
    start, end, parent = blocks.starts[element], blocks.ends[element], blocks.parents[element]
    if blocks.hints[element] & _FURNITURE != HINTS["sidebar"] or not parent:
        return False
    neighbours = page.elements[max(start - 1, 0)], page.elements[min(end, len(blocks.texts) - 1)]
    is_amid_text = (
        blocks.hints[element] & HINTS["note"]
        or _DIVISION.match(blocks.names[parent])
        or any(
            blocks.parents[n] == parent and blocks.hints[n] & HINTS["paragraph"] for n in neighbours
        )
    )
    if not is_amid_text:
        return False
    return page.link_share(start, end) < link_share


def is_question(blocks: Blocks, element: int) -> bool:
    """A button that asks something, or that unfolds an answer."""
    if not blocks.hints[element] & HINTS["button"]:
        return False
    text = blocks.texts[blocks.starts[element]].rstrip(" +")
    parent = blocks.parents[element]
    is_heading = blocks.hints[parent] & any_of("heading question definition")
    if blocks.hints[parent] & HINTS["title"] and blocks.starts[parent] < blocks.starts[element]:
        return False
    return bool(is_heading or text.endswith(("?", "？", "؟")))


def _holds_tab_panels(page: Outline, element: int) -> bool:
    """An element named "tabs" may be a menu or a sidebar, or have a part of the article."""
    blocks = page.blocks
    name, hints = blocks.names[element], blocks.hints[element]
    if "tabs" not in name or hints & HINTS["template"]:
        return False
    end = min(bisect_left(blocks.starts, blocks.ends[element], element), element + _TAB_ELEMENTS)
    if not any(map(_TAB_PANEL.search, blocks.names[element:end])):
        return False
    # A second word may be a style, as in "tabs-secondary" and "side-tabs". The place tells.
    return hints & _FURNITURE == HINTS["navigation"] or (
        not _BESIDE_TEXT.search(name) and _is_in_running_text(page, element)
    )


def _is_misnamed(page: Outline, element: int) -> bool:
    """Tell a restaurant's "menu", "legal-advice" and "hidden-xs" from furniture, by their text."""
    blocks, name = page.blocks, page.blocks.names[element]
    start, end, hints = blocks.starts[element], blocks.ends[element], blocks.hints[element]
    if not page.shows_headline or start <= (page.headline or 0) or _SURELY_FRAME.search(name):
        return False
    is_in_post = any(blocks.hints[each] & POST for each in blocks.ancestors(element))
    if hints & _FURNITURE == HINTS["hidden"]:
        # A copy for phones is kept already.
        may_be_text = _WIDE_SCREENS.search(name) and blocks.texts[end - 1] not in page.repeated
    else:
        may_be_text = not hints & any_of("overlay hidden button comments related sharing")
    is_unlinked_menu = hints & HINTS["navigation"] and not page.has_links(element)
    return bool(
        may_be_text
        and (is_unlinked_menu or (is_in_post and page.link_share(start, end) < _TEXT_LINK_SHARE))
        and any(blocks.hints[each] & HINTS["paragraph"] for each in page.elements[start:end])
    )


def _is_in_running_text(page: Outline, element: int) -> bool:
    """Whether it is in an <article> or among paragraphs and headings, and not mostly links."""
    blocks, around = page.blocks, set(page.blocks.ancestors(element))
    start, end = blocks.starts[element], blocks.ends[element]
    before = page.elements[max(start - _NEAR_BLOCKS, 0) : start]
    texts = (each for each in before if blocks.hints[each] & any_of("paragraph heading"))
    return page.link_share(start, end) < _MENU_LINK_SHARE and (
        any(blocks.parents[each] in around for each in texts)
        or any(blocks.names[each].startswith("<article") for each in around)
    )


def _is_introduced(page: Outline, kept: Mask, run: list[int]) -> bool:
    """Whether links stand within the text: after a heading or a colon, and before a paragraph."""
    blocks, before, after = page.blocks, run[0] - 1, run[-1] + 1
    if page.headline is None or before <= page.headline or after == len(kept):
        return False
    opening, closing = page.elements[before], page.elements[after]
    return bool(
        kept[before]
        and kept[after]
        and blocks.parents[opening] == blocks.parents[closing]
        and page.announces(before)
        and blocks.hints[closing] & HINTS["paragraph"]
    )


def _is_sentence(page: Outline, block: int) -> bool:
    """Whether a paragraph has words of its own among its links, and a full stop."""
    return bool(
        page.blocks.texts[block][-1] in STOPS
        and page.lengths[block] - page.linked[block] >= _SHORTEST_SENTENCE
        and page.blocks.hints[page.elements[block]] & HINTS["paragraph"]
    )


def _is_code(page: Outline, block: int) -> bool:
    """A signature is mostly links to its types."""
    text, is_pre = page.blocks.texts[block], page.blocks.hints[page.elements[block]] & HINTS["code"]
    return bool(_EQUATION.match(text) or (is_pre and _BRACKET_IN_CODE.search(text)))


def _without_menus(page: Outline, kept: Mask) -> Mask:
    """Drop runs of blocks that are mostly links, unless they are what the page has to say."""
    hints, heading = page.blocks.hints, HINTS["heading"]
    runs: list[list[int]] = [[]]
    prose = 0
    for block in compress(range(len(kept)), kept):
        length, is_heading = page.lengths[block], hints[page.elements[block]] & heading
        prose += 0 if is_heading else length
        is_linked = not is_heading and page.linked[block] / length >= _MENU_LINK_SHARE
        if is_linked and not _is_code(page, block):
            runs[-1].append(block)
        elif runs[-1]:
            runs.append([])
    runs = [run for run in runs if sum(page.links[b] for b in run) >= _MENU_LINKS]
    menus = [block for run in runs if not _is_introduced(page, kept, run) for block in run]
    menus = [block for block in menus if not _is_sentence(page, block)]
    prose -= sum(page.lengths[block] for block in menus)
    # A list of links that follows the headline, and outweighs the prose, is the page's content.
    headline = -1 if page.headline is None else page.headline
    listed = sum(page.lengths[block] for block in menus if block > headline)
    if not prose or (listed > prose and (headline >= 0 or prose < _LITTLE_CHARACTERS)):
        menus = [block for block in menus if block <= headline] if listed else []
    rest = kept.copy()
    for block in menus:
        rest[block] = False
    return rest
