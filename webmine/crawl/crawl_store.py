"""Everything that a worker does in MongoDB, behind one object."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from webmine.config import Config
from webmine.crawl import replay
from webmine.crawl.injector import Injector
from webmine.crawl.leases import HostLeases, LeaseUpdate
from webmine.crawl.loss_guard import find_losses
from webmine.crawl.trap_review import TrapReview
from webmine.crawl.updater import Enqueued, FrontierUpdater
from webmine.crawl.visit import Steps, Visit
from webmine.crawl.writer import VisitWriter
from webmine.dedup.online import mark_duplicates
from webmine.errors import WebmineError
from webmine.frontier.host_queue import HostState
from webmine.frontier.losses import Loss
from webmine.frontier.outcome import Failure
from webmine.frontier.url_record import FetchList, State, UrlRecord
from webmine.models import Fetch, Page, SitemapEntry
from webmine.store import hosts, leases, losses, metadata, requests, urls
from webmine.store.batches import is_import
from webmine.store.database import CrawlDb
from webmine.store.seeds import seed_ids_of_host, share_address_kinds
from webmine.store.workers import live_workers
from webmine.urls.normalize import HOST_ID_BYTES, host_id, host_of, origin_of, url_id
from webmine.urls.seeds import Seed
from webmine.utils.terminal import counted

logger = logging.getLogger(__name__)


class Renewal(NamedTuple):
    """A worker's lease, and until when it surely holds: -inf if it is lost."""

    worker: str
    trusted_until: float


class HeadRequest(NamedTuple):
    """A request for the first *limit* URLs of a host, with what the frontier knows of it."""

    host: bytes
    limit: int
    size: int
    clock: float


class StoredHead(NamedTuple):
    """The first URLs of a host's stored queue. *size* is exact only for the random strategy."""

    records: list[UrlRecord]
    size: int
    out_of_scope: dict[bytes, Failure]


class RequestWrite(NamedTuple):
    """What a spider has added to its job, in the order in which it is written."""

    cookies: Mapping[bytes, bytes]
    records: Sequence[UrlRecord]
    seeds: Sequence[str]
    done: Visit | None


