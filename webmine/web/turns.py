"""Lets the threads of one process answer searches in turn."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wsgi import ClosingIterator

_LONGEST_TURN_SECONDS = 0.05


class SearchTurns:
    """WSGI middleware that runs one search at a time, except beside one that has become slow.

    A search frees the GIL about a hundred times, for microseconds. With no core to spare, each
    time only switches to another search, and both lose what the CPU had cached.
    """

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self._lock = threading.Lock()
        self._turn_ends = 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not (environ["PATH_INFO"].endswith("search") and self._take_turn()):
            return self._app(environ, start_response)
        try:
            answer = self._app(environ, start_response)
        except BaseException:
            self._lock.release()
            raise
        # The turn covers the sending, during which waitress's own thread polls without a pause.
        return ClosingIterator(answer, self._lock.release)

    def _take_turn(self) -> bool:
        while not self._lock.acquire(timeout=max(self._turn_ends - time.monotonic(), 0)):
            if time.monotonic() > self._turn_ends:
                return False
        self._turn_ends = time.monotonic() + _LONGEST_TURN_SECONDS
        return True
