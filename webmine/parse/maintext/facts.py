"""Rules for pages of facts and files, such as contact details, prices and downloads.

The classifier looks for prose, and beside one paragraph such lines look like a site's footer.
"""

from __future__ import annotations

import re
from itertools import compress, count

from webmine.parse.maintext.markup import is_question
from webmine.parse.maintext.outline import Mask, Outline
from webmine.parse.names import HINTS, any_of

_BESIDE_CONTENT = any_of(
    "template navigation footer sidebar overlay comments related sharing promotion form hidden"
)
_BESIDE_LINES = _BESIDE_CONTENT | any_of("author details button")
# A page builder calls each part of the content a widget, but with its own name in front.
_WIDGET = re.compile(r" widget|calendar")
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp])(?:$|[?#])", re.IGNORECASE)
_CONTACT = re.compile(r"tel:|mailto:[^?]")
# In characters: of the text that is kept, and of all the content.
_SHORT_TEXT, _SHORT_CONTENT = 800, 2500
_SHORT_LINE, _FEWEST_LINES = 80, 4
_MOST_LINKS = 200
_SHARE_OF_LINKS = 0.7


def add_facts(page: Outline, kept: Mask) -> None:
    """Keep the content's tables and documents, and on a short page its short lines."""
    if not (page.shows_headline and (content := _content(page, kept))):
        return
    own = _outside(page, content, _BESIDE_CONTENT)
    if all(map(kept.__getitem__, own)):
        return
    documents = _with_links(page, own, _DOCUMENT)
    added = _rows(page, own) + (documents if len(documents) > 1 else [])
    is_short = sum(page.lengths[at] for at in own) <= _SHORT_CONTENT
    if is_short and page.size_of(kept) <= _SHORT_TEXT and not _has_post(page, content):
        added += _short_lines(page, content) + _with_links(page, own, _CONTACT)
    is_own = set(own).__contains__
    for at in added:
        kept[at] = True
        if is_own(at - 1) and page.is_heading(at - 1):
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
        for each in blocks.with_hints(hints | HINTS["widget"])
        if blocks.starts[each] > headline
        if blocks.hints[each] & hints or _WIDGET.search(blocks.names[each])
        if not (_is_unlinked_menu(page, each) or is_question(blocks, each))
    )
    is_outside = page.within(named, inside=False)
    return [at for at in range(headline + 1, blocks.ends[content]) if is_outside[at]]


def _is_unlinked_menu(page: Outline, element: int) -> bool:
    """Such as a restaurant's."""
    is_menu = (
        page.blocks.hints[element] & _BESIDE_CONTENT & ~HINTS["template"] == HINTS["navigation"]
    )
    return is_menu and not page.has_links(element)


def _has_post(page: Outline, content: int) -> bool:
    """Whether it shows a date or comments. The short lines around a post are the site's."""
    blocks, hints = page.blocks, any_of("date comments")
    places = [blocks.starts[each] for each in blocks.with_hints(hints)]
    places += (at for at, _, given in blocks.labelled if given & hints)
    return any(blocks.starts[content] <= at < blocks.ends[content] for at in places)


def _short_lines(page: Outline, content: int) -> list[int]:
    """Return the unlinked ones, if there are several. A few are a caption, or a call to act."""
    lines = [
        at
        for at in _outside(page, content, _BESIDE_LINES)
        if 2 * page.linked[at] < page.lengths[at] <= _SHORT_LINE
    ]
    return lines if len(lines) >= _FEWEST_LINES else []


def _with_links(page: Outline, own: list[int], pattern: re.Pattern[str]) -> list[int]:
    """Return those of the blocks whose links read like those that fit the *pattern*."""
    links = page.blocks.links
    found = [text for _, each, text in links if text and pattern.search(each.get("href") or "")]
    texts = set(found[:_MOST_LINKS])
    linking = (at for at in own if page.links[at]) if texts else ()
    sizes = {at: sum(len(e) for e in texts if e in page.blocks.texts[at]) for at in linking}
    return [at for at, size in sizes.items() if size >= _SHARE_OF_LINKS * page.linked[at]]


def _rows(page: Outline, own: list[int]) -> list[int]:
    """Return the rows of each table of data that has column headers."""
    blocks, is_own = page.blocks, set(own)
    found: list[int] = []
    for table in blocks.with_hints(HINTS["table"]):
        lines = range(blocks.starts[table], blocks.ends[table])
        # A caption is no row.
        is_data = sum(map(blocks.cells.__contains__, lines)) > max(2, len(lines) - 2)
        if is_data and is_own.issuperset(lines) and blocks.nodes[table].css_first("thead th"):
            found += lines
    return found
