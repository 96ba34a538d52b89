"""The index ``webmine_NAME`` in Meilisearch: readable documents, for suggestions and any client.

Each host's pages go to one server. Every change can be repeated, and the position in the change
feed is saved only when all tasks have succeeded.
"""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_64_intdigest

from webmine.config import Config
from webmine.models import Page
from webmine.search.analysis import MAX_TITLE_CHARACTERS
from webmine.search.fields import OwnFields
from webmine.search.labels import plain_name, type_name
from webmine.search.listings import is_listing
from webmine.search.meili import index_name, meili_clients
from webmine.search.remote import MeiliDownError, MeiliError
from webmine.search.titles import listed_title
from webmine.search.updates import Comparison
from webmine.store import index_state
from webmine.store.changes import FeedPosition, changes_since, has_changed
from webmine.store.database import CrawlDb, database_errors
from webmine.store.index_pages import PageStamp
from webmine.urls.normalize import host_of
from webmine.utils.iterables import batched

if TYPE_CHECKING:
    from meilisearch.models.task import TaskInfo

    from webmine.search.meili_client import MeiliClient

logger = logging.getLogger(__name__)

_DOCUMENTS_IN_A_TASK = 2000
# Meilisearch indexes all that is waiting in one go, which is far quicker than piece by piece.
_MAX_WAITING_TASKS = 40
_MAX_HEADINGS = 30
_RESTARTS = 3
_FILTERABLE = ("id", "language", "host", "type", "date", "listing", "tags")
_CHARACTERS = "WEBMINE_MEILI_TEXT_CHARACTERS"


def update(
    db: CrawlDb,
    config: Config,
    own: OwnFields,
    stop: threading.Event,
    *,
    rebuild: bool = False,
    by_feed: bool = False,
    wait: bool = True,
) -> None:
    """Send what has changed. Without *wait*, leave that to another process that is at it."""
    with database_errors():
        if not config["WEBMINE_MEILI"]:
            clear_old_index(db, config)
            return
        for restarts_left in reversed(range(_RESTARTS + 1)):
            try:
                clear_old_index(db, config)
                _Update(db, config, own).run(stop, rebuild=rebuild, by_feed=by_feed, wait=wait)
                break
            except MeiliDownError:
                if config["WEBMINE_MEILI_URL"] or not restarts_left:
                    raise
                # Our own server is restarted by its supervisor, which looks this often.
                time.sleep(0.5)


def drop(db: CrawlDb, config: Config) -> None:
    """A server that is down does not keep a crawl from being deleted."""
    try:
        clear_old_index(db, config)
        if index_state.meili_state(db) is not None:
            _delete_indexes(config, [index_name(db)])
    except MeiliError as error:
        logger.warning("The index %s stays in Meilisearch. %s", index_name(db), error)


def clear_old_index(db: CrawlDb, config: Config) -> None:
    """Delete the index of the first release, which lay half in MongoDB and half in Meilisearch."""
    if (names := index_state.drop_old_collections(db)) and config["WEBMINE_MEILI"]:
        _delete_indexes(config, names)
        index_state.forget_old_indexes(db)


def _delete_indexes(config: Config, names: Sequence[str]) -> None:
    for client in meili_clients(config):
        for name in names:
            client.wait(client.delete_index(name).task_uid)


class _Update:
    """One update of the index on all servers."""

    def __init__(self, db: CrawlDb, config: Config, own: OwnFields) -> None:
        self._db, self._own = db, own
        # The value stays when a later command, such as `serve`, is run without the setting.
        last = None if _CHARACTERS in config.chosen else index_state.meili_characters(db)
        self._characters: int = config[_CHARACTERS] if last is None else last
        self._layout = repr((4, db.uid, self._characters, sorted(own.sources.items())))
        self._shards = [_Shard(client, index_name(db)) for client in meili_clients(config)]

    def run(self, stop: threading.Event, *, rebuild: bool, by_feed: bool, wait: bool) -> None:
        if by_feed and (position := self._position()) and not has_changed(self._db, position):
            return
        with index_state.writer_lease(self._db, stop, wait=wait) as is_ours:
            if is_ours:
                self._send(stop, self._position() if by_feed else None, rebuild=rebuild)

    def _made_from(self) -> list[Any]:
        """An index that a server has lost, or has made anew, has another time of creation."""
        return [self._layout, *(shard.created() for shard in self._shards)]

    def _position(self) -> FeedPosition | None:
        state = index_state.meili_state(self._db)
        return state.position if state and state.made_from == self._made_from() else None

    def _send(self, stop: threading.Event, since: FeedPosition | None, *, rebuild: bool) -> None:
        state = index_state.meili_state(self._db)
        is_known = bool(state and state.made_from == self._made_from())
        if not is_known:
            index_state.set_meili_state(self._db, [], None)
            index_state.set_meili_characters(self._db, self._characters)
        for shard in self._shards:
            shard.begin(None if is_known else self._settings(), anew=rebuild)
        made_from = self._made_from()
        position, ids = changes_since(self._db, since)
        unread = () if self._own.need_whole_page else ("links", "full_text")
        for number, shard in enumerate(self._shards):
            share = (number, len(self._shards))
            comparison = Comparison(self._db, shard, self._stamp, anchors=False, shard=share)
            for stamps in comparison.batches(ids, shard.held):
                if stop.is_set():
                    return
                for stamp, page in comparison.changed(stamps, unread):
                    shard.put(self._document(stamp, page))
            shard.flush()
        for shard in self._shards:
            shard.wait(leaving=0)
        index_state.set_meili_state(self._db, made_from, position)

    def _stamp(self, page: PageStamp) -> int:
        # JSON's numbers have 53 bits in JavaScript.
        return xxh3_64_intdigest(page.version + f"{_pagerank(page)}{self._layout}".encode()) >> 12

    def _settings(self) -> dict[str, Any]:
        own = [f"fields.{name}" for name in self._own.sources]
        return {
            "searchableAttributes": ["title", "tags", "headings", "description", "text", "url"],
            "filterableAttributes": [*_FILTERABLE, *own],
            "sortableAttributes": ["date", "pagerank"],
            "rankingRules": [
                *("words", "typo", "sort", "attribute", "proximity", "exactness"),
                "pagerank:desc",
            ],
        }

    def _document(self, stamp: PageStamp, page: Page) -> dict[str, Any]:
        date = page.published or page.date
        # A client shows what it gets, so a page that forbids snippets has no text here.
        most = self._characters * ("nosnippet" not in page.meta.get("robots", "").lower())
        description = page.description or page.meta.get("description", "")
        return {
            "id": stamp.id.hex(),
            "url": page.url,
            "title": _cut(listed_title(page), MAX_TITLE_CHARACTERS),
            "tags": [_cut(each, 200) for each in page.tags[:_MAX_HEADINGS]],
            "headings": [_cut(each, 200) for each in page.headings[:_MAX_HEADINGS] if most],
            "description": "" if stamp.has_boilerplate_description else _cut(description, most),
            "text": _cut(page.text, most),
            "language": plain_name(page.language),
            "host": host_of(page.url),
            "type": type_name(page.content_type),
            "date": date and int(date.timestamp()),
            "pagerank": _pagerank(stamp),
            "listing": is_listing(page),
            "fields": self._own.values(page),
            "stamp": self._stamp(stamp),
        }


