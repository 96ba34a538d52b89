"""Searches one crawl, or several as one."""

from __future__ import annotations

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.search.backends import open_engine
from webmine.search.bm25 import Bm25
from webmine.search.curation import Curation, read_curation
from webmine.search.engine import Engine
from webmine.search.hits import make_hits
from webmine.search.plan import Plan
from webmine.search.query import Node, narrowed
from webmine.search.ranking import Ranked, Ranking
from webmine.search.results import (
    MATCHES,
    RANKS,
    SORTS,
    FacetValue,
    Hit,
    Match,
    Note,
    Rank,
    Results,
    Sort,
)
from webmine.search.snapshot import Candidate, Snapshot
from webmine.search.spelling import respelled
from webmine.search.widening import Widened, widen
from webmine.search.words import fold
from webmine.store.changes import has_changed
from webmine.store.curation import recent_rules_version, rules_version
from webmine.store.database import CrawlDb, database_errors, open_database
from webmine.store.index_state import indexed_fields
from webmine.store.vectors import vector_state
from webmine.utils.text import encodable

if TYPE_CHECKING:
    from webmine.search.semantic.hybrid import Meaning
    from webmine.search.semantic.matrix import LoadedVectors, VectorCache

logger = logging.getLogger(__name__)

MAX_FACET_VALUES = 20

# With so few matches, a word may be misspelled in the query and in the pages alike.
_FEW_MATCHES = 3
# A facet's name in the results, in the index, and in a query.
_FACETS = (("language", "language", "lang"), ("site", "host", "site"), ("type", "type", "type"))
_ONLY_IN_MENUS = "Pages have these words only in their menus, or otherwise outside their main text."
_NO_VECTORS = "These hits are ranked by words alone: meaning needs `webmine index --semantic`."


class Searcher:
    """Searches crawls through their indexes. Threads may share one.

    Each search first brings the indexes up to date with their crawls. Without *follow*, it only
    builds one that is missing, and the caller runs ``catch_up`` from time to time. Editors' rules
    from another process may then take a second to hold.
    """

    def __init__(self, config: Config, names: Sequence[str] = (), *, follow: bool = True) -> None:
        listed = (name.strip().lower() for name in names or config["WEBMINE_CRAWL"].split(","))
        self._config, self._follow = config, follow
        self.dbs = [open_database(config, name) for name in dict.fromkeys(filter(None, listed))]
        self.dbs = self.dbs or [open_database(config)]
        with database_errors():
            self._engines = [open_engine(db, config) for db in self.dbs]
        self._latest: Snapshot | None = None
        self._lags: list[Note] = []

    def search(
        self,
        query: str,
        match: Match = "all",
        rank: Rank = "combined",
        limit: int = 10,
        offset: int = 0,
        per_host: int | None = None,
        explain: bool = False,
        sort: Sort = "score",
    ) -> Results:
        """*per_host* is the most hits from one host; 0: no limit; None: as the settings say."""
        started = time.perf_counter()
        _check_choices(match, rank, sort)
        most = self._config["WEBMINE_SEARCH_PER_HOST"] if per_host is None else per_host
        if min(limit, offset, most) < 0:
            raise UsageError("limit, offset and per_host must be 0 or more.")
        with database_errors():
            search = self._search(query, match, rank, sort)
            strict = per_host is not None or "WEBMINE_SEARCH_PER_HOST" in self._config.chosen
            results = search.results(limit, offset, most, strict=strict, explain=explain)
        results.notes[:0] = self._lags
        results.seconds = time.perf_counter() - started
        return results

    def explain(
        self,
        query: str,
        url: str,
        match: Match = "all",
        rank: Rank = "combined",
        sort: Sort = "score",
    ) -> Hit | None:
        """Return the hit for one URL with its explanation, or None if the page does not match."""
        _check_choices(match, rank, sort)
        with database_errors():
            search = self._search(query, match, rank, sort)
            found = [each for each in search.pinned if each.page.url == url]
            hits = search.hits((found or search.ranking.find(url))[:1], explain=True)
        return next(iter(hits), None)

    def curation(self, languages: Sequence[str] = ()) -> Curation:
        versions = map(rules_version if self._follow else recent_rules_version, self.dbs)
        return read_curation(tuple(self.dbs), tuple(languages), tuple(versions))

    def has_vectors(self) -> bool:
        """Tell whether a crawl has vectors, and their model can be loaded here."""
        with database_errors():
            return any(map(vector_state, self.dbs)) and any(self._vectors())

    def _vectors(self) -> list[LoadedVectors | None]:
        return [each.current() for each in self._vector_caches]

    @cached_property
    def _vector_caches(self) -> list[VectorCache]:
        from webmine.search.semantic.matrix import VectorCache

        return [VectorCache(db, self._config) for db in self.dbs]

    def _search(self, query: str, match: Match, rank: Rank, sort: Sort) -> _Search:
        vectors = self._vectors() if rank == "hybrid" else []
        snapshot, text = self._snapshot(), encodable(query)
        curation = self.curation(snapshot.languages)
        return _Search(self._config, snapshot, curation, text, match, rank, sort, vectors)

    def catch_up(self) -> None:
        """Index what has changed, unless another process is at it. A failure becomes a note."""
        lags = []
        for db, engine in zip(self.dbs, self._engines, strict=True):
            try:
                with database_errors():
                    self._update(db, engine)
            except WebmineError as error:
                if engine.reader() is None:
                    raise
                lags.append(Note("partial", f"The index is behind crawl {db.name!r}."))
                if lags[-1] not in self._lags:
                    logger.warning("%s", error)
        self._lags = lags

    def _update(self, db: CrawlDb, engine: Engine) -> None:
        reader = engine.reader()
        state = reader and reader.state
        if not state or has_changed(db, state.position) or state.fields != indexed_fields(db):
            from webmine.search.indexing import catch_up

            catch_up(db, self._config, engine)

    def _snapshot(self) -> Snapshot:
        if self._follow or not all(found := [each.reader() for each in self._engines]):
            self.catch_up()
            found = [each.reader() for each in self._engines]
        if len(readers := list(filter(None, found))) < len(found):
            name = self.dbs[found.index(None)].name
            raise WebmineError(f"The index of crawl {name!r} was deleted: search again.")
        if (snapshot := self._latest) is None or snapshot.readers != readers:
            snapshot = self._latest = Snapshot(self.dbs, readers, Bm25(self._config))
        return snapshot


