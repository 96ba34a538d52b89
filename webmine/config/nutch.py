"""Turns the properties of nutch-site.xml into settings, and puts the rule files in force."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from webmine import settings
from webmine.config.log import warn_once
from webmine.config.nutch_folder import RULE_FILES, SITE_FILE, ConfFolder
from webmine.errors import UsageError
from webmine.settings.search import built_in_fields
from webmine.utils.plugins import load_plugin

PER_HOST_PROPERTIES = ("generate.max.count", "generate.max.per.host")

_PLUGIN_PATHS = {
    "WEBMINE_URL_FILTERS": "webmine.nutch.filters.NutchFilter",
    "WEBMINE_URL_NORMALIZERS": "webmine.nutch.normalizer.NutchNormalizer",
}
_UNREAD_PLUGINS = (
    *(f"urlfilter-{kind}" for kind in ("automaton", "fast", "ignoreexempt")),
    *(f"urlnormalizer-{kind}" for kind in ("ajax", "host", "protocol", "querystring", "slash")),
)
_T = TypeVar("_T")
_DAY = 86400


def _number(text: str) -> float:
    """a number"""
    number = float(text.rstrip("fFlL"))
    if not math.isfinite(number):
        raise ValueError(text)
    return number


def _amount(text: str) -> float:
    """a number, 0 or more"""
    if _number(text) < 0:
        raise ValueError(text)
    return _number(text)


def _limit(text: str) -> int:
    """a whole number, or -1 for no limit"""
    return max(int(text.rstrip("lL")), 0)


def _count(text: str) -> int:
    """a whole number, 1 or more"""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _after_first(text: str) -> int:
    """a whole number, 0 or more"""
    # Nutch counts the first attempt among the retries, and a seed among the hops.
    return max(int(_amount(text)) - 1, 0)


def _patience(text: str) -> float:
    """a number of seconds, or -1 for no limit"""
    return _number(text) if _number(text) >= 0 else _DAY


def _grouping(text: str) -> str:
    """byHost, byDomain or byIP"""
    return {"byhost": "host", "bydomain": "domain", "byip": "ip"}[text.lower()]


def _switch(text: str) -> bool:
    """true or false"""
    return {"true": True, "false": False}[text.lower()]


def _names(text: str) -> list[str]:
    return [name for name in map(str.strip, text.split(",")) if name not in ("", "*")]


def _tags(text: str) -> list[str]:
    return _names(text.lower().replace(";", ","))


def _line(text: str) -> str:
    return " ".join(text.split())


def _seconds(text: str) -> float:
    """a number of milliseconds"""
    return _amount(text) / 1000


def _days(text: str) -> float:
    """a number of days"""
    return _amount(text) * _DAY


# A converter's docstring says what it expects. Where two properties have one setting, the later
# one, which is the newer name, wins.
COUNTERPARTS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "http.agent.name": ("WEBMINE_AGENT_NAME", _line),
    "http.agent.version": ("WEBMINE_AGENT_VERSION", _line),
    "http.agent.description": ("WEBMINE_AGENT_DESCRIPTION", _line),
    "http.agent.url": ("WEBMINE_AGENT_URL", _line),
    "http.agent.email": ("WEBMINE_AGENT_EMAIL", _line),
    "http.robots.agents": ("WEBMINE_ROBOTS_AGENTS", _names),
    "http.timeout": ("WEBMINE_IDLE_TIMEOUT", _seconds),
    "http.time.limit": ("DOWNLOAD_TIMEOUT", _limit),
    "http.tls.certificates.check": ("DOWNLOAD_VERIFY_CERTIFICATES", _switch),
    "http.proxy.exception.list": ("WEBMINE_NO_PROXY", _names),
    "db.max.outlink.length": ("URLLENGTH_LIMIT", _limit),
    "fetcher.server.delay": ("DOWNLOAD_DELAY", _amount),
    "fetcher.threads.fetch": ("CONCURRENT_REQUESTS", _count),
    "fetcher.threads.per.host": ("CONCURRENT_REQUESTS_PER_DOMAIN", _count),
    "fetcher.threads.per.queue": ("CONCURRENT_REQUESTS_PER_DOMAIN", _count),
    "fetcher.queue.mode": ("WEBMINE_PAUSE_BY", _grouping),
    "fetcher.max.crawl.delay": ("WEBMINE_MAX_HOST_PAUSE", _patience),
    "db.fetch.retry.max": ("RETRY_TIMES", _after_first),
    "db.default.fetch.interval": ("WEBMINE_REVISIT_SECONDS", _days),
    "db.fetch.interval.default": ("WEBMINE_REVISIT_SECONDS", _amount),
    "db.fetch.schedule.adaptive.min_interval": ("WEBMINE_REVISIT_MIN_SECONDS", _amount),
    "db.fetch.schedule.adaptive.max_interval": ("WEBMINE_REVISIT_MAX_SECONDS", _amount),
    "db.fetch.interval.max": ("WEBMINE_REVISIT_MAX_SECONDS", _amount),
    "crawl.gen.delay": ("WEBMINE_BATCH_EXPIRY_SECONDS", _seconds),
    "scoring.depth.max": ("WEBMINE_MAX_DEPTH", _after_first),
    "parser.timeout": ("WEBMINE_PARSE_SECONDS", _patience),
    "link.analyze.damping.factor": ("WEBMINE_DAMPING", _amount),
}

NUTCH_SETTINGS = frozenset(
    {setting for setting, _ in COUNTERPARTS.values()}
    | {"WEBMINE_NUTCH_CONF", "WEBMINE_NUTCH_PROPERTIES", *_PLUGIN_PATHS}
    | {"DOWNLOAD_MAXSIZE", "DEFAULT_REQUEST_HEADERS", "WEBMINE_SCOPE", "WEBMINE_STOCK_RULES"}
)
"""The saved settings that a conf folder or ``-D`` may have set."""

# ``webmine nutch`` and the rule files read these themselves.
_READ_ELSEWHERE = frozenset(
    {"plugin.includes", "fetcher.parse", "storage.crawl.id", *PER_HOST_PROPERTIES}
    | {f"{plugin}.{kind}" for plugin in RULE_FILES for kind in ("file", "rules")}
)


def with_conf(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Put the settings of the conf folder that *chosen* names beneath it."""
    derived = _derived(chosen)
    combined = derived | dict(chosen)
    for key in derived.keys() & chosen.keys() & _PLUGIN_PATHS.keys():
        combined[key] = list(dict.fromkeys([*chosen[key], *derived[key]]))
    # A crawl stores its properties. The proxy's login now is in WEBMINE_PROXY, which it never does,
    # and nothing reads the other logins, such as Solr's.
    if properties := chosen.get("WEBMINE_NUTCH_PROPERTIES"):
        combined["WEBMINE_NUTCH_PROPERTIES"] = {
            name: value for name, value in properties.items() if not _is_secret(name, value)
        }
    return combined


