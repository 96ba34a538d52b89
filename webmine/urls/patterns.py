"""Rules that users write as regular expressions, in settings and in rule files."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

from webmine.errors import UsageError
from webmine.urls.normalize import NON_ASCII_ESCAPES, with_letters
from webmine.utils.files import read_text

# A URL holds no white space, so these can only be a comment and a separator.
_COMMENT = re.compile(r"(^|\s)#.*")
_ARROW = re.compile(r"\s*=>\s*")
_DASHES = "-\u2013\u2014\u2212"


def compile_pattern(pattern: str, origin: str) -> re.Pattern[str]:
    try:
        # Python only warns of [[:digit:]], and reads it as something else.
        with warnings.catch_warnings(action="error", category=FutureWarning):
            return re.compile(pattern)
    except (re.error, OverflowError, RecursionError, FutureWarning) as error:
        raise UsageError(
            f"{origin}: {pattern!r} is no regular expression ({error}): "
            r"write .* for any text, and \ before a literal . ? * + ( or [."
        ) from None


class Rewrite:
    """A URL normaliser that applies one regular expression substitution."""

    def __init__(self, pattern: str, replacement: str, origin: str) -> None:
        self.name = f"{origin}: {pattern} => {replacement}".rstrip()
        self._pattern = compile_pattern(pattern, origin)
        self._replacement = replacement
        try:
            self._pattern.sub(replacement, "")
        except (re.error, IndexError) as error:
            raise UsageError(
                f"{origin}: {replacement!r} is not a valid replacement ({error}): "
                r"write \1 for the pattern's first group."
            ) from None

    def __call__(self, url: str) -> str:
        return self._pattern.sub(self._replacement, url)


@dataclass
class PatternFilter:
    """A URL filter of ordered keep and reject patterns.

    The first rule that matches decides. With none, a list that ends in a keep rule rejects.
    """

    name: str
    rules: list[tuple[bool, re.Pattern[str], str]] = field(default_factory=list)
    """Whether to keep, the pattern, and the rule in words."""

    @classmethod
    def from_setting(cls, name: str, patterns: Iterable[str], keep: bool) -> PatternFilter:
        return cls(name, [(keep, compile_pattern(p, name), f"{name}: {p}") for p in patterns])

    def __call__(self, url: str) -> bool | str:
        for keep, pattern, words in self.rules:
            if _finds(pattern, url):
                return keep or words
        return f"{self.name}: no pattern matches" if self.rules[-1][0] else True

    def accepted_by(self, url: str) -> str | None:
        return next((words for _, pattern, words in self.rules if _finds(pattern, url)), None)


def _finds(pattern: re.Pattern[str], url: str) -> bool:
    """A pattern with letters beyond ASCII is written for the URL as people see it."""
    if pattern.pattern.isascii():
        return bool(pattern.search(url))
    has_escapes = NON_ASCII_ESCAPES.search(pattern.pattern)
    return bool(pattern.search(with_letters(url)) or (has_escapes and pattern.search(url)))


def read_rule_file(path: str) -> tuple[list[Rewrite], PatternFilter]:
    rewrites = []
    patterns = PatternFilter(path)
    for number, raw in enumerate(read_text(path).split("\n"), 1):
        if not (line := _COMMENT.sub("", raw).strip()):
            continue
        origin, sign, rule = f"{path}, line {number}", line[0], line[1:].strip()
        if sign == "~" and len(halves := _ARROW.split(rule, 1)) == 2 and halves[0]:
            rewrites.append(Rewrite(halves[0], halves[1], origin))
        elif rule and (sign == "+" or sign in _DASHES):
            patterns.rules.append((sign == "+", compile_pattern(rule, origin), f"{origin}: {line}"))
        else:
            raise UsageError(
                f"{origin}: {line[:80]!r} is not a rule: "
                "write `+ pattern`, `- pattern` or `~ pattern => replacement`."
            )
    return rewrites, patterns
