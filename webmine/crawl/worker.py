"""One worker's run: owns the visits in hand, and stops the crawl when it cannot go on."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from datetime import UTC, datetime
from random import Random
from typing import Any, TypeVar

from webmine.config import Config
from webmine.crawl.dbthread import Batcher, DatabaseThread
from webmine.crawl.feeder import QueueFeeder
from webmine.crawl.fetcher import Fetcher
from webmine.crawl.injector import Injector
from webmine.crawl.leases import HostLeases
from webmine.crawl.plan import CrawlPlan
from webmine.crawl.stats import CrawlStats
from webmine.crawl.updater import Enqueued
from webmine.crawl.visit import Steps, Visit
from webmine.crawl.writer import VisitWriter, observe
from webmine.frontier.budget import PageBudget
from webmine.frontier.outcome import Outcome
from webmine.frontier.queues import Frontier, HostQueue
from webmine.frontier.url_record import UrlRecord
from webmine.handlers.address_guard import AddressGuard
from webmine.parse.pool import ParserPool
from webmine.parse.results import ParseOptions
from webmine.parse.sitemaps import SitemapEntry
from webmine.store import hosts
from webmine.store.database import CrawlDb
from webmine.store.seeds import share_address_kinds
from webmine.urls.normalize import HOST_ID_BYTES

_T = TypeVar("_T")

# How many of one host's URLs may be between the frontier and the store, where there is no pause.
WINDOW = 256


class CrawlWorker:
    def __init__(
        self,
        db: CrawlDb,
        config: Config,
        plan: CrawlPlan,
        options: ParseOptions,
        guard: AddressGuard,
    ) -> None:
        self.db, self.config, self.plan, self.guard = db, config, plan, guard
        self.batch = plan.batch
        self.open: set[Visit] = set()
        self.stats = CrawlStats()
        self.error: BaseException | None = None
        self.limit_reached = self.last_worker = False
        self.close_reason = ""
        self.wake: Callable[[], object] = lambda: None
        """Makes the engine ask for requests. The scheduler sets it."""
        self.writer = VisitWriter(db, config)
        self.strategy = self.writer.updater.strategy
        self.scope = self.writer.updater.scope
        self.injector = Injector(db, config, self.writer.updater)
        self.quota = PageBudget(
            config["WEBMINE_MAX_PAGES"] if plan.fetch_list is hosts.QUEUE else None
        )
        self.background = DatabaseThread(config)
        self.pool = ParserPool(config, options, self.spawn)
        seed = config["WEBMINE_RANDOM_SEED"]
        self.frontier = Frontier(
            self.strategy,
            time.monotonic,
            Random(seed),
            window=WINDOW if seed is None or not self.strategy.uniform else 1,
            budget=config["WEBMINE_MAX_PAGES_PER_HOST"],
        )
        self.dispatcher = Fetcher(self, self.frontier)
        self.leasing: HostLeases | None = None
        self.keeper: QueueFeeder | None = None
        self._writer: Batcher[Visit, None] = self.batcher(self._write)
        self._tasks: set[asyncio.Task[None]] = set()
        self._loops: list[asyncio.Task[None]] = []
        self._progress = asyncio.Event()
        self._shared_kinds: set[str] = set()

    def batcher(self, job: Callable[[list[_T]], Any]) -> Batcher[_T, Any]:
        return Batcher(job, self.open.__len__, self.pool.has_backlog, self.spawn)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run a task whose failure ends the crawl."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)
        return task

    def _task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        if self.error is None:
            self.error = error
            self._progress.set()
            self.wake()

    async def start(self) -> None:
        if Steps.PARSE in self.plan.steps:
            self.pool.start_process()
        if fetch_list := self.plan.fetch_list:
            run = self.background.run
            self.leasing = await run(HostLeases, self.db, self.config, self.writer, fetch_list)
            self.keeper = QueueFeeder(self, self.frontier, self.leasing)
            self._loops.append(self.spawn(self.keeper.beat()))
            await run(self._prepare_queue, fetch_list, self.leasing.worker.first)

    def _prepare_queue(self, fetch_list: hosts.FetchList, first_worker: bool) -> None:
        if first_worker:
            hosts.unpark(self.db)
        if fetch_list is hosts.QUEUE:
            self.injector.inject(self.plan.seeds, update=True)
            # A worker that joins must not queue again what the others have just done.
            if first_worker:
                self.injector.queue_unfetched_batches()
                self.injector.queue_due()
                self.injector.reconsider()
                self.injector.reorder()
        hosts.mark_all_pending(self.db, fetch_list)

    def begin_downloads(self) -> None:
        if self.keeper and not self.error:
            self._loops.append(self.spawn(self.keeper.keep()))

    async def until(self, condition: Callable[[], bool]) -> None:
        """Wait for visits to close. Raises the crawl's error, if it fails."""
        while not (self.error or condition()):
            self._progress.clear()
            await self._progress.wait()
        if self.error:
            raise self.error

    @property
    def finished(self) -> bool:
        return bool(self.error) or (not self.open and (not self.keeper or self.keeper.finished))

    @property
    def may_ask(self) -> bool:
        return self.leasing is not None and self.leasing.worker.trusted and not self.error

    def nudge(self) -> None:
        if self.keeper:
            self.keeper.nudge()

    def report(self) -> dict[str, Any]:
        return {
            "continuous": self.plan.fetch_list is hosts.QUEUE,
            "hosts": len(self.frontier.hosts),
            "pages": self.stats.pages,
            "rate": self.stats.rate(),
        }

    def begin_visit(self, host: HostQueue, record: UrlRecord) -> Visit:
        visit = Visit(record, self.plan.steps, Outcome(datetime.now(UTC)), host=host)
        self.open.add(visit)
        self.quota.reserved += not record.stored
        return visit

    def record(self, visit: Visit) -> asyncio.Future[None]:
        """The future is done when the visit is in the store, or the crawl has failed."""
        visit.recorded = True
        if visit.host:
            observe(visit.host.traps, visit)
        return self._writer.add(visit)

    def abandon(self, visit: Visit) -> None:
        """Leave the URL as the store has it."""
        visit.recorded = True
        if visit.host:
            visit.host.leaving = True
        self._close(visit, stored=False)

    async def _write(self, visits: list[Visit]) -> None:
        written: Sequence[Visit] = ()
        enqueued = Enqueued()
        try:
            written, enqueued = await self.background.run(self._write_now, visits)
        finally:
            done = set(written)
            for visit in visits:
                if visit in done:
                    self.stats.count(visit)
                    self._close(visit, stored=visit.outcome.has_page)
                else:
                    self.abandon(visit)
        self._learn(enqueued)

    def _write_now(self, visits: list[Visit]) -> tuple[list[Visit], Enqueued]:
        if self.leasing and not (self.leasing.worker.trusted or self.leasing.worker.renew()):
            return [], Enqueued()
        if self.guard.opened - self._shared_kinds:
            self._share_addresses()
        held = [visit for visit in visits if not (visit.host and visit.host.lost)]
        return held, self.writer.write(held)

    def _close(self, visit: Visit, *, stored: bool) -> None:
        self.open.discard(visit)
        self._progress.set()
        if (host := visit.host) is None:
            return
        if not visit.record.stored:
            host.pages += stored
            self.quota.reserved -= not stored
        host.open.discard(visit.record.id)
        host.refused -= not visit.outcome.requested
        self.frontier.review(host)
        if not self.open and (host.drained or host.leaving or self.quota.spent):
            self.nudge()

    def _learn(self, enqueued: Enqueued) -> None:
        touched = set()
        for record, new in enqueued.offers:
            if host := self.frontier.hosts.get(record.id[:HOST_ID_BYTES]):
                self.frontier.offer(host, record, new=new)
                touched.add(host)
        for host in touched:
            self.frontier.review(host)
        if enqueued.other_hosts:
            self.nudge()
        self.wake()

    async def add_sitemaps(self, robots_url: str, sitemaps: list[SitemapEntry]) -> None:
        # A sitemap says nothing of how far from a seed its URLs are.
        if sitemaps and self.config["WEBMINE_SITEMAPS"] and self.scope.max_depth is None:
            self._learn(await self.background.run(self._add_sitemaps, robots_url, sitemaps))

    def _add_sitemaps(self, robots_url: str, sitemaps: list[SitemapEntry]) -> Enqueued:
        updater, enqueued = self.writer.updater, Enqueued()
        updater.enter(list(updater.outlinks.of_sitemap(robots_url, 1, sitemaps)), enqueued)
        return enqueued

    def share_addresses(self) -> asyncio.Future[None]:
        return self.background.run(self._share_addresses)

    def _share_addresses(self) -> None:
        self._shared_kinds = set(share_address_kinds(self.db, list(self.guard.opened)))
        self.guard.opened |= self._shared_kinds

    def queue_more(self) -> bool:
        """A seed's redirect may have brought URLs into scope that were skipped before."""
        assert self.leasing
        if self.leasing.fetch_list is not hosts.QUEUE:
            return False
        self.injector.reconsider()
        return self.leasing.find_work()

    async def close(self) -> None:
        for task in self._loops:
            task.cancel()
        self.pool.close()
        for host in self.frontier.hosts.values():
            self.dispatcher.leave(host)
        try:
            while self._tasks or any(visit.recorded for visit in self.open):
                await asyncio.sleep(0.005)
            if self.keeper and self.leasing:
                await self.keeper.release_all()
                self.last_worker = await self.background.run(self.leasing.worker.leave)
        except Exception as error:
            self.error = self.error or error
        finally:
            self.background.close()
