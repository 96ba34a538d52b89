import math
import random

import pytest

from tests.support.indexes import indexed, names, page
from webmine.errors import UsageError
from webmine.models import Link
from webmine.search import Searcher
from webmine.search.results import RANKS
from webmine.search.titles import listed_title, short_title

FILLER = "lorem ipsum dolor sit amet " * 4


def link(name, *anchors):
    return Link(page(name).url, anchors)


@pytest.fixture(scope="module")
def site():
    pages = [
        page("titled", f"{FILLER} and more", title="Ferry times"),
        page("wordy", f"{FILLER} ferry", title="Ferry times in winter and other news"),
        page("adjacent", f"{FILLER} ferry times"),
        page("apart", f"ferry {FILLER} times"),
        page("menu", FILLER, full_text=f"Ferry\nand\ntimes\n{FILLER}"),
        page("p1", FILLER),
        page("famous", f"seal {FILLER}"),
        page("obscure", f"seal {FILLER}"),
        page("cited", f"seal {FILLER}"),
        page("home", FILLER, links=[link("famous"), link("p1", "harbour office")]),
        *(page(f"fan{n}", FILLER, links=[link("home")]) for n in range(12)),
        *(page(f"hub{n}", "", links=[link("cited"), link("fan0"), link("fan1")]) for n in (1, 2)),
    ]
    with indexed(pages, ranked=True) as config:
        yield config


def test_title_then_closeness_then_menus(site):
    found = names(Searcher(site).search("ferry times"))
    assert found == ["titled", "wordy", "adjacent", "apart", "menu"]


def test_a_page_is_found_by_the_text_of_links_to_it(site):
    assert names(Searcher(site).search("anchor:harbours")) == ["p1"]


def test_each_ranking_has_its_own_order(site):
    searcher = Searcher(site)
    assert len({hit.score for hit in searcher.search("seal", rank="text").hits}) == 1
    assert names(searcher.search("seal")) == ["famous", "cited", "obscure"]
    assert names(searcher.search("seal", rank="pagerank"))[0] == "famous"
    assert names(searcher.search("seal", rank="hits"))[0] == "cited"
    assert names(searcher.search("ferry times", rank="proximity"))[-2:] == ["apart", "menu"]


@pytest.mark.parametrize("rank", RANKS)
def test_the_factors_add_up_to_the_score(site, rank):
    searcher, query = Searcher(site), 'ferry times OR sea* OR "lorem ipsum"'
    hits = searcher.search(query, match="any", rank=rank, limit=30, explain=True).hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert hits[0].score > 0
    for hit in hits:
        assert sum(factor.value for factor in hit.explanation) == pytest.approx(hit.score)
    assert searcher.explain(query, hits[1].url, "any", rank) == hits[1]


def test_a_page_that_does_not_match_has_no_explanation(site):
    assert Searcher(site).explain("seal", page("home").url) is None
    assert Searcher(site).explain("seal", page("nowhere").url) is None


def test_the_text_score_is_bm25f_as_documented():
    pages = [page("a", "tide tide sand sand", title="tide"), page("b", "sand sand", title="x y z")]
    with indexed(pages) as config:
        [hit] = Searcher(config).search("tides", rank="text").hits
    weighted = 2 * 1.0 / (0.25 + 0.75 * 4 / 3) + 1 * 3.0 / (0.25 + 0.75 * 1 / 2)
    assert hit.score == pytest.approx(math.log(1 + 1.5 / 1.5) * 3 * weighted / (weighted + 2))


@pytest.mark.parametrize(
    ("first", "second"),
    [("(tide OR moon)", "wifi"), ("(lang:en OR lang:de)", "wifi"), ("wifi OR moon", "lang:en")],
)
def test_the_order_of_a_query_does_not_change_what_a_variant_scores(first, second):
    with indexed([page("variant", "Wi-Fi tide"), page("own", "wifi tide")]) as config:
        one, other = (
            [hit.score for hit in Searcher(config).search(query, rank="text").hits]
            for query in (f"{first} {second}", f"{second} {first}")
        )
    assert len(one) == 2
    assert one == pytest.approx(other)


