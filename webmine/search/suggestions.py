"""Hits while a visitor types: the titles that Meilisearch finds, and then the best pages."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.search.curation import Curation
from webmine.search.meili import index_name, meili_clients
from webmine.search.query import leaves, parse_query
from webmine.search.remote import MeiliError
from webmine.search.searcher import Searcher
from webmine.search.stop_words import STOP_WORDS
from webmine.search.widening import SOME_WORDS
from webmine.store.index_state import indexed_fields
from webmine.store.jobs import require_not_deleted
from webmine.utils.text import encodable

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
        titled, others = self._from_meilisearch(text, limit, curation) if is_plain else ([], [])
        # Ranked search would drop the "off" that is about to become "office".
        is_enough = len(titled) == limit or (others and text.split()[-1].lower() in STOP_WORDS)
        ranked = [] if is_enough else self._ranked(text, limit, is_needed=not others)
        # Meilisearch forgives more, but has only the start of each text, and weighs no words.
        in_turn = filter(None, chain.from_iterable(zip_longest(ranked, others)))
        return _distinct([*titled, *in_turn], limit)

    def catch_up(self) -> None:
        """Send to Meilisearch what has changed, unless another process is at it."""
        from webmine.search import meili_index
        from webmine.search.fields import OwnFields

        for db in self._searcher.dbs:
            require_not_deleted(db)
            own = OwnFields(indexed_fields(db))
            meili_index.update(db, self._config, own, threading.Event(), by_feed=True, wait=False)

    def _ranked(self, text: str, limit: int, *, is_needed: bool) -> list[SuggestedPage]:
        """Unless they are needed, give none where the search fails or finds only some words."""
        try:
            results = self._searcher.search(text, "auto", limit=limit, per_host=0)
        except WebmineError:
            if is_needed:
                raise
            return []
        if not is_needed and any(note in SOME_WORDS for note in results.notes):
            return []
        return [SuggestedPage(hit.url, hit.title) for hit in results.hits]

    def _from_meilisearch(
        self, text: str, limit: int, curation: Curation
    ) -> list[list[SuggestedPage]]:
        """Return its hits by title, and by all attributes. None if it is off or has just failed."""
        if not self._config["WEBMINE_MEILI"] or time.monotonic() < self._resting_until:
            return [[], []]
        asked = {
            "q": text,
            "limit": limit,
            "filter": "listing = false",
            "matchingStrategy": "all",
            "attributesToRetrieve": ["url", "title"],
            "showRankingScore": True,
        }
        crawls = {index_name(db): db.name for db in self._searcher.dbs}
        queries = [
            asked | {"indexUid": index, "attributesToSearchOn": [attribute]}
            for index in crawls
            for attribute in ("title", "*")
        ]
        try:
            clients = meili_clients(self._config, _TIMEOUT_SECONDS)
            with ThreadPoolExecutor(len(clients)) as pool:
                answers = list(pool.map(lambda client: client.search_each(queries), clients))
        except MeiliError:
            self._resting_until = time.monotonic() + _REST_SECONDS
            return [[], []]
        results = [each for answer in answers for each in answer]
        return [_best(results[at::2], crawls, curation, limit) for at in range(2)]


def _best(
    results: list[Any], crawls: dict[str, str], curation: Curation, limit: int
) -> list[SuggestedPage]:
    hits = [
        hit
        for result in results
        for hit in result["hits"]
        if not curation.is_removed(crawls[result["indexUid"]], hit["url"])
    ]
    hits.sort(key=lambda hit: -hit["_rankingScore"])
    return _distinct((SuggestedPage(hit["url"], hit["title"]) for hit in hits), limit)


def _distinct(pages: Iterable[SuggestedPage], limit: int) -> list[SuggestedPage]:
    return list({page.url: page for page in pages}.values())[:limit]
