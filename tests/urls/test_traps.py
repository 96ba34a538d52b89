import calendar
import random
from collections import deque
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode

import bson
import pytest

from tests.support.site import prose
from webmine.config import Config
from webmine.urls.fingerprints import text_fingerprint
from webmine.urls.normalize import resolve
from webmine.urls.traps import REPEATING, HostTraps, TrapSample

SITE = "http://example.org"
# What follows this is too little to keep a page from being a duplicate.
FOOTER = "\n-- \n"


def crawl(page, restart=False, depth_first=False, **settings):
    """Walk a site whose *page* maps a path to its text and links. Return what was got and cut."""
    config = Config(settings)
    traps = HostTraps(config)
    queue, known, texts = deque([(f"{SITE}/", None)]), {f"{SITE}/"}, set()
    fetched, cut = [], set()
    while queue and len(fetched) < 8000:
        url, found_on = queue.pop() if depth_first else queue.popleft()
        if pattern := traps.trap(url, found_on):
            cut.add(pattern)
            continue
        fetched.append(url.removeprefix(SITE))
        text, links = page(fetched[-1])
        links = list(dict.fromkeys(resolve(link, url) for link in links))
        fingerprint = text_fingerprint(url, text)
        main = text.partition(FOOTER)[0]
        traps.observe(TrapSample(url, found_on, fingerprint, main in texts, text, links.copy))
        texts.add(main)
        for link in links:
            if link not in known:
                known.add(link)
                queue.append((link, url))
        if restart:
            traps = HostTraps(config, bson.decode(bson.encode(traps.state())))
    return fetched, cut


def news_and_calendar(path):
    if path.startswith("/cal"):
        number = int(path.partition("=")[2])
        year, month = divmod(2026 * 12 + number, 12)
        text = f"Events {calendar.month(year, month + 1)} none. Next: {number + 1}. 12:{number:02}"
        return text, [f"?m={number + 1}"]
    return prose(path), ["/cal?m=0", *(f"/news?id={n}" for n in range(500) if path == "/")]


@pytest.mark.parametrize("options", [{}, {"restart": True}, {"depth_first": True}])
def test_a_calendar_is_cut_and_the_news_is_whole(options):
    fetched, cut = crawl(news_and_calendar, **options)
    assert cut == {"/cal?m=*"}
    assert sum("news" in path for path in fetched) == 500
    assert sum("cal" in path for path in fetched) < 60


def test_links_that_only_pass_on_the_query_lead_to_nothing_new():
    def page(path):
        order = path.partition("=")[2]
        exports = [f"/hours.csv?order={order}", f"/report?order={order}"]
        return "No data", [*exports, *(f"/hours?order={each}{order[:3]}" for each in "ghijklm")]

    fetched, cut = crawl(lambda path: page(path) if path[:7] in "/hours?" else (path, []))
    assert "/hours?order=*" in cut
    assert sum("/hours?" in path for path in fetched) < 60


def test_the_detector_can_be_turned_off():
    fetched, cut = crawl(
        lambda path: ("Same", [f"/{len(path)}/{path[1:]}"][: len(path) < 400]), trap_pages=0
    )
    assert len(fetched) > 100
    assert not cut


def test_a_calendar_in_an_unknown_language_is_cut_too():
    def page(path):
        number = int(path[1:] or 0)
        return f"{2026 + number // 12}年 {prose(number % 12, 1)}", [f"/{number + 1}"]

    fetched, cut = crawl(page)
    assert cut == {"/*"}
    assert len(fetched) < 120


def test_a_growing_path_is_cut_and_a_real_repeat_is_kept():
    def page(path):
        if path in ("/", "/doc/doc/intro"):
            return prose(path), ["help/faq/", "/doc/doc/intro"]
        return f"Sorry, {path} is not here", ["help/faq/"]

    fetched, cut = crawl(page, depth_first=True)
    assert cut == {REPEATING}
    assert "/doc/doc/intro" in fetched
    assert len(fetched) < 60


def test_a_soft_404_with_a_whole_relative_menu_comes_to_an_end():
    fetched, _ = crawl(lambda path: ("Welcome", [f"{word}/" for word in prose(0, 15).split()]))
    assert len(fetched) < 2500


