"""``--rank hybrid``: adds the pages that are near a query in meaning, and scores their nearness."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from itertools import filterfalse

import numpy as np
from rapidfuzz.distance import OSA

from webmine.search.column import Column
from webmine.search.engine import NO_PAGE, Clause, Order, all_of, any_of, with_ids
from webmine.search.expansion import stemmed
from webmine.search.matching import Batch
from webmine.search.plan import Plan
from webmine.search.query import (
    And,
    Node,
    Or,
    Phrase,
    Prefix,
    Word,
    is_label,
    required_parts,
    wanted_leaves,
)
from webmine.search.ranking import Ranking
from webmine.search.semantic.matrix import LoadedVectors
from webmine.search.snapshot import Snapshot
from webmine.search.terms import Floats
from webmine.search.words import fold, is_unspaced
from webmine.urls.normalize import url_id

NEAREST_PAGES = 40

# A page that lacks the words is added only if its cosine is about as high as the best one.
_MARGIN = 0.12
# What a fair match scores for each unit of idf. Where no page does as well on the two rarest
# words, this sets the scale, or else links and stray words would outweigh the meaning.
_FAIR_MATCH = 1.5
# Where a page scores this for each unit of idf, it is about all the words, which then say more
# than the cosine of so short a query does. Meaning keeps this share of its weight.
_GOOD_MATCH = 2.2
_SHARE_BESIDE_GOOD_MATCH = 0.25
# Under a filter, ever more of the nearest pages are tried until enough of them pass it.
_TRIED = (NEAREST_PAGES, 500, 10_000)


class Meaning:
    """One query, compared with the passages of each crawl that has vectors."""

    def __init__(
        self, text: str, snapshot: Snapshot, crawls: Sequence[LoadedVectors | None]
    ) -> None:
        self._snapshot = snapshot
        self.crawls = {number: each for number, each in enumerate(crawls) if each}
        self._root = root = snapshot.parse(text).root
        self._strict = [part for part in required_parts(root) if not _is_loose(part)]
        self._loose = [
            word for part in required_parts(root) if _is_loose(part) for word in _words(part)
        ]
        self.words = _words(root)
        self.has_phrase = any(map(_is_quoted, wanted_leaves(root)))
        asked = " ".join(self.words)
        self.vectors = {number: each.model.query(asked) for number, each in self.crawls.items()}
        self._similarities = {
            number: each.matrix.similarities(self.vectors[number]) * bool(asked)
            for number, each in self.crawls.items()
        }
        self.nearest: Clause = NO_PAGE
        """The pages that must be scored if they match, however few of the words they have."""
        self._best_score, self._share = 1.0, 1.0
        self._outdated: set[tuple[int, bytes]] = set()

    def is_meant(self, respelled: str) -> bool:
        """Tell whether the words that were respelled are real ones, which some page is near.

        A slip is often made of long pieces too, as "post-ion" is. So a word that is one edit from
        its correction, or was completed, is real only if the model has it whole.
        """
        root = self._snapshot.parse(respelled).root
        changed = set(_words(self._root, prefixes=False)) - set(_words(root, prefixes=False))
        slips = {w for w in changed for to in _words(root) if OSA.distance(fold(w), fold(to)) <= 1}
        return any(
            all(each.model.knows(word, whole=word in slips) for word in changed)
            and self._similarities[number].max(initial=0) >= _least(each)
            for number, each in self.crawls.items()
        )

    def extended(self, by_words: Ranking, make_plan: Callable[[Node], Plan]) -> Plan:
        """Return the plan of the combined ranking, made to match the near pages too."""
        plan = copy(by_words.plan)
        best = [float(each.scores.total[each.row]) for each in by_words.first_round[:1]]
        rarest = sorted(by_words.scorer.idf.values())[-2:]
        self._best_score = max(*best, _FAIR_MATCH * sum(rarest), 1.0)
        if best and best[0] >= _GOOD_MATCH * sum(by_words.scorer.weights.values()):
            self._share = _SHARE_BESIDE_GOOD_MATCH
        if not self.words:
            return plan
        allowed = make_plan(And(tuple(self._strict))).where
        # The cosines of two models cannot be compared.
        by_model: dict[str, list[int]] = {}
        for number, crawl in self.crawls.items():
            by_model.setdefault(crawl.state.model, []).append(number)
        groups = [self._nearest_pages(numbers, allowed) for numbers in by_model.values()]
        self.nearest = with_ids(page_id for found in groups for _, _, page_id in found)
        near = [
            page_id
            for found in groups
            for similarity, number, page_id in found
            if similarity >= max(found[0][0] - _MARGIN, _least(self.crawls[number]))
        ]
        if near and self._has_sense():
            plan.where = any_of(plan.where, all_of(with_ids(near), allowed))
        return plan

    def column(self, batch: Batch, by_words: Floats) -> Column:
        """A page that has no current vector is taken to be as near as its words suggest."""
        cosines = np.full(len(batch), np.nan)
        for row, page in enumerate(batch.pages):
            crawl, page_id = self.crawls.get(page.crawl), url_id(page.url)
            at = crawl.matrix.numbers.get(page_id) if crawl else None
            if at is not None and (page.crawl, page_id) not in self._outdated:
                cosines[row] = self._similarities[page.crawl][at]
        unknown = np.isnan(cosines)
        guesses = self._best_cosine * np.minimum(by_words / self._best_score, 1) * unknown
        cosines = np.nan_to_num(cosines)
        weight = self._share * next(iter(self.crawls.values())).config["WEBMINE_SEMANTIC_WEIGHT"]
        values = weight * self._best_score * np.maximum(cosines + guesses, 0)
        parts = {
            "cosine": cosines,
            "estimated_cosine": guesses,
            "weight": weight,
            "scale": self._best_score,
        }
        detail = "weight × cosine of the nearest passage × scale, which is a good score by words."
        return Column("meaning", values, detail, parts)

    @cached_property
    def _best_cosine(self) -> float:
        return float(max(each.max(initial=0) for each in self._similarities.values()))

    def _has_sense(self) -> bool:
        """Any row of letters is near something, so most words must be known to pages or model."""

        def is_known(word: str) -> bool:
            in_pages = self._snapshot.doc_freq(stemmed(self._snapshot, word).clause(margin=True))
            return bool(in_pages) or any(each.model.knows(word) for each in self.crawls.values())

        words = [word for word in self._loose if word.lower() not in self._snapshot.stop_words]
        words = words or [word for word in self._loose if word.isupper() and len(word) > 1]
        return 2 * sum(map(is_known, words)) > len(words)

    def _nearest_pages(
        self, crawls: Sequence[int], allowed: Clause
    ) -> list[tuple[float, int, bytes]]:
        """Return the cosine, crawl and id of the nearest pages that the index still allows."""
        found: list[tuple[float, int, bytes]] = []
        for tried in _TRIED:
            cosines = {}
            for number in crawls:
                count = min(tried, len(similarities := self._similarities[number]))
                for at in np.argpartition(-similarities, count - 1)[:count] if count else ():
                    cosines[number, self.crawls[number].matrix.ids[at]] = float(similarities[at])
            where = all_of(with_ids(page_id for _, page_id in cosines), allowed)
            if tried < _TRIED[-1] and len(cosines) >= tried and self._is_too_few(where):
                continue
            for page in self._snapshot.best(where, Order("prior"), max(len(cosines), 1))[0]:
                if (key := (page.crawl, url_id(page.url))) in cosines:
                    found.append((cosines[key], *key))
            break
        found = sorted(found, reverse=True)[:NEAREST_PAGES]
        # An outdated vector would find a page by what has been taken out of it.
        for number in crawls:
            ids = [page_id for _, each, page_id in found if each == number]
            outdated = self.crawls[number].outdated(self._snapshot.dbs[number], ids)
            self._outdated.update((number, page_id) for page_id in outdated)
        return [each for each in found if each[1:] not in self._outdated]

    def _is_too_few(self, where: Clause) -> bool:
        return self._snapshot.count(where) < NEAREST_PAGES // 4


def _least(crawl: LoadedVectors) -> float:
    return float(crawl.config["WEBMINE_SEMANTIC_MIN_SIMILARITY"])


def _is_loose(node: Node) -> bool:
    """Meaning may stand in for plain words. Quotes, fields, prefixes and exclusions hold."""
    match node:
        case And(children) | Or(children):
            return bool(children) and all(map(_is_loose, children))
        case Phrase():
            return node.bare
    return isinstance(node, Word) and node.field is None


def _is_quoted(node: Node) -> bool:
    return isinstance(node, Phrase) and node.field is None and len(node.words) > 1 and not node.bare


def _words(root: Node, *, prefixes: bool = True) -> list[str]:
    """Return the words that say what is wanted, without the exclusions and the filters."""
    words: list[str] = []
    for leaf in filterfalse(is_label, wanted_leaves(root)):
        match leaf:
            case Word(word, _, written):
                words.append(written or word)
            case Phrase(run):
                words += ["".join(run)] if is_unspaced(run[0]) else run
            case Prefix(start) if prefixes:
                words.append(start)
    return words
