import pytest

from tests.support.indexes import indexed, names, page
from tests.support.pages import store_pages
from webmine.crawl.postprocess import finish
from webmine.search import Searcher
from webmine.search.meili import meili_clients

SLOGAN = "Ferries and harbour news from Saltholm"


def site(count, host="site.example", **values):
    values = values or {"description": SLOGAN}
    paths = ["index.html", *(f"page{number}" for number in range(1, count))]
    return [
        page(f"{host}/{path}", f"Text {at}.", title=f"Topic{at}", **values)
        for at, path in enumerate(paths)
    ]


def test_a_description_that_a_site_shares_counts_only_for_its_front_page():
    pages = [*site(6), page("timetable", "The ferries leave hourly.", description=SLOGAN)]
    with indexed(pages, ranked=True) as config:
        search = Searcher(config).search
        assert sorted(names(search("ferries", "auto"))) == ["index.html", "timetable"]
        assert search("ferries", "all").total == len(pages)
        assert search("topic3").hits[0].snippet == "Text 3."
        shown = {
            hit.snippet[slice(*span)] for hit in search("harbour").hits for span in hit.highlights
        }
        assert shown == {"harbour"}


@pytest.mark.parametrize(
    ("folder", "count", "total"), [("/shop/jacket", 6, 6), ("/shop/jacket", 50, 1), ("", 6, 1)]
)
def test_a_products_colours_may_share_one_but_not_a_section_or_the_front_page(folder, count, total):
    others = [page(f"other{at}", "Socks.") for at in range(60)]
    with indexed([*site(count, f"site.example{folder}"), *others], ranked=True) as config:
        assert Searcher(config).search("harbour", "auto").total == total


def test_a_few_pages_may_share_a_description_and_so_may_hosts():
    with indexed([*site(4), *site(4, "other.example")], ranked=True) as config:
        assert Searcher(config).search("harbour", "auto").total == 8


def test_both_indexes_follow_as_more_pages_share_a_description_or_fewer(webmine, db, config):
    def totals():
        in_meilisearch = meili_clients(config)[0].index(f"webmine_{db.name}").search("harbour")
        return Searcher(config).search("harbour", "auto").total, len(in_meilisearch["hits"])

    pages = site(5, meta={"description": SLOGAN})
    store_pages(db, pages[:4])
    finish(db, config)
    assert totals() == (4, 4)
    store_pages(db, pages[4:])
    finish(db, config)
    assert totals() == (1, 1)
    store_pages(db, [page("page4", "Text 4.", description="Its own.")])
    webmine.run("index")
    assert totals() == (4, 4)
