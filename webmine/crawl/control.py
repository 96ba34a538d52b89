"""What the parts of a worker share on the event loop: tasks, the first error, and wake-ups."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

_T = TypeVar("_T")


class RunControl:
    """The tasks and signals of one run. The first task that fails stops the run."""

    def __init__(self, wake_engine: Callable[[], object]) -> None:
        self.wake_engine = wake_engine
        """Makes Scrapy's engine ask for requests."""
        self.error: BaseException | None = None
        self.sync_needed = asyncio.Event()
        """Set when the leases should be looked at before the usual time."""
        self.new_work = False
        """A spider has queued requests since the last look at the leases began."""
        self.is_cut_short = False
        """Stopping has dropped a download that some callback or item was waiting for."""
        self.lease_trusted_until = -math.inf
        self._tasks: set[asyncio.Task[Any]] = set()
        self._progress = asyncio.Event()

    @property
    def may_request(self) -> bool:
        return not self.error and time.monotonic() < self.lease_trusted_until

    @property
    def has_tasks(self) -> bool:
        return bool(self._tasks)

    def spawn(self, work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)
        return task

    def _task_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        if self.error is None:
            self.error = error
            self.notify()
            self.wake_engine()

    def note_new_work(self) -> None:
        self.new_work = True

    def notify(self) -> None:
        """Have the conditions of ``until`` checked again."""
        self._progress.set()

    async def until(self, condition: Callable[[], bool]) -> None:
        """Wait for a condition on the open visits. Raises the run's error, if it fails."""
        while not (self.error or condition()):
            self._progress.clear()
            await self._progress.wait()
        if self.error:
            raise self.error
