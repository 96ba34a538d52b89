"""A parser process. It reads pickles from stdin, and answers each on stdout until stdin ends."""

from __future__ import annotations

import gc
import logging
import math
import os
import pickle
import signal
import sys
from contextlib import suppress
from typing import Any, BinaryIO

logger = logging.getLogger("webmine")

LENGTH_BYTES = 4
_LONGEST_ALARM = 10**8

LogLine = tuple[str, int, str]
"""A logger's name, a level and a message."""


def framed(message: Any) -> tuple[bytes, bytes]:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES), data


def tune_gc() -> None:
    """What exists by now lasts the whole run, and a page's objects go with the page."""
    gc.freeze()
    gc.set_threshold(100_000, 2, 5)


class _LogCollector(logging.Handler):
    """Keeps log lines until they go to the crawler, with the next answer."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[LogLine] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append((record.name, record.levelno, self.format(record)))

    def take(self) -> list[LogLine]:
        lines, self._lines = self._lines, []
        return lines


def main(answers: BinaryIO) -> None:
    gc.set_threshold(0)  # Imports leave no garbage.
    from webmine.config import Config
    from webmine.parse.processor import PageProcessor

    def receive() -> Any:
        length = int.from_bytes(sys.stdin.buffer.read(LENGTH_BYTES))
        return pickle.loads(sys.stdin.buffer.read(length))

    def send(message: Any) -> None:
        answers.writelines(framed(message))
        answers.flush()

    settings, options, level = receive()
    logger.setLevel(level)
    logger.addHandler(log := _LogCollector())
    config = Config(settings)
    processor = PageProcessor(config, options)
    tune_gc()
    send(None)
    while True:
        tasks = receive()
        # The crawler ends a process that hangs. This ends one whose crawler was killed.
        signal.alarm(min(math.ceil(2 * config["WEBMINE_PARSE_SECONDS"]), _LONGEST_ALARM))
        results = processor.analyse_all(tasks)
        signal.alarm(0)
        send((results, log.take()))


if __name__ == "__main__":
    with (
        suppress(EOFError, pickle.UnpicklingError, ConnectionError),
        os.fdopen(os.dup(1), "wb") as pipe,
    ):
        # What a library or a user's parser prints must not get among the answers.
        os.dup2(2, 1)
        main(pipe)
