import json
import random
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from tests.support.pages import make_page, store_pages
from tests.support.site import Reply, redirect
from webmine.errors import UsageError, WebmineError
from webmine.size.endpoints import Endpoint
from webmine.size.estimators import Estimate, capture_recapture, median_estimate, scaled
from webmine.size.keys import PageKeys, as_url
from webmine.size.study import Study
from webmine.size.vocabulary import matching
from webmine.store.database import drop_database, open_database

WORDS = [f"wort{a}{b}" for a in "abcdefghij" for b in "abcdefghij"]


def urls(numbers):
    return [f"http://a.test/{number}" for number in numbers]


def text_of(number):
    """Word k is on a page with a chance that falls from a half to a fiftieth."""
    chance = random.Random(number)
    return " ".join(word for k, word in enumerate(WORDS) if chance.random() < 2 / (k + 4))


def crawl_of(db, numbers):
    store_pages(db, [make_page(urls([n])[0], text_of(n), language="de") for n in numbers])


@pytest.fixture
def study(config):
    return Study(config.replace(DOWNLOAD_DELAY=0))


@pytest.mark.parametrize(
    ("size", "first", "second"), [(1000, 300, 200), (20_000, 500, 300), (10**9, 60_000, 90_000)]
)
def test_the_interval_covers_the_truth_in_about_95_percent_of_trials(size, first, second):
    overlaps = np.random.default_rng(1).hypergeometric(first, size - first, second, 2000).tolist()
    found = {both: capture_recapture(first, second, both) for both in set(overlaps) - {0}}
    covered = [found[both].low <= size <= found[both].high for both in overlaps if both]
    assert 0.93 <= sum(covered) / len(covered) <= 0.975


def test_chapmans_estimate():
    assert capture_recapture(100, 80, 20).value == pytest.approx(101 * 81 / 21 - 1)
    assert capture_recapture(500, 500, 500) == (500, 500, 500)
    assert capture_recapture(1, 1, 1).value == 1


def test_the_median_has_an_interval_from_six_values_on():
    assert median_estimate(range(1, 6)) == (3, None, None)
    assert median_estimate(range(1, 7)) == (3.5, 1, 6)
    assert median_estimate(range(1, 101)) == (50.5, 40, 61)


def test_scaling_by_an_exact_figure_keeps_the_relative_interval():
    assert scaled(Estimate(10, 10, 10), Estimate(2, 1, 3)) == pytest.approx((20, 10, 30))


def test_spellings_of_one_page_are_one_key(config):
    spellings = [
        "http://a.test/x~y",
        "HTTPS://WWW.A.test:443/x%7Ey/#top",
        "a.test/z/../x~y/index.html",
        "http://a.test/x~y?utm_source=feed",
        "https://www.google.de/url?q=http%3A%2F%2Fa.test%2Fx~y&sa=U",
    ]
    key, exact = PageKeys(config), PageKeys(config, exact=True)
    assert len({key(as_url(each)) for each in spellings}) == 1
    assert key("http://a.test/Map") != key("http://a.test/map")
    assert exact("http://a.test/") != exact("https://a.test/")


def test_a_query_matches_whole_words_or_unspaced_text():
    queries = ["Tide", "tid", "tide moon", '"tide"', "図書館", "書図", "!"]
    assert list(matching("the tide. 大学図書館の案内", queries)) == ["Tide", '"tide"', "図書館"]
    assert list(matching("កម្ពុជា ที่นี่", ["ពុជា", "ที่", "นี้"])) == ["ពុជា", "ที่"]


def test_two_files_from_the_command_line(webmine, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(urls(range(100))))
    (tmp_path / "b.jsonl").write_text(
        "\n".join(json.dumps({"url": u}) for u in urls(range(80, 160)))
    )
    (tmp_path / "c.txt").write_text("\n".join(urls(range(500, 600))))
    text = webmine.run("estimate-size", "a.txt", "b.jsonl", "--index-size", "1e6").stdout
    assert "about 389 (95% interval" in text
    assert "Pages in all: about 3,885,714" in text
    assert "independently" in text
    refused = webmine.run("estimate-size", "a.txt", "c.txt", expect=1)
    assert "no page in common" in refused.stderr
    assert not refused.stdout


