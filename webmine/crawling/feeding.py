"""Feeds stored and archived bodies to the pipelines, no faster than they are taken."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from webmine.crawling.replay import archived_visits
from webmine.crawling.session import WINDOW, Session
from webmine.crawling.visits import Visit
from webmine.records import Fetch
from webmine.urls.canonical import url_id

_AT_ONCE = 32


async def feed(session: Session) -> AsyncIterator[Visit]:
    """Yield the plan's visits that need parsing. When all are recorded, downloads may begin."""
    try:
        async for visits in _batches(session):
            for visit in visits:
                session.open.add(visit)
                if visit.needs_parsing:
                    yield visit
                else:
                    session.record(visit)
            await session.until(lambda: len(session.open) <= WINDOW // 2)
        await session.until(lambda: not session.open)
    except Exception as error:
        session.fail(error)
    session.begin_downloads()


async def _batches(session: Session) -> AsyncIterator[list[Visit]]:
    replays = iter(session.plan.replays)
    while visits := await asyncio.to_thread(lambda: list(islice(replays, _AT_ONCE))):
        yield visits
    groups = _without_repeats(replace(each, batch=session.batch) for each in session.plan.archived)
    while group := await asyncio.to_thread(lambda: next(groups, None)):
        # An archive may hold a URL twice, and the second capture builds on the first one's record.
        await session.until(lambda: all(each.entry.id not in group for each in session.open))
        yield await session.background.run(archived_visits, session.db, list(group.values()))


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
