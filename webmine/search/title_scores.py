"""The factors of the combined score that compare a query with titles and headings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from webmine.search.analysis import UNDATED
from webmine.search.bm25 import idf
from webmine.search.candidates import OWNER, all_in_title
from webmine.search.column import Column, Parts
from webmine.search.engine import Clause
from webmine.search.expansion import Term
from webmine.search.matching import NO_SPOTS, POSITION_MASK, Batch, fields_of, rows_of
from webmine.search.plan import Plan
from webmine.search.snapshot import Snapshot
from webmine.search.terms import TITLES, Field, Floats, Integers, Mask, heading_label, title_label
from webmine.urls.cms_rules import is_manual_listing_address

IS_TITLE = np.isin(list(Field), TITLES)
RARE_TITLE = "rare title"

_EXACT_TITLE = 0.25
_NUMBER_IN_TITLE = 0.5
_SECTION = 0.9
_SECTION_BESIDE_TITLES = 0.3
_WORDS_OF_NAME = 3
# The newest of a series goes first if it has at least this share of the best one's score.
_NEARLY_AS_GOOD = 0.7


class _Label(NamedTuple):
    term: Term
    pages: int


class TitleQuery:
    """What the title factors need to know of a query. *rarity* is the sum of its terms' idf."""

    def __init__(self, snapshot: Snapshot, plan: Plan, weight: float, rarity: float) -> None:
        self.plan, self.weight, self.rarity = plan, weight, rarity
        self.small_words = [word for word in plan.typed if word not in plan.words]
        self.exact = _first_known(snapshot, map(title_label, (plan.typed, plan.words)))
        """The label of a title that is the query word for word, if a page has one."""
        self.section = _first_known(snapshot, [heading_label(plan.words)])
        self.exact_idf = idf(self.exact.pages, snapshot.pages) if self.exact else 0
        # An attribute named "cache" must not outrank the guide "Using the cache".
        has_titles = self.section and snapshot.doc_freq(all_in_title(plan.scored))
        self.section_weight = weight * (_SECTION_BESIDE_TITLES if has_titles else _SECTION)
        # The pages share this, since a template's heading, as "Returns" is, says little.
        self.section_gain = self.section_weight * rarity / self.section.pages if self.section else 0

    def bonuses(self) -> Iterator[tuple[Clause, float]]:
        """Yield what the engine must add, so that pages with these labels are candidates."""
        exact_gain = _EXACT_TITLE * self.weight * max(self.rarity, self.exact_idf)
        for label, gain in ((self.exact, exact_gain), (self.section, self.section_gain)):
            if label and gain:
                yield label.term.clause(margin=False), gain


def _first_known(snapshot: Snapshot, labels: Iterable[str]) -> _Label | None:
    for label in filter(None, labels):
        term = Term.exact(label, Field.LABEL)
        if pages := snapshot.doc_freq(term.clause(margin=False)):
            return _Label(term, pages)
    return None


