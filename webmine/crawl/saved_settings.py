"""The settings that a crawl saves, for the runs and commands that go on without seeds."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Mapping
from typing import Any

from webmine import settings
from webmine.config import DEFAULTS, PATH_SUFFIXES, Config, is_setting
from webmine.crawl.saved_login import remember_login, save_login
from webmine.store.database import CrawlDb
from webmine.store.health import is_watched
from webmine.store.index_state import request_fields
from webmine.store.metadata import (
    GRAPH_SETTINGS,
    first_format,
    is_behind_login,
    saved_settings,
    set_saved_settings,
    withheld_settings,
)
from webmine.store.seeds import has_seeds
from webmine.store.urls import forget_validators
from webmine.utils.files import user_path

logger = logging.getLogger(__name__)

_TOPICS = (
    *(settings.crawl, settings.politeness, settings.fetch),
    *(settings.content, settings.mining, settings.nutch),
)
_OF_PARSING = (
    *("WEBMINE_PARSE", "WEBMINE_TEXT_", "WEBMINE_IGNORE_ROBOTS_META", "WEBMINE_LANGUAGE_MODEL"),
    *("ITEM_PIPELINES", "FILES_", "IMAGES_", "MEDIA_"),
)
# Users change these to get pages that they lack, which a "not modified" would not bring.
_OF_FINDING = ("WEBMINE_IGNORE_ROBOTS_META", "WEBMINE_CMS_RULES", "WEBMINE_PARSERS")
_OF_ONE_RUN = (
    *("WEBMINE_CRAWL", "WEBMINE_CONFIG", "WEBMINE_REFRESH", "WEBMINE_INDEX"),
    "WEBMINE_ACCEPT_LOSSES",
)
# The duplicates' rule is stored with their bands, and `webmine dedup` changes it there.
_STORED_APART = ("WEBMINE_DUPLICATE_THRESHOLD", "WEBMINE_DUPLICATE_EXACT")
_PUBLIC_HEADER = re.compile(r"accept(-\w+)?|cache-control|from|user-agent", re.I)
_OWN = {key for topic in _TOPICS for key in topic.__annotations__} - {*_OF_ONE_RUN, *_STORED_APART}
# The other settings of the graph and of workers describe the machine.
_OWN |= {*GRAPH_SETTINGS, "WEBMINE_PARSE_SECONDS", "WEBMINE_PARSE_MB"}
# Scrapy's settings that say where one process writes or how it runs, and not what the crawl does.
_OF_ONE_PROCESS = re.compile(
    r"LOG_|LOGSTATS_|FEED_|FEEDS$|STATS_|STATSMAILER_|JOBDIR|TELNET|REMOTE_CONTROL|CLOSESPIDER"
    r"|MEMUSAGE|TWISTED|ASYNCIO|BOT_NAME|SPIDER_MODULES|NEWSPIDER|COMMANDS|DOWNLOAD_BIND|WEBMINE_"
)
_SECRET_NAME = re.compile(
    r"^LOGIN|_LOGINS?$|PASS|PWD|SECRET|TOKEN|KEY|AUTH|CREDENTIAL|COOKIE|HEADER|DSN|WEBHOOK"
)
_SECRET_VALUE = re.compile(r'://[^/\s"]*@|(pass|pwd|secret|token|key)\w*("\s*:|=)', re.I)


def save_settings(db: CrawlDb, config: Config, *, afresh: bool = False) -> None:
    """Unless the crawl is set up *afresh*, a secret that this run lacks is still wanted."""
    chosen, withheld = _savable(db, config)
    _warn_of_changes(db, chosen)
    withheld += () if afresh else _missing_secrets(db, config)
    usual = DEFAULTS | _crawl_defaults(db)
    before, now = usual | saved_settings(db), usual | chosen
    if renders_more(db, config) or any(before[key] != now[key] for key in _OF_FINDING):
        forget_validators(db)
    set_saved_settings(db, chosen, withheld, config["WEBMINE_MAX_PAGES"])
    remember_login(db, config)
    save_login(db, config)
    if config["WEBMINE_SEMANTIC"]:
        _request_vectors(db, config)
    if "WEBMINE_FIELDS" in config.chosen:
        # Another worker or a later command may be the one that indexes.
        request_fields(db, config["WEBMINE_FIELDS"])


def save_parsing_settings(db: CrawlDb, config: Config) -> None:
    """Keep what ``parse --all`` has applied, or later fetches would undo it page by page."""
    given, secrets = _savable(db, config)
    chosen = saved_settings(db) | {key: given[key] for key in filter(_is_for_parsing, given)}
    withheld = {*withheld_settings(db), *filter(_is_for_parsing, secrets)}
    _warn_of_changes(db, chosen)
    set_saved_settings(db, chosen, sorted(withheld), chosen.get("WEBMINE_MAX_PAGES"))


def _is_for_parsing(key: str) -> bool:
    """A name that neither webmine nor Scrapy knows may be a pipeline's."""
    return key.startswith(_OF_PARSING) or not is_setting(key)


def renders_more(db: CrawlDb, config: Config) -> bool:
    """If so, "not modified" no longer says that the stored page is the one to have."""
    before = (DEFAULTS | saved_settings(db))["WEBMINE_RENDER"]
    return before not in (now := config["WEBMINE_RENDER"], "always") and now != "never"


def _request_vectors(db: CrawlDb, config: Config) -> None:
    """The vectors remember their settings, but there are none until a run has ended."""
    from webmine.search.semantic.model import chosen_settings
    from webmine.store.vectors import set_requested, vector_state

    if not vector_state(db):
        set_requested(db, chosen_settings(config, None))


