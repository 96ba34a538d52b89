"""Tells the words of comments and side notes from those of menus. Both lie outside the text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import regex

from webmine.search.engine import Clause, Order
from webmine.search.expansion import Term
from webmine.search.matching import POSITION_MASK, Batch, fields_of, merged
from webmine.search.snapshot import Candidate, Snapshot
from webmine.search.terms import Field
from webmine.search.words import find_words, is_unspaced

_FEW_PAGES = 3
_SMALL_SHARE = 0.1
_WORDS_IN_SENTENCE = 5
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}(?:\s|$)|[。！？]")


def is_in_comment(
    snapshot: Snapshot, forms: Sequence[Term], in_text: Clause, anywhere: Clause
) -> bool:
    """Tell words that no main text has, and only a few pages have elsewhere, in a sentence."""
    most = min(_FEW_PAGES, snapshot.pages * _SMALL_SHARE)
    if snapshot.doc_freq(in_text) or not 0 < snapshot.doc_freq(anywhere) <= most:
        return False
    pages, _ = snapshot.best(anywhere, Order("prior"), _FEW_PAGES)
    return any(_is_sentence(line) for page in pages for line in _lines_with(page, forms))


def _lines_with(page: Candidate, forms: Sequence[Term]) -> Iterator[str]:
    """Yield the lines of the page's margin that have one of the *forms*."""
    spots = merged(list(map(Batch([page]).spots, forms)))
    positions = set((spots[fields_of(spots) == Field.MARGIN] & POSITION_MASK).tolist())
    end = 0
    for line in page.record.shown()[2].split("\n"):
        start, end = end, end + len(find_words(line))
        if not positions.isdisjoint(range(start, end)):
            yield line


def _is_sentence(line: str) -> bool:
    """In a script without spaces, a word has one or two characters."""
    words = sum(0.75 if is_unspaced(word) else 1 for word in find_words(line))
    return words >= _WORDS_IN_SENTENCE and _SENTENCE_END.search(line) is not None
