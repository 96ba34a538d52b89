"""Searches one crawl, or several as one."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from webmine.config import Config
from webmine.errors import UsageError
from webmine.search.finder import Candidate, Connections, Finder, ServerDownError
from webmine.search.hits import make_hits
from webmine.search.layout import layout_version
from webmine.search.plan import Plan
from webmine.search.query import narrowed, parse_query
from webmine.search.ranking import Ranking
from webmine.search.results import (
    MATCHES,
    RANKS,
    FacetValue,
    Hit,
    Match,
    Note,
    NotIndexedError,
    Rank,
    Results,
)
from webmine.search.snapshot import Snapshot
from webmine.search.spelling import respelled
from webmine.servers import meili_servers
from webmine.store.database import database_errors, open_database
from webmine.store.index_state import IndexState, live_state
from webmine.urls.normalize import url_id

MAX_FACET_VALUES = 20

_T = TypeVar("_T")
_MAX_ATTEMPTS = 5
# A facet's name in the results, in the index, and in a query.
_FACETS = (("language", "language", "lang"), ("site", "host", "site"), ("type", "type", "type"))


class Searcher:
    """Threads may share one. Each search sees the index that is live at that moment."""

    def __init__(self, config: Config, names: Sequence[str] = ()) -> None:
        listed = (name.strip().lower() for name in names or config["WEBMINE_CRAWL"].split(","))
        self._config = config
        self._dbs = [open_database(config, name) for name in dict.fromkeys(filter(None, listed))]
        self._dbs = self._dbs or [open_database(config)]
        self._connections = Connections()

    def search(
        self,
        query: str,
        match: Match = "all",
        rank: Rank = "combined",
        limit: int = 10,
        offset: int = 0,
        per_host: int | None = None,
        explain: bool = False,
    ) -> Results:
        """*per_host* is the most hits from one host; 0: no limit; None: as the settings say."""
        started = time.perf_counter()
        _check_choices(match, rank)
        most = self._config["WEBMINE_SEARCH_PER_HOST"] if per_host is None else per_host
        if min(limit, offset, most) < 0:
            raise UsageError("limit, offset and per_host must be 0 or more.")
        results, notes = self._consistently(
            lambda run: run.search(_encodable(query), match, rank, limit, offset, most, explain)
        )
        results.notes[:0] = notes
        results.total_is_exact &= not notes
        results.seconds = time.perf_counter() - started
        return results

    def explain(
        self, query: str, url: str, match: Match = "all", rank: Rank = "combined"
    ) -> Hit | None:
        """Return the hit for one URL with its explanation, or None if the page does not match."""
        _check_choices(match, rank)
        return self._consistently(lambda run: run.explain(_encodable(query), url, match, rank))[0]

    def _consistently(self, work: Callable[[_Run], _T]) -> tuple[_T, list[Note]]:
        """Start again if an index changes meanwhile, or without a server if it is down."""
        servers = meili_servers(self._config)
        up, attempts = list(servers), 1
        with database_errors():
            states = self._states()
            while True:
                snapshot = self._snapshot(states, len(servers))
                finder = Finder(self._connections, up, snapshot.states)
                try:
                    result = work(_Run(self._config, snapshot, finder))
                except ServerDownError as error:
                    if states == (states := self._states()):
                        up.remove(error.server)
                        if not up:
                            raise
                    continue
                if states == (states := self._states()) or attempts == _MAX_ATTEMPTS:
                    return result, self._gaps(states, len(servers) - len(up), len(servers))
                attempts += 1

    def _states(self) -> list[IndexState | None]:
        return [live_state(db) for db in self._dbs]

    def _snapshot(self, states: Sequence[IndexState | None], servers: int) -> Snapshot:
        live = [(db, state) for db, state in zip(self._dbs, states, strict=True) if state]
        if not live:
            raise _not_indexed(self._dbs[0].name, "has no search index yet")
        for db, state in live:
            if state.layout != layout_version():
                raise _not_indexed(db.name, "was indexed by another version of webmine")
            if state.servers != servers:
                cause = f"was indexed on {state.servers} Meilisearch servers, not {servers}"
                raise _not_indexed(db.name, cause)
        return Snapshot(live)

    def _gaps(self, states: Sequence[IndexState | None], down: int, servers: int) -> list[Note]:
        causes = [
            f"crawl {db.name!r} has no search index yet"
            for db, state in zip(self._dbs, states, strict=True)
            if state is None
        ]
        causes += [f"{down} of {servers} search servers did not answer"] if down else []
        return [Note("partial", f"These results are partial: {cause}.") for cause in causes]


class _Run:
    """Searching on one snapshot, with the servers that are up."""

    def __init__(self, config: Config, snapshot: Snapshot, finder: Finder) -> None:
        self._config, self._snapshot, self._finder = config, snapshot, finder

    def search(
        self,
        text: str,
        match: Match,
        rank: Rank,
        limit: int,
        offset: int,
        per_host: int,
        explain: bool,
    ) -> Results:
        query = parse_query(text, self._snapshot.own_fields, any_word=match == "any")
        plan = Plan(query.root, self._snapshot)
        ranking = Ranking(self._config, self._snapshot, self._finder, plan, rank)
        ranked, cut_hosts = ranking.best(offset + limit + 1, per_host)
        results = Results(
            text,
            total=ranking.total,
            total_is_exact=ranking.is_total_exact and not plan.notes,
            hits=make_hits(self._snapshot, ranked[offset : offset + limit], explain=explain),
            offset=offset,
            has_more=len(ranked) > offset + limit,
            match=match,
            rank=rank,
            facets=_facets(text, ranking.facets),
            notes=[*(Note("query", each) for each in query.problems), *plan.notes],
        )
        results.notes += ranking.notes()
        for hit in results.hits:
            if hit.host and hit.host in cut_hosts:
                hit.more_from_site = narrowed(text, "site", hit.host)
        if not ranked:
            better = respelled(text, query, self._snapshot, self._finder)
            if better and self._ranking(better, match, "pagerank").best(1, 0)[0]:
                results.suggestion = better
            loose = self._plan(text, "any")
            if loose.root != plan.root:
                [results.any_total] = self._finder.count([loose.where])
        return results

    def explain(self, text: str, url: str, match: Match, rank: Rank) -> Hit | None:
        ranking = self._ranking(text, match, rank)
        if rank == "hits":
            ranking.best(1, 0)
        snapshot = self._snapshot
        candidates = [
            Candidate(key, crawl)
            for crawl, state in enumerate(snapshot.states)
            for key in snapshot.entries[crawl].keys_of(url_id(url), state.generation)
        ]
        return next(iter(make_hits(snapshot, ranking.score(candidates), explain=True)), None)

    def _plan(self, text: str, match: Match) -> Plan:
        query = parse_query(text, self._snapshot.own_fields, any_word=match == "any")
        return Plan(query.root, self._snapshot)

    def _ranking(self, text: str, match: Match, rank: Rank) -> Ranking:
        return Ranking(self._config, self._snapshot, self._finder, self._plan(text, match), rank)


def _facets(text: str, counts: dict[str, Counter[str]]) -> dict[str, list[FacetValue]]:
    facets = {}
    for shown, stored, name in _FACETS:
        commonest = sorted(counts[stored].items(), key=lambda item: (-item[1], item[0]))
        facets[shown] = [
            FacetValue(value, count, narrowed(text, name, value))
            for value, count in commonest[:MAX_FACET_VALUES]
            if value
        ]
    return facets


def _not_indexed(name: str, cause: str) -> NotIndexedError:
    option = "" if name == "default" else f" --name {name}"
    return NotIndexedError(f"Crawl {name!r} {cause}: run `webmine index{option}`.")


def _check_choices(match: str, rank: str) -> None:
    for name, value, choices in (("match", match, MATCHES), ("rank", rank, RANKS)):
        if value not in choices:
            raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def _encodable(text: str) -> str:
    """Bytes that are not UTF-8 reach a command as lone surrogates."""
    return text.encode(errors="replace").decode()
