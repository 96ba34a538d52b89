"""A spider's own requests, kept in the stored frontier."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import build_from_crawler, load_object

from webmine.config import Config
from webmine.crawl import engine
from webmine.crawl.cipher import Cipher
from webmine.crawl.control import RunControl
from webmine.crawl.cookies import SharedCookies
from webmine.crawl.crawl_store import CrawlStore, RequestWrite
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.open_visits import OpenVisits
from webmine.crawl.requests import FetchItem, Parent, page_url, server_of
from webmine.crawl.serialization import RequestSerializer
from webmine.crawl.unstored_requests import UnstoredRequests
from webmine.crawl.visit import Visit
from webmine.frontier.job import JobProgress
from webmine.frontier.outcome import Failure
from webmine.frontier.url_record import UrlRecord
from webmine.handlers.address_guard import AddressGuard
from webmine.urls.normalize import HOST_ID_BYTES, ID_BYTES, host_id, host_of

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler

logger = logging.getLogger(__name__)

_FLUSH_SECONDS = 0.01
_POLL_SECONDS = 0.05
_LARGEST_FLUSH = 1000
_REMEMBERED_REQUESTS = 200_000
_CAUSES_LOGGED = 20


class SpiderRequests:
    """The queue and duplicate filter for requests that a spider or a component yields.

    A request is done only when its page, its items and the requests that it led to are written.
    If some of those cannot be stored, it stays open until they have run, so that a run which is
    cut short leaves it to be sent again.
    """

    def __init__(
        self,
        crawler: Crawler,
        config: Config,
        control: RunControl,
        database: DatabaseThread,
        visits: OpenVisits,
    ) -> None:
        self.job: str | None = None
        """Without one, requests are kept in memory."""
        self.progress = JobProgress()
        self.unstored = UnstoredRequests()
        self.cookies = SharedCookies(crawler, database, lambda: self.cipher)
        self._crawler = crawler
        self._config = config
        self._control = control
        self._database = database
        self._visits = visits
        self._parents: WeakKeyDictionary[Request, Parent] = WeakKeyDictionary()
        self._parents_of_unstored: set[bytes] = set()
        self._seen: set[bytes] = set()
        self._drop_causes: set[str] = set()
        self._order = count(time.time_ns() // 1000)
        self._last_in_first_out = "Lifo" in str(crawler.settings["SCHEDULER_MEMORY_QUEUE"])
        self._records: list[UrlRecord] = []
        self._seeds: list[str] = []
        self._timer: asyncio.TimerHandle | None = None
        self._writing: set[asyncio.Task[None]] = set()

    @cached_property
    def cipher(self) -> Cipher:
        return Cipher.from_config(self._config)

    @cached_property
    def _serializer(self) -> RequestSerializer:
        assert self._crawler.spider
        return RequestSerializer(self._crawler.spider, self.cipher)

    @cached_property
    def _own_filter(self) -> BaseDupeFilter | None:
        """The project's duplicate filter, unless it is the one that the store stands in for."""
        kind: Callable[..., BaseDupeFilter] = load_object(
            self._crawler.settings["DUPEFILTER_CLASS"]
        )
        return None if kind is RFPDupeFilter else build_from_crawler(kind, self._crawler)

    async def open_filter(self) -> None:
        if self._own_filter is not None:
            await ensure_awaitable(self._own_filter.open())

    async def close_filter(self, reason: str) -> None:
        if self.job and self._own_filter is not None:
            await ensure_awaitable(self._own_filter.close(reason))

    @property
    def pending(self) -> bool:
        """Whether some request is not in the store."""
        return bool(self.unstored or self._records or self._writing)

    @property
    def in_memory(self) -> int:
        """How many requests cannot be stored, or wait for the next write."""
        return len(self._records) + len(self.unstored)

    def set_parent(self, request: Request, parent: Parent) -> None:
        self._parents[request] = parent

    def enqueue(self, request: Request, *, is_first: bool) -> bool:
        """Return False for a known duplicate. *is_first* says that nothing is downloaded yet."""
        stats, parent = self._crawler.stats, self._parents.pop(request, None)
        record_id = self._id_of(request, parent)
        if record_id is None:
            return False
        # Without the host's part, since a project's fingerprints may be the same on two hosts.
        if (fingerprint := record_id[HOST_ID_BYTES:]) in self._seen:
            stats.inc_value("dupefilter/filtered")
            return False
        if len(self._seen) > _REMEMBERED_REQUESTS and self.job:
            self._seen.clear()
        self._seen.add(fingerprint)
        stats.inc_value("scheduler/enqueued")
        if (sealed := self._seal(request)) is None:
            self.unstored.push(request, parent.id if parent else None)
            if parent:
                self._parents_of_unstored.add(parent.id)
            return True
        server, order = server_of(request.url), next(self._order)
        seed = parent.starts(server) if parent else is_first
        record = UrlRecord(record_id, server, seed=seed, request=sealed)
        record.key, record.order = (
            -request.priority,
            -order if self._last_in_first_out and not seed else order,
        )
        if parent and parent.held is not None:
            parent.held.append(record)
            return True
        self._records.append(record)
        if seed and (url := page_url(request)):
            self._seeds.append(url)
        if len(self._records) >= _LARGEST_FLUSH:
            self.flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self.flush)
        return True

    def flush(self, done: Visit | None = None) -> None:
        """Start writing the new requests, and with them that *done* is done."""
        if self._timer:
            self._timer.cancel()
        write = RequestWrite(self.cookies.take_unsaved(), self._records, self._seeds, done)
        self._records, self._seeds, self._timer = [], [], None
        if self.job and any(write):
            task = self._control.spawn(self._write(write))
            self._writing.add(task)
            task.add_done_callback(self._writing.discard)

    def restore(self, visit: Visit) -> Request | None:
        """Return None for a request that the spider's code no longer fits. It is dropped."""
        assert visit.record.request
        self._crawler.stats.inc_value("scheduler/dequeued")
        try:
            return self._serializer.loads(visit.record.request)
        except Exception as error:
            self._crawler.stats.inc_value("scheduler/unrestorable")
            if repr(error) not in self._drop_causes and len(self._drop_causes) < _CAUSES_LOGGED:
                self._drop_causes.add(repr(error))
                logger.error(
                    "A stored request to %s is dropped: %r. Others like it are only counted, in "
                    "the stat scheduler/unrestorable.",
                    *(visit.record.url, error),
                )
            self._visits.skip(visit, Failure("dropped"), keep_page=True)
            return None

    def release(self, parent: Parent) -> None:
        """Queue the requests that are held for their parent, though it is not done."""
        if parent.held is not None:
            self._records += parent.held
            parent.held = None
            self.flush()

    def finish(self, item: FetchItem) -> None:
        """Mark a request as done, now that its callback and its items have run."""
        if item.cancelled or self._control.is_cut_short:
            self._visits.abandon(item.visit)
        else:
            self._control.spawn(self._finish(item))

    async def _finish(self, item: FetchItem) -> None:
        # Failures are the run's, and are reported where they happen.
        mined = await asyncio.gather(*filter(None, [item.mining]), return_exceptions=True)
        done = all(each is True for each in mined) and not self._control.error
        held = item.parent.held if item.parent else None
        self._records += held or []
        if item.visit.record.id in self._parents_of_unstored:
            self._parents_of_unstored.remove(item.visit.record.id)
            self.flush()
            self._visits.set_aside(item.visit)
            done = await self._drain_unstored(item.visit.record.id) and done
        if self._records or held is not None:
            self.flush(item.visit if done and held is not None else None)
        await asyncio.gather(*self._writing, return_exceptions=True)
        if done and not self._control.error:
            self._visits.save(item.visit)
        else:
            self._visits.abandon(item.visit)

    async def _drain_unstored(self, ancestor: bytes) -> bool:
        """Wait until its requests in memory have run. Return False if the run stops first."""
        while not (self._control.error or engine.is_closing(self._crawler)):
            running = engine.requests_in_progress(self._crawler)
            if not self.unstored.has_descendants(ancestor, running):
                return True
            await asyncio.sleep(_POLL_SECONDS)
        return False

    async def _write(self, write: RequestWrite) -> None:
        opened = frozenset(AddressGuard.of(self._crawler).opened)
        enqueued, known = await self._database.call(CrawlStore.add_requests, write, opened)
        if known:
            self._crawler.stats.inc_value("dupefilter/filtered", known)
        self._control.note_new_work()
        self._visits.enqueue(enqueued)

    def _id_of(self, request: Request, parent: Parent | None) -> bytes | None:
        parts = [self._crawler.request_fingerprinter.fingerprint(request)]
        own_filter = self._own_filter
        unfiltered = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        if own_filter is not None and not unfiltered and own_filter.request_seen(request):
            assert self._crawler.spider
            own_filter.log(request, self._crawler.spider)
            return None
        may_repeat = unfiltered or own_filter is not None
        if may_repeat and parent:
            parent.yielded[parts[0]] += 1
            parts += [parent.id, parent.yielded[parts[0]].to_bytes(4)]
        elif may_repeat:
            parts.append(os.urandom(ID_BYTES))
        own = self.cipher.digest((self.job or "").encode(), *parts)[: ID_BYTES - HOST_ID_BYTES]
        return host_id(host_of(server_of(request.url))) + own

    def _seal(self, request: Request) -> bytes | None:
        if self.job is None:
            return None
        try:
            return self._serializer.dumps(request)
        except Exception as error:
            if not self._crawler.stats.get_value("scheduler/unserializable"):
                logger.warning(
                    "%s cannot be stored (%s). Such requests stay in memory, and a run that "
                    "resumes repeats them: use the spider's methods as callbacks, and plain "
                    "values in meta, cb_kwargs and attributes.",
                    *(request, error),
                )
            self._crawler.stats.inc_value("scheduler/unserializable")
            return None
