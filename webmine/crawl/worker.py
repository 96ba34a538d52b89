"""One worker's run: builds its parts, starts them and stops them."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, Any

from scrapy import signals
from scrapy.exceptions import CloseSpider
from scrapy.utils.defer import deferred_from_coro

from webmine.config import Config
from webmine.crawl import engine
from webmine.crawl.control import RunControl
from webmine.crawl.crawl_store import CrawlStore
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.dispatcher import Dispatcher
from webmine.crawl.feeder import QueueFeeder
from webmine.crawl.feeds import check_resumed_feeds, flush_each_item
from webmine.crawl.fetcher import Fetcher
from webmine.crawl.mining import PageMiner
from webmine.crawl.open_visits import OpenVisits
from webmine.crawl.plan import CrawlPlan
from webmine.crawl.replay import REPLAYED_AT_ONCE, without_repeats
from webmine.crawl.requests import AUXILIARY, RequestCancelled
from webmine.crawl.robots import RobotsCache
from webmine.crawl.scrapy_settings import parse_options
from webmine.crawl.slots import SlotTable
from webmine.crawl.spider_requests import SpiderRequests
from webmine.crawl.visit import Steps, Visit
from webmine.errors import UsageError
from webmine.frontier.budget import PageBudget
from webmine.frontier.queues import Frontier
from webmine.frontier.strategies import load_strategy
from webmine.frontier.url_record import QUEUE
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.logins import Logins
from webmine.parse.pool import ParserPool
from webmine.store.database import CrawlDb, upgrade
from webmine.store.metadata import authenticated_origins
from webmine.utils.limits import allow_many_open_files

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Request, Response

_MOST_OPEN_VISITS = 1024
# How many of one host's URLs may be between the frontier and the store, where there is no pause.
WINDOW = 512


class CrawlWorker:
    """One process's part in a crawl. Scrapy's components call its parts, all on the event loop."""

    def __init__(self, crawler: Crawler, db: CrawlDb, config: Config, plan: CrawlPlan) -> None:
        upgrade(db)
        allow_many_open_files()
        self._crawler = crawler
        flush_each_item(crawler)
        self.db, self.config, self.plan = db, config, plan
        self.was_last = False
        self.close_reason = ""
        self.closed_in_error = False
        crawler.signals.connect(self._note_error, signals.spider_closed)
        self.guard = guard = AddressGuard.of(crawler)
        self.control = control = RunControl(partial(engine.wake, crawler))
        self.database = database = DatabaseThread(CrawlStore(db, config), config)
        options = parse_options(config)
        self.parsers = parsers = ParserPool(config, options, control.spawn)
        self.frontier = frontier = _frontier(config)
        self.slots = slots = SlotTable(config, frontier, guard)
        self.robots = RobotsCache(config, slots, partial(_download, crawler))
        budget = PageBudget(config["WEBMINE_MAX_PAGES"] if plan.fetch_list is QUEUE else None)
        most_open = _MOST_OPEN_VISITS + config["CONCURRENT_REQUESTS"]
        self.visits = visits = OpenVisits(
            control, database, frontier, budget, guard, parsers.has_backlog, most_open
        )
        self.miner = PageMiner(config, options, control, database, visits, parsers)
        self.spider_requests = requests = SpiderRequests(crawler, config, control, database, visits)
        logs_in = plan.fetch_list and plan.follows_links
        logins = Logins(config, authenticated_origins(db)) if logs_in else None
        self.fetcher = fetcher = Fetcher(
            config, plan, control, database, frontier, visits, self.robots, requests, logins
        )
        self.feeder = QueueFeeder(
            config,
            control,
            database,
            frontier,
            fetcher,
            budget,
            guard,
            slots,
            requests.cookies.load,
        )
        self.dispatcher = Dispatcher(
            crawler, plan, control, fetcher, self.feeder, requests, self.miner, self.robots
        )
        self._loops: list[asyncio.Task[None]] = []

    @property
    def finished(self) -> bool:
        drained = self.feeder.finished or not self.plan.fetch_list
        busy = self.visits or self.spider_requests.pending or self.dispatcher.mining
        return bool(self.control.error) or (drained and not busy)

    async def start(self) -> None:
        if Steps.PARSE in self.plan.steps:
            self.parsers.start_process()
        if not self.plan.fetch_list:
            return
        try:
            await self.feeder.join(self.plan.fetch_list)
            self._loops.append(self.control.spawn(self.feeder.heartbeat(self._report)))
            if spider := self.plan.spider:
                await self.spider_requests.open_filter()
                key_id = self.spider_requests.cipher.key_id
                self.spider_requests.job, resumes = await self.database.call(
                    CrawlStore.open_job, spider, key_id
                )
                if resumes:
                    # By then the feeds' names are filled in, and no request has gone out.
                    self._crawler.signals.connect(self._check_feeds, signals.engine_started)
            await self.database.call(CrawlStore.prepare_queue, self.plan.seeds)
        except Exception as error:
            self.control.fail(error)

    async def replay(self) -> AsyncIterator[Visit]:
        """Yield the plan's stored and archived visits that need parsing, as fast as they end."""
        control, visits = self.control, self.visits
        try:
            async for batch in self._replays():
                for visit in batch:
                    visits.add_replay(visit)
                    if visit.needs_parsing:
                        yield visit
                    else:
                        visits.save(visit)
                await control.until(lambda: len(visits) <= WINDOW // 2)
            await control.until(lambda: not visits)
        except Exception as error:
            control.fail(error)

    def begin_downloads(self) -> None:
        if self.plan.fetch_list and not self.control.error:
            self._loops.append(self.control.spawn(self.feeder.run()))

    async def close(self, reason: str) -> None:
        control, self.close_reason = self.control, reason
        for task in self._loops:
            task.cancel()
        self.robots.cancel()
        self.dispatcher.collect()
        self.spider_requests.flush()
        # Their items are out, and would come again. The scheduler gives up a page that is stuck.
        while mining := self.dispatcher.mining:
            await asyncio.wait(mining)
        self.parsers.close()
        for host in self.frontier.hosts.values():
            self.fetcher.leave(host)
        try:
            while control.has_tasks or any(visit.ended for visit in self.visits):
                await asyncio.sleep(0.005)
            self.was_last = await self.feeder.leave()
            if reason != "shutdown" and not control.error:
                resumes = partial(self.spider_requests.progress.resumes, reason)
                await self.database.call(CrawlStore.end_job, resumes)
            await self.spider_requests.close_filter(reason)
        except Exception as error:
            control.fail(error)
        finally:
            self.database.close()

    def _check_feeds(self) -> None:
        try:
            check_resumed_feeds(self._crawler)
        except UsageError as error:
            self.control.fail(error)

    def _note_error(self, error: bool = False) -> None:
        self.closed_in_error = error

    async def _replays(self) -> AsyncIterator[list[Visit]]:
        if not (self.plan.replays or self.plan.archived):
            # A project's pipelines may keep all of asyncio's threads until the spider closes.
            return
        stored = iter(self.plan.replays)
        while visits := await asyncio.to_thread(lambda: list(islice(stored, REPLAYED_AT_ONCE))):
            yield visits
        groups = without_repeats(
            replace(each, batch=self.plan.batch) for each in self.plan.archived
        )
        while group := await asyncio.to_thread(lambda: next(groups, None)):
            # An archive may hold a URL twice, and the second capture builds on the first's record.
            await self.control.until(lambda: all(v.record.id not in group for v in self.visits))
            visits = await self.database.call(CrawlStore.archived_visits, list(group.values()))
            self.visits.stats.outdated += len(group) - len(visits)
            yield visits

    def _report(self) -> dict[str, object]:
        return {
            "continuous": self.plan.fetch_list is QUEUE,
            "only_fetches": Steps.UPDATE not in self.plan.steps,
            "hosts": len(self.frontier.hosts),
            "pages": self.visits.stats.pages,
            "rate": self.visits.stats.rate(),
        }


async def _download(crawler: Crawler, request: Request) -> Response:
    """Send a request of the crawl's own. A middleware may close the spider at any of them."""
    if engine.is_closing(crawler) and not engine.requests_in_progress(crawler):
        raise RequestCancelled
    request.meta[AUXILIARY] = True
    try:
        return await crawler.engine.download_async(request)
    except CloseSpider as close:
        # Scrapy 2.19 has no "error".
        options: dict[str, Any] = {"error": True} if getattr(close, "error", False) else {}
        deferred_from_coro(crawler.engine.close_spider_async(reason=close.reason, **options))
        raise RequestCancelled from None


def _frontier(config: Config) -> Frontier:
    strategy, seed = load_strategy(config), config["WEBMINE_RANDOM_SEED"]
    return Frontier(
        strategy,
        time.monotonic,
        Random(seed),
        window=WINDOW if seed is None or not strategy.uniform else 1,
        budget=config["WEBMINE_MAX_PAGES_PER_HOST"],
        longest_pause=config["WEBMINE_MAX_HOST_PAUSE"],
    )
