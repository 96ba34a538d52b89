"""Starts, finds and stops the servers that webmine runs itself."""

from __future__ import annotations

import errno
import fcntl
import hashlib
import json
import os
import re
import secrets
import shlex
import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import quote

from webmine.errors import WebmineError
from webmine.servers.folder import ServerFolder, locked, write_atomically
from webmine.servers.programs import (
    MEILISEARCH,
    MONGODB,
    ServerProgram,
    find_program,
    python_command,
    version_of,
)

if TYPE_CHECKING:
    from webmine.config import Config

_SOCKET_PATH_BYTES = 100


class LocalServer(ABC):
    """A server that webmine runs under a supervisor, shared by all commands on one home."""

    program: ClassVar[ServerProgram]

    def __init__(self, home: Path, config: Config) -> None:
        self.folder = ServerFolder(home / self.program.package)
        self._config = config

    @abstractmethod
    def _launch_spec(self, executable: Path) -> dict[str, Any]:
        """Return the ``command``, the ``listener`` (socket path or port) and the ``address``."""

    def _environment(self) -> dict[str, str]:
        # MEILI_ variables would override our options. This command's TMPDIR may not last.
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("MEILI")}
        return inherited | {"TMPDIR": str(self.folder.path)}

    @property
    def series(self) -> str | None:
        """The release series that made this home's data."""
        folder = self.folder
        has_data = folder.series.exists() and folder.data.is_dir() and any(folder.data.iterdir())
        return folder.series.read_text().strip() if has_data else None

    def use(self) -> str:
        """Start the server unless it runs, keep it up while we live, and return its address."""
        try:
            return self._use()
        except OSError as error:
            if error.errno == errno.EMFILE:
                raise
            raise self._foreign_file() or WebmineError(
                f"Cannot use {error.filename or self.folder.path} ({error.strerror}): fix that, "
                "or set WEBMINE_HOME to a folder that you can write."
            ) from None

    def _foreign_file(self) -> WebmineError | None:
        """Name a file that another user has left, as one command under sudo does."""
        folder, user = self.folder.path, os.geteuid()
        with suppress(OSError):
            for path in chain([folder], folder.rglob("*")) if user else ():
                if path.lstat().st_uid != user:
                    return WebmineError(
                        f"{path} belongs to another user: run the command as that user, or take "
                        f"the home with `sudo chown -R {user} {shlex.quote(str(folder.parent))}`."
                    )
        return None

    def _use(self) -> str:
        folder = self.folder
        if not folder.users_lock.exists():
            folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.users_lock.touch(mode=0o600)
        _join_users(folder.users_lock, folder.users_lock.stat().st_ino)
        if folder.supervisor.held and (address := folder.address):
            return address
        with locked(folder.start_lock):
            # An existing supervisor may be shutting down. If so, start a new one, once.
            if address := self._wait_for_address():
                return address
            self._start_supervisor()
            if address := self._wait_for_address():
                return address
        log = (
            folder.log
            if folder.log.exists() and folder.log.stat().st_size
            else folder.supervisor_log
        )
        raise self._foreign_file() or WebmineError(
            f"{self.program.title} did not start ({_last_error(log)}): see "
            f"{log}, or name your own server in {self.program.own_server}."
        )

    def stop(self) -> bool:
        """Stop the server, and say whether it was running."""
        folder = self.folder
        if not folder.path.is_dir():
            return False
        with locked(folder.start_lock):
            running = folder.server.held
            folder.supervisor.terminate_holder()
            folder.server.terminate_holder()
        return running

    def _find_program(self, channel: str) -> tuple[Path, str]:
        return find_program(self.program, self.series, channel)

    def _wait_for_address(self) -> str | None:
        while self.folder.supervisor.held:
            if address := self.folder.address:
                return address
            time.sleep(0.02)
        return None

    def _start_supervisor(self) -> None:
        folder = self.folder
        folder.path.chmod(0o700)
        if not folder.server.held:
            channel = self._config["WEBMINE_CONDA_CHANNEL"]
            executable, series = self._find_program(channel)
            folder.data.mkdir(exist_ok=True)
            write_atomically(folder.series, series)
            idle = {"idle_seconds": self._config["WEBMINE_SERVER_IDLE_SECONDS"]}
            write_atomically(folder.launch_spec, json.dumps(self._launch_spec(executable) | idle))
        with folder.supervisor.for_child() as lock, folder.supervisor_log.open("wb") as log:
            subprocess.run(
                python_command("webmine.servers.supervisor", str(folder.path), str(lock)),
                cwd=folder.path,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                start_new_session=True,
            )


