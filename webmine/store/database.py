"""Opens, lists and drops crawls: one database each, with a format version."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import uuid4

from pymongo import IndexModel, MongoClient
from pymongo.collection import Collection
from pymongo.database import Database
from pymongo.errors import ConfigurationError, ConnectionFailure, OperationFailure, PyMongoError

from webmine import servers
from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.store import server

FORMAT_VERSION = 2

Document = dict[str, Any]

_PREFIX = "webmine_"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,49}")
_CONNECT_SECONDS = 10
_UNAUTHORIZED = 13
_OUT_OF_DISK_SPACE = 14031
# How a mongos passes on that a shard is unreachable, has no primary, or lost a cursor with it.
_FAILOVER_CODES = {6, 7, 43, 89, 91, 133, 134, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436}


class CrawlDb:
    """A handle on one crawl's database. Its collections and notes are for ``store`` alone."""

    def __init__(self, database: Database[Document]) -> None:
        self.name = database.name.removeprefix(_PREFIX)
        self.database = database
        self.meta: Collection[Document] = database["meta"]
        self.urls: Collection[Document] = database["urls"]
        self.fetches: Collection[Document] = database["fetches"]
        self.body_parts: Collection[Document] = database["body_parts"]
        self.pages: Collection[Document] = database["pages"]
        self.held_pages: Collection[Document] = database["held_pages"]
        self.requests: Collection[Document] = database["requests"]
        self.cookies: Collection[Document] = database["cookies"]
        self.hosts: Collection[Document] = database["hosts"]
        self.workers: Collection[Document] = database["workers"]
        self.seeds: Collection[Document] = database["seeds"]
        self.batches: Collection[Document] = database["batches"]
        self.ranks: Collection[Document] = database["ranks"]

    @property
    def uid(self) -> str:
        """Tells this crawl from an earlier one of the same name, or one in another MongoDB."""
        return str(self._format()["uid"])

    @property
    def created(self) -> datetime:
        created: datetime = self._format()["created"]
        return created

    @property
    def format_version(self) -> int:
        return int(self._format()["version"])

    def _format(self) -> Document:
        if not (note := self.note("format")):
            raise WebmineError(f"Crawl {self.name!r} has been deleted: see `webmine crawls`.")
        return note

    def note(self, key: str) -> Document:
        """Return one of the small records about the crawl as a whole; empty if there is none."""
        return self.meta.find_one({"_id": key}, {"_id": False}) or {}

    def set_note(self, key: str, **values: Any) -> None:
        self.meta.update_one({"_id": key}, {"$set": values}, upsert=True)


def open_database(config: Config, name: str | None = None, *, create: bool = False) -> CrawlDb:
    """Open the crawl *name*, by default the one that *config* names."""
    name = (name or config["WEBMINE_CRAWL"]).lower()
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot name a crawl: use up to 50 letters (a-z), digits, '-' and '_'."
        )
    with database_errors():
        db = CrawlDb(connect(config)[_PREFIX + name])
        version = db.note("format").get("version")
        if version is None and create:
            _create(db)
        elif version is None:
            others = ", ".join(each for each in crawl_names(config) if each != name)
            advice = f"choose one with --name ({others})" if others else "run `webmine crawl URL`"
            raise WebmineError(f"There is no crawl named {name!r}: {advice}.")
        elif version > FORMAT_VERSION:
            raise WebmineError(
                f"Crawl {name!r} has format {version}, and this webmine reads up to "
                f"{FORMAT_VERSION}: upgrade webmine."
            )
    return db


def is_crawl(db: CrawlDb) -> bool:
    """False once the crawl is deleted, even if a late write has made its database anew."""
    return bool(db.note("format"))


def _create(db: CrawlDb) -> None:
    server.shard_collections(db)
    create_index(
        db.urls,
        [("state", 1), ("host", 1), ("key", 1), ("order", 1)],
        name="queue",
        partialFilterExpression={"state": {"$in": ["queued", "generated", "fetched", "parsed"]}},
    )
    create_index(db.hosts, [("owner", 1), ("pending", 1), ("key", 1)])
    create_index(db.hosts, "group", sparse=True)
    _index_format_2(db)
    first = {"version": FORMAT_VERSION, "uid": uuid4().hex[:12], "created": datetime.now(UTC)}
    first["first_version"] = FORMAT_VERSION
    db.meta.update_one({"_id": "format"}, {"$setOnInsert": first}, upsert=True)


