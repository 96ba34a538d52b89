"""The ``inlinks`` collection: the pages that link to each URL, as of the last inversion.

A target's in-links lie in numbered buckets, so any slice of them is one range read. Bucket 0 also
holds the count and the commonest anchors. A duplicate or a redirect has only a bucket 0, whose
``folded_into`` names the target that answers for it.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, groupby
from typing import NamedTuple

from pymongo.collection import Collection

from webmine.models import compress, decompress
from webmine.store.bulk import replace_collection
from webmine.store.database import CrawlDb, Document
from webmine.urls.normalize import ID_BYTES, url_id
from webmine.utils.iterables import batched

MAX_ANCHORS = 50

_NAME = "inlinks"
_BUCKET_LINKS = 500
# One reply for each query, where it fits: a new inversion would close a cursor that is still open.
_ONE_REPLY = 1_000_000


class Inlink(NamedTuple):
    """The links to one target from the page at *url*."""

    url: str
    anchors: tuple[str, ...]
    nofollow: bool


class Target(NamedTuple):
    """A URL with its in-links, ready to be stored."""

    id: bytes
    url: str
    links: Sequence[tuple[str, Sequence[str], bool]]
    """Each in-link's fields, in the order of ``Inlink``."""
    anchors: Counter[str]


def inlinks(db: CrawlDb, url: str, limit: int | None = 100, skip: int = 0) -> list[Inlink]:
    """Return a slice of the in-links, which are sorted by the linking page's URL."""
    head = _head(db, url)
    if head is None or skip >= head["count"]:
        return []
    end = head["count"] if limit is None else min(skip + limit, head["count"])
    target, first = head["_id"][:ID_BYTES], skip // _BUCKET_LINKS
    span = {"$gte": _bucket_id(target, first), "$lte": _bucket_id(target, end // _BUCKET_LINKS)}
    buckets = _collection(db).find({"_id": span}, ["links"], batch_size=_ONE_REPLY)
    before = first * _BUCKET_LINKS
    return _unpack(buckets.sort("_id"))[skip - before : end - before]


def count_inlinks(db: CrawlDb, url: str) -> int:
    head = _head(db, url)
    return int(head["count"]) if head else 0


def anchors_of(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, list[tuple[str, int]]]:
    """Return each URL's commonest anchor texts, with the number of pages that use each."""
    return {
        asked: [(text, count) for text, count in head["anchors"]]
        for asked, head in _heads(db, ids, "anchors").items()
    }


def first_inlinks(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, list[Inlink]]:
    """Return up to 500 in-links for each of many URLs."""
    return {asked: _unpack([head]) for asked, head in _heads(db, ids, "links").items()}


def iter_inlinks(db: CrawlDb) -> Iterator[tuple[str, list[Inlink]]]:
    """Yield every URL that has in-links, with all of them."""
    buckets = _collection(db).find({"folded_into": None}, ["url", "links"]).sort("_id")
    for _, (head, *rest) in groupby(buckets, lambda bucket: bucket["_id"][:ID_BYTES]):
        yield head["url"], _unpack([head, *rest])


def folded_targets(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, bytes]:
    """Return the target of each duplicate and redirect among *ids*."""
    found = _first_buckets(db, ids, "folded_into")
    return {asked: each["folded_into"] for asked, each in found.items() if "folded_into" in each}


def aliases_of(db: CrawlDb, ids: Iterable[bytes]) -> dict[bytes, bytes]:
    """Return the duplicates and redirects that fold into *ids*, each with its target."""
    return {
        each["_id"][:ID_BYTES]: each["folded_into"]
        for some in batched(ids)
        for each in _collection(db).find({"folded_into": {"$in": some}}, batch_size=_ONE_REPLY)
    }


def is_inverted(db: CrawlDb) -> bool:
    return bool(db.note(_NAME))


def pages_since_inversion(db: CrawlDb) -> int:
    """Return how many more pages the crawl has than it had at the last inversion."""
    return db.pages.estimated_document_count() - int(db.note(_NAME).get("pages", 0))


def replace_inlinks(
    db: CrawlDb, targets: Iterable[Target], aliases: Iterable[tuple[bytes, bytes]], pages: int
) -> None:
    documents = chain(
        chain.from_iterable(map(_buckets, targets)),
        ({"_id": _bucket_id(alias, 0), "folded_into": target} for alias, target in aliases),
    )
    replace_collection(db, _NAME, documents, sparse_index="folded_into")
    db.set_note(_NAME, inverted_at=datetime.now(UTC), pages=pages)


def _buckets(target: Target) -> Iterator[Document]:
    head = {
        "url": target.url,
        "count": len(target.links),
        "anchors": sorted(target.anchors.items(), key=_commonest_first)[:MAX_ANCHORS],
    }
    for number, links in enumerate(batched(target.links, _BUCKET_LINKS)):
        bucket = {
            "_id": _bucket_id(target.id, number),
            "links": compress(json.dumps(links).encode()),
        }
        yield bucket if number else bucket | head


def _commonest_first(anchor: tuple[str, int]) -> tuple[int, str]:
    return -anchor[1], anchor[0]


def _unpack(buckets: Iterable[Document]) -> list[Inlink]:
    return [
        Inlink(url, tuple(anchors), nofollow)
        for bucket in buckets
        for url, anchors, nofollow in json.loads(decompress(bucket["links"]))
    ]


def _head(db: CrawlDb, url: str) -> Document | None:
    return next(iter(_heads(db, [url_id(url)], "count").values()), None)


def _heads(db: CrawlDb, ids: Iterable[bytes], field: str) -> dict[bytes, Document]:
    """Return the bucket 0 that answers for each id, if it has in-links."""
    found = _first_buckets(db, ids, "folded_into", field)
    target_of = {asked: each.get("folded_into", asked) for asked, each in found.items()}
    found |= _first_buckets(db, set(target_of.values()) - found.keys(), field)
    return {
        asked: found[target]
        for asked, target in target_of.items()
        if field in found.get(target, ())
    }


def _first_buckets(db: CrawlDb, ids: Iterable[bytes], *fields: str) -> dict[bytes, Document]:
    return {
        each["_id"][:ID_BYTES]: each
        for some in batched(_bucket_id(target, 0) for target in ids)
        for each in _collection(db).find(
            {"_id": {"$in": some}}, list(fields), batch_size=_ONE_REPLY
        )
    }


def _bucket_id(target: bytes, number: int) -> bytes:
    return target + number.to_bytes(4)


def _collection(db: CrawlDb) -> Collection[Document]:
    return db.database[_NAME]
