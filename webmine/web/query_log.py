"""Collects visitors' queries, so that no search waits for the log and a busy site writes seldom."""

from __future__ import annotations

import threading

from webmine.store.database import CrawlDb
from webmine.store.queries import log_queries

_WAIT_SECONDS = 1


class QueryLog:
    """The searches that are not yet in the store. Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[CrawlDb, list[tuple[str, int]]] = {}

    def add(self, db: CrawlDb, query: str, results: int) -> None:
        with self._lock:
            if not self._waiting:
                threading.Timer(_WAIT_SECONDS, self.flush).start()
            self._waiting.setdefault(db, []).append((query, results))

    def flush(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, {}
        for db, searches in waiting.items():
            log_queries(db, searches)
