"""The schema of the tantivy index, and the engine's clauses as tantivy's queries."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import tantivy
from tantivy import Occur, Query

from webmine.search.bm25 import FIELD_NAMES, idf
from webmine.search.engine import (
    FURTHER_FORMS,
    AtLeast,
    Clause,
    Days,
    Identities,
    IndexState,
    Order,
    Run,
    Starts,
    Terms,
)
from webmine.search.terms import (
    FACETS,
    STEM_COLUMNS,
    TITLE_SHARES,
    VARIANTS,
    WORD_COLUMNS,
    Field,
    Floats,
    Record,
    heads_of,
)
from webmine.store.changes import FeedPosition
from webmine.utils.recent import remembering

LENGTHS = [f"{name}_length" for name in FIELD_NAMES]
NO_TERMS = "no_terms"
"""A tokenizer for text that is only stored, since Python's tantivy indexes every text field."""
PRIOR = np.dtype([("key", "<u8"), ("prior", "<f8")])

_FACET_VALUES = 100
# The number of values that each segment reports. Counts are exact below it.
_SEGMENT_FACET_VALUES = 20_000
# A set of terms takes as long to prepare, in each search, as a union of about so many.
_FEW_TERMS = 64
# The automaton for a longer start is slow to build, and few terms have it.
_LONGEST_START = 200
_MERIT_SLOPE = 0.002
# To leave deleted pages out of so common a term's count takes long, and hardly changes its idf.
_COMMON_PAGES = 1000
_COMMON_OVER_DELETED = 20
_EMPTY = Query.empty_query()
_LONG_COLUMNS = (STEM_COLUMNS[None], WORD_COLUMNS[Field.BODY])


def _schema() -> tantivy.Schema:
    schema = tantivy.SchemaBuilder()
    for names, option in (
        (WORD_COLUMNS.values(), "position"),
        (STEM_COLUMNS.values(), "freq"),
        ([VARIANTS, TITLE_SHARES], "basic"),
    ):
        for name in names:
            schema.add_text_field(name, tokenizer_name="whitespace", index_option=option)
    for name in ("id", "kind", "path", *FACETS):
        schema.add_text_field(name, fast=name in FACETS, tokenizer_name="raw", index_option="basic")
    for name in ("host_key", "key", "stamp", "fingerprint", *LENGTHS):
        schema.add_unsigned_field(name, fast=True)
    for name in ("day", "date"):
        schema.add_integer_field(name, fast=True)
    for name in ("prior", "merit"):
        schema.add_float_field(name, fast=True)
    for name in ("record", "shown"):
        schema.add_text_field(name, stored=True, tokenizer_name=NO_TERMS, index_option="basic")
    return schema.add_bytes_field("value", stored=True).build()


SCHEMA = _schema()


def merit_value(merit: float) -> float:
    """Return what to store so that tantivy's only use of a stored number amounts to a sum.

    It multiplies a score by log2(2 + value), here 1 + slope × merit. With weight / slope added
    to every score first, and a small slope, that adds weight × merit.
    """
    return float(2 ** (1 + _MERIT_SLOPE * merit) - 2)


def term(column: str, text: str, option: str = "basic") -> Query:
    return Query.term_query(SCHEMA, column, text, option)


