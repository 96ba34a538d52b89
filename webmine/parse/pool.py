"""The parser processes. Each answers page by page, so a crash, a hang or a leak costs that page."""

from __future__ import annotations

import asyncio
import logging
import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.models import Fetch
from webmine.parse.process import LENGTH_BYTES, framed
from webmine.parse.results import ParseOptions, ParseResult

_MOST_PROCESSES = 4
# Enough pages are sent ahead that a process never waits, and few enough to wait behind a slow one.
_SENT_AHEAD = 32
_BACKLOG_FOR_ANOTHER = 16
_WATCH_SECONDS = 0.05
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class _Task(NamedTuple):
    message: tuple[Fetch, bool]
    result: asyncio.Future[ParseResult | None]


class _Process:
    def __init__(self) -> None:
        self.sent: deque[_Task] = deque()
        self.child: asyncio.subprocess.Process | None = None
        self.ready = False
        self.answers = 0

    def send(self, message: Any) -> None:
        assert self.child and self.child.stdin  # noqa: PT018
        if not self.child.stdin.is_closing():
            self.child.stdin.writelines(framed(message))

    async def receive(self) -> Any:
        assert self.child and self.child.stdout  # noqa: PT018
        length = int.from_bytes(await self.child.stdout.readexactly(LENGTH_BYTES))
        return pickle.loads(await self.child.stdout.readexactly(length))

    def megabytes(self) -> float:
        """Return the resident memory, or 0 if the process has ended."""
        assert self.child
        try:
            return float(psutil.Process(self.child.pid).memory_info().rss) / 1024**2
        except psutil.Error:
            return 0

    def kill(self) -> None:
        if self.child:
            with suppress(ProcessLookupError):
                self.child.kill()


class ParserPool:
    """The parser processes, started as the backlog grows. A failed one is replaced."""

    def __init__(
        self,
        config: Config,
        options: ParseOptions,
        spawn: Callable[[Coroutine[Any, Any, None]], object],
    ) -> None:
        self._settings = {key: config[key] for key in config.chosen if _plain(key)}
        self._options = options
        self._megabytes: int = config["WEBMINE_PARSE_MB"]
        self._debug = str(config.get("LOG_LEVEL")).upper() in ("DEBUG", str(logging.DEBUG))
        self._size: int = config["WEBMINE_PARSE_PROCESSES"] or min(
            os.cpu_count() or 1, _MOST_PROCESSES
        )
        self._seconds: float = config["WEBMINE_PARSE_SECONDS"]
        self._spawn = spawn
        self._processes: list[_Process] = []
        self._waiting: deque[_Task] = deque()
        self._closed = False

    def start_process(self) -> None:
        self._processes.append(process := _Process())
        self._spawn(self._run(process))

    def analyse(self, fetch: Fetch, listed: bool) -> asyncio.Future[ParseResult | None]:
        """The result is None if the pool was closed first."""
        task = _Task((fetch, listed), asyncio.get_running_loop().create_future())
        if self._closed:
            task.result.set_result(None)
        else:
            self._waiting.append(task)
            self._hand_out()
        return task.result

    def has_backlog(self) -> bool:
        return sum(len(each.sent) for each in self._processes) >= _SENT_AHEAD

    def close(self) -> None:
        self._closed = True
        for process in self._processes:
            process.kill()
            self._waiting += process.sent
            process.sent.clear()
        while self._waiting:
            self._waiting.pop().result.set_result(None)

    def _hand_out(self) -> None:
        while self._waiting and (ready := [each for each in self._processes if each.ready]):
            process = min(ready, key=lambda each: len(each.sent))
            if len(process.sent) >= _BACKLOG_FOR_ANOTHER and len(self._processes) < self._size:
                self.start_process()
            if len(process.sent) >= _SENT_AHEAD:
                return
            process.sent.append(task := self._waiting.popleft())
            process.send(task.message)

    async def _run(self, process: _Process) -> None:
        while not self._closed:
            process.child = child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", framed.__module__),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                limit=4 * 1024**2,
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
                # Ctrl-C is for the crawler, which lets the pages in hand be finished.
                start_new_session=True,
            )
            try:
                failure = await self._serve(process)
            finally:
                process.ready = False
                process.kill()
                await child.wait()
            if process.sent and failure:
                process.sent.popleft().result.set_result(ParseResult(failure=failure))
            self._waiting.extendleft(reversed(process.sent))
            process.sent.clear()
            self._hand_out()

    async def _serve(self, process: _Process) -> tuple[str, str] | None:
        """Pass on answers until the process fails, and return why, if its page is to blame."""
        level = logging.DEBUG if self._debug else logging.WARNING
        try:
            process.send((self._settings, self._options, level))
            await process.receive()
        except (asyncio.IncompleteReadError, ConnectionError):
            if self._closed:
                return None
            raise WebmineError(
                "A parser process could not start: fix what it says above, or free memory."
            ) from None
        process.ready, process.answers = True, 0
        watchdog = asyncio.create_task(self._watch(process, process.megabytes()))
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while not self._closed:
                    self._hand_out()
                    parsed, log_lines = await process.receive()
                    process.answers += 1
                    for name, level, message in log_lines:
                        logging.getLogger(name).log(level, "%s", message)
                    if process.sent:
                        process.sent.popleft().result.set_result(parsed)
        finally:
            killed = not watchdog.cancel()
        if killed:
            page, failure = watchdog.result()
            # The page's answer may have come with the kill.
            return failure if process.sent and process.sent[0] is page else None
        return "parser-died", "the parser process ended on this page"

    async def _watch(
        self, process: _Process, idle_megabytes: float
    ) -> tuple[_Task | None, tuple[str, str] | None]:
        """Kill a process that takes too much time or memory for a page, and say which and why."""
        seconds, page, failure = 0.0, None, None
        while True:
            before = time.monotonic()
            await asyncio.sleep(_WATCH_SECONDS)
            current = process.sent[0] if process.sent else None
            # The time for which the whole machine slept does not count.
            step = min(time.monotonic() - before, 1.0)
            seconds, page = (seconds + step if current and current is page else 0.0), current
            if 0 < self._seconds < seconds:
                detail = f"not parsed in {self._seconds:g} s (WEBMINE_PARSE_SECONDS)"
                failure = "parser-timeout", detail
                break
            if page and 0 < self._megabytes < process.megabytes() - idle_megabytes:
                # Earlier pages may have left that memory behind. Then a new process tries again.
                if not process.answers:
                    detail = f"it needs over {self._megabytes:,} MB of memory (WEBMINE_PARSE_MB)"
                    failure = "parser-died", detail
                break
        process.kill()
        return page, failure


def _plain(key: str) -> bool:
    """Scrapy's own settings may hold objects that cannot be sent, and no parser reads them."""
    return key.startswith("WEBMINE_") or key in ("USER_AGENT", "ROBOTSTXT_USER_AGENT")
