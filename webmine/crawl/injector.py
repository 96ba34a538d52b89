"""Brings the stored queue in line with the seeds, the clock and the settings of a new run."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from webmine.config import Config
from webmine.crawl.updater import Enqueued, FrontierUpdater
from webmine.errors import UsageError, WebmineError
from webmine.frontier.crawl_scope import NOFOLLOW
from webmine.frontier.outcome import HOST_REFUSALS, REDIRECT, ROBOTS, SITEMAP, is_answered
from webmine.frontier.strategies import Source, checked_key
from webmine.frontier.url_record import NEXT_STEP, FetchList, State, UrlRecord
from webmine.language.codes import language_code
from webmine.models import Link
from webmine.store import hosts, urls
from webmine.store.changes import changes_since
from webmine.store.database import CrawlDb
from webmine.store.links import find_pages
from webmine.store.seeds import seed_urls
from webmine.store.urls import UrlUpdates, find_records
from webmine.store.workers import live_workers
from webmine.urls.normalize import url_id
from webmine.urls.robots import agent_names
from webmine.urls.seeds import Seed, parse_url
from webmine.utils.iterables import batched

logger = logging.getLogger(__name__)

CENTURY_DAYS = 36_500

_HOST_RULES = ("ROBOTSTXT_OBEY", "WEBMINE_MAX_PAGES_PER_HOST", "WEBMINE_TRAP_PAGES")
_NO_FAILURE = (None, REDIRECT, SITEMAP, "held")
_QUEUED = {"state": State.QUEUED}


class Injector:
    """Queues seeds and due URLs, and applies changed rules and strategies to the stored URLs."""

    def __init__(self, db: CrawlDb, config: Config, updater: FrontierUpdater) -> None:
        self._db = db
        self._config = config
        self._updater = updater
        self._checked_by = "", ""

    def inject(
        self, seeds: Iterable[Seed], *, overwrite: bool = False, update: bool = False
    ) -> tuple[int, int]:
        """Return how many seeds were new, and how many were known.

        A known URL keeps its values, unless *update* gives it the seed's, or *overwrite* does
        that and also queues it.
        """
        new = known = 0
        for some in batched(seeds, 2000):
            outlinks = [self._updater.scorer.of_seed(seed) for seed in some]
            records = {outlink.record.id: outlink.record for outlink in outlinks}
            before = find_records(self._db, records)
            if url_id("file:///") in records:
                logger.warning(
                    "The seed / is this machine's whole disk. If not meant, press Ctrl-C."
                )
            self._updater.add_seeds([record.url for record in records.values()])
            self._updater.enter(outlinks, Enqueued())
            changes = UrlUpdates()
            for seed, (record, _, _) in zip(some, outlinks, strict=True):
                old = before.get(record.id) if overwrite or update else None
                if old and (values := _seed_values(seed, record, old, overwrite)):
                    changes.set(record.id, values)
            changes.write(self._db)
            new, known = new + len(records) - len(before), known + len(before)
        return new, known

    def queue_now(self, texts: Iterable[str]) -> list[bytes]:
        """Queue URLs that the rules allow, then their redirects' targets. Return the ids."""
        outlinks = [self._updater.scorer.of_url(parse_url(text)) for text in texts]
        known = find_records(self._db, [each.record.id for each in outlinks])
        for record, *_ in outlinks:
            is_seed = record.id in known and known[record.id].seed
            if failure := self._updater.scope.rejection(known[record.id] if is_seed else record):
                raise UsageError(
                    f"{record.url} is {failure.reason} ({failure.detail}): "
                    "`webmine inject` makes it a seed, which also widens the crawl's scope."
                )
        # Entering a known URL as a link would lower its depth.
        self._updater.enter([each for each in outlinks if each.record.id not in known], Enqueued())
        targets = self._redirect_targets(known)
        changes, busy = UrlUpdates(), {each.fetch_list for each in live_workers(self._db)}
        for record in (known | targets).values():
            in_batch = FetchList.of_batch(record.batch or "")
            if record.state == in_batch.state and in_batch.name in busy:
                raise WebmineError(f"{record.url} is being fetched now: try again later.")
            if record.state in (State.FETCHED, State.PARSED):
                step = f"webmine {NEXT_STEP[State(record.state)]} {record.batch}"
                raise WebmineError(f"{record.url} waits in a batch: run `{step}` first.")
            changes.set(record.id, _QUEUED | {"redirect_retried": False}, if_state=record.state)
        changes.write(self._db)
        return [*(each.record.id for each in outlinks), *targets]

    def _redirect_targets(self, sources: dict[bytes, UrlRecord]) -> dict[bytes, UrlRecord]:
        """Return the URLs that these led to at their last fetch, where the rules allow them."""
        scope = self._updater.scope
        first = [each.redirect_to for each in sources.values() if each.redirect_to]
        hops = self._along_redirects(first, lambda e: is_answered(e) and not scope.rejection(e))
        return {each.id: each for each in hops if each.id not in sources}

    def _along_redirects(
        self, start: Iterable[str], is_wanted: Callable[[UrlRecord], bool]
    ) -> Iterator[UrlRecord]:
        """Yield the wanted records of these URLs and of where those redirect to, each once."""
        hops, seen = start, set[bytes]()
        while ids := set(map(url_id, hops)) - seen:
            seen |= ids
            records = list(filter(is_wanted, find_records(self._db, ids).values()))
            yield from records
            hops = [each.redirect_to for each in records if each.redirect_to]

    def queue_due(self, days_ahead: float = 0, *, in_rounds: bool = False) -> None:
        urls.reset_redirect_retries(self._db)
        if self._config["WEBMINE_REFRESH"]:
            urls.queue_all(self._db)
            return
        self._queue_for_freed_budget()
        then = datetime.now(UTC) + timedelta(days=min(days_ahead, CENTURY_DAYS))
        # Files are always due. Rounds would never end, so there they wait the usual time.
        wait = timedelta(min(self._config["WEBMINE_REVISIT_SECONDS"] / 86_400, CENTURY_DAYS))
        urls.queue_due(self._db, then, files_before=then - wait if in_rounds else None)

    def _queue_for_freed_budget(self) -> None:
        """A host whose pages have gone or moved has room for the URLs that its limit kept out."""
        if not (limit := self._config["WEBMINE_MAX_PAGES_PER_HOST"]):
            return
        # Finding those URLs reads all others, so it waits until a page has changed.
        now, _ = changes_since(self._db, None)
        if (state := repr((now.number, now.token, now.open))) == urls.budgets_checked(self._db):
            return
        for host in urls.hosts_over_budget(self._db):
            if hosts.count_pages(self._db, host) < limit:
                urls.queue_over_budget(self._db, host)
        urls.set_budgets_checked(self._db, state)

    def queue_failed_seeds(self) -> None:
        """Queue the seeds that gave no page, or what they redirect to: users fix those first."""
        for some in batched(seed_urls(self._db), 2000):
            changes = UrlUpdates()
            for record in self._along_redirects(some, lambda e: not e.stored or e.failures > 0):
                fetched = record.state == State.UPDATED and record.reason not in _NO_FAILURE
                if fetched or record.reason == ROBOTS:
                    changes.set(record.id, _QUEUED, if_state=record.state)
            changes.write(self._db)

    def recheck_skipped(self) -> None:
        """Check skipped URLs again if the seeds or the rules have changed."""
        self._updater.load_seeds()
        db, config, scope = self._db, self._config, self._updater.scope
        rules = f"{scope.signature} {self._updater.seed_count}"
        host_rules = repr([agent_names(config), *(config[name] for name in _HOST_RULES)])
        stored = urls.queue_rules(db)
        # Only once, or workers whose settings differ would undo each other's work for ever.
        if (rules, host_rules) not in (self._checked_by, stored):
            if stored[1] != host_rules:
                urls.queue_refused_by_hosts(db)
            if stored[0] != rules:
                self._recheck_scope()
            urls.set_queue_rules(db, rules, host_rules)
        self._checked_by = rules, host_rules

    def _recheck_scope(self) -> None:
        for records in urls.iter_skipped(self._db, besides=[NOFOLLOW, *HOST_REFUSALS]):
            changes = UrlUpdates()
            for record in records:
                if (failure := self._updater.scope.rejection(record)) is None:
                    changes.set(record.id, urls.QUEUED_AGAIN, if_state=State.SKIPPED)
                elif failure != (record.reason, record.detail):
                    changes.set(record.id, failure._asdict(), if_state=State.SKIPPED)
            changes.write(self._db)

    def reorder(self) -> None:
        """Give queued URLs new keys if the strategy has changed."""
        config = self._config
        order = [config["WEBMINE_STRATEGY"], config["WEBMINE_LANGUAGE"], config["WEBMINE_HINTS"]]
        if (stored := urls.queue_order(self._db)) == order:
            return
        # A strategy of the user's own may read the setting.
        if config["WEBMINE_HINTS"] and (name := order[0].lower()) != "language" and "." not in name:
            logger.warning("--hints has no effect without --strategy language.")
        hosts.forget_keys(self._db)
        for records in urls.iter_in_state(self._db, State.QUEUED) if stored else ():
            confidences = self._confidences(records)
            changes = UrlUpdates()
            for record in records:
                confidence = confidences.get(record.found_on or "", float(record.seed))
                source = Source(record.found_on, record.depth, record.score, confidence)
                key = checked_key(self._updater.strategy, Link(record.url), source)
                changes.set(record.id, {"key": key})
            changes.write(self._db)
        urls.set_queue_order(self._db, order)

    def _confidences(self, records: Iterable[UrlRecord]) -> dict[str, float]:
        if not (wanted := language_code(self._config["WEBMINE_LANGUAGE"] or "")):
            return {}
        ids = {url_id(record.found_on) for record in records if record.found_on}
        pages = find_pages(self._db, ids, "url", "language", "language_confidence")
        return {page.url: page.language_confidence for page in pages if page.language == wanted}


def _seed_values(seed: Seed, record: UrlRecord, old: UrlRecord, overwrite: bool) -> dict[str, Any]:
    names = ("score", "interval", "fixed_interval")
    if overwrite:
        values = {name: getattr(record, name) for name in (*names, "key", "metadata")}
        return values | (_QUEUED if old.state == State.UPDATED else {})
    values = {name: getattr(seed, name) for name in names if getattr(seed, name) is not None}
    if "score" in values and old.state == State.QUEUED:
        values["key"] = record.key
    return values | ({"metadata": (old.metadata or {}) | seed.metadata} if seed.metadata else {})
