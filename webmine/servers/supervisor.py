"""The supervisor process of a local server.

Commands hold a shared lock on the folder's ``users.lock``. The supervisor stops the server only
while it holds that lock exclusively, so a command that arrives just then waits, and starts a new
one.
"""

from __future__ import annotations

import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from webmine.servers.folder import ServerFolder, write_atomically
from webmine.utils.limits import allow_many_open_files


class Supervisor:
    """Starts one server, restarts it after a crash, and stops it when it is idle."""

    def __init__(self, folder: ServerFolder) -> None:
        self._folder = folder
        self._launch_spec = folder.read_launch_spec()
        self._users = os.open(folder.users_lock, os.O_RDWR)
        self._child: subprocess.Popen[bytes] | None = None
        self._stop_requested = False

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._request_stop)
        try:
            # A server that outlived its supervisor is taken over as it is.
            if not self._folder.server.held:
                self._launch()
            while self._wait_until_ready() and self._crashes_in_use():
                self._launch()
        finally:
            self._folder.ready.unlink(missing_ok=True)
            self._folder.server.terminate_holder()
            if self._child:
                # With the home deleted, the lock no longer leads to the server.
                self._child.kill()
                self._child.wait()

    def _request_stop(self, *_: object) -> None:
        self._stop_requested = True

    def _launch(self) -> None:
        folder = self._folder
        folder.ready.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            folder.log.replace(folder.log.with_suffix(".previous.log"))
        with folder.server.for_child() as lock, folder.log.open("ab") as log:
            self._child = subprocess.Popen(
                self._launch_spec["command"],
                # mongod refuses a locale that is missing.
                env=os.environ | {"LC_ALL": "C"},
                stdout=log,
                stderr=log,
                pass_fds=[lock],
            )
            os.write(lock, b"%d" % self._child.pid)

    def _wait_until_ready(self) -> bool:
        while not self._stop_requested and self._folder.server.held:
            if _accepts(self._launch_spec["listener"]):
                write_atomically(self._folder.ready, self._launch_spec["address"])
                return True
            time.sleep(0.02)
        return False

    def _crashes_in_use(self) -> bool:
        """Watch the server. Return False once it is no longer wanted."""
        idle_seconds = self._launch_spec["idle_seconds"]
        while not self._stop_requested and os.fstat(self._users).st_nlink:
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


def main(path: str, lock: str) -> NoReturn:
    # Forking leaves the command that started us with no child to wait for.
    if pid := os.fork():
        os.write(int(lock), b"%d" % pid)
        os._exit(0)
    os.umask(0o077)
    allow_many_open_files()
    Supervisor(ServerFolder(Path(path))).run()
    sys.exit(0)
