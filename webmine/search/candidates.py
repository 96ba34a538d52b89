"""Which pages to score first, when more of them pass the filter than can be scored at once.

Filters cannot rank, but they can ask for a term at a certain level or above. A *ladder* is a list
of such filters from strict to lenient; counting its rungs shows where to cut it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from webmine.search.filters import all_of, at_least
from webmine.search.finder import LISTING_SIZE, Answer, Candidate, Finder
from webmine.search.plan import Term
from webmine.search.scoring import Scorer
from webmine.search.terms import LEVELS, SCOPES, Field

_LEVELS = (30, 29, 28, 26, 23, 19, 14, 0)
_COARSE_LEVELS = (28, 24, 16, 0)
_FEW_TERMS = 3
_MAX_OVERLAP_TERMS = 6
_MAX_TERMS = 32
_LIGHT = 0.2
# Long rungs, as those of a short prefix are, are slow to count: such a ladder keeps few, or none.
_LONG_FILTER = 3000
_LONGEST_FILTER = 30_000


class _Rung(NamedTuple):
    where: str
    promise: float = 0.0


def in_link_order(finder: Finder, where: str, first: Answer) -> Iterator[Candidate]:
    """Yield all pages that pass the filter, the best linked first. Some may come twice."""
    answer = first
    yield from answer.listing
    while answer.count > len(answer.listing) > 0:
        [answer] = finder.listings([all_of([where, f"key >= {answer.listing[-1].key}"])])
        yield from answer.listing


def promising(
    finder: Finder, within: str, scorer: Scorer, size: int, *, any_word: bool
) -> list[list[Candidate]]:
    """Return lists of pages, the best first, each promising for a reason of its own."""
    present = [term for term, count in scorer.pages_with.items() if count]
    terms = sorted(present, key=scorer.weights.__getitem__, reverse=True)[:_MAX_TERMS]
    if not terms:
        return []
    share = min(size, LISTING_SIZE) // 2
    is_question = any_word and len(terms) > _FEW_TERMS
    joint = [_titles(terms, len(scorer.idf))]
    joint += [] if is_question else [_all_strong(terms[:_FEW_TERMS])]
    joint += [_overlap(terms[:_MAX_OVERLAP_TERMS])] if any_word and len(terms) > 2 else []
    # A term that weighs little beside the heaviest cannot lift a page among the best by itself.
    heavy = [term for term in terms if scorer.weights[term] > _LIGHT * scorer.idf[terms[0]]]
    singles = [
        _one_strong(term, scorer.weights[term], is_rare=scorer.pages_with[term] <= 2 * share)
        for term in heavy[: None if any_word else _FEW_TERMS]
        if len(terms) > 1
    ]
    cuts = _cuts(finder, [_within(ladder, within) for ladder in joint + singles], share)
    answers = iter(finder.listings([rung.where for cut in cuts for rung in cut]))
    listed = [[(rung.promise, next(answers).listing) for rung in cut] for cut in cuts]
    lists = [[page for _, pages in each for page in pages] for each in listed[: len(joint)]]
    return [*lists, _by_promise(listed[len(joint) :])]


def in_turns(lists: Sequence[Sequence[Candidate]]) -> Iterator[Candidate]:
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def _titles(terms: Sequence[Term], words: int) -> list[_Rung]:
    """A title term's level is the title's length, so these start with the query as the title."""
    lengths = sorted({min(length, LEVELS - 1) for length in (words + 1, LEVELS)})
    scope = SCOPES[Field.TITLE]
    return [_Rung(all_of(term.rough_filter(scope, 0, most) for term in terms)) for most in lengths]


def _all_strong(terms: Sequence[Term]) -> list[_Rung]:
    return [_Rung(all_of(term.rough_filter(0, level) for term in terms)) for level in _LEVELS]


def _overlap(terms: Sequence[Term]) -> list[_Rung]:
    filters = [term.rough_filter(0, 0) for term in terms]
    return [_Rung(at_least(count, filters)) for count in range(len(terms), 1, -1)]


def _one_strong(term: Term, weight: float, *, is_rare: bool) -> list[_Rung]:
    # A page on a lenient rung has the term once or twice, which is about a third of the most.
    return [
        _Rung(term.rough_filter(0, level), weight * max(level, LEVELS / 3))
        for level in ((0,) if is_rare else _COARSE_LEVELS)
    ]


def _within(ladder: Sequence[_Rung], within: str) -> list[_Rung]:
    rungs = [rung._replace(where=all_of([within, rung.where])) for rung in ladder]
    if (length := len(rungs[-1].where)) > _LONGEST_FILTER:
        return []
    return rungs[::3] if length > _LONG_FILTER else rungs


def _cuts(finder: Finder, ladders: Sequence[list[_Rung]], share: int) -> list[list[_Rung]]:
    counts = iter(finder.count([rung.where for each in ladders if len(each) > 1 for rung in each]))
    return [
        _cut(ladder, list(islice(counts, len(ladder))), share) if len(ladder) > 1 else ladder
        for ladder in ladders
    ]


def _cut(ladder: Sequence[_Rung], counts: Sequence[int], share: int) -> list[_Rung]:
    """Return the last rung with at most *share* pages, and the next if that leaves room."""
    within = sum(count <= share for count in counts)
    taken = counts[within - 1] if within else 0
    first = within - 1 if taken else within
    return list(ladder[first : within + (taken <= share // 2)])


def _by_promise(listed: Sequence[Sequence[tuple[float, list[Candidate]]]]) -> list[Candidate]:
    """Add up what each page promises for each single term."""
    totals: dict[Candidate, float] = defaultdict(float)
    for rungs in listed:
        best = {page: promise for promise, pages in reversed(rungs) for page in pages}
        for page, promise in best.items():
            totals[page] += promise
    return sorted(sorted(totals), key=totals.__getitem__, reverse=True)
