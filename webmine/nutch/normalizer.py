"""Nutch's regex-normalize.xml, as a plug-in for the URL rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple

from webmine.config.nutch_folder import ConfFolder, Rules, parse_xml
from webmine.errors import UsageError
from webmine.urls.normalize import normal_form
from webmine.utils.javaregex import (
    MATCH_SECONDS,
    Pattern,
    PatternError,
    compile_pattern,
    compile_replacement,
)

PLUGIN = "urlnormalizer.regex"


class _Rewrite(NamedTuple):
    pattern: Pattern
    replacement: Callable[[Any], str]
    rule: str


class RegexNormalizer:
    """A list of substitutions. Each runs once, in order, and replaces all of its matches."""

    def __init__(self, rules: Rules) -> None:
        self._rewrites = [
            _read_rule(element, f"{rules.source}, line {element.sourceline}")
            for element in parse_xml(rules, "regex-normalize").iterchildren("*")
        ]

    def steps(self, url: str) -> Iterator[tuple[str, str]]:
        """Yield each rule that changes the URL, with the result."""
        for pattern, replacement, rule in self._rewrites:
            with suppress(TimeoutError):
                changed = replace_all(pattern, replacement, url)
                if changed != url:
                    url = changed
                    yield rule, url


class NutchNormalizer:
    """The URL normaliser plug-in that applies a conf folder's rules."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        rules = ConfFolder.of(config).rules(PLUGIN) or Rules(PLUGIN, "")
        self._normalizer = RegexNormalizer(rules)
        self.fingerprint = blake2b(rules.text.encode(), digest_size=8).hexdigest()

    def __call__(self, url: str) -> str:
        """A URL that no rule changes stays as it was written."""
        steps = list(self.steps(url))
        return steps[-1][1] if steps else url

    def steps(self, url: str) -> Iterator[tuple[str, str]]:
        return self._normalizer.steps(normal_form(url))


def replace_all(pattern: Pattern, replacement: Callable[[Any], str], url: str) -> str:
    # Not Pattern.sub: after an empty match Java moves on, where Python tries the same place again.
    pieces, copied, at = [], 0, 0
    while at <= len(url) and (match := pattern.search(url, at, timeout=MATCH_SECONDS)):
        pieces += [url[copied : match.start()], replacement(match)]
        copied = match.end()
        at = copied + (not match[0])
    return "".join(pieces) + url[copied:]


def _read_rule(element: Any, place: str) -> _Rewrite:
    source, template = element.findtext("pattern"), element.findtext("substitution")
    if element.tag != "regex" or not source or template is None:
        raise UsageError(f"{place} is no rule: write a <regex> with <pattern> and <substitution>.")
    try:
        # No URL holds white space, so any around the text is the file's layout.
        pattern = compile_pattern(source.strip())
        replacement = compile_replacement(template.strip(), pattern)
    except PatternError as error:
        raise UsageError(f"{place} is not a Java substitution ({error}): fix it.") from None
    return _Rewrite(pattern, replacement, f"{place}: {source.strip()}")
