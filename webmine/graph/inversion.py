"""Turns each page's out-links into each URL's in-links."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from typing import NamedTuple

from webmine.config import Config
from webmine.graph.edges import StoredLinks
from webmine.graph.folding import Folding
from webmine.graph.ids import id_list
from webmine.graph.options import crawled_url, require_counts
from webmine.graph.spill import Spill
from webmine.models import Link, unpack_links
from webmine.store.database import CrawlDb
from webmine.store.inlinks import (
    Inlink,
    Target,
    anchors_of,
    count_inlinks,
    inlinks,
    is_inverted,
    pages_since_inversion,
    replace_inlinks,
)
from webmine.store.jobs import crawl_job
from webmine.store.links import PageRow, estimate_size, scan_pages, scan_redirects
from webmine.store.metadata import with_saved_graph_options
from webmine.urls.normalize import url_id
from webmine.utils.files import scratch_folder

MAX_ANCHORS_PER_LINK = 10
MAX_ANCHOR_LENGTH = 300


class _Group(NamedTuple):
    """Some of what is known of one target."""

    id: bytes
    url: str
    """Empty if these links reach the target only through its aliases."""
    links: list[tuple[str, Sequence[str], bool]]
    votes: list[str]
    """The anchors of followed links from pages that are not duplicates."""


@dataclass
class Inversion:
    """The numbers of targets and in-links that an inversion stored."""

    targets: int = 0
    links: int = 0


@dataclass(frozen=True)
class LinksTo:
    """A URL's in-links and their commonest anchor texts."""

    url: str
    total: int
    anchors: list[tuple[str, int]]
    links: list[Inlink]
    outdated: bool
    """Whether the number of pages has changed since the last inversion."""


def links_to(
    db: CrawlDb, config: Config, url: str, *, limit: int = 100, offset: int = 0
) -> LinksTo:
    """Return *limit* in-links (0: all) of a URL as a user typed it."""
    require_counts(limit=limit, offset=offset)
    url = crawled_url(db, url)
    ensure_inverted(db, config)
    anchors = anchors_of(db, [url_id(url)]).get(url_id(url), [])
    links = inlinks(db, url, limit or None, offset)
    return LinksTo(url, count_inlinks(db, url), anchors, links, pages_since_inversion(db) != 0)


def ensure_inverted(db: CrawlDb, config: Config) -> None:
    if not is_inverted(db):
        invert_links(db, config)


@crawl_job("inverting the links of")
def invert_links(db: CrawlDb, config: Config) -> Inversion:
    """Rebuild the in-links. Links to a duplicate or a redirect go to its target."""
    size = estimate_size(db)
    folding = Folding.read(db, fold=with_saved_graph_options(db, config)["WEBMINE_GRAPH_FOLD"])
    inversion = Inversion()
    with scratch_folder("graph") as folder, _without_cycle_collection():
        spill: Spill[_Group] = Spill(folder, size.links)
        for group in _groups(db, folding):
            spill.add(int.from_bytes(group.id) % spill.parts, group, len(group.links) + 1)

        def targets() -> Iterator[Target]:
            for part in range(spill.parts):
                groups = sorted(spill.take(part), key=attrgetter("id"))
                for _, same in groupby(groups, attrgetter("id")):
                    if (target := _target(same)).links:
                        inversion.targets += 1
                        inversion.links += len(target.links)
                        yield target

        replace_inlinks(db, targets(), folding.pairs(), size.pages)
    return inversion


def _groups(db: CrawlDb, folding: Folding) -> Iterator[_Group]:
    for pages in scan_pages(db, "url", "duplicate_of", "targets", "nofollow", "links"):
        yield from _groups_of_pages(pages, folding)
    # A target that is only ever linked through an alias is named by no link.
    for redirects in scan_redirects(db):
        for url in {each.redirect_to for each in redirects}:
            yield _Group(url_id(url), url, [], [])


def _groups_of_pages(pages: Sequence[PageRow], folding: Folding) -> Iterator[_Group]:
    stored = StoredLinks.of(pages)
    targets = folding.fold(stored.targets)
    folded_ids, changed = iter(id_list(targets)), iter(folding.is_alias(stored.targets).tolist())
    kept_urls = {page.duplicate_of for page in pages if page.duplicate_of}
    groups = {url_id(url): _Group(url_id(url), url, [], []) for url in kept_urls}
    for page, own_id in zip(pages, id_list(folding.fold(stored.pages)), strict=True):
        source, votes = page.url, own_id == page.id
        links: dict[bytes, Link] = {}
        for link, target, via_alias in zip(
            unpack_links(page.links), folded_ids, changed, strict=False
        ):
            link = link._replace(url="") if via_alias else link
            links[target] = _merged(links[target], link) if target in links else link
        links.pop(own_id, None)
        for target, (url, anchors, _, nofollow, _) in links.items():
            if (group := groups.get(target)) is None:
                group = groups[target] = _Group(target, url, [], [])
            elif url and not group.url:
                group = groups[target] = group._replace(url=url)
            only = anchors[0] if len(anchors) == 1 else ""
            if not (0 < len(only) <= MAX_ANCHOR_LENGTH and only.isprintable()):
                anchors = _trimmed(anchors)
            group.links.append((source, anchors, nofollow))
            if votes and not nofollow:
                group.votes.extend(anchors)
    yield from groups.values()


def _merged(first: Link, second: Link) -> Link:
    """Join one page's links to a target and to an alias of it."""
    anchors = first.anchors + second.anchors
    return Link(first.url or second.url, anchors, nofollow=first.nofollow and second.nofollow)


def _trimmed(anchors: Sequence[str]) -> tuple[str, ...]:
    texts = [text[:MAX_ANCHOR_LENGTH] for text in anchors if text]
    return tuple(dict.fromkeys(texts))[:MAX_ANCHORS_PER_LINK]


def _target(groups: Iterable[_Group]) -> Target:
    ids, urls, links, votes = zip(*groups, strict=True)
    by_page = sorted(chain(*links), key=itemgetter(0))
    return Target(ids[0], max(urls), by_page, Counter(chain(*votes)))


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Millions of small tuples form no cycles, and searching them would double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
