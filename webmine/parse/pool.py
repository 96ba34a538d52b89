"""The parser processes. A crash, a hang or a leak costs only the page that caused it."""

from __future__ import annotations

import asyncio
import logging
import os
import pickle
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import psutil

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.models import Fetch
from webmine.parse.process import LENGTH_BYTES, framed
from webmine.parse.results import ParseOptions, ParseResult
from webmine.utils.processes import import_path

_MOST_PROCESSES = 4
# With one batch sent ahead a process never waits, and few pages wait behind a slow one.
_BATCHES_SENT = 2
_BATCH_PAGES = 24
_BATCH_BYTES = 1024**2
_WATCH_SECONDS = 0.05
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
# Otherwise glibc gives each batch's memory back to the system, and faults it in for the next.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}


class _Task(NamedTuple):
    message: tuple[Fetch, bool]
    result: asyncio.Future[ParseResult | None]
    alone: bool
    """It shares its batch with no other page, so that a failure is surely its own."""


class _Child(NamedTuple):
    process: subprocess.Popen[bytes]
    connection: socket.socket


_started_early: list[_Child] = []


def start_early(config: Config) -> None:
    """Start a pool's first processes now, so that they load while the crawler does."""
    wanted = 1 if config["DOWNLOAD_DELAY"] else min(_pool_size(config), 2)
    while len(_started_early) < wanted:
        _started_early.append(_start_child())


def _pool_size(config: Config) -> int:
    return config["WEBMINE_PARSE_PROCESSES"] or min(os.cpu_count() or 1, _MOST_PROCESSES)


def _start_child() -> _Child:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", framed.__module__],
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            env=_KEEP_MEMORY | os.environ | _ONE_THREAD | import_path(),
            # Ctrl-C is for the crawler, which lets the pages in hand be finished.
            start_new_session=True,
        )
    return _Child(process, ours)


class _Process:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def __init__(self) -> None:
        self.sent: deque[list[_Task]] = deque()
        self.child: subprocess.Popen[bytes] | None = None
        self.ready = False
        self.answers = 0

    async def start(self) -> None:
        self.child, connection = _started_early.pop() if _started_early else _start_child()
        self.reader, self.writer = await asyncio.open_connection(sock=connection, limit=4 * 1024**2)

    async def end(self) -> None:
        assert self.child
        self.ready = False
        self.kill()
        self.writer.close()
        await asyncio.to_thread(self.child.wait)

    def send(self, message: Any) -> None:
        if not self.writer.is_closing():
            self.writer.writelines(framed(message))

    async def receive(self) -> Any:
        length = int.from_bytes(await self.reader.readexactly(LENGTH_BYTES))
        return pickle.loads(await self.reader.readexactly(length))

    def megabytes(self) -> float:
        """Return the resident memory, or 0 if the process has ended."""
        assert self.child
        try:
            return float(psutil.Process(self.child.pid).memory_info().rss) / 1024**2
        except (psutil.Error, OSError):
            return 0

    def kill(self) -> None:
        if self.child:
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
        self._size = _pool_size(config)
        self._seconds: float = config["WEBMINE_PARSE_SECONDS"]
        self._spawn = spawn
        self._processes: list[_Process] = []
        self._waiting: deque[_Task] = deque()
        self._closed = False

    def start_process(self) -> None:
        """Add a process, or all that were started early."""
        for _ in range(min(len(_started_early), self._size) or 1):
            self._processes.append(process := _Process())
            self._spawn(self._run(process))

    def analyse(self, fetch: Fetch, listed: bool) -> asyncio.Future[ParseResult | None]:
        """The result is None if the pool was closed first."""
        small_html = len(fetch.body) <= _BATCH_BYTES and "html" in fetch.content_type
        task = _Task((fetch, listed), asyncio.get_running_loop().create_future(), not small_html)
        if self._closed:
            task.result.set_result(None)
        else:
            self._waiting.append(task)
            self._hand_out()
        return task.result

    def has_backlog(self) -> bool:
        return any(len(batch) > 1 for process in self._processes for batch in process.sent)

    def close(self) -> None:
        self._closed = True
        for process in self._processes:
            process.kill()
            self._waiting += chain.from_iterable(process.sent)
            process.sent.clear()
        while self._waiting:
            self._waiting.pop().result.set_result(None)

    def _hand_out(self) -> None:
        """Batches grow by themselves, from what arrives while the processes are busy."""
        while self._waiting and (ready := [each for each in self._processes if each.ready]):
            process = min(ready, key=lambda each: len(each.sent))
            if len(self._waiting) >= _BATCH_PAGES and len(self._processes) < self._size:
                self.start_process()
            if len(process.sent) >= _BATCHES_SENT:
                return
            process.sent.append(batch := self._next_batch())
            process.send([task.message for task in batch])

    def _next_batch(self) -> list[_Task]:
        batch = [self._waiting.popleft()]
        room = 0 if batch[0].alone else _BATCH_BYTES
        while (
            self._waiting and room > 0 and len(batch) < _BATCH_PAGES and not self._waiting[0].alone
        ):
            batch.append(task := self._waiting.popleft())
            room -= len(task.message[0].body)
        return batch

    async def _run(self, process: _Process) -> None:
        while not self._closed:
            await process.start()
            try:
                failure = await self._serve(process)
            finally:
                await process.end()
            if process.sent and failure:
                suspects = process.sent.popleft()
                if len(suspects) == 1:
                    suspects.pop().result.set_result(ParseResult(failure=failure))
                process.sent.appendleft([task._replace(alone=True) for task in suspects])
            self._waiting.extendleft(reversed([*chain.from_iterable(process.sent)]))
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
                    results, log_lines = await process.receive()
                    process.answers += 1
                    for name, level, message in log_lines:
                        logging.getLogger(name).log(level, "%s", message)
                    for task, parsed in zip(
                        process.sent.popleft() if process.sent else (), results, strict=False
                    ):
                        task.result.set_result(parsed)
        finally:
            killed = not watchdog.cancel()
        if killed:
            page, failure = watchdog.result()
            # The page's answer may have come with the kill.
            return failure if process.sent and process.sent[0] is page else None
        return "parser-died", "the parser process ended on this page"

    async def _watch(
        self, process: _Process, idle_megabytes: float
    ) -> tuple[list[_Task] | None, tuple[str, str] | None]:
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
                if not process.answers or len(page) > 1:
                    detail = f"it needs over {self._megabytes:,} MB of memory (WEBMINE_PARSE_MB)"
                    failure = "parser-died", detail
                break
        process.kill()
        return page, failure


def _plain(key: str) -> bool:
    """Scrapy's own settings may hold objects that cannot be sent, and no parser reads them."""
    return key.startswith("WEBMINE_") or key in ("USER_AGENT", "ROBOTSTXT_USER_AGENT")
