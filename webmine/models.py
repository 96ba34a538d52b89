"""The values that pass between the crawler, the store and the miners."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from webmine.urls.normalize import ID_BYTES, url_id
from webmine.utils.compression import zstd
from webmine.utils.text import encodable

UNDETERMINED = "und"
REMOVED = "removed"
LIST_SHARE = 0.5
"""A page with a greater ``teaser_share`` is a list of other pages."""

_COMPRESSOR = zstd.ZstdCompressor(1)
_LINKS_AS_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Link(NamedTuple):
    """All the links from one page to one URL."""

    url: str
    anchors: tuple[str, ...] = ()
    occurrences: int = 1
    nofollow: bool = False
    hreflang: str = ""


LinkFields = tuple[str, tuple[str, ...], int, bool, str]
"""A ``Link`` as a plain tuple, which is quicker to make and to pack."""


class SitemapEntry(NamedTuple):
    """A URL that a sitemap lists: a page or, in a sitemap index, another sitemap."""

    url: str
    is_sitemap: bool = False
    modified: datetime | None = None


@dataclass(slots=True)
class Fetch:
    """One answer from a server, or from an archive. The body has no content coding."""

    url: str
    status: int
    fetched_at: datetime
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""
    truncated: bool = False
    rendered: bool = False
    batch: str = ""

    def header(self, name: str) -> str | None:
        """Return the first value of the header with this lower-case name."""
        return next((value for key, value in self.headers if key.lower() == name), None)

    @property
    def content_type(self) -> str:
        """The Content-Type header, or "". Of several, the last comes first, as it overrules."""
        return ";".join(
            [value for key, value in self.headers[::-1] if key.lower() == "content-type"]
        )


class _WithMarkdown:
    """A slot outside a page's fields, which ``asdict``, ``repr`` and ``==`` leave alone."""

    __slots__ = ("_markdown",)

    _markdown: Callable[[Page], str]


@dataclass(slots=True)
class Page(_WithMarkdown):
    """The current version of a fetched and parsed URL."""

    url: str
    fetched_at: datetime
    title: str = ""
    text: str = ""
    """The main text, without menus and footers: one block a line."""
    full_text: str = ""
    content_type: str = "text/html"
    depth: int = 0
    date: datetime | None = None
    """When the document says that it was last changed, or else published."""
    encoding: str | None = None
    encoding_source: str | None = None
    language: str = UNDETERMINED
    language_confidence: float = 0.0
    duplicate_of: str | None = None
    canonical: str | None = None
    excluded: str | None = None
    """Why the page stays out of the index, duplicates aside: "noindex", "garbled" or "removed"."""
    noarchive: bool = False
    truncated: bool = False
    meta: dict[str, str] = field(default_factory=dict)
    """Meta tags, by lower-case name."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Stored with the page: seed metadata, and whatever users' pipelines add."""
    links: list[Link] = field(default_factory=list)
    pagerank: float | None = None
    headline: str = ""
    """The title without the site's name."""
    author: str = ""
    published: datetime | None = None
    description: str = ""
    license: str = ""
    """The URL or the name of the licence that the page states."""
    opted_out: bool = False
    """Whether the page reserves its text from AI training or from text and data mining."""
    headings: list[str] = field(default_factory=list)
    """The lines of the main text that are headings."""
    teaser_share: float = 0.0
    """How much of the main text presents other pages of the site, as that of an archive does."""
    tags: list[str] = field(default_factory=list)
    """The tags and categories that the page gives itself."""
    defined_terms: list[str] = field(default_factory=list)
    """What the entries of a reference or a glossary on the page are about."""

    @property
    def markdown(self) -> str:
        """The main text with its headings, lists, tables and code. It is made on each use."""
        if hasattr(self, "_markdown"):
            return self._markdown(self)
        return self.text.replace("\n", "\n\n")

    def with_markdown(self, make: Callable[[Page], str]) -> Page:
        """Say how ``markdown`` is made, and return the page."""
        self._markdown = make
        return self


def compress(data: bytes) -> bytes:
    return _COMPRESSOR.compress(data, _COMPRESSOR.FLUSH_FRAME)


def decompress(data: bytes) -> bytes:
    return zstd.decompress(data)


class PackedLinks(NamedTuple):
    """A page's links. The graph reads ``targets`` and ``nofollow`` as arrays."""

    links: bytes
    targets: bytes
    """Each link's URL id."""
    nofollow: bytes
    """One byte a link."""

    @classmethod
    def of(cls, links: Sequence[LinkFields], ids: Sequence[bytes] | None = None) -> PackedLinks:
        return cls(
            compress(_LINKS_AS_JSON(links).encode()),
            b"".join(ids or (url_id(url) for url, *_ in links)),
            bytes([link[3] for link in links]),
        )


def unpack_links(packed: bytes, places: Iterable[int] | None = None) -> list[Link]:
    """Return all the links, or those at these places."""
    rows = json.loads(data := decompress(packed))
    chosen = rows if places is None else map(rows.__getitem__, places)
    if b"\\ud" in data:
        # An anchor from a pipeline, or from the first release, may have a lone surrogate.
        chosen = ((url, map(encodable, anchors), *rest) for url, anchors, *rest in chosen)
    return [Link(url, tuple(anchors), *rest) for url, anchors, *rest in chosen]


def unpack_ids(targets: bytes) -> list[bytes]:
    return [targets[at : at + ID_BYTES] for at in range(0, len(targets), ID_BYTES)]
