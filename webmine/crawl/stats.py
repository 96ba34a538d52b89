"""What a run has done so far."""

from __future__ import annotations

import time
from collections import Counter, deque

from webmine.crawl.visit import Visit
from webmine.frontier.outcome import NOT_MODIFIED, REDIRECT, SITEMAP

_RATE_SECONDS = 10
_NO_ERRORS = (REDIRECT, SITEMAP, "unsupported-type")


class CrawlStats:
    """Counts of the visits that were stored."""

    def __init__(self) -> None:
        self.pages = self.unchanged = self.errors = self.answers = self.changed = 0
        self.outdated = 0
        """Archived answers that were no newer than the crawl's own."""
        self.languages: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.started = time.monotonic()
        self._samples = deque([(self.started, 0)])

    @property
    def successes(self) -> int:
        return self.pages + self.unchanged + self.reasons[SITEMAP]

    def count(self, visit: Visit) -> None:
        outcome = visit.outcome
        self.answers += visit.fetch is not None
        new = not (outcome.repeated or outcome.transient) and outcome.reason != SITEMAP
        self.changed += new and (outcome.requested or visit.record.stored)
        self.pages += outcome.has_page
        self.unchanged += outcome.status == NOT_MODIFIED
        if visit.page:
            self.languages[visit.page.language] += 1
        if outcome.reason:
            self.reasons[outcome.reason] += 1
            self.errors += outcome.requested and outcome.reason not in _NO_ERRORS

    def __iadd__(self, other: CrawlStats) -> CrawlStats:
        self.pages += other.pages
        self.unchanged += other.unchanged
        self.errors += other.errors
        self.languages += other.languages
        self.reasons += other.reasons
        return self

    def rate(self) -> float:
        """Return pages a second, over the last few seconds."""
        now, pages = time.monotonic(), self.pages + self.unchanged
        self._samples.append((now, pages))
        while now - self._samples[1][0] > _RATE_SECONDS:
            self._samples.popleft()
        then, before = self._samples[0]
        return (pages - before) / max(now - then, 1)
