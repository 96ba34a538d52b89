"""What one run of the engine is to do, made from a crawl's seeds and settings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from webmine.config import Config
from webmine.crawl.replay import waiting_visits
from webmine.crawl.saved_login import remember_login, with_saved_login
from webmine.crawl.saved_settings import (
    save_settings,
    warn_of_missing_secrets,
    with_crawl_defaults,
    with_saved_settings,
)
from webmine.crawl.visit import Steps, Visit
from webmine.errors import UsageError, WebmineError
from webmine.frontier.crawl_scope import CrawlScope
from webmine.frontier.strategies import load_strategy
from webmine.frontier.url_record import QUEUE, FetchList, State
from webmine.models import Fetch
from webmine.store.batches import new_batch
from webmine.store.database import CrawlDb, crawl_names, open_database
from webmine.store.seeds import has_seeds
from webmine.urls.seeds import Seed, read_seeds


@dataclass(frozen=True)
class CrawlPlan:
    """A run's work. Replays come first, then the downloads of the *fetch_list*, if it has one."""

    fetch_list: FetchList | None = None
    steps: Steps = Steps.ALL
    """The steps to run on downloaded pages."""
    seeds: Sequence[Seed] = ()
    replays: Iterable[Visit] = ()
    archived: Iterable[Fetch] = ()
    batch: str = ""
    """The batch that downloads and archived answers belong to."""
    spider: str | None = None
    """The spider whose own requests are stored and fetched too."""
    conditional: bool = True
    """Whether a stored page is requested only if it has been modified."""

    @property
    def follows_links(self) -> bool:
        """False for an ordinary spider, which chooses its own requests."""
        return self.fetch_list is None or self.fetch_list.state is not None


_NO_SEEDS = "There are no seeds: give a URL, a seed file or a folder of them"


def check_config(config: Config) -> None:
    """Refuse now what a parser process or a download would refuse later."""
    from webmine.crawl.scrapy_settings import own_components, parse_options
    from webmine.handlers.http import check_settings
    from webmine.handlers.logins import form_logins

    parse_options(config)
    own_components(config)
    load_strategy(config)
    CrawlScope(config)
    _check_parsing(config)
    check_settings(config)
    form_logins(config)
    if "WEBMINE_DAMPING" in config.chosen:
        from webmine.graph.options import require_damping

        require_damping(config["WEBMINE_DAMPING"])


def check_fields(config: Config) -> None:
    """Indexing comes after the crawl, which may be hours away."""
    if config["WEBMINE_FIELDS"] and config["WEBMINE_INDEX"]:
        from webmine.search.fields import OwnFields

        OwnFields(config["WEBMINE_FIELDS"])


def _check_parsing(config: Config) -> None:
    from webmine.language import language_model
    from webmine.parse.directives import RobotsOverride
    from webmine.parse.registry import Parsers

    Parsers(config)
    language_model(config["WEBMINE_LANGUAGE_MODEL"])
    RobotsOverride(config["WEBMINE_IGNORE_ROBOTS_META"])


def ready_to_log_in(db: CrawlDb, config: Config) -> Config:
    """Return the settings for a run that downloads, or refuse it if a secret is missing."""
    from webmine.handlers.logins import check_logins

    config = with_saved_login(db, config)
    check_logins(config)
    warn_of_missing_secrets(db, config)
    remember_login(db, config)
    return config


def plan_crawl(
    config: Config, sources: Sequence[str], *, needs_seeds: bool = True
) -> tuple[CrawlDb, Config, CrawlPlan]:
    db, config, seeds = open_for_crawl(config, sources, needs_seeds=needs_seeds)
    return db, config, queue_plan(db, seeds, new_batch(db, "crawl"))


def open_for_crawl(
    config: Config, sources: Sequence[str], *, needs_seeds: bool = True
) -> tuple[CrawlDb, Config, list[Seed]]:
    """With no seed *sources*, go on with the stored crawl and the settings that it had."""
    seeds = list(read_seeds(sources))
    if sources and not seeds:
        raise UsageError(f"{', '.join(sources)} holds no URL: write one on each line.")
    check_fields(config)
    if seeds or not needs_seeds:
        config = with_logins(config, seeds)
        check_config(config)
        db = open_database(config, create=True)
        config = with_crawl_defaults(db, config)
    else:
        if config["WEBMINE_CRAWL"].lower() not in crawl_names(config):
            raise UsageError(f"{_NO_SEEDS} (to a spider: -a seeds=URL).")
        db = open_database(config)
        if not has_seeds(db):
            raise WebmineError(
                f"{_NO_SEEDS}. Crawl {db.name!r} has none: if a spider of yours made it, run that."
            )
        config = with_saved_settings(db, config)
        check_config(config)
    config = ready_to_log_in(db, config)
    save_settings(db, config, afresh=bool(seeds) or not needs_seeds)
    return db, config, seeds


def queue_plan(db: CrawlDb, seeds: Sequence[Seed], batch: str) -> CrawlPlan:
    # What rounds of steps have left half done is finished first.
    replays = chain(
        waiting_visits(db, State.PARSED, None, Steps.UPDATE),
        waiting_visits(db, State.FETCHED, None, Steps.PARSE | Steps.UPDATE),
    )
    return CrawlPlan(QUEUE, seeds=seeds, replays=replays, batch=batch)


def plan_spider(config: Config, spider: str) -> tuple[CrawlDb, Config, CrawlPlan]:
    """Plan the run of an ordinary spider, whose requests are all that is fetched."""
    _check_parsing(config)
    db = open_database(config, create=True)
    remember_login(db, config)
    # Its order is that of its requests' priorities.
    config = config.replace(WEBMINE_STRATEGY="breadth", WEBMINE_TRAP_PAGES=0)
    return (
        db,
        config,
        CrawlPlan(FetchList.of_spider(spider), batch=new_batch(db, "crawl"), spider=spider),
    )


def with_logins(config: Config, seeds: Sequence[Seed]) -> Config:
    logins = {seed.url: seed.login for seed in seeds if seed.login}
    return config.replace(WEBMINE_BASIC_AUTH=config["WEBMINE_BASIC_AUTH"] | logins)
