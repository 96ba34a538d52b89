"""Java's regular expressions and replacement strings, rewritten for the ``regex`` package.

The subjects are URLs: printable ASCII, on one line. The flags that only concern other text
(``d``, ``m``, ``s``, ``u``, ``U``) therefore change nothing and are dropped.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, reduce
from itertools import groupby

import regex

MAX_PATTERN_CHARACTERS = 100_000
MAX_REPEAT = 10_000
MATCH_SECONDS = 1.0
"""How long one rule may try one URL."""

Pattern = regex.Pattern[str]

_ASCII = frozenset(map(chr, range(128)))
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_SHORTHANDS = {"d": "0-9", "w": "0-9A-Za-z_", "s": " \t-\r", "h": " \t", "v": "\n-\r"}
_ANCHORS = {"b": r"\b", "B": r"\B", "A": r"\A", "G": r"\G", "z": r"\Z", "Z": r"\Z"}
_SEQUENCES = {"R": "[\n-\r]", "X": "."}
_NAMED_CLASSES = {
    **dict.fromkeys(("Lower", "javaLowerCase"), "a-z"),
    **dict.fromkeys(("Upper", "javaUpperCase"), "A-Z"),
    **dict.fromkeys(("Alpha", "javaLetter"), "A-Za-z"),
    **dict.fromkeys(("Digit", "javaDigit"), "0-9"),
    **dict.fromkeys(("Alnum", "javaLetterOrDigit"), "0-9A-Za-z"),
    **dict.fromkeys(("Space", "javaWhitespace"), " \t-\r"),
    "ASCII": "\x00-\x7f",
    "Blank": " \t",
    "Cntrl": "\x00-\x1f\x7f",
    "Graph": "!-~",
    "Print": " -~",
    "Punct": r"!-/:-@\[-`{-~",
    "XDigit": "0-9A-Fa-f",
}
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_REPLACEMENT_PART = re.compile(r"\\(.)|\$(\d+)|\$\{(\w+)\}|([^\\$]+)|.", re.DOTALL | re.ASCII)


class PatternError(ValueError):
    """An error for a pattern that is not valid in Java, or passes a limit."""


# A rule file is read to check it, and again by each step that uses it.
@cache
def compile_pattern(source: str) -> Pattern:
    if len(source) > MAX_PATTERN_CHARACTERS:
        raise PatternError(f"it is longer than {MAX_PATTERN_CHARACTERS:,} characters")
    try:
        return regex.compile(_Translator(source).translate(), regex.ASCII)
    except regex.error as error:
        raise PatternError(str(error).partition(" at position")[0]) from None
    except RecursionError:
        raise PatternError("its brackets nest too deeply") from None


def compile_replacement(template: str, pattern: Pattern) -> Callable[[regex.Match[str]], str]:
    """Return the function of a match that fills in ``$1`` and ``${name}``."""
    parts: list[str | int] = []
    for found in _REPLACEMENT_PART.finditer(template):
        escaped, digits, name, plain = found.groups()
        if digits:
            number = _leading_group(digits, pattern.groups)
            if int(number) > pattern.groups:
                raise PatternError(f"the pattern has no group {number}")
            parts += [int(number), digits[len(number) :]]
        elif name:
            if name not in pattern.groupindex:
                raise PatternError(f"the pattern has no group {name!r}")
            parts.append(pattern.groupindex[name])
        elif escaped or plain:
            parts.append(escaped or plain)
        else:
            raise PatternError(f"a lone {found[0]} in the substitution needs a backslash before it")
    return lambda match: "".join(p if isinstance(p, str) else match[p] or "" for p in parts)


def _leading_group(digits: str, groups: int) -> str:
    """Java takes one digit, and then more only while they name a group."""
    length = 1
    while length < min(len(digits), 9) and int(digits[: length + 1]) <= groups:
        length += 1
    return digits[:length]


class _Translator:
    """Reads a pattern from left to right. Each class becomes the list of its ASCII members."""

    def __init__(self, source: str) -> None:
        self._text = _QUOTED.sub(_unquote, source)
        self._at = 0
        self._flags: frozenset[str] = frozenset()
        self._groups = 0
        self._names: dict[str, int] = {}
        self._references: list[int] = []

    def translate(self) -> str:
        translated, _ = self._alternatives()
        if self._at < len(self._text):
            raise PatternError("a ')' has no '('")
        if (highest := max(self._references, default=0)) > self._groups:
            raise PatternError(f"there is no group {highest}")
        return translated

    def _take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(pattern, re.DOTALL | re.ASCII).match(self._text, self._at)
        if found:
            self._at = found.end()
        return found

    def _more(self) -> str:
        """Pass over comments and return the next character, or "" at the end."""
        if "x" in self._flags:
            self._take(r"(?:\s|#[^\n]*)*")
        return self._text[self._at : self._at + 1]

    def _alternatives(self) -> tuple[str, int]:
        """Return the translation, and the most copies of one item that its counts ask for."""
        parts, most = [], 1
        while self._more() not in ("", ")"):
            if self._take(r"\|"):
                parts.append("|")
            elif switch := self._take(r"\(\?([idmsuxU]*)(?:-([idmsuxU]*))?\)"):
                self._switch(switch)
            else:
                item, copies = self._group() if self._take(r"\(") else (self._atom(), 1)
                quantifier, count = self._quantifier()
                parts.append(f"(?:{item}){quantifier}" if quantifier else item)
                most = max(most, copies * count)
        if most > MAX_REPEAT:
            raise PatternError(f"it repeats something more than {MAX_REPEAT:,} times")
        return "".join(parts), most

    def _switch(self, flags: re.Match[str]) -> None:
        self._flags = (self._flags | set(flags[1])) - set(flags[2] or "")

    def _quantifier(self) -> tuple[str, int]:
        self._more()
        found = self._take(r"(?:[*+?]|\{(\d{1,9})(?:,(\d{0,9}))?\})[?+]?")
        if found and found[2] and int(found[2]) < int(found[1]):
            raise PatternError(f"the range {found[0]} runs backwards")
        return (found[0], max(int(found[1] or 1), 1)) if found else ("", 1)

    def _group(self) -> tuple[str, int]:
        outer, opening = self._flags, "("
        if switch := self._take(r"\?([idmsuxU]*)(?:-([idmsuxU]*))?:"):
            self._switch(switch)
            opening = "(?:"
        elif special := self._take(r"\?(?:<?[=!]|>)"):
            opening += special[0]
        else:
            self._groups += 1
            if named := self._take(r"\?<([A-Za-z][A-Za-z0-9]*)>"):
                if self._names.setdefault(named[1], self._groups) != self._groups:
                    raise PatternError(f"two groups are named {named[1]!r}")
                opening = f"(?P<{named[1]}>"
            elif unknown := self._take(r"\?.?"):
                raise PatternError(f"Java has no '({unknown[0]}'")
        inner, copies = self._alternatives()
        if not self._take(r"\)"):
            raise PatternError("a '(' is not closed")
        self._flags = outer
        return f"{opening}{inner})", copies

    def _atom(self) -> str:
        if plain := self._take(r"[.^$]" if "i" in self._flags else r"[.^$\w/:]"):
            return plain[0]
        if stray := self._take(r"[*+?{]"):
            raise PatternError(f"a {stray[0]!r} has nothing to repeat, or needs a backslash")
        if special := self._take(r"\\([bBAGzZRX])"):
            return (_ANCHORS | _SEQUENCES)[special[1]]
        if numbered := self._take(r"\\([1-9]\d*)"):
            number = _leading_group(numbered[1], self._groups)
            self._at = numbered.start(1) + len(number)
            return self._reference(int(number))
        if named := self._take(r"\\k<(\w+)>"):
            if named[1] not in self._names:
                raise PatternError(f"there is no group {named[1]!r}")
            return self._reference(self._names[named[1]])
        members = self._class() if self._take(r"\[") else self._named_class()
        return _spell(self._cased({self._character()}) if members is None else members)

    def _reference(self, group: int) -> str:
        self._references.append(group)
        return rf"(?{'i' if 'i' in self._flags else ''}:\g<{group}>)"

    def _class(self) -> frozenset[str]:
        negated = self._take(r"\^")
        operands: list[list[frozenset[str]]] = [[]]
        # A "]" that comes first is a member.
        while self._more() != "]" or operands == [[]]:
            if not self._more():
                raise PatternError("a '[' is not closed")
            if self._take("&&"):
                if not operands[-1] or self._more() in "&]":
                    raise PatternError("a '&&' needs a class on each side")
                operands.append([])
            else:
                members = self._class() if self._take(r"\[") else self._named_class()
                operands[-1].append(self._range() if members is None else members)
        self._at += 1
        unions = [reduce(frozenset.union, operand) for operand in operands]
        common = reduce(frozenset.intersection, unions)
        return _ASCII - common if negated else common

    def _range(self) -> frozenset[str]:
        first = last = self._character()
        if self._take(r"-(?=[^\[\]])"):
            last = self._character()
        if last < first:
            raise PatternError(f"the range {first}-{last} runs backwards")
        return self._cased({each for each in _ASCII if first <= each <= last})

    def _named_class(self) -> frozenset[str] | None:
        if short := self._take(r"\\([dwshvDWSHV])"):
            letter, members = short[1], _members(_SHORTHANDS[short[1].lower()])
        elif named := self._take(r"\\([pP])(?:\{([\w= ]+)\}|(\w))"):
            name = named[2] or named[3]
            try:
                members = self._cased(_members(_NAMED_CLASSES.get(name, rf"\p{{{name}}}")))
            except regex.error:
                raise PatternError(f"there is no class {name!r}") from None
            letter = named[1]
        else:
            return None
        return _ASCII - members if letter.isupper() else members

    def _character(self) -> str:
        if hexadecimal := self._take(r"\\(?i:x([0-9a-f]{2})|x\{([0-9a-f]{1,6})\}|u([0-9a-f]{4}))"):
            return chr(min(int(hexadecimal[hexadecimal.lastindex or 0], 16), 0x10FFFF))
        if octal := self._take(r"\\0([0-3][0-7]{2}|[0-7]{1,2})"):
            return chr(int(octal[1], 8))
        if control := self._take(r"\\c(.)"):
            return chr(ord(control[1]) ^ 64)
        if escape := self._take(r"\\([tnrfae]|[^A-Za-z0-9])"):
            return _CONTROLS.get(escape[1], escape[1])
        if plain := self._take(r"[^\\]"):
            return plain[0]
        raise PatternError(f"Java has no escape {self._text[self._at : self._at + 2]} here")

    def _cased(self, members: set[str] | frozenset[str]) -> frozenset[str]:
        members = _ASCII & members
        return members | {each.swapcase() for each in members} if "i" in self._flags else members


def _unquote(found: re.Match[str]) -> str:
    r"""Spell out ``\Q...\E``, as Java does before it parses."""
    if found[1] is None:
        return found[0]
    return "".join(rf"\x{{{ord(character):x}}}" for character in found[1])


@cache
def _members(ranges: str) -> frozenset[str]:
    return frozenset(regex.findall(f"[{ranges}]", "".join(_ASCII)))


@cache
def _spell(members: frozenset[str]) -> str:
    def listed(characters: frozenset[str]) -> str:
        codes = enumerate(sorted(map(ord, characters)))
        runs = [[code for _, code in run] for _, run in groupby(codes, lambda e: e[1] - e[0])]
        return "".join(rf"\x{run[0]:02x}" + rf"-\x{run[-1]:02x}" * (len(run) > 1) for run in runs)

    if not members:
        return r"\x80"
    if len(members) == 1:
        return listed(members)
    # A short list is matched faster.
    return f"[^{listed(_ASCII - members)}]" if 64 < len(members) < 128 else f"[{listed(members)}]"
