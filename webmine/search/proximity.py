"""How close together a query's terms stand. Both measures take the spots of each term."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from webmine.search.matching import NO_SPOTS, POSITION_BITS, fields_of, rows_of
from webmine.search.terms import Field, Floats, Integers

FULL_COVER_WORDS = 16
_FARTHEST_NEIGHBOUR = 8
_NO_COVER = 1 << 62
_TERM = 1 << 50


class Covers(NamedTuple):
    """For each page."""

    terms: Integers
    number: Integers
    shortest: Integers
    density: Floats


def neighbour_counts(spots: Sequence[Integers], field_weights: Floats) -> Floats:
    """Return, by page, a weighted count for each two terms that are neighbours in the query.

    Two words in the query's order count 1 / distance²; the other way round, half as much.
    """
    pages, pairs = len(field_weights), max(len(spots) - 1, 0)
    # With its term's number before each spot, one search finds the next spot of the next term.
    keys = np.concatenate([*(each + n * _TERM for n, each in enumerate(spots)), [_NO_COVER]])
    counts = np.zeros(pages * pairs)
    for step, share in ((1, 1.0), (-1, 0.5)):
        wanted = keys[:-1] + step * _TERM
        distances = keys[keys.searchsorted(wanted, "right")] - wanted
        [close] = (distances <= _FARTHEST_NEIGHBOUR).nonzero()
        terms, near = np.divmod(keys[close], _TERM)
        rows = rows_of(near)
        weights = share * field_weights[rows, fields_of(near)] / distances[close] ** 2
        counts += np.bincount(rows * pairs + terms + min(step, 0), weights, len(counts))
    return counts.reshape(pages, pairs)


def shortest_covers(spots: Sequence[Integers], pages: int) -> Covers:
    """After Clarke, Cormack and Tudhope's cover density ranking.

    A cover is a stretch of the title or the body that holds all the terms that those two have,
    and holds no shorter such stretch.
    """
    prose = [each[np.isin(fields_of(each), (Field.TITLE, Field.BODY))] for each in spots]
    ends = np.unique(np.concatenate([NO_SPOTS, *prose]))
    starts, present = ends, np.zeros(pages, np.int64)
    for each in prose:
        has = np.bincount(rows_of(each), minlength=pages) > 0
        latest = np.append(-1, each)[np.searchsorted(each, ends, "right")]
        starts = np.where(has[rows_of(ends)], np.minimum(starts, latest), starts)
        present += has
    whole = starts >> POSITION_BITS == ends >> POSITION_BITS
    starts, ends = starts[whole], ends[whole]
    tight = np.diff(starts, prepend=-1) != 0
    rows, lengths = rows_of(ends[tight]), (ends - starts)[tight] + 1
    shortest = np.full(pages, _NO_COVER)
    np.minimum.at(shortest, rows, lengths)
    density = np.bincount(rows, np.minimum(1, FULL_COVER_WORDS / lengths), pages).astype(float)
    return Covers(present, np.bincount(rows, minlength=pages), shortest % _NO_COVER, density)
