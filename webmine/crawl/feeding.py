"""Feeds stored and archived bodies to the pipelines, no faster than they are taken."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from webmine.crawl.replay import archived_visits
from webmine.crawl.visit import Visit
from webmine.crawl.worker import WINDOW, CrawlWorker
from webmine.models import Fetch
from webmine.urls.normalize import url_id

_AT_ONCE = 32


async def feed(worker: CrawlWorker) -> AsyncIterator[Visit]:
    """Yield the plan's visits that need parsing. When all are recorded, downloads may begin."""
    try:
        async for visits in _batches(worker):
            for visit in visits:
                worker.open.add(visit)
                if visit.needs_parsing:
                    yield visit
                else:
                    worker.record(visit)
            await worker.until(lambda: len(worker.open) <= WINDOW // 2)
        await worker.until(lambda: not worker.open)
    except Exception as error:
        worker.fail(error)
    worker.begin_downloads()


async def _batches(worker: CrawlWorker) -> AsyncIterator[list[Visit]]:
    replays = iter(worker.plan.replays)
    while visits := await asyncio.to_thread(lambda: list(islice(replays, _AT_ONCE))):
        yield visits
    groups = _without_repeats(replace(each, batch=worker.batch) for each in worker.plan.archived)
    while group := await asyncio.to_thread(lambda: next(groups, None)):
        # An archive may hold a URL twice, and the second capture builds on the first one's record.
        await worker.until(lambda: all(each.record.id not in group for each in worker.open))
        yield await worker.background.run(archived_visits, worker.db, list(group.values()))


def _without_repeats(fetches: Iterable[Fetch]) -> Iterator[dict[bytes, Fetch]]:
    group: dict[bytes, Fetch] = {}
    for fetch in fetches:
        key = url_id(fetch.url)
        if key in group or len(group) == _AT_ONCE:
            yield group
            group = {}
        group[key] = fetch
    if group:
        yield group
