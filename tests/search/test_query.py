import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.search.labels import date_range
from webmine.search.query import (
    MAX_WORDS,
    NOTHING,
    And,
    Dates,
    Folder,
    Not,
    Or,
    Phrase,
    Prefix,
    Word,
    label,
    leaves,
    narrowed,
    parse_query,
)
from webmine.search.terms import Field

x, y, z = map(Word, "xyz")
FRAGMENTS = [*'()"-* :~5x図.“', "OR", " OR ", "AND", "title:", "site:", "date:", "lang:en", "\n"]
FRAGMENTS += "\x00\u0301\u00ad½ﷺ+#/_、'\\"
queries = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("X  y", And((x, y))),
        ("x AND +y", And((x, y))),
        ("x y OR z", And((x, Or((y, z))))),
        ("(x y) OR z", Or((And((x, y)), z))),
        ("x -(y z", And((x, Not(And((y, z)))))),
        ("x - y)", And((x, y))),
        ("x or y", And((x, Word("or"), y))),
        ("x OR", x),
        ("Größe CAFÉ ＡＢ", And((Word("grosse"), Word("cafe"), Word("ab")))),
        ("C++ c#", And((Word("c++"), Word("c#")))),
        ('"x y', Phrase(("x", "y"))),
        ("“x y”", Phrase(("x", "y"))),
        ('"x y"~5', Phrase(("x", "y"), slop=5)),
        ("www.example.org", Phrase(("www", "example", "org"), bare=True)),
        ("https://x.y/z#top", Phrase(("x", "y", "z"), bare=True)),
        ("https://x.y/z?utm_source=a", Phrase(("x", "y", "z"), bare=True)),
        ("x.y/%7A#top", Phrase(("x", "y", "z"), bare=True)),
        ("x.y/z?utm_source=a#top", Phrase(("x", "y", "z"), bare=True)),
        ("asp.net/c#/x", Phrase(("asp", "net", "c#", "x"), bare=True)),
        ("std::vector", Phrase(("std", "vector"), bare=True)),
        ("note:x", Phrase(("note", "x"), bare=True)),
        ("図書館", Phrase(("図", "書", "館"), bare=True)),
        ("x –y －z", And((x, Not(y), Not(z)))),
        ("Title:pre*", Prefix("pre", Field.TITLE)),
        ("url:(x OR y)", Or((Word("x", Field.URL), Word("y", Field.URL)))),
        ("site:Bücher.example", label("site", "xn--bcher-kva.example")),
        ("site:https://a.example/doc", And((label("site", "a.example"), Folder("/doc")))),
        ("-type:.PDF", Not(label("type", "pdf"))),
        ("date:2020..2021-06", Dates(2020_00_00, 2021_06_99)),
        ("", NOTHING),
        ('?! "" () *', NOTHING),
    ],
)
def test_syntax(text, tree):
    assert parse_query(text).root == tree


def test_any_word_keeps_restrictions_and_drops_stop_words():
    root = parse_query("what is x-y -z lang:en", any_word=True).root
    assert root == And((Or((x, y)), Not(z), label("lang", "en")))
    assert parse_query("to be", any_word=True).root == Or((Word("to"), Word("be")))


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("2024", (2024_00_00, 2024_99_99)),
        ("2024-05-17", (2024_05_17, 2024_05_17)),
        ("20240101-20240131", (2024_01_01, 2024_01_31)),
        ("2024-05..", (2024_05_00, 9999_99_99)),
        ("<=2024", (0, 2024_99_99)),
        (">2024-05-17", (2024_05_18, 9999_99_99)),
        ("2024-13", None),
    ],
)
def test_dates(text, days):
    assert date_range(text) == days


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("date:soon", "is no date"),
        ("x " * 301, "first 300 words"),
        ("x" * 4001, "first 4,000 characters"),
        ("(" * 3000 + "x", "nested more than"),
    ],
)
def test_what_is_left_out_is_named(text, problem):
    [said] = parse_query(text).problems
    assert problem in said


@given(queries, st.booleans())
def test_any_text_parses(text, any_word):
    query = parse_query(text, {"x"}, any_word=any_word)
    assert len(list(leaves(query.root))) <= 2 * MAX_WORDS
    assert all(text[start:end] for start, end in query.plain_words)


@given(queries)
def test_a_facet_restricts_the_whole_query(text):
    root = parse_query(narrowed(text, "type", "pdf")).root
    assert label("type", "pdf") in (root.children if isinstance(root, And) else [root])


@pytest.mark.parametrize(
    "text", ["x OR", "x OR OR", "x OR (", "x OR ?", 'x OR "', "(x OR", "x OR )"]
)
def test_a_facet_does_not_complete_an_or(text):
    assert parse_query(narrowed(text, "type", "pdf")).root == And((x, label("type", "pdf")))


def test_a_facet_is_not_added_twice():
    assert narrowed("x type:pdf lang:en", "type", "pdf") == "x type:pdf lang:en"
