"""The passages of a crawl as records for retrieval pipelines. This needs no model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from webmine.corpus.formats import write_jsonl, write_row_groups
from webmine.search.semantic.passages import passages_of, with_anchor
from webmine.store.database import CrawlDb
from webmine.store.fetches import fetch_of_page
from webmine.store.pages import PageSelection, select_pages
from webmine.store.vectors import vector_state, vectors_by_id
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched

_ROWS_A_GROUP = 5000


class PassageRecord(NamedTuple):
    """A passage as it is exported."""

    id: str
    url: str
    page_url: str
    title: str
    headings: list[str]
    markdown: str
    language: str
    opted_out: bool
    vector: list[float] | None


def passage_records(
    db: CrawlDb, selection: PageSelection, *, vectors: bool
) -> Iterator[PassageRecord]:
    """A passage has a vector only if that was made from its present text."""
    state = vector_state(db) if vectors else None
    for page in select_pages(db, selection, ["text"]):
        if page.excluded:
            continue
        rows = {}
        for stored in vectors_by_id(db, [url_id(page.url)], state.model).values() if state else ():
            rounded = stored.vectors.astype(float).round(6).tolist()
            rows = dict(zip(stored.keys, rounded, strict=True))
        for passage in passages_of(page, fetch_of_page(db, page.url)):
            yield PassageRecord(
                passage.id,
                with_anchor(page.url, passage.anchor),
                page.url,
                page.title,
                list(passage.headings),
                passage.markdown,
                page.language,
                page.opted_out,
                rows.get(passage.key),
            )


def _write_jsonl(file: BinaryIO, records: Iterable[PassageRecord]) -> int:
    return write_jsonl(file, records, PassageRecord._fields)


def _write_parquet(file: BinaryIO, records: Iterable[PassageRecord]) -> int:
    import pyarrow as pa

    types = {
        "headings": pa.list_(pa.string()),
        "opted_out": pa.bool_(),
        "vector": pa.list_(pa.float32()),
    }
    schema = pa.schema([(name, types.get(name, pa.string())) for name in PassageRecord._fields])
    return write_row_groups(file, schema, batched(records, _ROWS_A_GROUP))


WRITERS = {"jsonl": _write_jsonl, "parquet": _write_parquet}