@pytest.mark.parametrize("form", ["/{page}?sid={id}", "/s/{id}/{page}"])
def test_unknown_session_ids_come_to_an_end_with_every_page_fetched(form):
    chance, pages = random.Random(0), prose(1, 150).split()

    def page(path):
        name = next((name for name in pages if name in path), pages[0])
        at, session = pages.index(name), f"{chance.getrandbits(128):032x}"
        return prose(name), [
            form.format(page=each, id=session) for each in pages[:5] + pages[at : at + 3]
        ]

    fetched, _ = crawl(page)
    assert all(any(name in path for path in fetched) for name in pages)
    assert len(fetched) < 250


def test_a_run_of_deleted_items_does_not_cost_the_real_ones():
    def page(path):
        if path == "/":
            return "Index", [f"/item/{n}" for n in range(400)]
        return "This item was deleted" if int(path[6:]) < 200 else prose(path), []

    assert len(crawl(page)[0]) == 401


def test_untranslated_copies_are_no_trap():
    def page(path):
        if path == "/":
            return "Index", [f"/{language}/page1.html" for language in prose(2, 26).split()]
        number = int(path.partition("/page")[2][:-5])
        return prose(number), [f"page{min(number + 1, 60)}.html"]

    for depth_first in (False, True):
        assert len(crawl(page, depth_first=depth_first)[0]) == 1 + 26 * 60


def test_pages_that_differ_only_in_their_figures_are_no_trap():
    def page(path):
        day = int(path[1:] or 0)
        return f"Water level {day * 0.37:.2f} m", [f"/{min(day + 1, 300)}"]

    assert len(crawl(page)[0]) == 301


RESULTS = {
    "scores": lambda r, n: " ".join(f"Ajax {r(5)}:{r(5)} Lyon" for _ in range(4)),
    "one score": lambda r, n: f"Ajax {r(5)}:{r(4)} Lyon",
    "dashes": lambda r, n: f"Ajax {n % 5}-{n % 3} Lyon",
    "cells": lambda r, n: "\n".join(f"Ajax {r(5)} {r(5)} Lyon" for _ in range(4)),
    "handball": lambda r, n: " ".join(f"Kiel {15 + r(9)}:{15 + r(20)} Celje" for _ in range(6)),
    "lottery": lambda r, n: " ".join(str(1 + r(30)) for _ in range(6)),
    "tides": lambda r, n: " ".join(f"High {r(24):02}:{r(60):02}" for _ in range(8)),
    "race": lambda r, n: " ".join(f"Lane {9 + r(300) / 100} s" for _ in range(8)),
    "codes": lambda r, n: f"Part XK{r(10**6)}B",
    "japanese": lambda r, n: f"第{n}節浦和{r(5)}対{r(5)}鹿島、柏{r(5)}対{r(5)}川崎、{r(9000)}人",
}


@pytest.mark.parametrize("kind", RESULTS)
def test_pages_of_results_are_no_trap(kind):
    def page(path):
        number = int(path[7:] or 0)
        results = RESULTS[kind](random.Random(number).randrange, number)
        return f"Round {number}\n{results}\nNext", [f"/round/{min(number + 1, 600)}"]

    assert len(crawl(page)[0]) == 601


@pytest.mark.parametrize("depth_first", [False, True])
@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    "article", ["/photo/{}", "/story-{}.html", "/gallery?photo={}", "/?p={}&lang=de"]
)
def test_listings_without_text_that_lead_to_articles_are_no_trap(article, indexed, depth_first):
    def page(path):
        if path == "/":
            return "Home", [f"/gallery?page={n}" for n in range(300 if indexed else 1)]
        if "page=" not in path:
            return prose(path), []
        number = int(path[14:])
        articles = [article.format(2 * number + at) for at in (0, 1)]
        return "Gallery", [*articles, f"?page={min(number + 1, 299)}"]

    assert len(crawl(page, depth_first=depth_first)[0]) == 901


