from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from webmine.errors import UsageError
from webmine.urls.normalize import url_id
from webmine.urls.seeds import Seed, parse_seed, read_seeds

LIST = "# two sites\nhttps://example.org/größe\n\n  example.com/a  \n"
LISTED = ["https://example.org/gr%C3%B6%C3%9Fe", "http://example.com/a"]


def urls(*arguments):
    return [seed.url for seed in read_seeds(map(str, arguments))]


@pytest.mark.parametrize(
    ("argument", "url"),
    [
        (" HTTPS://Example.org#top ", "https://example.org/"),
        ("www.example.org", "http://www.example.org/"),
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("intranet:8080", "http://intranet:8080/"),
        ("127.0.0.1", "http://127.0.0.1/"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("<https://example.org/a b>", "https://example.org/a%20b"),
        (
            "https://example.org/go?to=a,https://example.com/",
            "https://example.org/go?to=a,https://example.com/",
        ),
    ],
)
def test_an_address_as_people_type_it(argument, url):
    assert urls(argument) == [url]


@pytest.mark.parametrize(
    "argument",
    [
        "seeds.txt",
        "urls/",
        "./urls",
        "",
        "http://",
        "htp://example.org",
        "ann@example.org",
        "1,example.org",
        "~nobody-here/x",
        "x" * 5000,
    ],
)
def test_what_is_neither_url_nor_path_is_refused(argument):
    with pytest.raises(UsageError, match="neither a URL nor a file"):
        urls(argument)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_list_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "urls").write_text(LIST, encoding, newline=newline)
    assert urls(tmp_path / "urls") == urls(tmp_path) == LISTED


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("cp1252", r"is not UTF-8 \(line 2\)"), ("utf-16-le", "is not UTF-8"), ("utf-32", "UTF-32")],
)
@pytest.mark.parametrize("name", ["", "urls"])
def test_a_list_in_another_encoding_is_refused_not_guessed_at(tmp_path, encoding, cause, name):
    (tmp_path / "urls").write_text("http://a.example/\nhttp://a.example/Düne\n", encoding)
    with pytest.raises(UsageError, match=cause):
        urls(tmp_path / name)


@pytest.mark.parametrize("gap", ["\t", "    ", " \t "])
def test_fields_after_the_url(gap):
    fields = ["nutch.score=2.5", "nutch.fetchInterval=60", "nutch.fetchInterval.fixed=0", "q=a=b c"]
    assert parse_seed(gap.join(["http://example.org/?a=1", *fields, "# why"])) == Seed(
        "http://example.org/?a=1", {"q": "a=b c"}, score=2.5, interval=60, fixed_interval=0
    )


def test_a_value_after_a_tab_is_kept_whole():
    line = "http://example.org/\ttitle=Issue #1 of x\tquery=en a=b nutch.score=2  # why"
    fields = {"title": "Issue #1 of x", "query": "en a=b"}
    assert parse_seed(line) == Seed("http://example.org/", fields, score=2)
    assert parse_seed("http://example.org/\tnews nutch.score=5").score == 5
    line = "http://example.org/\tnutch.score=10 lang=en #main was=old\t# was lang=de"
    assert parse_seed(line) == Seed("http://example.org/", {"lang": "en"}, score=10)


def test_a_malformed_field_costs_only_itself():
    line = "http://example.org/\tnutch.score=high\tstray\tnutch.fetchInterval=nan"
    assert parse_seed(line) == Seed("http://example.org/")


def test_a_field_that_cannot_be_stored_is_left_out():
    assert parse_seed("https://example.org/\ta\0b=1\t$set=2\tk=3").metadata == {"k": "3"}


def test_a_bad_line_is_named_and_the_rest_is_kept(tmp_path, caplog):
    (tmp_path / "urls").write_text("URL\nhttp://a.example/ http://b.example/\nhttp://c.example/")
    assert urls(tmp_path / "urls") == ["http://c.example/"]
    assert [record.args[1] for record in caplog.records] == [1, 2]


def test_a_login_is_kept_apart_and_never_shown():
    (seed,) = read_seeds(["https://ann:s%40fe@example.org/"])
    assert (seed.url, seed.login) == ("https://example.org/", "ann:s@fe")
    assert "s@fe" not in repr(seed)
    with pytest.raises(UsageError) as refusal:
        urls("https://ann:secret@[oops/")
    assert "secret" not in str(refusal.value)


def test_documents_and_their_folders_become_file_urls(tmp_path):
    tree = tmp_path / "my #1 docs"
    tree.mkdir()
    for name, text in {"a.html": "<p>", "b.txt": "Dear Ann,", "links.txt": LIST}.items():
        (tree / name).write_text(text)
    assert urls(tree, tree.as_uri()) == [tree.as_uri() + "/"] * 2
    assert urls(tree / "a.html") == [(tree / "a.html").as_uri()]


def test_a_folder_of_lists_may_hold_clutter(tmp_path):
    for name, text in {
        "a": LIST,
        "b": "# later",
        "a~": "http://old.example/",
        "README": "Hi",
    }.items():
        (tmp_path / name).write_text(text)
    assert urls(tmp_path) == LISTED


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "is empty"),
        ({"seed.txt": "# nothing yet"}, "hold no URL"),
        ({"seed.txt": LIST, "a.html": "<p>"}, "both a seed list"),
        ({"links.txt": LIST, "2024/a.html": "<p>", "2025/a.html": "<p>"}, "both a seed list"),
    ],
)
def test_a_folder_that_is_unclear_is_refused(tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=message):
        urls(tmp_path)


def test_a_file_of_prose_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("\nDear Ann,\n")
    with pytest.raises(UsageError, match="line 2 is 'Dear Ann,'"):
        urls(tmp_path / "notes.txt")


def test_the_bundled_lists_are_clean(caplog):
    assert len(urls(Path(__file__).parents[2] / "seeds")) == 10
    assert not caplog.records


@given(
    st.lists(
        st.sampled_from(["http://", "file:", "ftp:", "a.org", "\udcff", *'\t\0 =#@:/[]%"1'])
    ).map("".join)
)
@example("http://a.org/\udcff")
def test_any_line_gives_a_seed_or_a_value_error(line):
    try:
        seed = parse_seed(line)
    except ValueError:
        return
    assert len(url_id(seed.url)) == 16