def test_boosts_apply_without_indexing_again(site):
    config = site.replace(WEBMINE_SEARCH_BOOSTS={"Title": 0, "margin": 50})
    assert names(Searcher(config).search("ferry", rank="text"))[0] == "menu"
    with pytest.raises(UsageError, match="'tilte', which is no field"):
        Searcher(site.replace(WEBMINE_SEARCH_BOOSTS={"tilte": 1})).search("ferry")


@pytest.mark.parametrize("wrong", [{"rank": "best"}, {"match": "some"}, {"offset": -1}])
def test_a_wrong_argument_is_named(site, wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        Searcher(site).search("ferry", **wrong)


@pytest.fixture(scope="module")
def crowd():
    """1,500 pages have "common" and "usual". Most are on one host."""
    chance = random.Random(0)

    def text():
        counts = {word: int(chance.paretovariate(1.3)) for word in ("common", "usual")}
        counts |= {word: chance.random() < 0.3 for word in ("red", "green", "blue", "grey")}
        words = [word for word, count in counts.items() for _ in range(min(count, 30))]
        return " pad ".join(words) + " pad" * chance.randint(5, 60)

    pages = [page(f"big.example/{n}", text()) for n in range(1490)]
    pages += [page(f"h{n % 3}.example/{n}", "common " + "pad " * 500 + "usual") for n in range(8)]
    pages += [page("big.example/rare", "usual common" + " pad" * 300)]
    pages += [page("big.example/named", "usual" + " pad" * 300, title="Common")]
    with indexed(pages) as config:
        yield config


def capped(config, candidates=100, **settings):
    return Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=candidates, **settings))


def test_more_than_a_thousand_matches_are_counted_and_reached(crowd):
    results = Searcher(crowd).search("common", offset=1495, per_host=0)
    assert (results.total, results.total_is_exact, len(results.hits)) == (1500, True, 5)
    assert not results.has_more


@pytest.mark.parametrize(
    ("query", "match"),
    [("common", "all"), ("common usual", "all"), ("red green blue grey usual", "any")],
)
def test_the_best_pages_are_among_the_capped_candidates(crowd, query, match):
    results = capped(crowd).search(query, match, per_host=0)
    assert names(results) == names(capped(crowd, 2000).search(query, match, per_host=0))


def test_a_pasted_paragraph_finds_its_page():
    words = [f"word{n}x" for n in range(60)]
    pages = [page(n, f"{words[n % 60]} {FILLER}") for n in range(300)]
    pages += [page(f"source{n}", " ".join(words)) for n in range(3)]
    with indexed(pages) as config:
        found = names(capped(config, 12).search(" ".join(words), "any", limit=3))
    assert found == ["source0", "source1", "source2"]


def test_a_prefix_finds_its_rarest_word_in_a_title():
    texts = [f"harb{n % 40}x pad " * (1 + n % 2) + "pad " * 20 for n in range(200)]
    pages = [page(f"p{n}", text) for n, text in enumerate([*texts, *["pad"] * 800])]
    with indexed([*pages, page("titled", "pad " * 20, title="Harbour")]) as config:
        assert names(capped(config, 20).search("harb*"))[0] == "titled"


def test_paging_is_stable_across_rounds(crowd):
    searcher = capped(crowd)
    whole = names(searcher.search("common", limit=280, per_host=0))
    pages = [searcher.search("common", limit=70, offset=at, per_host=0) for at in range(0, 280, 70)]
    assert [name for each in pages for name in names(each)] == whole
    assert len(set(whole)) == 280


def test_a_long_question_gets_past_a_host_that_has_all_the_best_pages():
    pages = [page(f"big.example/{n}", "red green blue usual") for n in range(100)]
    pages += [page(f"h{n}.example/red", f"red usual {FILLER}") for n in range(60)]
    pages += [page(f"other.example/{n}", "usual") for n in range(100)]
    with indexed(pages) as config:
        found = names(Searcher(config).search("red green blue usual", "any", per_host=2))
    assert [name.endswith("/red") for name in found] == [False] * 2 + [True] * 8


