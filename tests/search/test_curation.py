"""Editors' controls from the command line, on one real crawl."""

import csv
import io
import json
from dataclasses import replace

import pytest

from tests.support.commands import wait_until
from tests.support.indexes import indexed, names, page
from tests.support.site import prose
from webmine.errors import UsageError
from webmine.frontier.url_record import UrlRecord
from webmine.search import Searcher
from webmine.search.meili import index_name, meili_clients
from webmine.search.suggestions import Suggester
from webmine.steps import editing
from webmine.store.curation import EditorRule, put_rules
from webmine.store.database import open_database
from webmine.store.index_state import set_indexed_fields
from webmine.store.pages import PageWrite, remove_pages, save_pages
from webmine.store.urls import insert_records
from webmine.urls.normalize import url_id
from webmine.urls.wildcards import UrlPatterns


@pytest.mark.parametrize(
    ("pattern", "url", "matches"),
    [
        ("https://a.test/x", "http://a.test/x", True),
        ("https://a.test/x", "https://a.test/xy", False),
        ("https://a.test/café/*", "https://a.test/caf%C3%A9/menu?day=1", True),
        ("https://a.test/p?id=*", "https://a.test/pxid=1", False),
        ("https://a.test/[ab]*", "https://a.test/a", False),
        ("https://a.test/a%2Ab/*", "https://a.test/a*b/c", True),
        ("https://a.test/a%2Ab/*", "https://a.test/axb/c", False),
        ("*.pdf", "https://a.test/rules.pdf", True),
        ("*a" * 40 + "b", "https://a.test/" + "a" * 2000, False),
        ("*," * 45_000, "https://a.test/" + "," * 45_000, True),
        ("*," * 45_000, "https://a.test/" + "," * 44_999, False),
        ("https://a.test/ab*ba", "https://a.test/aba", False),
        ("https://a.test/ab**ba", "https://a.test/abba", True),
        ("*x*y*", "https://a.test/yx", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_patterns(pattern, url, matches):
    assert (url in UrlPatterns([pattern, "*unused*"])) is matches


@pytest.mark.slow
def test_a_removal_holds_everywhere_and_through_later_crawls(webmine, serve, config, tmp_path):
    def html(title, body=""):
        return f"<title>{title}</title><p>{title} {prose(title)}</p>{body}"

    links = "".join(f'<a href="{to}">see</a>' for to in ("/d/1", "/a", "/a-copy", "/b"))
    routes = {
        "/": html("Home", f'{links}<a href="/gone">=Old news</a>'),
        "/d/1": html("Zebrafish one", '<a href="/b">zebrafish tank</a>'),
        "/a": html("Walrus"),
        "/a-copy": html("Walrus"),
        "/b": html("Otter", '<a href="/d/2">next</a>'),
    }
    site = serve(routes)
    webmine.run("crawl", site.url(), "--delay", 0)
    db, searcher = open_database(config), Searcher(config)

    def traces():
        meili = meili_clients(config)[0].index(index_name(db)).search("zebrafish")
        webmine.run("export", "warc", "-o", "all.warc")
        webmine.run("export", "corpus", "--keep", "all", "-o", "all.jsonl")
        shown = {
            "search": searcher.search("zebrafish").total * "zebrafish",
            "suggest": Suggester(config, searcher).suggest("zebraf"),
            "meilisearch": meili["hits"],
            "inlinks": webmine.json("inlinks", site.url() + "b"),
            "pages": webmine.run("export", "pages", "--garbled").stdout,
            "graph": webmine.run("export", "graph", "--format", "graphml").stdout,
            "corpus": (tmp_path / "all.jsonl").read_text(),
            "passages": webmine.run("export", "passages").stdout,
            "segments": webmine.run("readseg", "--dump").stdout,
            "linkdb": webmine.run("readlinkdb").stdout,
            "warc": (tmp_path / "all.warc").read_bytes(),
        }
        return {name: "zebrafish" in str(each).lower() for name, each in shown.items()}

    assert all(traces().values())
    row, _ = csv.DictReader(io.StringIO(webmine.run("broken-links", "-o", "-").stdout))
    assert (row["page"], row["anchor"], row["status"]) == (site.url(), "'=Old news", "404")
    assert f"{site.url()}b\n  404  {site.url()}d/2  next" in webmine.run("broken-links").stdout

    pattern = site.url() + "d/*"
    assert "Removed 1 page" in webmine.run("remove", pattern).stderr
    assert not any(traces().values())
    assert "editor" in webmine.json("why", site.url() + "d/1")["verdict"]
    site.routes["/d/1"] = html("Zebrafish changed")
    site.routes["/d/2"] = html("Zebrafish two")
    webmine.run("refresh", site.url() + "d/1", site.url() + "d/2")
    assert not any(traces().values())
    assert pattern in webmine.run("remove", "--undo", site.url() + "d/1", expect=2).stderr
    assert "2 pages back" in webmine.run("remove", "--undo", pattern).stderr
    assert searcher.search("zebrafish").total == 2

    [kept] = searcher.search("walrus").hits
    said = webmine.run("remove", kept.url).stderr
    [copy] = searcher.search("walrus").hits
    assert copy.url != kept.url
    assert f"still be found at {copy.url}" in said
    webmine.run("refresh", kept.url)
    assert [hit.url for hit in searcher.search("walrus").hits] == [copy.url]
    webmine.run("remove", "--undo", kept.url)
    [kept] = searcher.search("walrus").hits
    [hidden] = {site.url("/a"), site.url("/a-copy")} - {kept.url}
    assert f"still be found at {kept.url}" in webmine.run("remove", hidden).stderr
    assert webmine.json("status")["duplicates"] == 0

    assert "Removed 5 pages" in webmine.run("remove", "*").stderr
    assert not searcher.search("walrus").total
    webmine.run("remove", "--undo", hidden, "*")
    assert searcher.search("walrus").total == 1
    assert json.loads(webmine.run("remove", "--json").stdout) == []


@pytest.fixture(scope="module")
def campus():
    pages = [
        page("canteen", "The canteen serves lunch.", title="Canteen"),
        page("hall", "Our dining hall serves dinner.", title="Evenings"),
        page("menus", "Menus of the week.", title="Menus"),
        page("map", "Where things are.", title="Map"),
        page("hidden", "lunch", excluded="noindex"),
        *(page(f"lunch{n}", f"Lunch talk {n}.", title="Lunch") for n in range(4)),
        *(page(f"a.example/{n}", "Kayak kayak.", title="Kayak") for n in range(5)),
        page("b.example/", f"{prose('far')} kayak", title="Minutes"),
    ]
    with indexed(pages) as config:
        yield open_database(config), Searcher(config), config


def test_a_removed_pages_words_are_not_offered():
    pages = [page("secret", "Quokkarota."), *(page(n, prose(n)) for n in range(20))]
    with indexed(pages) as config:
        searcher = Searcher(config)
        for removed in (False, True):
            for query in ("quokkarotta", "quokk"):
                assert bool(searcher.search(query, "auto").searched) is not removed
            editing.remove([open_database(config)], config, [page("secret").url])


def test_pins_come_first_once_and_are_explained(campus):
    db, searcher, config = campus
    editing.pin(db, config, "Lunch", [page("map").url, page("lunch3").url])
    results = searcher.search("LUNCH", explain=True)
    assert (names(results)[:2], results.total) == (["map", "lunch3"], 6)
    assert [hit.pinned for hit in results.hits] == [True] * 2 + [False] * 4
    paged = [names(searcher.search("lunch", limit=1, offset=at)) for at in range(7)]
    assert [name for each in paged for name in each] == names(results)
    hit = searcher.explain("lunch", page("map").url)
    assert hit.explanation[0].name == "pinned"
    assert sum(factor.value for factor in hit.explanation) == pytest.approx(hit.score)
    assert not searcher.explain("lunch", page("lunch3").url, sort="date").pinned
    assert names(searcher.search("lunch lang:en"))[0] == "map"
    for query in ("lunch lang:de", "lunch -things", "lunch talk", "lunch tal*"):
        assert "map" not in names(searcher.search(query))
    editing.unpin(db, "lunch")
    assert "map" not in names(searcher.search("lunch"))


def test_a_pin_follows_a_page_that_moves_or_becomes_a_duplicate():
    old, new, copy, kept = pages = [
        page(name, prose(name)) for name in ("old", "new", "copy", "kept")
    ]
    with indexed(pages) as config:
        db = open_database(config)
        editing.pin(db, config, "hours", [old.url, copy.url])
        remove_pages(db, {url_id(old.url): 0})
        insert_records(db, [UrlRecord(url_id(old.url), old.url, redirect_to=new.url)])
        save_pages(db, [PageWrite(replace(copy, duplicate_of=kept.url))])
        assert names(Searcher(config).search("hours")) == ["new", "kept"]
        save_pages(db, [PageWrite(home := page(""))])
        db.urls.update_one({"url": old.url}, {"$set": {"redirect_to": home.url}})
        assert names(Searcher(config).search("hours")) == ["kept"]


def test_synonyms_find_each_other_and_are_explained(campus):
    db, searcher, _ = campus
    editing.add_synonyms(db, ["canteen, Mensa", "dining hall"])
    for query in ("mensa", "canteens", "dining hall", "mensa serves"):
        for match in ("all", "auto", "any"):
            assert sorted(names(searcher.search(query, match))) == ["canteen", "hall"], query
    assert names(searcher.search("mensa lunch")) == ["canteen"]
    assert names(searcher.search('"dining hall"')) == ["hall"]
    assert names(searcher.search("url:canteen")) == ["canteen"]
    factors = searcher.explain("mensa", page("canteen").url).explanation
    assert "“mensa” also finds “canteen”, “dining hall”." in [each.detail for each in factors]
    editing.drop_synonyms(db, ["mensa"])
    assert not searcher.search("mensa").hits


def test_the_words_beside_a_synonym_are_still_respelled_and_completed(campus):
    db, searcher, _ = campus
    editing.add_synonyms(db, ["canteen, menue"])
    for query, searched in (
        ("menue", None),
        ("menue luncch", "menue lunch"),
        ("canteen lun", "canteen lun*"),
    ):
        results = searcher.search(query, "auto")
        assert (results.searched, names(results)) == (searched, ["canteen"])
    editing.drop_synonyms(db, ["menue"])


@pytest.mark.parametrize(
    ("text", "query", "match", "groups"),
    [
        ("Call the helpdesk.", "help desk", "all", ["help, support"]),
        ("Student charges.", "student fees", "all", ["fees, charges", "student fees, tuition"]),
        ("Our dining hall.", "dining hall parking permit", "auto", ["dining hall, mensa"]),
        ("Book PTO.", "annual leave parking permit", "auto", ["pto, annual leave"]),
    ],
)
def test_a_synonym_loses_no_hit(text, query, match, groups):
    with indexed([page("one", text), page("two", "Parking permit.")]) as config:
        for group in groups:
            editing.add_synonyms(open_database(config), [group])
            assert "one" in names(Searcher(config).search(query, match))


def test_a_synonym_scores_once():
    def scores(match):
        return [hit.score for hit in Searcher(config).search("new york city", match).hits]

    with indexed([page("one", "Hotels in NYC."), page("two", "Parking permit.")]) as config:
        editing.add_synonyms(open_database(config), ["nyc, new york city"])
        [before] = scores("all")
        editing.add_synonyms(open_database(config), ["nyc, new york"])
        assert scores("all") == scores("any") == [before]


def test_synonyms_and_filters_do_not_make_a_query_too_long_for_comments():
    post = page("post", "Tides.", full_text="Tides.\nI saw a quokka on the beach there.")
    with indexed([post, *(page(n, prose(n)) for n in range(20))]) as config:
        search = Searcher(config).search
        assert names(search("quokka", "auto")) == ["post"]
        editing.add_synonyms(open_database(config), ["quokka", *(f"beast{n}" for n in range(8))])
        assert names(search("quokka", "auto")) == ["post"]


def test_a_synonym_takes_no_gain_from_the_typed_words():
    pages = [
        page("faq", "Canteen hours\nAt noon.", title="FAQ", headings=["Canteen hours"]),
        page("own", "Lunch.", title="Canteen prices"),
        page("other", "Lunch.", title="Mensa prices"),
    ]

    def factors(query, name):
        found = Searcher(config).explain(query, page(name).url).explanation
        return {each.name: each.parts for each in found}

    with indexed(pages) as config:
        editing.add_synonyms(open_database(config), ["canteen, mensa"])
        assert "section" in factors("canteen hours", "faq")
        assert factors("canteen prices", "own")["title"]["word_for_word"]
        for name in ("own", "other"):
            assert factors("canteen prices", name)["title"]["share_of_query"] == 1


@pytest.mark.parametrize("query", ["canteen", "canteen serves lunch", "the dining hall"])
def test_a_synonym_that_no_page_has_changes_no_result(campus, query):
    db, searcher, _ = campus
    before = searcher.search(query, "auto").hits
    editing.add_synonyms(db, [group := "canteen, mensa, lunch hall"])
    editing.add_synonyms(db, [other := "dining hall, refectory"])
    after = searcher.search(query, "auto").hits
    for each in (group, other):
        editing.drop_synonyms(db, [each])
    assert after == before


def test_a_pin_keeps_its_querys_option():
    pages = [page("clean", "git clean -f forces it."), page("faq", "Ask."), page("gc", "git clean")]
    with indexed(pages) as config:
        db, search = open_database(config), Searcher(config).search
        editing.pin(db, config, "git clean -f", [page("faq").url])
        assert names(search("git clean -f", "auto"))[0] == "faq"
        assert "faq" not in names(search("git clean", "auto"))
        editing.pin(db, config, "git", [page("faq").url])
        assert names(search("git -x", "auto"))[0] == "faq"


def test_a_removal_holds_before_the_index_has_followed(campus):
    db, searcher, config = campus
    put_rules(db, "removal", [EditorRule(page("map").url, "")])
    assert not searcher.search("things").hits
    editing.restore([db], config, [page("map").url])
    editing.remove([db], config, ["*/hidden"])
    editing.restore([db], config, ["*/hidden"])
    assert names(searcher.search("things")) == ["map"]
    assert "hidden" not in names(searcher.search("lunch"))


def test_a_serving_searcher_takes_own_edits_at_once_and_others_soon(campus):
    db, _, config = campus
    searcher = Searcher(config, follow=False)
    assert names(searcher.search("things")) == ["map"]
    put_rules(db, "removal", [rule := EditorRule(page("map").url, "")])
    assert not searcher.search("things").hits
    # Another process's edit leaves nothing but this in the store.
    db.database["curation"].delete_one({"key": rule.key})
    db.set_note("curation", version="another")
    wait_until(lambda: searcher.search("things").hits)


def test_the_limit_for_each_host_puts_no_far_worse_hit_first(campus):
    searcher = campus[1]
    hosts = [hit.host for hit in searcher.search("kayak").hits]
    assert hosts == ["a.example"] * 5 + ["b.example"]
    assert len(searcher.search("kayak", per_host=2).hits) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["remove", "/staff/*"], "has no host"),
        (["remove", "http://a.test/*?"], "without a query"),
        (["remove", "http://a.test/*#draft"], "would remove all of"),
        (["pin", "--undo", "opening", "hours"], "in quotes"),
        (["crawls", "delete", ""], "Name the crawl"),
        (["remove", "--undo"], "Name the URL"),
        (["pin", "hours"], "Name 1 to 10 pages"),
        (["pin", "hours", "http://a.test/"], "not in the index"),
        (["pin", "--undo", "hours"], "Nothing is pinned"),
        (["synonyms", "Hall", "hall"], "different synonyms"),
        (["queries", "--keep", "-1"], "0 to 3,650 days"),
    ],
)
def test_a_wrong_command_is_explained(webmine, db, arguments, message):
    assert message in webmine.run(*arguments, expect=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "follows"),
    [("a/index.html", "a/", True), ("a/?ref=x", "a/", True), ("news/x", "news", False)],
)
def test_a_pin_follows_a_page_to_its_own_folder_but_not_to_its_section(old, new, follows):
    old, new = f"site.example/{old}", f"site.example/{new}"
    with indexed([target := page(new, prose(new))]) as config:
        db, url = open_database(config), page(old).url
        save_pages(db, [PageWrite(page(old))])
        editing.pin(db, config, "hours", [url])
        remove_pages(db, {url_id(url): 0})
        insert_records(db, [UrlRecord(url_id(url), url, redirect_to=target.url)])
        assert [hit.url for hit in Searcher(config).search("hours").hits] == [target.url] * follows


