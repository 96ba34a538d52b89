"""Query relaxation: the same query without its small words, or with only some of its words."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import groupby, pairwise

import regex

from webmine.search.query import And, Node, Or, Phrase, Prefix, Word, required_parts
from webmine.search.words import is_unspaced

_MOST_NEEDED = 3
# Japanese stop words: particles, question words and endings, as in 休館日はいつですか.
_GRAMMAR = regex.compile(
    ".|(?:ください|について|いくら|ません|から|まで|いつ|どこ|なに|どう|あり|ある|ます|です|する"
    "|でき|たい|[はをがのにでともへかいてしたられるり])++"
)
_SCRIPT = regex.compile(
    r"(?P<han>\p{Han})|(?P<katakana>[\p{Katakana}ー])|(?P<hiragana>\p{Hiragana})|"
)


def is_loose(node: Node) -> bool:
    """Tell whether it was typed with no quotes, minus or field."""
    return (
        node.bare
        if isinstance(node, Phrase)
        else isinstance(node, Word | Prefix) and node.field is None
    )


def without_stop_words(root: Node, stop_words: frozenset[str], *, all_capitals: bool) -> Node:
    """Capitals make "IT" and "WHO" names, except in a sentence of them. "what's" is two words."""

    def is_stop_word(node: Node) -> bool:
        if isinstance(node, Phrase):
            return node.bare and stop_words.issuperset(node.words)
        return isinstance(node, Word) and node.field is None and node.word in stop_words

    def is_name(node: Node) -> bool:
        return isinstance(node, Word) and len(node.word) > 1 and node.written.isupper()

    parts = required_parts(root)
    has_names = not all_capitals or sum(map(is_stop_word, parts)) < 2
    kept = tuple(part for part in parts if not is_stop_word(part) or (has_names and is_name(part)))
    return And(kept) if any(map(is_loose, kept)) else root


def some_words(root: Node, stop_words: Collection[str]) -> Node:
    """Ask for half of the plain words. Those that punctuation or the script joined come apart."""
    loose = list(filter(is_loose, required_parts(root)))
    words: list[Node] = []
    for part in loose:
        if not isinstance(part, Phrase) or "".join(part.words).removeprefix("v").isdigit():
            words.append(part)
        elif is_unspaced(part.words[0]):
            words += list(_script_runs(part.words)) or [part]
        else:
            words += [Word(word) for word in part.words if word not in stop_words]
    if not words or (len(words) == 1 and words == loose):
        return root
    strict = [part for part in required_parts(root) if not is_loose(part)]
    return And((Or(tuple(words), _half(len(words))), *strict))


def _script_runs(characters: tuple[str, ...]) -> Iterator[Node]:
    """Yield each run of one script as some of its pairs of characters, without the grammar."""
    for script, group in groupby(characters, _script):
        run = tuple(group)
        if script == "hiragana" and _GRAMMAR.fullmatch("".join(run)):
            continue
        pairs = tuple(Phrase(pair, bare=True) for pair in pairwise(run))
        # Most Han words have two characters, so every second pair straddles two words. Unrelated
        # loan words in katakana often have half their pairs in common.
        counted = {"han": len(run) // 2, "katakana": len(run)}.get(script or "", len(pairs))
        yield Or(pairs, _half(counted)) if len(pairs) > 1 else Phrase(run, bare=True)


def _script(character: str) -> str | None:
    found = _SCRIPT.match(character)
    return found.lastgroup if found else None


def _half(count: int) -> int:
    return min((count + 1) // 2, _MOST_NEEDED)
