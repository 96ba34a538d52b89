"""What follows the last page: held losses and the seeds, then duplicates, ranks and the index."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING

from webmine import settings
from webmine.config import Config
from webmine.crawl.loss_guard import Verdict, accept_unlinked, judge_losses, loss_error
from webmine.crawl.stats import CrawlStats
from webmine.dedup.recluster import recluster_changed
from webmine.errors import WebmineError
from webmine.frontier.outcome import LOGIN, REDIRECT, SITEMAP, Failure
from webmine.frontier.politeness import RETRY_AFTER
from webmine.frontier.url_record import QUEUE, State
from webmine.store import batches
from webmine.store.changes import changes_since
from webmine.store.database import CrawlDb
from webmine.store.hosts import parked_reason
from webmine.store.jobs import crawl_job
from webmine.store.metadata import ranked_state, set_ranked_state
from webmine.store.outages import retry_on_outage
from webmine.store.seeds import seed_urls
from webmine.store.stats import estimate_pages
from webmine.store.urls import find_record
from webmine.urls.cms_rules import LOGIN_PAGE
from webmine.urls.normalize import url_id
from webmine.urls.rules import UrlRules
from webmine.utils.terminal import counted, live_line

if TYPE_CHECKING:
    from webmine.crawl.worker import CrawlWorker

logger = logging.getLogger("webmine.progress")

_SEEDS_JUDGED = 1000
_HOPS_FOLLOWED = 25
_ADVICE = {
    LOGIN: "Check the credentials",
    RETRY_AFTER: "Wait for that long",
    "pipeline-error": "Check your pipelines",
    "proxy": "Check the proxy",
}


@dataclass(frozen=True)
class Summary:
    """The result of a run."""

    db: CrawlDb
    stats: CrawlStats
    seconds: float
    limit_reached: bool
    indexed: int | None
    """Pages in the search index, if this run brought it up to date."""
    error: WebmineError | None = None
    """Why the run counts as failed, although it was completed."""
    finished: bool = True
    """False where another worker is left to rank and index."""


def postprocess(worker: CrawlWorker, *, unless_unchanged: bool = False) -> Summary:
    """Of several workers, the last to leave does the finishing."""
    return retry_on_outage(worker.config, lambda: _postprocess(worker, unless_unchanged))


def _postprocess(worker: CrawlWorker, unless_unchanged: bool) -> Summary:
    db, config, plan, stats = worker.db, worker.config, worker.plan, worker.visits.stats
    seconds, indexed = time.monotonic() - stats.started, None
    if plan.batch:
        batches.close_batch(db, plan.batch, stats.answers)
    last = worker.was_last or not plan.fetch_list
    verdict = _judge(worker, seconds) if last else Verdict(0, [])
    error: WebmineError | None = loss_error(verdict.kept, config) if verdict.kept else None
    if worker.closed_in_error and not error:
        error = WebmineError(f"The spider closed in an error ({worker.close_reason}): see its log.")
    if plan.fetch_list is QUEUE and not (error or stats.successes):
        normalize = UrlRules(config).normalize
        given = [normalize(seed.url) for seed in plan.seeds[:_SEEDS_JUDGED]]
        error = seed_error(db, given)
        # Accepted losses are applied as they arrive, and the index must follow them too.
        if error and not (verdict.applied or config["WEBMINE_ACCEPT_LOSSES"]):
            raise error
    if last:
        if plan.fetch_list is QUEUE and worker.close_reason == "finished":
            batches.finish_rounds(db, batches.unfinished_rounds(db))
        if stats.changed or verdict.applied or not unless_unchanged:
            indexed = finish(db, config, changed=bool(stats.changed or verdict.applied))
    else:
        logger.info("Other workers are still running. The last to end ranks and indexes.")
    return Summary(db, stats, seconds, worker.feeder.limit_reached, indexed, error, last)


def _judge(worker: CrawlWorker, seconds: float) -> Verdict:
    db, config, plan = worker.db, worker.config, worker.plan
    accepts_unlinked = config["WEBMINE_ACCEPT_LOSSES"] and not plan.follows_links
    unlinked = accept_unlinked(db, config, plan.batch) if accepts_unlinked else 0
    rounds = batches.unfinished_rounds(db) if plan.fetch_list is QUEUE else []
    applied, kept = judge_losses(db, config, datetime.now(UTC) - timedelta(seconds=seconds), rounds)
    return Verdict(unlinked + applied, kept)


@crawl_job("finishing")
def finish(db: CrawlDb, config: Config, *, changed: bool = True) -> int | None:
    """Return how many pages the index holds, unless WEBMINE_INDEX is off.

    Where no URL has *changed* in this run, and no page since the last ranking, the ranks stay.
    """
    from webmine.crawl.scrapy_settings import parse_options

    if changed:
        # Loading SciPy takes 0.3 s, which passes while the reclustering waits for MongoDB.
        Thread(target=import_module, args=["scipy.sparse.csgraph"]).start()
    if parse_options(config).sketch:
        recluster_changed(db, config)
    from webmine import graph

    indexes = config["WEBMINE_INDEX"]
    work = "Ranking and indexing" if indexes else "Ranking"
    logger.info("%s %s.", work, counted(estimate_pages(db), "page"))
    try:
        # Only the index needs the anchor texts of in-links.
        if changed or ranked_state(db) != _state(db, config):
            (graph.rank_crawl if indexes else graph.rank)(db, config)
            set_ranked_state(db, _state(db, config))
    except WebmineError as error:
        logger.warning("The pages are not ranked: %s", error)
    if not indexes:
        return None
    from webmine.search import index_crawl

    with live_line() as show:
        summary = index_crawl(
            db, config, progress=lambda n: show(f"Indexing: {n:,} pages"), by_feed=True
        )
    return summary.indexed


def _state(db: CrawlDb, config: Config) -> str:
    chosen = [config[name] for name in (*settings.graph.__annotations__, "WEBMINE_INDEX")]
    return repr((changes_since(db, None)[0], chosen))


def seed_error(db: CrawlDb, urls: Sequence[str] = ()) -> WebmineError | None:
    """Return an error if none of these seeds, by default the crawl's, gave a page."""
    failures, reasons = [], set()
    for url in urls or seed_urls(db, _SEEDS_JUDGED):
        if (failure := _failure_of(db, url)) is None:
            return None
        failures.append(f"{url} ({': '.join(filter(None, failure))})")
        is_login = failure.detail.startswith(("HTTP 401", LOGIN_PAGE))
        reasons.add(LOGIN if is_login else failure.reason)
    more = f" and {len(failures) - 3:,} more" if len(failures) > 3 else ""
    if not failures:
        return None
    reason = reasons.pop() if len(reasons) == 1 else ""
    verb = "stored" if reason == "pipeline-error" else "fetched"
    return WebmineError(
        f"No seed could be {verb}: {'; '.join(failures[:3])}{more}. "
        f"{_ADVICE.get(reason, 'Check the address')}, then run the command again."
    )


def _failure_of(db: CrawlDb, url: str) -> Failure | None:
    """Return why the URL, or what it redirects to, gave no page."""
    for _ in range(_HOPS_FOLLOWED):
        if (record := find_record(db, url_id(url))) is None:
            return None
        reason, detail = record.reason, record.detail
        if record.state == State.QUEUED:
            reason, detail = parked_reason(db, url) or (None, None)
        if reason != REDIRECT:
            break
        url = record.redirect_to or url
    return Failure(reason, detail or "") if reason and reason != SITEMAP else None
