"""Brings the stored queue in line with the seeds, the clock and the settings of a new run."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from webmine.config import Config
from webmine.crawling.discovery import Discovery, News
from webmine.frontier.admission import NOFOLLOW
from webmine.frontier.entries import Entry, State
from webmine.frontier.outcomes import HOST_REFUSALS
from webmine.frontier.strategies import Source, checked_key
from webmine.records import Link
from webmine.store import hosts
from webmine.store.bulk import batched
from webmine.store.database import CrawlDb, Document
from webmine.store.frontier import Changes, find_entries, iter_entries, move
from webmine.store.links import read_pages
from webmine.urls.canonical import url_id
from webmine.urls.robots import agent_names
from webmine.urls.seeds import Seed

_HOST_RULES = ("ROBOTSTXT_OBEY", "WEBMINE_MAX_PAGES_PER_HOST", "WEBMINE_TRAP_PAGES")
_CENTURY_DAYS = 36_500
_QUEUED = {"state": State.QUEUED}
_REFUSED_BY_HOST = {"state": State.SKIPPED, "reason": {"$in": sorted(HOST_REFUSALS)}}


class Queueing:
    def __init__(self, db: CrawlDb, config: Config, discovery: Discovery) -> None:
        self._db = db
        self._config = config
        self._discovery = discovery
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
            leads = [self._discovery.leads.of_seed(seed) for seed in some]
            entries = {lead.entry.id: lead.entry for lead in leads}
            before = find_entries(self._db, entries)
            self._discovery.add_seeds([entry.url for entry in entries.values()])
            self._discovery.enter(leads, News())
            changes = Changes()
            for seed, (entry, _, _) in zip(some, leads, strict=True):
                old = before.get(entry.id) if overwrite or update else None
                if old and (values := _seed_values(seed, entry, old, overwrite)):
                    changes.set(entry.id, values)
            changes.write(self._db)
            new, known = new + len(entries) - len(before), known + len(before)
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
        self._discovery.load_seeds()
        admission, config, noted = self._discovery.admission, self._config, self._db.note("queue")
        rules = f"{admission.fingerprint} {self._discovery.seed_count}"
        host_rules = repr([agent_names(config), *(config[name] for name in _HOST_RULES)])
        # Only once, or workers whose settings differ would undo each other's verdicts for ever.
        if (rules, host_rules) in (self._judged_by, (noted.get("rules"), noted.get("host_rules"))):
            self._judged_by = rules, host_rules
            return
        if noted.get("host_rules") != host_rules:
            move(self._db, _REFUSED_BY_HOST, _QUEUED | {"reason": None, "detail": None})
        skipped = {"state": State.SKIPPED, "reason": {"$nin": [NOFOLLOW, *HOST_REFUSALS]}}
        for entries in iter_entries(self._db, skipped) if noted.get("rules") != rules else ():
            changes = Changes()
            for entry in entries:
                if (fault := admission.refusal(entry)) is None:
                    values = _QUEUED | {"reason": None, "detail": None}
                    changes.set(entry.id, values, if_state=State.SKIPPED)
                elif fault != (entry.reason, entry.detail):
                    changes.set(entry.id, fault._asdict(), if_state=State.SKIPPED)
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
        for entries in iter_entries(self._db, _QUEUED) if noted else ():
            confidences = self._confidences(entries)
            changes = Changes()
            for entry in entries:
                confidence = confidences.get(entry.found_on or "", float(entry.seed))
                source = Source(entry.found_on, entry.depth, entry.score, confidence)
                key = checked_key(self._discovery.strategy, Link(entry.url), source)
                changes.set(entry.id, {"key": key})
            changes.write(self._db)
        self._db.set_note("queue", order=order)

    def _confidences(self, entries: Iterable[Entry]) -> dict[str, float]:
        if not (wanted := self._config["WEBMINE_LANGUAGE"]):
            return {}
        ids = {url_id(entry.found_on) for entry in entries if entry.found_on}
        pages = read_pages(self._db, ids, "url", "language", "language_confidence")
        return {p["url"]: p["language_confidence"] for p in pages if p["language"] == wanted}


def _seed_values(seed: Seed, entry: Entry, old: Entry, overwrite: bool) -> Document:
    names = ("score", "interval", "fixed_interval")
    if overwrite:
        values = {name: getattr(entry, name) for name in (*names, "key", "metadata")}
        return values | (_QUEUED if old.state == State.UPDATED else {})
    values = {name: getattr(seed, name) for name in names if getattr(seed, name) is not None}
    if "score" in values and old.state == State.QUEUED:
        values["key"] = entry.key
    return values | ({"metadata": (old.metadata or {}) | seed.metadata} if seed.metadata else {})
