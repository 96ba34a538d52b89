"""Rules that add to the main text what only its structure tells. Each changes *kept* in place."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import compress, count
from operator import gt

from webmine.parse.maintext.outline import MAX_ITEM_BLOCKS, NEAR_BLOCKS, Mask, Outline
from webmine.parse.names import HINTS, any_of
from webmine.parse.url_facts import UrlFacts

_TITLE = re.compile(r"<h[2-6]|title|(?:product|item)[-_]*name", re.IGNORECASE)
# The items' details are at least so much of a list page's text.
_LIST_SHARE = 0.3
_LINKED_SHARE = 0.5
_BOX_LINKS = 0.2
_TABLE_SHARE = 0.25
_AROUND_CONTROLS = any_of("navigation header footer sidebar overlay form offer hidden template")
_WRITTEN = re.compile(r"<div (?:wiki|markdown-body|comment searchable)(?: |$)")
_NOTES_AND_TABS = re.compile(
    r"^<dl citation$"
    r"| (?:footnotes?|(?:footnote|citation)-list|doc-endnotes)(?: |$)"
    r"| (?:(?:panel-)?tabset|\S*tabs__panel)(?: |$)"
)
_PLAIN_LIST = re.compile(r"<[uo]l ?(?:wp-block-list|simple)?")
_SOCIAL = re.compile(
    r"https?://(?:\w+\.)?(?:facebook|twitter|x|linkedin|instagram|pinterest|whatsapp|tiktok)\.com/"
    r"|https?://(?:t\.me/|(?:www\.)?youtube\.com/(?:@|c/|channel/|user/))"
)
_FOLDED = re.compile(r"<details|toggle|accordion")
_CALL_OUT = re.compile(r"callout[-_]|admonition")
_FEEDBACK = re.compile(r"helpful|useful|hilfreich|utile|útil")
_NO_BOX = any_of("template navigation related sharing promotion comments hidden")
_IN_COMMENT = any_of("content form footer header details sharing navigation hidden")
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
    exempt = page.wrappers.union(written)
    beside = (each for each in blocks.with_hints(_BESIDE_TEXT) if each not in exempt)
    is_own = page.within(beside, inside=False)
    for element in written:
        start, end = blocks.starts[element], blocks.ends[element]
        if start > page.headline and not any(kept[start:end]):
            kept[start:end] = is_own[start:end]


def add_thread(page: Outline, kept: Mask) -> None:
    """Keep the text of each comment where they follow the headline at once: they are the page."""
    blocks, comments = page.blocks, page.blocks.with_hints(HINTS["comments"])
    if (
        not (page.shows_headline and comments)
        or blocks.starts[comments[0]] != (page.headline or 0) + 1
    ):
        return
    is_own = page.within(page.template, inside=False)
    for element in comments:
        start, end = blocks.starts[element], blocks.ends[element]
        is_text = blocks.hints[element] & _IN_COMMENT == HINTS["content"]
        for at in range(start, end) if is_text and end <= blocks.ends[comments[0]] else ():
            is_button = blocks.is_linked(at) and not blocks.texts[at].startswith("http")
            kept[at] |= is_own[at] and not is_button


def add_notes_and_tabs(page: Outline, kept: Mask) -> None:
    """Keep the footnotes and the tabs of converters and of Sphinx, where they follow kept text."""
    blocks = page.blocks
    for element in blocks.named(_NOTES_AND_TABS.search):
        start, end = blocks.starts[element], blocks.ends[element]
        is_near = any(kept[max(start - NEAR_BLOCKS, 0) : start + 1])
        # Some themes give that name to the line of a post's tags.
        is_text = page.link_share(start, end) < _LINKED_SHARE
        if is_near and (is_text or blocks.nodes[element].css_first("ol > li")):
            kept[start:end] = [True] * (end - start)


def add_closing_boxes(page: Outline, kept: Mask) -> None:
    """Keep a list that a colon announces, a call-out and a folded answer, beside kept text.

    At the end of a post, no more text follows to show that they belong to it.
    """
    blocks = page.blocks
    for start in list(compress(count(1), map(gt, kept, kept[1:]))):
        while start < len(kept) and not kept[start] and (end := _end_of_box(page, start)):
            # A copy for small screens was dropped on purpose.
            if blocks.texts[end - 1] in compress(blocks.texts, kept):
                break
            kept[start:end] = [True] * (end - start)
            start = end


def _end_of_box(page: Outline, start: int) -> int | None:
    """Return where such a box ends, if one begins at this block and stands among paragraphs."""
    blocks = page.blocks
    if not (element := _element_at(page, start)):
        return None
    name, end = blocks.names[element], blocks.ends[element]
    if name.startswith(("<ul", "<ol")):
        is_control = blocks.hints[page.elements[start]] & HINTS["button"]
        is_box = blocks.texts[start - 1][-1] in ":：" and not is_control
    elif _FOLDED.search(name):
        question = blocks.texts[start]
        is_box = question[-1] in "?？" and end > start + 1 and not _FEEDBACK.search(question)
    else:
        is_box = _CALL_OUT.search(name) is not None
    if not is_box or blocks.hints[element] & _NO_BOX or page.link_share(start, end) > _BOX_LINKS:
        return None
    return end if _stands_among_paragraphs(page, element) else None


def add_sources(page: Outline, kept: Mask, url: UrlFacts) -> None:
    """Keep a list of links to other sites that a kept heading or colon announces."""
    blocks = page.blocks
    for start in list(compress(count(1), map(gt, kept, kept[1:]))):
        element = _element_at(page, start)
        is_list = element and _PLAIN_LIST.fullmatch(blocks.names[element])
        if is_list and page.announces(start - 1) and _stands_among_paragraphs(page, element):
            hrefs = [each.attributes["href"] or "" for each in blocks.nodes[element].css("a[href]")]
            if 2 * sum(_is_source(each, url) for each in hrefs) > len(hrefs):
                kept[start : blocks.ends[element]] = [True] * (blocks.ends[element] - start)


def _is_source(href: str, url: UrlFacts) -> bool:
    is_own = url.is_on_host(href.replace("//www.", "//")) or url.is_on_host(href)
    return href.startswith("http") and not (is_own or _SOCIAL.match(href))


def _element_at(page: Outline, start: int) -> int:
    """Return the outermost element that begins at this block, or else 0."""
    element = bisect_left(page.blocks.starts, start)
    return element if page.blocks.starts[element : element + 1] == [start] else 0


def _stands_among_paragraphs(page: Outline, element: int) -> bool:
    blocks, start = page.blocks, page.blocks.starts[element]
    before = page.elements[max(start - MAX_ITEM_BLOCKS, 0) : start]
    around = (blocks.parents[each] for each in before if blocks.hints[each] & HINTS["paragraph"])
    return blocks.parents[element] in around


def add_table_rows(page: Outline, kept: Mask) -> None:
    """Keep all the rows of a table of data, if a good part of it is kept."""
    blocks = page.blocks
    for table in blocks.with_hints(HINTS["table"]) if blocks.cells else ():
        start, end = blocks.starts[table], blocks.ends[table]
        is_data = start in blocks.cells and end - 1 in blocks.cells
        if not is_data or sum(kept[start:end]) < _TABLE_SHARE * (end - start):
            continue
        # A table that lays out the page may begin with a menu and end with a footer.
        if blocks.are_rows(range(start, end)):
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
