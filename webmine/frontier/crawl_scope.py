"""Decides whether a URL belongs in the crawl, and if not, why."""

from __future__ import annotations

from collections.abc import Iterable

from webmine.config import Config
from webmine.frontier.outcome import Failure
from webmine.frontier.url_record import UrlRecord
from webmine.urls import cms_rules
from webmine.urls.normalize import host_of
from webmine.urls.rules import UrlRules, uses_cms_rules
from webmine.urls.scope import SeedScope

NOFOLLOW = "nofollow"
TOO_DEEP = "too-deep"
OUT_OF_SCOPE = "out-of-scope"


class CrawlScope:
    """The seeds' scope, the URL rules and the depth limit, as one check."""

    def __init__(self, config: Config) -> None:
        self.rules = UrlRules(config)
        self.max_depth: int | None = config["WEBMINE_MAX_DEPTH"]
        if self.max_depth is None:
            self.max_depth = int(config.get("DEPTH_LIMIT", 0)) or None
        self._kind: str = config["WEBMINE_SCOPE"]
        self._max_redirects: int = config["REDIRECT_MAX_TIMES"]
        self._skips_feeds = uses_cms_rules(config)
        self._scope = SeedScope(self._kind)

    @property
    def signature(self) -> str:
        """Changes with anything, seeds aside, that could change a verdict."""
        return repr((self._kind, self.max_depth, self._max_redirects, self.rules.fingerprint))

    def add_seeds(self, urls: Iterable[str]) -> None:
        for url in urls:
            self._scope.add(url)

    def covers(self, url: str) -> bool:
        return self._scope.allows(url)

    def not_followed(self, url: str) -> Failure:
        """Say why a URL is skipped that only links marked nofollow lead to."""
        if self._skips_feeds and cms_rules.is_feed_address(url):
            return Failure(NOFOLLOW, f"a feed of comments or of one listing ({cms_rules.SETTING})")
        return Failure(NOFOLLOW, "no link allows it")

    def rejection(self, record: UrlRecord) -> Failure | None:
        if record.given:
            return None
        source = record.found_on
        if record.url.startswith("file:") and source and not source.startswith("file:"):
            return Failure(OUT_OF_SCOPE, "a page on the web cannot lead to a local file")
        if len(record.via or ()) > self._max_redirects:
            return Failure("too-many-redirects", f"more than {self._max_redirects} in a row")
        # A host's own sitemap is read even where the scope or the rules cover only a part of it.
        is_own_sitemap = record.sitemap and source and host_of(source) == host_of(record.url)
        if is_own_sitemap and (self._scope.has_site(record.url) or self.covers(record.url)):
            return None
        if not self._scope.allows(record.url):
            return Failure(OUT_OF_SCOPE, f"the scope is {self._kind!r}")
        if rule := self.rules.rejection(record.url):
            return Failure("filtered", rule)
        if self.max_depth is not None and record.depth > self.max_depth:
            return Failure(TOO_DEEP, f"the depth limit is {self.max_depth}")
        return None
