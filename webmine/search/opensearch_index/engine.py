"""The engine whose index is in OpenSearch.

The index's state is in its mapping, where it can be read while a shard is down. Writers take turns
by a lease in MongoDB. So nothing is kept on the machine that searches or indexes.
"""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from webmine.config import Config
from webmine.search.engine import IndexState
from webmine.search.opensearch_index.client import OpenSearchClient
from webmine.search.opensearch_index.mapping import LAYOUT, index_definition
from webmine.search.opensearch_index.reader import OpenSearchReader
from webmine.search.opensearch_index.writer import IndexNames, OpenSearchWriter, refresh
from webmine.store.changes import FeedPosition
from webmine.store.database import CrawlDb, is_crawl
from webmine.store.index_state import WriterLease, writer_lease

_LEASE = "lock:opensearch"
# How long another process's commit may go unnoticed.
_RECHECK_SECONDS = 1.0


class OpenSearchEngine:
    """The OpenSearch index of one crawl."""

    def __init__(self, db: CrawlDb, config: Config) -> None:
        self._db, self._config = db, config
        self._client = OpenSearchClient(config)
        self._latest: tuple[object, OpenSearchReader | None] = (None, None)
        self._checked = 0.0

    def reader(self) -> OpenSearchReader | None:
        commit, reader = self._latest
        # What was counted while a shard was down must not be remembered.
        if not reader or reader.is_partial:
            return self._open()
        if time.monotonic() - self._checked > _RECHECK_SECONDS:
            return self._open(commit, reader)
        return reader

    @contextmanager
    def writer(self, *, wait: bool) -> Iterator[OpenSearchWriter | None]:
        with self._lease(wait=wait) as lease:
            if not lease:
                yield None
                return
            names, definition = self._names(), index_definition(self._config)
            with self._client.errors():
                reader = self._open()
                if reader and not reader.is_partial:
                    # What a killed writer left must be seen, to be compared with the crawl.
                    refresh(self._client, names.own)
                    self._open()
                yield OpenSearchWriter(
                    self._client, names, definition, lease, self._open, live=bool(reader)
                )

    def drop(self) -> None:
        with self._lease(wait=True), self._client.errors():
            for index in self._names().indexes(self._client):
                self._client.api.indices.delete(index=index)
        self._latest = None, None

    def _lease(self, *, wait: bool) -> AbstractContextManager[WriterLease | None]:
        return writer_lease(self._db, threading.Event(), wait=wait, name=_LEASE)

    def _open(
        self, commit: object = None, known: OpenSearchReader | None = None
    ) -> OpenSearchReader | None:
        """Read the latest commit, unless it is *commit*, whose reader is *known*."""
        reader, alias = None, self._names().own
        if meta := self._meta(alias):
            position, fields = json.loads(meta["state"])
            state = IndexState(FeedPosition(*position), fields)
            reader = known if meta["commit"] == commit else None
            reader = reader or OpenSearchReader(self._client, alias, self._db, state)
        self._latest, self._checked = (meta.get("commit"), reader), time.monotonic()
        return reader

    def _meta(self, alias: str) -> dict[str, str]:
        """Return what the last commit recorded, or nothing if there is no index of this layout."""
        with self._client.errors():
            found = self._client.api.indices.get_mapping(
                index=alias, ignore_unavailable="true", filter_path="*.mappings._meta"
            )
        if not isinstance(found, dict) or not all(each.startswith("webmine_") for each in found):
            raise self._client.stranger()
        metas = (each["mappings"]["_meta"] for each in found.values())
        return next((each for each in metas if each.get("layout") == LAYOUT), {})

    def _names(self) -> IndexNames:
        """Read each time, since the crawl may have been deleted and made anew."""
        public = f"webmine_{self._db.name}"
        return IndexNames(public, f"{public}.{self._db.uid if is_crawl(self._db) else 0}")
