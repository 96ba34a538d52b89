"""Hits while a visitor types: from Meilisearch, or else from the ranked index."""

from __future__ import annotations

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple

from webmine.config import Config
from webmine.search.curation import Curation
from webmine.search.meili import index_name, meili_clients
from webmine.search.query import leaves, parse_query
from webmine.search.remote import MeiliError
from webmine.search.searcher import Searcher
from webmine.store.index_state import indexed_fields
from webmine.store.jobs import require_not_deleted
from webmine.utils.text import encodable

if TYPE_CHECKING:
    from webmine.search.meili_client import MeiliClient

MAX_CHARACTERS = 200

_TIMEOUT_SECONDS = 1
_REST_SECONDS = 10


class SuggestedPage(NamedTuple):
    """A page that fits what has been typed so far."""

    url: str
    title: str


class Suggester:
    """Suggests pages of a searcher's crawls. Threads may share one."""

    def __init__(self, config: Config, searcher: Searcher) -> None:
        self._config, self._searcher = config, searcher
        self._resting_until = 0.0

    def suggest(self, text: str, limit: int = 8) -> list[SuggestedPage]:
        text = encodable(text[:MAX_CHARACTERS])
        if not limit or not any(map(str.isalnum, text)):
            return []
        # Meilisearch knows nothing of fields, exclusions, pins and synonyms.
        curation = self._searcher.curation()
        excludes = any(is_excluded for _, is_excluded in leaves(parse_query(text).root))
        is_plain = not (":" in text or excludes or curation.has_rule_for(text))
        if is_plain and self._config["WEBMINE_MEILI"] and time.monotonic() > self._resting_until:
            try:
                if found := self._from_meilisearch(text, limit, curation):
                    return found
            except MeiliError:
                self._resting_until = time.monotonic() + _REST_SECONDS
        hits = self._searcher.search(text, "auto", limit=limit, per_host=0).hits
        return [SuggestedPage(hit.url, hit.title) for hit in hits]

    def catch_up(self) -> None:
        """Send to Meilisearch what has changed, unless another process is at it."""
        from webmine.search import meili_index
        from webmine.search.fields import OwnFields

        for db in self._searcher.dbs:
            require_not_deleted(db)
            own = OwnFields(indexed_fields(db))
            meili_index.update(db, self._config, own, threading.Event(), by_feed=True, wait=False)

    def _from_meilisearch(self, text: str, limit: int, curation: Curation) -> list[SuggestedPage]:
        asked = {
            "limit": limit,
            "filter": "listing = false",
            "matchingStrategy": "all",
            "attributesToRetrieve": ["url", "title"],
            "showRankingScore": True,
        }

        def ask(client: MeiliClient) -> list[Any]:
            found: list[Any] = []
            for db in self._searcher.dbs:
                hits = client.index(index_name(db)).search(text, asked)["hits"]
                found += (hit for hit in hits if not curation.is_removed(db.name, hit["url"]))
            return found

        clients = meili_clients(self._config, _TIMEOUT_SECONDS)
        with ThreadPoolExecutor(len(clients)) as pool:
            hits = [hit for some in pool.map(ask, clients) for hit in some]
        hits.sort(key=lambda hit: -hit["_rankingScore"])
        titles = {hit["url"]: hit["title"] for hit in hits}
        return [SuggestedPage(*each) for each in titles.items()][:limit]
