"""The engine's clauses and orders in OpenSearch's query language."""

from __future__ import annotations

from collections.abc import Iterator

from webmine.search.engine import (
    FURTHER_FORMS,
    AtLeast,
    Clause,
    Days,
    Order,
    Run,
    Starts,
    Terms,
    none_of,
)
from webmine.search.opensearch_index.client import Json
from webmine.search.opensearch_index.mapping import field_of

# OpenSearch takes 1,024 clauses by default in a query, and as many in a post filter.
_MOST_CLAUSES = 1000


def matching(clause: Clause) -> Json:
    match clause:
        case Terms("id", ids):
            return {"ids": {"values": ids}}
        case Terms(column, (term,)):
            return {"term": {field_of(column): term}}
        case Terms(column, terms):
            return {"terms": {field_of(column): terms}}
        case Run():
            return _phrase(clause)
        case Starts(column, start):
            return {"prefix": {field_of(column): start}}
        case Days(first, last):
            return {"range": {field_of("day"): {"gte": first, "lte": last}}}
        case AtLeast(needed, children, excluded):
            if needed > len(children):
                return {"match_none": {}}
            wanted: Json = {"filter": [{"match_all": {}}]}
            if needed == len(children) > 0:
                wanted = {"filter": [matching(each) for each in dict.fromkeys(children)]}
            elif needed:
                some = dict.fromkeys(children) if needed == 1 else children
                wanted = {"should": list(map(matching, some)), "minimum_should_match": needed}
            return {"bool": wanted | {"must_not": list(map(matching, dict.fromkeys(excluded)))}}
    raise TypeError(clause)


def filtered(where: Clause) -> Json:
    return {"constant_score": {"filter": matching(where)}}


def ordered(where: Clause, order: Order) -> Json:
    """Return a search's query and sort. The key breaks ties, so that pages of results join up."""
    by = {"score": "_score", "prior": "pagerank", "date": field_of("date")}[order.by]
    sort = [{by: "desc"}, {field_of("key"): "asc"}]
    if order.by != "score":
        return {"query": filtered(where), "sort": sort}
    room, parts = _MOST_CLAUSES, []
    for _, size, part in sorted(_scoring(order), key=lambda each: -each[0]):
        if size <= room:
            room -= size
            parts.append(part)
    # A post filter is the slower way, since pages that do not match are scored too.
    fits = _size(where) <= room
    query: Json = {"bool": {"filter": [matching(where if fits else none_of())], "should": parts}}
    if order.merit_weight:
        merit = {"field": field_of("merit"), "factor": order.merit_weight}
        query = {
            "function_score": {"query": query, "field_value_factor": merit, "boost_mode": "sum"}
        }
    return {"query": query, "sort": sort} | ({} if fits else {"post_filter": matching(where)})


def _scoring(order: Order) -> Iterator[tuple[float, int, Json]]:
    """Yield each part of the score, after its weight and its number of clauses."""
    for clause, weight in order.weights:
        if isinstance(clause, Run):
            # A scripted similarity scores a phrase once for each of its words.
            yield weight, 1, _phrase(clause, boost=weight / len(clause.words))
        elif forms := [{"term": {field_of(clause.column): each}} for each in clause.terms]:
            best = {"queries": forms, "tie_breaker": FURTHER_FORMS, "boost": weight}
            yield weight, len(forms), {"dis_max": best}
    for bonus, weight in order.bonuses:
        yield weight, _size(bonus), {"constant_score": {"filter": matching(bonus), "boost": weight}}


def _phrase(run: Run, boost: float = 1) -> Json:
    words = {"query": " ".join(run.words), "slop": run.slop, "boost": boost}
    return {"match_phrase": {field_of(run.column): words}}


def _size(clause: Clause) -> int:
    if isinstance(clause, AtLeast):
        return (not clause.needed) + sum(map(_size, (*clause.children, *clause.excluded)))
    return 1
