"""The small process beside each local server: starts it, restarts it, and stops it when idle.

Commands hold a shared lock on the folder's ``users.lock``. The keeper stops the server only while
it holds that lock alone, so a command that arrives just then waits, and starts a new one.
"""

from __future__ import annotations

import fcntl
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from webmine.servers.folder import ServerFolder, write_whole

_OPEN_FILES = 64_000


class Supervisor:
    def __init__(self, folder: ServerFolder) -> None:
        self._folder = folder
        self._plan = folder.read_plan()
        self._users = os.open(folder.users_lock, os.O_RDWR)
        self._child: subprocess.Popen[bytes] | None = None
        self._stop_asked = False

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._ask_to_stop)
        try:
            # A server that outlived its keeper is taken over as it is.
            if not self._folder.server.held:
                self._launch()
            while self._comes_up() and self._crashes_in_use():
                self._launch()
        finally:
            self._folder.ready.unlink(missing_ok=True)
            self._folder.server.end_holder()
            if self._child:
                # With the home deleted, the lock no longer leads to the server.
                self._child.kill()
                self._child.wait()

    def _ask_to_stop(self, *_: object) -> None:
        self._stop_asked = True

    def _launch(self) -> None:
        folder = self._folder
        folder.ready.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            folder.log.replace(folder.log.with_suffix(".previous.log"))
        with folder.server.for_child() as lock, folder.log.open("ab") as log:
            self._child = subprocess.Popen(
                self._plan["command"], stdout=log, stderr=log, pass_fds=[lock]
            )
            os.write(lock, b"%d" % self._child.pid)

    def _comes_up(self) -> bool:
        while not self._stop_asked and self._folder.server.held:
            if _accepts(self._plan["listener"]):
                write_whole(self._folder.ready, self._plan["address"])
                return True
            time.sleep(0.02)
        return False

    def _crashes_in_use(self) -> bool:
        """Watch the server. Return False once it is no longer wanted."""
        idle_seconds = self._plan["idle_seconds"]
        while not self._stop_asked and os.fstat(self._users).st_nlink:
            crashed = not self._folder.server.held
            try:
                fcntl.flock(self._users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if crashed:
                    return True
                os.utime(self._users)
            else:
                if crashed or time.time() - os.fstat(self._users).st_mtime > idle_seconds:
                    return False
                fcntl.flock(self._users, fcntl.LOCK_UN)
            time.sleep(0.25)
        return False


def _accepts(listener: str | int) -> bool:
    """Try a Unix socket's path, or a port on loopback."""
    is_path = isinstance(listener, str)
    with socket.socket(socket.AF_UNIX if is_path else socket.AF_INET) as probe:
        return probe.connect_ex(str(listener) if is_path else ("127.0.0.1", listener)) == 0


def _allow_many_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def main(path: str, lock: str) -> NoReturn:
    # Forking leaves the command that started us with no child to wait for.
    if pid := os.fork():
        os.write(int(lock), b"%d" % pid)
        os._exit(0)
    os.umask(0o077)
    _allow_many_open_files()
    Supervisor(ServerFolder(Path(path))).run()
    sys.exit(0)
