"""Repeats work that a MongoDB outage broke off, and restarts webmine's own server for it."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from webmine import servers
from webmine.config import Config

logger = logging.getLogger(__name__)

_T = TypeVar("_T")

# Long enough for a replica set to elect a new primary.
OUTAGE_SECONDS = 25
# Work that kills the server each time, as by filling its memory, must end some day.
_MOST_OUTAGES = 20
_PAUSE_SECONDS = 0.2


def retry_on_outage(config: Config, job: Callable[[], _T]) -> _T:
    """Return the result of *job*, which must be safe to repeat from its start.

    The driver's error is raised once an outage has lasted OUTAGE_SECONDS.
    """
    outages, deadline = 0, 0.0
    while True:
        started = time.monotonic()
        try:
            return job()
        except Exception as error:
            # Not at the top: a command may have work to start before the driver is loaded.
            from webmine.store.database import is_outage

            if not is_outage(error):
                raise
            now = time.monotonic()
            # This is a new outage if our own server was up again, or if the attempt got far.
            own_server = not config["WEBMINE_MONGO_URI"]
            if not outages or own_server or now - started > 2 * OUTAGE_SECONDS:
                logger.warning("MongoDB does not answer; waiting for it.")
                outages, deadline = outages + 1, now + OUTAGE_SECONDS
            if now > deadline or outages > _MOST_OUTAGES:
                raise
        time.sleep(_PAUSE_SECONDS)
        servers.mongo_uri(config)  # Starts the local server again.
