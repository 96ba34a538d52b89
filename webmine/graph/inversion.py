"""Turns each page's out-links into each URL's in-links."""

from __future__ import annotations

import gc
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, groupby
from operator import itemgetter

import numpy as np

from webmine.config import Config
from webmine.graph.folding import Folding
from webmine.graph.ids import KEY, id_list
from webmine.graph.options import typed_url
from webmine.graph.spill import Spill, scratch_folder
from webmine.graph.stream import StoredLinks
from webmine.packing import unpack_links
from webmine.store.database import CrawlDb, Document
from webmine.store.inlinks import (
    Inlink,
    Target,
    anchors_of,
    count_inlinks,
    inlinks,
    is_inverted,
    replace_inlinks,
)
from webmine.store.links import estimate_size, scan_pages, scan_redirects
from webmine.urls.canonical import url_id

MAX_ANCHORS_PER_LINK = 10
MAX_ANCHOR_LENGTH = 300

# The linking page's URL, the anchors, nofollow, and whether that page is a duplicate.
_Link = tuple[str, Sequence[str], bool, bool]
# A target's id, its URL if known, and some of the links to it.
_Group = tuple[bytes, str | None, list[_Link]]


@dataclass
class Inversion:
    targets: int = 0
    links: int = 0


@dataclass(frozen=True)
class LinksTo:
    url: str
    total: int
    anchors: list[tuple[str, int]]
    links: list[Inlink]


def links_to(
    db: CrawlDb, config: Config, url: str, *, limit: int | None = 100, skip: int = 0
) -> LinksTo:
    """Return in-links of a URL as a user typed it. A crawl that was never inverted is, first."""
    url = typed_url(url)
    if not is_inverted(db):
        invert_links(db, config)
    anchors = anchors_of(db, [url_id(url)]).get(url_id(url), [])
    return LinksTo(url, count_inlinks(db, url), anchors, inlinks(db, url, limit, skip))


def invert_links(db: CrawlDb, config: Config) -> Inversion:
    """Rebuild the in-links. Links to a duplicate or a redirect go to its target."""
    size = estimate_size(db)
    folding = Folding.read(db, fold=config["WEBMINE_GRAPH_FOLD"])
    inversion = Inversion()
    with scratch_folder() as folder, _without_cycle_collection():
        spill: Spill[_Group] = Spill(folder, size.links)
        for group in _groups(db, folding):
            spill.add(int.from_bytes(group[0]) % spill.parts, group, len(group[2]) + 1)

        def targets() -> Iterator[Target]:
            for part in range(spill.parts):
                groups = sorted(spill.take(part), key=itemgetter(0))
                for _, same in groupby(groups, itemgetter(0)):
                    if target := _target(list(same)):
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
        for url in {each["redirect_to"] for each in redirects}:
            yield url_id(url), url, []


def _groups_of_pages(pages: Sequence[Document], folding: Folding) -> Iterator[_Group]:
    stored = StoredLinks.of(pages)
    targets = folding.fold(stored.targets)
    duplicates = folding.is_alias(stored.pages).tolist()
    links = [link for page in pages for link in unpack_links(page["links"])]
    away = np.flatnonzero(folding.fold(stored.pages)[stored.holders, KEY] != targets[:, KEY])
    direct = (targets[:, KEY] == stored.targets[:, KEY]).tolist()

    urls = {url_id(url): url for url in {page.get("duplicate_of") for page in pages} if url}
    grouped: defaultdict[bytes, list[_Link]] = defaultdict(list, {each: [] for each in urls})
    rows = zip(away.tolist(), stored.holders[away].tolist(), id_list(targets[away]), strict=True)
    for at, holder, target in rows:
        url, anchors, _, nofollow, _ = links[at]
        grouped[target].append((pages[holder]["url"], anchors, nofollow, duplicates[holder]))
        if direct[at]:
            urls[target] = url
    for target, group in grouped.items():
        yield target, urls.get(target), group


def _target(groups: list[_Group]) -> Target | None:
    """Join the groups of one target. One page may link to several of its aliases."""
    by_page: dict[str, tuple[str, Sequence[str], bool]] = {}
    voters = set()
    for page, anchors, nofollow, duplicate in chain.from_iterable(group[2] for group in groups):
        if earlier := by_page.get(page):
            anchors, nofollow = [*earlier[1], *anchors], nofollow and earlier[2]
        if len(anchors) > 1 or (anchors and not 0 < len(anchors[0]) <= MAX_ANCHOR_LENGTH):
            distinct = dict.fromkeys(text[:MAX_ANCHOR_LENGTH] for text in anchors if text)
            anchors = list(distinct)[:MAX_ANCHORS_PER_LINK]
        by_page[page] = page, anchors, nofollow
        if not (nofollow or duplicate):
            voters.add(page)
    if not by_page:
        return None
    votes = Counter(chain.from_iterable(by_page[page][1] for page in voters))
    url = min((group[1] for group in groups if group[1]), default="")
    return Target(groups[0][0], url, sorted(by_page.values()), votes)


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
