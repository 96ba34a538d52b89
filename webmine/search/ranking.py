"""Puts a query's matches in order: the engine's best are scored, in rounds that double in size.

What a round holds depends on the rounds before it, and never on the page of results asked for.
So paging neither repeats nor skips a hit.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, repeat
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from webmine.config import Config
from webmine.search.engine import AtLeast, Order, Terms, all_of, with_ids
from webmine.search.matching import Batch
from webmine.search.plan import Plan
from webmine.search.results import Note, Rank, Sort
from webmine.search.scoring import HITS_ROOT_PAGES, Addition, Scorer, Scores
from webmine.search.snapshot import Candidate, Snapshot
from webmine.search.terms import FACETS
from webmine.urls.normalize import url_id

# The engine's order is only near webmine's. So a round settles the places of its best third, and
# the rest compete again with the next round.
_SETTLED_SHARE = 3
_MOST_ADDED = 200
# A hit beyond its host's limit is still shown before one that has less than this of its score.
_FAR_WORSE = 0.5


class Ranked(NamedTuple):
    """A matching page, with its row in a batch of scores. These sort with the best first."""

    key: tuple[float, float, float, str, int]
    page: Candidate
    scores: Scores
    row: int

    @property
    def fingerprint(self) -> int:
        return int(self.scores.batch.heads["fingerprint"][self.row])

    def is_copy_of(self, other: Ranked) -> bool:
        """Tell whether it has the other's URL, or its text in another crawl."""
        is_same_text = self.page.crawl != other.page.crawl and self.fingerprint == other.fingerprint
        return is_same_text or self.page.url == other.page.url


