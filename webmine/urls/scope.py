"""Which URLs belong to a crawl, judged by its seeds."""

from __future__ import annotations

import re

from webmine.urls.domains import registered_domain
from webmine.urls.normalize import host_of, normal_form

_WEB = ("http://", "https://")
_TREES = ("file://", "ftp://")
# A file system would read these as a separator or a line end, and so leave the seed's folder.
_DISGUISED = re.compile("%(2F|00)|^ftp.*%(5C|0A|0D)")


class SeedScope:
    """The folders, hosts or domains that the seeds bring into a crawl.

    *kind* is "prefix", "host", "domain" or "any". http and https count as one site.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._sites: set[str] = set()
        self._folders: set[str] = set()

    def add(self, seed_url: str) -> None:
        if self.kind == "prefix" or seed_url.startswith(_TREES):
            self._folders.add(_place(seed_url).rpartition("/")[0])
        if self.kind != "any" and seed_url.startswith(_WEB):
            self._sites.add(self._site(seed_url))

    def allows(self, url: str) -> bool:
        """Say whether a URL is in scope. Files and FTP must be under a seed's folder."""
        if url.startswith(_WEB):
            return self._under_a_seed(_place(url)) if self.kind == "prefix" else self.has_site(url)
        if not url.startswith(_TREES):
            return False
        place = _place(url)
        return not _DISGUISED.search(place) and self._under_a_seed(place)

    def has_site(self, url: str) -> bool:
        """Say whether a URL is on a web site that is in scope, wholly or in part."""
        return url.startswith(_WEB) and (self.kind == "any" or self._site(url) in self._sites)

    def _site(self, url: str) -> str:
        return registered_domain(host_of(url)) if self.kind == "domain" else host_of(url)

    def _under_a_seed(self, place: str) -> bool:
        while place and place not in self._folders:
            place = place.rpartition("/")[0]
        return bool(place)


def _place(url: str) -> str:
    path = normal_form(url).partition("#")[0].partition("?")[0]
    return "http" + path[5:] if path.startswith("https") else path
