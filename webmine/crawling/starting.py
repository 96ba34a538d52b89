"""Checks a crawl's seeds and settings, and makes its plan."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from webmine.config import Config
from webmine.content.parsing import Parsers
from webmine.crawling.configuring import wishes_of
from webmine.crawling.plans import Plan
from webmine.crawling.remembered import remember, with_remembered
from webmine.crawling.replay import waiting_visits
from webmine.crawling.visits import Steps
from webmine.errors import UsageError, WebmineError
from webmine.frontier.admission import Admission
from webmine.frontier.entries import State
from webmine.frontier.strategies import load_strategy
from webmine.handlers.http import check_settings
from webmine.store.batches import new_batch
from webmine.store.database import CrawlDb, crawl_names, open_database
from webmine.store.hosts import QUEUE
from webmine.store.seeds import count_seeds
from webmine.urls.seeds import Seed, read_seeds

_NO_SEEDS = "There are no seeds: give a URL, a seed file or a folder of them"


def check_config(config: Config) -> None:
    """Refuse now what a parser process or a download would refuse later."""
    wishes_of(config)
    load_strategy(config)
    Admission(config)
    Parsers(config)
    check_settings(config)


def plan_crawl(config: Config, sources: Sequence[str]) -> tuple[CrawlDb, Config, Plan]:
    """With no seed *sources*, go on with the stored crawl and the settings that it had."""
    seeds = list(read_seeds(sources))
    if sources and not seeds:
        raise UsageError(f"{', '.join(sources)} holds no URL: write one on each line.")
    if seeds:
        config = _with_logins(config, seeds)
        check_config(config)
        db = open_database(config, create=True)
    else:
        if config["WEBMINE_CRAWL"].lower() not in crawl_names(config):
            raise UsageError(f"{_NO_SEEDS} (to a spider: -a seeds=URL).")
        db = open_database(config)
        if not count_seeds(db):
            raise WebmineError(f"{_NO_SEEDS}, since crawl {db.name!r} has none yet.")
        config = with_remembered(db, config)
        check_config(config)
    remember(db, config)
    # What rounds of steps have left half done is finished first.
    replays = chain(
        waiting_visits(db, State.PARSED, None, Steps.UPDATE),
        waiting_visits(db, State.FETCHED, None, Steps.PARSE | Steps.UPDATE),
    )
    return db, config, Plan(QUEUE, seeds=seeds, replays=replays, batch=new_batch(db, "crawl"))


def _with_logins(config: Config, seeds: Sequence[Seed]) -> Config:
    logins = {seed.url: seed.login for seed in seeds if seed.login}
    return config.replace(WEBMINE_BASIC_AUTH=config["WEBMINE_BASIC_AUTH"] | logins)