class _Search:
    """One query on one snapshot."""

    def __init__(
        self,
        config: Config,
        snapshot: Snapshot,
        curation: Curation,
        text: str,
        match: Match,
        rank: Rank,
        sort: Sort,
        vectors: Sequence[LoadedVectors | None],
    ) -> None:
        self._config, self._snapshot, self._text = config, snapshot, text
        self._match, self._rank, self._sort = match, rank, sort
        self._query = snapshot.parse(text, any_word=match == "any")
        self._searched = Widened(text, self._query.root, [])
        self._curation = curation
        self._rankings: dict[tuple[Node, Rank, Sort], Ranking] = {}
        if match == "auto":
            self._searched = widen(
                text, snapshot, self._ranked, respell=not self._is_pinned(), meant=self._meant()
            )
        self._meaning: Meaning | None = None
        if any(vectors):
            self.ranking = self._hybrid(vectors)
        else:
            self.ranking = self._ranked(
                self._searched.root, "combined" if rank == "hybrid" else rank, sort
            )
        self.pinned: list[Ranked] = []
        if rank in ("combined", "hybrid") and sort == "score":
            self.pinned = curation.pinned(
                self._searched.text, snapshot, self.ranking, lambda node: self._plan(node).where
            )

    def _is_pinned(self) -> bool:
        return bool(self._curation.pins(self._text, self._snapshot.own_fields))

    def _meant(self) -> set[str]:
        """Return the words that have a synonym. Like those of a pinned query, they are no slips."""
        synonyms = self._curation.synonyms(self._query.root)
        return {word for each in synonyms for word in each.typed.split()}

    def _hybrid(self, vectors: Sequence[LoadedVectors | None]) -> Ranking:
        from webmine.search.semantic.hybrid import Meaning

        meaning = Meaning(self._text, self._snapshot, vectors)
        if self._searched.text != self._text:
            if meaning.is_meant(self._searched.text):
                self._searched = widen(self._text, self._snapshot, self._ranked, respell=False)
            else:
                meaning = Meaning(self._searched.text, self._snapshot, vectors)
        plan = meaning.extended(self._ranked(self._searched.root), self._plan)
        self._meaning = meaning
        return Ranking(self._config, self._snapshot, plan, "combined", self._sort, meaning)

    def results(
        self, limit: int, offset: int, per_host: int, *, strict: bool, explain: bool
    ) -> Results:
        ranking, text = self.ranking, self._text
        ranked, cut_hosts = ranking.best(offset + limit + 1, per_host, strict=strict)
        for pin in self.pinned:
            ranked = [each for each in ranked if not each.is_copy_of(pin)]
        ranked = [*self.pinned, *ranked]
        added = [each.page for each in self.pinned if not ranking.find(each.page.url)]
        shown = ranked[offset : offset + limit]
        results = Results(
            text,
            total=ranking.total + len(added),
            total_is_exact=ranking.is_total_exact,
            hits=self.hits(shown, explain=explain),
            offset=offset,
            has_more=len(ranked) > offset + limit,
            match=self._match,
            rank=self._rank,
            sort=self._sort,
            facets=_facets(self._searched.text, ranking.facets, added),
            notes=[*(Note("query", each) for each in self._query.problems), *self._searched.notes],
            searched=None if self._searched.text == text else self._searched.text,
        )
        results.notes += [*self._curation.notes(self._searched.root), *ranking.notes()]
        if self._rank == "hybrid" and not self._meaning:
            results.notes.append(Note("ranking", _NO_VECTORS))
        for hit in results.hits:
            if hit.host and hit.host in cut_hosts:
                hit.more_from_site = narrowed(self._searched.text, "site", hit.host)
        if results.total <= _FEW_MATCHES and not (results.searched or self._is_pinned()):
            results.suggestion = self._suggestion(results.total)
        if not results.total:
            if (loose := self._snapshot.parse(text, any_word=True).root) != self._query.root:
                results.any_total = self._count(loose)
            if self._match == "auto" and self._count(self._query.root):
                results.notes.append(Note("widened", _ONLY_IN_MENUS))
        if any(reader.is_partial for reader in self._snapshot.readers):
            results.total_is_exact = False
            results.notes.append(Note("partial", "Part of the index is down: pages are missing."))
        return results

    def hits(self, ranked: Sequence[Ranked], *, explain: bool) -> list[Hit]:
        hits = make_hits(self._snapshot, self.ranking.plan, ranked, explain=explain)
        if self._meaning:
            from webmine.search.semantic.best_passage import show_best_passages

            show_best_passages(hits, self._meaning, self._snapshot)
        self._curation.annotate(hits, self.pinned, self._searched.root)
        return [hit for hit in hits if not self._curation.is_removed(hit.crawl, hit.url)]

    def _suggestion(self, total: int) -> str | None:
        if total and min(self.ranking.scorer.pages_with.values(), default=total) > _FEW_MATCHES:
            return None
        meant, text = self._meant(), self._text
        spans = [span for span in self._query.plain_words if fold(text[slice(*span)]) not in meant]
        query = replace(self._query, plain_words=spans)
        better = respelled(text, query, self._snapshot, is_empty=not total)
        root = better and self._snapshot.parse(better, any_word=self._match == "any").root
        return better if root and self._count(root) > total else None

    def _plan(self, root: Node, *, margin: bool = True) -> Plan:
        root = self._curation.expanded(root, self._is_found)
        return Plan(root, self._snapshot, self._config["WEBMINE_SEARCH_SCAN_LIMIT"], margin=margin)

    def _is_found(self, leaf: Node) -> bool:
        return bool(self._snapshot.doc_freq(Plan(leaf, self._snapshot, 0, margin=True).where))

    def _count(self, root: Node) -> int:
        return self._snapshot.count(self._plan(root).where)

    def _ranked(self, root: Node, rank: Rank = "combined", sort: Sort = "score") -> Ranking:
        if not (ranking := self._rankings.get(key := (root, rank, sort))):
            plan = self._plan(root, margin=self._match != "auto")
            ranking = self._rankings[key] = Ranking(self._config, self._snapshot, plan, rank, sort)
        return ranking


def _facets(
    text: str, counts: dict[str, Counter[str]], added: Sequence[Candidate]
) -> dict[str, list[FacetValue]]:
    """The *added* pages are pinned, and are listed though they do not match."""
    facets = {}
    for shown, stored, name in _FACETS:
        counted = counts[stored]
        if added:
            counted = counted + Counter(getattr(page, stored) for page in added)
        commonest = sorted(sorted(counted.items()), key=itemgetter(1), reverse=True)
        facets[shown] = [
            FacetValue(value, count, narrowed(text, name, value))
            for value, count in commonest[:MAX_FACET_VALUES]
            if value
        ]
    return facets


def _check_choices(match: str, rank: str, sort: str) -> None:
    given = (("match", match, MATCHES), ("rank", rank, RANKS), ("sort", sort, SORTS))
    for name, value, choices in given:
        if value not in choices:
            raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
