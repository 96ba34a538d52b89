"""A crawl's normalisers and filters, in the order in which they run."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping
from hashlib import blake2b
from inspect import getmodule, getsource
from typing import Any, NamedTuple

from webmine.errors import UsageError
from webmine.urls import actions, builtin_rules, cms_rules
from webmine.urls.normalize import SCHEMES, resolve
from webmine.urls.patterns import PatternFilter, Rewrite, read_rule_file
from webmine.utils.plugins import load_plugin

logger = logging.getLogger(__name__)

# Raise it in a release whose built-in rules accept more, so that stored crawls take those URLs.
_BUILT_IN_VERSION = 2

Normalizer = Callable[[str], str]
Filter = Callable[[str], bool | str]


class RuleStep(NamedTuple):
    """What one rule did to a URL."""

    kind: str
    """Either "normaliser" or "filter"."""
    rule: str
    url: str
    """The URL after this step."""
    rejection: str | None = None


class UrlRules:
    """A crawl's chain of URL normalisers and filters.

    Both ``normalize`` and ``rejection`` take a resolved URL. Neither raises.
    """

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._normalizers: list[tuple[str, Normalizer]] = []
        self._filters: list[tuple[str, Filter]] = []
        self._sources: list[Any] = []
        self._warned: set[str] = set()
        self._keeps_routes: bool = config["WEBMINE_RENDER"] != "never"
        if config["WEBMINE_STOCK_RULES"]:
            self._add_builtin_rules(config)
        if uses_cms_rules(config):
            self._normalizers.append(("CMS parameters", cms_rules.drop_cms_parameters))
            self._filters.append(("CMS pages", cms_rules.CmsFilter()))
        if actions.skips_actions(config):
            self._filters.append(("actions", actions.reject_actions))
        self._add_patterns(config)
        self._normalizers += self._plugins(config, "WEBMINE_URL_NORMALIZERS")
        self._filters += self._plugins(config, "WEBMINE_URL_FILTERS")
        names = [name for name, _ in (*self._normalizers, *self._filters)]
        #: Changes when the rules do, so that URLs that were rejected can be judged again.
        self.fingerprint = blake2b(
            ascii((_BUILT_IN_VERSION, names, self._sources)).encode(), digest_size=8
        ).hexdigest()

    def normalize(self, url: str) -> str:
        """A route is kept, as it is, only by a crawl that renders."""
        url, mark, route = url.partition("#")
        for name, normalizer in self._normalizers:
            url = self._normalized(url, name, normalizer)
        return url + mark + route if self._keeps_routes else url

    def rejection(self, url: str) -> str | None:
        """Return the rule that rejects a normalised URL, in words."""
        for name, accepts in self._filters:
            if words := _rejection(url, name, accepts):
                return words
        return None

    def trace(self, url: str) -> list[RuleStep]:
        """Return every step, up to the filter that rejects the URL.

        A rule that is made of smaller ones may name them, with ``steps`` or ``accepted_by``.
        """
        steps: list[RuleStep] = []
        url, mark, route = url.partition("#")
        kept = (mark + route) * self._keeps_routes
        if mark and not kept:
            steps.append(RuleStep("normaliser", "routes are pages only with --render", url))
        for name, normalizer in self._normalizers:
            result = self._normalized(url, name, normalizer)
            parts = list(normalizer.steps(url)) if hasattr(normalizer, "steps") else []
            if not parts or parts[-1][1] != result:
                parts.append((name, result))
            steps += [RuleStep("normaliser", rule, changed + kept) for rule, changed in parts]
            url = result
        url += kept
        for name, accepts in self._filters:
            if words := _rejection(url, name, accepts):
                return [*steps, RuleStep("filter", name, url, words)]
            rule = accepts.accepted_by(url) if hasattr(accepts, "accepted_by") else None
            steps.append(RuleStep("filter", rule or name, url))
        return steps

    def _normalized(self, url: str, name: str, normalizer: Normalizer) -> str:
        try:
            result = normalizer(url)
            if result == url or (result := resolve(result)).startswith(SCHEMES):
                return result
            raise ValueError(f"{result} cannot be fetched")
        except Exception as error:
            if name not in self._warned:
                self._warned.add(name)
                logger.warning(
                    "%s failed to normalise %s (%r), which is left unchanged.", name, url, error
                )
            return url

    def _add_builtin_rules(self, config: Mapping[str, Any]) -> None:
        keep, limit = config["WEBMINE_KEEP_SUFFIXES"], config["URLLENGTH_LIMIT"]
        self._sources += [keep, limit]
        self._normalizers += [
            ("session ids", builtin_rules.drop_session_ids),
            ("tracking parameters", builtin_rules.drop_tracking),
            ("repeated parameters", builtin_rules.drop_repeated_parameters),
        ]
        self._filters += [
            ("length", builtin_rules.LengthFilter(limit)),
            ("suffixes", builtin_rules.SuffixFilter(keep)),
        ]

    def _add_patterns(self, config: Mapping[str, Any]) -> None:
        rewrites = [Rewrite(a, b, "WEBMINE_REWRITE") for a, b in config["WEBMINE_REWRITE"].items()]
        filters = [
            PatternFilter.from_setting("WEBMINE_EXCLUDE", config["WEBMINE_EXCLUDE"], keep=False),
            PatternFilter.from_setting("WEBMINE_INCLUDE", config["WEBMINE_INCLUDE"], keep=True),
        ]
        for path in config["WEBMINE_RULE_FILES"]:
            more_rewrites, patterns = read_rule_file(path)
            rewrites += more_rewrites
            filters.append(patterns)
        self._normalizers += [(each.name, each) for each in rewrites]
        self._filters += [(each.name, each) for each in filters if each.rules]
        self._sources += [words for each in filters for _, _, words in each.rules]

    def _plugins(self, config: Mapping[str, Any], setting: str) -> Iterator[tuple[str, Any]]:
        for path in config[setting]:
            plugin = load_plugin(path, setting)
            rule = plugin(config) if isinstance(plugin, type) else plugin
            if not callable(rule):
                raise UsageError(f"{setting} names {path!r}: name a function of a URL instead.")
            self._sources += [_source(plugin), getattr(rule, "fingerprint", None)]
            yield path, rule


def uses_cms_rules(config: Mapping[str, Any]) -> bool:
    return bool(config["WEBMINE_STOCK_RULES"] and config[cms_rules.SETTING])


def _rejection(url: str, name: str, accepts: Filter) -> str | None:
    try:
        verdict = accepts(url)
    except Exception as error:
        return f"{name} raised {error!r}"
    if isinstance(verdict, str):
        return verdict or name
    return None if verdict else name


def _source(plugin: Any) -> str:
    """Return the source of a plug-in's whole module, which includes its lists and helpers."""
    try:
        return getsource(getmodule(plugin) or plugin)
    except (OSError, TypeError):
        return ""
