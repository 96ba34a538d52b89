"""The steps that pass bodies through Scrapy's engine."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from webmine.config import Config
from webmine.crawl.injector import Injector
from webmine.crawl.plan import CrawlPlan, check_config, check_fields, ready_to_log_in
from webmine.crawl.postprocess import Summary, postprocess
from webmine.crawl.replay import stored_visits, waiting_visits
from webmine.crawl.saved_settings import (
    keeping_duplicate_rule,
    renders_more,
    save_parsing_settings,
    with_saved_settings,
)
from webmine.crawl.stats import CrawlStats
from webmine.crawl.updater import FrontierUpdater
from webmine.crawl.visit import Steps
from webmine.errors import WebmineError
from webmine.frontier.url_record import FetchList, State
from webmine.models import Fetch
from webmine.steps.rounds import chosen_batches, round_config
from webmine.store.batches import mark_batch, new_batch, unfinished_rounds
from webmine.store.database import CrawlDb, open_database
from webmine.store.seeds import has_seeds
from webmine.store.urls import add_to_batch, count_waiting, find_records, queue_generated
from webmine.store.workers import running_step
from webmine.utils.terminal import counted

if TYPE_CHECKING:
    from webmine.crawl.worker import CrawlWorker

logger = logging.getLogger(__name__)

_NOT_FOR_IMPORTS = (
    *("WEBMINE_INCLUDE", "WEBMINE_EXCLUDE", "WEBMINE_RULE_FILES", "WEBMINE_URL_FILTERS"),
    *("WEBMINE_REWRITE", "WEBMINE_URL_NORMALIZERS"),
    *("WEBMINE_MAX_DEPTH", "WEBMINE_MAX_PAGES", "WEBMINE_MAX_PAGES_PER_HOST"),
)


def crawl(config: Config, seeds: Sequence[str]) -> Summary:
    """Crawl until nothing is due; then settle duplicates, rank and index."""
    from webmine.crawl.plan import plan_crawl
    from webmine.steps.runner import run_plan

    return postprocess(run_plan(*plan_crawl(config, seeds)))


def refresh(config: Config, urls: Sequence[str]) -> Summary:
    """Fetch only these URLs and where they have moved, under the crawl's saved settings."""
    db = open_database(config)
    config = keeping_duplicate_rule(db, ready_to_log_in(db, with_saved_settings(db, config)))
    ids = Injector(db, config, FrontierUpdater(db, config)).queue_now(urls)
    batch = new_batch(db, "crawl")
    try:
        add_to_batch(db, ids, batch)
        # Its own settings, such as rendering, may make more of a page that is not modified.
        plan = CrawlPlan(FetchList.of_batch(batch), batch=batch, conditional=False)
        worker = _run(db, config, plan)
    finally:
        queue_generated(db, batch)
    summary = postprocess(worker)
    named = find_records(db, ids[: len(urls)]).values()
    if summary.error or any(each.state != State.QUEUED for each in named):
        return summary
    return replace(
        summary, error=WebmineError("The host cannot be asked now, so the URLs stay queued.")
    )


def fetch(config: Config, batch: str | None = None) -> CrawlStats:
    """*batch* is an id, "all", or None for the latest."""
    db = open_database(config)
    config, stats = ready_to_log_in(db, round_config(db, config)), CrawlStats()
    whole = renders_more(db, config)
    for each in chosen_batches(db, batch):
        fetch_list = FetchList.of_batch(each)
        if count_waiting(db, State.GENERATED, each):
            plan = CrawlPlan(fetch_list, Steps.FETCH, batch=each, conditional=not whole)
            stats += _run(db, config, plan).visits.stats
            # What is left belongs to hosts that were parked. A later round takes it again.
            queue_generated(db, each)
        mark_batch(db, each, "fetched")
    return stats


def parse(config: Config, batch: str | None = None) -> CrawlStats:
    db = open_database(config)
    config, stats = round_config(db, config), CrawlStats()
    for each in chosen_batches(db, batch, after=State.GENERATED):
        if count_waiting(db, State.FETCHED, each):
            replays = waiting_visits(db, State.FETCHED, each, Steps.PARSE)
            stats += _run(db, config, CrawlPlan(steps=Steps.PARSE, replays=replays)).visits.stats
        mark_batch(db, each, "parsed")
    return stats


def parse_again(config: Config) -> Summary:
    """Parse what waits in batches, and pass every other URL's body through the pipelines anew."""
    db = open_database(config)
    check_config(config := with_saved_settings(db, config))
    check_fields(config)
    save_parsing_settings(db, config)
    waiting = waiting_visits(db, State.FETCHED, None, Steps.PARSE)
    outdated = count_waiting(db, State.PARSED)
    worker = _run(
        db, config, CrawlPlan(steps=Steps.PARSE, replays=chain(waiting, stored_visits(db)))
    )
    for each in unfinished_rounds(db):
        if not count_waiting(db, State.GENERATED, each):
            mark_batch(db, each, "parsed")
    if outdated:
        logger.warning(
            "Unfinished batches hold %s, which may keep an earlier parse: run `webmine updatedb "
            "all`, then this command again.",
            counted(outdated, "URL"),
        )
    return postprocess(worker)


def import_fetches(config: Config, fetches: Iterable[Fetch]) -> Summary:
    """Store archived answers as if they had just been fetched; then rank and index."""
    if unused := [key for key in _NOT_FOR_IMPORTS if config[key] or config[key] == 0]:
        logger.warning(
            "An import stores every page under the archive's URL, in spite of %s.",
            ", ".join(unused),
        )
    db = open_database(config, create=True)
    check_config(config := with_saved_settings(db, config))
    if not has_seeds(db):
        # No `crawl` has saved any, and `parse --all` would undo them.
        save_parsing_settings(db, config)
    worker = _run(db, config, CrawlPlan(archived=fetches, batch=new_batch(db, "import")))
    if worker.close_reason != "finished":
        logger.warning("The import was stopped by %s, and may be incomplete.", worker.close_reason)
    return postprocess(worker)


def _run(db: CrawlDb, config: Config, plan: CrawlPlan) -> CrawlWorker:
    from webmine.steps.runner import run_plan

    check_config(config)
    with running_step(db, config["WEBMINE_LEASE_SECONDS"]):
        return run_plan(db, config, plan)