def test_a_large_host_leaves_room_for_the_others(crowd):
    results = capped(crowd).search("common", per_host=2)
    hosts = [hit.host for hit in results.hits]
    assert sorted(hosts) == sorted(["big.example", "h0.example", "h1.example", "h2.example"] * 2)
    assert (results.total, results.has_more) == (1500, False)
    assert {hit.host: hit.more_from_site for hit in results.hits} == {
        "big.example": "common site:big.example",
        "h0.example": "common site:h0.example",
        "h1.example": "common site:h1.example",
        "h2.example": None,
    }


@pytest.mark.parametrize("query", ["red", "common site:big.example", '"common pad usual"'])
def test_hits_are_not_cut_when_one_host_matches(crowd, query):
    hits = capped(crowd).search(query).hits
    assert [hit.more_from_site for hit in hits] == [None] * 10


def test_a_rare_phrase_of_common_words_is_found_or_the_limit_is_stated(crowd):
    found = capped(crowd).search('"usual common"')
    assert (names(found), found.total_is_exact) == (["big.example/rare"], True)
    stopped = capped(crowd, WEBMINE_SEARCH_SCAN_LIMIT=300).search('"usual common"~3')
    assert not stopped.total_is_exact
    assert "pages that might have those words close together" in stopped.notes[0].text


def test_the_sites_name_does_not_dilute_a_title():
    def titled(name, headline, text, shown=None):
        title = f"{headline} | The Seaside Harbour and Ferry Company"
        shown = shown or headline
        return page(name, f"{shown}\n{text}", title=title, headline=shown)

    pages = [
        titled("tides", "Tides", FILLER),
        titled("about", "Tides in history", f"{FILLER} tides tides tides"),
        titled("maps", "Maps", FILLER, shown="Sea charts"),
        titled("shop", "Shop", f"{FILLER} sea charts and more sea charts"),
        *(page(f"other{n}", FILLER) for n in range(9)),
    ]
    with indexed(pages) as config:
        for size in (40, 1):
            searcher = Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=size))
            assert names(searcher.search("tides"))[0] == "tides"
            assert names(searcher.search("sea charts"))[0] == "maps"


def test_a_title_that_says_nothing_of_the_page_gets_its_headline():
    titles = {
        ("Vite + Vue", "Spring tides"): "Spring tides – Vite + Vue",
        ("Tides | Club", "Spring tides"): "Tides | Club",
        ("大潮の暦｜港", "大潮"): "大潮の暦｜港",
        ("Club", ""): "Club",
    }
    pages = [page(n, "ferry", title=t, headline=h) for n, (t, h) in enumerate(titles)]
    with indexed(pages) as config:
        search = Searcher(config).search
        assert {hit.title for hit in search("ferry").hits} == set(titles.values())
        assert search("title:spring").hits[0].title_highlights == [(0, 6)]


def test_a_post_goes_before_its_archive_unless_the_query_names_that():
    post = "The treasurer read the minutes"
    pages = [
        page("post", f"{post} {FILLER} board meetings", title="March"),
        page("archive", f"{post} {FILLER}", title="Minutes", teaser_share=1.0),
        *(page(f"fan{n}", FILLER, links=[link("archive", "meetings")]) for n in range(9)),
    ]
    with indexed(pages, ranked=True) as config:
        searcher = Searcher(config)
        assert names(searcher.search("treasurer")) == ["post", "archive"]
        for query in ("minutes", "meetings"):
            first = searcher.search(query, explain=True).hits[0]
            assert first.title == "Minutes"
            assert "teasers" not in [factor.name for factor in first.explanation]
        archive = searcher.search("treasurer", explain=True).hits[1]
        assert sum(factor.value for factor in archive.explanation) == pytest.approx(archive.score)


def club(name, headline, text="", section="", **values):
    title = " | ".join(filter(None, (headline, section, "Riverton Sailing Club")))
    return page(name, f"{headline}\n{text} {FILLER}", title=title, headline=headline, **values)


