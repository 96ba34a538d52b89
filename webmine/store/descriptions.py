"""The descriptions that many pages of a host share, as templates give a site's slogan to all.

Such a description tells of the page with the shortest URL at most. On the others it is boilerplate.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import chain, groupby

from xxhash import xxh3_64_digest

from webmine.store.bulk import scan
from webmine.store.database import CrawlDb, Document
from webmine.store.pages import INDEXABLE
from webmine.urls.normalize import HOST_ID_BYTES, INDEX_PAGE

#: The fields of a page that its description is read from. Format 1 has only the second.
DESCRIPTION: Document = {"description": True, "meta.description": True}

_NOTE = "descriptions"
# Fewer pages may be the colours of a product, or the versions of one page.
_MANY_PAGES, _MANY_IF_SITES = 50, 5
_MOST_KEPT = 50_000


class SharedDescriptions:
    """The shared descriptions, as they were last found."""

    def __init__(self, db: CrawlDb) -> None:
        self._owners: dict[bytes, bytes] = dict(db.note(_NOTE).get("owners", ()))

    def is_boilerplate(self, page: Document) -> bool:
        return bool(self._owners) and self._owners.get(_key(page), page["_id"]) != page["_id"]


def find_shared_descriptions(db: CrawlDb) -> None:
    """The indexes read the result once the in-links have been inverted again."""
    pages = chain.from_iterable(scan(db.pages, INDEXABLE, DESCRIPTION | {"url": True}))
    hosts = groupby(pages, lambda page: page["_id"][:HOST_ID_BYTES])
    shared = nlargest(_MOST_KEPT, chain.from_iterable(_shared(some) for _, some in hosts))
    db.set_note(_NOTE, owners=[(key, owner) for _, key, owner in shared])


def _shared(pages: Iterable[Document]) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield each shared description's number of pages, its key, and its owner's id."""
    counts, owners = Counter[bytes](), dict[bytes, tuple[int, bytes]]()
    for page in pages:
        counts[key := _key(page)] += 1
        claim = len(INDEX_PAGE.sub("", page["url"])), page["_id"]
        owners[key] = min(claim, owners.get(key, claim))
    of_front_page, half = min(owners, key=owners.__getitem__), counts.total() / 2
    for key, count in counts.items():
        is_sites = key == of_front_page or count > half
        if key and count >= (_MANY_IF_SITES if is_sites else _MANY_PAGES):
            yield count, key, owners[key][1]


def _key(page: Document) -> bytes:
    text = page.get("description") or page.get("meta", {}).get("description")
    return xxh3_64_digest(page["_id"][:HOST_ID_BYTES] + text.encode()) if text else b""