def with_crawl_defaults(db: CrawlDb, config: Config) -> Config:
    return Config(_crawl_defaults(db) | config.chosen)


def with_saved_settings(db: CrawlDb, config: Config) -> Config:
    """A Nutch configuration replaces a saved one as a whole. The crawl's other settings stay."""
    saved, is_nutch = saved_settings(db), _has_nutch_conf(config)
    if is_nutch and _has_nutch_conf(saved):
        from webmine.config.nutch import NUTCH_SETTINGS

        saved = {key: value for key, value in saved.items() if key not in NUTCH_SETTINGS}
    chosen = _crawl_defaults(db) | saved | config.chosen
    if is_nutch or not chosen.get("WEBMINE_NUTCH_CONF"):
        return Config(chosen)
    # The proxy and the headers of a saved conf folder are not stored, so it is read again.
    loaded = Config.load(chosen).chosen
    if "WEBMINE_FIELDS" not in chosen:
        # The index remembers its fields, and the user may have replaced the folder's.
        loaded.pop("WEBMINE_FIELDS", None)
    return Config(loaded)


def _has_nutch_conf(values: Mapping[str, Any]) -> bool:
    return bool(values.get("WEBMINE_NUTCH_CONF") or values.get("WEBMINE_NUTCH_PROPERTIES"))


def keeping_duplicate_rule(db: CrawlDb, config: Config) -> Config:
    """Return the settings without a rule for duplicates. A crawl that has none yet takes it."""
    from webmine.dedup.online import chosen_params, stored_params

    if config.chosen.keys().isdisjoint(_STORED_APART):
        return config
    stored = stored_params(db, config)
    wanted = chosen_params(config, stored)
    if (wanted.threshold, wanted.exact) != (stored.threshold, stored.exact):
        logger.warning("The crawl keeps its rule for duplicates: `webmine dedup` changes it.")
    return Config({key: value for key, value in config.chosen.items() if key not in _STORED_APART})


def _warn_of_changes(db: CrawlDb, now: Mapping[str, Any]) -> None:
    if not has_seeds(db):
        return
    before = saved_settings(db)
    usual = DEFAULTS | _crawl_defaults(db)
    # Giving a new page limit is the usual way to go on.
    expected = now.keys() & {"WEBMINE_MAX_PAGES"}
    changes = [
        f"{key} from {_shown(old)} to {_shown(new)}"
        for key in sorted((before.keys() | now.keys()) - expected)
        if (old := before.get(key, usual.get(key))) != (new := now.get(key, usual.get(key)))
    ]
    if changes:
        logger.warning(
            "This run changes the crawl's saved settings, for later runs too: %s. "
            "`webmine refresh URL` fetches a page and changes none.",
            "; ".join(changes),
        )
        if is_watched(db):
            logger.warning("The running --watch keeps its own settings: restart it with these.")


def warn_of_missing_secrets(db: CrawlDb, config: Config) -> None:
    if missing := _missing_secrets(db, config):
        logger.warning(
            "An earlier run had %s. Secrets are not saved: give them again, or give them empty.",
            ", ".join(missing),
        )


def _missing_secrets(db: CrawlDb, config: Config) -> list[str]:
    return [key for key in withheld_settings(db) if key not in config.chosen]


def _crawl_defaults(db: CrawlDb) -> dict[str, Any]:
    """Return the defaults that follow from the crawl's past."""
    # Rules that came after format 1 would stop the refresh of pages that such a crawl holds.
    older = {"WEBMINE_CMS_RULES": False} if first_format(db) == 1 else {}
    return older | ({"WEBMINE_ACTION_RULES": True} if is_behind_login(db) else {})


def _savable(db: CrawlDb, config: Config) -> tuple[dict[str, Any], list[str]]:
    """Return the settings to save, and the names of those that are left out as secrets."""
    chosen, withheld = {}, []
    usual = _crawl_defaults(db).items()
    for key, value in config.chosen.items():
        if (key, value) in usual or (key not in _OWN and _OF_ONE_PROCESS.match(key)):
            continue
        text = json.dumps(_plain(_absolute(key, value)), default=str)
        if not _is_secret(config, key, text):
            chosen[key] = json.loads(text)
        elif value:
            withheld.append(key)
    return chosen, withheld


def _is_secret(config: Config, key: str, text: str) -> bool:
    if key == "DEFAULT_REQUEST_HEADERS":
        from webmine.config.nutch import without_conf

        is_public = config[key] and all(map(_PUBLIC_HEADER.fullmatch, config[key]))
        # A saved copy would hide an edit in a Nutch conf folder.
        has_folder = bool(config["WEBMINE_NUTCH_CONF"])
        return not is_public or (has_folder and key not in without_conf(config.chosen))
    if key in DEFAULTS:
        return key in settings.fetch.secret_settings
    return bool(_SECRET_NAME.search(key) or _SECRET_VALUE.search(text))


def _plain(value: Any) -> Any:
    """Scrapy takes a class or function wherever it takes an import path."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(each) for each in value]
    return f"{value.__module__}.{value.__qualname__}" if hasattr(value, "__qualname__") else value


def _absolute(key: str, value: Any) -> Any:
    if not (value and key in _OWN and key.endswith(PATH_SUFFIXES)):
        return value
    if isinstance(value, list):
        return [_absolute(key, each) for each in value]
    return str(user_path(value).absolute())


def _shown(value: Any) -> str:
    return "unset" if value is None else json.dumps(value)[:200]
