"""Brings the stored queue in line with the seeds, the clock and the settings of a new run."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from webmine.config import Config
from webmine.crawl.updater import Enqueued, FrontierUpdater
from webmine.frontier.crawl_scope import NOFOLLOW
from webmine.frontier.outcome import HOST_REFUSALS
from webmine.frontier.strategies import Source, checked_key
from webmine.frontier.url_record import State, UrlRecord
from webmine.models import Link
from webmine.store import hosts
from webmine.store.database import CrawlDb, Document
from webmine.store.links import read_pages
from webmine.store.urls import UrlUpdates, find_records, iter_records, move
from webmine.urls.normalize import url_id
from webmine.urls.robots import agent_names
from webmine.urls.seeds import Seed
from webmine.utils.iterables import batched

_HOST_RULES = ("ROBOTSTXT_OBEY", "WEBMINE_MAX_PAGES_PER_HOST", "WEBMINE_TRAP_PAGES")
_CENTURY_DAYS = 36_500
_QUEUED = {"state": State.QUEUED}
_REFUSED_BY_HOST = {"state": State.SKIPPED, "reason": {"$in": sorted(HOST_REFUSALS)}}


class Injector:
    def __init__(self, db: CrawlDb, config: Config, updater: FrontierUpdater) -> None:
        self._db = db
        self._config = config
        self._updater = updater
        self._judged_by = "", ""

    def inject(
        self, seeds: Iterable[Seed], *, overwrite: bool = False, update: bool = False
    ) -> tuple[int, int]:
        """Return how many seeds were new, and how many were known.

        A known URL keeps its values, unless *update* gives it the seed's, or *overwrite* does
        that and also queues it.
        """
        new = known = 0
        for some in batched(seeds, 2000):
            outlinks = [self._updater.outlinks.of_seed(seed) for seed in some]
            records = {outlink.record.id: outlink.record for outlink in outlinks}
            before = find_records(self._db, records)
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

    def queue_unfetched_batches(self) -> None:
        move(self._db, {"state": State.GENERATED}, _QUEUED)

    def queue_due(self, days_ahead: float = 0, *, in_rounds: bool = False) -> None:
        db = self._db
        move(db, {"bounced": True}, {"bounced": False})
        if self._config["WEBMINE_REFRESH"]:
            move(db, {"$or": [{"state": State.UPDATED}, _REFUSED_BY_HOST]}, _QUEUED)
            return
        then = datetime.now(UTC) + timedelta(days=min(days_ahead, _CENTURY_DAYS))
        due: Document = {"state": {"$in": [State.UPDATED, State.SKIPPED]}, "due": {"$lte": then}}
        if in_rounds:
            # Files are always due. Rounds would never end, so there they wait the usual time.
            wait = timedelta(min(self._config["WEBMINE_REVISIT_SECONDS"] / 86_400, _CENTURY_DAYS))
            recent = {"$gt": then - wait}
            due["$nor"] = [{"interval": 0, "fixed_interval": None, "fetched_at": recent}]
        move(db, due, _QUEUED)

    def unqueue_early(self) -> None:
        """Put back what a look ahead has queued and no batch has taken."""
        early = {"visits": {"$gt": 0}, "due": {"$gt": datetime.now(UTC)}}
        move(self._db, _QUEUED | early, {"state": State.UPDATED})

    def reconsider(self) -> None:
        """Judge skipped URLs anew if the seeds or the rules have changed."""
        self._updater.load_seeds()
        scope, config, noted = self._updater.scope, self._config, self._db.note("queue")
        rules = f"{scope.fingerprint} {self._updater.seed_count}"
        host_rules = repr([agent_names(config), *(config[name] for name in _HOST_RULES)])
        # Only once, or workers whose settings differ would undo each other's verdicts for ever.
        if (rules, host_rules) in (self._judged_by, (noted.get("rules"), noted.get("host_rules"))):
            self._judged_by = rules, host_rules
            return
        if noted.get("host_rules") != host_rules:
            move(self._db, _REFUSED_BY_HOST, _QUEUED | {"reason": None, "detail": None})
        skipped = {"state": State.SKIPPED, "reason": {"$nin": [NOFOLLOW, *HOST_REFUSALS]}}
        for records in iter_records(self._db, skipped) if noted.get("rules") != rules else ():
            changes = UrlUpdates()
            for record in records:
                if (failure := scope.refusal(record)) is None:
                    values = _QUEUED | {"reason": None, "detail": None}
                    changes.set(record.id, values, if_state=State.SKIPPED)
                elif failure != (record.reason, record.detail):
                    changes.set(record.id, failure._asdict(), if_state=State.SKIPPED)
            changes.write(self._db)
        self._db.set_note("queue", rules=rules, host_rules=host_rules)
        self._judged_by = rules, host_rules

    def reorder(self) -> None:
        """Give queued URLs new keys if the strategy has changed."""
        config = self._config
        order = [config["WEBMINE_STRATEGY"], config["WEBMINE_LANGUAGE"], config["WEBMINE_HINTS"]]
        noted = self._db.note("queue").get("order")
        if noted == order:
            return
        hosts.forget_keys(self._db)
        for records in iter_records(self._db, _QUEUED) if noted else ():
            confidences = self._confidences(records)
            changes = UrlUpdates()
            for record in records:
                confidence = confidences.get(record.found_on or "", float(record.seed))
                source = Source(record.found_on, record.depth, record.score, confidence)
                key = checked_key(self._updater.strategy, Link(record.url), source)
                changes.set(record.id, {"key": key})
            changes.write(self._db)
        self._db.set_note("queue", order=order)

    def _confidences(self, records: Iterable[UrlRecord]) -> dict[str, float]:
        if not (wanted := self._config["WEBMINE_LANGUAGE"]):
            return {}
        ids = {url_id(record.found_on) for record in records if record.found_on}
        pages = read_pages(self._db, ids, "url", "language", "language_confidence")
        return {p["url"]: p["language_confidence"] for p in pages if p["language"] == wanted}


def _seed_values(seed: Seed, record: UrlRecord, old: UrlRecord, overwrite: bool) -> Document:
    names = ("score", "interval", "fixed_interval")
    if overwrite:
        values = {name: getattr(record, name) for name in (*names, "key", "metadata")}
        return values | (_QUEUED if old.state == State.UPDATED else {})
    values = {name: getattr(seed, name) for name in names if getattr(seed, name) is not None}
    if "score" in values and old.state == State.QUEUED:
        values["key"] = record.key
    return values | ({"metadata": (old.metadata or {}) | seed.metadata} if seed.metadata else {})
