import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.search.matching import PLACE_BITS, POSITION_BITS
from webmine.search.proximity import neighbour_counts, shortest_covers
from webmine.search.terms import SCORED_FIELDS, Field


def spots_of(texts, letter):
    found = [
        row << PLACE_BITS | Field.BODY << POSITION_BITS | position
        for row, text in enumerate(texts)
        for position, each in enumerate(text)
        if each == letter
    ]
    return np.array(found, np.int64)


def cover_lengths(text):
    wanted = set(text) - {"."}

    def covers(start, end):
        return wanted and wanted <= set(text[start:end])

    return [
        end - start
        for end in range(len(text) + 1)
        for start in range(end)
        if covers(start, end) and not covers(start + 1, end) and not covers(start, end - 1)
    ]


@given(st.lists(st.lists(st.sampled_from([*"abc.", "." * 9]), max_size=9).map("".join), max_size=4))
def test_shortest_covers_equal_those_found_by_trying_every_stretch(texts):
    covers = shortest_covers([spots_of(texts, letter) for letter in "abc"], len(texts))
    for row, text in enumerate(texts):
        lengths = cover_lengths(text)
        assert covers.terms[row] == len(set(text) - {"."})
        assert (covers.number[row], covers.shortest[row]) == (len(lengths), min(lengths, default=0))
        assert covers.density[row] == pytest.approx(sum(min(1, 16 / each) for each in lengths))


def test_neighbours_count_by_distance_and_order():
    texts = ["ab", "ba", "a.b", "a........b", "a", "b"]
    weights = np.ones((len(texts), len(SCORED_FIELDS)))
    counts = neighbour_counts([spots_of(texts, letter) for letter in "ab"], weights)
    assert counts[:, 0].tolist() == [1, 0.5, 0.25, 0, 0, 0]
