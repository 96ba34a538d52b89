"""The URLs that a visit leads to: its links, redirect, canonical URL or sitemap entries."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

from webmine.frontier.crawl_scope import CrawlScope
from webmine.frontier.strategies import Source, Strategy, checked_key
from webmine.frontier.url_record import UrlRecord
from webmine.models import Link, PackedLinks, SitemapEntry, unpack_ids, unpack_links
from webmine.urls.normalize import SCHEMES, url_id
from webmine.urls.seeds import Seed

SEED_SCORE = 1.0
_NEVER = float("inf")
_REMEMBERED_URLS = 100_000


class Outlink(NamedTuple):
    """A URL that was found, on its way to the stored frontier."""

    record: UrlRecord
    """The URL's record, should it be new."""
    nofollow: bool = False
    source_id: int | None = None
    """Id of the linking page, so that its OPIC credit is added once."""


class OutlinkScorer:
    """Makes out-links, with the strategy's keys.

    It remembers recent URLs, so that a link which changes nothing costs no database work.
    """

    def __init__(self, strategy: Strategy, scope: CrawlScope) -> None:
        self._strategy = strategy
        self._normalize = scope.rules.normalize
        self._order = count(time.time_ns() // 1000)
        self._depths: dict[bytes, float] = {}
        self._keys: dict[bytes, float] = {}

    def remember(self, record: UrlRecord, *, reached: bool, waiting: bool) -> None:
        """*reached*: by a link that may be followed. *waiting*: its key can still matter."""
        if len(self._depths) > _REMEMBERED_URLS:
            self.forget()
        self._depths[record.id] = record.depth if reached else _NEVER
        if self._strategy.repeats in ("lowest", "sum"):
            self._keys[record.id] = record.key if waiting else -_NEVER

    def forget(self) -> None:
        self._depths, self._keys = {}, {}

    def of_links(
        self, page: UrlRecord, packed: PackedLinks, confidence: float, *, credits: bool
    ) -> Iterator[Outlink]:
        depth, depths, keys = page.depth + 1, self._depths, self._keys
        ids = unpack_ids(packed.targets)
        wanted = [
            at
            for at, (target, nofollow) in enumerate(zip(ids, packed.nofollow, strict=True))
            if target not in depths
            or (not nofollow and (depths[target] > depth or keys.get(target, -_NEVER) > -_NEVER))
        ]
        if not wanted:
            return
        source = Source(page.url, depth, page.score / (packed.nofollow.count(0) or 1), confidence)
        adds = credits and self._strategy.repeats == "sum"
        source_id = int.from_bytes(page.id[-4:], signed=True) if adds else None
        for at, link in zip(wanted, unpack_links(packed.links, wanted), strict=True):
            target = ids[at]
            record = self._record(link, source, target)
            changes = (
                adds or depths.get(target, _NEVER) > depth or record.key < keys.get(target, -_NEVER)
            )
            if changes and target != page.id:
                yield Outlink(record, link.nofollow, source_id)

    def of_redirect(self, source: UrlRecord, location: str) -> Outlink:
        """The target takes the place of the URL that redirects."""
        inherited = Source(source.url, source.depth, source.score, 0.0)
        record = self._record(
            Link(location),
            inherited,
            via=[*(source.via or ()), source.url],
            seed=source.seed,
            sitemap=source.sitemap,
            metadata=source.metadata,
            interval=source.interval if source.seed and not source.visits else None,
            fixed_interval=source.fixed_interval,
        )
        if not self._strategy.uniform:
            record.key, record.order = source.sort_key
        return Outlink(record)

    def of_canonical(self, page: UrlRecord, url: str, confidence: float) -> Iterator[Outlink]:
        if self._depths.get(url_id(url), _NEVER) > page.depth + 1:
            yield Outlink(
                self._record(Link(url), Source(page.url, page.depth + 1, 0.0, confidence))
            )

    def of_sitemap(self, url: str, depth: int, listed: Iterable[SitemapEntry]) -> Iterator[Outlink]:
        for each in listed:
            if each.url.startswith(SCHEMES):
                source = Source(url, depth + (not each.is_sitemap), 0.0, 0.0)
                link = Link(self._normalize(each.url))
                yield Outlink(self._record(link, source, sitemap=each.is_sitemap))

    def of_url(self, url: str) -> Outlink:
        """A URL that the user names counts as a link from a seed."""
        return Outlink(self._record(Link(self._normalize(url)), Source(None, 1, 0.0, 0.0)))

    def of_seed(self, seed: Seed) -> Outlink:
        source = Source(None, 0, SEED_SCORE if seed.score is None else seed.score, 1.0)
        record = self._record(
            Link(self._normalize(seed.url)),
            source,
            seed=True,
            metadata=seed.metadata,
            interval=seed.interval,
            fixed_interval=seed.fixed_interval,
        )
        return Outlink(record)

    def _record(self, link: Link, source: Source, known_id: bytes = b"", **more: Any) -> UrlRecord:
        return UrlRecord(
            known_id or url_id(link.url),
            link.url,
            key=checked_key(self._strategy, link, source),
            order=next(self._order),
            depth=source.depth,
            score=source.share,
            found_on=source.url,
            **more,
        )
