"""Drops seeds from a crawl, and so narrows its scope."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from webmine.config import Config
from webmine.crawl.saved_settings import with_saved_settings
from webmine.errors import UsageError
from webmine.frontier.crawl_scope import CrawlScope
from webmine.store import seeds, urls
from webmine.store.database import CrawlDb
from webmine.urls.normalize import url_id
from webmine.urls.seeds import Seed
from webmine.utils.iterables import batched
from webmine.utils.terminal import counted

_NAMED = 5


def drop_seeds(db: CrawlDb, config: Config, given: Iterable[Seed]) -> list[str]:
    """Return what has been done. If one of them is no seed, none is dropped."""
    scope = CrawlScope(with_saved_settings(db, config))
    stored, dropped = set(seeds.seed_urls(db)), dict[str, None]()
    for seed in given:
        # The rules may have changed since it was stored.
        url = seed.url if seed.url in stored else scope.rules.normalize(seed.url)
        if url not in stored:
            raise UsageError(f"{url} is no seed of crawl {db.name!r}: `webmine seeds` lists them.")
        dropped[url] = None
    if not dropped:
        raise UsageError("Name the seed to drop: `webmine seeds` lists them.")
    # With the records first, an interrupted drop can be run again.
    for some in batched(dropped):
        urls.unmark_seeds(db, map(url_id, some))
        seeds.delete_seeds(db, some)
    kept = stored - dropped.keys()
    scope.add_seeds(kept)
    notes = [note for url in list(dropped)[:_NAMED] for note in _what_stays(db, url, kept, scope)]
    return [f"Dropped {counted(len(dropped), 'seed')}, and kept {len(kept):,}.", *notes]


def _what_stays(db: CrawlDb, url: str, kept: set[str], scope: CrawlScope) -> Iterator[str]:
    record = urls.find_record(db, url_id(url))
    if record and record.redirect_to in kept:
        yield f"{url} redirects to {record.redirect_to}, which is still a seed."
    elif scope.covers(url):
        yield f"{url} is still in the scope of the other seeds."
    elif record and (record.stored or record.redirect_to):
        yield f"Pages from {url} stay, but are no longer refreshed: `webmine remove` hides them."
