"""Where duplicates and redirects lead."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from webmine.graph.ids import ABSENT, KEY, Ints, KeyIndex, Mask, id_list, id_rows, joined
from webmine.store.database import CrawlDb
from webmine.store.links import scan_pages, scan_redirects
from webmine.urls.normalize import url_id

# Each round doubles the length of the chains that are resolved.
_ROUNDS = 12


class Folding:
    """The keys of a crawl's stored pages, and its aliases, each with the end of its chain."""

    def __init__(self, pages: KeyIndex, aliases: Ints, ends: Ints) -> None:
        self.pages = pages
        self.aliases, self.ends = aliases, ends
        self._index = KeyIndex(aliases[:, KEY])
        self._unfolded_redirects = KeyIndex(joined([]))

    @classmethod
    def read(cls, db: CrawlDb, *, fold: bool = True) -> Folding:
        """Read a crawl. Without *fold*, its duplicates and redirects stand for themselves."""
        pages, duplicates, redirects = [], bytearray(), bytearray()
        for batch in scan_pages(db, "duplicate_of"):
            pages.append(id_rows(page.id for page in batch)[:, KEY].copy())
            for page in batch:
                if page.duplicate_of:
                    duplicates += page.id + url_id(page.duplicate_of)
        for moved in scan_redirects(db):
            redirects += b"".join(each.id + url_id(each.redirect_to) for each in moved)
        if fold:
            return cls.of(joined(pages), _pairs(duplicates), _pairs(redirects))
        folding = cls(KeyIndex(joined(pages)), id_rows([]), id_rows([]))
        folding._unfolded_redirects = KeyIndex(_pairs(redirects)[:, 0, KEY])
        return folding

    @classmethod
    def of(cls, pages: Ints, duplicates: Ints, redirects: Ints) -> Folding:
        """Resolve (from, to) pairs of ids. A duplicate of a page that is gone is no alias."""
        stored = KeyIndex(pages)
        redirects = redirects[~stored.holds(redirects[:, 0, KEY])]
        ends, ended = _follow(np.concatenate([duplicates, redirects]))
        reaches_page = (ended & stored.holds(ends[:, KEY]))[: len(duplicates)]
        pairs = np.concatenate([duplicates[reaches_page], redirects])
        ends, ended = _follow(pairs)
        return cls(stored, pairs[ended, 0], ends[ended])

    def fold(self, ids: Ints) -> Ints:
        at = self._index.positions(ids[:, KEY])
        folded = ids.copy()
        folded[at != ABSENT] = self.ends[at[at != ABSENT]]
        return folded

    def is_alias(self, ids: Ints) -> Mask:
        return self._index.holds(ids[:, KEY])

    def has_node(self, folded: Ints) -> Mask:
        """Tell which ids are nodes of a graph that leaves out unfetched targets."""
        return self.pages.holds(folded[:, KEY]) | self._unfolded_redirects.holds(folded[:, KEY])

    def pairs(self) -> list[tuple[bytes, bytes]]:
        return list(zip(id_list(self.aliases), id_list(self.ends), strict=True))

    def aliases_by_end(self) -> dict[bytes, list[bytes]]:
        groups = defaultdict(list)
        for alias, end in self.pairs():
            groups[end].append(alias)
        return dict(groups)


def _pairs(packed: bytearray) -> Ints:
    return id_rows([bytes(packed)]).reshape(-1, 2, 2)


def _follow(pairs: Ints) -> tuple[Ints, Mask]:
    """Return where each pair's chain leads, and whether it ends there or runs in a circle."""
    index = KeyIndex(pairs[:, 0, KEY])
    ends = pairs[:, 1].copy()
    for _ in range(_ROUNDS):
        at = index.positions(ends[:, KEY])
        if (at == ABSENT).all():
            break
        ends[at != ABSENT] = ends[at[at != ABSENT]]
    return ends, ~index.holds(ends[:, KEY])
