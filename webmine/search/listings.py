"""Tells the pages that only present others: archives, feeds and directory listings."""

from __future__ import annotations

import re

from webmine.models import LIST_SHARE, Page
from webmine.search.labels import type_name
from webmine.urls.cms_rules import (
    is_archive_address,
    is_manual_listing_address,
    is_wiki_listing_address,
)

_CADDY_LISTING = re.compile(r"/.*\n\d+ director(?:y|ies) \d+ files?\b")
# In characters. A tag's page with more to show may be just what a visitor wants.
_BARE_ARCHIVE = 200


def is_teaser_list(page: Page) -> bool:
    return page.teaser_share > LIST_SHARE


def is_listing(page: Page) -> bool:
    """Tell a feed or a bare listing, which only repeats names that other pages explain."""
    if is_teaser_list(page) and len(page.text) < _BARE_ARCHIVE and is_archive_address(page.url):
        return True
    is_jsdoc_source = page.url.endswith(".js.html") and "Source: " in page.title
    if is_jsdoc_source or is_manual_listing_address(page.url) or is_wiki_listing_address(page.url):
        return True
    is_folder = page.url.endswith("/") and not page.url.startswith("http")
    is_feed = type_name(page.content_type) in ("rss", "atom", "rdf", "feed")
    is_index = page.title.startswith(("Index of /", "Directory listing for /"))
    return is_folder or is_feed or is_index or _CADDY_LISTING.match(page.text) is not None


def is_list_page(page: Page) -> bool:
    """Tell a page of either kind that presents others: with teasers, or by name alone."""
    return is_teaser_list(page) or is_listing(page)
