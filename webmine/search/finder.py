"""Asks every Meilisearch server which pages pass a filter, and merges the answers.

Pages are listed through the facet distribution of their keys: that takes 2 µs a page, where a
search hit takes 45. Keys sort by falling PageRank, so a listing starts with the best-linked pages.
This speaks HTTP itself, since the client library keeps no connection open, is slow to import and
cannot send a multi-search to older servers.
"""

from __future__ import annotations

import json
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

from webmine.errors import UsageError, WebmineError
from webmine.servers import MeiliServer
from webmine.store.index_state import IndexState

FACETS = ("host", "language", "type")
LISTING_SIZE = 500

_TIMEOUT_SECONDS = 5
_REST_SECONDS = 15


class Candidate(NamedTuple):
    """A page that passed a Meilisearch filter, and has yet to be checked and scored."""

    key: int
    crawl: int
    """The crawl's place among those searched."""


class Ask(NamedTuple):
    """A filter query for Meilisearch, with the facets to count."""

    where: str
    facets: tuple[str, ...] = ()


@dataclass(slots=True)
class Answer:
    """Meilisearch's response to a filter query: a count, candidates and facets."""

    count: int = 0
    listing: list[Candidate] = field(default_factory=list)
    facets: dict[str, Counter[str]] = field(default_factory=dict)


class ServerDownError(WebmineError):
    """A Meilisearch server did not respond."""

    def __init__(self, message: str, server: MeiliServer) -> None:
        super().__init__(message)
        self.server = server


def server_address(server: MeiliServer) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(server.url)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    raise UsageError("WEBMINE_MEILI_URL is no address: write http://HOST:PORT.")


def _shown(server: MeiliServer) -> str:
    return server.url.rpartition("@")[2]


def unreachable(server: MeiliServer) -> ServerDownError:
    return ServerDownError(
        f"Meilisearch at {_shown(server)} does not answer: start it or correct "
        "WEBMINE_MEILI_URL, then run the command again.",
        server,
    )


def refusal(server: MeiliServer, status: int, message: str) -> ServerDownError:
    mend = "correct WEBMINE_MEILI_KEY" if status in (401, 403) else "run `webmine index`"
    cause = " ".join(str(message).split())[:200]
    return ServerDownError(
        f"Meilisearch at {_shown(server)} refused the work ({cause}): {mend}.", server
    )


class Connections(threading.local):
    """One open connection to each server, for each thread."""

    def __init__(self) -> None:
        self._open: dict[str, HTTPConnection] = {}
        self._hung_until: dict[str, float] = {}

    def post(self, servers: Sequence[MeiliServer], path: str, body: bytes) -> list[Any]:
        """Send to all servers before reading from any, so that they work at the same time."""
        try:
            try:
                return self._exchange(servers, path, body)
            except ServerDownError:
                # A server closes a connection that has been idle.
                self._close()
                return self._exchange(servers, path, body)
        except BaseException:
            self._close()
            raise

    def _exchange(self, servers: Sequence[MeiliServer], path: str, body: bytes) -> list[Any]:
        answers = []
        try:
            for server in servers:
                headers = {"Content-Type": "application/json"}
                if server.key:
                    headers["Authorization"] = f"Bearer {server.key}"
                self._to(server).request("POST", urlsplit(server.url).path + path, body, headers)
            for server in servers:
                response = self._to(server).getresponse()
                answers.append(json.loads(response.read()))
                if response.status != 200:
                    raise refusal(server, response.status, answers[-1].get("message", ""))
        except (OSError, HTTPException, ValueError) as error:
            if isinstance(error, TimeoutError):
                self._hung_until[server.url] = time.monotonic() + _REST_SECONDS
            raise unreachable(server) from error
        return answers

    def _to(self, server: MeiliServer) -> HTTPConnection:
        if time.monotonic() < self._hung_until.get(server.url, 0):
            raise unreachable(server)
        if server.url not in self._open:
            url = server_address(server)
            kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
            self._open[server.url] = kind(url.netloc.rpartition("@")[2], timeout=_TIMEOUT_SECONDS)
        return self._open[server.url]

    def _close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


class Finder:
    """The live indexes of some crawls, on the servers that are up."""

    def __init__(
        self, connections: Connections, servers: Sequence[MeiliServer], states: Sequence[IndexState]
    ) -> None:
        self._connections = connections
        self._servers = servers
        self._states = states

    def count(self, filters: Sequence[str]) -> list[int]:
        return [answer.count for answer in self.ask([Ask(where) for where in filters])]

    def listings(self, filters: Sequence[str]) -> list[Answer]:
        return self.ask([Ask(where, ("key",)) for where in filters])

    def ask(self, asks: Sequence[Ask]) -> list[Answer]:
        if not asks:
            return []
        queries = [
            {
                "indexUid": state.uid,
                "filter": [f"generation <= {state.generation}", ask.where],
                "facets": ask.facets or None,
                "limit": 0,
            }
            for ask in asks
            for state in self._states
        ]
        body = json.dumps({"queries": queries}).encode()
        answers = [Answer() for _ in asks]
        for reply in self._connections.post(self._servers, "/multi-search", body):
            for at, result in enumerate(reply["results"]):
                which, crawl = divmod(at, len(self._states))
                _merge(answers[which], result, crawl)
        for answer in answers:
            answer.listing = sorted(answer.listing)[:LISTING_SIZE]
        return answers


def _merge(answer: Answer, result: dict[str, Any], crawl: int) -> None:
    answer.count += result["estimatedTotalHits"]
    for name, counts in (result.get("facetDistribution") or {}).items():
        if name == "key":
            answer.listing += [Candidate(int(key), crawl) for key in counts]
        else:
            answer.facets.setdefault(name, Counter()).update(counts)
