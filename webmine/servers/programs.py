"""Finds a server program on PATH or in the user's cache, or installs it from conda-forge."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from webmine.errors import WebmineError
from webmine.servers.folder import locked


class ServerProgram(NamedTuple):
    """A server's conda package, executable and supported versions."""

    title: str
    package: str
    executable: str
    pinned_series: str
    oldest_series: tuple[int, int]
    own_server: str


MONGODB = ServerProgram("MongoDB", "mongodb", "mongod", "8.0", (7, 0), "WEBMINE_MONGO_URI")
MEILISEARCH = ServerProgram(
    "Meilisearch",
    "meilisearch",
    "meilisearch",
    "1.5",
    (1, 5),
    "WEBMINE_MEILI_URL and WEBMINE_MEILI_KEY",
)


def find_program(
    program: ServerProgram, series: str | None = None, channel: str = "conda-forge"
) -> tuple[Path, str]:
    """Return an executable and its release series, which is *series* if one is given."""
    if (on_path := shutil.which(program.executable)) and (found := _release(on_path)):
        found_series = "{}.{}".format(*found)
        if found_series == series or (series is None and found >= program.oldest_series):
            return Path(on_path).absolute(), found_series
    series = series or program.pinned_series
    return installed(program, series, channel) / "bin" / program.executable, series


def _release(executable: str) -> tuple[int, int] | None:
    numbers = (version_of(executable) or "").split(".")
    return (int(numbers[0]), int(numbers[1])) if numbers[0] else None


def version_of(executable: str | Path) -> str | None:
    try:
        answer = subprocess.run(
            [executable, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"LC_ALL": "C"},
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    version = re.search(rb"\d+\.\d+\.\d+", answer.stdout)
    return version[0].decode() if version else None


def installed(program: ServerProgram, series: str, channel: str) -> Path:
    from platformdirs import user_cache_path

    prefix = user_cache_path("webmine") / "servers" / f"{program.package}-{series}"
    complete = prefix / "complete"
    if complete.exists() and (prefix / "bin" / program.executable).exists():
        return prefix
    try:
        complete.unlink(missing_ok=True)
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with locked(prefix.parent / f"{prefix.name}.lock"):
            if not complete.exists():
                print(f"Installing {program.title} {series} in {prefix} (once)...", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                _install(f"{program.package} {series}.*", channel, prefix)
                complete.touch()
    except OSError as error:
        elsewhere = "set XDG_CACHE_HOME to a folder that you can write, " if error.filename else ""
        raise WebmineError(
            f"{program.title} {series} could not be installed ({error}): {elsewhere}put its "
            f"{program.executable} on PATH, or name your own server in {program.own_server}."
        ) from None
    return prefix


def _install(spec: str, channel: str, prefix: Path) -> None:
    # A process of its own: the caller may be inside an event loop, and Ctrl-C ends it at once.
    command = python_command("webmine.servers.installer", spec, channel, str(prefix))
    answer = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    if answer.returncode:
        raise OSError(" ".join(answer.stdout.split())[:300] or f"exit {answer.returncode}")


def python_command(module: str, *arguments: str) -> list[str]:
    """Run a module of this very copy of webmine, which may be in a zipped egg."""
    root = str(Path(__file__).absolute().parents[2])
    # In front, site-packages would hide the standard library behind old backports such as typing.
    code = f"import sys; sys.path[:0] = {{{root!r}}} - set(sys.path); from {module} import main"
    return [sys.executable, "-P", "-c", f"{code}; main(*sys.argv[1:])", *arguments]
