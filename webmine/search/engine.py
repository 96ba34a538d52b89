"""Changes to the Meilisearch indexes. Every task is awaited, and a failed one raises."""

from __future__ import annotations

import json
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, update_wrapper
from typing import Any

import meilisearch
from meilisearch._httprequests import HttpRequests
from meilisearch.errors import MeilisearchApiError, MeilisearchError

from webmine.errors import WebmineError
from webmine.search.finder import FACETS, LISTING_SIZE, refusal, server_address, unreachable
from webmine.servers import MeiliServer

_TIMEOUT_SECONDS = 120
# Meilisearch indexes all that is waiting in one go, which is far quicker than piece by piece.
_MAX_WAITING_TASKS = 40

_SETTINGS = {
    "searchableAttributes": ["type"],
    "displayedAttributes": ["key"],
    "filterableAttributes": ["key", "generation", "terms", "day", *FACETS],
    "pagination": {"maxTotalHits": 2**31 - 1},
    "faceting": {
        "maxValuesPerFacet": LISTING_SIZE,
        "sortFacetValuesBy": {"*": "alpha", "host": "count"},
    },
}


class _DirectRequests(HttpRequests):
    """The client's transport, without the proxy that is set for crawling: it would see the key."""

    def __init__(self, config: meilisearch.config.Config, host: str | None) -> None:
        super().__init__(config)
        self._proxies = {"no_proxy": host}

    def send_request(self, http_method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        direct = update_wrapper(partial(http_method, proxies=self._proxies), http_method)
        return super().send_request(direct, *args, **kwargs)


class Engine:
    """One index on one server."""

    def __init__(self, server: MeiliServer, uid: str) -> None:
        host = server_address(server).hostname
        self._server = server
        self._client = meilisearch.Client(server.url, server.key, timeout=_TIMEOUT_SECONDS)
        self._index = self._client.index(uid)
        direct = _DirectRequests(self._client.config, host)
        self._client.http = self._client.task_handler.http = self._index.http = direct
        self._tasks: deque[int] = deque()

    def create(self) -> None:
        with self._errors():
            index = {"uid": self._index.uid, "primaryKey": "key"}
            self._tasks += [
                self._client.http.post("indexes", index)["taskUid"],
                self._index.update_settings(_SETTINGS).task_uid,
            ]

    def count(self, where: str | None = None) -> int | None:
        """Return the number of documents, or None if the index does not exist."""
        with self._errors():
            try:
                found = self._index.search("", {"limit": 0, "filter": where})
            except MeilisearchApiError as error:
                if error.code in ("index_not_found", "invalid_search_filter"):
                    return None
                raise
        return int(found["estimatedTotalHits"])

    def add(self, documents: Sequence[dict[str, Any]]) -> None:
        payload = json.dumps(documents, separators=(",", ":")).encode()
        with self._errors():
            task = self._index.add_documents_raw(payload, "key", "application/json")
        self._tasks.append(task.task_uid)
        self.wait(leaving=_MAX_WAITING_TASKS)

    def delete(self, where: str) -> None:
        with self._errors():
            self._tasks.append(self._index.delete_documents(filter=where).task_uid)

    def drop(self) -> None:
        with self._errors():
            self._tasks = deque([self._client.delete_index(self._index.uid).task_uid])
        self.wait()

    def wait(self, leaving: int = 0) -> None:
        pause = 0.005
        while len(self._tasks) > leaving:
            with self._errors():
                task = self._client.get_task(self._tasks[0])
            if task.status in ("enqueued", "processing"):
                time.sleep(pause := min(pause * 1.3, 0.25))
                continue
            self._tasks.popleft()
            error = task.error or {}
            gone = task.type == "indexDeletion" and error.get("code") == "index_not_found"
            if task.status != "succeeded" and not gone:
                cause = " ".join(error.get("message", task.status).split())[:300]
                raise WebmineError(
                    f"Meilisearch failed a task ({cause}): mend that, then run `webmine index`."
                )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except MeilisearchApiError as error:
            raise refusal(self._server, error.status_code, error.message) from error
        except (MeilisearchError, OSError, ValueError) as error:
            raise unreachable(self._server) from error
