"""Teasers: the items of an archive, a category or a front page, each headed by a link to its page.

Such a list repeats the words of those pages, and more links lead to it than to any of them.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, compress, count
from operator import mul

from selectolax.lexbor import LexborNode

from webmine.parse.blocks import COUNTS, Blocks
from webmine.parse.maintext import MainText
from webmine.parse.names import BYLINE, HINTS
from webmine.parse.url_facts import UrlFacts

# A category, an author and a date may stand before a teaser's heading.
_BLOCKS_BEFORE = 3
_LONGEST_HEADLINE = 80
_DATE_CHARACTERS = 20
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_LONGEST_TITLE = 600
_LONGEST_TEASER = 1000
# A forum heads each post with its author. A fragment mostly leads to the heading itself.
_NO_TEASER = re.compile(r"#|(?:^|[/=])(?:members?|memberlist|users?|u|profiles?|authors?)[/;.?&]")


def teaser_share(main: MainText, title: str, headline: str, url: UrlFacts) -> float:
    """Return the share of the main text that teasers for other pages of its host make up."""
    if url.is_archive and _is_bare_list(main):
        return 1.0
    blocks = main.blocks
    headings = blocks.with_hints(HINTS["heading"])
    own, linked, title = [], [], title[:_LONGEST_TITLE]
    for heading in headings:
        if (text := blocks.texts[blocks.starts[heading]]) == headline or text in title:
            own.append(heading)
        elif blocks.is_linked(blocks.starts[heading]) and _leads_within(blocks.nodes[heading], url):
            linked.append(heading)
    if not linked:
        return 0.0
    before = [0, *accumulate(map(mul, map(len, blocks.texts), main.kept))]
    size = 0
    for start, end, is_marked in _teasers(blocks, linked, own, headings):
        # Neither the text after a "read also" nor a section of a long review is a teaser.
        length = before[end] - before[start]
        size += length * (
            url.is_archive or is_marked or length <= min(before[-1] / 2, _LONGEST_TEASER)
        )
    return round(min(size / max(before[-1], 1), 1), 2)


def _is_bare_list(main: MainText) -> bool:
    """Whether links outweigh the other text after the headline, dates and authors aside."""
    kept = list(compress(count(), main.kept))
    if not kept:
        return False
    texts, counts = main.blocks.texts, main.blocks.counts
    linked, labelled = (counts[COUNTS.index(e) :: len(COUNTS)] for e in ("linked", "labelled"))
    own = 0
    for at in kept[len(texts[kept[0]]) <= _LONGEST_HEADLINE :]:
        details = labelled[at] or _DATE_CHARACTERS * bool(_YEAR.search(texts[at]))
        own += max(len(texts[at]) - linked[at] - details, 0)
    # The classifier may have dropped the last titles.
    return own < sum(linked[kept[0] + 1 : kept[-1] + _BLOCKS_BEFORE])


def _leads_within(heading: LexborNode, url: UrlFacts) -> bool:
    link = heading.css_first("a[href]") or heading.parent
    while link is not None and link.tag != "a":
        link = link.parent
    if not (href := link and link.attributes.get("href")) or _NO_TEASER.search(href):
        return False
    return url.is_on_host(href)


def _teasers(
    blocks: Blocks, linked: list[int], own: list[int], headings: list[int]
) -> Iterator[tuple[int, int, bool]]:
    """Yield the blocks that each *linked* heading leads, and whether markup makes them an item.

    They are its <article> or <li>, or else the largest element that it opens and that holds no
    other linked heading, nor the page's *own*. Where there is none, they end at the next heading
    that is no byline.
    """
    bounds = sorted(blocks.starts[each] for each in own + linked)
    sections = (blocks.starts[each] for each in headings if not blocks.hints[each] & BYLINE)
    stops = sorted({*bounds, *sections, len(blocks.texts)})
    for heading in linked:
        item, at, is_marked = heading, blocks.starts[heading], False
        while not is_marked and (parent := blocks.parents[item]):
            start, end = blocks.starts[parent], blocks.ends[parent]
            holds_others = bisect_left(bounds, end) - bisect_left(bounds, start) > 1
            if holds_others or at - start > _BLOCKS_BEFORE:
                break
            item, is_marked = parent, blocks.nodes[parent].tag in ("article", "li")
        if blocks.ends[item] == blocks.ends[heading] and not is_marked:
            yield at, min(stops[bisect_right(stops, at)], blocks.ends[parent]), False
        else:
            yield blocks.starts[item], blocks.ends[item], is_marked