class Ranking:
    """Collects the top-scoring pages for one query."""

    def __init__(
        self,
        config: Config,
        snapshot: Snapshot,
        plan: Plan,
        rank: Rank,
        sort: Sort,
        addition: Addition | None = None,
    ) -> None:
        self.plan = plan
        self.scorer = Scorer(config, snapshot, plan, rank, addition)
        self._snapshot, self._by_date = snapshot, sort == "date"
        self._scan_limit: int = config["WEBMINE_SEARCH_SCAN_LIMIT"]
        self._order = Order("date") if self._by_date else self.scorer.engine_order()
        fewest = HITS_ROOT_PAGES if rank == "hits" else 1
        self._size: int = max(config["WEBMINE_SEARCH_CANDIDATES"], fewest)
        candidates, self._counts = snapshot.best(plan.where, self._order, self._size)
        if addition and not self._by_date and len(candidates) < sum(self._counts):
            more, _ = snapshot.best(
                all_of(addition.nearest, plan.where), Order("prior"), _MOST_ADDED
            )
            candidates = list({(each.crawl, each.url): each for each in candidates + more}.values())
        self._seen = {(each.crawl, each.url) for each in candidates}
        self._owners: dict[str | int, int] = {}
        self.first_round = self._fold_copies(self.score(candidates))
        self._matches = [each.page for each in self.first_round]

    def best(self, wanted: int, per_host: int, *, strict: bool) -> tuple[list[Ranked], set[str]]:
        """Return at least *wanted* hits if there are so many, and the hosts that were cut.

        Unless *strict*, the limit for each host gives way where it would favour a far worse hit.
        """
        if len(self.facets["host"]) < 2:
            per_host = 0
        kept: list[Ranked] = []
        held: deque[Ranked] = deque()
        gives_way = not strict and not self._by_date
        shown: Counter[str] = Counter()
        waiting, size, is_last = self.first_round, self._size, self._saw_all
        while True:
            settled = len(waiting) if is_last else max(size // _SETTLED_SHARE, 1)
            for each in waiting[:settled]:
                shown[host := each.page.host] += 1
                if not per_host or shown[host] <= per_host:
                    while gives_way and held and -each.key[1] < _FAR_WORSE * -held[0].key[1]:
                        kept.append(held.popleft())
                    kept.append(each)
                else:
                    held.append(each)
            if is_last or len(kept) >= wanted:
                break
            full = {host for host, hits in shown.items() if 0 < per_host < hits}
            held += (each for each in waiting[settled:] if each.page.host in full)
            waiting = [each for each in waiting[settled:] if each.page.host not in full]
            size *= 1 if full else 2
            ranked, is_last = self._next_round(size, full)
            waiting = sorted([*waiting, *ranked])
        seen = Counter([page.host for page in self._matches])
        listed = Counter([each.page.host for each in kept])
        hosts = {host: max(seen[host], self.facets["host"][host]) for host in listed}
        return kept, {host for host, n in hosts.items() if 0 < per_host < n and listed[host] < n}

    def score(self, candidates: Sequence[Candidate]) -> list[Ranked]:
        """Return them with the best first. Ties go to the better text, then by URL."""
        scores = Scores(self.scorer, Batch(candidates))
        dates = scores.batch.heads["date"] * self._by_date
        keys = zip(
            *(-np.array([dates, scores.total, scores.text])).tolist(),
            [page.url for page in candidates],
            [page.crawl for page in candidates],
            strict=True,
        )
        return list(map(Ranked._make, sorted(zip(keys, candidates, repeat(scores), count()))))

    def find(self, url: str) -> list[Ranked]:
        """Return the page at *url* with its score, if it matches."""
        if first := [each for each in self.first_round if each.page.url == url]:
            return first
        where = all_of(with_ids([url_id(url)]), self.plan.where)
        return self.score(self._snapshot.best(where, Order("prior"), 1)[0])

    @property
    def _saw_all(self) -> bool:
        return len(self._seen) == sum(self._counts)

    @cached_property
    def _copies(self) -> list[Terms] | None:
        """Each crawl's matches that another has too. None if they are too many to check."""
        if sum(map(bool, self._counts)) < 2:
            return []
        return self._snapshot.copies.among(self.plan.where, self._scan_limit)

    @property
    def is_total_exact(self) -> bool:
        return not self.plan.notes and (self._saw_all or self._copies is not None)

    @property
    def total(self) -> int:
        if self._saw_all or self._copies is None:
            return sum(self._counts) - (len(self._seen) - len(self._matches))
        return sum(self._counts) - sum(len(each.terms) for each in self._copies)

    @cached_property
    def facets(self) -> dict[str, Counter[str]]:
        if self._saw_all:
            return {name: Counter(map(attrgetter(name), self._matches)) for name in FACETS}
        counts = self._snapshot.facets(self.plan.where)
        for reader, copies in zip(self._snapshot.readers, self._copies or (), strict=False):
            for name, repeated in reader.facets(copies).items() if copies.terms else ():
                counts[name] = counts[name] - repeated
        return counts

    def notes(self) -> Iterator[Note]:
        yield from self.plan.notes
        yield from self.scorer.notes
        if not self.is_total_exact:
            yield Note("estimated", "The counts are estimates: not every page was checked.")

    def _next_round(self, size: int, full_hosts: set[str]) -> tuple[list[Ranked], bool]:
        """Return about *size* more pages of the other hosts, and whether they are the last."""
        where, order = self.plan.where, self._order
        if full_hosts:
            full = (Terms("host", tuple(sorted(full_hosts))),)
            where = AtLeast(1, (where,), full)
            order = order._replace(likely=order.likely and AtLeast(1, (order.likely,), full))
        known = sum(page.host not in full_hosts for page in self._matches)
        limit = known + len(self._seen) - len(self._matches) + size
        candidates, counts = self._snapshot.best(where, order, limit)
        new = [each for each in candidates if (each.crawl, each.url) not in self._seen]
        self._seen.update((each.crawl, each.url) for each in new)
        ranked = self._fold_copies(self.score(new))
        self._matches += [each.page for each in ranked]
        if self._saw_all:
            # The engine's counts may hold copies, and the total no longer does.
            vars(self).pop("facets", None)
        return ranked, max(counts) <= limit

    def _fold_copies(self, ranked: list[Ranked]) -> list[Ranked]:
        """Drop pages whose URL or text another crawl has shown. Within a crawl, dedup did that."""
        if len(self._snapshot.dbs) == 1:
            return ranked
        kept = []
        for each in ranked:
            names = (each.page.url, each.fingerprint)
            crawl = each.page.crawl
            if all(self._owners.get(name, crawl) == crawl for name in names):
                self._owners.update((name, crawl) for name in names)
                kept.append(each)
        return kept
