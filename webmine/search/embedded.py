"""The embedded engine: a tantivy index under the home, which is a cache of the crawl.

The index's state is a document of its own, so one commit changes both, and a kill changes neither.
"""

from __future__ import annotations

import json
import logging
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import numpy as np
import tantivy
from filelock import FileLock, Timeout
from xxhash import xxh32_hexdigest

from webmine.config import Config
from webmine.errors import WebmineError
from webmine.search.embedded_reader import (
    LENGTHS,
    NO_TERMS,
    PRIOR,
    SCHEMA,
    TantivyReader,
    merit_value,
    term,
)
from webmine.search.engine import Document, IndexState, with_ids
from webmine.search.terms import FACETS, TERMS_VERSION, heads_of, page_key
from webmine.servers import home
from webmine.store.database import CrawlDb

logger = logging.getLogger(__name__)

# An index of another layout is not read: a new one is built beside it.
_LAYOUT = f"{TERMS_VERSION}-tantivy-{version('tantivy')}"
_WRITER_BYTES = 256_000_000
_KEY_RANGES = 64
# A whole block is unpacked for each candidate, so it should hold no other page's record.
_STORE_BLOCK_BYTES = 1024


class EmbeddedEngine:
    """The tantivy index of one crawl."""

    def __init__(self, db: CrawlDb, config: Config) -> None:
        self._folder = home(config) / "indexes" / f"{db.name}.{_server_key(config)}"
        self._db = db
        self._latest: tuple[object, TantivyReader | None] = (None, None)

    @cached_property
    def _path(self) -> Path:
        """Read late, since what remains of a half-deleted crawl has no id."""
        return self._folder / f"{self._db.uid}-{_LAYOUT}"

    def reader(self) -> TantivyReader | None:
        try:
            status = (self._path / "meta.json").stat()
            if (written := (status.st_ino, status.st_mtime_ns)) != self._latest[0]:
                self._latest = written, TantivyReader.open(self._path)
        except (OSError, ValueError):
            return None
        return self._latest[1]

    @contextmanager
    def writer(self, *, wait: bool) -> Iterator[TantivyWriter | None]:
        with self._locked(wait=wait) as is_ours:
            if not is_ours:
                yield None
                return
            # The crawl may have been deleted and made anew since this engine was opened.
            vars(self).pop("_path", None)
            if (reader := self.reader()) is None:
                # What lies here is unfinished, damaged, of another layout or of a deleted crawl.
                with _disk_errors(self._path):
                    self._remove_indexes()
                    _create(self._path)
            writer = TantivyWriter(self._path, reader)
            try:
                yield writer
            finally:
                writer.close()

    def drop(self) -> None:
        if self._folder.exists():
            with self._locked(wait=True):
                self._remove_indexes()
                shutil.rmtree(self._folder)

    def _remove_indexes(self) -> None:
        """Each is renamed first, since a reader that opens it makes a lock file there."""
        for each in list(filter(Path.is_dir, self._folder.iterdir())):
            shutil.rmtree(each.rename(self._folder / uuid4().hex))

    @contextmanager
    def _locked(self, *, wait: bool) -> Iterator[bool]:
        lock = FileLock(self._folder / "writer.lock")
        with _disk_errors(self._folder):
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                if wait:
                    logger.warning("Another process is indexing this crawl: waiting for it.")
                    lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()


