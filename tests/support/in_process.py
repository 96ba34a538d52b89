"""Runs a command inside the test's process, and puts back what it changed."""

import gc
import io
import logging
import os
import sys
import traceback
from contextlib import ExitStack, chdir
from pathlib import Path
from unittest.mock import patch

from webmine.cli import main
from webmine.config.log import warn_once


def run_in_process(arguments, folder, env, stdin):
    """Return the exit status, stdout and stderr that a process would have given."""
    streams = {"stdin": _stream(stdin.encode()), "stdout": _stream(), "stderr": _stream()}
    streams["stderr"].reconfigure(errors="backslashreplace")
    progress = logging.getLogger("webmine.progress")
    warn_once.cache_clear()
    with ExitStack() as stack:
        stack.enter_context(chdir(folder))
        stack.enter_context(patch.dict(os.environ, env))
        stack.enter_context(
            patch.multiple(sys, argv=["webmine", *arguments], path=[*sys.path], **streams)
        )
        # Warnings reach stderr only while no handler is installed, and pytest installs some.
        stack.enter_context(patch.object(logging.root, "handlers", []))
        stack.enter_context(patch.object(logging, "lastResort", logging.lastResort))
        stack.callback(progress.setLevel, progress.level)
        stack.callback(gc.set_threshold, *gc.get_threshold())
        stack.callback(_forget_plugins, set(sys.modules), folder)
        status = _exit_status()
    return status, _text(streams["stdout"]), _text(streams["stderr"])


def _exit_status():
    try:
        main()
    except SystemExit as stop:
        return stop.code or 0
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def _forget_plugins(known, folder):
    """Another test may have a module of the same name in its own folder."""
    sys.path_importer_cache.pop(str(folder), None)
    for name in set(sys.modules) - known:
        if Path(getattr(sys.modules[name], "__file__", None) or "").parent == folder:
            del sys.modules[name]


def _stream(content=b""):
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", write_through=True)


def _text(stream):
    stream.seek(0)
    return stream.read()
