import calendar
import random
from collections import deque

import bson
import pytest

from tests.support.site import prose
from webmine.config import Config
from webmine.urls.normalize import resolve
from webmine.urls.traps import REPEATING, HostTraps, text_fingerprint

SITE = "http://example.org"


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
        traps.observe(url, text_fingerprint(url, text), text in texts)
        texts.add(text)
        for link in dict.fromkeys(resolve(link, url) for link in links):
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


def test_the_state_stays_small():
    traps = HostTraps(Config())
    for number, word in enumerate(prose(3, 2000).split()):
        traps.observe(f"{SITE}/{word * 100}/1?{word}=1", number, False)
    assert len(bson.encode(traps.state())) < 32_000
