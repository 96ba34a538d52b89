"""Starts new Python processes that import what this one would."""

from __future__ import annotations

import multiprocessing
import os
import sys
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any

_SAFE_PATH = "PYTHONSAFEPATH"


def spawn(target: Callable[..., None], *arguments: Any, daemon: bool = False) -> BaseProcess:
    """Without the variable, a signal.py in the working directory would run as Python's own."""
    is_ours = _SAFE_PATH not in os.environ
    process = multiprocessing.get_context("spawn").Process(
        target=_run, args=(is_ours, target, arguments), daemon=daemon
    )
    os.environ.setdefault(_SAFE_PATH, "1")
    try:
        process.start()
    finally:
        if is_ours:
            del os.environ[_SAFE_PATH]
    return process


def import_path() -> dict[str, str]:
    """Return the variable with which a child finds this process's modules, such as a project's."""
    return {"PYTHONPATH": os.pathsep.join(sys.path)}


def _run(is_ours: bool, target: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    # A script that a plug-in starts may need its own folder on the path.
    if is_ours:
        del os.environ[_SAFE_PATH]
    target(*arguments)
