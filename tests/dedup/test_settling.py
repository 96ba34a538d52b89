import random

import pytest

from tests.support.duplicates import SITE, arrive, chain, marks, page
from tests.support.pages import make_page, store_pages
from tests.support.site import prose
from webmine.dedup import recluster
from webmine.dedup.lsh import LshParams
from webmine.dedup.minhash import Sketch, sketch, sketch_shingles
from webmine.dedup.online import forget_pages, mark_duplicates
from webmine.dedup.recluster import recluster_all, recluster_changed
from webmine.dedup.shingles import shingles
from webmine.graph import rank_crawl
from webmine.steps import editing
from webmine.store import sketches as store
from webmine.store.pages import PageWrite, iter_pages, save_pages
from webmine.urls.normalize import url_id

ARTICLE = prose("article", 400)
TEMPLATE = prose("template", 600)


def staff(own_words, folder="staff", count=20, footer=""):
    return [
        page(f"{folder}/{at}.html", f"{TEMPLATE} {prose(at, own_words)} {footer}", title=f"Dr {at}")
        for at in range(count)
    ]


def test_the_page_with_most_links_is_kept_then_the_shortest_url(db, config):
    other = prose("other", 400)
    arrive(db, config, page("a", ARTICLE), page("popular", ARTICLE), page("", "home", ["popular"]))
    arrive(db, config, page("long/way", other), page("short", other))
    recluster_changed(db, config)
    assert marks(db) == {"a": "popular", "long/way": "short"}
    arrive(db, config, page("late", ARTICLE))
    assert marks(db)["late"] == "popular"


@pytest.mark.parametrize(
    ("plain", "linked"), [("topic", "topic?page=1&post=9"), ("show?t=4", "show?p=9&t=4")]
)
def test_a_url_is_kept_over_its_more_linked_copy_with_more_parameters(db, config, plain, linked):
    arrive(db, config, page(linked, ARTICLE), page(plain, ARTICLE), page("", "home", [linked]))
    recluster_changed(db, config)
    assert marks(db) == {linked: plain}


@pytest.mark.parametrize(
    ("own", "other", "language"),
    [
        ("fees/", "de/fees/", "en"),
        ("docs/en-US/fees", "docs/ca-ES/fees", "en"),
        ("en/fees", "de/gebuehren", "en"),
        ("fees_en.html", "fees_de.html", "en"),
        ("en-US/fees", "it/fees", "en"),
        ("fees?lang=de", "fees?lang=en", "de"),
    ],
)
def test_an_untranslated_page_is_kept_under_its_own_language(db, config, own, other, language):
    copies = (page(path, ARTICLE, language=language) for path in (other, own))
    arrive(db, config, *copies, page("", "home", [other]))
    recluster_changed(db, config)
    assert marks(db) == {other: own}


@pytest.mark.parametrize("other", ["print?id=7", "my-team/desk"])
def test_a_departments_folder_is_no_language(db, config, other):
    copies = (page(path, ARTICLE, language="en") for path in ("it/desk", other))
    arrive(db, config, *copies, page("", "home", ["it/desk"]))
    recluster_changed(db, config)
    assert marks(db) == {other: "it/desk"}


def test_https_is_kept_over_its_more_linked_copy_on_http(db, config):
    both = [make_page(f"{scheme}://site.example/a", ARTICLE) for scheme in ("http", "https")]
    home = make_page("https://site.example/", "home", [both[0].url])
    arrive(db, config, *both, home)
    recluster_changed(db, config)
    assert [each.url for each in iter_pages(db) if each.duplicate_of] == [both[0].url]


def test_a_permalink_is_kept_over_the_url_of_the_latest_issue(db, config):
    issues = [page(path, ARTICLE) for path in ("issue?id=57", "issue")]
    arrive(db, config, *issues, page("", "home", ["issue?id=57"]))
    recluster_changed(db, config)
    assert marks(db) == {"issue": "issue?id=57"}


def test_the_links_to_a_second_page_do_not_count_for_the_first(db, config):
    second = [page(path, prose("second", 400)) for path in ("list?page=2", "old/2")]
    hubs = [page("", "home", ["list?page=2", "catalogue"]), page("map", "map", ["list?page=2"])]
    arrive(db, config, page("list", ARTICLE), page("catalogue", ARTICLE), *second, *hubs)
    recluster_all(db, config, LshParams())
    assert marks(db) == {"list": "catalogue", "old/2": "list?page=2"}


def test_https_is_kept_over_http(db, config):
    arrive(db, config, make_page("http://example.org/a", ARTICLE), page("a", ARTICLE))
    recluster_changed(db, config)
    assert marks(db) == {"http://example.org/a": "a"}


