"""The database thread, which keeps MongoDB's latency and outages off the event loop."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from webmine import servers
from webmine.config import Config
from webmine.crawl.crawl_store import CrawlStore, Renewal
from webmine.store.database import is_outage

logger = logging.getLogger(__name__)

_P = ParamSpec("_P")
_T = TypeVar("_T")

# Long enough for a replica set to elect a new primary.
OUTAGE_SECONDS = 25


class DatabaseThread:
    """The thread that owns a ``CrawlStore``.

    Calls run, and their results arrive, in the order given. The frontier's queues rely on that.
    """

    def __init__(self, store: CrawlStore, config: Config) -> None:
        self._store = store
        self._config = config
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="webmine-store")
        self._outage: BaseException | None = None

    def call(
        self, method: Callable[Concatenate[CrawlStore, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> asyncio.Future[_T]:
        """Run a method of ``CrawlStore``. It is repeated after an outage."""
        job = partial(method, self._store, *args, **kwargs)
        return asyncio.get_running_loop().run_in_executor(self._thread, self._retry_on_outage, job)

    async def heartbeat(self, report: dict[str, object]) -> Renewal:
        """Renew the lease on another thread, so that no long write holds it up."""
        job = partial(self._store.renew_lease, report)
        return await asyncio.to_thread(self._retry_on_outage, job)

    def _retry_on_outage(self, job: Callable[[], _T]) -> _T:
        deadline = None
        while not self._outage:
            try:
                return job()
            except Exception as error:
                if not is_outage(error):
                    raise
                if deadline is None:
                    logger.warning("MongoDB does not answer; waiting for it.")
                    deadline = time.monotonic() + OUTAGE_SECONDS
                elif time.monotonic() > deadline:
                    self._outage = error
            time.sleep(0.2)
            servers.mongo_uri(self._config)  # Starts the local server again.
        raise self._outage

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
