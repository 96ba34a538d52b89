"""The ``webmine`` command: a thin front over the library.

Every module in ``commands`` is imported at each start, so commands import the library inside
their function. That keeps ``--help`` and shell completion quick.
"""

from __future__ import annotations

import atexit
import errno
import gc
import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
import threading
from pathlib import Path

import click

from webmine.cli import commands
from webmine.cli.app import app
from webmine.cli.output import discard, note, writes_unicode
from webmine.errors import WebmineError
from webmine.store import skip_exit_wait


def load_commands() -> click.Group:
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    return app


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(self.format(record))


def _start_and_end_quickly() -> None:
    """Collecting garbage among imports, and at exit, finds none. BLAS threads only cost here."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def set_up_process() -> None:
    _start_and_end_quickly()
    logging.lastResort = _Notes()
    # It would name every URL whose spaces it mends.
    logging.getLogger("warcio").setLevel(logging.ERROR)
    logging.getLogger("webmine.progress").setLevel(logging.INFO)


def _terminate_on_hangup() -> None:
    """Let a closed terminal act as SIGTERM does, except under nohup."""

    def hang_up(*_: object) -> None:
        # The shell and the kernel may each send one, and a second SIGTERM would stop at once.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        for stream in terminals:
            discard(stream)
        signal.raise_signal(signal.SIGTERM)

    terminals = [each for each in (sys.stdout, sys.stderr) if each and each.isatty()]
    can_handle = hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread()
    if can_handle and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, hang_up)


def main() -> None:
    set_up_process()
    _terminate_on_hangup()
    # A daemon may be started with no standard input or output.
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper) and not writes_unicode():
        sys.stdout.reconfigure(errors="replace")
    try:
        status = load_commands().main(prog_name="webmine", standalone_mode=False)
        sys.stdout.flush()
        sys.exit(status)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "webmine"
        cause = " ".join(error.format_message().split())
        stop = "" if cause.endswith((".", "?", "?)")) else "."
        _fail(f"{cause}{stop} See `{command} --help`.", 2)
    except click.Abort:
        sys.exit(130)
    except WebmineError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _drop_unwritten_output()
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        where = f"{error.filename}: " if error.filename else ""
        fix = "Raise `ulimit -n`" if error.errno == errno.EMFILE else "Fix that"
        _fail(f"{where}{error.strerror or error}. {fix}, then run the command again.", 1)
    except Exception as error:
        from webmine.store.database import database_errors

        try:
            with database_errors():
                raise error
        except WebmineError as explained:
            _fail(str(explained), explained.exit_code)
    finally:
        skip_exit_wait()


def _drop_unwritten_output() -> None:
    """Python would try again at exit, and print an error of its own."""
    try:
        sys.stdout.flush()
    except OSError:
        discard(sys.stdout)


def _fail(message: str, exit_code: int) -> None:
    note(f"webmine: {message}")
    sys.exit(exit_code)
