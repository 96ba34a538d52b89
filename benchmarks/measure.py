"""Runs a command and measures all that works for it: its own processes, and MongoDB."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import psutil

from webmine.config import Config
from webmine.servers import local_servers

WEBMINE = [sys.executable, "-m", "webmine"]

_SAMPLE_SECONDS = 0.2


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """The largest sum of resident memory, so pages that processes share count once for each."""


@contextmanager
def scratch_home() -> Iterator[Config]:
    """Give this process and its children a new, empty home, with MongoDB already running."""
    with TemporaryDirectory(prefix="webmine-benchmark-") as folder:
        for name in ("MONGO_URI", "MEILI_URL", "OPENSEARCH_URL", "CRAWL"):
            os.environ.pop(f"WEBMINE_{name}", None)
        os.environ["WEBMINE_HOME"] = folder
        config = Config.load()
        servers = local_servers(config)
        try:
            servers[0].use()
            yield config
        finally:
            for server in servers:
                server.stop()


def server_pids(config: Config) -> list[int]:
    return [pid for server in local_servers(config) if (pid := server.folder.server.pid)]


def measure(
    command: Sequence[str | Path], servers: Sequence[int] = (), success: Sequence[int] = (0,)
) -> Cost:
    helpers = [psutil.Process(pid) for pid in servers]
    cpu_before = sum(sum(each.cpu_times()[:2]) for each in helpers)
    cpu: dict[int, float] = {}
    peak = 0
    with TemporaryFile("w+") as log:
        start = time.monotonic()
        process = psutil.Popen(command, stdout=log, stderr=log)
        ended = False
        while not ended:
            ended = _ends_within(process.pid, _SAMPLE_SECONDS)
            seconds = time.monotonic() - start
            memory = 0
            for each in (process, *process.children(recursive=True), *helpers):
                with suppress(psutil.Error):
                    cpu[each.pid] = sum(each.cpu_times()[:2])
                    memory += each.memory_info().rss
            peak = max(peak, memory)
        if (status := process.wait()) not in success:
            log.seek(0)
            sys.exit(f"{command} ended with status {status}:\n{log.read()[-4000:]}")
    return Cost(seconds, sum(cpu.values()) - cpu_before, peak)


def _ends_within(pid: int, seconds: float) -> bool:
    """Wait without reaping, so that the process's final CPU time can still be read."""
    deadline = time.monotonic() + seconds
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
