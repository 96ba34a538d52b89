"""The database thread, which keeps MongoDB's latency and outages off the event loop."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from webmine.config import Config
from webmine.crawl.crawl_store import CrawlStore, Renewal
from webmine.store.database import is_outage
from webmine.store.outages import retry_on_outage

_P = ParamSpec("_P")
_T = TypeVar("_T")


class DatabaseThread:
    """The thread that owns a ``CrawlStore``.

    Calls run, and their results arrive, in the order given. The frontier's queues rely on that.
    """

    def __init__(self, store: CrawlStore, config: Config) -> None:
        self._store = store
        self._config = config
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="webmine-store")
        self._lease_thread = ThreadPoolExecutor(1, thread_name_prefix="webmine-lease")
        self._outage: BaseException | None = None

    def call(
        self, method: Callable[Concatenate[CrawlStore, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> asyncio.Future[_T]:
        """Run a method of ``CrawlStore``. It is repeated after an outage."""
        job = partial(method, self._store, *args, **kwargs)
        return asyncio.get_running_loop().run_in_executor(self._thread, self._retry_on_outage, job)

    async def heartbeat(self, report: dict[str, object]) -> Renewal:
        """Renew the lease on its own thread, which no long write and no project's work holds up."""
        job = partial(self._store.renew_lease, report)
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._lease_thread, self._retry_on_outage, job)

    def _retry_on_outage(self, job: Callable[[], _T]) -> _T:
        if self._outage:
            raise self._outage
        try:
            return retry_on_outage(self._config, job)
        except Exception as error:
            # The jobs behind this one need not each wait for the server in turn.
            self._outage = error if is_outage(error) else None
            raise

    def close(self) -> None:
        for each in (self._thread, self._lease_thread):
            each.shutdown(wait=False, cancel_futures=True)