@pytest.fixture(scope="module")
def riverton():
    boots = ["Deck boots", "Sea boots"]
    front = {"title": "Riverton Sailing Club", "headline": "Commodore resigns"}
    pages = [
        page("", f"Commodore resigns\n{FILLER}", **front),
        page("site.example/de/", f"Commodore resigns\n{FILLER} und", language="de", **front),
        page("site.example/hr/", f"Personnel\n{FILLER}", title="Intranet", headline="Personnel"),
        club("guests", "Guest book", "Fine acommodation."),
        club("rooms", "Accommodation"),
        *(club(f"hut{n}", f"Hut {n}", "It accommodates six.") for n in range(3)),
        club("about", "About", "Riverton Sailing Club is old. Riverton Sailing Club sails."),
        club("contact", "Contact us"),
        club("youth", "Contact", section="Youth and cadet section"),
        club("footwear", "Footwear", "\n".join(boots), headings=boots, teaser_share=1.0),
        club("offices", "Offices", "Bosun\nphone 0101", teaser_share=1.0),
        club("half", "News", "regatta", teaser_share=0.5),
        club("bosun", "The yard", "The bosun is in the yard. Ask the bosun."),
        club("visit", "Your visit", "There is parking behind the yard."),
        club("packing", "Packing"),
        club("fees", "Fees"),
        club("fee", "Fee"),
        *(club(f"x{n}", f"Race {n}") for n in range(9)),
    ]
    with indexed(pages) as config:
        yield Searcher(config)


def factors(searcher, query, name):
    return {each.name: each for each in searcher.explain(query, page(name).url).explanation}


def test_a_front_page_keeps_its_title_whatever_heads_it(riverton):
    hits = riverton.search("riverton sailing club").hits
    assert [hit.title for hit in hits[:2]] == ["Riverton Sailing Club"] * 2
    assert riverton.search("personnel").hits[0].title == "Personnel – Intranet"


@pytest.mark.parametrize(("folder", "language"), [("us", "en"), ("ch-de", "de"), ("it", "it")])
def test_a_countrys_folder_has_a_front_page(folder, language):
    values = {"title": "Acme", "headline": "Summer sale", "language": language}
    assert listed_title(page(f"site.example/{folder}/", FILLER, **values)) == "Acme"


def test_a_subjects_folder_and_an_editions_code_do_not_name_a_site():
    subject = page("site.example/cs/", title="Computer Science | Yale", headline="Computer Science")
    assert short_title(subject) == "Computer Science"
    assert short_title(page("", title="Riverton Post | UK")) == "Riverton Post"


@pytest.mark.parametrize("title", ["{0} | {1}", "{1} | {0}", "Home | {0} | {1}"])
def test_a_tagline_in_all_titles_leaves_the_front_page_first_for_the_sites_name(title):
    name, tagline = "Riverton Club", "Sailing lessons on the Wye"
    subjects = ("About", "Fees")
    pages = [page(n, FILLER, title=f"{n} | {name} | {tagline}", headline=n) for n in subjects]
    with indexed([*pages, page("", FILLER, title=title.format(name, tagline))]) as config:
        assert names(Searcher(config).search("riverton club"))[0] == ""


def test_the_sites_own_page_goes_before_that_of_a_section(riverton):
    assert names(riverton.search("contact")) == ["contact", "youth"]


def test_a_headline_that_is_the_query_word_for_word_gets_more(riverton):
    assert names(riverton.search("fees")) == ["fees", "fee"]
    assert factors(riverton, "fees", "fees")["title"].parts["word_for_word"]


def test_a_manuals_source_listings_and_indexes_come_after_its_reference():
    listings = """_modules/tide/text.html genindex-S.html py-modindex.html index-all.html
        org/class-use/Text.html text_8h_source.html classText-members.html src/tide/text.rs.html
        text/_dir/ text/_plugin/attachments/"""
    others = "ref/text.html modules/text.html classroom-members.html class-use/ index.html"
    site = "docs.example/"
    pages = [page(site + each, "slugify " * 9, title="Text") for each in listings.split()]
    pages += [page(site + each, f"slugify {FILLER}", title="Text") for each in others.split()]
    pages[0].title = pages[-1].text = "Source code for tide.text_tools"
    pages[-1].text += " slugify"
    with indexed([*pages, *(page(site + str(n), FILLER) for n in range(30))]) as config:
        search = Searcher(config).search
        found = [hit.url for hit in search("slugify", limit=20).hits]
        [named] = search("source code for tide.text_tools", "auto", limit=1, explain=True).hits
    assert (set(found[:5]), len(found)) == ({each.url for each in pages[-5:]}, len(pages))
    assert named.url == pages[0].url
    assert "listing" not in [each.name for each in named.explanation]