class TitleScores:
    """The title factors of a batch. *in_title* tells by page and term whether a title has it."""

    def __init__(self, query: TitleQuery, batch: Batch, spots: Integers, in_title: Mask) -> None:
        self._query, self._batch, self._spots, self._in_title = query, batch, spots, in_title
        self._is_exact = self._have(query.exact)
        beyond_words = _EXACT_TITLE * query.weight * max(query.exact_idf - query.rarity, 0)
        self._for_rarity = np.where(self._is_exact, beyond_words, 0)

    @property
    def is_named_listing(self) -> Mask:
        """Whether the query asks for a listing by its title. A feed's is the site's name."""
        plan, found = self._query.plan, self._is_exact.copy()
        is_long = len(plan.typed or plan.words) >= _WORDS_OF_NAME
        for row in np.flatnonzero(found).tolist():
            page = self._batch.pages[row]
            found[row] = (is_long and page.type == "html") or is_manual_listing_address(page.url)
        return found

    def title(self) -> Column:
        """Of the title and the headline, the one that the query covers better counts."""
        query, batch = self._query, self._batch
        of_query = self._share_of_query()
        small, has_small = self._small_words(of_query == 1)
        distinct = np.fromiter({*_in_titles(self._spots).tolist(), *small}, np.int64)
        of_title = (batch.by_field(distinct) / np.maximum(batch.heads["lengths"], 1)).max(axis=1)
        exact = self._is_exact * _EXACT_TITLE
        number = (self._has_number & (of_query == 1)) * _NUMBER_IN_TITLE
        for_small = of_title * has_small
        shares = (of_query * of_title) ** 2 + exact + number + for_small
        parts = {
            "share_of_query": of_query,
            "share_of_title": of_title,
            "word_for_word": exact,
            "same_number": number,
            "small_words": for_small,
            "weight": query.weight,
        }
        detail = "How nearly the title says what the query says, and nothing else."
        values = query.weight * query.rarity * shares
        return Column("title", values, detail, parts, always_shown=False)

    def others(self) -> Iterator[Column]:
        """Yield the factors that only some queries have."""
        if self._query.exact_idf > self._query.rarity:
            yield self._rare_title()
        if self._query.section:
            yield self._section(self._query.section)
        if self._query.plan.owners:
            yield self._owner()

    def newest(self, scores: Floats) -> Column:
        """A title that has a query word which the others lack, such as a year, is not alike."""
        heads, values = self._batch.heads, np.zeros(len(self._batch))
        dated = np.flatnonzero((heads["date"] != UNDATED) & (heads["series"] != 0)).tolist()
        # "Open Day" may be the first of a series, but "Form 10" is not "Form 10-2".
        is_numbered = self._has_number | "".join(self._query.plan.words[-1:]).isdigit()
        traits = (self._is_exact & is_numbered, self._has_number, self._in_title)
        in_title = np.column_stack(traits).tolist() if dated else []
        groups: dict[tuple[int, ...], list[int]] = {}
        for row, series in zip(dated, heads["series"][dated].tolist(), strict=True):
            groups.setdefault((series, *in_title[row]), []).append(row)
        for (_, *found), rows in groups.items():
            if len(rows) > 1 and any(found):
                best = max(rows, key=scores.__getitem__)
                # The gain for a rare title must not keep a newer page from the top.
                least = _NEARLY_AS_GOOD * (scores[best] - self._for_rarity[best])
                good = [row for row in rows if scores[row] >= least]
                newest = max(good, key=lambda row: (heads["date"][row] // 86400, scores[row]))
                values[newest] = (1.01 * scores[best] - scores[newest]) * (newest != best)
        detail = "Of pages whose titles differ only in numbers, the newest is lifted to the top."
        return Column("newest", values, detail, {}, always_shown=False)

    def _share_of_query(self) -> Floats:
        """A synonym stands in for the words that it was added for, and is not asked for itself."""
        plan, found = self._query.plan, self._in_title
        if plan.synonyms:
            found = found.copy()
            for synonym, typed in plan.synonyms.items():
                has_it = self._in_title[:, plan.places_of([synonym])].all(axis=1, keepdims=True)
                found[:, plan.places_of(typed)] |= has_it
            found = found[:, plan.places_of(plan.terms_of.keys() - plan.synonyms.keys())]
        share: Floats = found.sum(axis=1) / max(found.shape[1], 1)
        return share

    def _have(self, label: _Label | None) -> Mask:
        return self._batch.pages_with(self._batch.spots(label.term) if label else NO_SPOTS)

    def _small_words(self, among: Mask) -> tuple[list[int], Mask | bool]:
        """Return the dropped stop words' spots in the titles that have them all, and the pages."""
        if not (words := self._query.small_words):
            return [], False
        found = [_in_titles(self._batch.spots(Term.exact(word))) for word in words]
        for spots in found:
            among = among & self._batch.pages_with(spots)
        return [spot for each in found for spot in each[among[rows_of(each)]].tolist()], among

    @cached_property
    def _has_number(self) -> Mask:
        """Whether a title has the parts of a query's version or date in their order."""
        found = np.zeros(len(self._batch), bool)
        for terms in self._query.plan.terms_of.values():
            if terms[1:] and all(each.text.removeprefix("v").isdigit() for each in terms):
                found |= self._batch.pages_with(_in_titles(self._batch.phrase_spots(terms, 0)))
        return found

    def _rare_title(self) -> Column:
        """Words that most pages have, as the site's name and version, may make a rare title."""
        query, weight = self._query, _EXACT_TITLE * self._query.weight
        detail = "The title is the query word for word, and is rarer than its words."
        parts = {"idf_of_title": query.exact_idf, "idf_of_words": query.rarity, "weight": weight}
        return Column(RARE_TITLE, self._for_rarity, detail, parts, always_shown=False)

    def _section(self, label: _Label) -> Column:
        values = np.where(self._have(label) & ~self._is_exact, self._query.section_gain, 0)
        detail = "One of the page's headings or defined terms says just what the query says."
        parts = {"pages_with_heading": label.pages, "weight": self._query.section_weight}
        return Column("section", values, detail, parts, always_shown=False)

    def _owner(self) -> Column:
        nearness = np.zeros(len(self._batch))
        for term in self._query.plan.owners:
            spots = np.setdiff1d(self._batch.spots(term), self._batch.variant_spots(term))
            spots = spots[fields_of(spots) == Field.TITLE]
            np.maximum.at(nearness, rows_of(spots), 1 / (1 + (spots & POSITION_MASK)))
        weight = OWNER * self._query.weight
        detail = "How early the title names the class or module of the member in the query."
        values = weight * self._query.rarity * nearness
        parts: Parts = {"nearness_to_start": nearness, "weight": weight}
        return Column("owner", values, detail, parts, always_shown=False)


def _in_titles(spots: Integers) -> Integers:
    return spots[IS_TITLE[fields_of(spots)]]
