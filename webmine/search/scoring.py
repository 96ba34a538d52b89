"""The rankings. A score is the sum of its columns, and each column is a line of "explain"."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from webmine.config import Config
from webmine.search.bm25 import FIELD_NAMES, idf
from webmine.search.candidates import candidate_order, likely_pages
from webmine.search.column import Column
from webmine.search.engine import Clause, Order
from webmine.search.expansion import Term
from webmine.search.matching import NO_SPOTS, Batch, fields_of, rows_of
from webmine.search.plan import Plan
from webmine.search.proximity import FULL_COVER_WORDS, neighbour_counts, shortest_covers
from webmine.search.results import Factor, Note, Rank
from webmine.search.snapshot import Candidate, Snapshot
from webmine.search.terms import TITLES, Field, Floats, Integers, Mask
from webmine.search.title_scores import IS_TITLE, RARE_TITLE, TitleQuery, TitleScores

HITS_ROOT_PAGES = 200

_NAMES_PAGE = np.isin(list(Field), (*TITLES, Field.ANCHOR))
_TELLING_IDF = 3
_VARIANT_SHARE = 0.5
_LISTING_SHARE = 0.6
_TEASERS_SHARE = 0.4


class Addition(Protocol):
    """A further factor of the combined score, which the engine's order knows nothing of."""

    nearest: Clause
    """The pages to which it adds most."""

    def column(self, batch: Batch, by_words: Floats) -> Column: ...


class Scorer:
    """The scoring parameters and term statistics of one query."""

    def __init__(
        self, config: Config, snapshot: Snapshot, plan: Plan, rank: Rank, addition: Addition | None
    ) -> None:
        self.addition = addition
        self.config, self.snapshot, self.plan, self.rank = config, snapshot, plan, rank
        self.bm25 = snapshot.bm25
        # A word in every page's menu can still be a rare subject.
        own = {t: snapshot.doc_freq(t.without_variants().clause(margin=False)) for t in plan.scored}
        self.pages_with = {
            t: n or snapshot.doc_freq(t.clause(margin=False)) for t, n in own.items()
        }
        # Among the many words of a question, variants are more often chance than meant.
        self.variant_shares = {
            term: 0 if plan.is_any and pages else _VARIANT_SHARE for term, pages in own.items()
        }
        self.idf = {term: idf(count, snapshot.pages) for term, count in self.pages_with.items()}
        self.weights = {term: times * self.idf[term] for term, times in plan.scored.items()}
        self.link_weight: float = config["WEBMINE_SEARCH_LINK_WEIGHT"]
        if self.idf:
            # Words that nearly every page has score little, and must not drown in the links.
            self.link_weight *= min(1, sum(self.idf.values()) / _TELLING_IDF)
        self.notes: list[Note] = []
        self._authorities: list[dict[str, float]] = []

    @cached_property
    def titles(self) -> TitleQuery:
        weight = self.config["WEBMINE_SEARCH_TITLE_WEIGHT"]
        return TitleQuery(self.snapshot, self.plan, weight, sum(self.idf.values()))

    def engine_order(self) -> Order:
        """Return the sum of BM25 scores that comes nearest to this ranking."""
        if self.rank == "pagerank" or not self.weights:
            return Order("prior")
        is_combined = self.rank == "combined"
        order = candidate_order(
            self.weights,
            self.bm25,
            self.plan.owners,
            title=self.config["WEBMINE_SEARCH_TITLE_WEIGHT"] * is_combined,
            proximity=self.config["WEBMINE_SEARCH_PROXIMITY_WEIGHT"] * is_combined
            + (self.rank == "proximity"),
            links=self.link_weight * is_combined,
        )
        if is_combined:
            order = order._replace(bonuses=[*order.bonuses, *self.titles.bonuses()])
        is_long = self.plan.is_any and len(self.weights) > 3
        return order._replace(likely=likely_pages(self.plan, self.weights)) if is_long else order

    def authorities(self, batch: Batch, text_scores: Floats) -> Floats:
        """Run HITS around the best of the first matches; later batches use its result."""
        if not any(self._authorities):
            pages = batch.pages
            rows = sorted(range(len(pages)), key=lambda row: (-text_scores[row], pages[row].url))
            self._run_hits([pages[row] for row in rows[:HITS_ROOT_PAGES]])
        found = (self._authorities[page.crawl].get(page.url, 0) for page in batch.pages)
        return np.fromiter(found, float)

    def _run_hits(self, root: Sequence[Candidate]) -> None:
        from webmine.graph import query_hits

        self._authorities = []
        for crawl, db in enumerate(self.snapshot.dbs):
            urls = [page.url for page in root if page.crawl == crawl]
            found = query_hits(db, urls) if urls else None
            self._authorities.append(found.authority if found else {})
            self.notes += [Note("ranking", text) for text in (found.warnings if found else ())]


