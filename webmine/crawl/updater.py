"""Enters leads into the stored frontier. Every write here can be repeated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from webmine.config import Config
from webmine.crawl.outlinks import Outlink, OutlinkScorer
from webmine.frontier.crawl_scope import NOFOLLOW, CrawlScope
from webmine.frontier.outcome import HOST_REFUSALS, Failure
from webmine.frontier.queues import HostQueue
from webmine.frontier.strategies import load_strategy
from webmine.frontier.url_record import State, UrlRecord
from webmine.models import PackedLinks
from webmine.store import hosts, seeds
from webmine.store.database import CrawlDb
from webmine.store.links import read_pages
from webmine.store.urls import UrlUpdates, find_records, insert_records
from webmine.urls.normalize import HOST_ID_BYTES, host_of
from webmine.utils.iterables import batched

_TAKEN_OVER = (
    *("state", "reason", "detail", "key", "order", "depth", "score"),
    *("found_on", "via", "sitemap"),
)


@dataclass
class Enqueued:
    """What the event loop must learn after a write."""

    offers: list[tuple[UrlRecord, bool]] = field(default_factory=list)
    """Queued URLs of held hosts, and whether each is new in the queue."""
    other_hosts: bool = False


class FrontierUpdater:
    def __init__(self, db: CrawlDb, config: Config) -> None:
        self.strategy = load_strategy(config)
        self.scope = CrawlScope(config)
        self.outlinks = OutlinkScorer(self.strategy, self.scope)
        self.held: dict[bytes, HostQueue] = {}
        """The hosts whose queue this worker serves. The others are told through the store."""
        self.credits_fetched = False
        """Whether fetched pages go on collecting score, as in Nutch. It costs a write a link."""
        self.seed_count = 0
        self._db = db
        self.load_seeds()

    def load_seeds(self) -> None:
        if (count := seeds.count_seeds(self._db)) != self.seed_count:
            self.scope.add_seeds(seeds.seed_urls(self._db))
            self.seed_count = count

    def add_seeds(self, urls: Sequence[str]) -> None:
        seeds.add_seeds(self._db, urls)
        self.scope.add_seeds(urls)

    def enter(self, outlinks: Sequence[Outlink], enqueued: Enqueued) -> None:
        while outlinks:
            outlinks = self._enter(outlinks, enqueued)

    def enter_many(self, outlinks: Iterable[Outlink]) -> None:
        """For more URLs than memory should hold: even held hosts read them from the store."""
        for some in batched(outlinks, 2000):
            self.enter(some, enqueued := Enqueued())
            self._announce([record for record, _ in enqueued.offers])

    def tell(self, queued: Iterable[tuple[UrlRecord, bool]], enqueued: Enqueued) -> None:
        others = []
        for record, new in queued:
            if record.id[:HOST_ID_BYTES] in self.held:
                enqueued.offers.append((record, new))
            else:
                others.append(record)
        self._announce(others)
        enqueued.other_hosts |= bool(others)

    def _enter(self, outlinks: Sequence[Outlink], enqueued: Enqueued) -> list[Outlink]:
        """Return the links of fetched pages that have come nearer to a seed."""
        if self.strategy.uniform:
            self._start_clocks([outlink.record for outlink in outlinks])
        known = find_records(self._db, {outlink.record.id for outlink in outlinks})
        new = self._insert([outlink for outlink in outlinks if outlink.record.id not in known])
        known |= find_records(self._db, {e.record.id for e in outlinks} - known.keys() - new.keys())
        known |= new
        queued = {key: True for key, record in new.items() if record.state == State.QUEUED}
        changes, nearer = UrlUpdates(), {}
        shares: dict[bytes, dict[int, float]] = defaultdict(dict)
        for found, nofollow, source_id in outlinks:
            record = known[found.id]
            if nofollow or record is found:
                continue
            before = record.state, record.sort_key, record.depth
            if source_id is not None and self._collects(record):
                shares[record.id][source_id] = found.score
            self._merge(record, found, changes)
            if record.state == State.QUEUED and before != (
                record.state,
                record.sort_key,
                record.depth,
            ):
                queued.setdefault(record.id, before[0] != State.QUEUED)
            if record.depth < before[2] and record.visits:
                nearer[record.id] = record
        for key, paid in shares.items():
            changes.credit(key, paid, rekey=True)
            known[key].score += sum(paid.values())
            known[key].key = -known[key].score
            if known[key].state == State.QUEUED:
                queued.setdefault(key, False)
        changes.write(self._db)
        self.tell(((known[key], is_new) for key, is_new in queued.items()), enqueued)
        for record in known.values():
            unreached = record.reason == NOFOLLOW or (
                record.reason and record.url.startswith("file:")
            )
            self.outlinks.remember(record, reached=not unreached, waiting=self._collects(record))
        limited = self.scope.max_depth is not None
        return list(self._stored_leads(nearer)) if nearer and limited else []

    def _collects(self, record: UrlRecord) -> bool:
        return record.state == State.QUEUED or (
            self.credits_fetched and record.state != State.SKIPPED
        )

    def _insert(self, outlinks: Sequence[Outlink]) -> dict[bytes, UrlRecord]:
        first: dict[bytes, Outlink] = {}
        for outlink in outlinks:
            first.setdefault(outlink.record.id, outlink)
        for record, nofollow, _ in first.values():
            failure = self.scope.refusal(record)
            _judge(
                record, failure or (Failure(NOFOLLOW, "no link allows it") if nofollow else None)
            )
        source_ids = {
            key: outlink.source_id
            for key, outlink in first.items()
            if outlink.source_id is not None
        }
        taken = insert_records(self._db, (outlink.record for outlink in first.values()), source_ids)
        return {key: outlink.record for key, outlink in first.items() if key not in taken}

    def _merge(self, record: UrlRecord, found: UrlRecord, changes: UrlUpdates) -> None:
        """Let another way to a known URL improve its record."""
        if found.seed and (not record.seed or (found.given and not record.given)):
            record.seed, record.via = True, found.via
            changes.set(record.id, {"seed": True, "via": found.via})
        if record.state == State.SKIPPED and record.reason not in HOST_REFUSALS:
            failure = self.scope.refusal(found)
            if failure is None or record.reason == NOFOLLOW:
                _judge(found, failure)
                values = {name: getattr(found, name) for name in _TAKEN_OVER}
                for name, value in values.items():
                    setattr(record, name, value)
                changes.set(record.id, values, if_state=State.SKIPPED)
        nearer = found.depth < record.depth
        if nearer:
            record.depth = found.depth
            changes.lower(record.id, depth=found.depth)
        lowers = self.strategy.repeats == "lowest" or (nearer and self.strategy.repeats == "nearer")
        if lowers and record.state == State.QUEUED and found.key < record.key:
            record.key = found.key
            changes.lower(record.id, key=found.key)

    def _stored_leads(self, records: dict[bytes, UrlRecord]) -> Iterator[Outlink]:
        for page in read_pages(self._db, records, *PackedLinks._fields):
            record = records[page.pop("_id")]
            yield from self.outlinks.of_links(record, PackedLinks(**page), 0.0, credits=False)
        for record in records.values():
            if record.redirect_to and record.redirect_to.startswith(("http", "ftp:", "file:")):
                yield self.outlinks.of_redirect(record, record.redirect_to)

    def _start_clocks(self, records: Sequence[UrlRecord]) -> None:
        """A random key is a waiting time, counted from the last pick on its host."""
        ids = {record.id[:HOST_ID_BYTES] for record in records}
        clocks = hosts.clocks(self._db, others) if (others := ids - self.held.keys()) else {}
        clocks |= {key: self.held[key].clock for key in ids & self.held.keys()}
        for record in records:
            record.key += clocks.get(record.id[:HOST_ID_BYTES], 0.0)

    def _announce(self, records: Iterable[UrlRecord]) -> None:
        best: dict[str, float] = {}
        for record in records:
            host = host_of(record.url)
            best[host] = min(record.key, best.get(host, record.key))
        hosts.mark_pending(self._db, hosts.QUEUE, best)


def _judge(record: UrlRecord, failure: Failure | None) -> None:
    if failure:
        record.state, record.reason, record.detail = State.SKIPPED, failure.reason, failure.detail
