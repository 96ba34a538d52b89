"""The files through which commands, a server and its supervisor coordinate.

File locks show which process is alive, never a process id alone: the kernel frees a lock when its
holder dies, so nothing is stale after a crash or a reboot.
"""

from __future__ import annotations

import fcntl
import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from webmine.utils.files import replacing

_SHUTDOWN_SECONDS = 60


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Wait for the lock. A child that is handed the descriptor keeps it after the block ends."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


class ProcessLock:
    """A file that one process keeps locked for as long as it lives, with its id inside."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def held(self) -> bool:
        try:
            with self.path.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    @property
    def pid(self) -> int | None:
        return int(text) if self.held and (text := self.path.read_text()) else None

    @contextmanager
    def for_child(self) -> Iterator[int]:
        with locked(self.path) as descriptor:
            os.ftruncate(descriptor, 0)
            yield descriptor

    def terminate_holder(self, timeout: float = _SHUTDOWN_SECONDS) -> None:
        self._signal(signal.SIGTERM)
        deadline = time.monotonic() + timeout
        while self.held:
            if time.monotonic() > deadline:
                self._signal(signal.SIGKILL)
            time.sleep(0.02)

    def _signal(self, number: int) -> None:
        if pid := self.pid:
            with suppress(ProcessLookupError):
                os.kill(pid, number)


class ServerFolder:
    """One server's private folder under the home."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = path / "data"
        self.series = path / "series"
        self.log = path / "server.log"
        self.supervisor_log = path / "keeper.log"
        self.launch_spec = path / "plan.json"
        self.ready = path / "ready"
        self.start_lock = path / "start.lock"
        self.users_lock = path / "users.lock"
        # Running supervisors of earlier releases hold the lock under this name.
        self.supervisor = ProcessLock(path / "keeper.lock")
        self.server = ProcessLock(path / "server.lock")

    @property
    def address(self) -> str | None:
        """Where the server answers, if it does."""
        with suppress(FileNotFoundError):
            if self.server.held:
                return self.ready.read_text() or None
        return None

    def read_launch_spec(self) -> dict[str, Any]:
        """How the server was last started; empty if it never was."""
        try:
            return dict(json.loads(self.launch_spec.read_text()))
        except (FileNotFoundError, ValueError):
            return {}


def write_atomically(path: Path, text: str) -> None:
    """Write a private file so that a reader, or a crash, finds all of it or none."""
    with replacing(path, private=True) as file:
        file.write(text.encode())
