"""Which crawls the site serves, and who may see more than those."""

from __future__ import annotations

import ipaddress
import logging
import threading
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import urlsplit

from flask import current_app, request
from werkzeug.exceptions import NotFound

from webmine.config import Config
from webmine.errors import UsageError
from webmine.search import Searcher
from webmine.search.follower import follow
from webmine.search.suggestions import Suggester
from webmine.store.database import CrawlDb, all_databases, crawl_names, is_crawl, open_database
from webmine.store.metadata import is_behind_login
from webmine.store.seeds import seed_urls
from webmine.web.query_log import QueryLog

logger = logging.getLogger(__name__)

_FOLLOW_SECONDS = 2
_SEEDS_READ = 1000
_BEHIND_LOGIN = (
    "Warning: crawl %r was made behind a login, and all who reach this site can read its pages: "
    "put a login in front of the site, or serve it on 127.0.0.1."
)


class Site:
    """The search site's configuration: the crawls that it serves and what visitors may see."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.title: str = config["WEBMINE_SITE_TITLE"]
        self._url: str | None = config["WEBMINE_SITE_URL"]
        if self._url and not self._url.startswith(("http://", "https://")):
            raise UsageError("WEBMINE_SITE_URL must start with http:// or https://.")
        self._on_loopback = _is_loopback(config["WEBMINE_SERVE_HOST"])
        self._is_public = bool(self._url) or not self._on_loopback
        status, admin = config["WEBMINE_SITE_STATUS"], config["WEBMINE_SITE_ADMIN"]
        self.shows_status: bool = not self._is_public if status is None else status
        self.shows_admin: bool = not self._is_public if admin is None else admin
        self.shows_tools: bool = config["WEBMINE_SITE_TOOLS"]
        self.query_log = QueryLog()
        self._named = split_names([config["WEBMINE_CRAWL"]])
        self._searchers = lru_cache(maxsize=32)(self._open)
        self._followed: tuple[str, ...] = ()

    def check(self) -> None:
        """Start the database, and refuse a crawl that was asked for and does not exist."""
        crawl_names(self.config)
        if "WEBMINE_CRAWL" in self.config.chosen or not self.shows_status:
            # An empty --name is refused here too.
            for name in self._named or [""]:
                open_database(self.config, name)
        if self._is_public:
            for name in sorted(set(self.visible()) & set(crawl_names(self.config))):
                if is_behind_login(self.database(name)):
                    logger.warning(_BEHIND_LOGIN, name)

    def follow_crawls(self) -> None:
        """Keep the served crawls' indexes up to date in the background, so no visitor waits."""

        def ranked() -> None:
            if set(names := tuple(self._served())) <= set(crawl_names(self.config)):
                searcher = self._searchers(names, True)[0]
                searcher.catch_up()
                searcher.has_vectors()  # Loads them, and the model.
                self._followed = names
            else:
                self._followed = ()

        def suggestions() -> None:
            if self._followed:
                self.suggester().catch_up()

        for work, seconds in ((ranked, _FOLLOW_SECONDS), (suggestions, 5 * _FOLLOW_SECONDS)):
            arguments = (work, seconds, logger.warning)
            threading.Thread(target=follow, args=arguments, daemon=True).start()

    def visible(self) -> list[str]:
        return crawl_names(self.config) if self.shows_status else self._named

    def crawls(self, requested: Sequence[str] = ()) -> list[str]:
        """Return the crawls that a request is about: those asked for, else the served ones."""
        if not requested:
            return self._served()
        others = [name for name in requested if name not in self._named]
        if others and (unknown := set(others) - set(self.visible())):
            raise NotFound(f"There is no crawl named {min(unknown)[:50]!r} here.")
        return list(requested)

    def _served(self) -> list[str]:
        if "WEBMINE_CRAWL" in self.config.chosen or not self.shows_status:
            return self._named
        dbs = all_databases(self.config)
        if any(db.name == self._named[0] for db in dbs):
            return self._named
        # One that is being made or deleted must not take the search of the others down.
        return [db.name for db in dbs if is_crawl(db)] or self._named

    def searcher(self, requested: Sequence[str] = ()) -> Searcher:
        return self._opened(requested)[0]

    def suggester(self, requested: Sequence[str] = ()) -> Suggester:
        return self._opened(requested)[1]

    def _opened(self, requested: Sequence[str]) -> tuple[Searcher, Suggester]:
        names = tuple(self.crawls(requested)) if requested or not self._followed else self._followed
        return self._searchers(names, names == self._followed)

    def _open(self, names: tuple[str, ...], is_followed: bool) -> tuple[Searcher, Suggester]:
        searcher = Searcher(self.config, names, follow=not is_followed)
        return searcher, Suggester(self.config, searcher)

    def database(self, name: str) -> CrawlDb:
        return open_database(self.config, name)

    def absolute(self, address: str) -> str:
        return f"{(self._url or request.url_root).rstrip('/')}/{address}"

    def require_tools(self) -> None:
        if not self.shows_tools:
            raise NotFound("This site shows no explanations or anchors.")

    def is_crawled_origin(self, origin: str) -> bool:
        """Say whether a seed is at this origin. A private site trusts only this machine's."""
        seeds = (url for db in self.searcher().dbs for url in seed_urls(db, _SEEDS_READ))
        return any(url.startswith(f"{origin}/") for url in seeds) and (
            self._is_public or _is_loopback(urlsplit(origin).hostname or "?")
        )

    def answers_to(self, host: str) -> bool:
        """Say whether a Host header is accepted. On loopback, this prevents DNS rebinding."""
        if not self._on_loopback:
            return True
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return _is_loopback(name) or name == urlsplit(self._url or "").hostname


def current_site() -> Site:
    site: Site = current_app.extensions["webmine"]
    return site


def split_names(values: Sequence[str]) -> list[str]:
    names = (name.strip().lower() for value in values for name in value.split(","))
    return list(dict.fromkeys(filter(None, names)))


@lru_cache(maxsize=64)
def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return not host or host.lower().rpartition(".")[2] == "localhost"
