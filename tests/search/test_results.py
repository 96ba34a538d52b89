from dataclasses import replace
from itertools import product

import pytest

from tests.support.indexes import indexed, names, page
from tests.support.pages import make_page, store_pages
from webmine.search import Searcher
from webmine.search.results import segments
from webmine.store.database import open_database

LONG = " ".join(f"w{number % 5000}" for number in range(70_000))
CHANGING = page("changing", "Before the storm.")


@pytest.fixture(scope="module")
def library():
    pages = [
        page("long", f"Needles come first. {LONG} a haystack needle. The end."),
        page("ja", "本日は晴れ。図書館のご案内です。", language="ja"),
        page("zh", "图书馆开放时间", language="zh-cn", content_type="application/pdf"),
        page("de", "Die Häuser der Straße.\nÖffnungszeiten am Café.", language="de"),
        page("lib", "The library opens at nine.\nThe  libraries close.", title="The Library"),
        page("typo", "A librarz."),
        page("copy", "The library opens at nine.", duplicate_of=page("lib").url),
        page("hidden", "The library", excluded="noindex"),
        page("footer", "Main text.", full_text="Main text.\nCall the porter on 555."),
        page("told", "Body.", title="Opening hours", meta={"description": "When we open."}),
        page("shy", "A secret recipe.", meta={"robots": "NoSnippet"}),
        page("many", " ".join(map("".join, product("q", *["abcdefg"] * 4)))),
        CHANGING,
        page("slip", "The timetabel."),
        *(page(f"bus{number}", "The bus timetable.") for number in range(6)),
    ]
    with indexed(pages) as config:
        yield config


def marked(text, highlights):
    return "".join(f"[{piece}]" if lit else piece for piece, lit in segments(text, highlights))


@pytest.mark.parametrize(
    ("query", "name", "snippet"),
    [
        ("the library", "lib", "The [library] opens at nine. The [libraries] close."),
        ('"the libraries"', "lib", "[The] [libraries] close."),
        ("図書館", "ja", "本日は晴れ。[図書館]のご案内です。"),
        ("开放 lang:zh", "zh", "图书馆[开放]时间"),
        ("haus STRASSE cafe", "de", "Die [Häuser] der [Straße]. Öffnungszeiten am [Café]."),
        ("offnung*", "de", "[Öffnungszeiten] am Café."),
        ("porter", "footer", "Call the [porter] on 555."),
        ("hours", "told", "When we open."),
        ("recipe", "shy", ""),
        (
            "haystack needle",
            "long",
            "…w4993 w4994 w4995 w4996 w4997 w4998 w4999 a [haystack] [needle]. The end.",
        ),
    ],
)
def test_snippets(library, query, name, snippet):
    results = Searcher(library).search(query)
    assert names(results) == [name]
    assert marked(results.hits[0].snippet, results.hits[0].highlights) == snippet


@pytest.mark.parametrize(
    ("query", "snippet"),
    [
        ("tide", "The [tide] turns at noon."),
        ("tide tables", "[Tide] [tables] · The [tide] turns at noon."),
    ],
)
def test_a_snippet_repeats_the_title_only_where_it_must(db, config, query, snippet):
    text = "Tide tables\nThe tide turns at noon."
    store_pages(db, [make_page("http://a.example/", text=text, title="Tide tables | Harbour")])
    [hit] = Searcher(config).search(query).hits
    assert marked(hit.snippet, hit.highlights) == snippet


def test_titles_are_highlighted_and_long_snippets_end_at_a_word(library):
    [hit] = Searcher(library).search("libraries").hits
    assert marked(hit.title, hit.title_highlights) == "The [Library]"
    [hit] = Searcher(library).search("w300").hits
    assert 200 < len(hit.snippet) <= 222
    assert f" {hit.snippet.strip('…')} " in LONG


def test_a_page_that_changed_since_indexing_shows_the_text_that_matched(library):
    store_pages(open_database(library), [replace(CHANGING, text="All is calm now.")])
    [hit] = Searcher(library, follow=False).search("storm").hits
    assert (hit.snippet, hit.highlights) == ("Before the storm.", [(11, 16)])


def test_words_after_the_tenth_count(library):
    words = " ".join(f"w{number}" for number in range(15))
    assert Searcher(library).search(words).total == 1
    assert Searcher(library).search(f"{words} porter").total == 0


