"""Replaces query words that hardly any page has with what many more have."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby, islice

from webmine.models import UNDETERMINED
from webmine.search.engine import NO_PAGE, Starts, Terms, all_of
from webmine.search.expansion import as_written, pages_with, stemmed, with_variants
from webmine.search.query import Query
from webmine.search.snapshot import Snapshot
from webmine.search.terms import WORD_COLUMNS, Field
from webmine.search.variants import SHORTEST_PART
from webmine.search.words import STEMMED, fold, is_unspaced

MAX_CORRECTIONS = 4

Span = tuple[int, int]

_MAX_CHOICES = 6
# How many times as many pages must have a word to suggest it, or to search for it instead.
_COMMONER = 5
FAR_COMMONER = 10
# One edit seldom makes another real word of one so long, so fewer pages will do.
_LONG_WORD, _COMMONER_IF_LONG = 9, 3
# Pages have slips too: a word that so few of them have is in doubt.
RARE_PAGES = 3
# In a larger index, only words that start with one of the first two letters are compared.
_SMALL_INDEX = 300
_MAX_SPLITS = 2
_LONGEST_CUT = 40
_SHORT_WORD = 5
_AGGLUTINATIVE = frozenset({"et", "fi", "hu", "tr"})
_LONGEST_ENDING = 2


def respelled(text: str, query: Query, snapshot: Snapshot, *, is_empty: bool) -> str | None:
    """If the query *is_empty* and has no rare word, its rarest is in doubt."""
    counts = word_counts(text, query, snapshot)
    doubtful = [span for span, pages in counts.items() if pages <= RARE_PAGES]
    if is_empty and not doubtful:
        doubtful = sorted(counts, key=counts.__getitem__)[:1]
    if sum(not pages for pages in counts.values()) > MAX_CORRECTIONS:
        return None
    changes = {}
    for span in sorted(doubtful, key=counts.__getitem__)[:MAX_CORRECTIONS]:
        similar = similar_words(snapshot, text[slice(*span)])
        # Two edits turn a short word that pages have into just another word.
        if counts[span] and span[1] - span[0] < _LONG_WORD:
            similar = [each for each in similar if each[1] == 1]
        commoner = (word for word, _, pages in similar if pages > _COMMONER * counts[span])
        if word := next(commoner, None):
            changes[span] = word
    if not changes:
        return None
    # "managment" has the stem of "management", and so finds pages, but is no word to suggest.
    for span in list(counts.keys() - changes.keys())[:MAX_CORRECTIONS]:
        word = fold(text[slice(*span)])
        if (pages := pages_with(snapshot, word)) <= RARE_PAGES:
            for other, edits in _near_words(snapshot, word)[:1]:
                is_slip = edits == 1 and other[-2:] == word[-2:]
                if is_slip and pages_with(snapshot, other) > _COMMONER * max(pages, 1):
                    changes[span] = as_written(snapshot, other)
    return replaced(text, changes)


def word_counts(text: str, query: Query, snapshot: Snapshot) -> dict[Span, int]:
    """Return how many pages have each word of the query that can be misspelled."""
    return {
        span: snapshot.doc_freq(
            snapshot.expanded(with_variants, text[slice(*span)]).clause(margin=True)
        )
        for span in query.plain_words
        if len(word := fold(text[slice(*span)])) > 2 and word.isalpha() and not is_unspaced(word)
    }


def similar_words(snapshot: Snapshot, written: str) -> list[tuple[str, int, int]]:
    """Return real spellings of other stems, each with its edits and its pages."""
    own, found = set(stemmed(snapshot, written).stems), []
    for other, edits in _near_words(snapshot, fold(written)):
        term = stemmed(snapshot, spelled := as_written(snapshot, other))
        if not own.issuperset(term.stems) and (edits == 1 or other not in snapshot.stop_words):
            found.append((spelled, edits, snapshot.doc_freq(term.clause(margin=False))))
    return found


def is_shared_slip(written: str, pages: int, other: str, other_pages: int) -> bool:
    """Tell whether a word that some pages have is a misspelling of one that is one edit away.

    A short one must have the other's letters, swapped or doubled: "roof" is no slip for "room".
    """
    if pages > RARE_PAGES:
        return False
    if len(written) >= _LONG_WORD:
        return other_pages > _COMMONER_IF_LONG * pages
    letters = [sorted(letter for letter, _ in groupby(fold(each))) for each in (written, other)]
    return letters[0] == letters[1] and other_pages > FAR_COMMONER * pages


def two_words(snapshot: Snapshot, written: str) -> list[str]:
    """Return the ways to cut a word into two that one page has, the most even first."""

    def is_known(parts: tuple[str, str]) -> bool:
        terms = [snapshot.expanded(with_variants, each) for each in parts]
        clauses = [each.clause(margin=False) for each in terms]
        is_plain = snapshot.stop_words.isdisjoint(each.text for each in terms)
        return is_plain and NO_PAGE not in clauses and snapshot.doc_freq(all_of(*clauses)) > 0

    size = len(written)
    places = range(SHORTEST_PART, size - SHORTEST_PART + 1) if size <= _LONGEST_CUT else ()
    cuts = ((written[:at], written[at:]) for at in sorted(places, key=lambda n: abs(size - 2 * n)))
    return list(map(" ".join, islice(filter(is_known, cuts), _MAX_SPLITS)))


def known_start(snapshot: Snapshot, written: str) -> str | None:
    """Return a word without an ending that its stemmer has missed: the most that a page has.

    The English stemmer misses few, and "carpet" is no form of "carp". Long endings remain only in
    languages that are agglutinative or have no stemmer: "Reisepass" is no form of "Reisebus".
    """

    def is_known(start: str) -> bool:
        having = Starts(WORD_COLUMNS[Field.BODY], fold(start))
        is_long = len(written) - len(start) > _LONGEST_ENDING
        codes = sorted(others - (STEMMED - _AGGLUTINATIVE) - {UNDETERMINED} if is_long else others)
        among = Terms(WORD_COLUMNS[Field.LABEL], tuple(f"lang:{code}" for code in codes))
        return bool(codes) and snapshot.doc_freq(all_of(having, among)) > 0

    others = set(snapshot.languages) - {"en"}
    size = len(written)
    lengths = range(size - 1, max(SHORTEST_PART - 1, size // 2), -1) if size <= _LONGEST_CUT else ()
    return next(filter(is_known, (written[:length] for length in lengths)), None)


def _near_words(snapshot: Snapshot, word: str) -> list[tuple[str, int]]:
    """Return words with their number of edits: the nearest first, then the commonest."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    known: dict[str, int] = {}
    for start in {""} if snapshot.pages < _SMALL_INDEX else set(word[:2]):
        known |= snapshot.vocabulary(start)
    most_edits = 1 if len(word) <= _SHORT_WORD else 2
    near = extract(word, list(known), scorer=OSA.distance, score_cutoff=most_edits, limit=None)
    found = [
        (other, int(edits))
        for other, edits, _ in near
        # One other letter makes another word of three: "gym" is not "gpm".
        if edits and (len(word) > 3 or sorted(word) == sorted(other))
        # A wrong first letter counts double: "rent" is not "went", nor "gloves" "stoves".
        if edits < most_edits or other[0] in word[:2] or len(other) != len(word)
    ]
    found.sort(key=lambda each: (each[1], -known[each[0]], each[0]))
    # The vocabulary keeps the words of removed pages until segments are merged.
    return list(islice((each for each in found if pages_with(snapshot, each[0])), _MAX_CHOICES))


def replaced(text: str, changes: Mapping[Span, str]) -> str:
    for (start, end), word in sorted(changes.items(), reverse=True):
        text = text[:start] + word + text[end:]
    return text
