"""A crawl remembers the settings that shaped it, for the commands that go on without seeds."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from webmine import settings
from webmine.config import PATH_SUFFIXES, Config
from webmine.store.database import CrawlDb
from webmine.store.metadata import saved_settings, set_saved_settings

_TOPICS = (
    *(settings.crawl, settings.politeness, settings.fetch),
    *(settings.content, settings.mining, settings.nutch),
)
_OF_ONE_RUN = ("WEBMINE_CRAWL", "WEBMINE_CONFIG", "WEBMINE_REFRESH", "WEBMINE_INDEX")
# The duplicates' rule is stored with their bands, and `webmine dedup` changes it there.
_STORED_APART = ("WEBMINE_DUPLICATE_THRESHOLD", "WEBMINE_DUPLICATE_EXACT")
_SECRET = (*settings.fetch.secret_settings, "DEFAULT_REQUEST_HEADERS")
_REMEMBERED = {key for topic in _TOPICS for key in topic.__annotations__} - {
    *_OF_ONE_RUN,
    *_STORED_APART,
    *_SECRET,
}


def save_settings(db: CrawlDb, config: Config) -> None:
    chosen = {k: _absolute(k, value) for k, value in config.chosen.items() if k in _REMEMBERED}
    set_saved_settings(db, chosen, config["WEBMINE_MAX_PAGES"])


def with_saved_settings(db: CrawlDb, config: Config) -> Config:
    """A Nutch configuration is complete in itself, and so inherits nothing."""
    if config["WEBMINE_NUTCH_CONF"] or config["WEBMINE_NUTCH_PROPERTIES"]:
        return config
    chosen = saved_settings(db) | config.chosen
    # The proxy and the headers of a remembered conf folder are not stored, so it is read again.
    return Config.load(chosen) if chosen.get("WEBMINE_NUTCH_CONF") else Config(chosen)


def _absolute(key: str, value: Any) -> Any:
    if not (value and key.endswith(PATH_SUFFIXES)):
        return value
    if isinstance(value, list):
        return [_absolute(key, each) for each in value]
    return str(Path(value).expanduser().absolute())
