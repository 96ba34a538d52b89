"""Turns a page's hrefs into its links: resolved, normalised, and one for each URL."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from webmine.models import Link, PackedLinks
from webmine.parse.results import MAX_ANCHOR_CHARACTERS, Parsed
from webmine.urls.normalize import SCHEMES, resolve, url_id

MAX_HREF_CHARACTERS = 16_384
MAX_ANCHORS = 4
# With both texts at their limit, a page still fits one MongoDB document.
MAX_PACKED_BYTES = 5_000_000

_CACHED_HREFS = 30_000
_LONGEST_CACHED = 500
_BAD = ("", b"")


class LinkReader:
    """Resolves, normalises and merges the outlinks of parsed pages."""

    def __init__(self, normalize: Callable[[str], str]) -> None:
        self._normalize = normalize
        # A site's pages repeat the same menus, so most hrefs have been resolved before.
        self._cached = lru_cache(_CACHED_HREFS)(self._target)

    def base_of(self, parsed: Parsed, url: str) -> str:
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
        found: dict[bytes, Link] = {}
        bad = 0
        for written, anchor, nofollow, hreflang in parsed.links:
            href, jump, _ = written.partition("#")
            if jump and not href:
                continue
            if href[:1] > " " and href[0] != "?" and len(href) <= _LONGEST_CACHED:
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
                found[target_id] = Link(url, (anchor,) if anchor else (), 1, nofollow, hreflang)
                continue
            url, anchors, count, none_followed, language = link
            if anchor and len(anchors) < MAX_ANCHORS and anchor not in anchors:
                anchors += (anchor,)
            found[target_id] = Link(
                url, anchors, count + 1, none_followed and nofollow, language or hreflang
            )
        return _packed(list(found.values()), list(found)), bad

    def _target(self, href: str, base: str) -> tuple[str, bytes] | None:
        """Return an href's URL and id; None if its scheme is not crawled, such as mailto:."""
        if len(href) > MAX_HREF_CHARACTERS:
            return None if href.lstrip().startswith(("data:", "javascript:")) else _BAD
        try:
            url = resolve(href, base)
        except ValueError:
            return _BAD
        if not url.startswith(SCHEMES):
            return None
        url = self._normalize(url)
        return url, url_id(url)


def _packed(links: list[Link], ids: list[bytes]) -> PackedLinks:
    packed = PackedLinks.of(links, ids)
    if sum(map(len, packed)) <= MAX_PACKED_BYTES:
        return packed
    return _packed(links[: len(links) // 2], ids[: len(ids) // 2])