@pytest.mark.parametrize(
    ("old", "is_removed"),
    [
        ("http://www.a.test/rota-2019", False),
        ("http://a.test/", True),
        ("https://a.test/index.php", True),
    ],
)
def test_removing_a_deleted_page_spares_the_home_page_that_it_redirects_to(old, is_removed):
    with indexed([home := replace(page("home", "Welcome."), url="https://a.test/")]) as config:
        db = open_database(config)
        insert_records(db, [UrlRecord(url_id(old), old, redirect_to=home.url)])
        editing.remove([db], config, [old])
        assert Searcher(config).search("welcome").total == (not is_removed)


def test_synonyms_are_parted_by_the_commas_of_other_scripts(db):
    assert editing.add_synonyms(db, ["a، b、c"])[0].endswith(": a, b, c.")


def test_a_pin_holds_with_a_filter_on_an_own_field():
    with indexed(
        [page("map", "Paths.", fields={"shelf": "red"})], fields={"shelf": "field:shelf"}
    ) as config:
        editing.pin(open_database(config), config, "lunch", [page("map").url])
        found = [names(Searcher(config).search(f"lunch shelf:{e}")) for e in ("red", "blue")]
        assert found == [["map"], []]
        editing.pin(open_database(config), config, "tea shelf:red", [page("map").url])
        assert names(Searcher(config).search("tea shelf:red")) == ["map"]


