"""The options and results of parsing."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from webmine.models import PackedLinks, SitemapEntry

MAX_TEXT_BYTES = 5_000_000
MAX_LINKS = 100_000
MAX_ANCHOR_CHARACTERS = 200

RawLink = tuple[str, str, bool, str]
"""The href as written, the anchor text, whether it is rel=nofollow, and its hreflang."""


@dataclass(slots=True)
class Parsed:
    """What a parser extracts from one body. Its links are not yet resolved."""

    title: str = ""
    text: str = ""
    """The main text, without menus and footers: one block a line."""
    full_text: str = ""
    content_type: str = ""
    links: list[RawLink] = field(default_factory=list)
    feeds: list[str] = field(default_factory=list)
    """The hrefs of the feeds that the page announces. They are among the links too."""
    base: str | None = None
    canonical: str | None = None
    redirect: str | None = None
    """The target of a refresh or script on a nearly empty page. It is among the links too."""
    noindex: bool = False
    nofollow: bool = False
    noarchive: bool = False
    nosnippet: bool = False
    garbled: bool = False
    encoding: str | None = None
    encoding_source: str | None = None
    date: datetime | None = None
    meta: dict[str, str] = field(default_factory=dict)
    headline: str = ""
    author: str = ""
    published: datetime | None = None
    description: str = ""
    license: str = ""
    opted_out: bool = False
    headings: list[str] = field(default_factory=list)
    """The lines of the main text that are headings."""
    teaser_share: float = 0.0
    tags: list[str] = field(default_factory=list)
    defined_terms: list[str] = field(default_factory=list)
    declared_language: str = ""

    def copy(self) -> Parsed:
        other = copy(self)
        other.links, other.feeds = self.links.copy(), self.feeds.copy()
        other.meta, other.headings = self.meta.copy(), self.headings.copy()
        other.tags, other.defined_terms = self.tags.copy(), self.defined_terms.copy()
        return other


class ParseOptions(NamedTuple):
    """The optional analyses that the enabled pipelines need."""

    language: bool
    sketch: bool


class ParseResult(NamedTuple):
    """What a parser process returns for one response: a page, a redirect or a failure."""

    body: bytes | None = None
    """Compressed, as it is stored."""
    failure: tuple[str, str] | None = None
    """The reason and detail, where the body is no page."""
    redirect: str | None = None
    page: dict[str, Any] = {}  # noqa: RUF012
    """Values for the fields of a ``Page``."""
    links: PackedLinks | None = None
    bad_links: int = 0
    signature: bytes | None = None
    """Changes when the title or the main text does."""
    fingerprint: int | None = None
    """A hash of the words that are not in the URL, for trap detection."""
    language: tuple[str, float] | None = None
    wanted_confidence: float = 0.0
    sketch: bytes | None = None
    sitemap: Sequence[SitemapEntry] = ()
    """The URLs that the body lists, if it is a sitemap."""
