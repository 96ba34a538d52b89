"""Query relaxation: the same query without its small words, or with only some of its words."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import regex

from webmine.search.dates import is_date
from webmine.search.query import (
    And,
    Node,
    Or,
    Phrase,
    Prefix,
    Word,
    is_label,
    is_restriction,
    required_parts,
    words_of,
)
from webmine.search.stop_words import is_stop_word, stop_phrases
from webmine.search.words import find_words, fold, is_unspaced

_MOST_NEEDED = 3
# Japanese stop words: particles, question words and endings, as in 休館日はいつですか.
_GRAMMAR = regex.compile(
    "(?:ください|について|いくら|ません|から|まで|いつ|どこ|なに|どう|あり|ある|ます|です|する"
    "|でき|たい|[はをがのにでともへかいてしたられるり])++"
)
_KOREAN_QUESTION = regex.compile(
    "어떻게|얼마나|어디[서에]?|언제|왜|누구|(?:무엇|뭐|뭔)(?:을|인가요|예요|가요)?|수"
    "|알려(?:주세요|줘요?)|주세요|싶(?:어요|습니다)"
    "|[하되있인]나요|인가요|합니까|입니까|하려면|하면"
)
# A page's words are found by any part, so only the query needs its endings cut.
_KOREAN_WORD = regex.compile(
    r"(\p{Hangul}{2,}?)([하되](?:기|는|려면|면|나요|고)|[한인]가요|합니까|입니까|합니다|입니다"
    "|에서[는의]?|으로|에게|부터|까지|에는|[은는이가을를의에로와과한된할])"
)
_CHINESE_QUESTION = regex.compile(
    "^[请請][问問]|我想知道|我[想要]|如何|怎[么麼][样樣办辦]?|怎[样樣]|[为為]什[么麼]|什[么麼]是|是?什[么麼]"
    "|有?哪些|在?哪[里裡儿]|^可以|[吗嗎呢]$"
)
_SCRIPT = regex.compile(
    r"(?P<han>[\p{Han}\p{Hangul}])|(?P<katakana>[\p{Katakana}ー])|(?P<hiragana>\p{Hiragana})|"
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

    def is_small(node: Node) -> bool:
        if isinstance(node, Phrase):
            is_question = _KOREAN_QUESTION.fullmatch("".join(node.words)) is not None
            is_listed = stop_words.issuperset(node.words) or _as_one_word(node) in stop_words
            return node.bare and (is_question or is_listed)
        return isinstance(node, Word) and is_loose(node) and is_stop_word(node.written, stop_words)

    def is_name(node: Node) -> bool:
        return isinstance(node, Word) and len(node.word) > 1 and node.written.isupper()

    parts = required_parts(root)
    has_names = not all_capitals or sum(map(is_small, parts)) < 2
    # A facet adds its field after the query's end.
    said = [at for at, part in enumerate(parts) if not is_restriction(part)]
    in_phrases = stop_phrases([_as_one_word(parts[at]) for at in said], stop_words)
    dropped = {at for place, at in enumerate(said) if place in in_phrases}
    rest = (part for at, part in enumerate(parts) if at not in dropped)
    kept = tuple(part for part in rest if not is_small(part) or (has_names and is_name(part)))
    typed = _typed(parts) if kept != parts else ()
    return And(kept, typed) if any(map(is_loose, kept)) else root


def _as_one_word(node: Node) -> str:
    """Return a plain word, "dont" for "don't", and nothing for any other node."""
    is_several = isinstance(node, Phrase) and not node.around_apostrophe
    return "".join(words_of(node)) if is_loose(node) and not is_several else ""


def without_grammar(root: Node, stop_words: Collection[str], *, is_noun: bool) -> Node:
    """Cut off what is written together with a word: articles, endings and question words."""
    parts = required_parts(root)
    cut = tuple(piece for part in parts for piece in _content(part, stop_words, is_noun))
    if cut == parts or not any(map(is_loose, cut)):
        return root
    return And(cut, getattr(root, "typed", ()) or _typed(parts))


def _content(node: Node, stop_words: Collection[str], is_noun: bool) -> list[Node]:
    if not (isinstance(node, Phrase) and node.bare):
        return [node]
    if not is_unspaced(text := "".join(node.words)):
        return [_without_clitic(node, stop_words)]
    if (found := _KOREAN_WORD.fullmatch(text)) and (len(found[2]) > 1 or not is_noun):
        return [replace(node, words=tuple(found[1]))]
    if is_noun or not _CHINESE_QUESTION.search(text):
        return [node]
    return [replace(node, words=tuple(each)) for each in _CHINESE_QUESTION.split(text) if each]


def _without_clitic(node: Phrase, stop_words: Collection[str]) -> Node:
    """Return "image" for the French "l'image", and "Ankara" for the Turkish "Ankara'da"."""
    if not (parts := node.around_apostrophe):
        return node
    for clitic, rest in ((f"{parts[0]}'", parts[1]), (f"'{parts[1]}", parts[0])):
        words = tuple(map(fold, written := find_words(rest)))
        if words and len(words) == len(node.words) - 1 and fold(clitic) in stop_words:
            one = Word(words[0], written=written[0])
            return replace(node, words=words, written=rest) if words[1:] else one
    return node


def _typed(parts: Sequence[Node]) -> tuple[str, ...]:
    return tuple(word for part in parts if not is_label(part) for word in words_of(part))


def relaxations(root: Node, stop_words: Collection[str]) -> tuple[Node, Node, Node, Node]:
    """Return the query asking for all its plain words, half of them, one, and a part of one.

    Words that punctuation joined come apart, and after the first also those that the script did.
    """
    loose = list(filter(is_loose, required_parts(root)))
    strict = [part for part in required_parts(root) if not is_loose(part)]
    words = [word for part in loose for word in _apart(part, stop_words, compounds=False)]
    pieces = _pieces(words)
    smallest = _pieces(
        [word for part in words for word in _apart(part, stop_words, compounds=True)]
    )
    every = root if words == loose else And((*words, *strict))
    if len(smallest) <= 1 and list(smallest) == words:
        return every, every, every, every
    half, one = (And((Or(pieces, needed), *strict)) for needed in (_half(len(pieces)), 1))
    return every, half, one, And((Or(smallest), *strict))


def _pieces(words: Sequence[Node]) -> tuple[Node, ...]:
    return tuple(piece for word in words for piece in _script_runs(word)) or tuple(words)


def _apart(part: Node, stop_words: Collection[str], *, compounds: bool) -> list[Node]:
    """The small word of "l'urbanisme" goes, and that of "T-shirt" only with *compounds*."""
    if not isinstance(part, Phrase) or is_unspaced(part.words[0]):
        return [part]
    is_number = "".join(part.words).removeprefix("v").isdigit() or is_date(part.written)
    words: list[Node] = [Word(word) for word in part.words if word not in stop_words]
    is_compound = len(words) == 1 and len(part.words) == 2 and not part.around_apostrophe
    return [part] if is_number or (is_compound and not compounds) or not words else words


def _script_runs(part: Node) -> Iterator[Node]:
    """Yield each run of a script without spaces as some of its pairs of characters."""
    if not (isinstance(part, Phrase) and is_unspaced(part.words[0])):
        yield part
        return
    for at, (script, group) in enumerate(groupby(part.words, _script)):
        run = tuple(group)
        if script == "hiragana" and _is_grammar("".join(run), is_first=not at):
            continue
        pairs = tuple(Phrase(pair, bare=True) for pair in pairwise(run))
        # Most Han and Korean words have two characters, so every second pair straddles two words.
        # Unrelated loan words in katakana often have half their pairs in common.
        counted = {"han": len(run) // 2, "katakana": len(run)}.get(script or "", len(pairs))
        yield Or(pairs, _half(counted)) if len(pairs) > 1 else Phrase(run, bare=True)


def _is_grammar(run: str, *, is_first: bool) -> bool:
    """At a phrase's start, only a particle begins grammar: PDFはどこですか, but かに料理."""
    may_be = not is_first or (run[0] in "はをが" and len(run) > 3)
    return len(run) == 1 or (may_be and _GRAMMAR.fullmatch(run) is not None)


def _script(character: str) -> str | None:
    found = _SCRIPT.match(character)
    return found.lastgroup if found else None


def _half(count: int) -> int:
    return min((count + 1) // 2, _MOST_NEEDED)
