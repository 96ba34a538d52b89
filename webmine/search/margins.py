"""Tells the words of comments and side notes from those of menus. Both lie outside the text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import regex

from webmine.search.engine import Clause, Order
from webmine.search.snapshot import Snapshot
from webmine.search.words import split_words, stem

_FEW_PAGES = 3
_SMALL_SHARE = 0.1
_WORDS_IN_SENTENCE = 5
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}(?:\s|$)|[。！？]")


def is_in_comment(
    snapshot: Snapshot, words: Sequence[str], in_text: Clause, anywhere: Clause
) -> bool:
    """Tell words that no main text has, and only a few pages have elsewhere, in a sentence."""
    most = min(_FEW_PAGES, snapshot.pages * _SMALL_SHARE)
    if snapshot.doc_freq(in_text) or not 0 < snapshot.doc_freq(anywhere) <= most:
        return False
    for page in snapshot.best(anywhere, Order("prior"), _FEW_PAGES)[0]:
        wanted = _stems(words, page.language)
        lines = map(split_words, filter(_SENTENCE_END.search, page.record.shown()[2].split("\n")))
        sentences = (each for each in lines if len(each) >= _WORDS_IN_SENTENCE)
        if any(wanted in _stems(each, page.language) for each in sentences):
            return True
    return False


def _stems(words: Iterable[str], language: str) -> str:
    return f" {' '.join(stem(word, language) for word in words)} "
