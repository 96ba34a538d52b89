"""Matches, counts and lists terms in an OpenSearch index."""

from __future__ import annotations

import re
from base64 import b64decode
from collections import Counter
from collections.abc import Sequence

import numpy as np
from xxhash import xxh32_hexdigest

from webmine.search.engine import Clause, IndexState, Order, Starts
from webmine.search.opensearch_index.client import Json, OpenSearchClient, UnavailableError
from webmine.search.opensearch_index.mapping import LENGTHS, RECORD, term_list_of
from webmine.search.opensearch_index.queries import filtered, ordered
from webmine.search.terms import FACETS, Floats, Record
from webmine.store.database import CrawlDb
from webmine.store.index_pages import priors_by_id
from webmine.urls.normalize import url_id
from webmine.utils.recent import remembering

_RECORDS_AT_ONCE = 1000
_FACET_VALUES = 100
# The number of values that each shard reports. Counts are exact below it.
_SHARD_FACET_VALUES = 5000
_MOST_TERMS = 30_000
_SAMPLED_PAGES_A_SHARD = 500
_REMEMBERED_STARTS = 2000
# The lists for shorter starts are too long to keep.
_SHORTEST_REMEMBERED = 4
_SPECIAL = re.compile(r'[.?+*|{}\[\]()"\\#@&<>~]')


class OpenSearchReader:
    """An OpenSearch index, with its statistics as of one commit."""

    def __init__(
        self, client: OpenSearchClient, alias: str, db: CrawlDb, state: IndexState
    ) -> None:
        self._client, self._alias, self._db = client, alias, db
        self.state = state
        self.is_partial = False
        sums = {name: {"sum": {"field": name}} for name in LENGTHS}
        codes = {"codes": {"terms": {"field": "language", "size": 1000}}}
        try:
            found, self.pages = self._aggregate({"match_all": {}}, sums | codes)
        except UnavailableError:
            # A search will fail in its turn, but a rebuild needs only the state.
            found, self.pages, self.is_partial = {}, 0, True
        self.lengths = [int(found[name]["value"]) if found else 0 for name in LENGTHS]
        self.languages = sorted(_counts(found["codes"])) if found else []
        self._remembered_terms = remembering(self._terms, _REMEMBERED_STARTS)

    def best(self, where: Clause, order: Order, limit: int) -> tuple[Sequence[Record], int]:
        body = ordered(where, order) | {"stored_fields": RECORD, "_source": False}
        # Replicas differ in their deleted pages, and so in scores: a query keeps to one of them.
        replica = xxh32_hexdigest(repr(order).encode())
        records: list[Record] = []
        while True:
            size = min(max(limit - len(records), 1), _RECORDS_AT_ONCE)
            found = self._search(body | {"size": size}, preference=replica)["hits"]
            hits, count = found["hits"], found["total"]["value"]
            records += (_record(each["fields"]) for each in hits)
            if len(hits) < size or len(records) >= min(limit, count):
                return records, count
            body["search_after"] = hits[-1]["sort"]

    def count(self, where: Clause) -> int:
        return self._aggregate(filtered(where), {})[1]

    doc_freq = count

    def facets(self, where: Clause) -> dict[str, Counter[str]]:
        sizes = {"size": _FACET_VALUES, "shard_size": _SHARD_FACET_VALUES}
        asked = {name: {"terms": {"field": name} | sizes} for name in FACETS}
        found, _ = self._aggregate(filtered(where), asked)
        return {name: Counter(_counts(found[name])) for name in FACETS}

    def identities(self, where: Clause, limit: int) -> None:
        """Reading them from a cluster would take far longer than the search."""

    def terms(self, column: str, start: str) -> list[tuple[str, int]]:
        read = self._terms if len(start) < _SHORTEST_REMEMBERED else self._remembered_terms
        return read(column, start)

    def priors(self, records: Sequence[Record]) -> Floats:
        """They come from the crawl, since OpenSearch would index a page again to change one."""
        ids = [url_id(each.names.partition("\n")[0]) for each in records]
        priors = priors_by_id(self._db, ids)
        return np.array([priors.get(each, 1) for each in ids], float)

    def _terms(self, column: str, start: str) -> list[tuple[str, int]]:
        """Pages are counted in a sample, and terms that it lacks are listed all the same."""
        listed = {
            "field": term_list_of(column),
            "include": _SPECIAL.sub(r"\\\g<0>", start) + ".*",
            "min_doc_count": 0,
            "size": _MOST_TERMS,
        }
        sampler = {"shard_size": _SAMPLED_PAGES_A_SHARD}
        asked = {"sample": {"sampler": sampler, "aggs": {"listed": {"terms": listed}}}}
        found, pages = self._aggregate(filtered(Starts(column, start)), asked)
        counts, sampled = _counts(found["sample"]["listed"]), found["sample"]["doc_count"]
        if sampled == pages:
            return [(term, count) for term, count in counts.items() if count]
        return [(term, round(count * pages / sampled) or 1) for term, count in counts.items()]

    def _aggregate(self, query: Json, asked: Json) -> tuple[Json, int]:
        found = self._search({"query": query, "aggs": asked, "size": 0})
        return found.get("aggregations", {}), found["hits"]["total"]["value"]

    def _search(self, body: Json, **parameters: str) -> Json:
        body = body | {"track_total_hits": True}
        found = self._client.search(
            self._alias, body, allow_partial_search_results="true", **parameters
        )
        if found["timed_out"] or found["_shards"]["successful"] < found["_shards"]["total"]:
            self.is_partial = True
        return found


def _record(fields: Json) -> Record:
    def read(names: Sequence[str]) -> list[str]:
        return [b64decode(fields[name][0]).decode() if name in fields else "" for name in names]

    return Record._make([*read(RECORD[:3]), lambda: read(RECORD[3:])])


def _counts(aggregation: Json) -> dict[str, int]:
    return {each["key"]: each["doc_count"] for each in aggregation["buckets"]}
