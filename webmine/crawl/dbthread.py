"""Database work, off the event loop and in batches."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from webmine import servers
from webmine.config import Config
from webmine.store.database import is_outage

logger = logging.getLogger(__name__)

_T = TypeVar("_T")
_R = TypeVar("_R")

# Long enough for a replica set to elect a new primary.
OUTAGE_SECONDS = 25
_LARGEST_BATCH = 128
_WAIT_SECONDS = 0.1
_WAIT_UNDER_BACKLOG_SECONDS = 0.5


class DatabaseThread:
    """Jobs run, and their results arrive, in the order given. The frontier's buffers rely on it."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="webmine-store")
        self._outage: BaseException | None = None

    def run(self, job: Callable[..., _T], *arguments: Any) -> asyncio.Future[_T]:
        """The job is repeated after an outage, so repeating it must do no harm."""
        loop = asyncio.get_running_loop()
        return loop.run_in_executor(self._thread, self.patiently, job, *arguments)

    def patiently(self, job: Callable[..., _T], *arguments: Any) -> _T:
        deadline = None
        while not self._outage:
            try:
                return job(*arguments)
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


class Batcher(Generic[_T, _R]):
    """Gathers values for one job. The more work is open, the larger a batch it waits for."""

    def __init__(
        self,
        job: Callable[[list[_T]], Awaitable[Sequence[_R] | None]],
        open_work: Callable[[], int],
        backlog: Callable[[], bool],
        spawn: Callable[[Coroutine[Any, Any, None]], object],
    ) -> None:
        self._job = job
        self._open_work = open_work
        self._backlog = backlog
        self._spawn = spawn
        self._values: list[_T] = []
        self._results: list[asyncio.Future[_R | None]] = []
        self._timer: asyncio.Handle | None = None

    def add(self, value: _T) -> asyncio.Future[_R | None]:
        """The result is None if the job gives none or fails. A failure ends the crawl."""
        loop = asyncio.get_running_loop()
        result: asyncio.Future[_R | None] = loop.create_future()
        self._values.append(value)
        self._results.append(result)
        if len(self._values) >= min(self._open_work() / 4, _LARGEST_BATCH):
            self._flush()
        elif self._timer is None:
            # Waiting costs nothing while the parsers have other pages to work on.
            seconds = _WAIT_UNDER_BACKLOG_SECONDS if self._backlog() else _WAIT_SECONDS
            self._timer = loop.call_later(seconds, self._flush)
        return result

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._spawn(self._run(self._values, self._results))
        self._values, self._results, self._timer = [], [], None

    async def _run(self, values: list[_T], results: list[asyncio.Future[_R | None]]) -> None:
        answers = None
        try:
            answers = await self._job(values)
        finally:
            for at, result in enumerate(results):
                result.set_result(answers[at] if answers else None)