def test_only_queries_put_to_both_are_compared(study, tmp_path):
    (tmp_path / "a").write_text("query,url\nx,a.test/1\nx,a.test/2\ny,a.test/3")
    (tmp_path / "b").write_text('{"query": "X", "results": [{"url": "http://a.test/2"}]}')
    found = study.overlap([str(tmp_path / "a"), str(tmp_path / "b")])
    assert found["queries"] == [{"query": "x", "first": 2, "second": 1, "overlap": 1}]
    assert "'y'" in found["notes"][0]


def test_two_crawls_of_one_language(webmine, db, config):
    other = open_database(config, f"{db.name}-b", create=True)
    for seed, each in enumerate((db, other)):
        crawl_of(each, random.Random(seed).sample(range(1000), 300))
        store_pages(each, [make_page(url, language="en") for url in urls(range(2000, 2200))])
    found = webmine.json("estimate-size", db.name, f"crawl:{other.name}", "--language", "de")
    assert found["first"]["urls"] == 300
    assert found["low"] <= 1000 <= found["high"] < 1400
    queried = Study(config, "de", WORDS[:1]).overlap([f"crawl:{db.name}", f"crawl:{other.name}"])
    assert queried["low"] <= sum(WORDS[0] in text_of(n) for n in range(1000)) <= queried["high"]
    drop_database(other)


def engine(pages, layout):
    """Answer as a search engine with 25 results to a page does."""
    texts = {url: set(text_of(n).split()) for url, n in zip(urls(pages), pages, strict=True)}

    def answer(hit):
        path, asked = urlsplit(hit.path).path, parse_qs(urlsplit(hit.path).query)
        if path == "/":
            generator = '<meta name="generator" content="searxng/1">' * (layout == "searxng")
            return f'<html>{generator}<link rel="search" href="/described">'
        if path == "/described":
            return (
                '<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">'
                '<Url type="text/html" template="/html?q={searchTerms}"/>'
                '<Url type="application/atom+xml" '
                'template="/feed?q={searchTerms}&amp;at={startIndex?}&amp;box={geo:box?}"/>'
                "</OpenSearchDescription>"
            )
        found = [url for url, words in texts.items() if asked["q"][0].strip('"') in words]
        if layout == "searxng":
            assert (path, asked["format"], asked["engines"]) == ("/search", ["json"], ["one"])
            some = found[25 * (int(asked["pageno"][0]) - 1) :][:25]
            return json.dumps({"number_of_results": 0, "results": [{"url": u} for u in some]})
        some = found[int(asked["at"][0]) - 1 :][:25]
        total = f'<o:totalResults xmlns:o="urn:o">{len(found)}</o:totalResults>'
        if layout == "rss":
            items = "".join(f"<item><link>{url}</link></item>" for url in some)
            return f"<rss><channel><link>http://b.test/</link>{total}{items}</channel></rss>"
        entries = "".join(
            f'<entry><link rel="self" href="/"/><link href="{u}"/></entry>' for u in some
        )
        return f'<feed xmlns="http://www.w3.org/2005/Atom">{total}{entries}</feed>'

    return answer


@pytest.mark.parametrize(
    ("layout", "path"),
    [
        ("rss", "/feed?q={searchTerms}&at={startIndex}"),
        ("atom", "/described"),
        ("atom", "/"),
        ("searxng", "/?engines=one"),
    ],
)
def test_every_result_page_of_an_engine_is_read(study, serve, layout, path):
    endpoint = Endpoint(study.config, serve(engine(range(200), layout)).url(path))
    expected = urls(n for n in range(200) if WORDS[0] in text_of(n))
    assert endpoint.search(WORDS[0], 1000).urls == expected
    assert endpoint.search(WORDS[0], 30).urls == expected[:30]


