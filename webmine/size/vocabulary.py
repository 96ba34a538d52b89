"""Document frequencies of a crawl's words, and the queries that follow from them."""

from __future__ import annotations

import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from webmine.dedup.shingles import UNSPACED
from webmine.errors import WebmineError
from webmine.models import Page
from webmine.store.database import CrawlDb
from webmine.store.pages import PageSelection, pages_with_text, sample_ids

MAX_SAMPLE = 20_000
MIN_PAGES = 3
"""A word on fewer pages may be a typing error, and its frequency is mostly chance."""

_HAN, _KATAKANA, _HIRAGANA = "\u3400-\u9fff", "\u30a1-\u30fc", "\u3041-\u309f"
_UNSPACED = re.compile(f"[{UNSPACED}]")
# Unlike re's, this \w has the vowel signs of Indic scripts and Thai, and combining accents.
_WORD = regex.compile(rf"[^\W_{_HAN}{_KATAKANA}{_HIRAGANA}]+|[{_HAN}]{{2}}|[{_KATAKANA}]+")
_MAX_QUERY_WORDS = 6
# A query takes another word only if it would have this many times the wanted hits.
_TOLERANCE = 3


class Suggestion(NamedTuple):
    """A suggested query, with the number of pages that match it."""

    query: str
    pages: int
    """How many sampled pages hold its rarest word."""
    expected_hits: int


def page_text(page: Page) -> str:
    return f"{page.title}\n{page.full_text}".lower()


def matching(text: str, queries: Iterable[str]) -> Iterator[str]:
    """Yield the queries all of whose words the text holds."""
    words: set[str] | None = None
    for query in queries:
        wanted = _WORD.findall(query.lower())
        unspaced = [part.strip('"') for part in query.lower().split() if _UNSPACED.search(part)]
        if (wanted or unspaced) and all(part in text for part in (*wanted, *unspaced)):
            words = set(_WORD.findall(text)) if words is None else words
            if all(word in words or _UNSPACED.search(word) for word in wanted):
                yield query


class DocumentFrequencies:
    """The words of a seeded sample of a crawl's distinct pages."""

    def __init__(self, db: CrawlDb, language: str | None) -> None:
        selection = PageSelection((language,) if language else (), duplicates=False)
        self._db = db
        self._ids, self.population = sample_ids(db, selection, MAX_SAMPLE)
        self.pages = len(self._ids)
        if self.pages < MIN_PAGES:
            which = f"{language!r} pages" if language else "pages"
            raise WebmineError(
                f"Crawl {db.name!r} has {self.pages} {which}, too few for word frequencies: "
                "crawl more, or choose another with --name."
            )

    def frequencies(self, queries: Sequence[str]) -> Counter[str]:
        return Counter(query for text in self._texts() for query in matching(text, queries))

    def probes(self, count: int) -> list[str]:
        """Choose words to ask hit counts for: a spread of the common ones, which tell least
        about the topic of the crawl.
        """
        common = [word for word, pages in self._words() if pages <= 0.9 * self.pages][: count * 10]
        return common[:: max(1, len(common) // count)][:count]

    def suggest(self, index_size: float, target: float, count: int) -> list[Suggestion]:
        """Return queries for which an index of this size has about *target* hits.

        When even the rarest word would give more, words are combined, as if independent.
        """
        words = self._words()
        if not words:
            return []
        share, rarest = min(target / index_size, 0.5), words[-1][1] / self.pages
        needed = math.ceil(math.log(share * _TOLERANCE) / math.log(min(rarest, 0.5)))
        length = min(max(1, needed), _MAX_QUERY_WORDS)
        ideal = self.pages * share ** (1 / length)
        chance = random.Random(0)
        chance.shuffle(words)
        words.sort(key=lambda each: abs(math.log(each[1] / ideal)))
        nearest = words[: count * length]
        chance.shuffle(nearest)
        groups = [nearest[at : at + length] for at in range(0, len(nearest) - length + 1, length)]
        return sorted(
            Suggestion(
                " ".join(word for word, _ in group),
                min(pages for _, pages in group),
                round(index_size * math.prod(pages / self.pages for _, pages in group)),
            )
            for group in groups
        )

    def _words(self) -> list[tuple[str, int]]:
        """Return the plain words and their page counts, commonest first."""
        counts = Counter(word for text in self._texts() for word in set(_WORD.findall(text)))
        plain = [each for each in counts.items() if each[1] >= MIN_PAGES and _is_plain(each[0])]
        return sorted(plain, key=lambda each: (-each[1], each[0]))

    def _texts(self) -> Iterator[str]:
        return map(page_text, pages_with_text(self._db, self._ids))


def _is_plain(word: str) -> bool:
    """Short words are stop words to many engines; long ones and those with digits are code."""
    shortest = 2 if _UNSPACED.search(word) or "가" <= word[0] <= "힣" else 4
    return shortest <= len(word) <= 20 and not any(character.isdigit() for character in word)
