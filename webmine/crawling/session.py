"""One worker's run: owns the visits in hand, and stops the crawl when it cannot go on."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from datetime import UTC, datetime
from random import Random
from typing import Any, TypeVar

from webmine.config import Config
from webmine.content.analysed import Wishes
from webmine.content.sitemaps import SitemapEntry
from webmine.crawling.background import Batcher, DatabaseThread
from webmine.crawling.discovery import News
from webmine.crawling.dispatcher import Dispatcher
from webmine.crawling.keeper import Keeper
from webmine.crawling.leasing import Leasing
from webmine.crawling.plans import Plan
from webmine.crawling.pool import ParserPool
from webmine.crawling.queueing import Queueing
from webmine.crawling.quota import Quota
from webmine.crawling.recorder import Recorder, observe
from webmine.crawling.tally import Tally
from webmine.crawling.visits import Steps, Visit
from webmine.frontier.entries import Entry
from webmine.frontier.hosts import Frontier, Host
from webmine.frontier.outcomes import Outcome
from webmine.handlers.guard import AddressGuard
from webmine.store import hosts
from webmine.store.database import CrawlDb
from webmine.store.seeds import share_address_kinds
from webmine.urls.canonical import HOST_ID_BYTES

_T = TypeVar("_T")

# How many of one host's URLs may be between the frontier and the store, where there is no pause.
WINDOW = 256


class Session:
    def __init__(
        self, db: CrawlDb, config: Config, plan: Plan, wishes: Wishes, guard: AddressGuard
    ) -> None:
        self.db, self.config, self.plan, self.guard = db, config, plan, guard
        self.batch = plan.batch
        self.open: set[Visit] = set()
        self.tally = Tally()
        self.error: BaseException | None = None
        self.limit_reached = self.last_worker = False
        self.close_reason = ""
        self.wake: Callable[[], object] = lambda: None
        """Makes the engine ask for requests. The scheduler sets it."""
        self.recorder = Recorder(db, config)
        self.strategy = self.recorder.discovery.strategy
        self.admission = self.recorder.discovery.admission
        self.queueing = Queueing(db, config, self.recorder.discovery)
        self.quota = Quota(config["WEBMINE_MAX_PAGES"] if plan.lane is hosts.QUEUE else None)
        self.background = DatabaseThread(config)
        self.pool = ParserPool(config, wishes, self.spawn)
        seed = config["WEBMINE_RANDOM_SEED"]
        self.frontier = Frontier(
            self.strategy,
            time.monotonic,
            Random(seed),
            window=WINDOW if seed is None or not self.strategy.uniform else 1,
            budget=config["WEBMINE_MAX_PAGES_PER_HOST"],
        )
        self.dispatcher = Dispatcher(self, self.frontier)
        self.leasing: Leasing | None = None
        self.keeper: Keeper | None = None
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
        if lane := self.plan.lane:
            run = self.background.run
            self.leasing = await run(Leasing, self.db, self.config, self.recorder, lane)
            self.keeper = Keeper(self, self.frontier, self.leasing)
            self._loops.append(self.spawn(self.keeper.beat()))
            await run(self._prepare_queue, lane, self.leasing.worker.first)

    def _prepare_queue(self, lane: hosts.Lane, first_worker: bool) -> None:
        if first_worker:
            hosts.unpark(self.db)
        if lane is hosts.QUEUE:
            self.queueing.inject(self.plan.seeds, update=True)
            # A worker that joins must not queue again what the others have just done.
            if first_worker:
                self.queueing.queue_unfetched_batches()
                self.queueing.queue_due()
                self.queueing.reconsider()
                self.queueing.reorder()
        hosts.announce_all(self.db, lane)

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
            "continuous": self.plan.lane is hosts.QUEUE,
            "hosts": len(self.frontier.hosts),
            "pages": self.tally.pages,
            "rate": self.tally.rate(),
        }

    def begin_visit(self, host: Host, entry: Entry) -> Visit:
        visit = Visit(entry, self.plan.steps, Outcome(datetime.now(UTC)), host=host)
        self.open.add(visit)
        self.quota.reserved += not entry.stored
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
        news = News()
        try:
            written, news = await self.background.run(self._write_now, visits)
        finally:
            done = set(written)
            for visit in visits:
                if visit in done:
                    self.tally.count(visit)
                    self._close(visit, stored=visit.outcome.has_page)
                else:
                    self.abandon(visit)
        self._learn(news)

    def _write_now(self, visits: list[Visit]) -> tuple[list[Visit], News]:
        if self.leasing and not (self.leasing.worker.trusted or self.leasing.worker.renew()):
            return [], News()
        if self.guard.opened - self._shared_kinds:
            self._share_addresses()
        held = [visit for visit in visits if not (visit.host and visit.host.lost)]
        return held, self.recorder.write(held)

    def _close(self, visit: Visit, *, stored: bool) -> None:
        self.open.discard(visit)
        self._progress.set()
        if (host := visit.host) is None:
            return
        if not visit.entry.stored:
            host.pages += stored
            self.quota.reserved -= not stored
        host.open.discard(visit.entry.id)
        host.refused -= not visit.outcome.asked
        self.frontier.review(host)
        if not self.open and (host.drained or host.leaving or self.quota.spent):
            self.nudge()

    def _learn(self, news: News) -> None:
        touched = set()
        for entry, new in news.offers:
            if host := self.frontier.hosts.get(entry.id[:HOST_ID_BYTES]):
                self.frontier.offer(host, entry, new=new)
                touched.add(host)
        for host in touched:
            self.frontier.review(host)
        if news.other_hosts:
            self.nudge()
        self.wake()

    async def add_sitemaps(self, robots_url: str, sitemaps: list[SitemapEntry]) -> None:
        # A sitemap says nothing of how far from a seed its URLs are.
        if sitemaps and self.config["WEBMINE_SITEMAPS"] and self.admission.max_depth is None:
            self._learn(await self.background.run(self._add_sitemaps, robots_url, sitemaps))

    def _add_sitemaps(self, robots_url: str, sitemaps: list[SitemapEntry]) -> News:
        discovery, news = self.recorder.discovery, News()
        discovery.enter(list(discovery.leads.of_sitemap(robots_url, 1, sitemaps)), news)
        return news

    def share_addresses(self) -> asyncio.Future[None]:
        return self.background.run(self._share_addresses)

    def _share_addresses(self) -> None:
        self._shared_kinds = set(share_address_kinds(self.db, list(self.guard.opened)))
        self.guard.opened |= self._shared_kinds

    def queue_more(self) -> bool:
        """A seed's redirect may have brought URLs into scope that were skipped before."""
        assert self.leasing
        if self.leasing.lane is not hosts.QUEUE:
            return False
        self.queueing.reconsider()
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
