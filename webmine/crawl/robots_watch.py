"""Notices when a project's middleware holds up a request for robots.txt.

The add-on sends these through middlewares that may never have seen one. If such a middleware awaits
a download, as for a token, that download must not wait for robots.txt in turn.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)

ADVICE = 'Have it pass requests with meta["is_robotstxt_request"].'

_PATIENCE_SECONDS = 5
_HELD_UP = (
    "A middleware holds up the request for %s. Downloads that it starts for a request go "
    "unchecked, and all others wait. %s"
)


class RobotsWatch:
    """The requests for robots.txt that are in the downloader, by the address that each is for."""

    def __init__(self) -> None:
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._held: set[str] = set()
        self._has_warned = False

    @contextmanager
    def asking(self, address: str) -> Iterator[None]:
        self._start(address)
        try:
            yield
        finally:
            self._stop(address)
            del self._timers[address]

    @contextmanager
    def sending(self, address: str | None) -> Iterator[None]:
        """Time spent on the server is no middleware's fault."""
        if address in self._timers:
            self._stop(address)
        try:
            yield
        finally:
            if address in self._timers:
                self._start(address)

    def is_held_up(self, address: str, *, is_in_line: bool) -> bool:
        """One that waits in line is held up if all before it are."""
        if address in self._timers or not is_in_line:
            return address in self._held
        return 0 < len(self._held) == len(self._timers)

    def _start(self, address: str) -> None:
        loop = asyncio.get_running_loop()
        self._timers[address] = loop.call_later(_PATIENCE_SECONDS, self._time_out, address)

    def _stop(self, address: str) -> None:
        self._timers[address].cancel()
        self._held.discard(address)

    def _time_out(self, address: str) -> None:
        self._held.add(address)
        if not self._has_warned:
            self._has_warned = True
            logger.warning(_HELD_UP, address, ADVICE)