class LocalMongo(LocalServer):
    """The local MongoDB, which listens on a private Unix socket."""

    program = MONGODB

    def _launch_spec(self, executable: Path) -> dict[str, Any]:
        path = str(self._socket_path())
        cache_gb = max(0.25, self._config["WEBMINE_MONGO_CACHE_GB"])
        command = [
            str(executable),
            f"--dbpath={self.folder.data}",
            f"--bind_ip={path}",
            "--nounixsocket",
            f"--wiredTigerCacheSizeGB={cache_gb}",
            "--setParameter=diagnosticDataCollectionEnabled=false",
            "--slowms=10000",
            "--quiet",
        ]
        return {"command": command, "listener": path, "address": f"mongodb://{quote(path, '')}"}

    def stop(self) -> bool:
        running = super().stop()
        with suppress(OSError):
            self._short_folder().rmdir()
        return running

    def _short_folder(self) -> Path:
        digest = hashlib.sha256(os.fsencode(self.folder.path)).hexdigest()[:16]
        return Path(f"/tmp/webmine-{os.getuid()}-{digest}")

    def _socket_path(self) -> Path:
        path = self.folder.path / "db.sock"
        # mongod and the driver both read some punctuation in an address as a separator.
        if re.fullmatch(rf"[\w ./-]{{1,{_SOCKET_PATH_BYTES}}}", str(path), re.ASCII):
            return path
        short = self._short_folder()
        short.mkdir(mode=0o700, exist_ok=True)
        status = short.lstat()
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise WebmineError(
                f"{short} is not private, so MongoDB's socket cannot go there: remove it, or "
                "choose a shorter WEBMINE_HOME."
            )
        return short / path.name


class LocalMeilisearch(LocalServer):
    """The local Meilisearch, which listens on loopback with a generated key."""

    program = MEILISEARCH

    def _find_program(self, channel: str) -> tuple[Path, str]:
        """Meilisearch refuses the data of another release. That data is derived, so it goes."""
        executable, series = find_program(self.program, None, channel)
        made_by = self.folder.data / "VERSION"
        if made_by.exists() and made_by.read_text().strip() != version_of(executable):
            shutil.rmtree(self.folder.data)
        return executable, series

    @property
    def key(self) -> str:
        return (self.folder.path / "master.key").read_text()

    def _environment(self) -> dict[str, str]:
        if not (key_file := self.folder.path / "master.key").exists():
            write_atomically(key_file, secrets.token_urlsafe(32))
        # Every user of the machine can read a command line, but not an environment.
        return super()._environment() | {"MEILI_MASTER_KEY": self.key}

    def _launch_spec(self, executable: Path) -> dict[str, Any]:
        port = _free_port(preferred=self.folder.read_launch_spec().get("listener", 0))
        command = [
            str(executable),
            f"--db-path={self.folder.data}",
            f"--http-addr=127.0.0.1:{port}",
            "--env=production",
            "--no-analytics",
            "--log-level=WARN",
        ]
        return {"command": command, "listener": port, "address": f"http://127.0.0.1:{port}"}


@cache
def _join_users(path: Path, inode: int) -> None:
    """Hold a shared lock until this process ends. A home made anew has another *inode*."""
    descriptor = os.open(path, os.O_RDWR)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    os.utime(descriptor)


def _free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _last_error(log: Path) -> str:
    """Return the first error in mongod's JSON log, or the last line of any other log."""
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    for line in lines:
        if re.search(r'"s":"[EF]"', line) and (
            said := re.findall(r'"(?:msg|error)":"(.+?)"', line)
        ):
            return ": ".join(said)[:300]
    return lines[-1][:300] if lines else "it exited with no message"
