"""The dates and authors that an HTML page shows, from its headline outwards."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from webmine.parse import bylines
from webmine.parse.blocks import COUNTS, Blocks
from webmine.parse.headline import Headline
from webmine.parse.names import BYLINE, HINTS, any_of

_AUTHORS_PAGE = re.compile(r"(?:^|/)authors?/[^/?#]+(?<!\.xml|\.rss|atom)/?$")
_OTHER_DATE = re.compile(r"\b(?:start|due|end)[-_]date\b")
_BLOCKS_BELOW = 20
_IN_PAGER = re.compile(r"\d{1,3}|[«»‹›…]|\.\.\.")
_MAIL_HEADER = re.compile(r"(From|Subject|Date):\s*(.*)")
_ELSEWHERE = any_of("comments related widget navigation sidebar")
# An article may begin so many blocks after its headline.
_AFTER_HEADLINE = 3
_MAIL_HEADER_BLOCKS = 8
# A thread's first post is among so many blocks after the headline, and begins as its description.
_BEFORE_FIRST_POST = 20
_OPENING = 30
_MAX_CANDIDATES = 30


class ShownMetadata:
    """The candidates for a page's date and author, the most reliable first."""

    def __init__(self, blocks: Blocks, headline: Headline, description: str) -> None:
        self._blocks, self._headline, self._description = blocks, headline, description

    def dates(self) -> Iterator[str]:
        """Yield texts that may hold a date."""
        later = []
        for node, line in self._labelled(HINTS["date"]):
            attributes = node.attributes
            is_bare = attributes.keys() <= {"datetime"}
            if (
                is_bare
                and bylines.is_sentence(line)
                and not (bylines.dates_page(line) or bylines.is_byline(line, _text_of(node)))
            ):
                continue
            values = (attributes.get(key) for key in ("datetime", "content", "title"))
            texts = [*filter(None, values), _text_of(node)]
            name = f"{attributes.get('class')} {attributes.get('itemprop')}"
            if _OTHER_DATE.search(name):
                continue
            if bylines.UPDATED.search(name + texts[-1]) and "publi" not in name.lower():
                later += texts
            else:
                yield from texts
        if (at := self._headline.block) is not None:
            before = [each for each in range(max(at - 2, 0), at) if not self._in_sidebar(each)]
            near = self._below_headline[:4] + [self._blocks.texts[e] for e in before]
            short = (text for text in near if len(text) < 100 and not bylines.OF_MEMBER.match(text))
            yield from (
                text for text in short if not bylines.is_sentence(text) or bylines.signer(text)
            )
        yield from (
            _text_of(node) for node, _ in self._labelled(HINTS["details"] | HINTS["author"])
        )
        yield from later
        # "7 months ago" has the date in its link.
        for node, line in self._labelled(HINTS["author"] | HINTS["date"]):
            for link in node.css("a[title]")[:2]:
                age = link.text().removesuffix(" ago")
                if any(map(str.isdigit, age)) and f"{age} ago" in line:
                    yield from (link.attributes.get(key) or "" for key in ("title", "href"))
        yield self._mail_headers.get("Date", "")
        yield self._head_of_first_post()

    @cached_property
    def _below_headline(self) -> list[str]:
        """The next blocks, without a pager's numbers and arrows."""
        at = self._headline.block
        below = [] if at is None else self._blocks.texts[at + 1 : at + _BLOCKS_BELOW]
        return [text for text in below if not _IN_PAGER.fullmatch(text)]

    @cached_property
    def _mail_headers(self) -> dict[str, str]:
        """The headers under the headline, if the page is that message and not about it."""
        at = self._headline.block or 0
        lines = self._blocks.texts[at : at + 1 + _MAIL_HEADER_BLOCKS]
        matches = filter(None, map(_MAIL_HEADER.fullmatch, reversed(lines)))
        headers = {match[1]: match[2] for match in matches}
        is_mail = "Date" in headers or bylines.MAIL_ADDRESS.search(headers.get("From", ""))
        return headers if is_mail and headers.get("Subject") == self._headline.text else {}

    def _head_of_first_post(self) -> str:
        """Return the line above a comment that the page gives as its description."""
        blocks, at = self._blocks, self._headline.block
        opening = self._description[:_OPENING]
        if at is None or not opening:
            return ""
        openings = [text[:_OPENING] for text in blocks.texts[at : at + _BEFORE_FIRST_POST]]
        if opening not in openings:
            return ""
        post = at + openings.index(opening)
        comments = blocks.with_hints(HINTS["comments"])
        starts = (blocks.starts[each] for each in comments if post < blocks.ends[each])
        start = next((each for each in starts if at < each <= post), post)
        return " ".join(
            text for text in blocks.texts[start:post][:4] if not bylines.is_sentence(text)
        )

    def _in_sidebar(self, block: int) -> bool:
        """Whether a block before the headline lies in a sidebar that ends before it."""
        blocks, element = self._blocks, self._blocks.counts[block * len(COUNTS)]
        while element and blocks.ends[element] <= (self._headline.block or 0):
            if blocks.hints[element] & HINTS["sidebar"]:
                return True
            element = blocks.parents[element]
        return False

    def authors(self) -> Iterator[list[str]]:
        """Yield each candidate's names."""
        yield from ([name] for name in self._named_authors())
        yield self._linked_authors()

    def _named_authors(self) -> Iterator[str]:
        labelled = ((_text_of(node), line) for node, line in self._labelled(HINTS["author"]))
        texts = [text for text, line in labelled if not bylines.is_mention(text, line)]
        near = self._below_headline[:3]
        texts += [text for text in near if bylines.BY.match(text) and not bylines.is_sentence(text)]
        yield self._reporter()
        yield from map(bylines.name_in, texts)
        yield from map(bylines.signer, near)
        details = (_text_of(node) for node, _ in self._labelled(HINTS["details"]))
        yield from (bylines.name_in(each) for each in details if bylines.POSTED_BY.match(each))
        yield bylines.name_of_sender(self._mail_headers.get("From", "")[: bylines.LONGEST_LABEL])

    def _linked_authors(self) -> list[str]:
        """Return the names that link to authors' pages, under the headline or in its <address>."""
        blocks, at = self._blocks, self._headline.block
        links = (
            text
            for _, attributes, text in blocks.links
            if "author" in (href := attributes.get("href") or "") and _AUTHORS_PAGE.search(href)
        )
        names = {text for text in islice(links, _MAX_CANDIDATES) if bylines.is_name(text)}
        if at is None or not names:
            return []
        post = blocks.article_of(blocks.elements[at])
        addresses = blocks.named(lambda name: name.startswith("<address")) if post else []
        own = (each for each in addresses if blocks.article_of(each) == post)
        lines = self._below_headline[:3] + [blocks.texts[blocks.starts[each]] for each in own]
        found = (bylines.leading_names(e, names) for e in lines if not bylines.is_sentence(e))
        return next(filter(None, found), [])

    def _reporter(self) -> str:
        """Return the name after a ticket's "Reported by:". Its owner's is marked up alike."""
        rows = (self._blocks.cells.get((self._headline.block or 0) + at, []) for at in (1, 2))
        return next((row[1] for row in rows if row[1:] and row[0] == "Reported by:"), "")

    @cached_property
    def _labelled_elements(self) -> list[int]:
        return self._blocks.with_hints(BYLINE)

    def _labelled(self, hints: int) -> Iterator[tuple[LexborNode, str]]:
        """Yield short elements with one of the *hints* and their lines, from the headline out.

        A date in the site's footer is another page's, unless its line says otherwise.
        """
        blocks, at = self._blocks, self._headline.block or 0
        found = [(block, node) for block, node, given in blocks.labelled if given & hints]
        found += [
            (blocks.starts[element], blocks.nodes[element])
            for element in reversed(self._labelled_elements)
            if blocks.hints[element] & hints and blocks.ends[element] - blocks.starts[element] <= 4
        ]
        found.sort(key=lambda each: each[0] - at if each[0] >= at else 3 * (at - each[0]))
        elements = blocks.elements if found else []
        latest_start = len(elements) if self._headline.block is None else at + _AFTER_HEADLINE
        for block, node in found[:_MAX_CANDIDATES]:
            last, around = min(block, len(elements) - 1), 0
            element, line = (elements[last], blocks.texts[last]) if elements else (0, "")
            is_in_site_footer = False
            while element:
                given = blocks.hints[element]
                is_apart = not blocks.starts[element] <= at < blocks.ends[element]
                around |= given * is_apart
                if is_apart and given & HINTS["footer"]:
                    # An "entry-footer" is a post's, if it stands beside the headline.
                    parent = blocks.parents[element]
                    is_beside = blocks.starts[parent] <= at < blocks.ends[parent]
                    is_in_site_footer = not (given & HINTS["article"] and is_beside)
                elif given & HINTS["main"] or (
                    given & HINTS["article"] and blocks.starts[element] <= latest_start
                ):
                    is_in_site_footer = False
                element = blocks.parents[element]
            is_own = not is_in_site_footer or hints == HINTS["author"] or bylines.dates_page(line)
            is_own = is_own or "lastmod" in (node.id or "")
            if is_own and not (around & _ELSEWHERE or bylines.OF_MEMBER.match(line)):
                yield node, line


def _text_of(node: LexborNode) -> str:
    text = " ".join(node.text(separator=" ").split())
    return text if len(text) <= bylines.LONGEST_LABEL else ""
