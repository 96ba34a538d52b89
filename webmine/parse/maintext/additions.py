"""Rules that add to the main text what only its structure tells. Each changes *kept* in place."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import compress, count
from operator import gt

from webmine.parse.maintext.outline import MAX_ITEM_BLOCKS, NEAR_BLOCKS, Mask, Outline
from webmine.parse.names import HINTS, any_of

_TITLE = re.compile(r"<h[2-6]|title|(?:product|item)[-_]*name", re.IGNORECASE)
# The items' details are at least so much of a list page's text.
_LIST_SHARE = 0.3
_LINKED_SHARE = 0.5
_TABLE_SHARE = 0.25
_AROUND_CONTROLS = any_of("navigation header footer sidebar overlay form offer hidden template")
_WRITTEN = re.compile(r"<div (?:wiki|markdown-body)(?: |$)")
_NOTES_AND_TABS = re.compile(r" (?:footnotes?|doc-endnotes|(?:panel-)?tabset)(?: |$)")
_BESIDE_TEXT = any_of("template sidebar widget related overlay comments")


def add_item_titles(page: Outline, kept: Mask) -> None:
    """On a list page, keep the linked title of each item whose details are kept."""
    blocks, starts, ends = page.blocks, page.blocks.starts, page.blocks.ends
    if not (names := set(filter(_TITLE.search, _names_of_links_before_text(page, kept)))):
        return
    series: dict[str, dict[int, int]] = defaultdict(dict)
    for title in compress(count(), map(names.__contains__, blocks.names)):
        if ends[title] == (at := starts[title]) + 1 and page.linked[at] > page.lengths[at] / 2:
            item = title
            while item and ends[item] == at + 1:
                item = blocks.parents[item]
            if ends[item] - starts[item] <= MAX_ITEM_BLOCKS:
                series[blocks.names[title]][at] = ends[item]
    least = _LIST_SHARE * page.size_of(kept)
    for items in series.values():
        sizes = {
            at: sum(compress(page.lengths[at + 1 : end], kept[at + 1 : end]))
            for at, end in items.items()
        }
        titles = [
            at for at, end in items.items() if 2 * sizes[at] > sum(page.lengths[at + 1 : end])
        ]
        # Titles that end together are links in one item. A few items of many may be kept by chance.
        is_list = len({items[at] for at in titles}) > max(len(items) / 2, 1)
        if is_list and sum(sizes.values()) >= least:
            for at in titles:
                kept[at] = True


def _names_of_links_before_text(page: Outline, kept: Mask) -> set[str]:
    """Return the names of the elements of dropped links that kept text soon follows."""
    blocks, names = page.blocks, set()
    for start in compress(count(1), map(gt, kept[1:], kept)):
        for at in range(max(start - NEAR_BLOCKS, 0), start):
            element = page.elements[at] if page.linked[at] and not kept[at] else 0
            while element and blocks.ends[element] - blocks.starts[element] == 1:
                names.add(blocks.names[element])
                element = blocks.parents[element]
    return names


def add_lead(page: Outline, kept: Mask, description: str) -> None:
    """Keep a paragraph under the headline that the page gives as its description."""
    first = (page.headline or 0) + 1
    near = page.blocks.texts[first : first + NEAR_BLOCKS] if page.shows_headline else []
    if description in near and description not in compress(page.blocks.texts, kept):
        kept[first + near.index(description)] = True


def add_header_text(page: Outline, kept: Mask) -> None:
    """Keep the paragraph under a headline in the site's header, as a man page's summary is."""
    blocks, at = page.blocks, page.headline or 0
    header = blocks.parents[page.elements[at]]
    if page.shows_headline and header in page.template and blocks.hints[header] & HINTS["header"]:
        for block in range(at + 1, min(blocks.ends[header], at + 1 + NEAR_BLOCKS)):
            is_paragraph = blocks.hints[page.elements[block]] & HINTS["paragraph"]
            kept[block] |= bool(is_paragraph) and not page.links[block]


def add_written_text(page: Outline, kept: Mask) -> None:
    """Keep what users have written in wiki markup below the headline, such as an issue's notes."""
    blocks = page.blocks
    if page.headline is None or not (written := blocks.named(_WRITTEN.match)):
        return
    beside = (each for each in blocks.with_hints(_BESIDE_TEXT) if each not in page.wrappers)
    is_own = page.within(beside, inside=False)
    for element in written:
        start, end = blocks.starts[element], blocks.ends[element]
        if start > page.headline and not any(kept[start:end]):
            kept[start:end] = is_own[start:end]


def add_notes_and_tabs(page: Outline, kept: Mask) -> None:
    """Keep the footnotes and the tabs of Markdown's converters, where they follow kept text."""
    blocks = page.blocks
    for element in blocks.named(_NOTES_AND_TABS.search):
        start, end = blocks.starts[element], blocks.ends[element]
        is_near = any(kept[max(start - NEAR_BLOCKS, 0) : start + 1])
        # Some themes give that name to the line of a post's tags.
        is_text = page.link_share(start, end) < _LINKED_SHARE
        if is_near and (is_text or blocks.nodes[element].css_first("ol > li")):
            kept[start:end] = [True] * (end - start)


def add_table_rows(page: Outline, kept: Mask) -> None:
    """Keep all the rows of a table of data, if a good part of it is kept."""
    blocks = page.blocks
    for table in blocks.with_hints(HINTS["table"]) if blocks.cells else ():
        start, end = blocks.starts[table], blocks.ends[table]
        is_data = start in blocks.cells and end - 1 in blocks.cells
        if is_data and sum(kept[start:end]) >= _TABLE_SHARE * (end - start):
            kept[start:end] = [True] * (end - start)


def add_section_buttons(page: Outline, kept: Mask) -> None:
    """Keep a series of buttons of several lines that unfold sections. They are the headings."""
    blocks, starts, ends = page.blocks, page.blocks.starts, page.blocks.ends
    buttons = [
        each
        for each in blocks.with_hints(HINTS["button"])
        if ends[each] - starts[each] > 1 and starts[each] > (page.headline or 0)
        if "aria-expanded" in (attributes := blocks.nodes[each].attributes)
        if "aria-haspopup" not in attributes
    ]
    if len(buttons) < 2:
        return
    # The name of one section may be its subject, as "get_search" is.
    places = [starts[each] for each in buttons]
    in_frame = page.within(
        each
        for each in blocks.with_hints(_AROUND_CONTROLS)
        if each not in page.wrappers
        if blocks.hints[each] & HINTS["template"]
        or bisect_left(places, ends[each]) - bisect_left(places, starts[each]) > 1
    )
    series = defaultdict(list)
    for each in buttons:
        if not in_frame[starts[each]]:
            series[blocks.names[each]].append(range(starts[each], ends[each]))
    for spans in series.values():
        # Buttons that say the same are controls.
        if len({tuple(blocks.texts[at] for at in span) for span in spans}) > 1:
            for span in spans:
                kept[span.start : span.stop] = [True] * len(span)