def test_a_feed_with_the_sites_name_as_its_title_is_still_a_listing():
    name = "Riverton Sailing Club"
    feed = page("feed", f"{name} news", title=name, content_type="application/rss+xml")
    with indexed([feed, page("about", FILLER, title=f"About | {name}")]) as config:
        found = Searcher(config).explain(name, feed.url).explanation
    assert "listing" in [each.name for each in found]


def test_jsdocs_source_is_a_listing_and_a_page_on_a_library_is_none():
    pages = [page("a.js.html", "tide", title="Source: a.js"), page("node.js.html", "tide")]
    with indexed(pages) as config:
        found = (Searcher(config).explain("tide", each.url).explanation for each in pages)
        assert ["listing" in [e.name for e in factors] for factors in found] == [True, False]


def test_a_folders_listing_is_found_by_its_title():
    title = "Index of /pub/maps"
    pages = [page("pub/maps/", title, title=title), page("help", title, title="Maps in /pub")]
    with indexed(pages) as config:
        found = Searcher(config).explain(title, pages[0].url).explanation
    assert "listing" not in [each.name for each in found]


def test_the_page_that_defines_a_term_comes_before_those_that_mention_it():
    pages = [
        page(
            "reference",
            f"slugify(text) wrap {FILLER * 9}",
            defined_terms=["slugify", "wrap"],
        ),
        page("chapter", f"16.2-1 Bell {FILLER * 9}", headings=["16.2-1 Bell"]),
        page("guide", f"wrap {FILLER * 9}", title="How to wrap long lines"),
        page("news", f"slugify and Bell are mended. {FILLER}"),
    ]
    with indexed([*pages, *(page(n, FILLER * 5) for n in range(30))]) as config:
        assert names(Searcher(config).search("slugify")) == ["reference", "news"]
        assert names(Searcher(config).search("bell")) == ["chapter", "news"]
        assert names(Searcher(config).search("wrap")) == ["guide", "reference"]


def test_a_category_loses_nothing_for_a_word_that_its_items_share(riverton):
    assert "teasers" not in factors(riverton, "boots", "footwear")
    assert "teasers" in factors(riverton, "deck", "footwear")


def test_a_page_that_is_half_teasers_loses_a_tenth(riverton):
    found = factors(riverton, "regatta", "half")
    loss = found.pop("teasers").value
    assert loss == pytest.approx(-0.1 * sum(each.value for each in found.values()))


def test_auto_keeps_a_directory_that_alone_has_all_the_words(riverton):
    results = riverton.search("bosun phone", "auto")
    assert (names(results), results.notes) == (["offices"], [])


def test_auto_takes_no_word_that_pages_have_for_a_title_like_it(riverton):
    results = riverton.search("parking", "auto")
    assert (names(results), results.searched) == (["visit"], None)
    assert riverton.search("acommodation", "auto").searched == "accommodation"


def test_auto_takes_a_short_word_for_a_slip_only_if_it_has_the_others_letters():
    rooms = [club(f"room{n}", "Rooms", "We receive guests.") for n in range(12)]
    others = [club("works", "Works", "A new roof. We recieve grants."), club("in", "Receive")]
    with indexed([*rooms, *others]) as config:
        found = [Searcher(config).search(word, "auto").searched for word in ("roof", "recieve")]
    assert found == [None, "receive"]


def test_the_links_named_home_say_little_of_the_front_page():
    home = [Link("http://site.example/", ("Home",))]
    pages = [page(f"p{n}", FILLER, links=home) for n in range(40)]
    with indexed([page("site.example/", "Welcome."), *pages], ranked=True) as config:
        [hit] = Searcher(config).search("home", explain=True).hits
    assert hit.explanation[0].parts["in_anchor"] == 1
