"""What a search index reads of the pages: which version each has, and the texts of passages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webmine.store.bulk import scan
from webmine.store.database import CrawlDb, Document
from webmine.store.descriptions import DESCRIPTION, SharedDescriptions
from webmine.store.inlinks import anchors_of
from webmine.store.pages import INDEXABLE

Anchors = Sequence[tuple[str, int]]

_STAMPED = DESCRIPTION | {"digest": True}


class PageStamp(NamedTuple):
    """The version of a page that belongs in the index."""

    id: bytes
    digest: bytes
    prior: float
    """PageRank, as a multiple of the average. 1 for a page that has not been ranked."""
    anchors: Anchors = ()
    """Each text counts once for one linking page, and once more for each doubling of them."""
    has_boilerplate_description: bool = False

    @property
    def version(self) -> bytes:
        """Changes with the page, and with whether its description counts."""
        return self.digest + b"!" * self.has_boilerplate_description


class PageText(NamedTuple):
    """What a passage is cut from."""

    digest: bytes
    text: str


class StampReader:
    """Reads the stamps of the pages that belong in an index, with their *anchors* or without."""

    def __init__(self, db: CrawlDb, *, anchors: bool) -> None:
        self._db, self._anchors, self._descriptions = db, anchors, SharedDescriptions(db)

    def all(self) -> Iterator[list[PageStamp]]:
        return map(self._stamps, scan(self._db.pages, INDEXABLE, _STAMPED, size=1000))

    def by_id(self, ids: Sequence[bytes]) -> list[PageStamp]:
        where = INDEXABLE | {"_id": {"$in": ids}}
        return self._stamps(list(self._db.pages.find(where, _STAMPED, batch_size=len(ids) + 1)))

    def _stamps(self, pages: list[Document]) -> list[PageStamp]:
        ids = [page["_id"] for page in pages]
        priors = priors_by_id(self._db, ids)
        texts = anchors_of(self._db, ids) if self._anchors else {}
        return [
            PageStamp(
                page_id,
                page["digest"],
                priors.get(page_id, 1),
                sorted((text, count.bit_length()) for text, count in texts.get(page_id, ())),
                self._descriptions.is_boilerplate(page),
            )
            for page_id, page in zip(ids, pages, strict=True)
        ]


def priors_by_id(db: CrawlDb, ids: Sequence[bytes]) -> dict[bytes, float]:
    """Return the PageRank of those pages that have one, as a multiple of the average."""
    nodes = db.note("ranks").get("nodes", 0)
    ranked = {"_id": {"$in": ids}, "pagerank": {"$ne": None}}
    # One reply: a new ranking would close a cursor that is still open.
    ranks = db.ranks.find(ranked, ["pagerank"], batch_size=len(ids) + 1) if nodes else ()
    return {rank["_id"]: float(f"{rank['pagerank'] * nodes:.4g}") for rank in ranks}


def page_texts(db: CrawlDb, ids: Sequence[bytes]) -> dict[bytes, PageText]:
    """Return the texts of those pages that allow snippets."""
    return {
        page["_id"]: PageText(page["digest"], page["text"])
        for page in db.pages.find({"_id": {"$in": ids}}, ["digest", "text", "meta.robots"])
        if "nosnippet" not in page.get("meta", {}).get("robots", "").lower()
    }


def page_digests(db: CrawlDb, ids: Sequence[bytes]) -> dict[bytes, bytes]:
    found = db.pages.find({"_id": {"$in": ids}}, ["digest"]) if ids else ()
    return {page["_id"]: page["digest"] for page in found}