@pytest.mark.parametrize(
    "footer",
    [
        "Page generated in 0.{0:04} seconds",
        "Seite in 0,{0} Sekunden erstellt, {1} queries",
        "Страница создана за 0.{0} сек.",
        "页面执行时间 0.{0} 秒",
        "Took {0} ms",
        "Page: {0}ms Template: {1}ms",
        "Took {1}.{0}s",
        "You are visitor number {0}. {1} users online",
        "Besucher: {0}",
        "Request {2:032x}",
        "Now: 2026-03-04 10:{1:02}:07",
    ],
)
@pytest.mark.parametrize("view", ["month", "day"])
def test_an_empty_calendar_is_cut_whatever_else_changes_on_it(view, footer):
    chance = random.Random(0)

    def page(path):
        if not path.startswith("/cal"):
            return "", ["/cal?n=0"]
        number = int(path[7:])
        day = date(2026, 1, 1) + timedelta(number * (31 if view == "month" else 1))
        shown = calendar.month(day.year, day.month) if view == "month" else f"{day:%A %d %B %Y}"
        noise = chance.randrange(10_000), chance.randrange(60), chance.getrandbits(128)
        links = [f"/cal?n={number + 1}", f"/export/{day}.ics", f"/print?n={number}"]
        return f"{shown}\nNo events.\n{footer.format(*noise)}", links

    fetched, cut = crawl(page)
    assert "/cal?n=*" in cut
    assert sum(path.startswith("/cal") for path in fetched) < 80


FACET_URLS = {
    "names": lambda chosen: "/shop?" + "&".join(f"{each[:-1]}={each[-1]}" for each in chosen),
    "sorted": lambda chosen: "/shop?" + "&".join(f"{e[:-1]}={e[-1]}" for e in sorted(chosen)),
    "one name": lambda chosen: "/shop?" + "&".join(f"f[]={each}" for each in chosen),
    "commas": lambda chosen: "/shop?f=" + ",".join(chosen),
    "folders": lambda chosen: "/shop/" + "/".join(chosen),
}


@pytest.mark.parametrize("options", [{}, {"restart": True}, {"depth_first": True}])
@pytest.mark.parametrize("form", FACET_URLS)
def test_facets_are_cut_and_every_product_is_fetched(form, options):
    values = [name + value for name in ("colour", "size", "brand", "cut") for value in "wxyz"]
    products = {
        f"/shop/item/{name}": random.Random(name).sample(values, 10)
        for name in prose("products", 60).split()
    }
    listings = {"/": []}

    def page(path):
        if path in products:
            return prose(path), []
        chosen = listings[path]
        shown = [name for name, has in products.items() if set(chosen) <= set(has)]
        more = {FACET_URLS[form]([*chosen, v]): [*chosen, v] for v in values if v not in chosen}
        listings.update(more)
        return f"{len(shown)} products for {chosen}: {shown[:20]}", [*shown[:20], *more]

    fetched, cut = crawl(page, **options)
    assert any(pattern.startswith("filters combined in /shop") for pattern in cut)
    assert len(fetched) < 700
    assert options.get("depth_first") or products.keys() <= set(fetched)


TRACKER_FILTERS = {
    "sort": ["newest", "oldest", "busiest", "quietest", "due"],
    "label": "12345",
    "milestone": "123",
    "assignee": "123",
}


def tracker(issues, footer):
    """An issue list whose links each set one filter and keep the others. Most issues are closed."""
    chance = random.Random(0)

    def page(path):
        if not path.startswith("/issues"):
            return prose(path), ["/issues"]
        query = {"type": "all", "state": "open"} | dict(parse_qsl(path.partition("?")[2]))
        number = int(query.pop("page", 1))
        found = [n for n in range(issues) if (n % 4 == 0) == (query["state"] == "open")]
        for name in ("label", "milestone", "assignee"):
            if query.get(name, "all") != "all":
                found = [
                    n for n in found if random.Random(f"{name}{n}").choice("12345") == query[name]
                ]
        shown = found[:: -1 if query.get("sort") == "oldest" else 1][5 * number - 5 : 5 * number]
        offered = {"state": ["open", "closed"]} | TRACKER_FILTERS
        changes = [{name: value} for name, values in offered.items() for value in values]
        changes += [{"page": number + 1}] * (len(found) > 5 * number)
        links = [f"?{urlencode(query | change)}" for change in changes]
        text = " ".join(prose(n, 3) for n in shown) + FOOTER + footer.format(chance.randrange(9999))
        return text, [*(f"/issue/{n}" for n in shown), *links]

    return page


