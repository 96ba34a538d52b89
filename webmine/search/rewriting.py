"""Query rewriting: the same words or number, grouped otherwise or typed on another keyboard."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import regex

from webmine.search.engine import Clause, all_of
from webmine.search.expansion import Term, looked_up, words_starting
from webmine.search.numbers import hyphenated, number_key, same_numbers, typed_numbers
from webmine.search.query import Query
from webmine.search.snapshot import Snapshot
from webmine.search.spelling import MAX_CORRECTIONS, replaced, word_counts
from webmine.search.terms import Field
from webmine.search.variants import NUMBER
from webmine.search.words import split_words

if TYPE_CHECKING:
    from opencc import OpenCC

_LATIN_KEYS = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`{}<>~"
_RUSSIAN_KEYS = str.maketrans(_LATIN_KEYS, "йцукенгшщзхъфывапролджэячсмитьбюёхъбюё")
_OTHER_KEYS = {letter: key for key, letter in reversed(_RUSSIAN_KEYS.items())} | _RUSSIAN_KEYS
_KEYED = re.compile(rf"(?<!\S)[{re.escape(_LATIN_KEYS)}а-яё-]+(?![^\s?!])", re.IGNORECASE)
_HIRAGANA, _KATAKANA = ("".join(map(chr, range(at, at + 86))) for at in (0x3041, 0x30A1))
_OTHER_KANA = (str.maketrans(_HIRAGANA, _KATAKANA), str.maketrans(_KATAKANA, _HIRAGANA))
# OpenCC's: the characters alone, and then Taiwan's own words too.
_CHINESE_CONVERSIONS = ("t2s", "s2tw", "s2hk", "tw2sp", "s2twp")
_HAN = regex.compile(r"\p{Han}+")
_EXCLUDED_HAN = regex.compile(r"(?<=(?<!\S)-)\p{Han}+")
_NOT_CHINESE = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]")
_PAIRS_COMPARED = 20
_CODE = regex.compile(r"\p{L}{2,}+-?[0-9]++|[0-9]{5,}+")
_CODES_TRIED = 20


def regrouped_numbers(text: str, query: Query, snapshot: Snapshot, *, is_empty: bool) -> str:
    """Return the query with each long number as pages group it, unless one does as typed.

    Groups between spaces may match one by one, in other numbers, so there a match proves nothing.
    """
    ends = {end for _, end in query.loose_words}
    changes = {}
    for typed in islice(typed_numbers(text), MAX_CORRECTIONS):
        if typed.end() in ends and (is_empty or len(typed[0].split()) > 1):
            same = same_numbers(typed[0], looked_up(snapshot, number_key(typed[0]), NUMBER))
            if same and hyphenated(typed[0]) not in same:
                changes[typed.span()] = same[0]
    return replaced(text, changes)


def starts_code(text: str, snapshot: Snapshot) -> bool:
    """Tell whether the whole query is how a code in some page begins: "FF-2049", "HT40"."""
    if not _CODE.fullmatch(text.strip()):
        return False
    *before, start = split_words(text)
    words = words_starting(snapshot, start, (Field.BODY, Field.TITLE)).most_common(_CODES_TRIED)
    return bool(snapshot.doc_freq(_in_text(*((*before, word) for word, _ in words))))


def on_other_keyboards(text: str, query: Query, snapshot: Snapshot) -> Iterator[str]:
    """Yield the query in the other kana, and as its keys read in the Russian or Latin layout."""
    spans = query.loose_words
    for table in _OTHER_KANA:
        yield replaced(text, {span: text[slice(*span)].translate(table) for span in spans})
    keyed = {
        found.span(): found[0].lower().translate(_OTHER_KEYS)
        for found in (_KEYED.finditer(text) if "ru" in snapshot.languages else ())
        if any(found.start() <= start < found.end() for start, _ in spans)
    }
    # Nearly any two keys give a Russian word: "vs" is "мы". And "вэб" is "d',".
    if any(len(word) > 2 and word.replace("-", "").isalpha() for word in keyed.values()):
        yield replaced(text, keyed)
        # The visitor may have switched the layout between two words.
        known = {span for span, pages in word_counts(text, query, snapshot).items() if pages}
        yield replaced(text, {span: keyed[span] for span in keyed.keys() - known})


def in_other_chinese(text: str, query: Query, snapshot: Snapshot) -> str:
    """Return the query in the Chinese script of the pages: simplified or traditional."""
    if "zh" not in snapshot.languages or _NOT_CHINESE.search(text):
        return text
    starts = {start for start, _ in query.loose_words}
    words = {found.span(): found[0] for found in _HAN.finditer(text) if found.start() in starts}
    # A page that has each character beside a neighbour is in the visitor's script, or Japanese.
    each_word = map(_pairs, words.values())
    typed = [pairs[max(at - 1, 0) : at + 1] for pairs in each_word for at in range(len(pairs) + 1)]
    clauses = (_in_text(*pairs) for pairs in typed[:_PAIRS_COMPARED])
    if not typed or snapshot.doc_freq(all_of(*clauses)):
        return text

    def rarity(convert: Callable[[str], str]) -> tuple[int, int, int]:
        """Count the pairs that no page has, then the pages with it whole, then with its pairs."""
        forms = list(map(convert, words.values()))[:_PAIRS_COMPARED]
        pairs = [pair for form in forms for pair in _pairs(form)][:_PAIRS_COMPARED]
        pages = [snapshot.doc_freq(_in_text(pair)) for pair in pairs]
        whole = all_of(*(_in_text(tuple(split_words(form))) for form in forms))
        return pages.count(0), -snapshot.doc_freq(whole), -sum(pages)

    rarities = {
        each.convert: rarity(each.convert) for each in map(_converter, _CHINESE_CONVERSIONS)
    }
    convert = min(rarities, key=rarities.__getitem__)
    if rarities[convert][0] >= rarity(str)[0]:
        return text
    words |= {found.span(): found[0] for found in _EXCLUDED_HAN.finditer(text)}
    return replaced(text, {span: convert(word) for span, word in words.items()})


def _pairs(word: str) -> list[tuple[str, ...]]:
    characters = split_words(word)
    return list(pairwise(characters)) or [tuple(characters)]


def _in_text(*phrases: tuple[str, ...]) -> Clause:
    return Term.of_phrases(phrases).clause(margin=False)


@cache
def _converter(name: str) -> OpenCC:
    from opencc import OpenCC

    return OpenCC(name)
