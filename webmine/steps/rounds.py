"""The steps of a round that work on the stored frontier alone."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from webmine.config import Config
from webmine.crawl.injector import CENTURY_DAYS, Injector
from webmine.crawl.loss_guard import judge_losses, loss_error
from webmine.crawl.plan import check_config
from webmine.crawl.replay import waiting_visits
from webmine.crawl.saved_settings import keeping_duplicate_rule, save_settings, with_saved_settings
from webmine.crawl.stats import CrawlStats
from webmine.crawl.updater import FrontierUpdater
from webmine.crawl.visit import Steps
from webmine.crawl.writer import VisitWriter
from webmine.errors import WebmineError
from webmine.frontier.url_record import NEXT_STEP, State
from webmine.store import batches, urls
from webmine.store.database import CrawlDb, open_database, upgrade
from webmine.store.hosts import parked_hosts
from webmine.store.stats import count_pages, next_due
from webmine.store.urls import best_queued, count_waiting
from webmine.store.workers import has_running_step, live_workers, running_step
from webmine.urls.seeds import Seed
from webmine.utils.iterables import batched
from webmine.utils.terminal import counted

logger = logging.getLogger(__name__)


class GeneratedBatch(NamedTuple):
    """The batch that ``generate`` made, or why it made none."""

    id: str | None
    size: int = 0
    why_empty: str = ""


def round_config(db: CrawlDb, config: Config) -> Config:
    """Rounds take the highest scores first, as Nutch's do, unless a strategy was chosen."""
    return Config({"WEBMINE_STRATEGY": "best"} | with_saved_settings(db, config).chosen)


def inject(
    db: CrawlDb,
    config: Config,
    seeds: Iterable[Seed],
    overwrite: bool = False,
    update: bool = False,
) -> tuple[int, int]:
    """Return how many seeds were new, and how many were known."""
    check_config(config := with_saved_settings(db, config))
    injector = _injector(db, round_config(db, config))
    save_settings(db, keeping_duplicate_rule(db, config))
    injector.reorder()
    return injector.inject(seeds, overwrite=overwrite, update=update)


def generate(
    db: CrawlDb,
    config: Config,
    top_n: int | None = None,
    per_host: int | None = None,
    add_days: float = 0,
    batch: str | None = None,
    *,
    first_round: bool = True,
) -> GeneratedBatch:
    """Mark the best due URLs as a new batch.

    A run's later rounds take only what is queued, since what has just failed is due at once.
    """
    _refuse_while_crawling(db)
    if batch and (batch == "all" or batches.batch_exists(db, batch)):
        raise WebmineError(f"The batch id {batch!r} is taken: choose another.")
    config = round_config(db, config)
    injector = _injector(db, config)
    if first_round:
        _expire_batches(db, config)
    if add_days:
        urls.make_queued_due(db, datetime.now(UTC))
    if first_round or add_days:
        injector.queue_due(add_days, in_rounds=True)
    injector.recheck_skipped()
    injector.reorder()
    chosen = islice(_candidates(db, config, per_host), top_n)
    size, name = 0, None
    for ids in batched(chosen, 5000):
        name = name or batches.new_batch(db, "round", batch)
        size += urls.add_to_batch(db, ids, name)
        batches.set_size(db, name, size)
    if add_days:
        urls.unqueue_not_due(db, datetime.now(UTC))
    return GeneratedBatch(name, size, "" if name else _why_empty(db, config))


def updatedb(config: Config, batch: str | None = None) -> CrawlStats:
    """Enter a parsed batch's links into the frontier, and give its URLs their next due time."""
    db = open_database(config)
    upgrade(db)
    config = round_config(db, config)
    stats = CrawlStats()
    with running_step(db, config["WEBMINE_LEASE_SECONDS"]):
        for each in (chosen := chosen_batches(db, batch, after=State.FETCHED)):
            if count_waiting(db, State.PARSED, each):
                # `generate` may have had another strategy, and a queue holds keys of one kind.
                _injector(db, config).reorder()
            _update_parsed(db, config, each, stats)
            batches.mark_batch(db, each, "updated")
    # Run again to accept its losses, "all" finds their batches finished.
    rounds = batches.all_rounds(db) if batch == "all" else chosen
    if kept := judge_losses(db, config, rounds=rounds).kept:
        raise loss_error(kept, config)
    return stats


