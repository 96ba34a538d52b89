"""The middlewares and pipelines, in a project that knows nothing else of webmine."""

import asyncio
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from tests.support.site import html, prose
from webmine.errors import UsageError
from webmine.middlewares import RandomOrderMiddleware
from webmine.pipelines import LanguagePipeline, NearDuplicatePipeline

EXAMPLES = Path(__file__).parents[2] / "examples"
GERMAN = "Der Leuchtturm steht auf der Düne und zeigt den Schiffen in der Nacht ihren Weg."
ENGLISH = "The lighthouse stands on the dune and shows the ships their way through the night."


@dataclass
class Article:
    url: str
    body: str
    language: str = ""
    duplicate_of: str | None = None


def through(pipeline, *items, **settings):
    built = pipeline.from_crawler(Crawler(Spider, settings))
    return [asyncio.run(built.process_item(item)) for item in items]


def test_a_subclass_keeps_the_defaults_of_its_own_constructor():
    class Own(LanguagePipeline):
        def __init__(self, least=0.9):
            self.least = least

    class Passing(LanguagePipeline):
        def __init__(self, *arguments, **named):
            super().__init__(*arguments, **named)
            self.settings = self.crawler.settings

    assert Own.from_crawler(crawler := Crawler(Spider)).least == 0.9
    assert Passing.from_crawler(crawler).settings is crawler.settings


def test_the_pipelines_label_and_mark_any_item_and_pass_the_others():
    class Own(LanguagePipeline):
        def __init__(self):
            self.seen = 0

    german, other = through(Own, {"text": GERMAN}, {"price": 3})
    assert (german["language"], other) == ("de", {"price": 3})
    assert german["language_confidence"] > 0.9

    texts = (prose("a"), prose("b"), prose("a"))
    articles = [Article(f"http://h/{n}", text) for n, text in enumerate(texts)]
    through(NearDuplicatePipeline, *articles, object(), WEBMINE_TEXT_FIELD="body")
    assert [each.duplicate_of for each in articles] == [None, None, "http://h/0"]
    [labelled] = through(LanguagePipeline, Article("u", ENGLISH), WEBMINE_TEXT_FIELD="body")
    assert labelled.language == "en"


@pytest.mark.parametrize(
    ("pipeline", "setting"),
    [(LanguagePipeline, "LANGUAGE_MODEL"), (NearDuplicatePipeline, "DUPLICATE_THRESHOLD")],
)
def test_a_wrong_setting_is_refused_before_the_first_item(pipeline, setting):
    with pytest.raises(UsageError, match="cannot be"):
        through(pipeline, **{f"WEBMINE_{setting}": "90"})


@pytest.mark.parametrize(("field", "warns"), [("text", False), ("body", True)])
def test_a_pipeline_that_never_found_its_field_says_so(caplog, field, warns):
    crawler = Crawler(Spider)
    pipeline = LanguagePipeline.from_crawler(crawler)
    asyncio.run(pipeline.process_item({field: GERMAN}))
    crawler.signals.send_catch_log(signals.spider_closed)
    assert ("set WEBMINE_TEXT_FIELD" in caplog.text) == warns


def test_a_middleware_in_the_wrong_table_is_refused():
    table = {"webmine.middlewares.RandomOrderMiddleware": 850, "no.such.Thing": None}
    with pytest.raises(UsageError, match="move it to SPIDER_MIDDLEWARES"):
        RandomOrderMiddleware.from_crawler(Crawler(Spider, {"DOWNLOADER_MIDDLEWARES": table}))


def test_random_order_does_not_let_new_requests_overtake_old_ones():
    crawler = Crawler(Spider, {"WEBMINE_RANDOM_SEED": 1})
    middleware = RandomOrderMiddleware.from_crawler(crawler)
    response = Response("http://h/", request=Request("http://h/"))

    def new():
        return middleware.get_processed_request(Request("http://h/x"), response)

    waiting, picks = [new() for _ in range(100)], Counter()
    for _ in range(4000):
        # Scrapy's queue takes the highest priority, and of those the newest.
        at = max(range(100), key=lambda at: (waiting[at].priority, at))
        picks[at >= 50] += 1
        crawler.signals.send_catch_log(signals.request_reached_downloader, request=waiting.pop(at))
        waiting.append(new())
    assert picks[True] == pytest.approx(2000, rel=0.12)


@pytest.mark.slow
@pytest.mark.parametrize("addon", ["{}", '{"webmine.Addon": 0}'])
def test_the_example_fetches_the_links_of_german_pages_first(webmine, serve, addon):
    routes = {"/": html("home", "/en", "/de", text=GERMAN)}
    for language, text in (("en", ENGLISH), ("de", GERMAN)):
        children = [f"/{language}/{n}" for n in range(8)]
        routes[f"/{language}"] = html(language, *children, text=text)
        routes |= {path: html("copy", text=text) for path in children}
    site = serve(routes)
    settings = {
        "ADDONS": addon,
        "CONCURRENT_REQUESTS": 1,
        "DOWNLOAD_DELAY": 0.05,
        "WEBMINE_INDEX": 0,
    }
    webmine.run(
        *("runspider", EXAMPLES / "parts_alone.py", f"-aurl={site.url()}", "-Oout.jsonl"),
        *(f"-s{key}={value}" for key, value in settings.items()),
        module="scrapy",
    )
    assert all(path.startswith("/en/") for path in site.paths[-6:])
    items = [json.loads(line) for line in (webmine.folder / "out.jsonl").read_text().splitlines()]
    assert Counter(item["language"] for item in items) == {"de": 10, "en": 9}
    assert sum(item["duplicate_of"] is None for item in items) == 2
