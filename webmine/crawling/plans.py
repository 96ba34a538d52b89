"""What one run of the engine is to do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from webmine.crawling.visits import Steps, Visit
from webmine.records import Fetch
from webmine.store.hosts import Lane
from webmine.urls.seeds import Seed


@dataclass(frozen=True)
class Plan:
    """Replays come first, then the downloads of the *lane*, if there is one."""

    lane: Lane | None = None
    steps: Steps = Steps.ALL
    """Of the downloads."""
    seeds: Sequence[Seed] = ()
    replays: Iterable[Visit] = ()
    archived: Iterable[Fetch] = ()
    batch: str = ""
    """The batch that downloads and archived answers belong to."""