class _Shard:
    """The index on one server, during an update."""

    def __init__(self, client: MeiliClient, name: str) -> None:
        self.held = 0
        self._client, self._index = client, client.index(name)
        self._is_stale = False
        self._unsent: list[dict[str, Any]] = []
        self._batch_size = _DOCUMENTS_IN_A_TASK
        self._tasks: deque[int] = deque()

    def created(self) -> str | None:
        try:
            return str(self._client.get_raw_index(self._index.uid)["createdAt"])
        except MeiliError as error:
            if error.status != 404:
                raise
        return None

    def begin(self, settings: dict[str, Any] | None, *, anew: bool) -> None:
        """Let the tasks of a killed update end first, or they would undo this one's."""
        for task in self._index.get_tasks({"statuses": "enqueued,processing", "limit": 1}).results:
            with suppress(MeiliError):
                self._client.wait(task.uid)
        # This also makes an index that is missing.
        if settings:
            self._client.wait(self._index.update_settings(settings).task_uid)
        self.held = self._index.get_stats().number_of_documents
        self._is_stale = anew

    def stamps(self, ids: Sequence[bytes]) -> dict[bytes, int]:
        if not self.held or not ids:
            return {}
        asked = {"filter": _among(ids), "fields": ["id", "stamp"], "limit": len(ids)}
        try:
            found = self._index.get_documents(asked).results
        except MeiliError as error:
            if error.status != 413 or len(ids) == 1:
                raise
            return self.stamps(ids[: len(ids) // 2]) | self.stamps(ids[len(ids) // 2 :])
        return {bytes.fromhex(e.id): -1 if self._is_stale else e.stamp for e in found}

    def ids(self) -> Iterator[bytes]:
        self.wait(leaving=0)
        found: list[bytes] = []
        asked = {"fields": ["id"], "limit": 50_000}
        while some := self._index.get_documents(asked | {"offset": len(found)}).results:
            found += [bytes.fromhex(each.id) for each in some]
        return iter(found)

    def remove(self, ids: Collection[bytes]) -> None:
        self._in_batches(lambda some: self._index.delete_documents(filter=_among(some)), list(ids))

    def put(self, document: dict[str, Any]) -> None:
        self._unsent.append(document)
        if len(self._unsent) >= _DOCUMENTS_IN_A_TASK:
            self.flush()

    def flush(self) -> None:
        self._in_batches(lambda some: self._index.add_documents(some, "id"), self._unsent)
        self._unsent = []

    def wait(self, leaving: int) -> None:
        while len(self._tasks) > leaving:
            self._client.wait(self._tasks.popleft())

    def _in_batches(self, send: Callable[[list[Any]], TaskInfo], items: list[Any]) -> None:
        for some in batched(items, self._batch_size):
            try:
                self._tasks.append(send(some).task_uid)
            except MeiliError as error:
                # A proxy refuses a large request, often by hanging up while it is being sent.
                hung_up = isinstance(error, MeiliDownError) and self.created()
                if len(some) == 1 or not (error.status == 413 or hung_up):
                    raise
                self._batch_size = min(self._batch_size, len(some) // 2)
                self._in_batches(send, some)
            self.wait(leaving=_MAX_WAITING_TASKS)


def _among(ids: Sequence[bytes]) -> str:
    return f"id IN [{','.join(each.hex() for each in ids)}]"


def _pagerank(page: PageStamp) -> float:
    """Two digits, so that a slightly different ranking does not send every page again."""
    return float(f"{page.prior:.2g}")


def _cut(text: str, characters: int) -> str:
    """Meilisearch parts no words at a tab or at a no-break space."""
    cut = text if len(text) <= characters else text[: characters + 1].rpartition(" ")[0]
    return " ".join((cut or text[:characters]).split())
