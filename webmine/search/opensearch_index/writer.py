"""Updates an OpenSearch index in bulk, or builds a new one and moves the aliases to it."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from opensearchpy import TransportError, helpers

from webmine.search.engine import Document, IndexState, with_ids
from webmine.search.opensearch_index.client import TOO_LARGE, Json, OpenSearchClient
from webmine.search.opensearch_index.mapping import LAYOUT, field_of, source_of
from webmine.search.opensearch_index.queries import filtered
from webmine.store.index_state import WriterLease
from webmine.utils.iterables import batched

_BULK_BYTES = 5_000_000
_BULK_ITEMS = 1000
_BULK_SECONDS = 120
# The pauses after a 429 double, and add up to about a minute and a half.
_BACKOFF: Json = {"max_retries": 9, "initial_backoff": 0.25, "max_backoff": 30}


class IndexNames(NamedTuple):
    """A crawl's aliases. Its indexes are named after *own*, with a dot and a suffix."""

    public: str
    """For other programs."""
    own: str
    """Has the crawl's uid, so crawls of one name in several MongoDBs can share a cluster."""

    def indexes(self, client: OpenSearchClient) -> list[str]:
        return list(client.api.indices.get_alias(index=f"{self.own}.*"))


class OpenSearchWriter:
    """One update of an OpenSearch index, or a new index if there is no *live* one.

    Each write carries the lease's fencing token as its version, so a writer that froze past its
    lease overwrites nothing.
    """

    def __init__(
        self,
        client: OpenSearchClient,
        names: IndexNames,
        definition: Json,
        lease: WriterLease,
        on_commit: Callable[[], object],
        *,
        live: bool,
    ) -> None:
        self._client, self._names, self._definition = client, names, definition
        self._lease, self._on_commit = lease, on_commit
        self._target = names.own
        self._new_index: str | None = None
        self._actions: list[Json] = []
        self._bytes, self._most_bytes = 0, _BULK_BYTES
        self._has_written = False
        self._delete_unfinished()
        if not live:
            self.clear()

    def stamps(self, ids: Sequence[bytes]) -> dict[bytes, int]:
        stamp, stamps = field_of("stamp"), {}
        for some in batched([] if self._new_index else ids):
            query = filtered(with_ids(some))
            body = {"query": query, "size": len(some), "_source": False, "docvalue_fields": [stamp]}
            found = self._client.search(self._target, body, allow_partial_search_results="false")
            for hit in found["hits"]["hits"]:
                stamps[bytes.fromhex(hit["_id"])] = int(hit["fields"][stamp][0])
        return stamps

    def ids(self) -> Iterator[bytes]:
        if not self._new_index:
            for hit in helpers.scan(self._client.api, {"_source": False}, index=self._target):
                yield bytes.fromhex(hit["_id"])

    def clear(self) -> None:
        self._lease.require()
        self._new_index = f"{self._names.own}.{uuid4().hex[:8]}"
        # A write to an index that was deleted would make it anew. One to an alias can be refused.
        self._target = f"{self._new_index}.unfinished"
        body: dict[str, Any] = self._definition | {"aliases": {self._target: {}}}
        self._client.api.indices.create(
            index=self._new_index, body=body, request_timeout=_BULK_SECONDS
        )

    def remove(self, ids: Collection[bytes]) -> None:
        for each in ids:
            self._add({"_op_type": "delete", "_id": each.hex()})

    def put(self, document: Document) -> None:
        source = json.dumps(source_of(document), separators=(",", ":"))
        self._add({"_id": document.id.hex(), "_source": source})

    def set_priors(self, priors: Mapping[bytes, float]) -> None:
        """There is nothing to write: readers take the ranks from the crawl."""

    def commit(self, state: IndexState) -> None:
        self._flush()
        if self._has_written:
            refresh(self._client, self._target)
        self._lease.require()
        indices, made = self._client.api.indices, {"layout": LAYOUT, "commit": uuid4().hex}
        indices.put_mapping(index=self._target, body={"_meta": made | {"state": json.dumps(state)}})
        if self._new_index:
            self._swap(self._new_index)
        self._on_commit()

    def _delete_unfinished(self) -> None:
        """A killed rebuild leaves an index that may be as large as the live one."""
        indices, own = self._client.api.indices, self._names.own
        found = indices.get_alias(index=f"{own}.*")
        for index in (each for each in found if own not in found[each]["aliases"]):
            self._lease.require()
            indices.delete(index=index)

    def _swap(self, index: str) -> None:
        """Move the aliases and delete the old index, in one step."""
        indices, (public, own) = self._client.api.indices, self._names
        old = [each for each in self._names.indexes(self._client) if each != index]
        namesakes = indices.get_alias(index=f"{public}.*")
        actions: list[Json] = [
            {"remove": {"index": each, "alias": public}}
            for each in namesakes
            if each not in old and public in namesakes[each]["aliases"]
        ]
        actions += [{"remove_index": {"index": each}} for each in old]
        actions += [{"remove": {"index": index, "alias": self._target}}]
        actions += [{"add": {"index": index, "aliases": [public, own]}}]
        indices.update_aliases(body={"actions": actions})

    def _add(self, action: Json) -> None:
        fence = {"version": self._lease.token, "version_type": "external_gte"}
        self._actions.append(action | fence)
        self._has_written = True
        self._bytes += len(action.get("_source", ""))
        if self._bytes >= self._most_bytes or len(self._actions) >= _BULK_ITEMS:
            self._flush()

    def _flush(self) -> None:
        actions, self._actions, self._bytes = self._actions, [], 0
        self._send(actions)

    def _send(self, actions: list[Json]) -> None:
        """A request that is too large, most often for a proxy, is sent in halves."""
        try:
            self._bulk(actions)
        except TransportError as error:
            if error.status_code != TOO_LARGE:
                raise
            if not (half := len(actions) // 2):
                raise self._client.refusal(TOO_LARGE, None, _subject(actions[0])) from None
            refused = sum(len(each.get("_source", "")) for each in actions)
            self._most_bytes = min(self._most_bytes, refused // 2)
            self._send(actions[:half])
            self._send(actions[half:])

    def _bulk(self, actions: list[Json]) -> None:
        self._lease.require()
        failures = helpers.streaming_bulk(
            self._client.api,
            actions,
            chunk_size=_BULK_ITEMS,
            raise_on_error=False,
            yield_ok=False,
            index=self._target,
            require_alias="true",
            request_timeout=_BULK_SECONDS,
            **_BACKOFF,
        )
        for _, failure in failures:
            [item] = failure.values()
            if item.get("result") != "not_found":
                self._lease.require()
                sent = next(each for each in actions if each["_id"] == item["_id"])
                raise self._client.refusal(item["status"], item.get("error"), _subject(sent))


def _subject(action: Json) -> str:
    return str(json.loads(action.get("_source", "{}")).get("url", "to remove a page"))


def refresh(client: OpenSearchClient, alias: str) -> None:
    """Make all that was written visible to searches. This waits for a shard that is down."""
    shards = client.api.indices.refresh(index=alias, request_timeout=_BULK_SECONDS)["_shards"]
    if shards["failed"]:
        raise client.refusal(503, shards["failures"][0]["reason"], "a refresh")