class CrawlStore:
    """A worker's database work. It runs on the database thread, as do users' filters and strategy.

    Its methods take and return plain values, and each may be repeated after an outage.
    """

    _leases: HostLeases

    def __init__(self, db: CrawlDb, config: Config) -> None:
        self._db = db
        self._config = config
        self._updater = FrontierUpdater(db, config)
        self._writer = VisitWriter(db, config, self._updater)
        self._injector = Injector(db, config, self._updater)
        self._traps = TrapReview(db, config)
        self._job: requests.SpiderJob | None = None
        self._shared_addresses: set[str] = set()

    def join(self, fetch_list: FetchList, worker_id: str) -> Renewal:
        self._leases = HostLeases(self._db, self._config, fetch_list, worker_id)
        return self._renewal()

    def open_job(self, spider: str, key_id: str) -> tuple[str, bool]:
        """Fetch the requests of the spider's job too. Return its name, and whether it resumes."""
        job = requests.current_job(self._db, spider, key_id)
        if self._config["WEBMINE_REFRESH"] and self._leases.worker.first:
            requests.end_job(self._db, job)
            job = requests.current_job(self._db, spider, key_id)
        if job.key_id != key_id:
            raise WebmineError(
                f"The stored requests of spider {spider!r} were encrypted with another key: give "
                "all its workers one WEBMINE_SECRET_KEY, or start afresh with WEBMINE_REFRESH=1."
            )
        if queued := requests.count_requests(self._db, job.name):
            logger.info("Resuming spider %r, with %d requests queued.", spider, queued)
        self._job = job
        self._leases.fetch_list = replace(self._leases.fetch_list, job=job.name)
        return job.name, queued > 0

    def end_job(self, resumes: Callable[[set[bytes]], bool]) -> None:
        """Forget the job's requests, unless another worker is still at it or it *resumes*.

        That is asked with the hosts that still have queued requests.
        """
        if not self._job or any(
            w.fetch_list == self._leases.fetch_list.name for w in live_workers(self._db)
        ):
            return
        left = counted(queued := requests.count_requests(self._db, self._job.name), "request")
        if resumes(requests.queued_hosts(self._db, self._job.name)):
            logger.warning("The next run resumes, with %s. WEBMINE_REFRESH=1 starts afresh.", left)
            return
        if queued:
            logger.warning("The job ends with %s unsent. The next run starts afresh.", left)
        requests.end_job(self._db, self._job)

    def add_requests(self, write: RequestWrite, opened: frozenset[str]) -> tuple[Enqueued, int]:
        """Queue a spider's requests. Return also how many the job had seen before."""
        assert self._job
        cookies, records, seeds, done = write
        fetch_list, enqueued = self._leases.fetch_list, Enqueued()
        self._share_new_addresses(opened)
        requests.save_cookies(self._db, self._job.name, cookies)
        if seeds and fetch_list.continuous:
            self._updater.add_seeds(seeds)
        known = requests.insert_requests(self._db, self._job.name, records)
        if done and self._leases.holds(done.host_id, done.token):
            requests.close_requests(self._db, {done.record.id: done.token})
        others: dict[str, float] = {}
        for record in (each for each in records if each.id not in known):
            if self._leases.holds(record.id[:HOST_ID_BYTES]):
                enqueued.records.append((record, True))
            else:
                host = host_of(record.url)
                others[host] = min(record.key, others.get(host, record.key))
        hosts.mark_pending(self._db, fetch_list, others)
        enqueued.other_hosts = bool(others)
        return enqueued, len(known)

    def cookies_since(self, moment: datetime | None) -> Sequence[requests.StoredCookie]:
        return requests.cookies_since(self._db, self._job.name, moment) if self._job else ()

    def rejoin(self, worker_id: str) -> Renewal:
        """Join as a new worker, trusting nothing that was known before."""
        self._leases.start_over(worker_id)
        self._updater.forget()
        return self._renewal()

    def leave(self) -> bool:
        """Return whether this was the last worker."""
        return self._leases.worker.leave()

    def renew_lease(self, report: dict[str, object]) -> Renewal:
        """The one method that another thread calls. It touches only the ``WorkerLease``."""
        worker = self._leases.worker
        worker.renew(**report)
        return Renewal(worker.id, worker.trusted_until)

    def _renewal(self) -> Renewal:
        return Renewal(self._leases.worker.id, self._leases.worker.trusted_until)

    def prepare_queue(self, seeds: Sequence[Seed]) -> None:
        # A running worker of any queue would go back to the hosts that it has parked.
        if self._leases.worker.alone:
            hosts.unpark(self._db)
        if self._leases.fetch_list.continuous:
            self._injector.inject(seeds, update=True)
            # A worker that joins must not queue again what the others have just done.
            if self._leases.worker.first:
                urls.queue_generated(self._db)
                self._injector.queue_due()
                self._injector.queue_failed_seeds()
                self._injector.recheck_skipped()
                self._injector.reorder()
        hosts.mark_all_pending(self._db, self._leases.fetch_list)

    def find_work(self) -> bool:
        """Look once more before the end. A seed's redirect may have widened the scope."""
        if self._leases.fetch_list.continuous:
            self._injector.recheck_skipped()
            self._traps.queue_cleared()
        elif not self._job:
            return False
        return self._leases.find_work()

    def change_fetch_list(self, fetch_list: FetchList) -> None:
        self._leases.change_fetch_list(replace(fetch_list, job=self._leases.fetch_list.job))

    def sync_leases(
        self,
        released: Mapping[bytes, HostState],
        saved: Mapping[bytes, HostState],
        avoided: Collection[bytes],
        budget: int | None,
    ) -> LeaseUpdate:
        """*budget* is this worker's share of the page limit so far, if there is a limit."""
        self._updater.release(released)
        self._traps.note(released)
        update = self._leases.sync(released, saved, avoided, budget, self._writer.new_pages)
        self._updater.load_seeds()
        return update

    def release(self, states: Mapping[bytes, HostState | None]) -> None:
        self._updater.release(states)
        self._leases.release(states)

    def join_groups(self, groups: Mapping[bytes, str]) -> dict[str, leases.HostGroup]:
        return leases.join_groups(self._db, self._leases.worker, groups)

    def share_addresses(self, opened: Collection[str]) -> set[str]:
        """Publish the kinds of private address that seeds were on, and return all workers'."""
        self._shared_addresses = set(share_address_kinds(self._db, opened))
        return set(self._shared_addresses)

    def queue_heads(self, requests: Iterable[HeadRequest]) -> list[StoredHead]:
        fetch_list, updater, heads = self._leases.fetch_list, self._updater, []
        for host, limit, known_size, clock in requests:
            if fetch_list.continuous and self._leases.holds(host):
                updater.hold(host, clock)
            records = urls.queue_head(self._db, host, fetch_list, limit)
            size = len(records)
            if updater.strategy.uniform and known_size < size == limit:
                size = urls.count_listed(self._db, fetch_list, host)
            heads.append(
                StoredHead(records, size, updater.out_of_scope(r for r in records if not r.request))
            )
        return heads

    def write(
        self, visits: Sequence[Visit], clocks: Mapping[bytes, float], opened: frozenset[str]
    ) -> tuple[list[Visit], Enqueued]:
        """Return the visits that were written: all but those whose host's lease is lost."""
        if any(visit.token for visit in visits):
            worker = self._leases.worker
            if time.monotonic() >= worker.trusted_until and not worker.renew():
                return [], Enqueued()
            visits = [v for v in visits if not v.token or self._leases.holds(v.host_id, v.token)]
        self._share_new_addresses(opened)
        self._updater.set_clocks(clocks)
        enqueued = self._writer.write([visit for visit in visits if not visit.record.request])
        requests.close_requests(
            self._db, {v.record.id: v.token for v in visits if v.record.request}
        )
        self._add_redirects_to_batch(visits, enqueued)
        self._queue_originals(visits)
        return list(visits), enqueued

    def _queue_originals(self, visits: Sequence[Visit]) -> None:
        new = (each.page for each in visits if each.token and not each.record.stored)
        copies = ((page.url, page.duplicate_of) for page in new if page and page.duplicate_of)
        # Another query alone is another view of a page that is still there.
        originals = {old for url, old in copies if url.partition("?")[0] != old.partition("?")[0]}
        if originals and self._leases.fetch_list.continuous and self._leases.fetch_list.state:
            self._updater.queue_originals(originals)

    def _share_new_addresses(self, opened: frozenset[str]) -> None:
        if opened - self._shared_addresses:
            self.share_addresses(opened)

    def _add_redirects_to_batch(self, visits: Sequence[Visit], enqueued: Enqueued) -> None:
        """A batch that is updated as it is fetched, as by ``refresh``, follows its redirects."""
        closed = (visit for visit in visits if visit.token and Steps.UPDATE in visit.steps)
        ids = [url_id(target) for visit in closed if (target := visit.outcome.location)]
        if ids and (batch := self._leases.fetch_list.batch):
            urls.add_to_batch(self._db, ids, batch)
            found = urls.find_records(self._db, ids).values()
            keys = {host_of(each.url): each.key for each in found if each.state == State.GENERATED}
            hosts.mark_pending(self._db, self._leases.fetch_list, keys)
            enqueued.other_hosts = True

    def add_sitemaps(self, robots_url: str, sitemaps: Sequence[SitemapEntry]) -> Enqueued:
        updater, enqueued = self._updater, Enqueued()
        # A sitemap says nothing of how far from a seed its URLs are.
        if updater.scope.max_depth is None:
            updater.enter(list(updater.scorer.of_sitemap(robots_url, 1, sitemaps)), enqueued)
        return enqueued

    def add_listed(self, url: str, depth: int, listed: Sequence[SitemapEntry]) -> Enqueued:
        """Queue what the sitemap at *url* lists."""
        self._updater.enter_listed(url, depth, listed)
        return Enqueued(other_hosts=True)

    def find_losses(self, pages: Sequence[tuple[UrlRecord, Page]]) -> list[Loss | None]:
        return find_losses(self._db, pages)

    def sample_pages(self, origin: str, size: int) -> list[str]:
        """Return URLs of some stored pages of an origin, which this run's rules allow."""
        ids = losses.sample_pages(self._db, host_id(host_of(f"{origin}/")), size)
        records = urls.find_records(self._db, ids).values()
        allowed = (each.url for each in records if not self._updater.scope.rejection(each))
        return [url for url in allowed if origin_of(url) == origin]

    def has_imported_seed(self, host: bytes) -> bool:
        """Whether the user has given a seed on the host, and it has only come from an archive."""
        records = (urls.find_record(self._db, each) for each in seed_ids_of_host(self._db, host))
        batches = (record.batch for record in records if record and record.given)
        return any(batch and is_import(self._db, batch) for batch in batches)

    def add_authenticated_origin(self, origin: str) -> None:
        metadata.add_authenticated_origin(self._db, origin)

    def mark_duplicates(self, pages: Sequence[tuple[str, bytes | None]]) -> list[str | None]:
        return mark_duplicates(self._db, self._config, pages)

    def records_for(self, urls: Sequence[str]) -> list[UrlRecord]:
        return replay.records_for(self._db, urls)

    def archived_visits(self, fetches: Sequence[Fetch]) -> list[Visit]:
        return replay.archived_visits(self._db, fetches)
