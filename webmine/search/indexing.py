"""Brings the ranked index and Meilisearch up to date with the crawl, while they are searched."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.search import meili_index
from webmine.search.analysis import Analyzer, index_stamp
from webmine.search.backends import open_engine
from webmine.search.engine import Engine, IndexState, IndexWriter
from webmine.search.fields import OwnFields
from webmine.search.meili import check_addresses
from webmine.search.remote import MeiliError
from webmine.search.updates import Comparison, IndexSummary, VectorSummary
from webmine.store import index_state
from webmine.store.changes import changes_since
from webmine.store.database import CrawlDb, database_errors, open_database
from webmine.store.jobs import crawl_job, require_no_restart, require_not_deleted
from webmine.store.vectors import requested_settings, vector_state

logger = logging.getLogger(__name__)

Progress = Callable[[int], None]


@crawl_job("indexing")
def index_crawl(
    db: CrawlDb,
    config: Config,
    rebuild: bool = False,
    progress: Progress | None = None,
    *,
    by_feed: bool = False,
) -> IndexSummary:
    """Compare every page with both indexes, or with *by_feed* those that the change feed names.

    *progress* is told how many have been looked at. A failure of Meilisearch is logged and named
    in the summary, since ranked search goes on.
    """
    started = time.monotonic()
    check_addresses(config)
    own, engine, stop = _own_fields(db, config), open_engine(db, config), threading.Event()
    options = {"rebuild": rebuild, "by_feed": by_feed and not rebuild}
    with ThreadPoolExecutor(1) as pool:
        pushed = pool.submit(meili_index.update, db, config, own, stop, **options)
        try:
            with engine.writer(wait=True) as writer:
                assert writer
                summary = _update(db, engine, writer, own, progress=progress, **options)
                index_state.set_indexed_fields(db, own.sources)
            pushed.result()
        except MeiliError as error:
            summary.meilisearch_error = str(error)
        finally:
            stop.set()
    if summary.meilisearch_error:
        logger.warning("Suggestions are not up to date. %s", summary.meilisearch_error)
    summary.vectors = _update_vectors(db, config)
    return replace(summary, seconds=time.monotonic() - started)


def _update_vectors(db: CrawlDb, config: Config) -> VectorSummary | None:
    if requested := requested_settings(db):
        config = Config({"WEBMINE_SEMANTIC": True} | requested | config.chosen)
    wanted = config["WEBMINE_SEMANTIC"]
    if not (vector_state(db) if wanted is None else wanted):
        return None
    from webmine.search.semantic.embedding import embed_crawl

    summary = embed_crawl(db, config)
    if summary.error:
        logger.warning("Search by meaning is not up to date. %s", summary.error)
    return summary


def catch_up(db: CrawlDb, config: Config, engine: Engine) -> None:
    """Index what the change feed names, unless another process is at it.

    This needs no more than to read the crawl.
    """
    is_first = engine.reader() is None
    # The crawl may have been deleted since it was opened.
    require_not_deleted(open_database(config, db.name))
    with engine.writer(wait=is_first) as writer:
        if writer:
            # Read only now: the writer before this one may have changed the fields.
            _update(db, engine, writer, _remembered_fields(db, engine), by_feed=True)
    if is_first:
        with suppress(WebmineError), database_errors():
            meili_index.clear_old_index(db, config)


def drop_index(db: CrawlDb, config: Config) -> None:
    meili_index.drop(db, config)
    open_engine(db, config).drop()
    index_state.forget_index(db)


def _own_fields(db: CrawlDb, config: Config) -> OwnFields:
    """Fields stay when a later command is run without the settings that named them."""
    if "WEBMINE_FIELDS" in config.chosen:
        return OwnFields(config["WEBMINE_FIELDS"])
    try:
        return OwnFields(index_state.requested_fields(db))
    except UsageError as error:
        # The command that named them did not index, and so has not checked them.
        earlier = OwnFields(index_state.indexed_fields(db))
        logger.warning("The fields that an earlier command named are dropped. %s", error)
        return earlier


def _remembered_fields(db: CrawlDb, engine: Engine) -> OwnFields:
    """Where a field's function cannot be loaded, an index without fields is better than none."""
    try:
        return OwnFields(index_state.indexed_fields(db))
    except UsageError as error:
        if engine.reader():
            raise
        logger.warning("The index is built without your own fields. %s", error)
        return OwnFields({})


def _update(
    db: CrawlDb,
    engine: Engine,
    writer: IndexWriter,
    own: OwnFields,
    *,
    rebuild: bool = False,
    by_feed: bool = False,
    progress: Progress | None = None,
) -> IndexSummary:
    old = engine.reader()
    if old and (rebuild or old.state.fields != own.sources):
        writer.clear()
        old = None
    position, ids = changes_since(db, old.state.position if old and by_feed else None)
    comparison, analyzer = Comparison(db, writer, index_stamp, anchors=True), Analyzer()
    unread, seen = () if own.need_whole_page else ("links",), 0
    for stamps in comparison.batches(ids, old.pages if old else 0):
        for stamp, page in comparison.changed(stamps, unread):
            writer.put(analyzer.analyze(page, stamp, own.values(page)))
        if ids is None:
            writer.set_priors({each.id: each.prior for each in stamps})
        if progress:
            progress(seen := seen + len(stamps))
    require_no_restart(db)
    writer.commit(IndexState(position, own.sources))
    new = engine.reader()
    return replace(comparison.summary, indexed=new.pages if new else 0, rebuilt=not old)
