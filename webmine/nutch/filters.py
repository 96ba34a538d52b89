"""Nutch's regex, domain, prefix and suffix filters, as one plug-in for the URL rules."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from hashlib import blake2b
from typing import Any, NamedTuple, Protocol

from webmine.config.log import warn_once
from webmine.config.nutch_folder import ConfFolder, Rules
from webmine.errors import UsageError
from webmine.urls.domains import registered_domain
from webmine.urls.normalize import normal_form, resolve
from webmine.utils.javaregex import MATCH_SECONDS, Pattern, PatternError, compile_pattern

_HOST = re.compile(r"[a-z]+://(\[[^\]]*\]|[^/:?#]*)")
_NAME = re.compile(r"[\w.-]+|\[[0-9a-f:.]+\]")
# In a search, a leading ".*" changes no answer but multiplies the time by the URL's length.
_LEADING_ANYTHING = re.compile(r"^\.\*\??(?![+?*{])")
_DASHES = str.maketrans("\u2013\u2014\u2212", "---")


class FilterVerdict(NamedTuple):
    """Whether a filter accepts a URL, and the rule that decided."""

    accepted: bool
    rule: str


class Filter(Protocol):
    """The interface of Nutch's URL filters."""

    def judge(self, url: str) -> FilterVerdict: ...


class _RegexRule(NamedTuple):
    pattern: Pattern
    host: str
    verdict: FilterVerdict


class RegexFilter:
    """A filter of patterns. The first that matches decides; a URL that matches none is rejected."""

    def __init__(self, rules: Rules) -> None:
        self._rules: list[_RegexRule] = []
        self._no_match = FilterVerdict(False, f"{rules.source}: no rule matches")
        host = ""
        for place, line in rules.lines():
            text = line.lstrip()
            sign, rest = text[0].translate(_DASHES), text[1:].strip()
            if sign in "<>":
                host = _ascii_name(rest, place) if sign == ">" else ""
            elif sign in "+-":
                if text != line:
                    warn_once(f"{place} is indented. It counts here, though Nutch would skip it.")
                verdict = FilterVerdict(sign == "+", f"{place}: {text}")
                self._rules.append(_RegexRule(_compile(rest, place), host, verdict))
            elif text == line:
                raise UsageError(f"{place} is no rule: start it with +, - or #.")

    def judge(self, url: str) -> FilterVerdict:
        spellings = _spellings(url)
        for pattern, host, verdict in self._rules:
            if host and host not in (name := _host_name(url), registered_domain(name)):
                continue
            try:
                for spelling in spellings:
                    if pattern.search(spelling, timeout=MATCH_SECONDS):
                        return verdict
            except TimeoutError:
                return FilterVerdict(False, f"{verdict.rule} (gave up after {MATCH_SECONDS:g} s)")
        return self._no_match


class DomainFilter:
    """A filter that looks for the URL's host, registered domain or public suffix in a list."""

    def __init__(self, rules: Rules, *, allow: bool = True) -> None:
        self._names = {
            _ascii_name(line.partition("#")[0], place): FilterVerdict(
                allow, f"{place}: {line.strip()}"
            )
            for place, line in rules.lines()
        }
        self._unlisted = FilterVerdict(not (allow and self._names), f"{rules.source}: not listed")

    def judge(self, url: str) -> FilterVerdict:
        host = _host_name(url)
        domain = registered_domain(host)
        for name in (host, domain, domain.partition(".")[2]):
            if name in self._names:
                return self._names[name]
        return self._unlisted


class PrefixFilter:
    """A filter that accepts the URLs that start with a listed prefix."""

    def __init__(self, rules: Rules) -> None:
        self._prefixes = {line.strip(): place for place, line in rules.lines()}
        self._lengths = sorted(set(map(len, self._prefixes)))
        self._unlisted = FilterVerdict(False, f"{rules.source}: no prefix matches")

    def judge(self, url: str) -> FilterVerdict:
        for spelling in _spellings(url):
            for length in self._lengths:
                if place := self._prefixes.get(spelling[:length]):
                    return FilterVerdict(True, f"{place}: {spelling[:length]}")
        return self._unlisted


