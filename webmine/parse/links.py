"""Turns a page's hrefs into its links: resolved, normalised, and one for each URL."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from webmine.models import LinkFields, PackedLinks
from webmine.parse.results import MAX_ANCHOR_CHARACTERS, Parsed
from webmine.urls.actions import is_labelled_action, skips_actions
from webmine.urls.cms_rules import SOURCE_SUFFIXES, is_source_link, minor_feeds, sorted_views
from webmine.urls.normalize import ROUTE_MARKS, SCHEMES, resolve, resolve_page, url_id
from webmine.urls.rules import UrlRules, uses_cms_rules

MAX_HREF_CHARACTERS = 16_384
MAX_ANCHORS = 4
# With both texts at their limit, a page still fits one MongoDB document.
MAX_PACKED_BYTES = 5_000_000

_CACHED_HREFS = 30_000
_LONGEST_CACHED = 500
_MAX_FEEDS = 20
_BAD = ("", b"")


class LinkReader:
    """Resolves, normalises and merges the outlinks of parsed pages."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._normalize = UrlRules(config).normalize
        self._keeps_routes: bool = config["WEBMINE_RENDER"] != "never"
        self._uses_cms_rules = uses_cms_rules(config)
        self._skips_actions = skips_actions(config)
        # A site's pages repeat the same menus, so most hrefs have been resolved before.
        self._cached = lru_cache(_CACHED_HREFS)(self._target)

    def base_of(self, parsed: Parsed, url: str) -> str:
        url = url.partition("#")[0]
        try:
            base = resolve(parsed.base, url) if parsed.base else url
        except ValueError:
            return url
        return base if base.startswith(SCHEMES) else url

    def url_of(self, href: str | None, base: str) -> str | None:
        target = self._target(href, base) if href else None
        return (target[0] or None) if target else None

    def read(self, parsed: Parsed, base: str) -> tuple[PackedLinks, int]:
        """Return the links, and the number of invalid hrefs."""
        folder = base.partition("?")[0].rpartition("/")[0] + "/"
        found: dict[bytes, LinkFields] = {}
        bad = 0
        for written, anchor, nofollow, hreflang in parsed.links:
            href, jump, fragment = written.partition("#")
            if jump and self._keeps_routes and (jump + fragment).startswith(ROUTE_MARKS):
                href = written
            elif jump and not href:
                continue
            if href[:1] > " " and href[0] not in "?#" and len(href) <= _LONGEST_CACHED:
                target = self._cached(href, folder)
            else:
                target = self._target(href, base)
            if target is None:
                continue
            if target is _BAD:
                bad += 1
                continue
            url, target_id = target
            anchor = anchor[:MAX_ANCHOR_CHARACTERS]
            nofollow = nofollow or parsed.nofollow
            if (link := found.get(target_id)) is None:
                found[target_id] = url, (anchor,) if anchor else (), 1, nofollow, hreflang
                continue
            url, anchors, count, none_followed, language = link
            if anchor and len(anchors) < MAX_ANCHORS and anchor not in anchors:
                anchors += (anchor,)
            nofollow = none_followed and nofollow
            found[target_id] = url, anchors, count + 1, nofollow, language or hreflang
        for target_id in self._unwanted(parsed, base, found):
            url, anchors, count, _, language = found[target_id]
            found[target_id] = url, anchors, count, True, language
        return _packed(list(found.values()), list(found)), bad

    def _unwanted(self, parsed: Parsed, base: str, found: Mapping[bytes, LinkFields]) -> set[bytes]:
        """Return the links that only their page shows to be its source or feed, to sort or act."""
        ids: set[bytes] = set()
        if self._uses_cms_rules:
            ids.update(map(url_id, sorted_views(base, [link[0] for link in found.values()])))
            files = [link for link in found.values() if link[0].endswith(SOURCE_SUFFIXES)]
            ids.update(url_id(link[0]) for link in files if is_source_link(base, *link[:2]))
        if self._uses_cms_rules and parsed.feeds:
            feeds = [url for href in parsed.feeds[:_MAX_FEEDS] if (url := self.url_of(href, base))]
            ids.update(map(url_id, minor_feeds(feeds)))
        if self._skips_actions:
            ids.update(key for key, link in found.items() if is_labelled_action(*link[:2]))
        return ids & found.keys()

    def _target(self, href: str, base: str) -> tuple[str, bytes] | None:
        """Return an href's URL and id; None if its scheme is not crawled, such as mailto:."""
        if len(href) > MAX_HREF_CHARACTERS:
            return None if href.lstrip().startswith(("data:", "javascript:")) else _BAD
        try:
            url = resolve_page(href, base)
        except ValueError:
            return _BAD
        if not url.startswith(SCHEMES):
            return None
        url = self._normalize(url)
        return url, url_id(url)


def _packed(links: list[LinkFields], ids: list[bytes]) -> PackedLinks:
    packed = PackedLinks.of(links, ids)
    if sum(map(len, packed)) <= MAX_PACKED_BYTES:
        return packed
    return _packed(links[: len(links) // 2], ids[: len(ids) // 2])
