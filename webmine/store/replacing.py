"""Rebuilds a collection out of sight, so that readers meet all of the old or all of the new."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from bson import ObjectId

from webmine.errors import WebmineError
from webmine.store.database import CrawlDb, Document, create_index
from webmine.utils.iterables import batched

# A younger draft may belong to another process that is still writing it.
_ABANDONED_AFTER = timedelta(days=1)


def replace_collection(
    db: CrawlDb, name: str, documents: Iterable[Document], *, sparse_index: str | None = None
) -> None:
    prefix = f"{name}.draft."
    _drop_abandoned(db, prefix)
    draft = db.database.create_collection(f"{prefix}{ObjectId()}")
    try:
        written = 0
        for batch in batched(documents, 2000):
            draft.insert_many(batch, ordered=False)
            written += len(batch)
        if draft.count_documents({}) != written:
            raise WebmineError(f"The new {name} were deleted half written: run the command again.")
        if sparse_index:
            create_index(draft, sparse_index, sparse=True)
        draft.rename(name, dropTarget=True)
    except BaseException:
        draft.drop()
        raise


def _drop_abandoned(db: CrawlDb, prefix: str) -> None:
    oldest_kept = f"{prefix}{ObjectId.from_datetime(datetime.now(UTC) - _ABANDONED_AFTER)}"
    for name in db.database.list_collection_names():
        if name.startswith(prefix) and name < oldest_kept:
            db.database.drop_collection(name)
