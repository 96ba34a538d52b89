"""Decides which page of a cluster is kept.

Links are counted as they were written. PageRank would not do: it is computed with duplicates
folded into their representative, so each choice would depend on the one before.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from webmine.store.database import CrawlDb
from webmine.store.links import scan_pages
from webmine.store.sketches import ClusterMember
from webmine.urls.normalize import HOST_ID_BYTES


def by_url(member: ClusterMember) -> tuple[bool, int, str]:
    """The order during a crawl, while links are still being found: https, then the shorter URL."""
    return not member.url.startswith("https:"), len(member.url), member.url


class RepresentativeOrder:
    """The order in which the members of a cluster qualify as its representative."""

    def __init__(self, db: CrawlDb, canonical: Collection[bytes]) -> None:
        self._db = db
        self._canonical = canonical

    def best_first(self, members: Iterable[ClusterMember]) -> list[ClusterMember]:
        """Order by: named as canonical by another page, the most links to it, the URL."""
        return sorted(
            members,
            key=lambda member: (
                member.id not in self._canonical,
                -self._inlinks.get(int.from_bytes(member.id[HOST_ID_BYTES:], "little"), 0),
                by_url(member),
            ),
        )

    @cached_property
    def _inlinks(self) -> dict[int, int]:
        """Count the pages that link to each stored page."""
        stored = np.sort(_keys(page.id for batch in scan_pages(self._db) for page in batch))
        counts = np.zeros(len(stored), int)
        for batch in scan_pages(self._db, "targets") if len(stored) else ():
            targets, links = np.unique(_keys(page.targets for page in batch), return_counts=True)
            at = stored.searchsorted(targets).clip(max=len(stored) - 1)
            known = stored[at] == targets
            counts[at[known]] += links[known]
        return dict(zip(stored.tolist(), counts.tolist(), strict=True))


def _keys(ids: Iterable[bytes]) -> NDArray[np.uint64]:
    """The second half of an id is the hash of the whole URL."""
    return np.frombuffer(b"".join(ids), "<u8")[1::2]
