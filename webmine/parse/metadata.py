"""What an HTML page says about itself: in meta tags, in JSON-LD, and beside its headline."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain

from selectolax.lexbor import LexborNode

from webmine.parse import bylines, generators
from webmine.parse.blocks import Attributes, Blocks
from webmine.parse.dates import date_in_text
from webmine.parse.headline import Headline, find_headline
from webmine.parse.linked_data import LinkedData
from webmine.parse.names import HINTS, hints_of, name_of
from webmine.parse.shown import ShownMetadata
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
_CLOCKS_APART = timedelta(days=1)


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
        dates = filter(None, map(date_in_text, self._shown.dates()))
        past = (each for each in dates if not fetched_at or each - fetched_at < _CLOCKS_APART)
        shown, in_url = next(past, None), self.url_facts.date
        return in_url if in_url and not (shown and shown.date() == in_url.date()) else shown

    def author(self, *, is_list: bool = False) -> str:
        """The names that a list shows are its items'."""
        works = (self._data.texts(each.get("author")) for each in self._data.works)
        stated = chain(works, map(self._repeated_tag, _AUTHORS))
        groups = chain(stated, () if is_list else self._shown.authors())
        return next(filter(None, map(_joined_names, groups)), "")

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

    @cached_property
    def _shown(self) -> ShownMetadata:
        summary = next(self._tags("og:description"), self.description)
        return ShownMetadata(self._blocks, self.headline, summary)

    def _tags(self, *names: str) -> Iterator[str]:
        return (self._meta[name] for name in names if name in self._meta)

    def _repeated_tag(self, name: str) -> list[str]:
        """Return each value of a meta tag that a page has once for each author or subject."""
        tags = (node.attributes for node in self._blocks.head) if name in self._meta else ()
        return [each.get("content") or "" for each in tags if meta_name(each) == name]


def meta_name(attributes: Attributes) -> str:
    name = attributes.get("name") or attributes.get("property") or attributes.get("http-equiv")
    return (name or "").strip().lower()


def _joined_names(texts: Iterable[str]) -> str:
    names = dict.fromkeys(
        text.strip().removeprefix("By ") if at else bylines.without_by(text)
        for at, text in enumerate(texts)
    )
    return "; ".join(name for name in names if name and not _NO_AUTHOR.search(name))


def _is_in_footer(node: LexborNode) -> bool:
    parent = node.parent
    while parent is not None and parent.tag != "body":
        if hints_of(name_of(parent)) & HINTS["footer"]:
            return True
        parent = parent.parent
    return False


def _first_date(texts: Iterator[str]) -> datetime | None:
    return next(filter(None, map(date_in_text, texts)), None)
