from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.errors import UsageError
from webmine.nutch.arguments import Arguments, split_properties

USAGE = "readdb [CRAWLDB] [-topN N OUT] [-retry N] [-sample SHARE] [-sort]"


def read(line):
    words, properties = split_properties(line.split())
    arguments = Arguments(words, USAGE)
    arguments.paths(1), arguments.count("-retry"), arguments.number("-sample")
    return arguments, properties


def test_flags_as_tutorials_print_them():
    arguments, properties = read("-Da.b=1=2 \u2013topn 5 out db \u2014SORT -D c= --retry 2")
    assert arguments.positional == ["db"]
    assert arguments.values("-topN") == ["5", "out"]
    assert "-sort" in arguments
    assert arguments.count("-retry") == 2
    assert properties == {"a.b": "1=2", "c": ""}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("db -srot", "did you mean -sort"),
        ("db -topN 5 -sort", "needs two values"),
        ("db -retry many", "whole number"),
        ("db -retry -1", "1 or more"),
        ("db -sample nan", "needs a number"),
        ("db other", "'other' is one argument too many"),
        ("-sort", "missing"),
        ("db -D", "name=value"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(line, cause):
    with pytest.raises(UsageError, match=cause):
        read(line)


@given(st.lists(st.sampled_from(["-retry", "-topN", "-sample", "-D", "9" * 5000]) | st.text()))
def test_any_words_are_read_or_refused(words):
    with suppress(UsageError):
        assert len(read(" ".join(words))[0].positional) == 1
