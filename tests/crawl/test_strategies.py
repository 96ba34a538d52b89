import json

import pytest

from tests.support.site import html

pytestmark = pytest.mark.slow

ONE_AT_A_TIME = ("-s", "CONCURRENT_REQUESTS=1")
SCRAPY = {"module": "scrapy", "env": {"SCRAPY_SETTINGS_MODULE": "webmine.settings"}}
GERMAN = "Der Leuchtturm steht auf der Düne und weist den Schiffen in der Nacht den Weg. "
ENGLISH = "The lighthouse stands on the dune and shows the ships their way through the night. "
LINKS = {
    "/": ["/a", "/b", "/c"],
    "/a": ["/a1", "/a2", "/shared"],
    "/b": ["/b1"],
    "/c": ["/c1", "/shared"],
    "/a1": ["/a11"],
}


def tree(hit):
    text = (GERMAN if hit.path in ("/c", "/c1") else ENGLISH) * 3 + hit.path
    return html(hit.path, *LINKS.get(hit.path, ()), text=text)


@pytest.mark.parametrize(
    ("strategy", "order"),
    [
        ("breadth", "/ /a /b /c /a1 /a2 /shared /b1 /c1 /a11"),
        ("depth", "/ /a /a1 /a11 /a2 /shared /b /b1 /c /c1"),
        # /shared holds 1/9 + 1/6 of the score, /b1 1/3, /c1 1/6, the others 1/9.
        ("best", "/ /a /b /c /b1 /shared /c1 /a1 /a2 /a11"),
        # /shared was found on an English page first, and moves up when a German one links it.
        ("language", "/ /a /b /c /shared /c1 /a1 /a2 /b1 /a11"),
    ],
)
def test_each_spider_fetches_in_its_order(webmine, serve, strategy, order):
    site = serve(tree)
    arguments = (f"seeds={site.url()}", "delay=0", "language=de", "index=false")
    flags = [word for each in arguments for word in ("-a", each)]
    webmine.run("crawl", strategy, *flags, *ONE_AT_A_TIME, "-O", "out.jsonl", **SCRAPY)
    assert site.paths == order.split()
    exported = [json.loads(line) for line in (webmine.folder / "out.jsonl").open()]
    assert {page["title"]: page["language"] for page in exported}["/c"] == "de"
    assert len(exported) == len(site.paths)


def test_a_random_seed_repeats_the_crawl_and_a_new_strategy_reorders_the_queue(
    webmine, serve, name
):
    paths = [f"/{n}" for n in range(40)]
    site = serve(lambda hit: html(hit.path, *paths))
    orders = []
    for crawl in (f"{name}-other", name):
        site.log.clear()
        options = ("--strategy", "random", "--random-seed", 7, "--max-pages", 20, "--name", crawl)
        webmine.crawl(site.url(), *options)
        orders.append(site.paths)
    assert orders[0] == orders[1] != ["/", *paths[:19]]

    webmine.crawl(site.url(), *ONE_AT_A_TIME)
    assert site.paths[20:] == [path for path in paths if path not in orders[0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["language", "-a", "seeds=http://127.0.0.1:9/"], "needs a language"),
        (["breadth", "-a", "seed=http://127.0.0.1:9/"], "no setting 'seed'"),
        (["breadth"], "-a seeds=URL"),
    ],
)
def test_scrapy_refuses_a_wrong_call_in_one_line(webmine, arguments, message):
    assert message in webmine.run("crawl", *arguments, expect=2, **SCRAPY).stderr


def test_a_key_that_improves_while_its_url_is_fetched_brings_no_second_fetch(webmine, serve):
    paths = [f"/{n}" for n in range(150)]
    site = serve(lambda hit: html(hit.path, *paths))
    webmine.crawl(site.url(), "--strategy", "best")
    assert sorted(site.paths) == sorted(["/", *paths])