class TantivyWriter:
    """One update of a tantivy index."""

    def __init__(self, path: Path, reader: TantivyReader | None) -> None:
        self._path, self._reader = path, reader
        self._priors: list[bytes] = []
        with _disk_errors(path):
            index = tantivy.Index(SCHEMA, str(path))
            index.config_reader("manual")
            whole = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
            index.register_tokenizer(NO_TERMS, whole.filter(tantivy.Filter.remove_long(0)).build())
            self._writer = index.writer(_WRITER_BYTES, num_threads=1)
            # A killed writer may have left files under the names that this one will choose.
            self._writer.garbage_collect_files()

    def stamps(self, ids: Sequence[bytes]) -> dict[bytes, int]:
        if not self._reader or not ids:
            return {}
        return self._reader.stamps(self._reader.query(with_ids(ids)), len(ids))

    def ids(self) -> Iterator[bytes]:
        step = 2**64 // _KEY_RANGES
        for first in range(0, 2**64, step):
            if self._reader and self._reader.pages:
                kind, last = tantivy.FieldType.Unsigned, first + step - 1
                some = tantivy.Query.range_query(SCHEMA, "key", kind, first, last)
                yield from self._reader.stamps(some, self._reader.pages)

    def clear(self) -> None:
        self._writer.delete_documents_by_query(tantivy.Query.all_query())
        self._reader = None

    def remove(self, ids: Collection[bytes]) -> None:
        for each in ids:
            self._writer.delete_documents_by_term("id", each.hex())

    def put(self, document: Document) -> None:
        record = {"record": list(document.record[:3]), "shown": list(document.record.shown())}
        stored = tantivy.Document(**document.columns, **document.names, **record)
        stored.add_text("id", document.id.hex())
        stored.add_text("kind", "page")
        stored.add_unsigned("host_key", int.from_bytes(document.id[:8]))
        stored.add_unsigned("key", page_key(document.id))
        stored.add_unsigned("stamp", document.stamp)
        stored.add_unsigned("fingerprint", int(heads_of([document.record])["fingerprint"][0]))
        stored.add_integer("day", document.day)
        stored.add_integer("date", document.date)
        stored.add_float("prior", document.prior)
        stored.add_float("merit", merit_value(document.merit))
        for name, length in zip(LENGTHS, document.lengths, strict=True):
            stored.add_unsigned(name, length)
        with _disk_errors(self._path):
            if self._reader:
                self.remove([document.id])
            self._writer.add_document(stored)

    def set_priors(self, priors: Mapping[bytes, float]) -> None:
        rows = [(page_key(page_id), prior) for page_id, prior in priors.items()]
        self._priors.append(np.array(rows, PRIOR).tobytes())

    def commit(self, state: IndexState) -> None:
        with _disk_errors(self._path):
            if self._priors:
                table = np.frombuffer(b"".join(self._priors), PRIOR)
                self._replace("priors", table[np.argsort(table["key"])].tobytes())
            self._replace("state", json.dumps(state).encode())
            self._writer.commit()

    def close(self) -> None:
        """Drop what is not committed, and let the merges of segments end."""
        with _disk_errors(self._path):
            self._writer.wait_merging_threads()

    def _replace(self, kind: str, value: bytes) -> None:
        self._writer.delete_documents_by_query(term("kind", kind))
        # A fast field that any document lacks is slower to read for all of them.
        stored = tantivy.Document(kind=kind, **dict.fromkeys(FACETS, ""))
        stored.add_float("merit", 0)
        stored.add_bytes("value", value)
        self._writer.add_document(stored)


def _create(path: Path) -> None:
    """Make an empty index. Python's tantivy takes no settings for the store but from its file."""
    path.mkdir()
    tantivy.Index(SCHEMA, str(path))
    meta = path / "meta.json"
    described = json.loads(meta.read_bytes())
    described["index_settings"]["docstore_blocksize"] = _STORE_BLOCK_BYTES
    meta.write_text(json.dumps(described))


def _server_key(config: Config) -> str:
    """One home may serve crawls of the same name in several MongoDBs."""
    servers = (config["WEBMINE_MONGO_URI"] or "").rpartition("@")[2]
    return xxh32_hexdigest(servers.encode()) if servers else "local"


@contextmanager
def _disk_errors(folder: Path) -> Iterator[None]:
    """tantivy reports a full disk, as it does every failure, by ValueError."""
    try:
        yield
    except (OSError, ValueError) as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())[:200]
        raise WebmineError(
            f"The search index in {folder} cannot be written ({cause}): make room there, "
            "or choose another WEBMINE_HOME."
        ) from error
