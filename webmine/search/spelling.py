"""Replaces query words that hardly any page has with similar words that many more have."""

from __future__ import annotations

from collections.abc import Mapping

from webmine.search.expansion import as_written, stemmed, with_variants, words_starting
from webmine.search.query import Query
from webmine.search.snapshot import Snapshot
from webmine.search.terms import Field
from webmine.search.words import fold, is_unspaced

MAX_CORRECTIONS = 4

Span = tuple[int, int]

_COMMONER = 5
# Pages have slips too: a word that so few of them have is in doubt.
_RARE_PAGES = 3
# In a larger index, only words that start with one of the first two letters are compared.
_SMALL_INDEX = 300


def respelled(text: str, query: Query, snapshot: Snapshot, *, is_empty: bool) -> str | None:
    """If the query *is_empty* and has no rare word, its rarest is in doubt."""
    counts = word_counts(text, query, snapshot)
    doubtful = [span for span, pages in counts.items() if pages <= _RARE_PAGES]
    if is_empty and not doubtful:
        doubtful = sorted(counts, key=counts.__getitem__)[:1]
    if sum(not pages for pages in counts.values()) > MAX_CORRECTIONS:
        return None
    changes = {}
    for span in sorted(doubtful, key=counts.__getitem__)[:MAX_CORRECTIONS]:
        similar = similar_words(snapshot, text[slice(*span)])
        commoner = (word for word, _, pages in similar if pages > _COMMONER * counts[span])
        if word := next(commoner, None):
            changes[span] = word
    return replaced(text, changes) if changes else None


def word_counts(text: str, query: Query, snapshot: Snapshot) -> dict[Span, int]:
    """Return how many pages have each word of the query that can be misspelled."""
    return {
        span: snapshot.count(with_variants(snapshot, text[slice(*span)]).clause(margin=True))
        for span in query.plain_words
        if len(word := fold(text[slice(*span)])) > 2 and word.isalpha() and not is_unspaced(word)
    }


def similar_words(snapshot: Snapshot, written: str, most: int = 12) -> list[tuple[str, int, int]]:
    """Return real spellings with their edits and pages: the nearest first, then the commonest."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    word = fold(written)
    known: dict[str, int] = {}
    for start in {""} if snapshot.pages < _SMALL_INDEX else set(word[:2]):
        known |= words_starting(snapshot, start, (Field.BODY, Field.TITLE))
    most_edits = 1 if len(word) < 6 else 2
    near = extract(word, list(known), scorer=OSA.distance, score_cutoff=most_edits, limit=None)
    own = set(stemmed(snapshot, written).stems)
    found = []
    for other, edits, _ in sorted(near, key=lambda each: (each[1], -known[each[0]], each[0]))[
        :most
    ]:
        # One other letter makes another word of three: "gym" is not "gpm".
        if edits and other.isalpha() and (len(word) > 3 or sorted(word) == sorted(other)):
            spelled = as_written(snapshot, other)
            term = stemmed(snapshot, spelled)
            if not own.issuperset(term.stems):
                found.append((spelled, int(edits), snapshot.count(term.clause(margin=False))))
    return found


def replaced(text: str, changes: Mapping[Span, str]) -> str:
    for (start, end), word in sorted(changes.items(), reverse=True):
        text = text[:start] + word + text[end:]
    return text