def test_a_kept_page_that_went_unnoticed_is_replaced(db, config):
    arrive(db, config, *(page(path, ARTICLE) for path in "abc"))
    db.pages.delete_one({"_id": url_id(SITE + "a")})
    recluster_changed(db, config)
    assert marks(db) == {"c": "b"}


@pytest.mark.parametrize("threshold", [0.9, 0.7])
@pytest.mark.parametrize("own_words", [40, 15])
def test_short_pages_in_a_heavy_template_stay_apart(db, config, own_words, threshold):
    config = config.replace(WEBMINE_DUPLICATE_THRESHOLD=threshold)
    pages = staff(own_words)
    control = page("staff/control.html", f"{pages[7].text} 2026-03-04 10:22", title="Dr 7")
    arrive(db, config, *pages, control)
    recluster_changed(db, config)
    assert marks(db) == {"staff/control.html": "staff/7.html"}
    assert recluster_all(db, config, LshParams(threshold)) == 0


def test_undoing_a_removal_restores_the_marks_under_the_crawls_rule(db, config):
    arrive(db, config, *staff(15), page("a", ARTICLE), page("a?print=1", ARTICLE))
    recluster_all(db, config, LshParams(0.8))
    config = config.replace(WEBMINE_DUPLICATE_EXACT=True)
    urls = [SITE + "a", SITE + "staff/7.html"]
    editing.remove([db], config, urls)
    assert marks(db) == {}
    editing.restore([db], config, urls)
    assert marks(db) == {"a?print=1": "a"}
    assert LshParams(**store.dedup_state(db).params) == LshParams(0.8)


def test_mirrors_of_pages_in_a_heavy_template_still_match(db, config):
    mirrors = [f"mirror{number}" for number in range(6)]
    arrive(db, config, *staff(15, count=8))
    for folder in mirrors:
        arrive(db, config, *staff(15, folder, 8, footer=f"served by {folder}"))
    recluster_changed(db, config)
    expected = {f"{m}/{at}.html": f"staff/{at}.html" for m in mirrors for at in range(8)}
    assert marks(db) == expected


def test_many_copies_with_adverts_are_not_taken_for_a_template(db, config):
    pages = [page(f"{at:02}", f"{ARTICLE} {prose(at, 14)}", title="News") for at in range(12)]
    arrive(db, config, *pages)
    recluster_changed(db, config)
    assert marks(db) == {f"{at:02}": "00" for at in range(1, 12)}


def test_discounting_templates_can_be_turned_off(db, config):
    arrive(db, config, *staff(15))
    recluster_changed(db, config.replace(WEBMINE_DISCOUNT_TEMPLATES=False))
    assert len(marks(db)) == 19


def test_rel_canonical_is_followed_to_its_end(db, config):
    arrive(
        db,
        config,
        page("a", ARTICLE[:2000], canonical=SITE + "bb"),
        page("bb", ARTICLE[:2400], canonical=SITE + "the/article"),
        page("the/article", ARTICLE, canonical=SITE + "the/article"),
        page("c", ARTICLE),
    )
    recluster_changed(db, config)
    assert marks(db) == dict.fromkeys(("a", "bb", "c"), "the/article")


def test_faulty_rel_canonical_is_ignored(db, config):
    claims = {"a": "", "b": "c", "c": "b", "d": "missing", "e": "news", "f": "news", "g": "news"}
    pages = [page(path, prose(path), canonical=SITE + target) for path, target in claims.items()]
    arrive(db, config, page("", prose("home")), page("news", prose("news")), *pages)
    recluster_changed(db, config)
    assert marks(db) == {}


@pytest.mark.slow
def test_redoing_depends_on_neither_order_nor_earlier_marks_nor_ranks(db, config):
    chance = random.Random(0)
    pages = [
        page(f"{at}", text, [f"{other}" for other in chance.sample(range(30), 4)])
        for at, text in enumerate(chain(30))
    ]
    results = []
    for earlier in (0.3, 0.6, 1.0):
        db.pages.delete_many({})
        arrive(db, config, *chance.sample(pages, len(pages)))
        recluster_all(db, config, LshParams(earlier))
        rank_crawl(db, config)
        recluster_all(db, config, LshParams(0.8))
        results.append(marks(db))
    assert results[0] == results[1] == results[2] != {}


def test_pages_stored_without_sketches_can_be_marked(db, config):
    store_pages(
        db, [page("a", ARTICLE), page("b", ARTICLE), page("c", ARTICLE, excluded="noindex")]
    )
    assert recluster_all(db, config, LshParams()) == 1
    assert marks(db) == {"b": "a"}


