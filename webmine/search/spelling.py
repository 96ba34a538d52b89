"""Replaces query words that hardly any page has with similar words that many more have."""

from __future__ import annotations

from webmine.search.finder import Finder
from webmine.search.plan import stemmed
from webmine.search.query import Query
from webmine.search.snapshot import Snapshot
from webmine.search.words import LONGEST_WORD, fold, is_unspaced

MAX_CORRECTIONS = 4

_MAX_CHOICES = 12
_COMMONER = 5
# In a larger vocabulary, only words that start with one of the first two letters are compared.
_SMALL_VOCABULARY = 50_000


def respelled(text: str, query: Query, snapshot: Snapshot, finder: Finder) -> str | None:
    words = {span: fold(text[slice(*span)]) for span in query.plain_words}
    checked = [word for word in dict.fromkeys(words.values()) if _can_be_misspelled(word)]
    counts = finder.count([stemmed(word, snapshot).filter for word in checked])
    rarest = sorted(zip(counts, checked, strict=True))
    # Pages have slips too, so where every word is known, the rarest is in doubt.
    doubtful = [each for each in rarest if not each[0]] or rarest[:1]
    if len(doubtful) > MAX_CORRECTIONS:
        return None
    better = {word: _correction(word, pages, snapshot, finder) for pages, word in doubtful}
    for (start, end), word in reversed(words.items()):
        if correction := better.get(word):
            text = text[:start] + correction + text[end:]
    return text if any(better.values()) else None


def _can_be_misspelled(word: str) -> bool:
    return 2 < len(word) <= LONGEST_WORD and not word.isdigit() and not is_unspaced(word)


def _correction(word: str, pages: int, snapshot: Snapshot, finder: Finder) -> str | None:
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    starts = {""} if snapshot.has_fewer_words_than(_SMALL_VOCABULARY) else set(word[:2])
    known = sorted({each for start in starts for each, _ in snapshot.words_starting(start)})
    most_edits = 1 if len(word) < 6 else 2
    near = extract(word, known, scorer=OSA.distance, score_cutoff=most_edits, limit=_MAX_CHOICES)
    counts = finder.count([stemmed(each, snapshot).filter for each, *_ in near])
    choices = [
        (edits, -count, each)
        for (each, edits, _), count in zip(near, counts, strict=True)
        if count > _COMMONER * pages
    ]
    return min(choices)[2] if choices else None
