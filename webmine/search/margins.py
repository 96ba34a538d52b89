"""Tells the words of comments and side notes from those of menus. Both lie outside the text."""

from __future__ import annotations

import regex

from webmine.search.engine import Order
from webmine.search.expansion import Term
from webmine.search.snapshot import Snapshot
from webmine.search.words import split_words

_FEW_PAGES = 3
_SMALL_SHARE = 0.1
_WORDS_IN_SENTENCE = 5
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}(?:\s|$)")


def is_in_comment(snapshot: Snapshot, term: Term) -> bool:
    """Tell a word that no main text has, and only a few pages have elsewhere, in a sentence."""
    if snapshot.doc_freq(term.clause(margin=False)):
        return False
    anywhere = term.clause(margin=True)
    if not 0 < snapshot.doc_freq(anywhere) <= min(_FEW_PAGES, snapshot.pages * _SMALL_SHARE):
        return False
    starts = (term.text, *term.words, *(stem.rpartition("/")[0] for stem in term.stems))
    pages, _ = snapshot.best(anywhere, Order("prior"), _FEW_PAGES)
    lines = (line for page in pages for line in page.record.shown()[2].split("\n"))
    return any(
        len(words) >= _WORDS_IN_SENTENCE and any(word.startswith(starts) for word in words)
        for words in map(split_words, filter(_SENTENCE_END.search, lines))
    )
