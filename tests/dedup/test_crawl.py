"""Duplicates in real crawls, from HTML to the exported page."""

import json

import pytest

from tests.support.languages import TEXTS
from tests.support.site import html, prose
from webmine.store.links import broken_urls

ARTICLE = prose("article", 300)
TEMPLATE = prose("template", 600)


def framed(text, menu="", advert=""):
    return (
        f"<!doctype html><title>Notice</title><nav>{menu}</nav><aside>{advert}</aside>"
        f"<main><p>{text}</p></main>"
    )


def exported(webmine, site, field):
    rows = map(json.loads, webmine.run("export", "pages").stdout.splitlines())
    return {row["url"].removeprefix(site.url()): row[field] for row in rows}


def duplicates(webmine, site):
    marks = exported(webmine, site, "duplicate_of")
    return {path: kept.removeprefix(site.url()) for path, kept in marks.items() if kept}


def test_duplicates_through_a_crawl_and_its_refresh(webmine, serve):
    routes = {
        f"/staff{at}": html(f"Dr {at}", text=f"{TEMPLATE} {prose(at, 20)}") for at in range(20)
    }
    routes |= {
        "/staff7-again": html("Dr 7", text=f"{TEMPLATE} {prose(7, 20)} 2026-03-04 10:22"),
        "/a": framed(ARTICLE),
        "/menu": framed(ARTICLE, menu=prose("menu", 200)),
        "/advert": framed(ARTICLE, advert=prose("advert", 100)),
        "/j": framed(f"{TEXTS['ja']} 2026年1月5日 9時15分"),
        "/j2": framed(f"{TEXTS['ja']} 2026年2月17日 23時40分"),
        "/empty1": framed(""),
        "/empty2": framed(""),
    }
    site = serve(routes | {"/": html("Home", *routes)})
    webmine.crawl(site.url())
    others = {"staff7-again": "staff7", "j2": "j"}
    assert duplicates(webmine, site) == others | {"menu": "a", "advert": "a"}

    del site.routes["/a"]
    webmine.crawl(site.url(), "--refresh")
    assert duplicates(webmine, site) == others | {"advert": "menu"}


@pytest.mark.slow
def test_products_stay_error_pages_go_and_a_site_of_copies_gets_a_warning(webmine, serve, db):
    products = {
        f"/p{at}": html("Shop", text=f"{ARTICLE} Article number {48_000 + at}") for at in range(30)
    }
    errors = {
        "/lost": html("Page not found", text="Sorry."),
        "/wall": html("Just a moment...", text="", head='<meta name="robots" content="noindex">'),
    }
    shop = serve(products | errors | {"/": html("Home", *products, *errors)})
    copies = {f"/c{at}": html("News", text=f"{TEMPLATE} Visitor {900 + at}") for at in range(12)}
    news = serve(copies | {"/": html("Start", *copies)})
    status = webmine.json("crawl", shop.url(), news.url(), "--delay", 0, "--no-index")
    assert (status["pages"], status["duplicates"]) == (44, 11)
    assert status["reasons"] == {"soft-404": 1, "bot-wall": 1}
    assert [each.url for each in broken_urls(db)] == [shop.url("/lost")]
    counts = {"pages": 13, "duplicates": 11, "traps": 0, "example": news.url("/c1")}
    assert status["mostly_left_out"] == [{"host": news.host} | counts]
    assert (
        f"Warning: most of {news.host} was left out: 11 of"
        in webmine.run("crawl", "--no-index").stdout
    )
