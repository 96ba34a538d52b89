"""A page as a Scrapy item."""

from __future__ import annotations

from contextlib import suppress

from webmine.crawl.visit import Visit
from webmine.models import Link, PackedLinks, Page, unpack_links
from webmine.urls.normalize import SCHEMES, resolve, url_id


class PageItem(Page):
    """A ``Page`` on its way to the store. What a pipeline changes in it is stored."""

    __slots__ = ("_links", "visit")

    _links: list[Link] | None
    visit: Visit

    @classmethod
    def of(cls, visit: Visit) -> PageItem:
        record, fetch = visit.record, visit.fetch
        assert fetch
        item = cls(record.url, fetch.fetched_at, depth=record.depth, truncated=fetch.truncated)
        item.fields.update(record.metadata or ())
        item.visit, item._links = visit, None
        item.with_markdown(_markdown)
        return item

    @property
    def links(self) -> list[Link]:
        """Unpacked on first use, which most crawls never make."""
        if self._links is None:
            packed = self.visit.outcome.links
            if packed is None:
                return []
            self._links = unpack_links(packed.links)
        return self._links

    @links.setter
    def links(self, links: list[Link]) -> None:
        self._links = links

    def packed_links(self) -> PackedLinks | None:
        return self.visit.outcome.links if self._links is None else _packed(self._links, self.url)


def _markdown(page: Page) -> str:
    from webmine.parse.structure import markdown_of

    assert isinstance(page, PageItem)
    return markdown_of(page, page.visit.fetch)


def _packed(links: list[Link], base: str) -> PackedLinks:
    """A pipeline writes links as a page does: relative, with a fragment, or not valid at all."""
    found: dict[bytes, Link] = {}
    for link in links:
        with suppress(ValueError):
            if (url := resolve(link.url, base)).startswith(SCHEMES):
                found.setdefault(url_id(url), link._replace(url=url))
    return PackedLinks.of(list(found.values()), list(found))