def test_a_pinned_query_is_not_respelled_beside_an_own_field():
    pages = [page(name, name, fields={"shelf": "red"}) for name in ("map", "launch")]
    with indexed(pages, fields={"shelf": "field:shelf"}) as config:
        editing.pin(open_database(config), config, "launc", [page("map").url])
        assert names(Searcher(config).search("launc shelf:red", "auto")) == ["map"]


def test_no_other_spelling_is_offered_for_the_words_of_a_rule():
    pages = [page("map", "Paths."), *(page(n, f"Menus of week {n}.") for n in range(6))]
    with indexed(pages) as config:
        db, search = open_database(config), Searcher(config).search
        editing.pin(db, config, "menos", [page("map").url])
        assert search("menos").suggestion is None
        editing.unpin(db, "menos")
        editing.add_synonyms(db, ["menos, paths"])
        assert search("menos").suggestion is None
        editing.add_synonyms(db, ["dishes, menus"])
        assert search("dishes weeek").suggestion == "dishes week"


def test_facets_count_a_pinned_page_that_lacks_the_words():
    with indexed([page("a.example/1", "Lunch."), page("b.example/map", "Paths.")]) as config:
        editing.pin(open_database(config), config, "lunch", ["http://b.example/map"])
        search = Searcher(config).search
        facets = search("lunch").facets
        assert [each.value for each in facets["site"]] == ["a.example", "b.example"]
        for each in (*facets["site"], *facets["language"], *facets["type"]):
            assert search(each.query).total == each.count


