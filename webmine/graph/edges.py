"""The page graph, a batch of pages at a time. Every rule about what counts as a link is here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from webmine.graph.folding import Folding
from webmine.graph.ids import HOST, KEY, Ints, KeyIndex, Mask, id_rows
from webmine.graph.options import GraphOptions
from webmine.models import unpack_links
from webmine.store.database import CrawlDb
from webmine.store.links import PageRow, Redirect, scan_pages, scan_redirects
from webmine.store.removals import removed_pages
from webmine.urls.normalize import url_id


class EdgeBatch(NamedTuple):
    """Some nodes and some links, as id rows. Both may come again in other pieces."""

    nodes: Ints
    urls: list[str]
    sources: Ints
    targets: Ints


class StoredLinks(NamedTuple):
    """The links of some pages, as they were stored."""

    pages: Ints
    holders: Ints
    """For each link, its page's place in *pages*."""
    targets: Ints
    nofollow: Mask

    @classmethod
    def of(cls, pages: Sequence[PageRow]) -> StoredLinks:
        counts = np.array([len(page.nofollow) for page in pages], np.int64)
        return cls(
            id_rows(page.id for page in pages),
            np.repeat(np.arange(len(pages)), counts),
            id_rows(page.targets for page in pages),
            np.frombuffer(b"".join(page.nofollow for page in pages), np.bool_),
        )


def iter_pieces(db: CrawlDb, options: GraphOptions, folding: Folding) -> Iterator[EdgeBatch]:
    """Yield the graph. A node's spellings come best first: a stored page's own is the first."""
    # A removed page would otherwise come back as an unfetched target.
    removed = id_rows(map(url_id, removed_pages(db) if options.unfetched else ()))
    index = KeyIndex(removed[:, KEY])
    for piece in _pieces(db, options, folding):
        yield _without(piece, index) if len(removed) else piece


def _without(piece: EdgeBatch, keys: KeyIndex) -> EdgeBatch:
    nodes, links = ~keys.holds(piece.nodes[:, KEY]), ~keys.holds(piece.targets[:, KEY])
    urls = list(compress(piece.urls, nodes))
    return EdgeBatch(piece.nodes[nodes], urls, piece.sources[links], piece.targets[links])


def _pieces(db: CrawlDb, options: GraphOptions, folding: Folding) -> Iterator[EdgeBatch]:
    for pages in scan_pages(db, "url", "targets", "nofollow"):
        yield piece_of_pages(pages, options, folding)
    if options.unfetched or not options.fold:
        for redirects in scan_redirects(db):
            yield _piece_of_redirects(redirects, options, folding)
    if options.unfetched:
        for pages in scan_pages(db, "targets", "nofollow", "links"):
            yield _unfetched_targets(pages, options, folding)


def piece_of_pages(pages: Sequence[PageRow], options: GraphOptions, folding: Folding) -> EdgeBatch:
    links = StoredLinks.of(pages)
    counted = ~links.nofollow | options.nofollow
    kept = ~folding.is_alias(links.pages)
    return EdgeBatch(
        links.pages[kept],
        [page.url for page in compress(pages, kept)],
        *_between_nodes(
            folding.fold(links.pages)[links.holders[counted]],
            folding.fold(links.targets[counted]),
            options,
            folding,
        ),
    )


def _piece_of_redirects(
    redirects: Sequence[Redirect], options: GraphOptions, folding: Folding
) -> EdgeBatch:
    """Redirects' unfetched ends; and, where nothing is folded, each redirect with its one link."""
    urls = [each.url for each in redirects] + [each.redirect_to for each in redirects]
    ids = id_rows(map(url_id, urls))
    count = len(redirects)
    wanted = _unfetched(ids, folding) & ((np.arange(len(ids)) < count) | options.unfetched)
    linking = wanted[:count] & (not options.fold)
    edges = _between_nodes(ids[:count][linking], ids[count:][linking], options, folding)
    return EdgeBatch(ids[wanted], list(compress(urls, wanted)), *edges)


def _unfetched_targets(
    pages: Sequence[PageRow], options: GraphOptions, folding: Folding
) -> EdgeBatch:
    links = StoredLinks.of(pages)
    wanted = _unfetched(links.targets, folding) & (~links.nofollow | options.nofollow)
    urls = [link.url for page in pages for link in unpack_links(page.links)]
    return EdgeBatch(links.targets[wanted], list(compress(urls, wanted)), id_rows([]), id_rows([]))


def _unfetched(ids: Ints, folding: Folding) -> Mask:
    return ~folding.pages.holds(ids[:, KEY]) & ~folding.is_alias(ids)


def _between_nodes(
    sources: Ints, targets: Ints, options: GraphOptions, folding: Folding
) -> tuple[Ints, Ints]:
    differing = KEY if options.internal else HOST
    kept = sources[:, differing] != targets[:, differing]
    if not options.unfetched:
        kept &= folding.has_node(targets)
    return sources[kept], targets[kept]
