"""Rules for the parts of a page that only their structure tells. Each changes *kept* in place."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import compress, count
from operator import gt

from webmine.parse.maintext.outline import Mask, Outline
from webmine.parse.names import HINTS, any_of

_TITLE = re.compile(r"<h[2-6]|title|(?:product|item)[-_]*name", re.IGNORECASE)
_MAX_ITEM_BLOCKS = 12
_NEAR_BLOCKS = 3
# The items' details are at least so much of a list page's text.
_LIST_SHARE = 0.3
_TABLE_SHARE = 0.25
_AROUND_CONTROLS = any_of("navigation header footer sidebar overlay form offer hidden template")
_WRITTEN = re.compile(r"<div (?:wiki|markdown-body)(?: |$)")
_NOTES_AND_TABS = re.compile(r" (?:footnotes?|doc-endnotes|(?:panel-)?tabset)(?: |$)")
_BESIDE_TEXT = any_of("template sidebar widget related overlay comments")
_HIDDEN = re.compile(r"(?<!overflow)[ @_-](?:hidden|hide|d-none)(?: |$)")
# What Markdown has beside its words: comments, images, targets, languages, numbers and boxes.
_MARKDOWN = re.compile(
    r"<!--[^<]*-->|!\[[^][]*\]\([^()]*\)|\]\([^()]*\)|^ *(?:```.*|\d+[.)] |[-*] \[x\])",
    re.MULTILINE,
)
_SWITCH_ON = re.compile(r"(?:en|dis)abl|requir|turn(?:ed)? o|a[ck]tiv|habilit|включ|有効|启用")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+Z-]+")
_LONGEST_DATA = 500
_MARKUP_FACTOR = 10
_NOT_A_LETTER = re.compile(r"[\W_]+")
_OTHER_PRODUCTS = re.compile(
    r"recently viewed|viewed recently|also (?:bought|purchased|viewed)|(?:may|might) also like"
    r"|bought together|(?:related|similar|recommended) (?:products|items)"
    r"|zuletzt angesehen|kauften auch|ähnliche (?:produkte|artikel)"
    r"|récemment (?:consultés|vus)|également acheté|produits similaires"
    r"|vistos recientemente|también compraron|productos relacionados"
)
_AMOUNT = r"(?:[$€£¥₹₽₩]|(?<![\d.,])\d+(?:(?:,\d{3})*\.|(?:\.\d{3})*,)\d\d\b(?![.,]\d))"
_PRICE = re.compile(rf".{{0,20}}{_AMOUNT}.{{0,30}}")
# Not "Free delivery over £50", nor a filter's "Max price: £200".
_PRICE_LABEL = r"(?!max|min|low|high)(?:\w{1,10} )?(?:price|preis|prix|precio)(?: habitu[ae]l)?\W*"
_OWN_PRICE = re.compile(rf"(?:{_PRICE_LABEL}|\S{{1,10}} ?)?{_AMOUNT}.{{0,20}}", re.IGNORECASE)
_LONGEST_LABEL = 100
_MAX_SHELVES = 10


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
            if ends[item] - starts[item] <= _MAX_ITEM_BLOCKS:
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
        for at in range(max(start - _NEAR_BLOCKS, 0), start):
            element = page.elements[at] if page.linked[at] and not kept[at] else 0
            while element and blocks.ends[element] - blocks.starts[element] == 1:
                names.add(blocks.names[element])
                element = blocks.parents[element]
    return names


def add_lead(page: Outline, kept: Mask, description: str) -> None:
    """Keep a paragraph under the headline that the page gives as its description."""
    first = (page.headline or 0) + 1
    near = page.blocks.texts[first : first + _NEAR_BLOCKS] if page.shows_headline else []
    if description in near and description not in compress(page.blocks.texts, kept):
        kept[first + near.index(description)] = True


def add_written_text(page: Outline, kept: Mask) -> None:
    """Keep what users have written in wiki markup below the headline, such as an issue's notes."""
    blocks = page.blocks
    if page.headline is None or not (names := set(filter(_WRITTEN.match, set(blocks.names)))):
        return
    beside = (each for each in blocks.with_hints(_BESIDE_TEXT) if each not in page.wrappers)
    is_own = page.within(beside, inside=False)
    for element in compress(count(), map(names.__contains__, blocks.names)):
        start, end = blocks.starts[element], blocks.ends[element]
        if start > page.headline and not any(kept[start:end]):
            kept[start:end] = is_own[start:end]


def add_notes_and_tabs(page: Outline, kept: Mask) -> None:
    """Keep the footnotes and the tabs of Markdown's converters, where they follow kept text."""
    blocks = page.blocks
    if names := set(filter(_NOTES_AND_TABS.search, set(blocks.names))):
        for element in compress(count(), map(names.__contains__, blocks.names)):
            start, end = blocks.starts[element], blocks.ends[element]
            is_near = any(kept[max(start - _NEAR_BLOCKS, 0) : start + 1])
            if is_near and blocks.nodes[element].css_first("ol > li, [role=tabpanel]"):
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


def drop_options(page: Outline, kept: Mask) -> None:
    """Drop the options of each <select>."""
    blocks = page.blocks
    for element in blocks.with_hints(HINTS["form"]):
        if blocks.names[element].partition(" ")[0] == "<select":
            _drop(kept, blocks.starts[element], blocks.ends[element])


