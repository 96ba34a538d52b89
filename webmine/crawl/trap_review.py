"""Queues again the URLs that were cut as a trap, once their pattern has led to new text.

Breadth first, a level of look-alike pages uses up its allowance before the pages below it, which
earn it more, are fetched.
"""

from __future__ import annotations

from collections.abc import Mapping

from webmine.config import Config
from webmine.frontier.host_queue import HostState
from webmine.frontier.url_record import State
from webmine.store import hosts, urls
from webmine.store.database import CrawlDb
from webmine.urls.traps import HostTraps


class TrapReview:
    """The hosts of a worker's run that may have cut URLs, and what was last known of each."""

    def __init__(self, db: CrawlDb, config: Config) -> None:
        self._db = db
        self._config = config
        self._waiting: set[bytes] = set()
        self._new_pages: dict[bytes, int] = {}

    def note(self, released: Mapping[bytes, HostState]) -> None:
        for host, state in released.items():
            traps = HostTraps(self._config, state.traps)
            # Without new text, another review would free the same URLs only to cut them again.
            if traps.may_cut and traps.new_pages != self._new_pages.get(host):
                self._new_pages[host] = traps.new_pages
                self._waiting.add(host)

    def queue_cleared(self) -> None:
        for host, state in hosts.trap_states(self._db, self._waiting).items():
            traps = HostTraps(self._config, state)
            for records in urls.iter_trapped(self._db, host):
                changes = urls.UrlUpdates()
                for record in records:
                    if not traps.trap(record.url, record.found_on):
                        changes.set(record.id, urls.QUEUED_AGAIN, if_state=State.SKIPPED)
                changes.write(self._db)
        self._waiting.clear()