def test_a_pinned_pages_copy_in_another_crawl_is_not_listed():
    first, second = (page(f"{host}.example/x", f"Lunch. {prose(1)}") for host in "ab")
    with indexed([first]) as one, indexed([second]) as two:
        editing.pin(open_database(two), two, "lunch", [second.url])
        results = Searcher(one, [one["WEBMINE_CRAWL"], two["WEBMINE_CRAWL"]]).search("lunch")
        assert (names(results), results.total) == (["b.example/x"], 1)


def test_without_arguments_the_rules_are_listed(webmine, db):
    url = "http://127.0.0.1/fees"
    assert "Nothing is pinned" in webmine.run("pin").stderr
    put_rules(db, "pin", [EditorRule("fees", "fees", (url,))])
    webmine.run("synonyms", "fee", "charge")
    webmine.run("remove", "*.pdf")
    assert webmine.run("pin").stdout.split() == ["query", "urls", "fees", url]
    assert "fee, charge" in webmine.run("synonyms").stdout
    assert "*.pdf" in webmine.run("remove").stdout


@pytest.mark.slow
def test_a_copy_takes_a_removed_pages_place_although_another_crawl_fails(webmine, serve, config):
    text = f"<title>Walrus</title><p>Walrus {prose('walrus')}</p>"
    site = serve({"/a": text, "/a-copy": text})
    webmine.crawl(site.url("/a"), site.url("/a-copy"), "-sMEILI=false")
    with indexed([page("home", "Welcome.")]) as other:
        set_indexed_fields(failing := open_database(other), {"size": "elsewhere.size"})
        with pytest.raises(UsageError, match="elsewhere"):
            editing.remove([failing, open_database(config)], other, [site.url("/a")])
    assert [hit.url for hit in Searcher(config).search("walrus").hits] == [site.url("/a-copy")]


@pytest.mark.slow
def test_a_removal_reaches_meilisearch_where_only_the_site_has_indexed(db, config):
    save_pages(db, [PageWrite(page("kept", "Tides.")), PageWrite(gone := page("gone", "Pay."))])
    Suggester(config, Searcher(config)).catch_up()
    editing.remove([db], config, [gone.url])
    held = meili_clients(config)[0].index(index_name(db)).get_documents().results
    assert [each.url for each in held] == [page("kept").url]
