"""Nutch's command lines: single-dash flags in any case, anywhere, as tutorials print them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from difflib import get_close_matches

from webmine.errors import UsageError

# Word processors and blogs turn a hyphen into one of these.
_FLAG = re.compile("[-\u2010-\u2015\u2212]{1,2}([A-Za-z].*)", re.DOTALL)
_LARGEST = 2**63 - 1


def split_properties(words: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Take ``-Dname=value`` and ``-D name=value`` out, and give every flag one plain hyphen."""
    rest, properties = [], {}
    remaining = (_FLAG.sub(r"-\1", w) if _FLAG.match(w) else w for w in map(str.strip, words))
    for word in remaining:
        if word == "-D" or (word.startswith("-D") and "=" in word):
            name, equals, value = (word[2:] or next(remaining, "")).partition("=")
            if not (name and equals):
                raise UsageError("-D needs a property: write -D name=value.")
            properties[name] = value
        else:
            rest.append(word)
    return rest, properties


class Arguments:
    """Words, read against a usage line such as ``CRAWLDB [-topN N OUT] [-sort]``.

    The upper-case words after a flag say how many values it takes. *extra* lists further flags
    that are accepted but not shown.
    """

    def __init__(self, words: Sequence[str], usage: str, extra: str = "") -> None:
        self.usage = usage
        self.positional: list[str] = []
        self._values: dict[str, list[list[str]]] = {}
        flags = re.findall(r"(?<![\w-])(-[a-zA-Z][\w-]*)((?: [A-Z]+\b)*)", f"{usage} {extra}")
        known = {flag.lower(): (flag, len(values.split())) for flag, values in flags}
        remaining = iter(words)
        for word in remaining:
            if not _FLAG.match(word):
                self.positional.append(word)
            elif word.lower() in known:
                flag, count = known[word.lower()]
                values = [next(remaining, "") for _ in range(count)]
                if any(not value or _FLAG.match(value) for value in values):
                    raise self.error(f"{flag} needs {'a value' if count == 1 else 'two values'}")
                self._values.setdefault(flag, []).append(values)
            else:
                nearest = get_close_matches(word.lower(), known, n=1)
                hint = f" (did you mean {known[nearest[0]][0]}?)" if nearest else ""
                raise self.error(f"{word} has no counterpart here{hint}")

    def __contains__(self, flag: str) -> bool:
        return flag in self._values

    def values(self, flag: str) -> list[str]:
        """Return the values of every use of a flag."""
        return [value for use in self._values.get(flag, ()) for value in use]

    def text(self, *flags: str) -> str | None:
        return next((self._values[flag][-1][0] for flag in flags if flag in self), None)

    def count(self, *flags: str, least: int = 1) -> int | None:
        text = self.text(*flags)
        return None if text is None else self.whole(text, flags[0], least)

    def whole(self, text: str, what: str, least: int = 1) -> int:
        if not re.fullmatch(r"-?[0-9]{1,19}", text) or not least <= int(text) <= _LARGEST:
            raise self.error(f"{what} needs a whole number, {least} or more, not {text!r}")
        return int(text)

    def number(self, flag: str) -> float | None:
        text = self.text(flag)
        return None if text is None else self.real(text, flag)

    def real(self, text: str, what: str) -> float:
        try:
            if 0 <= float(text) < math.inf:
                return float(text)
        except ValueError:
            pass
        raise self.error(f"{what} needs a number, 0 or more, not {text!r}")

    def paths(self, least: int, most: float | None = None) -> list[str]:
        most = least if most is None else most
        if len(self.positional) < least:
            raise self.error("An argument is missing")
        if len(self.positional) > most:
            raise self.error(f"{self.positional[int(most)]!r} is one argument too many")
        return self.positional

    def error(self, cause: str) -> UsageError:
        return UsageError(f"{cause}. Usage: webmine nutch {self.usage}")
