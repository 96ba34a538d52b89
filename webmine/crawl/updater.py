"""Enters out-links into the stored frontier. Every write here can be repeated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from webmine.config import Config
from webmine.crawl.outlinks import Outlink, OutlinkScorer
from webmine.frontier.crawl_scope import NOFOLLOW, TOO_DEEP, CrawlScope
from webmine.frontier.outcome import HOST_REFUSALS, TRAP, Failure, is_answered
from webmine.frontier.schedule import latest_moment
from webmine.frontier.strategies import load_strategy
from webmine.frontier.url_record import QUEUE, State, UrlRecord
from webmine.models import PackedLinks, SitemapEntry
from webmine.store import hosts, seeds
from webmine.store.batches import unfinished_crawls
from webmine.store.database import CrawlDb
from webmine.store.links import find_pages
from webmine.store.urls import UrlUpdates, find_record, find_records, insert_records
from webmine.store.workers import live_workers
from webmine.urls.normalize import HOST_ID_BYTES, SCHEMES, host_of, url_id
from webmine.utils.iterables import batched

# A crawl that is resumed does not ask again for what it has just fetched.
_STILL_THERE = timedelta(hours=1)
_TAKEN_OVER = (
    *("state", "reason", "detail", "key", "order", "depth", "score"),
    *("found_on", "via", "sitemap"),
)


@dataclass
class Enqueued:
    """What a write has added to the queues, for the frontier in memory."""

    records: list[tuple[UrlRecord, bool]] = field(default_factory=list)
    """Queued URLs of held hosts, and whether each is new in the queue."""
    out_of_scope: dict[bytes, Failure] = field(default_factory=dict)
    other_hosts: bool = False


class FrontierUpdater:
    """Inserts and improves the records of linked URLs (Nutch's updatedb)."""

    def __init__(self, db: CrawlDb, config: Config) -> None:
        self.strategy = load_strategy(config)
        self.scope = CrawlScope(config)
        self.scorer = OutlinkScorer(self.strategy, self.scope)
        self.credits_fetched = False
        """Whether fetched pages go on collecting score, as in Nutch. It costs a write a link."""
        self.seed_count = 0
        self._seeds_version: int | None = None
        self._db = db
        self._started = datetime.now(UTC)
        self._held: dict[bytes, float] = {}
        self.load_seeds()

    def hold(self, host: bytes, clock: float) -> None:
        """Report the host's new URLs in ``Enqueued``. Other hosts are marked in the store."""
        self._held[host] = clock

    def set_clocks(self, clocks: Mapping[bytes, float]) -> None:
        self._held |= {host: clocks[host] for host in clocks.keys() & self._held.keys()}

    def release(self, released: Iterable[bytes]) -> None:
        for host in released:
            self._held.pop(host, None)

    def forget(self) -> None:
        self._held.clear()
        self.scorer.forget()

    def out_of_scope(self, records: Iterable[UrlRecord]) -> dict[bytes, Failure]:
        """Check queued URLs again: the rules may have changed since they were queued."""
        rejected = [record for record in records if self.scope.rejection(record)]
        if rejected:
            self.load_seeds()  # Another worker may have just widened the scope.
        return {each.id: why for each in rejected if (why := self.scope.rejection(each))}

    def load_seeds(self) -> None:
        if (version := seeds.seeds_version(self._db)) != self._seeds_version:
            count = 0
            for some in batched(seeds.seed_urls(self._db)):
                self.scope.add_seeds(some)
                count += len(some)
            self._seeds_version, self.seed_count = version, count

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
            self._mark_pending([record for record, _ in enqueued.records])

    def enter_listed(self, sitemap: str, depth: int, listed: Sequence[SitemapEntry]) -> None:
        """Enter a sitemap's new URLs, and queue those that it says have changed."""
        self.enter_many(self.scorer.of_sitemap(sitemap, depth, listed))
        self._queue_modified(listed)

    def _queue_modified(self, listed: Iterable[SitemapEntry]) -> None:
        """Queue the pages that a sitemap says have changed since an earlier run fetched them."""
        normalize, now = self.scope.rules.normalize, datetime.now(UTC)
        modified = {
            url_id(normalize(each.url)): latest_moment(each.modified, now)
            for each in listed
            if each.modified and each.url.startswith(SCHEMES)
        }
        self._queue_older({key: moment for key, moment in modified.items() if moment <= now})

    def queue_originals(self, urls: Iterable[str]) -> None:
        """Queue the pages of which a copy has turned up at a new URL: they may have moved."""
        moments = dict.fromkeys(map(url_id, urls), self._started - _STILL_THERE)
        # By another worker's clock, what it has just fetched may be hours old.
        has_company = len(live_workers(self._db)) > 1
        self._queue_older(moments, unfinished_crawls(self._db) if has_company else ())

    def _queue_older(
        self, moments: Mapping[bytes, datetime], running: Collection[str] = ()
    ) -> None:
        """Queue each URL that was last fetched before its moment, and by an earlier run."""
        changes, queued = UrlUpdates(), []
        for record in find_records(self._db, moments).values():
            last = record.fetched_at if record.state == State.UPDATED else None
            if (
                last
                and last < min(self._started, moments[record.id])
                and record.batch not in running
            ):
                changes.set(record.id, {"state": State.QUEUED}, if_state=State.UPDATED)
                queued.append(record)
        changes.write(self._db)
        self._mark_pending(queued)

    def queue_again(self, source: UrlRecord, target: str, enqueued: Enqueued) -> None:
        """Queue a redirect's target if it gave no page in an earlier run."""
        via = [source.url] if source.stored else [*(source.via or ()), source.url]
        if target in via or not (record := find_record(self._db, url_id(target))):
            return
        state, last = record.state, record.fetched_at
        is_earlier = is_answered(record) and not (last and last >= self._started)
        # By `via`, the new page is held for as long as the old one's loss is.
        record.state, record.via = State.QUEUED, record.via if record.seed else via
        if record.stored or not is_earlier or self.scope.rejection(record):
            return
        changes = UrlUpdates()
        changes.set(record.id, {"state": record.state, "via": record.via}, if_state=state)
        changes.write(self._db)
        self.report([(record, True)], enqueued)

    def report(self, queued: Iterable[tuple[UrlRecord, bool]], enqueued: Enqueued) -> None:
        """Make newly queued URLs, and those with a better key, known to their hosts' holders."""
        held, others = [], []
        for record, new in queued:
            if record.id[:HOST_ID_BYTES] in self._held:
                held.append((record, new))
            else:
                others.append(record)
        self._mark_pending(others)
        enqueued.records += held
        enqueued.out_of_scope |= self.out_of_scope(record for record, new in held if not new)
        enqueued.other_hosts |= bool(others)

    def _enter(self, outlinks: Sequence[Outlink], enqueued: Enqueued) -> list[Outlink]:
        """Insert or update the linked URLs.

        Return the links of fetched pages that have come nearer to a seed, to be entered next.
        """
        if self.strategy.uniform:
            self._start_clocks([outlink.record for outlink in outlinks])
        ids = {outlink.record.id for outlink in outlinks}
        known = find_records(self._db, ids)
        new = self._insert([outlink for outlink in outlinks if outlink.record.id not in known])
        known |= find_records(self._db, ids - known.keys() - new.keys()) | new
        queued = {record.id: True for record in new.values() if record.state == State.QUEUED}
        changes, nearer = UrlUpdates(), {}
        shares: dict[bytes, dict[int, float]] = defaultdict(dict)
        for found, nofollow, source_id in outlinks:
            record = known[found.id]
            if nofollow or record is found:
                continue
            state, _, depth = before = record.state, record.sort_key, record.depth
            if source_id is not None and self._collects(record):
                shares[record.id][source_id] = found.score
            self._merge(record, found, changes)
            changed = before != (record.state, record.sort_key, record.depth)
            if changed and record.state == State.QUEUED:
                queued.setdefault(record.id, state != State.QUEUED)
            if record.depth < depth and record.visits:
                nearer[record.id] = record
        for record in map(known.__getitem__, shares):
            changes.credit(record.id, shares[record.id], rekey=True)
            record.score += sum(shares[record.id].values())
            record.key = -record.score
            if record.state == State.QUEUED:
                queued.setdefault(record.id, False)
        changes.write(self._db)
        self.report(((known[each], is_new) for each, is_new in queued.items()), enqueued)
        for record in known.values():
            reached = not record.reason or not (
                record.reason == NOFOLLOW or record.url.startswith("file:")
            )
            self.scorer.remember(record, reached=reached, waiting=self._collects(record))
        limited = self.scope.max_depth is not None
        return list(self._stored_outlinks(nearer)) if nearer and limited else []

    def _collects(self, record: UrlRecord) -> bool:
        """Whether links still add to the URL's score."""
        if self.credits_fetched:
            return record.state != State.SKIPPED
        return record.state == State.QUEUED

    def _insert(self, outlinks: Sequence[Outlink]) -> dict[bytes, UrlRecord]:
        first: dict[bytes, Outlink] = {}
        for outlink in outlinks:
            first.setdefault(outlink.record.id, outlink)
        for record, nofollow, _ in first.values():
            failure = self.scope.rejection(record)
            # A higher depth limit would queue the URL, though no link allows it.
            if nofollow and (not failure or failure.reason == TOO_DEEP):
                failure = self.scope.not_followed(record.url)
            _skip_for(record, failure)
        source_ids = {r.id: source for r, _, source in first.values() if source is not None}
        taken = insert_records(self._db, (outlink.record for outlink in first.values()), source_ids)
        return {record.id: record for record, _, _ in first.values() if record.id not in taken}

    def _merge(self, record: UrlRecord, found: UrlRecord, changes: UrlUpdates) -> None:
        """Let another way to a known URL improve its record."""
        if found.seed and (not record.seed or (found.given and not record.given)):
            record.seed, record.via = True, found.via
            changes.set(record.id, {"seed": True, "via": found.via})
        # Trap detection does not apply to a seed.
        is_refused = record.reason in HOST_REFUSALS and not (found.seed and record.reason == TRAP)
        if record.state == State.SKIPPED and not is_refused:
            failure = self.scope.rejection(found)
            if failure is None or record.reason == NOFOLLOW:
                _skip_for(found, failure)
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

    def _stored_outlinks(self, records: dict[bytes, UrlRecord]) -> Iterator[Outlink]:
        for page in find_pages(self._db, records, "links", "targets", "nofollow"):
            links = PackedLinks(page.links, page.targets, page.nofollow)
            yield from self.scorer.of_links(records[page.id], links, 0.0, credits=False)
        for record in records.values():
            if record.redirect_to and record.redirect_to.startswith(("http", "ftp:", "file:")):
                yield self.scorer.of_redirect(record, record.redirect_to)

    def _start_clocks(self, records: Sequence[UrlRecord]) -> None:
        """A random key is a waiting time, counted from the last pick on its host."""
        ids = {record.id[:HOST_ID_BYTES] for record in records}
        clocks = hosts.clocks(self._db, others) if (others := ids - self._held.keys()) else {}
        clocks |= {host: self._held[host] for host in ids & self._held.keys()}
        for record in records:
            record.key += clocks.get(record.id[:HOST_ID_BYTES], 0.0)

    def _mark_pending(self, records: Iterable[UrlRecord]) -> None:
        best: dict[str, float] = {}
        for record in records:
            host = host_of(record.url)
            best[host] = min(record.key, best.get(host, record.key))
        hosts.mark_pending(self._db, QUEUE, best)


def _skip_for(record: UrlRecord, failure: Failure | None) -> None:
    if failure:
        record.state, record.reason, record.detail = State.SKIPPED, failure.reason, failure.detail
