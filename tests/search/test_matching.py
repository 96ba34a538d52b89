"""Random queries against a matcher that reads every page, and shares only the stemmers."""

import random
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import Stemmer

from tests.support.indexes import indexed, page
from webmine.models import Link
from webmine.search import Searcher

STEMMERS = {"en": Stemmer.Stemmer("en"), "de": Stemmer.Stemmer("de")}
WORDS = "the the run runs running runner kind kinder kindern haus hauses house houses x7".split()  # noqa: SIM905
HAN = "図書館案内"
HOSTS = ["a.example", "www.a.example", "b.example", "b.example:8080"]
TYPES = {"text/html": "html", "application/pdf": "pdf"}


def some_words(chance, most):
    pool = chance.sample(WORDS, 5) + chance.sample(HAN, chance.choice([0, 3]))
    return chance.choices(pool, k=chance.randint(0, most))


def written(words):
    return "".join(word if word in HAN else f" {word} " for word in words)


class Sample:
    def __init__(self, chance, number):
        self.host, self.language = chance.choice(HOSTS), chance.choice(list(STEMMERS))
        self.year, self.type = chance.randint(2020, 2023), chance.choice(list(TYPES))
        self.folder = chance.choice(WORDS)
        self.url = f"http://{self.host}/{self.folder}/p{number}"
        self.title, self.body = some_words(chance, 3), some_words(chance, 14)
        self.margin = [*some_words(chance, 2), "menu"]
        self.anchors = {tuple(some_words(chance, 2)) for _ in range(2)}

    def page(self):
        return page(
            self.url.removeprefix("http://"),
            written(self.body),
            full_text=f"{written(self.margin)}\n{written(self.body)}",
            title=written(self.title).upper(),
            language=self.language,
            content_type=self.type,
            date=datetime(self.year, 6, 1, tzinfo=UTC),
        )

    def texts(self, field):
        named = {"title:": [self.title], "url:": [[self.folder]], "anchor:": list(self.anchors)}
        everything = [self.body, self.margin, self.title, [self.folder], *self.anchors]
        return named.get(field, everything)

    def has(self, field, test):
        return any(test(word) for text in self.texts(field) for word in text)

    def has_stem(self, field, word):
        stem = STEMMERS[self.language].stemWord
        return self.has(field, lambda each: stem(each) == stem(word))

    def has_window(self, field, width, test):
        texts = self.texts(field)
        return any(test(list(text[at : at + width])) for text in texts for at in range(len(text)))


def random_leaf(chance):
    """Return a query, and the function that says whether a sample matches it."""
    field = chance.choice(["", "", "", "", "title:", "url:", "anchor:"])
    word, words = chance.choice(WORDS), chance.choices(WORDS, k=chance.choice([1, 2, 2, 3]))
    han, slop = chance.choices(HAN, k=chance.randint(1, 3)), chance.randint(1, 4)
    start, host = word[: chance.randint(2, 6)], chance.choice(HOSTS)
    year, language = chance.randint(2020, 2023), chance.choice(list(STEMMERS))

    def phrase(wanted):
        return lambda s: s.has_window(field, len(wanted), wanted.__eq__)

    def near(sample):
        return sample.has_window(field, len(words) + slop, lambda w: Counter(words) <= Counter(w))

    def site(sample):
        return sample.host == host or f".{sample.host.partition(':')[0]}".endswith(f".{host}")

    return chance.choice(
        [
            *[(field + word, lambda s: s.has_stem(field, word))] * 4,
            (f'{field}"{" ".join(words)}"', phrase(words)),
            (f"{field}{word}-{words[0]}", phrase([word, words[0]])),
            (field + "".join(han), phrase(han)),
            (f'{field}"{" ".join(words)}"~{slop}', near),
            (f"{field}{start}*", lambda s: s.has(field, lambda w: w.startswith(start))),
            (f"site:{host}", site),
            (f"site:{host}/{start}", lambda s: site(s) and s.folder.startswith(start)),
            (f"lang:{language}", lambda s: s.language == language),
            ("type:pdf", lambda s: TYPES[s.type] == "pdf"),
            (f"date:{year}..{year + 1}", lambda s: year <= s.year <= year + 1),
        ]
    )


def random_query(chance, depth=2):
    if not depth or chance.random() < 0.3:
        text, test = random_leaf(chance)
    else:
        texts, tests = zip(*(random_query(chance, depth - 1) for _ in range(2)), strict=True)
        sign, combine = chance.choice([(" ", all), (" OR ", any)])
        text, test = f"({sign.join(texts)})", lambda s: combine(each(s) for each in tests)
    return (f"-{text}", lambda s: not test(s)) if chance.random() < 0.2 else (text, test)


@contextmanager
def random_crawl(**settings):
    chance = random.Random(1)
    samples = [Sample(chance, number) for number in range(80)]
    links = [Link(each.url, tuple(map(written, each.anchors))) for each in samples]
    linking = page("c.example/", links=links, excluded="noindex")
    with indexed([linking, *(each.page() for each in samples)], ranked=True, **settings) as config:
        yield samples, config


@pytest.fixture(scope="module")
def world():
    with random_crawl() as crawl:
        yield crawl


@pytest.mark.parametrize(("candidates", "queries"), [(1000, 200), (25, 50)])
def test_random_queries_find_what_brute_force_finds(world, candidates, queries):
    samples, config = world
    searcher = Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=candidates))
    chance, telling = random.Random(candidates), 0
    for _ in range(queries):
        text, matches = random_query(chance)
        expected = sorted(sample.url for sample in samples if matches(sample))
        results = searcher.search(text, limit=100, per_host=0)
        assert sorted(hit.url for hit in results.hits) == expected, text
        assert (results.total, results.total_is_exact) == (len(expected), True), text
        telling += 0 < len(expected) < len(samples)
    assert telling > queries * 0.7


def test_totals_and_facets_are_exact_beyond_the_candidates(world):
    samples, config = world
    searcher, chance = Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=5)), random.Random(2)
    for _ in range(60):
        text, matches = random_query(chance, depth=1)
        results = searcher.search(text, limit=1)
        assert (results.total, results.total_is_exact) == (sum(map(matches, samples)), True), text
        assert sum(each.count for each in results.facets["site"]) == results.total


def test_any_word_finds_the_union(world):
    samples, config = world
    results = Searcher(config).search("is runner x7 -kind", match="any", limit=100, per_host=0)
    assert {hit.url for hit in results.hits} == {
        each.url
        for each in samples
        if (each.has_stem("", "runner") or each.has_stem("", "x7"))
        and not each.has_stem("", "kind")
    }


ODD_QUERIES = [
    "-(x OR (" * 40 + "run kinder",
    "-(run OR -title:hauses " * 12,
    " OR ".join(f"kinder{number}" for number in range(400)),
    " ".join(f"{letter}*" for letter in "abcdefghijklmnopqrstuvwxyz" * 20),
    '"' + "the " * 500,
    "lang:\"'\\ site:\\\" type:] date:' OR 1=1",
    "\x00 \udc80 \u202e site:\udc80",
    "site:/ site:. site:* date:.. date:<0000 title:",
    "a" * 100_000,
]


@pytest.mark.parametrize("text", ODD_QUERIES, ids=lambda text: ascii(text[:12]))
def test_no_query_is_an_error(world, text):
    searcher = Searcher(world[1].replace(WEBMINE_SEARCH_CANDIDATES=40))
    for match in ("all", "any", "auto"):
        results = searcher.search(text, match=match, explain=True)
        assert len(results.hits) <= results.total