def test_from_a_crawl_and_two_engines_to_the_size_of_the_web(study, db, serve):
    web = range(4000)
    crawl_of(db, random.Random(0).sample(web, 500))
    first = serve(engine(random.Random(1).sample(web, 2000), "atom")).url()
    second = serve(engine(random.Random(2).sample(web, 1000), "searxng")).url("/?engines=one")
    size, index = study.index_size(first)
    assert index["estimate"] == pytest.approx(2000, rel=0.15)  # a standard error is 4%
    suggested = study.vocabulary().suggest(size.value, 60, 8)
    study.queries = [each.query for each in suggested]
    found = study.overlap([first, second], size)
    assert len(found["queries"]) == 8
    assert all(30 <= each["first"] <= 120 for each in found["queries"])
    assert found["web"]["low"] <= len(web) <= found["web"]["high"] < 6000
    study.limit = 10
    assert "more results than were read" in study.overlap([first, second])["notes"][0]
    with pytest.raises(WebmineError, match="gives no hit counts"):
        study.index_size(second)


def test_unresponsive_engines_are_asked_again_or_reported(study, serve):
    working = engine(range(200), "searxng")
    failure = json.dumps({"results": [], "unresponsive_engines": [["one", "CAPTCHA"]]})

    def failing(when):
        site = serve(lambda hit: failure if "q=" in hit.path and when(site, hit) else working(hit))
        return site.url("/?engines=one")

    steady = failing(lambda site, hit: False)
    study.queries = WORDS[:3]
    found = study.overlap([steady, failing(lambda site, hit: len(site.log) % 2)])
    assert [each["first"] == each["second"] > 0 for each in found["queries"]] == [True] * 3
    found = study.overlap([steady, failing(lambda site, hit: f"q={WORDS[0]}&" in hit.path)])
    assert len(found["queries"]) == 2
    assert any("one: CAPTCHA" in note for note in found["notes"])
    with pytest.raises(WebmineError, match=r"one: CAPTCHA\) for every query"):
        study.overlap([steady, failing(lambda site, hit: True)])


def test_hit_counts_and_suggestions_from_the_command_line(webmine, db, tmp_path):
    texts = ["alpha beta"] * 10 + ["alpha gamma"] * 30 + ["delta"] * 60
    store_pages(db, [make_page(*page) for page in zip(urls(range(100)), texts, strict=True)])
    (tmp_path / "hits.csv").write_text("word,hits\nAlpha,400000\nbeta,90000\ngamma,330000\nzeta,5")
    found = webmine.json("estimate-size", "--hits", "hits.csv")
    assert (found["estimate"], found["low"]) == (1_000_000, None)
    assert "'zeta'" in found["notes"][1]
    webmine.run("estimate-size", "--suggest", "--index-size", 2000, "--top", 1, "-o", "words.txt")
    assert (tmp_path / "words.txt").read_text() == "beta\n"


def test_words_are_combined_for_an_index_far_larger_than_the_crawl(study, db):
    crawl_of(db, range(300))
    suggested = study.vocabulary().suggest(1e7, 200, 5)
    assert len(suggested) == 5
    assert all(" " in each.query and 50 <= each.expected_hits <= 800 for each in suggested)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply("", 429), "--delay"),
        (Reply("<p>Solve this puzzle"), "did not answer with RSS"),
        (Reply('{"results": 3}'), "did not answer with RSS"),
    ],
)
def test_a_refusing_engine_is_one_line_without_its_password(study, serve, reply, message):
    site = serve(lambda hit: reply)
    endpoint = Endpoint(study.config, f"http://me:secret@{site.host}/?q={{searchTerms}}")
    with pytest.raises(WebmineError, match=message) as raised:
        endpoint.search("word", 10)
    assert "secret" not in str(raised.value)


def test_an_engine_cannot_send_requests_to_another_host(study, serve):
    other = serve({})
    site = serve(lambda hit: redirect(f"http://localhost:{other.port}/"))
    with pytest.raises(WebmineError, match="another host"):
        Endpoint(study.config, site.url())
    assert not other.log


def test_an_engine_needs_queries(study):
    with pytest.raises(UsageError, match="needs queries"):
        study.overlap(["crawl:a", "http://a.test/"])


def test_capitals_in_a_query_without_spaces_still_match():
    assert list(matching("我的iphone手机很好用", ["iPhone手机"])) == ["iPhone手机"]
