"""Ranks a crawl, and stores the scores."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Unpack

from webmine.config import Config
from webmine.errors import UsageError
from webmine.graph.backend import Job, Scored, score_in_memory
from webmine.graph.inversion import invert_links
from webmine.graph.options import (
    GraphOptions,
    LinkChoices,
    crawled_url,
    require_choice,
    require_counts,
    require_damping,
)
from webmine.store.database import CrawlDb
from webmine.store.descriptions import find_shared_descriptions
from webmine.store.jobs import crawl_job, run_job
from webmine.store.metadata import with_saved_graph_options
from webmine.store.outages import retry_on_outage
from webmine.store.ranks import (
    SCORES,
    Rank,
    RankedNode,
    last_favourites,
    last_settings,
    replace_ranks,
    scan_ranks,
    set_favourites,
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class GraphRanking:
    """The result of ranking a graph: its size and its best nodes."""

    level: str
    nodes: int
    edges: int
    top: list[Rank]
    warnings: list[str]
    stored: bool


@crawl_job("ranking")
def rank_crawl(db: CrawlDb, config: Config) -> GraphRanking:
    """Bring a crawl's in-links, ranks and shared descriptions up to date, as the indexes need."""
    find_shared_descriptions(db)
    invert_links(db, config)
    return rank(db, config)


@crawl_job("ranking")
def rerank_crawl(db: CrawlDb, config: Config) -> GraphRanking:
    """As ``rank_crawl``, but with the options of the stored ranks, unless *config* has others."""
    find_shared_descriptions(db)
    invert_links(db, config)
    config = Config(last_settings(db) | config.chosen)
    if favourites := last_favourites(db):
        with suppress(UsageError):  # None of them is left in the graph.
            return rank(db, config, personalize=favourites)
    if favourites is not None:
        logger.warning("The ranks are no longer personalised: run `webmine rank --personalize`.")
    return rank(db, config)


def rank(
    db: CrawlDb,
    config: Config,
    *,
    level: str = "page",
    top: int = 20,
    by: str = "pagerank",
    damping: float | None = None,
    personalize: Iterable[str] = (),
    store: bool = True,
    feed_frontier: bool = False,
    engine: str | None = None,
    master: str | None = None,
    **choices: Unpack[LinkChoices],
) -> GraphRanking:
    """Score every node, and return the *top* ones (0: all). Only pages' scores are stored.

    *feed_frontier* also ranks the unfetched targets, and makes PageRank each URL's score.
    """
    config = with_saved_graph_options(db, config)
    options = GraphOptions.of(config, level, **choices)
    if feed_frontier:
        if level != "page" or not store:
            raise UsageError(
                "The frontier takes the stored ranks of pages: drop --level and --no-store."
            )
        options = replace(options, unfetched=True)
    damping = config["WEBMINE_DAMPING"] if damping is None else damping
    require_damping(damping)
    require_counts(top=top)
    require_choice("score", by, SCORES)
    engine = engine or ("spark" if master else config["WEBMINE_RANK_ENGINE"])
    require_choice("engine", engine, ("igraph", "spark"))
    if master:
        config = config.replace(WEBMINE_SPARK_MASTER=master)
    favourites = [personalize] if isinstance(personalize, str) else list(personalize)

    score = score_in_memory
    if engine == "spark":
        from webmine.graph.spark import score_on_spark

        score = score_on_spark
    store = store and level == "page"

    def run() -> GraphRanking:
        job = Job(options, damping, [crawled_url(db, url) for url in favourites])
        with score(db, config, job) as scored:
            if store:
                _store(db, job, scored)
            best = scored.top(by, top)
        if feed_frontier:
            _feed_frontier(db, scored.nodes)
        return GraphRanking(level, scored.nodes, scored.edges, best, scored.warnings, store)

    # What stores nothing needs no lock, and so no right to write.
    return run_job(db, config, "ranking", run) if store else retry_on_outage(config, run)


def _store(db: CrawlDb, job: Job, scored: Scored) -> None:
    replace_ranks(
        db,
        _with_aliases(scored),
        nodes=scored.nodes,
        edges=scored.edges,
        max_pagerank=max((rank.pagerank for rank in scored.top("pagerank", 1)), default=0.0),
        options=asdict(job.options),
        damping=job.damping,
        personalized=bool(job.favourites),
        warnings=scored.warnings,
    )
    if job.favourites:
        set_favourites(db, job.favourites)


def _with_aliases(scored: Scored) -> Iterator[RankedNode]:
    aliases = scored.folding.aliases_by_end()
    for node_id, node_rank in scored.pages():
        yield RankedNode(node_id, node_rank, aliases.get(node_id, ()))


def _feed_frontier(db: CrawlDb, nodes: int) -> None:
    from webmine.store.urls import set_scores

    # Seeds start at 1, so the mean score must be 1 too.
    ranks = chain.from_iterable(scan_ranks(db))
    set_scores(db, ((each.id, each.pagerank * nodes) for each in ranks))