def _update_parsed(db: CrawlDb, config: Config, batch: str, stats: CrawlStats) -> None:
    updater = FrontierUpdater(db, config)
    updater.credits_fetched = updater.strategy.repeats == "sum"
    writer = VisitWriter(db, config, updater)
    for visits in batched(waiting_visits(db, State.PARSED, batch, Steps.UPDATE), 200):
        writer.write(visits)
        for visit in visits:
            stats.count(visit)


def chosen_batches(db: CrawlDb, batch: str | None, after: State | None = None) -> list[str]:
    """Return the batches for a step: those with no URL in the state *after*, or before it."""
    if batch == "all":
        ids = batches.unfinished_rounds(db)
    elif batch and batches.batch_exists(db, batch):
        ids = [batch]
    elif not batch and (latest := batches.latest_round(db)):
        ids = [latest]
    elif batch:
        raise WebmineError(f"There is no batch {batch!r}: `webmine readseg` names them.")
    else:
        raise WebmineError("There is no batch yet: run `webmine generate` first.")
    earlier = list(NEXT_STEP)[: list(NEXT_STEP).index(after) + 1] if after else []
    behind = {
        each: state for each in ids for state in reversed(earlier) if count_waiting(db, state, each)
    }
    if behind and len(behind) == len(ids):
        each, state = next(iter(behind.items()))
        step = NEXT_STEP[state]
        raise WebmineError(
            f"Batch {each} is not ready for this: run `webmine {step} {each}` first."
        )
    return [each for each in ids if each not in behind]


def _injector(db: CrawlDb, config: Config) -> Injector:
    return Injector(db, config, FrontierUpdater(db, config))


def _refuse_while_crawling(db: CrawlDb) -> None:
    if any(worker.continuous for worker in live_workers(db)):
        raise WebmineError(f"Crawl {db.name!r} is running: stop it before you go on in rounds.")


def _expire_batches(db: CrawlDb, config: Config) -> None:
    """A script whose step was killed begins its next run with a new batch."""
    if live_workers(db) or has_running_step(db):
        return
    age = timedelta(days=min(config["WEBMINE_BATCH_EXPIRY_SECONDS"] / 86_400, CENTURY_DAYS))
    expired = batches.unfinished_rounds(db, datetime.now(UTC) - age)
    for batch in expired:
        _update_parsed(db, config, batch, CrawlStats())
        if count := urls.queue_unfinished(db, batch):
            message = "Batch %s was left unfinished, so %s went back to the queue."
            logger.warning(message, batch, counted(count, "URL"))
    batches.finish_rounds(db, expired)


def _candidates(db: CrawlDb, config: Config, per_host: int | None) -> Iterator[bytes]:
    taken: Counter[bytes] = Counter()
    parked = parked_hosts(db)
    room = _room(db, config)
    for key, host, stored in best_queued(db):
        if host in parked or taken[host] == per_host or (room <= 0 and not stored):
            continue
        taken[host] += 1
        room -= not stored
        yield key


def _room(db: CrawlDb, config: Config) -> float:
    """Return how many new pages the page limit leaves, with those of open batches counted."""
    if (limit := config["WEBMINE_MAX_PAGES"]) is None:
        return float("inf")
    return int(limit) - count_pages(db) - urls.count_new_in_rounds(db)


def _why_empty(db: CrawlDb, config: Config) -> str:
    if count_waiting(db, State.QUEUED):
        if _room(db, config) > 0:
            return "The queued URLs' hosts are parked for now: `webmine status` says why."
        if count_pages(db) >= (limit := config["WEBMINE_MAX_PAGES"]):
            return f"The crawl has its {limit:,} pages: raise the limit."
    for state, step in NEXT_STEP.items():
        if waiting := count_waiting(db, state):
            return f"Earlier batches hold {counted(waiting, 'URL')}: run `webmine {step} all`."
    if due := next_due(db):
        if due <= datetime.now(UTC):
            return "Nothing is due: --add-days looks ahead."
        return f"Nothing is due before {due:%Y-%m-%d %H:%M} UTC: --add-days looks ahead."
    return "No URL is queued: run `webmine inject SEED`."
