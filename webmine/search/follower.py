"""Keeps indexes up to date in the background: beside a running crawl, or in the search site."""

from __future__ import annotations

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.search.searcher import Searcher
from webmine.store.database import database_errors

logger = logging.getLogger(__name__)


def follow(work: Callable[[], None], seconds: float, warn: Callable[[str], None]) -> NoReturn:
    """Repeat *work* for ever. A failure is reported once, until the work has succeeded again."""
    failure = None
    while True:
        try:
            with database_errors():
                work()
            failure = None
        except Exception as error:
            if failure is None:
                warn(failure := _message(error))
        time.sleep(seconds)


def _message(error: Exception) -> str:
    if isinstance(error, WebmineError):
        return str(error)
    logger.debug("Following the crawl failed:", exc_info=error)
    return f"The index could not be updated ({type(error).__name__}: {error})."


def main() -> NoReturn:
    """Follow the crawl whose settings come on stdin, until the process that sent them ends."""
    config = Config(json.loads(sys.stdin.readline()))
    threading.Thread(target=_end_with_input, daemon=True).start()
    os.nice(5)
    seconds = config["WEBMINE_INDEX_INTERVAL"]
    follow(lambda: Searcher(config).catch_up(), seconds, lambda text: print(text, flush=True))


def _end_with_input() -> None:
    os.read(0, 1)
    os._exit(0)
