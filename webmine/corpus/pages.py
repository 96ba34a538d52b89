"""Stored pages, read with the fields that an export needs."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from webmine.models import Page
from webmine.store.database import CrawlDb
from webmine.store.fetches import fetch_of_page
from webmine.store.pages import PageSelection, select_pages


def stored_pages(db: CrawlDb, selection: PageSelection, fields: Collection[str]) -> Iterator[Page]:
    if "markdown" not in fields:
        return select_pages(db, selection, fields)
    from webmine.parse.structure import markdown_of

    def markdown(page: Page) -> str:
        return markdown_of(page, fetch_of_page(db, page.url))

    return (page.with_markdown(markdown) for page in select_pages(db, selection, [*fields, "text"]))
