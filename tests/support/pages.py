"""Puts pages straight into a crawl, for tests of what reads them."""

from datetime import UTC, datetime

from webmine.models import Link, Page
from webmine.store.pages import PageWrite, save_pages

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def make_page(url, text="", links=(), **values):
    links = [Link(link) if isinstance(link, str) else link for link in links]
    return Page(url, **{"fetched_at": NOON, "full_text": text} | values, text=text, links=links)


def store_pages(db, pages):
    save_pages(db, [PageWrite(page) for page in pages])
