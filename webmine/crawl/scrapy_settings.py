"""Carries settings between webmine's ``Config`` and Scrapy's ``Settings``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webmine.config import DEFAULTS, Config
from webmine.errors import UsageError
from webmine.parse.results import ParseOptions
from webmine.utils.plugins import load_plugin

_PARSE, _LANGUAGE, _DUPLICATES, _STORE = DEFAULTS["ITEM_PIPELINES"]
_COMPONENT_TABLES = (
    *("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "ADDONS"),
)


def config_of(settings: BaseSettings, arguments: Mapping[str, Any]) -> Config:
    """Read what the user told Scrapy: ``-a`` beats ``-s``, which beats the environment."""
    chosen = {}
    for key in settings:
        priority = settings.getpriority(key) or 0
        given = priority >= SETTINGS_PRIORITIES["cmdline"]
        if given or (
            priority and (key in (*DEFAULTS, *_COMPONENT_TABLES) or str(key).startswith("WEBMINE_"))
        ):
            value = settings[key]
            value = dict(value) if isinstance(value, BaseSettings) else value
            if given or value != DEFAULTS.get(str(key)):
                chosen[str(key)] = value
    return Config.load(Config(chosen).chosen | Config(arguments).chosen)


def apply_config(config: Config, settings: BaseSettings) -> None:
    settings.setdict(config.chosen | {"ITEM_PIPELINES": _pipelines(config)}, "cmdline")
    settings.set("ADDONS", DEFAULTS["ADDONS"] | settings.getdict("ADDONS"), "cmdline")


def parse_options(config: Config) -> ParseOptions:
    pipelines = _pipelines(config)
    options = ParseOptions(
        pipelines.get(_LANGUAGE) is not None, pipelines.get(_DUPLICATES) is not None
    )
    if config["WEBMINE_STRATEGY"].lower() == "language" and not options.language:
        raise UsageError(f"The language strategy needs {_LANGUAGE}: turn it on in ITEM_PIPELINES.")
    return options


def check_components(config: Config) -> None:
    """Scrapy would stop with a traceback at a component that cannot be imported."""
    for name in _COMPONENT_TABLES:
        for path, order in BaseSettings(config.chosen.get(name)).items():
            if isinstance(path, str) and order is not None:
                load_plugin(path, name)


def _pipelines(config: Config) -> dict[str, int | None]:
    """A table that names the first and the last stage is the whole list. Any other is merged."""
    chosen: dict[str, int | None] = config["ITEM_PIPELINES"]
    whole = _PARSE in chosen and _STORE in chosen
    pipelines = chosen if whole else DEFAULTS["ITEM_PIPELINES"] | chosen
    for needed in (_PARSE, _STORE):
        if pipelines[needed] is None:
            raise UsageError(f"A crawl cannot do without {needed}: keep it in ITEM_PIPELINES.")
    return pipelines
