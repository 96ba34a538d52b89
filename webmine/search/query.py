"""The query language. Any text parses: what cannot be understood is left out, with a note."""

from __future__ import annotations

import re
import string
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from dataclasses import field as attribute
from functools import lru_cache
from itertools import groupby, pairwise, takewhile
from urllib.parse import unquote

import regex

from webmine.search.labels import date_range, site_name
from webmine.search.stop_words import is_stop_word
from webmine.search.terms import Field
from webmine.search.words import find_words, fold, is_unspaced, word_pattern
from webmine.settings.search import built_in_fields
from webmine.urls.builtin_rules import drop_tracking

MAX_CHARACTERS = 4000
MAX_WORDS = 300
MAX_DEPTH = 10
MAX_SLOP = 1000

_TEXT_FIELDS = {"title": Field.TITLE, "url": Field.URL, "anchor": Field.ANCHOR}

_MINUS = "[-－−–—‐‑]"
QUOTES = '"“”„«»＂「」'
_TOKEN = re.compile(
    rf"""(?P<close>\))
    | (?:(?<![^\s(])(?P<minus>{_MINUS})(?!-)|\+)?
      (?:(?P<name>[^\W\d][\w-]{{0,49}}):(?=[^\s):]))?
      (?: (?P<open>\()
        | [{QUOTES}] (?P<quoted>[^{QUOTES}]*) (?:[{QUOTES}](?:~(?P<slop>[0-9]{{1,9}}))?)?
        | (?P<bare>[^\s(){QUOTES}、。，]+) )""",
    re.VERBOSE,
)
OPTION = regex.compile(
    r"""(?:"[^"]*"|\([^()]*\))(*SKIP)(*FAIL)|(?<=[\w+#]\s+)-([A-Za-z])(?=[?,.!]*(?!\S))"""
)
"""A minus before one letter, after a word: an exclusion that may be meant as a command's option."""
DASH = regex.compile(
    rf"[{QUOTES}][^{QUOTES}]*[{QUOTES}](*SKIP)(*FAIL)|(?<![^\s(]){_MINUS}(\w++)(?!:\S)"
)
"""A minus before any word: an exclusion that may be the punctuation of pasted text."""
_APOSTROPHE = re.compile("['’‘´`]")
_SCHEME = re.compile(r"(?:https?|ftp|file)://", re.IGNORECASE)
# A URL may lack its scheme. "asp.net/c#" is none.
_ADDRESS = re.compile(rf"(?i:{_SCHEME.pattern})|(?=[a-z0-9-]+\.[a-z0-9.:-]+/(?!.*\b\w#(?!\w)))")


@dataclass(frozen=True, slots=True)
class Word:
    """Matches any word with the same stem."""

    word: str
    field: Field | None = None
    written: str = attribute(default="", compare=False)
    """The word with its case and accents."""
    is_apart: bool = attribute(default=False, compare=False)
    """Whether an OR or an exclusion stands between it and the word before."""
    is_owner: bool = False
    """Whether it is the class or module of a qualified name, as in ``Session.mount``."""
    synonym_of: tuple[Node, ...] = ()
    """The typed words for which an editor's rule has added it."""

    @property
    def is_stop_word(self) -> bool:
        return is_stop_word(self.written)


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words as written. With *slop*: in any order, with at most so many others among them."""

    words: tuple[str, ...]
    field: Field | None = None
    slop: int = 0
    bare: bool = False
    """Whether punctuation or the script made the phrase, and no quotes."""
    written: str = attribute(default="", compare=False)
    """What was typed, if it had no quotes."""
    synonym_of: tuple[Node, ...] = ()

    @property
    def around_apostrophe(self) -> list[str]:
        """What was typed before the first apostrophe and after it, if there is one."""
        parts = _APOSTROPHE.split(self.written, maxsplit=1)
        return [each.strip(string.punctuation) for each in parts] if parts[1:] else []


@dataclass(frozen=True, slots=True)
class Prefix:
    """A query node that matches any word with this start."""

    start: str
    field: Field | None = None


@dataclass(frozen=True, slots=True)
class Dates:
    """Both ends are included, and written as the number yyyymmdd."""

    first: int
    last: int


@dataclass(frozen=True, slots=True)
class Folder:
    """The URL's path starts so."""

    path: str


@dataclass(frozen=True, slots=True)
class Not:
    """A query node that matches the pages that its child does not."""

    child: Node


@dataclass(frozen=True, slots=True)
class And:
    """A query node that matches the pages that all its children match."""

    children: tuple[Node, ...]
    typed: tuple[str, ...] = ()
    """All the words, if stop words were dropped from them. Those count only in a title."""


@dataclass(frozen=True, slots=True)
class Or:
    """A query node that matches the pages that *needed* of its children match."""

    children: tuple[Node, ...]
    needed: int = 1


