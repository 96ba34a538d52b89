"""``--watch``: one run after another, for as long as the command lives.

Each run is a process of its own. So memory stays flat, and a run that dies costs only itself.
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from webmine import servers
from webmine.config import Config
from webmine.crawl.plan import open_for_crawl, queue_plan
from webmine.crawl.postprocess import postprocess
from webmine.errors import UsageError, WebmineError
from webmine.store import urls
from webmine.store.batches import WATCH, new_batch
from webmine.store.database import database_errors, open_database, upgrade
from webmine.store.health import HEARTBEAT_SECONDS, end_watch, report_watch
from webmine.urls.seeds import Seed
from webmine.utils.processes import spawn
from webmine.utils.terminal import counted

logger = logging.getLogger("webmine.progress")

# After failed runs the pause doubles, up to this many times its length.
_LONGEST_BACKOFF = 8
_STOP_SECONDS = 10


class RunResult(NamedTuple):
    """What a run tells the watcher."""

    finished: bool
    """Duplicates, ranks and the index are current."""
    error: str | None = None


class Watcher:
    """Keeps a crawl fresh until it is stopped. *set_up* is called first in each run's process."""

    def __init__(self, config: Config, sources: Sequence[str], set_up: Callable[[], None]) -> None:
        if config["WEBMINE_WATCH_SECONDS"] < 1:
            raise UsageError("WEBMINE_WATCH_SECONDS must be 1 or more.")
        self._db, self._config, self._seeds = open_for_crawl(config, sources)
        upgrade(self._db)
        self._set_up = set_up
        self._last = RunResult(finished=False)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="webmine-watch")

    def start(self) -> None:
        self._thread.start()

    def wait(self) -> None:
        # Not Thread.join: interrupted once, it would return at once the next time.
        self._stopping.wait()

    def stop(self) -> None:
        """Let the current run store what it has, and end."""
        self._stopping.set()
        self._thread.join()
        with suppress(WebmineError), database_errors():
            end_watch(self._db)

    def _watch(self) -> None:
        backoff = 1
        try:
            while not self._stopping.is_set():
                try:
                    self._last = self._run_once()
                except OSError as error:
                    self._last = RunResult(False, f"The run could not start: {error}.")
                if self._stopping.is_set():
                    return
                backoff = min(2 * backoff, _LONGEST_BACKOFF) if self._last.error else 1
                pause = backoff * self._config["WEBMINE_WATCH_SECONDS"]
                if self._last.error:
                    logger.warning("%s Watching goes on in %g s.", self._last.error, pause)
                # These were meant for one run. Losses are not accepted twice, even if it failed.
                self._config = self._config.replace(WEBMINE_ACCEPT_LOSSES=False)
                if self._last.finished:
                    self._config = self._config.replace(WEBMINE_REFRESH=False)
                    self._seeds = []
                self._report(ran=True)
                end = time.monotonic() + pause
                while (left := end - time.monotonic()) > 0 and not self._stopping.wait(
                    min(left, HEARTBEAT_SECONDS)
                ):
                    self._report()
        finally:
            self._stopping.set()

    def _run_once(self) -> RunResult:
        results, sender = multiprocessing.Pipe(duplex=False)
        process = spawn(_run, self._set_up, self._config, self._seeds, self._last.finished, sender)
        sender.close()
        reported = 0.0
        with results:
            while not (results.poll(0.2) or self._stopping.is_set()):
                if time.monotonic() - reported > HEARTBEAT_SECONDS:
                    self._report()
                    reported = time.monotonic()
            if self._stopping.is_set():
                process.terminate()
            process.join(_STOP_SECONDS)
            process.kill()
            try:
                result: RunResult = results.recv()
            except EOFError:
                process.join()
                return RunResult(False, f"The run died with status {process.exitcode}.")
        return result

    def _report(self, *, ran: bool = False) -> None:
        # A run reports an outage, and this then shows as a watcher that has fallen silent.
        with suppress(WebmineError, OSError), database_errors():
            servers.mongo_uri(self._config)
            report_watch(self._db, self._last.error, ran=ran)


def _run(
    set_up: Callable[[], None],
    config: Config,
    seeds: Sequence[Seed],
    finished: bool,
    results: Connection,
) -> None:
    from webmine.steps.runner import run_plan

    os.setsid()  # Ctrl-C is for the watcher, which passes it on once.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    set_up()
    try:
        with database_errors():
            db = open_database(config)
            urls.queue_news(db, search=not finished)
            plan = queue_plan(db, seeds, new_batch(db, "crawl", WATCH))
            summary = postprocess(run_plan(db, config, plan), unless_unchanged=finished)
    except WebmineError as error:
        results.send(RunResult(False, str(error)))
    except KeyboardInterrupt:
        results.send(RunResult(False))
    else:
        if summary.stats.changed:
            logger.info("Watching: %s new, changed or gone.", counted(summary.stats.changed, "URL"))
        results.send(RunResult(summary.finished, str(summary.error) if summary.error else None))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