class NutchSuffixFilter:
    """A filter of suffixes. After a line ``+`` they are rejected; without it, they alone pass."""

    def __init__(self, rules: Rules) -> None:
        suffixes, accept_others, letters = {}, False, ""
        for place, line in rules.lines():
            text = line.strip().translate(_DASHES)
            if text[0] not in "+-":
                suffixes[text] = place
            elif re.fullmatch("[IP ]*", text[1:].upper()):
                accept_others, letters = text[0] == "+", letters + text.upper()
            else:
                raise UsageError(f"{place} is no mode line: only I and P may follow {text[0]}.")
        self._any_case, self._path_only = "I" in letters, "P" in letters
        self._suffixes = {
            text.lower() if self._any_case else text: FilterVerdict(
                not accept_others, f"{place}: {text}"
            )
            for text, place in suffixes.items()
        }
        self._lengths = sorted(set(map(len, self._suffixes)))
        self._unlisted = FilterVerdict(accept_others, f"{rules.source}: no suffix matches")

    def judge(self, url: str) -> FilterVerdict:
        url = url.lower() if self._any_case else url
        url = url.partition("?")[0] if self._path_only else url
        for length in self._lengths:
            if verdict := self._suffixes.get(url[-length:]):
                return verdict
        return self._unlisted


FILTERS: dict[str, Any] = {
    "urlfilter.regex": RegexFilter,
    "urlfilter.domain": DomainFilter,
    "urlfilter.domaindenylist": partial(DomainFilter, allow=False),
    "urlfilter.domainblacklist": partial(DomainFilter, allow=False),
    "urlfilter.prefix": PrefixFilter,
    "urlfilter.suffix": NutchSuffixFilter,
}


class NutchFilter:
    """The URL filter plug-in that keeps a URL if every Nutch filter in force accepts it."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        folder = ConfFolder.of(config)
        found = {plugin: rules for plugin in FILTERS if (rules := folder.rules(plugin))}
        # A crawl that goes on has the open scope that its rule files once narrowed.
        if not found:
            raise UsageError(
                f"The URL filter files of this crawl are gone from {folder.path}: restore them, "
                "or name a folder with --nutch-conf."
            )
        self._filters: list[Filter] = [FILTERS[plugin](rules) for plugin, rules in found.items()]
        texts = [(plugin, rules.text) for plugin, rules in found.items()]
        self.fingerprint = blake2b(repr(texts).encode(), digest_size=8).hexdigest()

    def __call__(self, url: str) -> bool | str:
        # Nutch's filters come after its basic normaliser, so "%7Euser" is "~user" to them.
        url = normal_form(url)
        for each in self._filters:
            accepted, rule = each.judge(url)
            if not accepted:
                return rule
        return True

    def accepted_by(self, url: str) -> str:
        return "; ".join(each.judge(normal_form(url)).rule for each in self._filters)


def _compile(source: str, place: str) -> Pattern:
    if not source.isascii():
        warn_once(f"{place} has characters beyond ASCII, which no URL has: percent-encode them.")
    try:
        return compile_pattern(_LEADING_ANYTHING.sub("", source))
    except PatternError as error:
        raise UsageError(f"{place} is not a Java regular expression ({error}): fix it.") from None


def _spellings(url: str) -> tuple[str, ...]:
    """Rules name a local file as ``file:/path`` or ``file:///path``, by Nutch's version."""
    return (url, "file:" + url[7:]) if url.startswith("file:///") else (url,)


def _host_name(url: str) -> str:
    found = _HOST.match(url)
    return found[1] if found else ""


def _ascii_name(text: str, place: str) -> str:
    name = text.strip().lower()
    try:
        if _NAME.fullmatch(name):
            return name if name.isascii() else _host_name(resolve(f"http://{name}/"))
    except ValueError:
        pass
    raise UsageError(f"{place} is not a host or domain name: write it as in example.org.")
