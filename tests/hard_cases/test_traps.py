"""Endless sites end by themselves, with their real pages stored."""

import calendar
from uuid import uuid4

import pytest

from tests.support.crawled import crawled
from tests.support.site import html, prose
from tests.support.stored import pages_by_path

pytestmark = pytest.mark.slow


def news(hit):
    if hit.path.startswith("/cal?m="):
        number = int(hit.path[7:])
        year, month = divmod(2026 * 12 + number, 12)
        return html("Events", f"?m={number + 1}", text=calendar.month(year, month + 1))
    if hit.path == "/":
        return html("home", "/cal?m=0", *(f"/news?id={n}" for n in range(500)))
    return html(hit.path) if hit.path.startswith("/news") else None


def known_session(hit):
    own = hit.path + "&lang=de"
    return html("info", f"/info;jsessionid={uuid4().hex}?lang=de", own) if "info" in own else None


def unknown_session(hit):
    if not hit.path.startswith("/p"):
        return None
    number, session = int(hit.path[2:].partition("?")[0]), uuid4().hex
    return html(f"p{number}", *(f"/p{n}?s={session}" for n in (0, 1, 2, min(number + 1, 59))))


def soft_404(hit):
    if hit.path == "/doc/doc/intro":
        return html("intro")
    return html("Welcome", "help/faq/", "/doc/doc/intro", text=f"{prose(0)} No {hit.path} here.")


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with crawled(tmp_path_factory) as crawl:
        starts = {news: "/", known_session: "/info?lang=de", unknown_session: "/p0", soft_404: "/"}
        seeds = [crawl.serve(routes.__name__, routes).url(path) for routes, path in starts.items()]
        crawl.crawl(*seeds, delay=0, max_pages=3000)
        yield crawl


def test_a_calendar_is_cut_and_reported_and_the_news_is_whole(crawl):
    site = crawl.sites["news"]
    assert sum("news" in path for path in crawl.stored(site)) == 500
    months = sum("cal" in path for path in site.paths)
    assert months < 80
    record = crawl.record(site.url(f"/cal?m={months}"))
    assert record["reason"] == "trap"
    assert "/cal?m=*" in record["detail"]


def test_the_warning_names_a_url_that_was_cut_and_a_higher_allowance_fetches_it(webmine, serve):
    def routes(hit):
        if hit.path == "/":
            return html("home", "/cal?m=0")
        number = hit.path.partition("=")[2]
        return html("Events", f"?m={int(number) + 1}", text=prose(0)) if number else None

    site = serve(routes)
    warning = webmine.run("crawl", site.url(), "--delay", 0, "--no-index").stdout
    cut = f"/cal?m={sum('cal' in path for path in site.paths)}"
    assert f"cut 1 URL, such as {site.url(cut)}. " in warning
    assert "are missing, raise WEBMINE_TRAP_PAGES" in warning
    webmine.run("crawl", "--no-index", "-s", "TRAP_PAGES=60")
    assert cut in site.paths


def test_levels_of_look_alike_folders_are_crawled_down_to_their_files(webmine, serve, db):
    def routes(hit):
        below = {1: [f"{n}/" for n in range(1000, 1090)], 2: ["letters/"], 3: ["final/"], 4: ["a"]}
        if not hit.path.endswith("/"):
            return html(hit.path) if hit.path.endswith("/a") else None
        names = below[hit.path.count("/")]
        return html("Index", *names, text=f"Index of {hit.path} {' '.join(names)}")

    webmine.crawl(serve(routes).url(), "--no-index")
    assert sum(path.endswith("/a") for path in pages_by_path(db)) == 90


def test_why_names_the_cut_that_may_hide_a_url(crawl):
    verdict = crawl.why(crawl.sites["news"].url("/event/9"))["verdict"]
    assert "Trap detection has cut" in verdict
    assert "WEBMINE_TRAP_PAGES" in verdict


def test_a_known_session_id_leaves_one_page(crawl):
    assert crawl.sites["known_session"].paths == ["/info?lang=de"]


def test_an_unknown_session_id_costs_no_page(crawl):
    paths = crawl.sites["unknown_session"].paths
    assert {path.partition("?")[0] for path in paths} == {f"/p{n}" for n in range(60)}
    assert len(paths) < 250


def test_a_growing_path_is_cut_and_a_real_repeat_is_kept(crawl):
    site = crawl.sites["soft_404"]
    assert "/doc/doc/intro" in crawl.stored(site)
    assert len(site.paths) < 60
