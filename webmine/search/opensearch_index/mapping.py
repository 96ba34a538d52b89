"""The settings and fields of an index in OpenSearch, and a page as one of its documents."""

from __future__ import annotations

import json
from base64 import b64encode

from xxhash import xxh32_hexdigest

from webmine.config import Config
from webmine.search.bm25 import FIELD_NAMES
from webmine.search.engine import Document
from webmine.search.opensearch_index.client import Json
from webmine.search.terms import (
    FACETS,
    STEM_COLUMNS,
    TERMS_VERSION,
    TITLE_SHARES,
    VARIANTS,
    WORD_COLUMNS,
    Record,
    page_key,
)

LENGTHS = [f"webmine.{name}_length" for name in FIELD_NAMES]
RECORD = [f"webmine.record_{part}" for part in (*Record._fields, "body", "margin")]

_TEXT_CHARACTERS = 1_000_000
# Lucene takes terms of up to 32,766 bytes.
_TERM_CHARACTERS = 8000
_LISTED = (*WORD_COLUMNS.values(), *STEM_COLUMNS.values(), VARIANTS)
# BM25 without its idf: a query brings its own weights, which are the same on every shard.
_SATURATION = """
double average = (double) field.sumTotalTermFreq / field.docCount;
return query.boost * 2.2 * doc.freq / (doc.freq + 1.2 * (0.25 + 0.75 * doc.length / average));
"""


def field_of(column: str) -> str:
    return column if column in FACETS else f"webmine.{column}"


def term_list_of(column: str) -> str:
    """OpenSearch cannot list a text field's terms, so each page also has them as doc values."""
    return f"webmine.{column}_list"


def _internal_fields() -> Json:
    column = {"type": "text", "analyzer": "terms", "similarity": "saturation"}
    # The gap between two values is wider than any slop.
    words = column | {"position_increment_gap": 2000}
    unscored = column | {"index_options": "docs", "norms": False}
    kinds = (
        (map(field_of, WORD_COLUMNS.values()), words),
        (map(field_of, STEM_COLUMNS.values()), column | {"index_options": "freqs"}),
        (map(field_of, (VARIANTS, TITLE_SHARES)), unscored),
        ([field_of("path")], {"type": "keyword", "doc_values": False}),
        (map(term_list_of, _LISTED), {"type": "keyword", "index": False}),
        (map(field_of, ("key", "stamp")), {"type": "unsigned_long", "index": False}),
        ([field_of("date"), *LENGTHS], {"type": "long", "index": False}),
        ([field_of("day")], {"type": "integer"}),
        ([field_of("merit")], {"type": "float", "index": False}),
        (RECORD, {"type": "binary", "store": True}),
    )
    return {name: kind for names, kind in kinds for name in names}


_MAPPINGS: Json = {
    "dynamic": "strict",
    "_source": {"excludes": ["webmine.*"]},
    "properties": {
        **{name: {"type": "keyword"} for name in FACETS},
        "url": {"type": "keyword", "ignore_above": _TERM_CHARACTERS},
        "title": {"type": "text"},
        "text": {"type": "text"},
        "date": {"type": "date", "ignore_malformed": True},
        "published": {"type": "date", "ignore_malformed": True},
        "pagerank": {"type": "double"},
        "fields": {"type": "object", "enabled": False},
        **_internal_fields(),
    },
}
LAYOUT = f"{TERMS_VERSION}-{xxh32_hexdigest(json.dumps([_MAPPINGS, _SATURATION]).encode())}"
"""An index of another layout is not read, but built anew."""


def index_definition(config: Config) -> Json:
    settings = {
        "number_of_shards": config["WEBMINE_OPENSEARCH_SHARDS"],
        "auto_expand_replicas": f"0-{config['WEBMINE_OPENSEARCH_REPLICAS']}",
        # A commit refreshes, so that searches see an update all at once.
        "refresh_interval": -1,
        "max_terms_count": 2**31 - 1,
        "max_regex_length": 2 * _TERM_CHARACTERS,
        "similarity": {"saturation": {"type": "scripted", "script": {"source": _SATURATION}}},
        "analysis": {
            "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": _TERM_CHARACTERS}},
            "analyzer": {"terms": {"tokenizer": "spaces"}},
        },
    }
    return {"settings": settings, "mappings": _MAPPINGS}


def source_of(document: Document) -> Json:
    """Return the readable fields, and under "webmine." those that webmine searches."""
    details, body, margin = document.record.shown()
    shown, columns = json.loads(details), document.columns
    record = (b64encode(e.encode()).decode() for e in (*document.record[:3], details, body, margin))
    own = {
        "path": document.names["path"][:_TERM_CHARACTERS],
        "key": page_key(document.id),
        "stamp": document.stamp,
        "day": document.day,
        "date": document.date,
        "merit": document.merit,
    }
    return {
        "url": document.record.names.partition("\n")[0],
        **{name: shown[name] for name in ("title", "date", "published", "fields")},
        **{name: document.names[name] for name in FACETS},
        "text": body[:_TEXT_CHARACTERS],
        "pagerank": document.prior,
        **{field_of(name): value for name, value in (own | columns).items()},
        **{
            term_list_of(name): list(set(" ".join(columns[name]).split()))
            for name in _LISTED
            if name in columns
        },
        **dict(zip(LENGTHS, document.lengths, strict=True)),
        **dict(zip(RECORD, record, strict=True)),
    }
