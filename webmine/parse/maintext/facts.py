"""Rules for pages of facts and files, such as contact details, prices and downloads.

The classifier looks for prose, and beside one paragraph such lines look like a site's footer.
"""

from __future__ import annotations

import re
from itertools import compress, count

from webmine.parse.maintext.markup import is_question
from webmine.parse.maintext.outline import Mask, Outline
from webmine.parse.maintext.scores import SHORTEST_COPY
from webmine.parse.names import HINTS, any_of

_FRAME = any_of(
    "template navigation footer sidebar overlay comments related sharing promotion form hidden"
)
_ADORNMENT = any_of("author details button")
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp])(?:$|[?#])", re.IGNORECASE)
_CONTACT = re.compile(r"tel:|mailto:[^?]")
# In characters: of the text that is kept, and of all the content.
_SHORT_TEXT, _SHORT_CONTENT = 800, 2500
_FEWEST_LINES = 4
_MOST_LINKS = 200


def add_facts(page: Outline, kept: Mask) -> None:
    """Keep the content's tables and documents, and on a short page all its unlinked lines."""
    if not (page.shows_headline and (content := _content(page, kept))):
        return
    own = _outside(page, content, _FRAME)
    if all(map(kept.__getitem__, own)):
        return
    documents = _with_links(page, own, _DOCUMENT)
    added = _rows(page, own) + (documents if len(documents) > 1 else [])
    if page.size_of(kept) <= _SHORT_TEXT and sum(page.lengths[at] for at in own) <= _SHORT_CONTENT:
        added += _unlinked_lines(page, content, kept) + _with_links(page, own, _CONTACT)
    is_own = set(own).__contains__
    for at in added:
        kept[at] = True
        if is_own(at - 1) and page.blocks.hints[page.elements[at - 1]] & HINTS["heading"]:
            kept[at - 1] = True


def _content(page: Outline, kept: Mask) -> int:
    """Return the <main> around the headline, or else the element that has it and the kept text."""
    blocks, headline = page.blocks, page.headline or 0
    around = list(blocks.ancestors(page.elements[headline]))
    if main := next((each for each in around if blocks.hints[each] & HINTS["main"]), 0):
        return main
    first = next(compress(count(headline + 1), kept[headline + 1 :]), len(kept))
    return next((each for each in around if blocks.ends[each] > first), 0)


def _outside(page: Outline, content: int, hints: int) -> list[int]:
    """Return its blocks below the headline, but for those in elements with one of the *hints*."""
    blocks, headline = page.blocks, page.headline or 0
    named = (
        each
        for each in blocks.with_hints(hints)
        if blocks.starts[each] > headline
        if not (_is_unlinked_menu(page, each) or is_question(blocks, each))
    )
    is_outside = page.within(named, inside=False)
    return [at for at in range(headline + 1, blocks.ends[content]) if is_outside[at]]


def _is_unlinked_menu(page: Outline, element: int) -> bool:
    """Such as a restaurant's."""
    blocks = page.blocks
    is_menu = blocks.hints[element] & _FRAME & ~HINTS["template"] == HINTS["navigation"]
    return is_menu and not any(page.links[blocks.starts[element] : blocks.ends[element]])


def _unlinked_lines(page: Outline, content: int, kept: Mask) -> list[int]:
    """Return them if several are short. A few are a caption, or a call to subscribe."""
    texts = page.blocks.texts
    copies = {text for text in compress(texts, kept) if len(text) >= SHORTEST_COPY}
    lines = [
        at
        for at in _outside(page, content, _FRAME | _ADORNMENT)
        if 2 * page.linked[at] < page.lengths[at] and (kept[at] or texts[at] not in copies)
    ]
    is_short = [page.lengths[at] < SHORTEST_COPY for at in lines]
    return lines if sum(is_short) >= _FEWEST_LINES else []


def _with_links(page: Outline, own: list[int], pattern: re.Pattern[str]) -> list[int]:
    """Return those of the blocks that have a link whose address fits the *pattern*."""
    links = page.blocks.links
    found = [text for _, each, text in links if text and pattern.search(each.get("href") or "")]
    texts = set(found[:_MOST_LINKS])
    linking = (at for at in own if page.links[at]) if texts else ()
    return [at for at in linking if any(map(page.blocks.texts[at].__contains__, texts))]


def _rows(page: Outline, own: list[int]) -> list[int]:
    """Return the rows of each table of data that has column headers, unless it is a calendar."""
    blocks, is_own = page.blocks, set(own)
    found: list[int] = []
    for table in blocks.with_hints(HINTS["table"]):
        lines = range(blocks.starts[table], blocks.ends[table])
        if blocks.hints[table] & HINTS["widget"] or not is_own.issuperset(lines):
            continue
        # A caption is no row.
        is_data = sum(map(blocks.cells.__contains__, lines)) > max(2, len(lines) - 2)
        if is_data and blocks.nodes[table].css_first("thead th"):
            found += lines
    return found
