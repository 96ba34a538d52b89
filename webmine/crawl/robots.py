"""What each origin's robots.txt said, and how its answer is read (RFC 9309)."""

from __future__ import annotations

import logging
import re
import time
from contextlib import suppress
from dataclasses import dataclass

from webmine.config import Config
from webmine.frontier.outcome import Failure
from webmine.parse.sitemaps import SitemapEntry
from webmine.urls.normalize import origin_of, resolve
from webmine.urls.robots import RobotsRules, agent_names

logger = logging.getLogger(__name__)

MAX_REDIRECTS = 5
_MAX_SITEMAPS = 1000
_HTML = re.compile(rb"\W*<(!doctype|html|head|body)", re.I)


@dataclass(slots=True)
class Robots:
    """One origin's robots.txt."""

    rules: RobotsRules
    expires: float
    failure: Failure | None = None
    """Why the origin cannot be asked at all, such as a bad certificate."""
    used: bool = False


def robots_url(url: str) -> str:
    return f"{origin_of(url)}/robots.txt"


class RobotsCache:
    """The rules of recently used origins, each kept for WEBMINE_ROBOTS_SECONDS."""

    def __init__(self, config: Config) -> None:
        self._obeyed: bool = config["ROBOTSTXT_OBEY"]
        self._agents = agent_names(config)
        self._seconds: float = config["WEBMINE_ROBOTS_SECONDS"]
        self._capacity: int = 4 * config["WEBMINE_ACTIVE_HOSTS"] + 100
        self._known: dict[str, Robots] = {}
        self._no_rules = Robots(RobotsRules(b"", self._agents), 0)

    def get(self, url: str) -> Robots | None:
        """Return None where robots.txt must be fetched first."""
        if not (self._obeyed and url.startswith("http")):
            return self._no_rules
        robots = self._known.pop(key := robots_url(url), None)
        # Fresh rules serve at least once, however long the pause after their fetch.
        if robots is None or (robots.used and robots.expires < time.monotonic()):
            return None
        robots.used = True
        self._known[key] = robots
        return robots

    def put(self, url: str, body: bytes = b"", failure: Failure | None = None) -> Robots:
        if _HTML.match(body):
            logger.warning("%s is an HTML page; any valid rules in it are obeyed.", url)
        robots = Robots(RobotsRules(body, self._agents), time.monotonic() + self._seconds, failure)
        self._known[url] = robots
        if len(self._known) > self._capacity:
            del self._known[next(iter(self._known))]
        return robots

    def forget(self, url: str) -> None:
        self._known.pop(robots_url(url), None)


def sitemaps_in(rules: RobotsRules, url: str) -> list[SitemapEntry]:
    found = []
    for written in rules.sitemaps[:_MAX_SITEMAPS]:
        with suppress(ValueError):
            found.append(SitemapEntry(resolve(written, url), is_sitemap=True))
    return found