def _is_secret(name: str, value: str) -> bool:
    is_named_so = re.search(r"^http\.proxy\.|pass|secret|token|key", name, re.IGNORECASE)
    return bool(is_named_so or re.match(r"\w+://[^/\s]*@", value))


def without_conf(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Undo ``with_conf``, so that other properties can take effect."""
    derived = _derived(chosen)
    own = {key: value for key, value in chosen.items() if (key, value) not in derived.items()}
    for key in own.keys() & _PLUGIN_PATHS.keys():
        own[key] = [path for path in own[key] if path != _PLUGIN_PATHS[key]]
    return own


def _derived(chosen: Mapping[str, Any]) -> dict[str, Any]:
    return settings_from(
        chosen.get("WEBMINE_NUTCH_CONF"), chosen.get("WEBMINE_NUTCH_PROPERTIES", {})
    )


def settings_from(folder: str | Path | None, overrides: Mapping[str, str] = {}) -> dict[str, Any]:
    """Read a conf folder and ``-D`` *overrides*. A bad property or rule is refused here."""
    conf = ConfFolder(folder, overrides)
    if conf.path and not has_nutch_files(conf.path):
        raise UsageError(
            f"{folder} holds neither {SITE_FILE} nor a rule file: name Nutch's conf folder."
        )
    reader = _Reader(conf)
    chosen = {
        setting: value
        for name, (setting, convert) in COUNTERPARTS.items()
        if (value := reader.get(name, convert)) is not None
    }
    chosen |= dict(_combined(reader))
    # The deadline for the whole fetch must not end a silence that http.timeout allows.
    if (idle := chosen.get("WEBMINE_IDLE_TIMEOUT", 0)) > settings.DOWNLOAD_TIMEOUT:
        chosen.setdefault("DOWNLOAD_TIMEOUT", idle + settings.DOWNLOAD_TIMEOUT)
    if unread := [name for name in reader.unread if name not in _READ_ELSEWHERE]:
        warn_once(f"Nutch properties with no counterpart in webmine, ignored: {', '.join(unread)}.")
    return chosen | dict(_rule_settings(conf, overrides))


def has_nutch_files(folder: Path) -> bool:
    names = [SITE_FILE, *(name for names in RULE_FILES.values() for name in names)]
    return any((folder / name).is_file() for name in names)


class _Reader:
    """Converts properties, and remembers which ones nothing asked for."""

    def __init__(self, conf: ConfFolder) -> None:
        self._properties = conf.properties
        self.unread = dict.fromkeys(self._properties)

    def get(self, name: str, convert: Callable[[str], _T]) -> _T | None:
        if name not in self._properties:
            return None
        self.unread.pop(name, None)
        value, origin = self._properties[name]
        try:
            return convert(value)
        except (ValueError, KeyError):
            raise UsageError(
                f"{origin}: {name} must be {convert.__doc__}, not {value[:80]!r}."
            ) from None


def _combined(reader: _Reader) -> Iterator[tuple[str, Any]]:
    """The settings that several properties make up."""
    sizes = [reader.get(f"{scheme}.content.limit", _limit) for scheme in ("http", "file", "ftp")]
    if given := [size for size in sizes if size is not None]:
        yield "DOWNLOAD_MAXSIZE", max(given) if all(given) else 0

    headers = {"Accept": "http.accept", "Accept-Language": "http.accept.language"}
    if sent := {key: value for key, name in headers.items() if (value := reader.get(name, _line))}:
        yield "DEFAULT_REQUEST_HEADERS", settings.DEFAULT_REQUEST_HEADERS | sent

    port = reader.get("http.proxy.port", _limit) or 8080
    user, password = (reader.get(f"http.proxy.{part}", str) for part in ("username", "password"))
    if host := reader.get("http.proxy.host", str):
        login = f"{quote(user, safe='')}:{quote(password or '', safe='')}@" if user else ""
        yield "WEBMINE_PROXY", f"http://{login}{host.removeprefix('http://')}:{port}"

    by_domain = reader.get("db.ignore.external.links.mode", _grouping) == "domain"
    if (stay := reader.get("db.ignore.external.links", _switch)) is not None:
        yield "WEBMINE_SCOPE", "any" if not stay else "domain" if by_domain else "host"

    fields = {"url": "url", "anchor": "anchor", "host": "host", "title": "title", "body": "content"}
    boosts = {field: reader.get(f"query.{name}.boost", _amount) for field, name in fields.items()}
    if boosts := {field: boost for field, boost in boosts.items() if boost is not None}:
        yield "WEBMINE_SEARCH_BOOSTS", settings.WEBMINE_SEARCH_BOOSTS | boosts

    indexed = reader.get("index.parse.md", _tags) or []
    tags = [tag.removeprefix("metatag.") for tag in indexed if tag.startswith("metatag.")]
    extracted = reader.get("metatags.names", _tags) or []
    if tags := tags or extracted:
        yield "WEBMINE_FIELDS", {_field_name(tag): f"meta:{tag}" for tag in tags}


def _field_name(tag: str) -> str:
    name = re.sub(r"\W", "_", tag)
    return f"metatag_{name}" if name in built_in_fields else name


def _rule_settings(conf: ConfFolder, overrides: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    config = {"WEBMINE_NUTCH_CONF": conf.path, "WEBMINE_NUTCH_PROPERTIES": overrides}
    if ignored := list(filter(conf.includes, _UNREAD_PLUGINS)):
        warn_once(f"Nutch plug-ins whose rules webmine does not apply: {', '.join(ignored)}.")
    for plugin in ("urlfilter.regex", "urlfilter.prefix", "urlfilter.suffix"):
        if (rules := conf.rules(plugin)) and not conf.has_rules(plugin):
            warn_once(f"{rules.source} has no rule, so it rejects every URL.")
    for setting, kind in (
        ("WEBMINE_URL_FILTERS", "urlfilter."),
        ("WEBMINE_URL_NORMALIZERS", "urlnormalizer."),
    ):
        if any(conf.rules(plugin) for plugin in RULE_FILES if plugin.startswith(kind)):
            # Building the plug-in checks its rules, before any work starts.
            load_plugin(_PLUGIN_PATHS[setting], setting)(config)
            yield setting, [_PLUGIN_PATHS[setting]]
