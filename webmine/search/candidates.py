"""Which matches the engine should return first: webmine's score, as a sum of plain BM25 scores."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

from webmine.search.bm25 import Bm25
from webmine.search.engine import Order, Run, Terms
from webmine.search.expansion import Term
from webmine.search.terms import STEM_COLUMNS, WORD_COLUMNS, Field

_MAX_TERMS = 32
_MAX_FORMS = 30
# A part that weighs less than this share of the whole query hardly moves a page, and its
# postings are the longest.
_LIGHT = 0.03
_LIGHT_PAIR = 0.08
# What BM25 with k1 = 1.2 must be multiplied by, and what each unit of a field's boost adds.
_TEXT = 1.25
_FIELD = 0.15
_TITLE = 0.25
_VARIANT = 0.6
_SLOP = 1


def candidate_order(
    weights: Mapping[Term, float], bm25: Bm25, *, title: float, proximity: float, links: float
) -> Order:
    """*weights* has each term's idf, in the query's order. The rest are the factors' weights."""
    whole = sum(weights.values())
    parts: list[tuple[Terms | Run, float]] = []
    for term in sorted(weights, key=weights.__getitem__, reverse=True)[:_MAX_TERMS]:
        weight = weights[term]
        if weight > _LIGHT * whole:
            parts.append((_terms(term, term.field), _TEXT * weight))
            for field in (Field.ANCHOR, Field.URL):
                parts.append((_terms(term, field), _FIELD * bm25.boosts[field] * weight))
            singles = tuple(each[0] for each in term.variant_phrases if len(each) == 1)
            parts.append((Terms(STEM_COLUMNS[None], term.variant_stems), _VARIANT * weight))
            for column in (WORD_COLUMNS[Field.TITLE], WORD_COLUMNS[Field.BODY]):
                parts.append((Terms(column, singles[:_MAX_FORMS]), _VARIANT * weight))
                runs = (Run(column, each) for each in term.variant_phrases if len(each) > 1)
                parts += [(run, _VARIANT * weight) for run in runs]
        in_title = (
            _FIELD * bm25.boosts[Field.TITLE] * weight + title * _TITLE * whole / len(weights) ** 2
        )
        parts.append((_terms(term, Field.TITLE), in_title))
    for first, second in pairwise(list(weights)[:_MAX_TERMS]):
        weight = proximity * min(weights[first], weights[second])
        if weight > _LIGHT_PAIR * proximity * whole and first.text != second.text:
            parts.append((Run(WORD_COLUMNS[Field.BODY], (first.text, second.text), _SLOP), weight))
    return Order("score", [part for part in parts if part[0][1] and part[1]], links)


def _terms(term: Term, field: Field | None) -> Terms:
    if term.words:
        return Terms(WORD_COLUMNS[Field.BODY if field is None else field], term.words[:_MAX_FORMS])
    return Terms(STEM_COLUMNS[field], term.stems)
