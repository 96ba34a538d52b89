"""Gathers values into batches, so that one trip to the database serves many pages."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")

_ENOUGH = 128
_LARGEST_BATCH = 256
_WAIT_SECONDS = 0.1
_WAIT_UNDER_BACKLOG_SECONDS = 0.5
_LOOK_AGAIN_SECONDS = 0.025


class Batcher(Generic[_T, _R]):
    """A queue in front of one job. The more work is open, the larger a batch it waits for."""

    def __init__(
        self,
        job: Callable[[list[_T]], Awaitable[Sequence[_R]]],
        open_work: Callable[[], int],
        backlog: Callable[[], bool],
        spawn: Callable[[Coroutine[Any, Any, None]], object],
    ) -> None:
        self._job = job
        self._open_work = open_work
        self._backlog = backlog
        self._spawn = spawn
        self._values: list[_T] = []
        self._results: list[asyncio.Future[_R]] = []
        self._running = False
        self._timer: asyncio.Handle | None = None

    def add(self, value: _T) -> asyncio.Future[_R]:
        """Return the value's result. If the job fails, each result of its batch holds the error."""
        result: asyncio.Future[_R] = asyncio.get_running_loop().create_future()
        self._values.append(value)
        self._results.append(result)
        self._consider()
        return result

    def _consider(self) -> None:
        """While the job runs, the next batch grows. So a slow database gets fewer, larger ones."""
        if self._running or not self._values:
            return
        if len(self._values) >= min(self._open_work() / 4, _ENOUGH):
            self._flush()
        elif self._timer is None:
            self._wait(time.monotonic())

    def _wait(self, since: float) -> None:
        # Waiting costs nothing while the parsers have other pages to work on.
        longest = _WAIT_UNDER_BACKLOG_SECONDS if self._backlog() else _WAIT_SECONDS
        if time.monotonic() - since >= longest:
            self._flush()
        else:
            self._timer = asyncio.get_running_loop().call_later(
                _LOOK_AGAIN_SECONDS, self._wait, since
            )
            self._consider()

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._running, self._timer = True, None
        self._spawn(self._run())

    async def _run(self) -> None:
        values, self._values = self._values[:_LARGEST_BATCH], self._values[_LARGEST_BATCH:]
        results, self._results = self._results[:_LARGEST_BATCH], self._results[_LARGEST_BATCH:]
        try:
            answers = await self._job(values)
        except Exception as error:
            for result in results:
                result.set_exception(error)
                result.exception()  # The task reports it, so nobody else has to.
            raise
        finally:
            self._running = False
            asyncio.get_running_loop().call_soon(self._consider)
        for result, answer in zip(results, answers, strict=True):
            result.set_result(answer)