def upgrade(db: CrawlDb) -> None:
    """Migrate a crawl before a run writes to it. Older formats are read as they are."""
    if db.format_version < FORMAT_VERSION:
        _index_format_2(db)
        db.set_note("format", version=FORMAT_VERSION)


def _index_format_2(db: CrawlDb) -> None:
    create_index(db.urls, "due", sparse=True)
    create_index(db.urls, "news", sparse=True)
    create_index(db.urls, "held.at", sparse=True)
    create_index(db.urls, "bounced", partialFilterExpression={"bounced": True})
    in_order = [(name, 1) for name in ("job", "state", "host", "key", "order")]
    create_index(db.requests, in_order, name="queue")
    create_index(db.cookies, [("job", 1), ("at", 1)])


def create_index(collection: Collection[Document], keys: Any, **options: Any) -> None:
    """By default a replica set builds on all its members, and waits for one that is down."""
    alone = server.is_standalone(collection.database.client.admin.command("hello"))
    quorum: dict[str, Any] = {} if alone else {"commitQuorum": "majority"}
    collection.create_indexes([IndexModel(keys, **options)], **quorum)


def crawl_names(config: Config) -> list[str]:
    names = connect(config).list_database_names()
    return sorted(name.removeprefix(_PREFIX) for name in names if name.startswith(_PREFIX))


def find_database(config: Config) -> CrawlDb | None:
    """Open the crawl that *config* names, if there is one."""
    name = config["WEBMINE_CRAWL"].lower()
    exists = any(db.name == name and is_crawl(db) for db in all_databases(config))
    return open_database(config) if exists else None


def all_databases(config: Config) -> list[CrawlDb]:
    return [CrawlDb(connect(config)[_PREFIX + name]) for name in crawl_names(config)]


def drop_database(db: CrawlDb) -> None:
    try:
        db.database.client.drop_database(db.database.name)
    except OperationFailure as error:
        if error.code != _UNAUTHORIZED:
            raise
        # The role readWrite may drop only collections. With "meta" last, this can be resumed.
        for name in sorted(db.database.list_collection_names(), key=lambda name: name == "meta"):
            db.database.drop_collection(name)


def connect(config: Config) -> MongoClient[Document]:
    return _client(servers.mongo_uri(config))


@cache
def _client(uri: str) -> MongoClient[Document]:
    options: dict[str, Any] = {}
    # Without this, a server that crashes forgets the last writes that it has acknowledged.
    if "journal=" not in uri.lower():
        options["journal"] = True
    if "serverselectiontimeoutms" not in uri.lower():
        options["serverSelectionTimeoutMS"] = _CONNECT_SECONDS * 1000
    if "appname=" not in uri.lower():
        options["appname"] = "webmine"
    try:
        return MongoClient(uri, tz_aware=True, **options)
    except (ConfigurationError, ValueError):
        raise UsageError(
            "WEBMINE_MONGO_URI is not a usable MongoDB address: write mongodb://HOST:PORT, "
            "with any password percent-encoded."
        ) from None


@contextmanager
def database_errors() -> Iterator[None]:
    """Turn the driver's exceptions into one line for the user."""
    try:
        yield
    except PyMongoError as error:
        raise explain(error) from error


def explain(error: PyMongoError) -> WebmineError:
    cause = re.split(r" \(configured timeouts|, Timeout:|, full error|\n", str(error))[0][:200]
    if getattr(error, "code", None) == _OUT_OF_DISK_SPACE or "No space left" in str(error):
        return WebmineError("MongoDB's disk is full: free some space, then run the command again.")
    if isinstance(error, ConnectionFailure):
        return WebmineError(
            f"MongoDB is unreachable ({cause}): run the command again, if need be after "
            "`webmine services stop`. If it is a server of your own, first start it or correct "
            "WEBMINE_MONGO_URI."
        )
    return WebmineError(f"MongoDB refused the work ({cause}): fix that, then run this again.")


def is_outage(error: BaseException) -> bool:
    """Whether the same work may succeed once a server is back or another has taken over."""
    if not isinstance(error, PyMongoError):
        return isinstance(error, WebmineError) and is_outage(error.__cause__ or Exception())
    if isinstance(error, ConnectionFailure) or error.has_error_label("RetryableWriteError"):
        return True
    details = getattr(error, "details", None) or {}
    faults = (details, *details.get("writeErrors", ()), *details.get("writeConcernErrors", ()))
    return any(fault.get("code") in _FAILOVER_CODES for fault in faults)
