from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.errors import UsageError
from webmine.size.files import read_hit_counts, read_queries, read_results

ONE, TWO = "http://a.test/1", "http://a.test/2,3"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "file"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return str(path)

    return save


@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\n{TWO}",
        f"# saved today\r\n\r\n {ONE} \r\n{TWO}\r\n",
        f"URL\na.test/1\n<{TWO}>",
        f"1. {ONE}\n2. {TWO}",
        f'1,First,{ONE}\n2,Second,"{TWO}"',
        f"Results\n\nRank;Link;Title\n1;{ONE};http://b.test/\n;;\n2;{TWO};x",
        f'# saved today\n["{ONE}", "{TWO}"]',
        f'{{"URL": "{ONE}"}}\n\n{{"link": "{TWO}"}}\n',
        f'{{\n "total": 2,\n "hits": [{{"url": "{ONE}"}}, {{"url": "{TWO}"}}]\n}}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_results_without_queries(saved, text, encoding):
    assert read_results(saved(text, encoding)).urls == {"": [ONE, TWO]}


@pytest.mark.parametrize(
    "text",
    [
        f'query,url\nEbbe,{ONE}\nebbe ,"{TWO}"\nflut,',
        f"sep=;\nurl;Query\n{ONE};ebbe\n{TWO};\nurl;Query\n;flut",
        f'{{"q": "ebbe", "urls": ["{ONE}", "{TWO}"]}}\n{{"q": "flut", "urls": []}}',
        f'{{"ebbe": ["{ONE}", "{TWO}"], "flut": []}}',
    ],
)
def test_results_by_query(saved, text):
    assert read_results(saved(text)).urls == {"ebbe": [ONE, TWO], "flut": []}


def test_a_query_is_kept_in_a_form_that_can_be_printed_and_sent(saved):
    assert read_results(saved(f'{{"ｅｂｂｅ\\ud800": ["{ONE}"]}}')).urls == {"ebbe\ufffd": [ONE]}
    assert read_hit_counts(saved('{"\\ud800": 7}')) == {"\ufffd": 7}


def test_a_refusal_stays_short(saved):
    with pytest.raises(UsageError, match=r"line 2: 'x{40}', '' is not"):
        read_hit_counts(saved("ebbe 1\n" + "x" * 5000))


def test_a_line_without_a_url_is_reported(saved):
    assert "skipped 1 without a URL, first line 2" in read_results(saved(f"{ONE}\noops")).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "word,hits\nebbe,1230000",
        'Hits,Word\n"1,230,000",Ebbe',
        "Wort;Treffer\nebbe;1.230.000",
        "ebbe\t1\xa0230\xa0000",
        "ebbe 1,230,000",
        '```\n,word,hits\n,ebbe,"About 1,230,000 results"\n,Total,1230000\n```',
        "word;hits\nebbe;1,23E+06",
        '{"ebbe": 1230000.0}',
        '{"query": "ebbe", "total": 1230000, "hits": []}',
    ],
)
def test_hit_counts(saved, text):
    assert read_hit_counts(saved(text)) == {"ebbe": 1_230_000}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_results, "", "holds no URL"),
        (read_results, f'{{"url": "{ONE}"}}\n{{"url": ', "line 2 is not valid JSON"),
        (read_results, "[" * 100_000, "not valid JSON"),
        (read_results, "PK\x03\x04", "save it as CSV"),
        (read_hit_counts, "word,hits\nebbe,many", "line 2"),
        (read_hit_counts, "word,hits\nebbe,1,230", "more cells than the header"),
        (read_hit_counts, "ebbe,1.5", "not a word and its hit count"),
        (read_hit_counts, "ebbe,1\nEbbe,2", "second hit count"),
        (read_queries, "# none", "holds no query"),
        (read_hit_counts, "a" + " " * 1_000_000 + "b\nc", "not a word and its hit count"),
    ],
    ids=range(10),
)
def test_a_wrong_file_is_explained(saved, read, text, message):
    with pytest.raises(UsageError, match=message):
        read(saved(text))


PIECES = [*'{}[],;:"\t\n# .|', "url", "query", "hits", "word", ONE, "a.test", "12", "1e99", "null"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join))
def test_any_file_is_read_or_refused_in_one_line(saved, text):
    with suppress(UsageError):
        assert any(read_results(saved(text)).urls.values())
    with suppress(UsageError):
        assert min(read_hit_counts(saved(text)).values()) >= 0