Node = Word | Phrase | Prefix | Dates | Folder | Not | And | Or
NOTHING = Or(())


@dataclass(slots=True)
class Query:
    """A parsed query: its tree, and the problems found in its text."""

    root: Node = NOTHING
    problems: list[str] = attribute(default_factory=list)
    plain_words: list[tuple[int, int]] = attribute(default_factory=list)
    """Where in the text the words stand that a spelling correction may replace."""
    strict_words: set[tuple[int, int]] = attribute(default_factory=set)
    """Those of them that stand in quotes, in brackets or in a field."""

    @property
    def loose_words(self) -> list[tuple[int, int]]:
        """The others, which ``match="auto"`` may change."""
        return [span for span in self.plain_words if span not in self.strict_words]


def label(name: str, value: str) -> Phrase:
    return Phrase((f"{name}:{value}",), Field.LABEL)


def parse_query(text: str, own_fields: Collection[str] = (), *, any_word: bool = False) -> Query:
    return _Parser(text, own_fields, any_word).query


def narrowed(text: str, name: str, value: str) -> str:
    """Return the query with one more restriction, outside any quote or bracket left open."""
    closed, last_fields = _closed(text)
    return text.strip() if f"{name}:{value}" in last_fields else f"{closed} {name}:{value}".lstrip()


@lru_cache(maxsize=16)
def _closed(text: str) -> tuple[str, list[str]]:
    """Return the query ready to be added to, and the restrictions that it ends with."""
    text, depth, closing = text.strip(), 0, ""
    tokens = list(_TOKEN.finditer(text))
    for token in tokens:
        depth = max(0, depth + bool(token["open"]) - bool(token["close"]))
        closing = '"' if token.end("quoted") == len(text) else ""
    last_fields = takewhile(lambda token: token["name"] and token["bare"], reversed(tokens))
    is_plain = not depth and all(token[0] != "OR" for token in tokens)
    ending = [token[0] for token in last_fields if is_plain]
    while tokens and tokens[-1][0] == "OR":
        text = text[: tokens.pop().start()].rstrip()
    return f"{text}{closing}{')' * depth}", ending


def without_filters(text: str, own_fields: Collection[str]) -> str:
    """Return the query with spaces in place of ``site:``, ``lang:`` and their like."""

    def blanked(token: re.Match[str]) -> str:
        name = (token["name"] or "").lower()
        is_filter = (name in built_in_fields or name in own_fields) and name not in _TEXT_FIELDS
        return " " * len(token[0]) if is_filter and not token["open"] else token[0]

    return _TOKEN.sub(blanked, text) if ":" in text else text


def required_parts(root: Node) -> tuple[Node, ...]:
    """Return the nodes that a page must all match, whatever brackets they stand in."""
    if isinstance(root, And):
        return tuple(part for child in root.children for part in required_parts(child))
    return (root,)


def leaves(node: Node, *, excluded: bool = False) -> Iterator[tuple[Node, bool]]:
    """Yield the leaves in the order written, each with whether it is excluded."""
    if isinstance(node, Not):
        yield from leaves(node.child, excluded=not excluded)
    elif isinstance(node, And | Or):
        for child in node.children:
            yield from leaves(child, excluded=excluded)
    else:
        yield node, excluded


def wanted_leaves(node: Node) -> list[Node]:
    return [leaf for leaf, excluded in leaves(node) if not excluded]


def is_label(node: Node) -> bool:
    return getattr(node, "field", None) is Field.LABEL


def words_of(node: Node) -> tuple[str, ...]:
    """Return those of a word or a phrase. Other nodes have none of their own."""
    return (node.word,) if isinstance(node, Word) else getattr(node, "words", ())