class Scores:
    """The scores of a batch of pages."""

    def __init__(self, scorer: Scorer, batch: Batch) -> None:
        self.batch = batch
        self._scorer = scorer
        self._spots = [batch.spots(term) for term in scorer.plan.scored]
        self._idf = np.array(list(scorer.idf.values()))
        self._lengths = batch.heads["lengths"].astype(float)
        self._weights = scorer.bm25.field_weights(self._lengths, scorer.snapshot.average_lengths)
        self._every = np.concatenate([NO_SPOTS, *self._spots])
        self._fields, rows = fields_of(self._every), rows_of(self._every)
        terms = np.arange(len(self._spots)).repeat([len(each) for each in self._spots])
        self._cells = rows * len(self._spots) + terms
        self._weighted = self._weighted_counts(self._weights[rows, self._fields])
        most = np.array([weight * (scorer.bm25.k1 + 1) for weight in scorer.weights.values()])
        self._words = most * scorer.bm25.saturate(self._weighted)
        self.text: Floats = self._words.sum(axis=1)
        self._columns: list[Column] = []
        self.total = self.text if scorer.rank in ("combined", "text") else np.zeros(len(batch))
        for column in self._other_columns():
            self._columns.append(column)
            self.total = self.total + column.values

    def explain(self, row: int) -> list[Factor]:
        columns = self._word_columns + self._columns
        return [each.factor(row) for each in columns if each.always_shown or each.values[row]]

    @property
    def with_teasers(self) -> Floats:
        """The totals if teasers counted in full. A directory may be all that has the answer."""
        return self._without("teasers")

    @property
    def by_idf(self) -> Floats:
        """The part of the totals that grows with the words' idf, with teasers counted in full."""
        return self._without("teasers", "links", RARE_TITLE)

    def _without(self, *names: str) -> Floats:
        return self.total - sum(each.values for each in self._columns if each.name in names)

    def rarity(self, terms: Sequence[Term]) -> float:
        """Return about how much finding these terms says. A phrase's words count as rare."""
        rarest = max([1.0, *self._scorer.idf.values()])
        return sum(self._scorer.idf.get(term, rarest) for term in terms)

    def _other_columns(self) -> Iterator[Column]:
        """Yield the factors besides the words. Each may use the total of those before it."""
        match self._scorer.rank:
            case "pagerank":
                yield Column("PageRank", self._priors, "As a multiple of the average.", {})
            case "hits":
                values = self._scorer.authorities(self.batch, self.text)
                detail = "Its share among the best matches and the pages linked with them (HITS)."
                yield Column("authority", values, detail, {})
            case "proximity":
                yield from self._covers()
            case "combined":
                if len(self._spots) > 1:
                    yield self._closeness()
                in_title = self._by_term(self._cells[IS_TITLE[self._fields]]) > 0
                titles = TitleScores(self._scorer.titles, self.batch, self._every, in_title)
                yield from (titles.title(), self._links(), *titles.others())
                if self.batch.heads["teaser_share"].any():
                    yield self._teasers(self.total)
                if self._scorer.addition:
                    yield self._scorer.addition.column(self.batch, self.total)
                if self.batch.heads["is_listing"].any():
                    yield self._listing(self.total, titles.is_named_listing)
                yield titles.newest(self.total)

    @cached_property
    def _priors(self) -> Floats:
        return np.array([page.prior for page in self.batch.pages], float)

    def _by_term(self, cells: Integers, weights: Floats | None = None) -> NDArray[Any]:
        """Add up some of the spots' cells, as a table of pages and terms."""
        shape = len(self.batch), len(self._spots)
        return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)

    def _weighted_counts(self, weights: Floats) -> Floats:
        start = 0
        for (term, share), spots in zip(
            self._scorer.variant_shares.items(), self._spots, strict=True
        ):
            if len(variants := self.batch.variant_spots(term)):
                weights[start + spots.searchsorted(variants)] *= share
            start += len(spots)
        return self._by_term(self._cells, weights)

    @cached_property
    def _word_columns(self) -> list[Column]:
        terms = self._scorer.plan.scored if self._scorer.rank in ("combined", "text") else ()
        return [self._word(number, term) for number, term in enumerate(terms)]

    def _word(self, number: int, term: Term) -> Column:
        bm25, times = self._scorer.bm25, self._scorer.plan.scored[term]
        counts, values = self.batch.by_field(self._spots[number]), self._words[:, number]
        counted = [(at, name) for at, name in enumerate(FIELD_NAMES) if bm25.boosts[at]]
        parts = {f"in_{name}": counts[:, at] for at, name in counted} | {
            "as_variant": self.batch.by_field(self.batch.variant_spots(term)).sum(axis=1),
            "weighted_count": self._weighted[:, number],
            "idf": self._scorer.idf[term],
            "pages_with_word": self._scorer.pages_with[term],
            "times_in_query": times if times > 1 else 0,
        }
        where = "" if term.field is None else f"{term.field.name.lower()}:"
        detail = f"BM25F: idf × {bm25.k1 + 1:g} × weighted count / (weighted count + {bm25.k1:g})."
        return Column(f"word {where}{term.text}", values, detail, parts, always_shown=False)

    def _closeness(self) -> Column:
        counts = neighbour_counts(self._spots, self._weights)
        weight = self._scorer.config["WEBMINE_SEARCH_PROXIMITY_WEIGHT"]
        rarity = np.minimum(self._idf[:-1], self._idf[1:])
        bm25 = self._scorer.bm25
        values = weight * (bm25.k1 + 1) * (bm25.saturate(counts) * rarity).sum(axis=1)
        parts = {"close_pairs": (counts > 0).sum(axis=1), "weight": weight}
        detail = "Neighbours in the query that stand close together in the page."
        return Column("proximity", values, detail, parts, always_shown=False)

    def _links(self) -> Column:
        weight = self._scorer.link_weight
        values = weight * self._priors / (self._priors + 1)
        detail = "weight × PageRank / (PageRank + 1), where the average page's PageRank is 1."
        return Column("links", values, detail, {"pagerank": self._priors, "weight": weight})

    def _listing(self, scores: Floats, is_named: Mask) -> Column:
        values = -_LISTING_SHARE * scores * (self.batch.heads["is_listing"] & ~is_named)
        detail = f"A feed, a bare list or a source listing loses {_LISTING_SHARE:.0%} of its score."
        return Column("listing", values, detail, {}, always_shown=False)

    def _teasers(self, scores: Floats) -> Column:
        share = self.batch.heads["teaser_share"].astype(float).round(2)
        in_names = self._by_term(self._cells[_NAMES_PAGE[self._fields]]) > 0
        # A category of boots has the word in the headings of its items.
        in_names |= self._by_term(self._cells[self._fields == Field.HEADING]) > 1
        named = in_names @ self._idf / self._idf.sum() if len(self._idf) else 1.0
        values = -_TEASERS_SHARE * scores * share**2 * (1 - named)
        detail = (
            f"A list of other pages' teasers loses up to {_TEASERS_SHARE:.0%} of its score, "
            "unless the query names it."
        )
        parts = {"share_of_text": share, "share_of_query_that_names_it": named}
        return Column("teasers", values, detail, parts, always_shown=False)

    def _covers(self) -> list[Column]:
        covers = shortest_covers(self._spots, len(self.batch))
        parts = {"covers": covers.number, "shortest": covers.shortest, "density": covers.density}
        detail = (
            "density / (density + 1). Each shortest stretch with all those words adds 1 to the "
            f"density, or {FULL_COVER_WORDS} / its length if it is longer than {FULL_COVER_WORDS}."
        )
        return [
            Column("words", covers.terms.astype(float), "Query words in the title or body.", {}),
            Column("covers", covers.density / (covers.density + 1), detail, parts),
        ]
