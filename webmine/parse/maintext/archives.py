"""Rules for the pages of archives, of a blog or of a mailing list. Each changes *kept*."""

from __future__ import annotations

import re
from itertools import compress

from webmine.parse.maintext.outline import ARTICLE, MAX_ITEM_BLOCKS, Mask, Outline

_OTHER_MAIL = re.compile(
    r"(?:Prev(?:ious)?|Next) (?:by (?:date|thread)|message(?: \(by \w+\))?):", re.I
)
_THREAD = re.compile(r"(?:References|Follow-Ups):$")
_LAST_BLOCKS = 20
# In characters of prose.
_SHORT_LINE = 50


def keep_listed_posts(page: Outline, kept: Mask) -> None:
    """Keep the posts' titles, and no <aside> after them, on a page that has no paragraph."""
    if max(compress(page.prose, kept), default=0) > _SHORT_LINE:
        return
    blocks = page.blocks
    is_own = page.within(page.template, inside=False)
    posts = [each for each in blocks.named(ARTICLE.match) if is_own[blocks.starts[each]]]
    titles = []
    for start, end in ((blocks.starts[each], blocks.ends[each]) for each in posts):
        links = list(filter(blocks.is_linked, range(start, end)))
        if links and end - start <= MAX_ITEM_BLOCKS and not any(kept[start:end]):
            titles.append(max(links, key=page.lengths.__getitem__))
    # Links that say the same are buttons.
    for at in titles if len({blocks.texts[at] for at in titles}) == len(titles) else ():
        kept[at] = True
    for element in blocks.named(lambda name: name.startswith("<aside")) if posts else ():
        if blocks.starts[element] >= blocks.ends[posts[-1]]:
            page.drop(kept, element)


def drop_other_mails(page: Outline, kept: Mask) -> None:
    """Drop the lists of a message's neighbours, as MHonArc and Pipermail have them."""
    blocks = page.blocks
    if not any(map(_OTHER_MAIL.match, blocks.texts[-_LAST_BLOCKS:])):
        return
    for element in blocks.named("<ul".__eq__):
        start, end = blocks.starts[element], blocks.ends[element]
        first = blocks.texts[start]
        is_labelled = (page.links[start] and _OTHER_MAIL.match(first)) or _THREAD.match(first)
        if is_labelled and page.has_links(element) and max(page.prose[start:end]) <= _SHORT_LINE:
            page.drop(kept, element)