class _Parser:
    def __init__(self, text: str, own_fields: Collection[str], any_word: bool) -> None:
        self.query = Query()
        self._own_fields = own_fields
        self._words_left = MAX_WORDS
        if len(text) > MAX_CHARACTERS:
            self._problem(f"Only the first {MAX_CHARACTERS:,} characters of the query are used.")
        self._tokens = _TOKEN.finditer(text, 0, MAX_CHARACTERS)
        self.query.root = self._group(None, 0, any_word) or NOTHING

    def _problem(self, text: str) -> None:
        if text not in self.query.problems:
            self.query.problems.append(text)

    def _group(self, outer_name: str | None, depth: int, loose: bool) -> Node | None:
        """Read to the closing bracket. OR binds more tightly than standing side by side."""
        clauses: list[list[Node]] = []
        after_or, ignored_brackets = False, 0
        for token in self._tokens:
            if token["close"]:
                if depth and not ignored_brackets:
                    break
                ignored_brackets = max(0, ignored_brackets - 1)
            elif token[0] in ("OR", "AND") and clauses:
                pass
            elif token["open"] and depth == MAX_DEPTH:
                self._problem(f"Brackets nested more than {MAX_DEPTH} deep are ignored.")
                ignored_brackets += 1
            elif node := self._operand(token, outer_name, depth, loose):
                is_apart = clauses and (after_or or isinstance(clauses[-1][-1], Not))
                if is_apart and isinstance(node, Word):
                    node = replace(node, is_apart=True)
                if after_or and clauses:
                    clauses[-1].append(node)
                else:
                    clauses.append([node])
            after_or = token[0] == "OR"
        nodes = [_join(Or, clause) for clause in clauses]
        if loose and (wanted := [node for node in nodes if not is_restriction(node)]):
            nodes = [_any_of(wanted), *filter(is_restriction, nodes)]
        return _join(And, nodes) if nodes else None

    def _operand(
        self, token: re.Match[str], outer_name: str | None, depth: int, loose: bool
    ) -> Node | None:
        name = (token["name"] or "").lower()
        known = name in built_in_fields or name in self._own_fields
        chosen = name if known else outer_name
        loose = loose and not token["minus"]
        if token["open"]:
            node = self._group(chosen, depth + 1, loose)
        else:
            part = "bare" if token["bare"] else "quoted"
            text, start = token[part], token.start(part)
            if name and not known:
                text, start = f"{token['name']}:{text}", token.start("name")
            node = self._value(chosen, text, token, loose)
            if node and chosen in (None, *_TEXT_FIELDS) and not token["minus"]:
                words = word_pattern(token.string).finditer(token.string, start, token.end(part))
                spans = [word.span() for word in words]
                self.query.plain_words += () if _is_prefix(text) else spans
                self.query.strict_words.update(spans if chosen or depth or part != "bare" else ())
        return Not(node) if node and token["minus"] else node

    def _value(self, name: str | None, text: str, token: re.Match[str], loose: bool) -> Node | None:
        if not self._words_left:
            self._problem(f"Only the first {MAX_WORDS} words of the query are used.")
            return None
        if name in ("site", "lang", "type", "date"):
            self._words_left -= 1
            return self._restriction(name, text.strip())
        if address := _ADDRESS.match(text):
            text = unquote(drop_tracking(text[address.end() :].partition("#")[0]))
        elif name == "url":
            text = unquote(text)
        words = find_words(text)
        if len(words) > self._words_left:
            self._problem(f"Only the first {MAX_WORDS} words of the query are used.")
        words = words[: self._words_left]
        self._words_left -= len(words)
        if not words:
            return None
        where = _TEXT_FIELDS.get(name, Field.LABEL) if name else None
        if where is Field.LABEL:
            words = [fold(f"{name}:{word}") for word in words]
        if not token["bare"]:
            return Phrase(tuple(map(fold, words)), where, min(int(token["slop"] or 0), MAX_SLOP))
        last = []
        if _is_prefix(text) and not is_unspaced(words[-1]):
            last = [Prefix(fold(words.pop()), where)]
        loose = loose and where is not Field.LABEL
        return _join(Or if loose else And, [*_runs(text, words, where, loose), *last])

    def _restriction(self, name: str, value: str) -> Node | None:
        if name == "date":
            if days := date_range(value):
                return Dates(*days)
            self._problem(f"date:{value} is no date: write date:2024-05-17 or date:2020..2024-06.")
            return NOTHING
        if name != "site":
            return label(name, fold(value).replace("_", "-").lstrip("."))
        host, _, path = _SCHEME.sub("", value, count=1).partition("/")
        site = label(name, site_name(host))
        return And((site, Folder(f"/{unquote(path)}"))) if path else site


def _is_prefix(text: str) -> bool:
    return text.rstrip(".,;:!?").endswith("*")


def _runs(text: str, words: list[str], where: Field | None, loose: bool) -> Iterator[Node]:
    """Words joined by punctuation are a phrase. A change of script parts them like a space."""
    for unspaced, group in groupby(words, is_unspaced):
        written = list(group)
        run = tuple(map(fold, written))
        if where is Field.LABEL or (len(run) > 1 and not loose):
            yield Phrase(run, where, bare=where is None, written=text)
        elif unspaced and len(run) > 1:
            yield from (Phrase(pair, where) for pair in pairwise(run))
        else:
            yield from (Word(fold(word), where, word) for word in written)


def is_restriction(node: Node) -> bool:
    """Exclusions and labels hold even where any word will do."""
    return all(isinstance(leaf, Dates | Folder) or is_label(leaf) for leaf in wanted_leaves(node))


def _any_of(nodes: list[Node]) -> Node:
    """A page is no answer to a question for having "the" or "what" in it."""
    flat = [each for node in nodes for each in (node.children if isinstance(node, Or) else [node])]
    telling = [node for node in flat if not (isinstance(node, Word) and node.is_stop_word)]
    return _join(Or, telling or flat)


def _join(kind: type[And] | type[Or], nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else kind(tuple(nodes))