class TantivyReader:
    """One committed version of a tantivy index."""

    is_partial = False

    def __init__(self, searcher: tantivy.Searcher, state: bytes) -> None:
        self._searcher = searcher
        # One search asks for the same clause and the same term's count several times.
        self.query = remembering(self._query, 8)
        self._counted = remembering(self._count_by_facets, 4)
        self._doc_freq = lru_cache(512)(searcher.doc_freq)
        position, fields = json.loads(state)
        self.state = IndexState(FeedPosition(*position), fields)
        sums = {name: {"sum": {"field": name}} for name in LENGTHS}
        counts = {name: {"terms": {"field": name, "size": 1000}} for name in FACETS}
        found = searcher.aggregate(term("kind", "page"), sums | counts)
        values = {name: [each["key"] for each in found[name]["buckets"]] for name in FACETS}
        self._only_values = {name: each[0] for name, each in values.items() if len(each) == 1}
        self.lengths = [int(found[name]["value"] or 0) for name in LENGTHS]
        self.languages = sorted(values["language"])
        self.pages = sum(each["doc_count"] for each in found["language"]["buckets"])
        # Until segments are merged, their term statistics include deleted pages.
        self._deleted = searcher.doc_freq("kind", "page") - self.pages
        self._documents = searcher.num_docs + self._deleted
        self._priors = np.frombuffer(_stored(searcher, "priors"), PRIOR)
        self._prior_keys = np.ascontiguousarray(self._priors["key"])

    @classmethod
    def open(cls, path: Path) -> TantivyReader | None:
        index = tantivy.Index.open(str(path))
        index.config_reader("manual")
        searcher = index.searcher()
        state = _stored(searcher, "state")
        return cls(searcher, state) if state else None

    def best(self, where: Clause, order: Order, limit: int) -> tuple[Sequence[Record], int]:
        limit = max(min(limit, self.pages), 1)
        found: Any
        if order.by != "score":
            found = self._searcher.search(self.query(where), limit, order_by_field=order.by)
            count = found.count
        elif order.likely and (found := self._top(order.likely, order, limit)).count >= limit:
            # The facets will be asked for next, and take no longer than the count alone.
            count = self._counted(where)[1]
        else:
            count = (found := self._top(where, order, limit)).count
        return [self._record(at) for _, at in found.hits], count

    def _record(self, at: tantivy.DocAddress) -> Record:
        """Its texts are read again if they are shown, so that many candidates take less memory."""
        read = self._searcher.doc
        head, tokens, names = read(at)["record"]
        return Record(head, tokens, names, lambda: read(at)["shown"])

    def count(self, where: Clause) -> int:
        found = self._searcher.aggregate(
            self.query(where), {"n": {"value_count": {"field": "day"}}}
        )
        return int(found["n"]["value"])

    def doc_freq(self, where: Clause) -> int:
        if isinstance(where, Terms) and len(where.terms) == 1:
            pages = self._doc_freq(where.column, where.terms[0])
            if not pages or not self._deleted:
                return pages
            if pages >= max(_COMMON_PAGES, _COMMON_OVER_DELETED * self._deleted):
                return round(pages * self.pages / (self.pages + self._deleted))
        return self.count(where)

    def facets(self, where: Clause) -> dict[str, Counter[str]]:
        return self._counted(where)[0]

    def _count_by_facets(self, where: Clause) -> tuple[dict[str, Counter[str]], int]:
        sizes = {"size": _FACET_VALUES, "segment_size": _SEGMENT_FACET_VALUES}
        # A value that every page has needs no counting, but one facet must give the total.
        names = [name for name in FACETS if name not in self._only_values] or FACETS[:1]
        asked = {name: {"terms": {"field": name} | sizes} for name in names}
        found = self._searcher.aggregate(self.query(where), asked)
        counts = {
            name: Counter({each["key"]: each["doc_count"] for each in found[name]["buckets"]})
            for name in names
        }
        total = counts[names[0]].total() + found[names[0]]["sum_other_doc_count"]
        only = {name: +Counter({value: total}) for name, value in self._only_values.items()}
        return only | counts, total

    def terms(self, column: str, start: str) -> list[tuple[str, int]]:
        return self._searcher.terms_with_prefix(column, start)

    def priors(self, records: Sequence[Record]) -> Floats:
        heads = heads_of(records)
        if not len(self._priors):
            return heads["prior"].astype(float)
        rows = self._priors.take(self._prior_keys.searchsorted(heads["key"]), mode="clip")
        return np.where(rows["key"] == heads["key"], rows["prior"], heads["prior"])

    def identities(self, where: Clause, limit: int) -> Identities | None:
        if (count := self.count(where)) > limit:
            return None
        return np.array(self._numbers(self.query(where), count, "fingerprint"), np.uint64)

    def stamps(self, query: Query, limit: int) -> dict[bytes, int]:
        rows = zip(*self._numbers(query, limit, "stamp"), strict=True)
        return {host.to_bytes(8) + key.to_bytes(8): stamp for host, key, stamp in rows}

    def _numbers(self, query: Query, limit: int, field: str) -> list[Any]:
        """Return the halves of the matches' ids, and one more of their fast fields."""
        found = [at for _, at in self._searcher.search(query, max(limit, 1), count=False).hits]
        return [self._searcher.fast_field_values(n, found) for n in ("host_key", "key", field)]

    def _query(self, clause: Clause) -> Query:
        match clause:
            case Terms(column, terms):
                if len(terms) > _FEW_TERMS:
                    return Query.term_set_query(SCHEMA, column, terms)
                return _at_least(1, [term(column, t) for t in terms if self._doc_freq(column, t)])
            case Run(column, words, slop):
                if not all(self._doc_freq(column, word) for word in words):
                    return _EMPTY
                return Query.phrase_query(SCHEMA, column, list(words), slop)
            case Starts(column, start) if len(start) > _LONGEST_START:
                return self._query(Terms(column, tuple(dict(self.terms(column, start)))))
            case Starts(column, start):
                # A regular expression would take half a millisecond to compile.
                return Query.fuzzy_term_query(SCHEMA, column, start, distance=0, prefix=True)
            case Days(first, last):
                return Query.range_query(SCHEMA, "day", tantivy.FieldType.Integer, first, last)
            case AtLeast(needed, children, excluded):
                wanted = _at_least(needed, [self._query(each) for each in children])
                return (
                    wanted.and_must_not_match(*map(self._query, excluded)) if excluded else wanted
                )

    def _top(self, where: Clause, order: Order, limit: int) -> Any:
        # Nested, a part is read only at the matches. In one union it is read whole, but faster:
        # which suits short postings, and a query that any of its words matches.
        nested: list[Query] = []
        bonuses = ((self._query(each), add) for each, add in order.bonuses)
        union = [Query.const_score_query(each, add) for each, add in bonuses if each is not _EMPTY]
        for clause, weight in order.weights:
            is_sparse = isinstance(clause, Run) or not order.likely
            is_nested = is_sparse and clause.column in _LONG_COLUMNS
            (nested if is_nested else union).extend(self._weighted(clause, weight))
        query = Query.const_score_query(self.query(where), order.merit_weight / _MERIT_SLOPE)
        for part in [*nested, _at_least(1, union)] if union else nested:
            query = Query.boolean_query([(Occur.Must, query), (Occur.Should, part)])
        merit = "merit" if order.merit_weight else None
        return self._searcher.search(query, limit, weight_by_field=merit)

    def _weighted(self, clause: Terms | Run, weight: float) -> list[Query]:
        """Return the clause's scoring query, if any page has it, with tantivy's idf undone."""
        words = clause.terms if isinstance(clause, Terms) else clause.words
        counts = {word: self._doc_freq(clause.column, word) for word in words}
        pages = self._documents
        if not any(counts.values()):
            return []
        if isinstance(clause, Run):
            rarity = sum(idf(counts[word], pages) for word in words)
            scoring = [Query.boost_query(self._query(clause), weight / rarity)]
            return scoring if all(counts.values()) else []
        parts = [
            Query.boost_query(term(clause.column, word, "freq"), weight / idf(count, pages))
            for word, count in counts.items()
            if count
        ]
        return [Query.disjunction_max_query(parts, FURTHER_FORMS)] if len(parts) > 1 else parts


def _at_least(needed: int, queries: list[Query]) -> Query:
    if not needed:
        return term("kind", "page")
    if needed > len(queries := [each for each in queries if each is not _EMPTY]):
        return _EMPTY
    if len(queries) == 1:
        return queries[0]
    if needed == len(queries):
        return Query.boolean_query([(Occur.Must, each) for each in queries])
    return Query.boolean_query([(Occur.Should, each) for each in queries], needed)


def _stored(searcher: tantivy.Searcher, kind: str) -> bytes:
    hits = searcher.search(term("kind", kind), 1).hits
    return b"".join(searcher.doc(at).get_all("value")[0] for _, at in hits)
