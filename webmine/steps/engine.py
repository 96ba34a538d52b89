"""The steps that pass bodies through Scrapy's engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from webmine.config import Config
from webmine.crawling.plans import Plan
from webmine.crawling.remembered import with_remembered
from webmine.crawling.replay import stored_visits, waiting_visits
from webmine.crawling.tally import Tally
from webmine.crawling.visits import Steps
from webmine.frontier.entries import State
from webmine.records import Fetch
from webmine.steps.finishing import Summary, conclude
from webmine.steps.rounds import chosen_batches, count_in, round_config
from webmine.store.batches import mark_batch, new_batch, unfinished_rounds
from webmine.store.database import CrawlDb, open_database
from webmine.store.frontier import move
from webmine.store.hosts import batch_lane

if TYPE_CHECKING:
    from webmine.crawling.session import Session


def crawl(config: Config, seeds: Sequence[str]) -> Summary:
    """Crawl until nothing is due; then settle duplicates, rank and index."""
    from webmine.crawling.starting import plan_crawl
    from webmine.steps.running import run_plan

    return conclude(run_plan(*plan_crawl(config, seeds)))


def fetch(config: Config, batch: str | None = None) -> Tally:
    """*batch* is an id, "all", or None for the latest."""
    db = open_database(config)
    config, tally = round_config(db, config), Tally()
    for each in chosen_batches(db, batch):
        lane = batch_lane(each)
        if count_in(db, State.GENERATED, each):
            tally += _run(db, config, Plan(lane, Steps.FETCH, batch=each)).tally
            # What is left belongs to hosts that were set aside. A later round takes it again.
            move(db, lane.urls, {"state": State.QUEUED})
        mark_batch(db, each, "fetched")
    return tally


def parse(config: Config, batch: str | None = None) -> Tally:
    db = open_database(config)
    config, tally = round_config(db, config), Tally()
    for each in chosen_batches(db, batch, after=State.GENERATED):
        if count_in(db, State.FETCHED, each):
            replays = waiting_visits(db, State.FETCHED, each, Steps.PARSE)
            tally += _run(db, config, Plan(steps=Steps.PARSE, replays=replays)).tally
        mark_batch(db, each, "parsed")
    return tally


def parse_again(config: Config) -> Summary:
    """Parse what waits in batches, and pass every other URL's body through the pipelines anew."""
    db = open_database(config)
    config = with_remembered(db, config)
    waiting = waiting_visits(db, State.FETCHED, None, Steps.PARSE)
    session = _run(db, config, Plan(steps=Steps.PARSE, replays=chain(waiting, stored_visits(db))))
    for each in unfinished_rounds(db):
        if not count_in(db, State.GENERATED, each):
            mark_batch(db, each, "parsed")
    return conclude(session)


def import_fetches(config: Config, fetches: Iterable[Fetch]) -> Summary:
    """Store archived answers as if they had just been fetched; then rank and index."""
    db = open_database(config, create=True)
    config = with_remembered(db, config)
    return conclude(_run(db, config, Plan(archived=fetches, batch=new_batch(db, "import"))))


def _run(db: CrawlDb, config: Config, plan: Plan) -> Session:
    from webmine.crawling.starting import check_config
    from webmine.steps.running import run_plan

    check_config(config)
    return run_plan(db, config, plan)
