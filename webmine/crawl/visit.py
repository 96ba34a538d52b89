"""One URL on its way from the frontier to the store."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto

from webmine.frontier.outcome import (
    BROKEN,
    FEED_TYPES,
    SITEMAP,
    TRANSIENT_REASONS,
    Failure,
    Outcome,
)
from webmine.frontier.url_record import UrlRecord
from webmine.models import Fetch, Page, unpack_links
from webmine.parse.results import ParseResult
from webmine.urls.normalize import HOST_ID_BYTES
from webmine.urls.traps import TrapSample


class Steps(Flag):
    """Which of a URL's steps a visit does. The continuous crawl does ALL."""

    FETCH = auto()
    PARSE = auto()
    UPDATE = auto()
    AGAIN = auto()
    """A stored body is read anew. That is no new fetch, so the URL's schedule stays."""
    ALL = FETCH | PARSE | UPDATE


@dataclass(slots=True, eq=False)
class Visit:
    """One fetch of a URL and what came of it. Once it has *ended*, the database thread owns it."""

    record: UrlRecord
    steps: Steps
    outcome: Outcome
    fetch: Fetch | None = None
    token: int = 0
    """The fencing token of its host's lease; 0 where a stored or archived body is replayed."""
    parsed: ParseResult | None = None
    page: Page | None = None
    imported: bool = False
    follows_links: bool = True
    ended: bool = False
    written: bool = False

    @property
    def number(self) -> int:
        """The number of the fetch record that holds this visit's body."""
        stored = Steps.AGAIN in self.steps or self.outcome.repeated
        return self.record.body_visit if stored else self.record.visits + 1

    @property
    def sketch(self) -> bytes | None:
        return self.parsed.sketch if self.parsed else None

    @property
    def brings_news(self) -> bool:
        """Whether it is a seed, a sitemap or a feed, where new pages are first linked."""
        feed = self.page is not None and self.page.content_type in FEED_TYPES
        return feed or self.record.seed or self.outcome.reason == SITEMAP

    @property
    def guarded(self) -> bool:
        """Whether a loss would be the site's doing, and not that of our own parser or pipelines."""
        own = Steps.AGAIN in self.steps or (self.outcome.repeated and self.outcome.has_body)
        return not (own or self.imported)

    @property
    def may_lose_page(self) -> bool:
        """Whether the parsed page must be checked before it is stored."""
        record, parsed = self.record, self.parsed
        if not (self.guarded and parsed):
            return False
        changed = parsed.signature != record.signature or bool(parsed.page.get("excluded"))
        return changed if record.stored else bool(record.via)

    @property
    def host_id(self) -> bytes:
        return self.record.id[:HOST_ID_BYTES]

    @property
    def trap_sample(self) -> TrapSample | None:
        """What trap detection needs of a page that is seen for the first time."""
        record, page, parsed = self.record, self.page, self.parsed
        if not (page and parsed) or parsed.fingerprint is None or record.body_visit:
            return None
        return TrapSample(
            record.url,
            record.found_on,
            parsed.fingerprint,
            bool(page.duplicate_of),
            page.full_text,
            lambda: [link.url for link in unpack_links(parsed.links.links)] if parsed.links else [],
        )

    @property
    def needs_parsing(self) -> bool:
        return Steps.PARSE in self.steps and self.outcome.has_page

    def read(self, parsed: ParseResult) -> None:
        """Complete the outcome with what the body held."""
        self.parsed, outcome = parsed, self.outcome
        outcome.links, outcome.bad_links = parsed.links, parsed.bad_links
        outcome.signature, outcome.confidence = parsed.signature, parsed.wanted_confidence
        outcome.canonical, outcome.location = parsed.page.get("canonical"), parsed.redirect
        if parsed.redirect and self.fetch:
            outcome.sets_cookie = self.fetch.header("set-cookie") is not None
        if parsed.failure:
            outcome.fail(Failure(*parsed.failure))
            # A web server's empty answer may be a passing fault, but a file's is not.
            is_emptied = self.fetch and not (self.fetch.body or self.fetch.url.startswith("http"))
            crashed = outcome.reason == BROKEN and self.record.stored and not is_emptied
            outcome.transient = crashed or outcome.reason in TRANSIENT_REASONS
