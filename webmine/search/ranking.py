"""Puts a query's matches in order, a round of candidates at a time.

What a round holds depends on the rounds before it, and never on the page of results asked for.
So paging neither repeats nor skips a hit.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from webmine.config import Config
from webmine.search.candidates import in_link_order, in_turns, promising
from webmine.search.filters import all_of, negated, one_of
from webmine.search.finder import FACETS, Answer, Ask, Candidate, Finder
from webmine.search.matching import Batch
from webmine.search.plan import Plan
from webmine.search.query import And, Or, is_restriction
from webmine.search.results import Note, Rank
from webmine.search.scoring import Scorer, Scores
from webmine.search.snapshot import Snapshot
from webmine.store.database import Document


class Ranked(NamedTuple):
    """A matching page, with its row in a batch of scores."""

    entry: Document
    scores: Scores
    row: int


class Ranking:
    """Collects the top-scoring pages for one query."""

    def __init__(
        self, config: Config, snapshot: Snapshot, finder: Finder, plan: Plan, rank: Rank
    ) -> None:
        self._snapshot, self._finder, self._plan = snapshot, finder, plan
        self._round_size: int = max(config["WEBMINE_SEARCH_CANDIDATES"], 1)
        self._scan_limit: int = config["WEBMINE_SEARCH_SCAN_LIMIT"]
        asks = [Ask(plan.where, ("key",)), *(Ask(term.content_filter) for term in plan.scored)]
        self._passing, *counted = finder.ask(asks)
        self.scorer = Scorer(config, snapshot, plan, [each.count for each in counted], rank)
        self._is_capped = self._passing.count > self._round_size
        self._counted_facets: dict[str, Counter[str]] = {}
        if self._is_capped:
            self._counted_facets = finder.ask([Ask(plan.where, FACETS)])[0].facets
        self._seen: set[Candidate] = set()
        self._matches: list[Document] = []
        self._owners: dict[str | int, int] = {}
        self._saw_all = False
        self._gave_up = False

    def best(self, wanted: int, per_host: int) -> tuple[list[Ranked], set[str]]:
        """Return at least *wanted* hits if there are so many, and the hosts that were cut."""
        kept: list[Ranked] = []
        shown: Counter[str] = Counter()
        skipped: set[str] = set()
        queue = self._queue(skipped)
        while True:
            is_first = not self._seen
            candidates, queue, is_last = self._next_round(queue)
            ranked = self._fold_copies(self.score(candidates))
            self._matches += [each.entry for each in ranked]
            if is_first and per_host and not self._has_several_hosts(is_last):
                per_host = 0
            for each in ranked:
                shown[host := each.entry["host"]] += 1
                if not per_host or shown[host] <= per_host:
                    kept.append(each)
            self._saw_all = is_last and not skipped
            if is_last or len(kept) >= wanted:
                break
            if len(self._seen) - len(self._matches) >= self._scan_limit:
                self._gave_up = True
                break
            if per_host and (full := {h for h, n in shown.items() if n > per_host}) != skipped:
                queue = self._queue(skipped := full)
        hosts = shown | self.facets["host"] if per_host else {}
        return kept, {host for host, count in hosts.items() if count > per_host}

    def score(self, candidates: Sequence[Candidate]) -> list[Ranked]:
        """Return those that match, the best first. Ties go to the better text, then by URL."""
        entries = self._snapshot.load(candidates, self._plan.buckets)
        entries.sort(key=lambda entry: entry["url"])
        scores = Scores(self.scorer, Batch(self._plan, entries))
        order = np.lexsort((-scores.text, -scores.total))
        return [Ranked(entries[row], scores, row) for row in order[scores.matches[order]].tolist()]

    @property
    def is_total_exact(self) -> bool:
        return self._saw_all or (self._plan.is_exact and len(self._snapshot.dbs) == 1)

    @property
    def total(self) -> int:
        if self._saw_all:
            return len(self._matches)
        if self._plan.is_exact:
            return self._passing.count
        share = len(self._matches) / len(self._seen)
        rounded = int(float(f"{share * self._passing.count:.2g}"))
        return max(len(self._matches), min(rounded, self._passing.count))

    @property
    def facets(self) -> dict[str, Counter[str]]:
        if self._plan.is_exact and not self._saw_all:
            return {name: self._counted_facets.get(name, Counter()) for name in FACETS}
        return {name: Counter(entry[name] for entry in self._matches) for name in FACETS}

    def notes(self) -> Iterator[Note]:
        yield from self.scorer.notes
        if self._gave_up:
            text = (
                f"Only {len(self._seen):,} of the {self._passing.count:,} pages that might match "
                "were checked. Add a rarer word."
            )
            yield Note("capped", text)
        elif self._is_capped:
            text = (
                f"Many pages have these words. The {self._round_size:,} most promising are ranked "
                "first; the rest follow."
            )
            yield Note("capped", text)
        if not self.is_total_exact:
            yield Note("estimated", "The counts are estimates: not every page was checked.")

    def _queue(self, skipped_hosts: set[str]) -> Iterator[Candidate]:
        elsewhere = negated(one_of("host", skipped_hosts))
        where = all_of([self._plan.where, elsewhere])
        first = self._finder.listings([where])[0] if skipped_hosts else self._passing
        return chain(self._promising(first, elsewhere), in_link_order(self._finder, where, first))

    def _promising(self, passing: Answer, elsewhere: str) -> Iterator[Candidate]:
        if passing.count <= self._round_size or self.scorer.rank == "pagerank":
            return iter(())
        root = self._plan.root
        parts = root.children if isinstance(root, And) else (root,)
        wanted = [part for part in parts if not is_restriction(part)]
        # Where any word will do, a page found by one of them need not be asked for all again.
        any_word = len(wanted) == 1 and isinstance(wanted[0], Or)
        needed = [part for part in parts if not any_word or is_restriction(part)]
        within = all_of([*(self._plan.bounds(part).may for part in needed), elsewhere])
        lists = promising(self._finder, within, self.scorer, self._round_size, any_word=any_word)
        turns = dict.fromkeys(in_turns([*lists, passing.listing[: self._round_size // 10]]))
        return islice(turns, self._round_size)

    def _next_round(
        self, queue: Iterator[Candidate]
    ) -> tuple[list[Candidate], Iterator[Candidate], bool]:
        """Return the candidates, the rest of the queue, and whether that is empty."""
        taken: list[Candidate] = []
        for candidate in queue:
            if candidate not in self._seen:
                if len(taken) == self._round_size:
                    return taken, chain([candidate], queue), False
                self._seen.add(candidate)
                taken.append(candidate)
        return taken, queue, True

    def _fold_copies(self, ranked: list[Ranked]) -> list[Ranked]:
        """Drop pages whose URL or text another crawl has shown. Within a crawl, dedup did that."""
        if len(self._snapshot.dbs) == 1:
            return ranked
        kept = []
        for each in ranked:
            names = (each.entry["url"], int(each.scores.batch.heads["fingerprint"][each.row]))
            crawl = each.entry["crawl"]
            if all(self._owners.get(name, crawl) == crawl for name in names):
                self._owners.update((name, crawl) for name in names)
                kept.append(each)
        return kept

    def _has_several_hosts(self, saw_all: bool) -> bool:
        hosts = {entry["host"] for entry in self._matches}
        on_one_host = self._passing.count in self._counted_facets.get("host", {}).values()
        if saw_all or on_one_host or len(hosts) > 1:
            return len(hosts) > 1
        where = all_of([self._plan.where, negated(one_of("host", hosts))])
        others = in_link_order(self._finder, where, self._finder.listings([where])[0])
        others = islice(others, self._scan_limit)
        while len(hosts) < 2 and (some := list(islice(others, self._round_size))):
            batch = Batch(self._plan, self._snapshot.load(some, self._plan.buckets))
            rows = np.flatnonzero(batch.matches(self._plan.root))
            hosts.update(batch.entries[row]["host"] for row in rows)
        return len(hosts) > 1
