"""What an HTML page says about itself: in meta tags, in JSON-LD, and beside its headline."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from webmine.parse import bylines, generators
from webmine.parse.blocks import COUNTS, Attributes, Blocks
from webmine.parse.dates import date_in_text
from webmine.parse.headline import Headline, find_headline
from webmine.parse.linked_data import LinkedData
from webmine.parse.names import BYLINE, HINTS, any_of, hints_of, name_of
from webmine.parse.url_facts import facts_of_url
from webmine.urls.normalize import resolve

_MODIFIED = ("article:modified_time", "dcterms.modified", "last-modified")
_PUBLISHED = (
    *("article:published_time", "datepublished", "og:published_time", "og:article:published_time"),
    *("citation_publication_date", "citation_date", "dcterms.issued", "dc.date.issued"),
    *("dcterms.created", "dc.date.created", "parsely-pub-date", "sailthru.date", "pubdate"),
    *("publishdate", "publish-date", "publish_date", "publication_date", "published_time"),
    *("dc.date", "dcterms.date", "date", "datecreated"),
)
_AUTHORS = ("author", "article:author", "citation_author", "dc.creator", "dcterms.creator")
_DESCRIPTIONS = ("description", "og:description", "twitter:description", "dc.description")
_LICENSES = ("dcterms.license", "dc.license", "license", "dc.rights.license")
_LICENSE_URL = re.compile(
    r"(?:https?:)?//(?:www\.)?creativecommons\.org/(?:licenses|publicdomain)/."
)
_GENRES = (
    ("article", "blogposting"),
    ("product",),
    ("discussion", "qapage", "question", "socialmedia"),
    ("collection", "itemlist"),
)
_NO_AUTHOR = re.compile(r"//|^(?:www\.|[Cc]opyright |©)")
# Not that of "Washington, D.C.", "40,000" or "1,5".
_COMMA = re.compile(r",(?! |(?<=\d,)\d{1,3}\b)")
_AUTHORS_PAGE = re.compile(r"(?:^|/)authors?/[^/?#]+(?<!\.xml|\.rss|atom)/?$")
_ARTICLE = re.compile("<article")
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
_CLOCKS_APART = timedelta(days=1)
_MAX_CANDIDATES = 30


class Metadata:
    """A page's statements about itself. Each property takes the most reliable one."""

    def __init__(
        self, blocks: Blocks, title: str, meta: dict[str, str], url: str, *, scripted: bool
    ) -> None:
        self._scripted = scripted
        self._blocks, self._title, self._meta, self._url = blocks, title, meta, url
        self.url_facts = facts_of_url(url)
        self._generator = generators.generator_of(blocks, meta)
        self._data = LinkedData(blocks.scripts)

    @cached_property
    def headline(self) -> Headline:
        if man_page := generators.man_page_names(self._blocks):
            names, at = man_page
            title = self._title.lower()
            if not title or any(name in title for name in re.split(",? ", names.lower())):
                return Headline(names, at - 1)
        title, site = generators.title_and_site(self._generator, self._title, self._blocks)
        titles = chain(self._tags("og:title"), self._data.stated("headline"), [title])
        titles = chain(titles, self._tags("twitter:title", "citation_title", "dc.title"))
        sites = chain(
            self._tags("og:site_name"), *(self._data.texts(each) for each in self._data.sites)
        )
        return find_headline(
            self._blocks, titles, next(sites, site), self.url_facts, scripted=self._scripted
        )

    @cached_property
    def description(self) -> str:
        return next(chain(self._tags(*_DESCRIPTIONS), self._data.stated("description")), "")

    @property
    def genres(self) -> tuple[bool, ...]:
        """Whether the page calls itself an article, a product, a discussion and a list."""
        kinds = " ".join([self._meta.get("og:type", ""), *self._data.kinds]).lower()
        return tuple(any(word in kinds for word in words) for words in _GENRES)

    @property
    def is_article(self) -> bool:
        is_article, *_ = self.genres
        return is_article

    @property
    def is_manual(self) -> bool:
        """Whether a tool for documentation says that it has made the page."""
        return generators.MANUAL.match(self._generator) is not None

    @property
    def is_converted(self) -> bool:
        """Whether a converter of documents has made the page."""
        return generators.PLAIN.match(self._generator) is not None

    def modified(self) -> datetime | None:
        stated = chain(self._tags(*_MODIFIED), self._data.stated("dateModified"))
        return _first_date(chain(stated, self._tags("og:updated_time", "datemodified")))

    def published(
        self, fetched_at: datetime | None = None, *, is_list: bool = False
    ) -> datetime | None:
        """A date that the page shows is that of an event or a deadline if it is still to come.

        Those that a list shows are its items'.
        """
        stated = chain(self._tags(_PUBLISHED[0]), self._data.stated("datePublished"))
        stated = chain(stated, self._tags(*_PUBLISHED), self._data.stated("dateCreated"))
        if (date := _first_date(stated)) or is_list:
            return date
        dates = filter(None, map(date_in_text, self._shown_dates()))
        past = (each for each in dates if not fetched_at or each - fetched_at < _CLOCKS_APART)
        shown, in_url = next(past, None), self.url_facts.date
        return in_url if in_url and not (shown and shown.date() == in_url.date()) else shown

    def author(self, *, is_list: bool = False) -> str:
        """The names that a list shows are its items'."""
        works = (self._data.texts(each.get("author")) for each in self._data.works)
        stated = map(_joined_names, chain(works, map(self._repeated_tag, _AUTHORS)))
        shown = (_joined_names([each]) for each in (() if is_list else self._shown_authors()))
        return next(filter(None, chain(stated, shown)), "")

    def keywords(self) -> list[str]:
        """Return the tags that the page states without showing them."""
        if "article:tag" not in self._meta:
            return [each for text in self._data.stated("keywords") for each in text.split(",")]
        return [each for text in self._repeated_tag("article:tag") for each in _COMMA.split(text)]

    def license(self) -> str:
        """Return a URL or a name. Only in a footer is a plain link to a licence the page's own."""
        if stated := next(chain(self._data.stated("license"), self._tags(*_LICENSES)), ""):
            return stated
        for node, attributes, _ in self._blocks.links:
            href = attributes.get("href") or ""
            if ("rel" in attributes and "license" in (attributes["rel"] or "")) or (
                "creativecommons" in href and _LICENSE_URL.match(href) and _is_in_footer(node)
            ):
                with suppress(ValueError):
                    return resolve(href, self._url)
        return ""

    def _tags(self, *names: str) -> Iterator[str]:
        return (self._meta[name] for name in names if name in self._meta)

    def _repeated_tag(self, name: str) -> list[str]:
        """Return each value of a meta tag that a page has once for each author or subject."""
        tags = (node.attributes for node in self._blocks.head) if name in self._meta else ()
        return [each.get("content") or "" for each in tags if meta_name(each) == name]

    def _shown_dates(self) -> Iterator[str]:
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
        if (at := self.headline.block) is not None:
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
        at = self.headline.block
        below = [] if at is None else self._blocks.texts[at + 1 : at + _BLOCKS_BELOW]
        return [text for text in below if not _IN_PAGER.fullmatch(text)]

    @cached_property
    def _mail_headers(self) -> dict[str, str]:
        """The headers under the headline, if the page is that message and not about it."""
        at = self.headline.block or 0
        lines = self._blocks.texts[at : at + 1 + _MAIL_HEADER_BLOCKS]
        matches = filter(None, map(_MAIL_HEADER.fullmatch, reversed(lines)))
        headers = {match[1]: match[2] for match in matches}
        is_mail = "Date" in headers or bylines.MAIL_ADDRESS.search(headers.get("From", ""))
        return headers if is_mail and headers.get("Subject") == self.headline.text else {}

    def _head_of_first_post(self) -> str:
        """Return the line above a comment that the page gives as its description."""
        blocks, at = self._blocks, self.headline.block
        opening = next(self._tags("og:description"), self.description)[:_OPENING]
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
        while element and blocks.ends[element] <= (self.headline.block or 0):
            if blocks.hints[element] & HINTS["sidebar"]:
                return True
            element = blocks.parents[element]
        return False

    def _shown_authors(self) -> Iterator[str]:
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
        yield _joined_names(self._linked_authors())

    def _linked_authors(self) -> list[str]:
        """Return the names that link to authors' pages, under the headline or in its <address>."""
        blocks, at = self._blocks, self.headline.block
        links = (
            text
            for _, attributes, text in blocks.links
            if "author" in (href := attributes.get("href") or "") and _AUTHORS_PAGE.search(href)
        )
        names = {text for text in islice(links, _MAX_CANDIDATES) if bylines.is_name(text)}
        if at is None or not names:
            return []
        post = blocks.closest(blocks.elements[at], _ARTICLE.match)
        addresses = blocks.named(lambda name: name.startswith("<address")) if post else []
        own = (each for each in addresses if blocks.closest(each, _ARTICLE.match) == post)
        lines = self._below_headline[:3] + [blocks.texts[blocks.starts[each]] for each in own]
        found = (bylines.leading_names(e, names) for e in lines if not bylines.is_sentence(e))
        return next(filter(None, found), [])

    def _reporter(self) -> str:
        """Return the name after a ticket's "Reported by:". Its owner's is marked up alike."""
        rows = (self._blocks.cells.get((self.headline.block or 0) + at, []) for at in (1, 2))
        return next((row[1] for row in rows if row[1:] and row[0] == "Reported by:"), "")

    @cached_property
    def _labelled_elements(self) -> list[int]:
        return self._blocks.with_hints(BYLINE)

    def _labelled(self, hints: int) -> Iterator[tuple[LexborNode, str]]:
        """Yield short elements with one of the *hints* and their lines, from the headline out.

        A date in the site's footer is another page's, unless its line says otherwise.
        """
        blocks, at = self._blocks, self.headline.block or 0
        found = [(block, node) for block, node, given in blocks.labelled if given & hints]
        found += [
            (blocks.starts[element], blocks.nodes[element])
            for element in reversed(self._labelled_elements)
            if blocks.hints[element] & hints and blocks.ends[element] - blocks.starts[element] <= 4
        ]
        found.sort(key=lambda each: each[0] - at if each[0] >= at else 3 * (at - each[0]))
        elements = blocks.elements if found else []
        latest_start = len(elements) if self.headline.block is None else at + _AFTER_HEADLINE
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


def meta_name(attributes: Attributes) -> str:
    name = attributes.get("name") or attributes.get("property") or attributes.get("http-equiv")
    return (name or "").strip().lower()


def _joined_names(texts: Iterable[str]) -> str:
    names = dict.fromkeys(
        text.strip().removeprefix("By ") if at else bylines.without_by(text)
        for at, text in enumerate(texts)
    )
    return "; ".join(name for name in names if name and not _NO_AUTHOR.search(name))


def _text_of(node: LexborNode) -> str:
    text = " ".join(node.text(separator=" ").split())
    return text if len(text) <= bylines.LONGEST_LABEL else ""


def _is_in_footer(node: LexborNode) -> bool:
    parent = node.parent
    while parent is not None and parent.tag != "body":
        if hints_of(name_of(parent)) & HINTS["footer"]:
            return True
        parent = parent.parent
    return False


def _first_date(texts: Iterator[str]) -> datetime | None:
    return next(filter(None, map(date_in_text, texts)), None)
