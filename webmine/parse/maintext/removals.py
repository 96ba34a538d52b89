"""Rules that take out of the main text what only its structure tells. Each changes *kept*."""

from __future__ import annotations

import re
from bisect import bisect_left
from itertools import compress, count

from webmine.parse.maintext.outline import ARTICLE, MAX_ITEM_BLOCKS, NEAR_BLOCKS, Mask, Outline
from webmine.parse.metadata import Metadata
from webmine.parse.names import HINTS

_HIDDEN = re.compile(r"(?<!overflow)[ @_-](?:hidden|hide|d-none)(?: |$)")
# What Markdown has beside its words: comments, images, targets, languages, numbers and boxes.
_MARKDOWN = re.compile(
    r"<!--[^<]*-->|!\[[^][]*\]\([^()]*\)|\]\([^()]*\)|^ *(?:```.*|\d+[.)] |[-*] \[x\])",
    re.MULTILINE,
)
_SWITCH_ON = re.compile(
    r"(?:en|dis)abl|requir|turn(?:ed)? o|you need|needs|without|not support|allow|a[ck]tiv|habilit"
    r"|benötig|einschalt|ohne|nécessit|необход|включ|有効|启用"
)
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
_TEASER_LINKS = 0.8
_MAX_SHELVES = 10


def drop_options(page: Outline, kept: Mask) -> None:
    """Drop the options of each <select>."""
    blocks = page.blocks
    for element in blocks.with_hints(HINTS["form"]):
        if blocks.names[element].partition(" ")[0] == "<select":
            page.drop(kept, element)


def drop_site_footer(page: Outline, kept: Mask) -> None:
    """Drop a <footer> after the <main> that has the text. On a short page it looks like more."""
    if page.mains:
        _drop_after(page, kept, page.mains[0], "<footer")


def drop_sidebars(page: Outline, kept: Mask) -> None:
    """Drop an <aside> after the <article> that has the headline and the text."""
    element = page.elements[page.headline or 0] if page.shows_headline else 0
    _drop_after(page, kept, page.blocks.closest(element, ARTICLE.match), "<aside")


def _drop_after(page: Outline, kept: Mask, content: int, tag: str) -> None:
    """Drop the parts of the template with this tag that follow the content, in no <article>."""
    blocks, end = page.blocks, page.blocks.ends[content]
    if any(kept[end:]) and page.headline is not None and any(kept[page.headline + 1 : end]):
        for element in page.template:
            is_after = blocks.starts[element] >= end and blocks.names[element].startswith(tag)
            if is_after and not ARTICLE.match(blocks.names[blocks.parents[element]]):
                page.drop(kept, element)


def drop_other_posts(page: Outline, kept: Mask, metadata: Metadata) -> None:
    """Drop the linked teasers after the <main> that has a post, however short that is."""
    blocks = page.blocks
    end = blocks.ends[page.mains[-1]] if page.mains else len(kept)
    if not (any(kept[end:]) and metadata.is_article):
        return
    if page.shows_headline and (headline := page.headline or 0) < end:
        kept[headline] = True
        for element in blocks.named(ARTICLE.match):
            start, stop = blocks.starts[element], blocks.ends[element]
            if start >= end and page.link_share(start, stop) >= _TEASER_LINKS:
                page.drop(kept, element)


def drop_script_warnings(page: Outline, kept: Mask) -> None:
    """Drop a short <noscript> that asks for JavaScript."""
    blocks = page.blocks
    for element in blocks.with_hints(HINTS["hidden"]):
        start, end = blocks.starts[element], blocks.ends[element]
        if blocks.names[element].startswith("<noscript") and end - start <= NEAR_BLOCKS:
            text = " ".join(blocks.texts[start:end]).lower()
            if len(text) <= _LONGEST_DATA and "javascript" in text and _SWITCH_ON.search(text):
                page.drop(kept, element)


def drop_hidden_data(page: Outline, kept: Mask) -> None:
    """Drop a list or box named as hidden that has a timestamp for machines."""
    blocks = page.blocks
    for element in blocks.with_hints(HINTS["hidden"]):
        start, end = blocks.starts[element], blocks.ends[element]
        is_short = sum(page.lengths[start:end]) <= _LONGEST_DATA
        if is_short and any(map(_TIMESTAMP.fullmatch, blocks.texts[start:end])):
            page.drop(kept, element)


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
                page.drop(kept, element)


def drop_other_products(page: Outline, kept: Mask) -> None:
    """After a price, drop links and prices under a heading such as "Customers also bought".

    Only the words tell them from a category's own products, or from the parts of a kit.
    """
    blocks, texts = page.blocks, page.blocks.texts
    starts = {blocks.starts[each]: each for each in blocks.with_hints(HINTS["heading"])}
    found = [
        at
        for at in starts
        if any(page.linked[at + 1 : at + 1 + NEAR_BLOCKS])
        and any(kept[at : at + MAX_ITEM_BLOCKS])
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
            and not linked.isdisjoint(lines[:NEAR_BLOCKS])
            and any(_PRICE.fullmatch(texts[each]) for each in lines)
            and all(page.lengths[each] <= _LONGEST_LABEL for each in lines if each not in linked)
            and all(each in linked for each in lines if each in starts)
        ):
            kept[at : lines.stop] = [False] * (lines.stop - at)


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


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text)
