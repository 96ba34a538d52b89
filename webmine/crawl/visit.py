"""One URL on its way from the frontier to the store."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto

from webmine.frontier.outcome import Failure, Outcome
from webmine.frontier.queues import HostQueue
from webmine.frontier.url_record import UrlRecord
from webmine.models import Fetch, Page
from webmine.parse.results import ParseResult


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
    record: UrlRecord
    steps: Steps
    outcome: Outcome
    fetch: Fetch | None = None
    host: HostQueue | None = None
    """None where a stored or archived body is replayed."""
    parsed: ParseResult | None = None
    page: Page | None = None
    recorded: bool = False

    @property
    def number(self) -> int:
        """The number of the fetch record that holds this visit's body."""
        return self.record.body_visit if Steps.AGAIN in self.steps else self.record.visits + 1

    @property
    def token(self) -> int:
        return self.host.token if self.host else 0

    @property
    def needs_parsing(self) -> bool:
        return Steps.PARSE in self.steps and self.outcome.has_page

    def read(self, parsed: ParseResult) -> None:
        """Complete the outcome with what the body held."""
        self.parsed, outcome = parsed, self.outcome
        outcome.links, outcome.bad_links = parsed.links, parsed.bad_links
        outcome.signature, outcome.confidence = parsed.signature, parsed.wanted_confidence
        outcome.canonical, outcome.location = parsed.page.get("canonical"), parsed.redirect
        if parsed.failure:
            outcome.fail(Failure(*parsed.failure))
