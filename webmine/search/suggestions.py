"""Hits while a visitor types: the titles that Meilisearch finds, and then the best pages."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from webmine.config import Config
from webmine.search.meili import index_name, meili_clients
from webmine.search.query import leaves, parse_query
from webmine.search.remote import MeiliError
from webmine.search.searcher import Searcher
from webmine.search.widening import SOME_WORDS
from webmine.search.words import STOP_WORDS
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
        found = self._matches(text, limit, ["title"]) if is_plain else []
        # Ranked search would drop the "off" that is about to become "office".
        if len(found) == limit or (found and text.split()[-1].lower() in STOP_WORDS):
            return found
        # Meilisearch forgives more, but has only the start of each text, and weighs no words.
        others = self._matches(text, limit, ["*"]) if is_plain else []
        results = self._searcher.search(text, "auto", limit=limit, per_host=0)
        is_worse = others and any(note in SOME_WORDS for note in results.notes)
        ranked = [] if is_worse else [SuggestedPage(hit.url, hit.title) for hit in results.hits]
        found += filter(None, chain.from_iterable(zip_longest(ranked, others)))
        return _distinct(found, limit)

    def catch_up(self) -> None:
        """Send to Meilisearch what has changed, unless another process is at it."""
        from webmine.search import meili_index
        from webmine.search.fields import OwnFields

        for db in self._searcher.dbs:
            require_not_deleted(db)
            own = OwnFields(indexed_fields(db))
            meili_index.update(db, self._config, own, threading.Event(), by_feed=True, wait=False)

    def _matches(self, text: str, limit: int, attributes: list[str]) -> list[SuggestedPage]:
        """Return Meilisearch's hits; none if it is switched off or has lately failed."""
        if not self._config["WEBMINE_MEILI"] or time.monotonic() < self._resting_until:
            return []
        curation = self._searcher.curation()
        asked = {
            "attributesToSearchOn": attributes,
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

        try:
            clients = meili_clients(self._config, _TIMEOUT_SECONDS)
            with ThreadPoolExecutor(len(clients)) as pool:
                hits = [hit for some in pool.map(ask, clients) for hit in some]
        except MeiliError:
            self._resting_until = time.monotonic() + _REST_SECONDS
            return []
        hits.sort(key=lambda hit: -hit["_rankingScore"])
        return _distinct((SuggestedPage(hit["url"], hit["title"]) for hit in hits), limit)


def _distinct(pages: Iterable[SuggestedPage], limit: int) -> list[SuggestedPage]:
    return list({page.url: page for page in pages}.values())[:limit]
