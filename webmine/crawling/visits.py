"""One URL on its way from the frontier to the store."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto

from webmine.content.analysed import Analysis
from webmine.frontier.entries import Entry
from webmine.frontier.hosts import Host
from webmine.frontier.outcomes import Fault, Outcome
from webmine.records import Fetch, Page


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
    entry: Entry
    steps: Steps
    outcome: Outcome
    fetch: Fetch | None = None
    host: Host | None = None
    """None where a stored or archived body is replayed."""
    analysis: Analysis | None = None
    page: Page | None = None
    recorded: bool = False

    @property
    def number(self) -> int:
        """The number of the fetch record that holds this visit's body."""
        return self.entry.body_visit if Steps.AGAIN in self.steps else self.entry.visits + 1

    @property
    def token(self) -> int:
        return self.host.token if self.host else 0

    @property
    def needs_parsing(self) -> bool:
        return Steps.PARSE in self.steps and self.outcome.has_page

    def read(self, analysis: Analysis) -> None:
        """Complete the outcome with what the body held."""
        self.analysis, outcome = analysis, self.outcome
        outcome.links, outcome.bad_links = analysis.links, analysis.bad_links
        outcome.signature, outcome.confidence = analysis.signature, analysis.wanted_confidence
        outcome.canonical, outcome.location = analysis.page.get("canonical"), analysis.redirect
        if analysis.fault:
            outcome.fail(Fault(*analysis.fault))
