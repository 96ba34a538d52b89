"""A parser process. It reads pickles from stdin, and answers each on stdout until stdin ends."""

from __future__ import annotations

import gc
import math
import os
import pickle
import signal
import sys
from contextlib import suppress
from typing import Any

LENGTH_BYTES = 4


def framed(message: Any) -> tuple[bytes, bytes]:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES), data


def tune_gc() -> None:
    """What exists by now lasts the whole run, and a page's objects go with the page."""
    gc.freeze()
    gc.set_threshold(20_000, 2, 5)


def main() -> None:
    # What a library or a user's parser prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)

    from webmine.config import Config
    from webmine.parse.processor import PageProcessor
    from webmine.parse.results import ParseResult

    def receive() -> Any:
        length = int.from_bytes(sys.stdin.buffer.read(LENGTH_BYTES))
        return pickle.loads(sys.stdin.buffer.read(length))

    def send(message: Any) -> None:
        answers.write(b"".join(framed(message)))

    settings, wishes = receive()
    config = Config(settings)
    analyser = PageProcessor(config, wishes)
    tune_gc()
    send(None)
    while True:
        task = receive()
        # The crawler ends a process that hangs. This ends one whose crawler was killed.
        signal.alarm(math.ceil(2 * config["WEBMINE_PARSE_SECONDS"]))
        try:
            analysis = analyser.analyse(*task)
        except Exception as error:
            analysis = ParseResult(failure=("broken", ascii(error)))
        signal.alarm(0)
        send(analysis)


if __name__ == "__main__":
    with suppress(EOFError, pickle.UnpicklingError, ConnectionError):
        main()
