"""The URL record: what the crawl knows about one URL (Nutch's CrawlDatum)."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from webmine.frontier.losses import HeldLoss


class State(StrEnum):
    """A URL's states, in order. The continuous crawl goes from QUEUED to UPDATED in one write."""

    QUEUED = "queued"
    GENERATED = "generated"
    FETCHED = "fetched"
    PARSED = "parsed"
    UPDATED = "updated"
    SKIPPED = "skipped"
    """Known but not wanted, for the stored reason."""


NEXT_STEP = {State.GENERATED: "fetch", State.FETCHED: "parse", State.PARSED: "updatedb"}


@dataclass(frozen=True)
class FetchList:
    """The URLs that a run fetches. Hosts are marked as pending in it by its *name*."""

    name: str
    state: State | None
    """None: only requests are fetched."""
    batch: str | None = None
    only_stored: bool = False
    job: str | None = None
    """The spider's job whose requests are fetched too."""

    @property
    def continuous(self) -> bool:
        """Whether it is the whole queue, which grows as links are found."""
        return self.name == "queue"

    @classmethod
    def of_spider(cls, spider: str) -> FetchList:
        return cls(f"spider {spider}", None)

    @classmethod
    def of_batch(cls, batch: str) -> FetchList:
        return cls(f"batch {batch}", State.GENERATED, batch)


QUEUE = FetchList("queue", State.QUEUED)
# What is left to do once the page limit is reached.
REFRESH = FetchList("refresh", State.QUEUED, only_stored=True)


@dataclass(slots=True)
class UrlRecord:
    """One URL's place in the queue, how it was found, and the result of its last visit."""

    id: bytes
    url: str
    state: str = State.QUEUED
    key: float = 0.0
    """The strategy's sort key. Lowest goes first."""
    order: int = 0
    """Breaks ties: first found, first fetched."""
    depth: int = 0
    score: float = 0.0
    found_on: str | None = None
    via: list[str] | None = None
    """The redirects that led here."""
    seed: bool = False
    sitemap: bool = False
    metadata: dict[str, str] | None = None
    reason: str | None = None
    detail: str | None = None
    batch: str | None = None
    stored: bool = False
    """It has a page."""
    status: int | None = None
    bad_links: int = 0
    visits: int = 0
    body_visit: int = 0
    """The last visit that brought a body."""
    body_digest: bytes | None = None
    failures: int = 0
    held: HeldLoss | None = None
    redirect_to: str | None = None
    sets_cookie: bool = False
    """Its redirect set a cookie, so a redirect back may lead to a page."""
    redirect_retried: bool = False
    """It was fetched a second time in this run, to get out of a redirect loop."""
    fetched_at: datetime | None = None
    changed_at: datetime | None = None
    due: datetime | None = None
    interval: float | None = None
    fixed_interval: float | None = None
    signature: bytes | None = None
    etag: str | None = None
    last_modified: str | None = None
    request: bytes | None = None
    """A spider's request, encrypted. Such a record holds only its place in the queue besides."""

    @property
    def may_add_page(self) -> bool:
        """Whether a visit counts against the page limits."""
        return not (self.stored or self.request)

    @property
    def given(self) -> bool:
        """Whether the user named it. What a seed redirects to is a seed too, but not given."""
        return self.seed and not self.via

    @property
    def sort_key(self) -> tuple[float, int]:
        return self.key, self.order
