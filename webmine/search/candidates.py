"""Which matches the engine should return first: webmine's score, as a sum of plain BM25 scores."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from webmine.search.bm25 import Bm25
from webmine.search.engine import AtLeast, Clause, Order, Run, Terms, all_of, any_of
from webmine.search.expansion import Term
from webmine.search.plan import Plan
from webmine.search.query import And, Node, Or, Prefix, Word
from webmine.search.terms import (
    SMALLEST_TITLE_SHARE,
    STEM_COLUMNS,
    TITLE_SHARES,
    WORD_COLUMNS,
    Field,
)

_MAX_TERMS = 32
_MAX_FORMS = 16
# The rarer forms of a prefix count only in a title, and all the same.
_MAX_TITLE_FORMS = 300
_RARE_FORM = 2.5
# A part that weighs less than this share of the whole query hardly moves a page, and its
# postings are the longest.
_LIGHT = 0.03
_LIGHT_PAIR = 0.15
# In a pasted paragraph, every word is a small share of the whole.
_LIGHT_OF_HEAVIEST = 0.15
# What BM25 with k1 = 1.2 must be multiplied by, and what each unit of a field's boost adds.
_TEXT = 1.5
_FIELD = 0.05
# What it adds besides for a rare word, and for a rare prefix, whose text is the body alone.
_RARE_FIELD = 0.05
_RARE_PREFIX_FIELD = 0.2
_RARE_IDF = 5
_FIELD_SHARES = {Field.TITLE: 1.0, Field.ANCHOR: 0.4, Field.URL: 0.4}
OWNER = 2
"""What a title that starts with a member's class adds, in units of the query's idf."""
_PAIR = 1.0
_WHOLE_TITLE = 3
_TWO_WORD_TITLE = 3
_LONG_TITLE = 0.8
_TITLE_PAIR = 0.4
_TITLE_SLOP = 2
_LIGHTEST_SHARE = 0.15
_VARIANT = 0.3
_SLOP = 1


def candidate_order(
    weights: Mapping[Term, float],
    bm25: Bm25,
    owners: Sequence[Term],
    *,
    title: float,
    proximity: float,
    links: float,
) -> Order:
    """*weights* has each term's idf, in the query's order. The rest are the factors' weights."""
    whole, count = sum(weights.values()), len(weights)
    light = min(_LIGHT * whole, _LIGHT_OF_HEAVIEST * max(weights.values()))
    parts: list[tuple[Terms | Run, float]] = []
    bonuses: list[tuple[Clause, float]] = []
    for term in sorted(weights, key=weights.__getitem__, reverse=True)[:_MAX_TERMS]:
        if weights[term] > light:
            parts += [
                (clause, share * weights[term])
                for clause, share in _parts(term, weights[term], bm25)
            ]
        if rare := term.words[_MAX_FORMS:_MAX_TITLE_FORMS]:
            bonuses.append((Terms(WORD_COLUMNS[Field.TITLE], rare), _RARE_FORM * weights[term]))
        for share in range(1, SMALLEST_TITLE_SHARE // count + 1):
            worth = _WHOLE_TITLE if count * share == 1 else 1 / (count * share) ** 2
            bonuses.append((_in_title(term, share), title * whole * worth))
    bonuses += [(_terms(term, Field.TITLE), OWNER * title * whole) for term in owners]
    if 1 < count <= SMALLEST_TITLE_SHARE:
        halves = AtLeast(2, tuple(_in_title(term, 2) for term in weights))
        bonuses.append((halves, _TWO_WORD_TITLE * title * whole / count**2))
    elif SMALLEST_TITLE_SHARE < count <= _MAX_TERMS:
        bonuses.append((all_in_title(weights), _LONG_TITLE * title * whole))
    for first, second in pairwise(list(weights)[:_MAX_TERMS]):
        pair, weight = (first.text, second.text), min(weights[first], weights[second])
        if count <= SMALLEST_TITLE_SHARE:
            in_title = Run(WORD_COLUMNS[Field.TITLE], pair, _TITLE_SLOP)
            bonuses.append((in_title, _TITLE_PAIR * title * whole / (count - 1) ** 2))
        if weight > _LIGHT_PAIR * whole and first.text != second.text:
            parts.append((Run(WORD_COLUMNS[Field.BODY], pair, _SLOP), _PAIR * proximity * weight))
    return Order("score", [part for part in parts if part[0][1] and part[1]], bonuses, links)


def all_in_title(terms: Iterable[Term]) -> Clause:
    return all_of(*(_terms(term, Field.TITLE) for term in terms))


def likely_pages(plan: Plan, weights: Mapping[Term, float]) -> Clause | None:
    """Where any word will do, the lightest words alone bring no page among the best."""
    terms = sorted(weights, key=weights.__getitem__)
    sums = accumulate(weights[term] for term in terms)
    light = sum(each < _LIGHTEST_SHARE * sum(weights.values()) for each in sums)
    if not light:
        return None
    heavy = any_of(*(term.clause(margin=False) for term in terms[light:]))
    return heavy if _is_any_word(plan.root) else all_of(heavy, plan.where)


def _is_any_word(node: Node) -> bool:
    """Tell whether every page with one of the words matches."""
    if isinstance(node, Or) and node.needed == 1:
        return all(map(_is_any_word, node.children))
    if isinstance(node, And) and len(node.children) == 1:
        return _is_any_word(node.children[0])
    return isinstance(node, Word | Prefix)


def _in_title(term: Term, share: int) -> Terms:
    words = term.words[:_MAX_FORMS] or [term.text]
    return Terms(TITLE_SHARES, tuple([f"{word}/{share}" for word in words]))


def _parts(term: Term, idf: float, bm25: Bm25) -> Iterator[tuple[Terms | Run, float]]:
    """The best pages for a common word are near saturation by their text, so the rest adds less."""
    yield _terms(term, term.field), _TEXT
    rarity = min(idf / _RARE_IDF, 1)
    unit = _FIELD + rarity * (_RARE_PREFIX_FIELD if term.words else _RARE_FIELD)
    for field, share in _FIELD_SHARES.items():
        yield _terms(term, field), unit * share * bm25.boosts.item(field)
    if not (term.variant_stems or term.variant_phrases):
        return
    variant = _VARIANT * (rarity if term.stems else 2)
    yield Terms(STEM_COLUMNS[None], term.variant_stems[:_MAX_FORMS]), variant
    singles = tuple(each[0] for each in term.variant_phrases if len(each) == 1)
    for column in (WORD_COLUMNS[Field.TITLE], WORD_COLUMNS[Field.BODY]):
        yield Terms(column, singles[:_MAX_FORMS]), variant
        yield from ((Run(column, each), variant) for each in term.variant_phrases if len(each) > 1)


def _terms(term: Term, field: Field | None) -> Terms:
    if term.words:
        return Terms(WORD_COLUMNS[Field.BODY if field is None else field], term.words[:_MAX_FORMS])
    return Terms(STEM_COLUMNS[field], term.stems)