def drop_site_footer(page: Outline, kept: Mask) -> None:
    """Drop a <footer> after the <main> that has the text. On a short page it looks like more."""
    blocks = page.blocks
    end = blocks.ends[page.mains[0]] if page.mains else len(kept)
    if any(kept[end:]) and page.headline is not None and any(kept[page.headline + 1 : end]):
        for element in page.template:
            if blocks.starts[element] >= end and blocks.names[element].startswith("<footer"):
                _drop(kept, blocks.starts[element], blocks.ends[element])


def drop_script_warnings(page: Outline, kept: Mask) -> None:
    """Drop a short <noscript> that asks for JavaScript."""
    blocks = page.blocks
    for element in blocks.with_hints(HINTS["hidden"]):
        start, end = blocks.starts[element], blocks.ends[element]
        if blocks.names[element].startswith("<noscript") and end - start <= _NEAR_BLOCKS:
            text = " ".join(blocks.texts[start:end]).lower()
            if len(text) <= _LONGEST_DATA and "javascript" in text and _SWITCH_ON.search(text):
                _drop(kept, start, end)


def drop_hidden_data(page: Outline, kept: Mask) -> None:
    """Drop a list or box named as hidden that has a timestamp for machines."""
    blocks = page.blocks
    for element in blocks.with_hints(HINTS["hidden"]):
        start, end = blocks.starts[element], blocks.ends[element]
        is_short = sum(page.lengths[start:end]) <= _LONGEST_DATA
        if is_short and any(map(_TIMESTAMP.fullmatch, blocks.texts[start:end])):
            _drop(kept, start, end)


def drop_hidden_copies(page: Outline, kept: Mask) -> None:
    """Drop an element named as hidden that repeats the one before it, as a post's source does.

    The name alone is not enough: the element may show on a wide screen, or when it is unfolded.
    """
    blocks = page.blocks
    names = set(compress(blocks.names, map(kept.__getitem__, blocks.starts)))
    names = {name for name in names if ("hid" in name or "none" in name) and _HIDDEN.search(name)}
    for element in compress(count(), map(names.__contains__, blocks.names)) if names else ():
        start, end = blocks.starts[element], blocks.ends[element]
        if not (start and kept[start]):
            continue
        shown = page.elements[start - 1]
        while blocks.parents[shown] > blocks.parents[element]:
            shown = blocks.parents[shown]
        first = blocks.starts[shown]
        is_near = sum(page.lengths[start:end]) < _MARKUP_FACTOR * sum(page.lengths[first:start])
        if is_near and blocks.parents[shown] == blocks.parents[element] and any(kept[first:start]):
            source = _MARKDOWN.sub("", blocks.nodes[element].text())
            if _letters(source) == _letters("".join(blocks.texts[first:start])):
                _drop(kept, start, end)


def drop_other_products(page: Outline, kept: Mask) -> None:
    """After a price, drop links and prices under a heading such as "Customers also bought".

    Only the words tell them from a category's own products, or from the parts of a kit.
    """
    blocks, texts = page.blocks, page.blocks.texts
    starts = {blocks.starts[each]: each for each in blocks.with_hints(HINTS["heading"])}
    found = [
        at
        for at in starts
        if any(page.linked[at + 1 : at + 1 + _NEAR_BLOCKS])
        and any(kept[at : at + _MAX_ITEM_BLOCKS])
        and _OTHER_PRODUCTS.search(texts[at][:_LONGEST_LABEL].lower())
    ]
    if not found:
        return
    own = (at for at in range((page.headline or 0) + 1, len(texts)) if kept[at])
    price = next((at for at in own if _OWN_PRICE.fullmatch(texts[at])), len(texts))
    for at in found[:_MAX_SHELVES]:
        lines = range(at + 1, _end_of_shelf(page, starts[at]))
        linked = {each for each in lines if page.linked[each] > page.lengths[each] / 2}
        if (
            price < at
            and not linked.isdisjoint(lines[:_NEAR_BLOCKS])
            and any(_PRICE.fullmatch(texts[each]) for each in lines)
            and all(page.lengths[each] <= _LONGEST_LABEL for each in lines if each not in linked)
            and all(each in linked for each in lines if each in starts)
        ):
            _drop(kept, at, lines.stop)


def _end_of_shelf(page: Outline, heading: int) -> int:
    """Return the end of the like elements after a heading, as far as they have links or prices."""
    blocks = page.blocks
    starts, end = blocks.starts, blocks.ends[heading]
    first = each = bisect_left(starts, end, heading)
    while (
        each < len(starts)
        and starts[each] == end
        and blocks.parents[each] == blocks.parents[first]
        and blocks.names[each].split()[:2] == blocks.names[first].split()[:2]
        and any(
            page.linked[n] or _PRICE.fullmatch(blocks.texts[n])
            for n in range(end, blocks.ends[each])
        )
    ):
        each = bisect_left(starts, end := blocks.ends[each], each)
    return end


def _drop(kept: Mask, start: int, end: int) -> None:
    kept[start:end] = [False] * (end - start)


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text)
