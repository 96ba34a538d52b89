"""The URLs that a visit leads to: its links, redirect, canonical URL or sitemap entries."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

from webmine.content.sitemaps import SitemapEntry
from webmine.frontier.admission import Admission
from webmine.frontier.entries import Entry
from webmine.frontier.strategies import Source, Strategy, checked_key
from webmine.packing import PackedLinks, unpack_ids, unpack_links
from webmine.records import Link
from webmine.urls.canonical import SCHEMES, url_id
from webmine.urls.seeds import Seed

SEED_SCORE = 1.0
_NEVER = float("inf")
_REMEMBERED_URLS = 100_000


class Lead(NamedTuple):
    entry: Entry
    """The URL's record, should it be new."""
    nofollow: bool = False
    giver: int | None = None
    """Who pays the entry's score, if it is to be added to a known URL's."""


class Leads:
    """Remembers recent URLs, so that a link which changes nothing costs no database work."""

    def __init__(self, strategy: Strategy, admission: Admission) -> None:
        self._strategy = strategy
        self._normalize = admission.rules.normalize
        self._order = count(time.time_ns() // 1000)
        self._depths: dict[bytes, float] = {}
        self._keys: dict[bytes, float] = {}

    def remember(self, entry: Entry, *, reached: bool, waiting: bool) -> None:
        """*reached*: by a link that may be followed. *waiting*: its key can still matter."""
        if len(self._depths) > _REMEMBERED_URLS:
            self.forget()
        self._depths[entry.id] = entry.depth if reached else _NEVER
        if self._strategy.repeats in ("lowest", "sum"):
            self._keys[entry.id] = entry.key if waiting else -_NEVER

    def forget(self) -> None:
        self._depths, self._keys = {}, {}

    def of_links(
        self, page: Entry, packed: PackedLinks, confidence: float, *, pays: bool
    ) -> Iterator[Lead]:
        depth, depths, keys, ids = (
            page.depth + 1,
            self._depths,
            self._keys,
            unpack_ids(packed.targets),
        )
        wanted = [
            at
            for at, (key, nofollow) in enumerate(zip(ids, packed.nofollow, strict=True))
            if key not in depths
            or (not nofollow and (depths[key] > depth or keys.get(key, -_NEVER) > -_NEVER))
        ]
        if not wanted:
            return
        links = unpack_links(packed.links)
        source = Source(page.url, depth, page.score / (packed.nofollow.count(0) or 1), confidence)
        adds = pays and self._strategy.repeats == "sum"
        giver = int.from_bytes(page.id[-4:], signed=True) if adds else None
        for at in wanted:
            link, key = links[at], ids[at]
            entry = self._entry(link, source, key)
            changes = adds or depths.get(key, _NEVER) > depth or entry.key < keys.get(key, -_NEVER)
            if changes and key != page.id:
                yield Lead(entry, link.nofollow, giver)

    def of_redirect(self, source: Entry, location: str) -> Lead:
        """The target takes the place of the URL that redirects."""
        place = Source(source.url, source.depth, source.score, 0.0)
        entry = self._entry(
            Link(location),
            place,
            via=[*(source.via or ()), source.url],
            seed=source.seed,
            sitemap=source.sitemap,
            metadata=source.metadata,
            interval=source.interval if source.seed and not source.visits else None,
            fixed_interval=source.fixed_interval,
        )
        if not self._strategy.uniform:
            entry.key, entry.order = source.place
        return Lead(entry)

    def of_canonical(self, page: Entry, url: str, confidence: float) -> Iterator[Lead]:
        if self._depths.get(url_id(url), _NEVER) > page.depth + 1:
            yield Lead(self._entry(Link(url), Source(page.url, page.depth + 1, 0.0, confidence)))

    def of_sitemap(self, url: str, depth: int, listed: Iterable[SitemapEntry]) -> Iterator[Lead]:
        for each in listed:
            if each.url.startswith(SCHEMES):
                source = Source(url, depth + (not each.is_sitemap), 0.0, 0.0)
                link = Link(self._normalize(each.url))
                yield Lead(self._entry(link, source, sitemap=each.is_sitemap))

    def of_seed(self, seed: Seed) -> Lead:
        source = Source(None, 0, SEED_SCORE if seed.score is None else seed.score, 1.0)
        entry = self._entry(
            Link(self._normalize(seed.url)),
            source,
            seed=True,
            metadata=seed.metadata,
            interval=seed.interval,
            fixed_interval=seed.fixed_interval,
        )
        return Lead(entry)

    def _entry(self, link: Link, source: Source, key: bytes = b"", **more: Any) -> Entry:
        return Entry(
            key or url_id(link.url),
            link.url,
            key=checked_key(self._strategy, link, source),
            order=next(self._order),
            depth=source.depth,
            score=source.share,
            found_on=source.url,
            **more,
        )
