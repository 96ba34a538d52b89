"""The visits between the frontier and the store."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from webmine.crawl.batcher import Batcher
from webmine.crawl.control import RunControl
from webmine.crawl.crawl_store import CrawlStore
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.stats import CrawlStats
from webmine.crawl.updater import Enqueued
from webmine.crawl.visit import Steps, Visit
from webmine.frontier.budget import PageBudget
from webmine.frontier.host_queue import HostQueue
from webmine.frontier.outcome import Failure, Outcome
from webmine.frontier.queues import Frontier
from webmine.handlers.address_guard import AddressGuard


class OpenVisits:
    """The visits that have begun. Each ends in one call to ``save``, ``skip`` or ``abandon``."""

    def __init__(
        self,
        control: RunControl,
        database: DatabaseThread,
        frontier: Frontier,
        budget: PageBudget,
        guard: AddressGuard,
        parsers_busy: Callable[[], bool],
        most_open: int,
    ) -> None:
        self.stats = CrawlStats()
        self._control = control
        self._database = database
        self._frontier = frontier
        self._budget = budget
        self._guard = guard
        self._most_open = most_open
        self._hosts: dict[Visit, HostQueue | None] = {}
        self._batcher: Batcher[Visit, bool] = Batcher(
            self._write, self.__len__, parsers_busy, control.spawn
        )

    def __len__(self) -> int:
        return len(self._hosts)

    def __contains__(self, visit: Visit) -> bool:
        return visit in self._hosts

    def __iter__(self) -> Iterator[Visit]:
        return iter(self._hosts)

    @property
    def full(self) -> bool:
        """Whether no further visit may begin for now."""
        return len(self._hosts) >= self._most_open or self._budget.spent

    def begin(self, host: HostQueue, steps: Steps) -> Visit:
        """Open a visit of the host's first URL."""
        record = self._frontier.take(host)
        visit = Visit(record, steps, Outcome(datetime.now(UTC)), token=host.token)
        self._hosts[visit] = host
        if record.may_add_page:
            self._budget.reserve()
        return visit

    def add_replay(self, visit: Visit) -> None:
        self._hosts[visit] = None

    def save(self, visit: Visit) -> asyncio.Future[bool]:
        """Hand the visit to the database thread. The result says whether it was written."""
        visit.ended = True
        if (host := self._hosts[visit]) and (sample := visit.trap_sample):
            self._frontier.observe(host, sample)
        return self._batcher.add(visit)

    def skip(self, visit: Visit, failure: Failure, *, keep_page: bool) -> None:
        """Store why the URL is not requested."""
        host = self._hosts[visit]
        assert host
        now = datetime.now(UTC)
        visit.outcome = Outcome(now, transient=keep_page, requested=False).fail(failure)
        self._frontier.skip(host)
        self.save(visit)

    def set_aside(self, visit: Visit) -> None:
        """Let the host's other URLs go ahead of a visit that must stay open."""
        if (host := self._hosts.get(visit)) and visit.record.id not in host.set_aside:
            self._frontier.set_aside(host, visit.record.id)
            self._control.wake_engine()

    def abandon(self, visit: Visit) -> None:
        """Leave the URL as the store has it. It is read again when its host is next leased."""
        visit.ended = True
        if host := self._hosts[visit]:
            self._frontier.drain(host)
        self._close(visit, has_page=False)

    def enqueue(self, enqueued: Enqueued) -> None:
        """Let the frontier know what a write has queued."""
        self._frontier.offer(enqueued.records, enqueued.out_of_scope)
        if enqueued.other_hosts:
            self._control.sync_needed.set()
        self._control.wake_engine()

    async def _write(self, visits: list[Visit]) -> list[bool]:
        written: Sequence[Visit] = ()
        try:
            written, enqueued = await self._database.call(
                CrawlStore.write, visits, self._frontier.clocks(), frozenset(self._guard.opened)
            )
        finally:
            done = set(written)
            for visit in visits:
                if visit in done:
                    visit.written = True
                    if not visit.record.request:
                        self.stats.count(visit)
                    self._close(visit, has_page=visit.outcome.has_page)
                else:
                    self.abandon(visit)
        self.enqueue(enqueued)
        return [visit in done for visit in visits]

    def _close(self, visit: Visit, *, has_page: bool) -> None:
        host, new = self._hosts.pop(visit), visit.record.may_add_page
        self._control.notify()
        if host is None:
            return
        if new and not has_page:
            self._budget.refund()
        skipped = not visit.outcome.requested
        self._frontier.close(host, visit.record.id, new_page=new and has_page, skipped=skipped)
        if not self._hosts and (host.drained or host.leaving or self._budget.spent):
            self._control.sync_needed.set()