def test_a_timer_in_the_footer_buys_a_trackers_filters_no_more_pages():
    fetched, cut = crawl(tracker(8, "Page: {}ms"))
    assert sum("/issue/" in path for path in fetched) == 8
    assert "filters combined in /issues?*" in cut
    assert len(fetched) <= len(crawl(tracker(8, ""))[0])


def test_a_grid_of_results_with_gaps_and_translations_is_no_set_of_facets():
    def page(path):
        query = dict(parse_qsl(path.partition("?")[2]))
        if not query:
            return "Leagues", [f"/?league={n}&season=2000" for n in range(50)]
        chance = random.Random(query["league"] + query["season"])
        scores = (f"Ajax {chance.randrange(6)}:{chance.randrange(6)} Lyon" for _ in range(6))
        text = "No results" if chance.random() < 0.3 else "\n".join(scores)
        seasons = [f"/?league={query['league']}&season={2000 + n}" for n in range(12)]
        return text, [] if "lang" in query else [f"{path}&lang=de", f"{path}&lang=fr", *seasons]

    assert sum(path.count("&") == 1 for path in crawl(page)[0]) == 600


def test_articles_that_share_a_script_and_its_ids_with_listings_are_kept():
    titles = prose("titles", 8).split()

    def page(path):
        query = dict(parse_qsl(path.partition("?")[2]))
        if not query:
            return "Home", [f"/?view=list&id={n}" for n in range(60)]
        number = int(query["id"])
        if query["view"] == "list":
            sorts = [f"{path}&sort={by}" for by in ("name", "date") if "sort" not in query]
            return " ".join(random.Random(number).sample(titles, 5)), [
                *sorts,
                "/?view=article&id=0",
            ]
        following = f"/?view=article&id={min(number + 1, 59)}"
        return prose(29 if number == 30 else number), [following]

    assert sum("article" in path for path in crawl(page)[0]) == 60


def test_a_tree_of_bare_folders_is_no_set_of_facets():
    def page(path):
        if path.count("/") == 6:
            return prose(path), []
        return "Archive", [f"{number}/" for number in range(1, 5)] if path != "/" else ["/a/"]

    assert sum(path.count("/") == 6 for path in crawl(page)[0]) == 4**4


def test_a_session_id_as_the_last_segment_costs_no_page():
    chance = random.Random(1)

    def page(path):
        number, session = int(f"{path}/0".split("/")[2]), f"{chance.getrandbits(128):032x}"
        near = [each for each in (number - 1, number + 1) if 0 < each <= 40]
        return prose(number), [f"/p/{each}/{session}" for each in near]

    assert len({path.rpartition("/")[0] for path in crawl(page)[0]}) == 41


def test_a_recurring_event_does_not_pay_for_the_next_month():
    def page(path):
        kind, month, day, *_ = f"{path[1:]}//".split("/")
        if kind == "event":
            return prose(path), []
        if day:
            return "Choir practice", [f"/event/{month}"]
        return "Events", [f"/cal/{int(month or 0) + 1}/", *[f"/cal/{month}/1/"] * bool(month)]

    fetched, cut = crawl(page)
    assert cut
    assert len(fetched) < 1500


def test_the_state_stays_small():
    traps = HostTraps(Config())
    for number, word in enumerate(prose(3, 2000).split()):
        url = f"{SITE}/{word * 100}/1?{word}=1"
        traps.observe(TrapSample(url, None, number, False, "", list))
    assert len(bson.encode(traps.state())) < 32_000


@pytest.mark.parametrize(("tail", "is_cut"), [("Nothing here.", True), ("Weight: {} kg", False)])
def test_what_follows_many_new_pages_of_one_pattern_is_still_judged(tail, is_cut):
    def page(path):
        number = int(path.partition("=")[2] or 0)
        text = prose(path) if number < 200 else tail.format(7 * number + 100_000)
        return text, [f"/item?id={number + 1}"] if number < 3000 else []

    fetched, cut = crawl(page)
    assert bool(cut) == is_cut
    assert 1000 < len(fetched) < 1300 if is_cut else len(fetched) == 3001
