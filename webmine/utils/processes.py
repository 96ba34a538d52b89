"""Starts a function in a new Python process."""

from __future__ import annotations

import multiprocessing
import os
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any

_SAFE_PATH = "PYTHONSAFEPATH"


def spawn(target: Callable[..., None], *arguments: Any, daemon: bool = False) -> BaseProcess:
    """Without the variable, a signal.py in the working directory would run as Python's own."""
    process = multiprocessing.get_context("spawn").Process(
        target=target, args=arguments, daemon=daemon
    )
    was_set = _SAFE_PATH in os.environ
    os.environ.setdefault(_SAFE_PATH, "1")
    try:
        process.start()
    finally:
        if not was_set:
            del os.environ[_SAFE_PATH]
    return process
