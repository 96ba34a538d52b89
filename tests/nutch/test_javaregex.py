import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.utils.javaregex import PatternError, compile_pattern, compile_replacement

# Pattern, subject, and what Java finds first.
FINDS = [
    (r"((?i)a|b)c", "BC Bc", "Bc"),
    (r"a(?i)b|c", "AB C", "C"),
    (r"(?i)a(?-i)b", "AB Ab", "Ab"),
    (r"(?i)[^a]", "Aab", "b"),
    (r"[a-z&&[^aeiou]]+", "aestr", "str"),
    (r"[a[0-9]]+", "[]a1]", "a1"),
    (r"[^a[b]]", "abc", "c"),
    (r"[]a]+", "x]a", "]a"),
    (r"[\w-.]+", "/a-b.c", "a-b.c"),
    (r"[[:alpha:]]+", "xyz:al", ":al"),
    (r"\Qa.b?\E+", "axb a.b??", "a.b??"),
    (r"\Q[x", "[x", "[x"),
    (r"[\Qa-c\E]+", "ba-c", "a-c"),
    (r"\p{Alpha}+\p{Punct}\P{Digit}", "1ab$1 cd+e", "cd+e"),
    (r"\p{Lu}\pL\p{IsAlphabetic}", "aBcd", "Bcd"),
    (r"(?<part>/\w+)\k<part>", "/a/b/b", "/b/b"),
    (r"(a)\11", "aa1", "aa1"),
    (r"(?i)(a)\1", "aA", "aA"),
    (r"\x{61}\u0062\0143\x64", "abcd", "abcd"),
    (r"(?<=/\w{1,3})\d", "/abcd1 /ab2", "2"),
    (r"a*+a|b", "aab", "b"),
    (r"(?>a|ab)c|b", "abc", "b"),
    (r"b\z", "abab", "b"),
    (r"a\hb", "a b", "a b"),
    ("(?x) a b # comment", "ab", "ab"),
    (r"x{2}?}", "xx}", "xx}"),
    (r"\/\-\_", "/-_", "/-_"),
]


@pytest.mark.parametrize(("source", "subject", "found"), FINDS)
def test_patterns_mean_what_they_mean_in_java(source, subject, found):
    assert compile_pattern(source).search(subject)[0] == found


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("(a", "not closed"),
        ("a)", "has no"),
        ("[a", "not closed"),
        ("*.gif", "nothing to repeat"),
        ("a{", "nothing to repeat"),
        ("a{3,2}", "backwards"),
        ("[z-a]", "backwards"),
        ("[a&&]", "each side"),
        (r"\y", "no escape"),
        ("a\\", "no escape"),
        (r"\p{Nope}", "no class"),
        ("(?P<n>a)", "Java has no"),
        ("(?<n>a)(?<n>b)", "two groups"),
        (r"(a)\2", "no group 2"),
        ("(a{1000}){1000}", "repeats"),
        pytest.param("(" * 5000, "too deeply", id="deep"),
        pytest.param("a" * 100_001, "longer", id="long"),
    ],
)
def test_a_bad_pattern_names_its_fault(source, cause):
    with pytest.raises(PatternError, match=cause):
        compile_pattern(source)


@pytest.mark.parametrize(
    ("template", "result"),
    [("$1$0", "aab"), ("${n}", "b"), ("$10", "a0"), (r"\?\$1\\n", r"?$1\n"), ("[$3]", "[]")],
)
def test_replacements(template, result):
    pattern = compile_pattern("(a)(?<n>b)(c)?")
    assert compile_replacement(template, pattern)(pattern.search("ab")) == result


@pytest.mark.parametrize("template", ["$4", "${m}", "a$", "a\\"])
def test_a_bad_replacement_is_refused(template):
    with pytest.raises(PatternError):
        compile_replacement(template, compile_pattern("(a)"))


@given(st.text(st.characters(min_codepoint=32, max_codepoint=126)).filter(lambda t: "\\E" not in t))
def test_quoted_text_matches_itself(text):
    assert compile_pattern(rf"\Q{text}\E").fullmatch(text)
