"""Made-up pages with the statistics of real ones, for searching more pages than a corpus has.

Words follow Zipf's law, and a third of each page's words come from its topic, so that words keep
company. Lengths are log-normal. Hosts' sizes and pages' in-links follow Zipf's law too.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from webmine.models import Link, Page
from webmine.search.results import Match

_VOCABULARY = 200_000
_TOPICS, _TOPIC_WORDS = 2000, 100
_HOSTS = 500
_MEDIAN_WORDS = 250
_LINKS = 5


class Question(NamedTuple):
    kind: str
    text: str
    match: Match = "all"


class TextFarm:
    def __init__(self, size: int, seed: int = 0) -> None:
        self._size = size
        self._chance = np.random.default_rng(seed)
        syllables = ["".join(each) for each in product("bdfgklmnprtvz", "aiou")]
        words = [f"{''.join(each)}k" for each in product(syllables, repeat=3)]
        words += [f"{word}o" for word in words]
        self._words = self._chance.permutation(np.array(words, object))[:_VOCABULARY]
        self._topics = 100 + self._zipf(_VOCABULARY - 100, _TOPICS * _TOPIC_WORDS)
        self._hosts = self._zipf(_HOSTS, size).tolist()

    def pages(self) -> Iterator[Page]:
        now = datetime.now(UTC)
        for number in range(self._size):
            length = 20 + int(_MEDIAN_WORDS * self._chance.lognormal(0, 0.7))
            first = self._chance.integers(_TOPICS) * _TOPIC_WORDS
            own = self._topics[first + self._zipf(_TOPIC_WORDS, length // 3)]
            general = self._zipf(_VOCABULARY, length - len(own))
            text = " ".join(self._words[self._chance.permutation(np.concatenate([own, general]))])
            title = " ".join(self._words[own[: self._chance.integers(2, 7)]])
            links = [Link(self._url(each)) for each in set(self._zipf(self._size, _LINKS).tolist())]
            yield Page(self._url(number), now, title, text, text, language="en", links=links)

    def _url(self, number: int) -> str:
        return f"http://site{self._hosts[number]}.example/page/{number}"

    def _zipf(self, values: int, count: int) -> NDArray[np.int64]:
        return np.asarray((values + 1.0) ** self._chance.random(count)).astype(np.int64) - 1


def questions_for(page: Page, chance: random.Random) -> list[Question]:
    """Return a query of each kind. Words are drawn as the text has them, so the commonest words
    of all are the commonest in the queries too.
    """
    words, title = page.text.split(), page.title.split()
    one, two, three, *more = chance.sample(words, 8)
    at = chance.randrange(len(words) - 1)
    return [
        Question("one word", one),
        Question("two words", f"{one} {two}"),
        Question("three words", f"{one} {two} {three}"),
        Question("title", page.title),
        Question("phrase", f'"{words[at]} {words[at + 1]}"'),
        Question("OR, -word", f"({one} OR {two}) {title[0]} -{three}"),
        Question("prefix", f"{two[:5]}*"),
        Question("site", f"{three} site:{page.url.split('/')[2]}"),
        Question("eight words, any", " ".join([one, two, three, *more]), "any"),
    ]