def test_a_crawl_keeps_to_the_last_rule_until_a_setting_changes_it(db, config):
    first, second, third = chain(3)
    arrive(db, config, page("a", first), page("b", second))
    recluster_all(db, config, LshParams(0.7))
    arrive(db, config, page("c", third))
    recluster_changed(db, config)
    assert marks(db) == {"b": "a", "c": "a"}
    recluster_changed(db, config.replace(WEBMINE_DUPLICATE_THRESHOLD=0.95))
    assert marks(db) == {}


def test_a_page_with_text_of_its_own_is_kept_whatever_it_names_as_canonical(db, config):
    first = SITE + "list"
    arrive(
        db,
        config,
        page("list", f"{TEMPLATE} {prose(1)}"),
        page("list?page=2", prose(2), canonical=first),
        page("list?page=3", f"{TEMPLATE} {prose(3)}", canonical=first),
        page("shirt", f"{ARTICLE} SKU 4711"),
        page("shirt?v=2", f"{ARTICLE} SKU 4712", canonical=SITE + "shirt"),
        page("all", f"{prose(4, 200)} {prose(5, 200)}", title="Story"),
        page("part2", prose(5, 200), title="Story, part 2", canonical=SITE + "all"),
    )
    recluster_changed(db, config)
    assert marks(db) == {"part2": "all"}


def test_sketches_of_the_first_scheme_match_new_ones_until_a_pass_replaces_them(db, config):
    pages = [page(name, ARTICLE, title=name) for name in ("oak", "elm")]
    old = sketch_shingles(shingles(ARTICLE), Sketch.read(sketch(ARTICLE)).digest, None)
    assert old.startswith(b"mh1")
    pages[1].duplicate_of = mark_duplicates(db, config, [(each.url, old) for each in pages])[1]
    save_pages(db, [PageWrite(each, sketch=old) for each in pages])
    arrive(db, config, page("oak-print", f"{ARTICLE} Printed today", title="oak"))
    assert marks(db) == {"elm": "oak", "oak-print": "oak"}
    recluster_changed(db, config)
    assert marks(db) == {"oak-print": "oak"}


@pytest.fixture
def large(db, config, monkeypatch):
    """A settled crawl that counts as large, and changes to it that count as few."""
    monkeypatch.setattr(recluster, "SMALL_CRAWL", 0)
    monkeypatch.setattr(recluster, "FULL_PASS_SHARE", 1)
    texts = [prose(at, 200) for at in range(30)]

    def build(order):
        for name in ("pages", "sketches"):
            db.database[name].delete_many({})
        arrive(db, config, *(page(f"page{at}", text) for at, text in enumerate(texts)))
        arrive(db, config, page("", "Home", ["page0"]), *staff(15, count=6))
        arrive(db, config, page("copy-of-1", texts[1]), page("another-of-1", texts[1]))
        arrive(
            db,
            config,
            page("part", texts[2][:700]),
            page("was", texts[3][:700], canonical=SITE + "page3"),
        )
        recluster_all(db, config, LshParams())
        db.pages.delete_one({"_id": url_id(SITE + "page1")})
        forget_pages(db, config, [SITE + "page1"])
        changes = [
            page("0", texts[0]),
            page("4", f"{texts[4]} today"),
            page("part", texts[2][:700], canonical=SITE + "page2"),
            page("was", texts[3][:700]),
            page("page9", texts[9]),
            *(page(f"link{at}", text) for at, text in enumerate(chain(6, step=12))),
        ]
        for each in random.Random(order).sample(changes, len(changes)):
            arrive(db, config, each)

    return build


@pytest.mark.slow
def test_a_small_change_is_settled_in_any_order_without_reading_all_pages(
    db, config, large, monkeypatch
):
    results = []
    for order in range(3):
        large(order)
        with monkeypatch.context() as patch:
            patch.delattr(store, "all_members")
            patch.delattr(recluster, "count_inlinks")
            recluster_changed(db, config)
        results.append(marks(db))
    assert results[0] == results[1] == results[2]
    some = {"0": "page0", "page4": "4", "part": "page2", "another-of-1": "copy-of-1"}
    assert {key: value for key, value in results[0].items() if "link" not in key} == some
    assert recluster_all(db, config, LshParams()) == 0
    assert store.logged_changes(db)[0] == []


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("write", ["add_representatives", "set_marks", "finish_reclustering"])
def test_the_next_pass_completes_an_interrupted_one(db, config, large, monkeypatch, write, whole):
    def interrupt(*_):
        raise KeyboardInterrupt

    large(0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(store, write, interrupt)
        recluster_all(db, config, LshParams()) if whole else recluster_changed(db, config)
    recluster_changed(db, config)
    assert marks(db)["page4"] == "4"
    assert recluster_all(db, config, LshParams()) == 0