@pytest.mark.parametrize(
    ("query", "suggestion"),
    [
        ("Libary opens", "library opens"),
        ("ilbrary -porterr", "library -porterr"),
        ('title:"openign huors"', 'title:"opening hours"'),
        ("bus timetabel", "bus timetable"),
        ("libary porter", None),
        ("xylophone", None),
    ],
)
def test_a_respelling_is_offered_only_if_it_finds_something(library, query, suggestion):
    results = Searcher(library).search(query)
    assert (results.total, results.suggestion) == (0, suggestion)


def test_any_word_is_offered_when_no_page_has_all(library):
    searcher = Searcher(library)
    assert searcher.search("library porter").any_total == 2
    assert searcher.search("library porter", match="any").total == 2
    assert searcher.search("library").any_total == 0


def test_each_facet_leads_to_as_many_pages_as_it_counts(library):
    searcher = Searcher(library)
    facets = searcher.search("(図書館 OR 时间 OR library OR porter").facets
    assert {name: [(v.value, v.count) for v in values] for name, values in facets.items()} == {
        "language": [("en", 2), ("ja", 1), ("zh-cn", 1)],
        "site": [("site.example", 4)],
        "type": [("html", 3), ("pdf", 1)],
    }
    for value in (value for values in facets.values() for value in values):
        assert searcher.search(value.query).total == value.count


@pytest.mark.parametrize(
    ("tag", "found"),
    [("de_AT", ["de"]), ("German", ["de"]), ("zh", ["zh"]), ("zh-CN", ["zh"]), ("zh-TW", [])],
)
def test_a_language_is_found_by_any_of_its_tags(library, tag, found):
    assert names(Searcher(library).search(f"(Häuser OR 时间) lang:{tag}")) == found


def test_a_prefix_of_many_words_finds_the_rarest_too(library):
    results = Searcher(library).search("q*")
    assert (names(results), results.total_is_exact) == (["many"], True)


def test_several_crawls_rank_as_one_and_their_copies_fold():
    first = [page("a", "tide tide sand"), page("b", "sand"), page("both", "tide and moon")]
    second = [page("c", "tide sand sand sand"), page("d", "tide")]
    copies = [page("both", "tide and sun"), page("mirror.example/a", "tide tide sand")]
    with indexed(first) as one, indexed(second) as two, indexed(first + second) as whole:
        crawls = [one["WEBMINE_CRAWL"], two["WEBMINE_CRAWL"]]
        merged = Searcher(one, crawls).search("tide").hits
        alone = Searcher(whole).search("tide").hits
        assert [(hit.url, hit.score) for hit in merged] == [(hit.url, hit.score) for hit in alone]
        assert {hit.crawl for hit in merged} == set(crawls)
        with indexed(copies) as three:
            results = Searcher(one, [crawls[0], three["WEBMINE_CRAWL"]]).search("tide")
        assert (results.total, len(results.hits)) == (2, 2)


def test_merged_crawls_count_their_copies_once_beyond_the_candidates():
    first = [page(f"a.example/{n}", f"tide {'sand' if n % 2 else 'moon'} a{n}") for n in range(40)]
    second = [page(f"b.example/{n}", f"tide sand b{n}") for n in range(30)]
    second += [page(f"a.example/{n}", f"tide sand new{n}") for n in range(10)]
    second += [page(f"b.example/copy{n}", first[n].text) for n in range(20, 26)]
    with indexed(first) as one, indexed(second) as two:
        config = one.replace(WEBMINE_SEARCH_CANDIDATES=5)
        crawls = [one["WEBMINE_CRAWL"], two["WEBMINE_CRAWL"]]
        searcher = Searcher(config, crawls)
        for query, total in (("tide", 70), ("sand", 55), ("moon", 20)):
            results = searcher.search(query, limit=1, per_host=0)
            assert (results.total, results.total_is_exact) == (total, True)
            assert sum(each.count for each in results.facets["site"]) == total
            assert len(searcher.search(query, limit=100, per_host=0).hits) == total
        capped = Searcher(config.replace(WEBMINE_SEARCH_SCAN_LIMIT=3), crawls)
        assert not capped.search("tide", limit=1, per_host=0).total_is_exact
        whole = capped.search("tide", limit=100, per_host=0)
        assert sum(each.count for each in whole.facets["site"]) == whole.total == 70
